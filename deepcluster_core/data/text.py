"""From bytes to text."""

import charset_normalizer

from deepcluster_core.errors import InputError


def decode(content: bytes, name: object) -> str:
    """Return a file's text, however an editor or a spreadsheet encoded it."""
    text = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None:
        raise InputError(f"{name} is not a text file.")
    return str(text)
