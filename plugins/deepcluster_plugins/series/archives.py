"""The two formats of the UCR and UEA archives."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from deepcluster_core import InputError, as_text, decode

from .found import Found

MAX_BYTES = 2**31
UCR_NAME = re.compile(r".*_(TRAIN|TEST)\.(tsv|txt)")
GAPS = {"", "?"}


def is_ucr(path: Path) -> bool:
    """Tell a UCR file by its name, and by having no header."""
    if not UCR_NAME.fullmatch(path.name):
        return False
    with path.open("rb") as file:
        return not re.search(rb"[a-df-z]", file.readline(10_000).lower().replace(b"nan", b""))


def read_ucr(path: Path) -> Found:
    """Read a line per series, which begins with its class."""
    lines = [_numbers(re.split(r"[\t,]| +", line), path, number) for number, line in _lines(path)]
    return Found([line[1:] for line in lines], np.array([as_text(line[0]) for line in lines]))


def read_ts(path: Path) -> Found:
    """Read a header of @ lines, and then a line per series: its channels, with colons between, and any class last."""
    lines, header = _lines(path), {}
    for _, line in lines:
        key, _, value = " ".join(line.lower().split()).partition(" ")
        if key == "@data":
            break
        header[key] = value
    else:
        raise InputError(f"{path} is not a .ts file of series: it has no line '@data'.")
    if header.get("@timestamps") == "true":
        raise InputError(f"{path} has a time beside each value. Save it as a long table, with a line per step.")
    has_classes = header.get("@classlabel", "").startswith("true")
    has_last_field = has_classes or header.get("@targetlabel", "").startswith("true")
    series, labels = [], []
    for number, line in lines:
        fields = line.split(":")
        if has_last_field:
            labels.append(fields.pop().strip())
        if not fields:
            raise InputError(f"{path}, line {number} has no class after its values. The file may be cut short.")
        series.append(_side_by_side([_numbers(field.split(","), path, number) for field in fields]))
    return Found(series, np.array(labels) if has_classes else None)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for series as text. Save them as .npy.")
    lines = enumerate(map(str.strip, decode(path.read_bytes(), path, "cp1252").splitlines()), 1)
    return ((number, line) for number, line in lines if line and not line.startswith(("#", "%")))


def _numbers(cells: list[str], path: Path, line: int) -> np.ndarray:
    try:
        return np.array([np.nan if cell.strip() in GAPS else float(cell) for cell in cells])
    except ValueError as error:
        raise InputError(f"{path}, line {line} should hold numbers: {str(error)[:100]}.") from None


def _side_by_side(channels: list[np.ndarray]) -> np.ndarray:
    series = np.full((max(map(len, channels)), len(channels)), np.nan)
    for place, values in enumerate(channels):
        series[: len(values), place] = values
    return series
