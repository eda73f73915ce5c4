"""Telling what a column holds."""

import re

import numpy as np
import pandas as pd

from deepcluster_core import InputError, kind_of_rows, sample
from deepcluster_plugins.columns import Treatment, cells
from deepcluster_plugins.columns.words import count_words

MAX_COLUMNS = 10_000
PEEKED_ROWS = 1_000
FEW = 10  # values, below which nothing is called an identifier
PHRASE, PASSAGE = 4, 10  # in words, on average
MOST_BESIDE_TEXT = 3
CODE_NAME = re.compile(
    r"(?i:(^|[\W_])(id|zip|postal|postcode|phone)[\W_]?(code|number|no)?$|^id[\W_]|^index$)|[a-z](Id|ID)$|^Unnamed"
)
SERIAL_NAME = re.compile(r"(?i:(^|[\W_])(no|nr|num|number|code|key|ref)\.?$)|#$|[a-z](No|Number|Code|Key)$")


def check_width(columns: int) -> None:
    """Refuse a table past the limit."""
    if columns > MAX_COLUMNS:
        raise InputError(f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Save it as .npy.")


def judge(name: str, column: pd.Series) -> tuple[Treatment, str]:
    """Return a column's treatment, and the reason if it is to be ignored."""
    values = cells.numbers(column)
    # Numbers in every cell, and some with fractions, are no codes: their text need not be read.
    typed = pd.api.types.is_numeric_dtype(column) or bool(np.sum(values % 1) > 0)
    filled = ~np.isnan(values) if typed else cells.texts(column) != ""
    distinct = pd.unique(values[filled] if typed else (levels := cells.levels(column))[levels != ""])
    if not filled.any() or (len(distinct) == 1 and filled.all()):
        return "ignore", "constant" if len(distinct) else "empty"
    if len(distinct) > 2 * FEW and _counts_rows(values):
        return "ignore", "counts the rows"
    varied = len(distinct) > max(FEW, filled.sum() / 2)
    if isinstance(column.dtype, pd.CategoricalDtype) and not varied:
        return "category", ""
    # Among many different numbers, the other cells are more likely notes, such as <0.1, than categories.
    if np.isfinite(values[filled]).mean() >= (2 / 3 if len(distinct) > 2 * FEW else cells.MOSTLY):
        padded = not typed and pd.Series(distinct, dtype=str).str.fullmatch(r"0\d{2,}").any()
        serial = len(distinct) == filled.sum() > FEW and SERIAL_NAME.search(name)
        coded = (padded or serial or CODE_NAME.search(name)) and not np.nansum(values % 1)
        if len(distinct) > 1 and not coded:
            return "number", ""
    elif np.isfinite(cells.days(column)[filled]).mean() >= cells.MOSTLY:
        return "date", ""
    elif _length(column) >= (PHRASE if varied or len(distinct) > FEW**2 else 2 * PASSAGE) or (
        varied and _shares_words(column)
    ):
        return "text", ""
    return ("ignore", "an identifier, or neither numbers, dates, text nor categories") if varied else ("category", "")


def measurements(table: pd.DataFrame) -> tuple[list[str], np.ndarray] | None:
    """If the table is all numbers, return the names of the columns that are no ids, and a sample of their values."""
    head = table.head(PEEKED_ROWS)
    names = [name for name in head if not (CODE_NAME.search(name) or _counts_rows(cells.numbers(head[name])))]
    some = sample(table, PEEKED_ROWS, np.random.default_rng(0))
    values = np.array([cells.numbers(some[name]) for name in names]).T
    return (names, values) if names and np.isfinite(values).all() else None


def kind_of_table(table: pd.DataFrame) -> str:
    """Return "text" for passages with little beside them, the kind of an array for plain numbers, or else "table"."""
    if measured := measurements(table):
        return kind_of_rows(measured[1])
    head = table.head(PEEKED_ROWS)
    if table.shape[1] == 1 and _length(head.iloc[:, 0]) > 1:
        return "text"
    found = {name: judge(name, head[name])[0] for name in head}
    longest = max((_length(head[name]) for name in found if found[name] == "text"), default=0)
    others = [treatment for treatment in found.values() if treatment not in {"text", "ignore"}]
    return "text" if longest and len(others) <= (MOST_BESIDE_TEXT if longest >= PASSAGE else 0) else "table"


def _counts_rows(values: np.ndarray) -> bool:
    return len(values) > 2 * FEW and bool(np.mean(np.diff(values) == 1) >= cells.MOSTLY)


def _shares_words(column: pd.Series) -> bool:
    """Short phrases reuse their words, as names and codes mostly do not."""
    texts = pd.unique(cells.texts(column.head(PEEKED_ROWS)))
    used = [word for text in texts for word in text.casefold().split()]
    return len(used) > 1.5 * len(texts) and 3 * len(set(used)) < len(used)


def _length(column: pd.Series) -> float:
    texts = cells.texts(column[column != ""].dropna().head(PEEKED_ROWS))
    return float(np.mean([count_words(text) for text in texts if text] or [0]))
