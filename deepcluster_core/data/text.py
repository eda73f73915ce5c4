"""From bytes to text."""

import math

import charset_normalizer

from deepcluster_core.errors import InputError

PEEKED, MOST_NULLS = 200, 5  # in letters; more are the mark of a binary file


def decode(content: bytes, name: object, encoding: str | None = None) -> str:
    """Return a file's text: UTF-8, UTF-16 with its byte order mark, or else in the `encoding` given."""
    allowed = ["utf_8", "utf_16", encoding or "utf_8"]
    readings = charset_normalizer.from_bytes(content, cp_isolation=allowed, threshold=math.inf, steps=1)
    text = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if text is None or str(text).count("\0", 0, PEEKED) > MOST_NULLS:
        tried = f"UTF-8 or {encoding}" if encoding else "UTF-8"
        raise InputError(
            f"{name} is not text in {tried}. Save it as UTF-8, or name its encoding: --set data.encoding=cp1252 "
            "for Western European text from Windows, cp1250 for Central European, or cp1251 for Cyrillic."
        )
    return str(text)
