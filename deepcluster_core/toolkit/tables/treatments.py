"""Telling what a column holds."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from deepcluster_core.toolkit.tables import cells
from deepcluster_core.toolkit.tables.amounts import amount_of
from deepcluster_core.toolkit.tables.identifiers import are_codes, counts_rows
from deepcluster_core.toolkit.tables.orders import order_of
from deepcluster_core.toolkit.tables.spelling import Spelling, spelling_of
from deepcluster_core.toolkit.tables.words import count_words

PEEKED_ROWS = 1_000
JUDGED_ROWS = 100_000
FEW = 10  # values, below which nothing is called an identifier
PHRASE, PASSAGE = 4, 10  # in words, on average
MOSTLY = 0.9  # the share of a column's filled cells that makes it one of numbers or of dates
PADDED = re.compile(r"0\d{2,}")
CHOICES = re.compile(r"[1-9](,[1-9])*")


class Found(NamedTuple):
    """What a column holds."""

    treatment: str
    """One of "number", "date", "time", "ordered", "category", "text", "vector" and "ignore"."""
    reason: str = ""
    """Why it is ignored."""
    spelling: Spelling = Spelling()


def treatment_of(column: pd.Series, table: pd.DataFrame | None = None) -> Found:
    """Decide from a column's cells what it holds. The `table` is as for `spelling_of`."""
    spelling = spelling_of(column, table)
    if column.dtype.kind in "biuf":
        return _typed(column, spelling)
    if cells.vector_size(column):
        return Found("vector")
    column = column.iloc[:: len(column) // JUDGED_ROWS + 1]
    found = cells.levels(column)
    filled = cells.texts(column) != ""
    distinct = pd.unique(found[found != ""]).tolist()
    if not filled.any() or (len(distinct) == 1 and filled.all()):
        return Found("ignore", "constant" if filled.any() else "empty")
    is_varied = _is_varied(len(distinct), filled.sum())
    is_declared = isinstance(column.dtype, pd.CategoricalDtype) and not is_varied
    if not (is_declared or _lists_choices(distinct)):
        values = replace(spelling, doubt="").values(column)[filled]
        if _mostly_read(values, len(distinct)) and len(distinct) > 1:
            return _read(str(column.name), values[~np.isnan(values)], distinct, spelling)
    if order_of(column, distinct):
        return Found("ordered")
    if _holds_prose(column, len(distinct), is_varied):
        return Found("text")
    return Found("ignore", _why_unreadable(distinct)) if is_varied else Found("category")


def mean_words(column: pd.Series) -> float:
    """Return the mean number of words in a column's first filled cells."""
    texts = cells.texts(column.head(JUDGED_ROWS))
    return float(np.mean([count_words(text) for text in texts[texts != ""][:PEEKED_ROWS]] or [0]))


def _typed(column: pd.Series, spelling: Spelling) -> Found:
    values = spelling.values(column)
    known = values[~np.isnan(values)]
    if not len(known):
        return Found("ignore", "empty")
    if known.min() == known.max():
        return Found("ignore", "constant") if len(known) == len(values) else Found("category")
    return _read(str(column.name), known, [], spelling)


def _read(name: str, values: np.ndarray, written: list[str], spelling: Spelling) -> Found:
    """Decide for a column whose cells can be read as values."""
    if spelling.form != "number":
        return Found("number" if spelling.form == "duration" else spelling.form, spelling=spelling)
    if spelling.unit or spelling.currency:
        return Found("number", spelling=spelling)
    if counts_rows(values):
        return Found("ignore", "counts the rows")
    is_padded = sum(bool(PADDED.fullmatch(cell)) for cell in written) > len(written) / 50
    if not (is_padded or are_codes(name, values)):
        return Found("number", spelling=spelling)
    return Found("ignore", "an identifier") if _is_varied(len(pd.unique(values)), len(values)) else Found("category")


def _is_varied(distinct: int, filled: int) -> bool:
    return distinct > max(FEW, filled / 2)


def _mostly_read(values: np.ndarray, distinct: int) -> bool:
    """Among many different numbers, the other cells are more likely notes, such as <0.1, than categories."""
    return bool(np.isfinite(values).mean() >= (2 / 3 if distinct > 2 * FEW else MOSTLY))


def _lists_choices(distinct: list[str]) -> bool:
    """Recognise the ticked boxes of a multiple choice: 1, 1,2 and 2,4, but never 4,2."""
    if not all(map(CHOICES.fullmatch, distinct)):
        return False
    lists = [cell.split(",") for cell in distinct if "," in cell]
    return len({ticked[-1] for ticked in lists}) > 1 and all(ticked == sorted(set(ticked)) for ticked in lists)


def _holds_prose(column: pd.Series, distinct: int, is_varied: bool) -> bool:
    """A few stock answers are categories, unless they are long."""
    has_many = is_varied or distinct > FEW**2
    if mean_words(column) >= (PHRASE if has_many else 2 * PASSAGE):
        return True
    return is_varied and _shares_words(column)


def _shares_words(column: pd.Series) -> bool:
    """Short phrases reuse their words, as names and codes mostly do not."""
    texts = pd.unique(cells.texts(column.head(PEEKED_ROWS)))
    used = [word for text in texts for word in text.casefold().split()]
    return len(used) > 1.5 * len(texts) and 3 * len(set(used)) < len(used)


def _why_unreadable(distinct: list[str]) -> str:
    amounts = [amount_of(cell.upper()) for cell in distinct[:PEEKED_ROWS]]
    units = sorted({amount.currency or amount.unit for amount in amounts if amount} - {""})
    if all(amounts) and 1 < len(units) < FEW:
        return f"it mixes {' and '.join(units)}, which cannot be converted"
    return "an identifier, or neither numbers, dates, text nor categories"
