"""Folders of text files."""

from pathlib import Path

from deepcluster_core import Dataset, FileSource, InputError, Layout, decode
from deepcluster_core.toolkit import TEXT_SUFFIXES, announce_skipped, classes_of_files, files_by_id, holds_texts

MAX_FILE_BYTES = 2**26


class Texts(FileSource):
    """A folder of text files, flat or with a subfolder per class. Each is a row, and its id is its relative path."""

    name = "texts"
    general = True

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Take a folder whose files are mostly .txt or .md."""
        return holds_texts(path)

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return a table with one column, `text`."""
        from pandas import DataFrame

        texts, skipped = {}, {}
        for name, path in files_by_id(Path(str(self.path))).items():
            if path.suffix.lower() in TEXT_SUFFIXES:
                try:
                    texts[name] = _read(path)
                except (OSError, InputError) as error:
                    skipped[name] = str(error)
        announce_skipped(skipped)
        labels, test = classes_of_files(list(texts)) if texts else (None, None)
        return Dataset(DataFrame({"text": list(texts.values())}, dtype=str), labels, list(texts), test, list(skipped))

    def kind_of_data(self) -> str:
        """It is text, however short."""
        return "text"


def _read(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than {MAX_FILE_BYTES:,} bytes, the limit for one text")
    return decode(path.read_bytes(), "it")
