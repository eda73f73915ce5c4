"""Telling what a column holds."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deepcluster_core.data.kinds import kind_of_rows
from deepcluster_core.data.rows import sample
from deepcluster_core.toolkit.tables import cells
from deepcluster_core.toolkit.tables.words import count_words

PEEKED_ROWS = 1_000
FEW = 10  # values, below which nothing is called an identifier
PHRASE, PASSAGE = 4, 10  # in words, on average
MOST_BESIDE_TEXT = 3
CODE_NAME = re.compile(
    r"(?i:(^|[\W_])(id|zip|postal|postcode|phone)[\W_]?(code|number|no)?$|^id[\W_]|^index$)|[a-z](Id|ID)$|^Unnamed"
)
SERIAL_NAME = re.compile(r"(?i:(^|[\W_])(no|nr|num|number|code|key|ref)\.?$)|#$|[a-z](No|Number|Code|Key)$")


@dataclass(frozen=True)
class _Facts:
    values: np.ndarray
    """Each cell as a number, or NaN."""
    filled: np.ndarray
    distinct: np.ndarray
    """The different filled cells: as numbers if the column is `typed`, and otherwise as categories."""
    typed: bool

    @classmethod
    def of(cls, column: pd.Series) -> "_Facts":
        values = cells.numbers(column)
        # Numbers in every cell, and some with fractions, are no codes: their text need not be read.
        if pd.api.types.is_numeric_dtype(column) or np.sum(values % 1) > 0:
            filled = ~np.isnan(values)
            return cls(values, filled, pd.unique(values[filled]), typed=True)
        levels = cells.levels(column)
        return cls(values, cells.texts(column) != "", pd.unique(levels[levels != ""]), typed=False)

    @property
    def kinds(self) -> int:
        return len(self.distinct)

    @property
    def varied(self) -> bool:
        return self.kinds > max(FEW, self.filled.sum() / 2)


def treatment_of(name: str, column: pd.Series) -> tuple[str, str]:
    """Return "number", "date", "category", "text" or "ignore" for a column, and the reason for ignoring it."""
    facts = _Facts.of(column)
    if not facts.filled.any() or (facts.kinds == 1 and facts.filled.all()):
        return "ignore", "constant" if facts.kinds else "empty"
    if facts.kinds > 2 * FEW and _counts_rows(facts.values):
        return "ignore", "counts the rows"
    if isinstance(column.dtype, pd.CategoricalDtype) and not facts.varied:
        return "category", ""
    if _holds_numbers(facts):
        if facts.kinds > 1 and not _holds_codes(name, facts):
            return "number", ""
    elif np.isfinite(cells.days(column)[facts.filled]).mean() >= cells.MOSTLY:
        return "date", ""
    elif _holds_prose(column, facts):
        return "text", ""
    if facts.varied:
        return "ignore", "an identifier, or neither numbers, dates, text nor categories"
    return "category", ""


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
    found = {name: treatment_of(name, head[name])[0] for name in head}
    longest = max((_length(head[name]) for name in found if found[name] == "text"), default=0)
    others = sum(treatment not in {"text", "ignore"} for treatment in found.values())
    allowed = MOST_BESIDE_TEXT if longest >= PASSAGE else 0
    return "text" if longest and others <= allowed else "table"


def _holds_numbers(facts: _Facts) -> bool:
    """Among many different numbers, the other cells are more likely notes, such as <0.1, than categories."""
    enough = 2 / 3 if facts.kinds > 2 * FEW else cells.MOSTLY
    return bool(np.isfinite(facts.values[facts.filled]).mean() >= enough)


def _holds_codes(name: str, facts: _Facts) -> bool:
    if np.nansum(facts.values % 1):
        return False
    is_padded = not facts.typed and pd.Series(facts.distinct, dtype=str).str.fullmatch(r"0\d{2,}").any()
    is_serial = facts.kinds == facts.filled.sum() > FEW and SERIAL_NAME.search(name)
    return bool(is_padded or is_serial or CODE_NAME.search(name))


def _holds_prose(column: pd.Series, facts: _Facts) -> bool:
    """A few stock answers are categories, unless they are long."""
    has_many = facts.varied or facts.kinds > FEW**2
    if _length(column) >= (PHRASE if has_many else 2 * PASSAGE):
        return True
    return facts.varied and _shares_words(column)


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
