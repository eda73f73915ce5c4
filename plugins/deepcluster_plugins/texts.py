"""Folders of text files."""

import email
import email.policy
import html
import re
from pathlib import Path

from deepcluster_core import Dataset, FileSource, InputError, Layout, decode
from deepcluster_core.toolkit import TEXT_SUFFIXES, announce_skipped, classes_of_files, files_by_id, holds_texts

MAX_FILE_BYTES = 2**26


class Texts(FileSource):
    """A folder of text files, flat or with a subfolder per class. Each is a row, and its id is its relative path."""

    name = "texts"
    general = True

    encoding: str = "cp1252"
    """That of any files which are not UTF-8 or UTF-16."""

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Take a folder whose files are mostly .txt or .md."""
        return holds_texts(path)

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return a table with one column, `text`."""
        from pandas import DataFrame

        texts, skipped = {}, {}
        for name, path in files_by_id(Path(str(self.path))).items():
            try:
                texts[name] = _read(path, self.encoding)
            except (OSError, LookupError, InputError) as error:
                skipped[name] = str(error)
        announce_skipped(skipped)
        labels, test = classes_of_files(list(texts)) if texts else (None, None)
        return Dataset(DataFrame({"text": list(texts.values())}, dtype=str), labels, list(texts), test, list(skipped))

    def kind_of_data(self) -> str:
        """It is text, however short."""
        return "text"


def _read(path: Path, encoding: str) -> str:
    if path.suffix.lower() not in TEXT_SUFFIXES:
        raise InputError("it is not plain text. To include it, save it as .txt")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than {MAX_FILE_BYTES:,} bytes, the limit for one text")
    content = path.read_bytes()
    return _mail(content, encoding) if path.suffix.lower() == ".eml" else decode(content, "it", encoding)


def _mail(content: bytes, encoding: str) -> str:
    """Return the subject and the body, without addresses and attachments."""
    message = email.message_from_bytes(content, policy=email.policy.default)
    part, body = message.get_body(("plain", "html")), ""
    if part is not None:
        payload = part.get_payload(decode=True)
        assert isinstance(payload, bytes)
        body = part.get_content() if part.get_content_charset() else decode(payload, "it", encoding)
        if part.get_content_subtype() == "html":
            body = html.unescape(re.sub(r"(?s)<style.*?</style>|<[^<>]*>", " ", body))
    return f"{message.get('subject', '')}\n{body}".strip()
