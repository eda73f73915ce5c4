"""How a column writes its numbers, dates or times. It is decided once, and then each cell is read by itself."""

import contextlib
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core.errors import InputError
from deepcluster_core.toolkit.tables import times
from deepcluster_core.toolkit.tables.amounts import MULTIPLES, amount_of
from deepcluster_core.toolkit.tables.cells import MISSING, by_cell, distinct_cells

PEEKED_ROWS, PEEKED_FORMS = 5_000, 100
ASKED_COLUMNS, ASKED_ROWS = 20, 50
MIXED = 0.2  # the share of the proofs from which a second convention is no typo
TYPOS = 1  # cells of new rows that may contradict a run's spelling
YEARS_AHEAD = 15
TRUTH = {"true": 1.0, "false": 0.0}
DURATION_NAME = re.compile(
    r"durat|elapsed|length|lap(?![a-z])|finish_?time|pace|spent|wait|runtime|delay", re.IGNORECASE
)
ADVICE = {
    "decimal": "Say what separates fractions: --set data.decimal=point or --set data.decimal=comma.",
    "day_first": "Say whether days come first: --set data.day_first=true or --set data.day_first=false. "
    "In Python, use pandas.to_datetime.",
}

Proofs = dict[Any, list[str]]
"""For each convention, the cells that allow no other. Under None are those whose value depends on it."""


@dataclass(frozen=True)
class Spelling:
    """How to read a column's cells as numbers. Saved runs hold these fields, under these names."""

    form: str = "number"
    """"number"; "date", read as the days since 1970; or "duration" or "time", read as seconds."""
    decimal: str = "point"
    currency: str = ""
    unit: str = ""
    day_first: bool = False
    last_year: int = 2076
    """The last year that two digits can mean."""
    minutes_first: bool = False
    """Whether the duration 1:30 is 90 seconds."""
    separator: str = ","
    """That of the file from which this was decided."""
    doubt: str = ""
    """Why the column can be read in two ways. Reading it is then refused."""

    def read(self, cell: str) -> float:
        """Return one cell's value, or NaN."""
        match self.form:
            case "date":
                return times.day_number(cell, self.day_first, self.last_year)
            case "time":
                return times.time_of_day(cell)
            case "duration":
                return times.duration(cell, self.minutes_first)
        amount = amount_of(cell)
        return amount.value(self.decimal, self.currency, self.unit) if amount else TRUTH.get(cell.lower(), math.nan)

    def values(self, column: pd.Series) -> np.ndarray:
        """Return each cell's value, or NaN."""
        if self.doubt:
            raise InputError(self.doubt)
        values = self._at_once(column)
        if values is None:
            values = by_cell(column, self.read, float)
        return np.where(np.isfinite(values), values, np.nan)

    def for_new_rows(self, column: pd.Series) -> Spelling:
        """Follow what the user has told the source. Refuse a column that would be misread without that."""
        key = {"number": "decimal", "date": "day_first"}.get(self.form)
        if key is None or column.dtype.kind != "O":
            return self
        if column.attrs.get(key) is not None:
            return replace(self, **{key: column.attrs[key]})
        cells, separator = _peeked(column), column.attrs.get("separator", self.separator)
        proofs = PROVERS[key](cells)
        unsure = proofs.pop(None, [])
        found = max(proofs, key=lambda choice: len(proofs[choice]), default=None)
        is_contradicted = found not in {None, getattr(self, key)} and len(proofs[found]) > TYPOS
        is_another_program = key == "decimal" and found is None and separator != self.separator
        if unsure and (is_contradicted or is_another_program):
            raise InputError(
                f"The column '{column.name}' is not written as the run's own was, so '{unsure[0]}' is unclear. "
                + ADVICE[key]
            )
        return self

    def notes(self) -> list[str]:
        """Say what is not obvious about it."""
        notes = [f"in {name}" for name in (self.currency, self.unit) if name not in {"", "k"}]
        if self.decimal == "comma":
            notes.append("decimal commas")
        if self.day_first:
            notes.append("day first")
        if self.form == "duration":
            notes.append("a duration")
        return notes

    def _at_once(self, column: pd.Series) -> np.ndarray | None:
        """Typed columns, and text with nothing but plain numbers, need no look at each cell."""
        kind = column.dtype.kind
        if kind == "m":
            return column.dt.total_seconds().to_numpy(float)
        if kind == "M" and self.form == "date":
            moments = column.to_numpy("datetime64[us]")
            return (moments - np.datetime64("1970")) / np.timedelta64(1, "D")
        if kind in "biuf" and self.form == "number":
            return column.to_numpy(float, na_value=np.nan)
        is_plain = (self.form, self.decimal, self.unit) == ("number", "point", "")
        if is_plain and isinstance(column.dtype, pd.StringDtype):
            with contextlib.suppress(ValueError):
                return column.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
        return None


def spelling_of(column: pd.Series, table: pd.DataFrame | None = None, forms: Iterable[str] = ()) -> Spelling:
    """Decide from a column's own cells how to read it, in whichever of the `forms` suits the most.

    The column's `attrs` may hold what a source knows: "decimal", "day_first" and "separator".
    The rest of the `table` is asked only where the column would otherwise be refused as ambiguous.
    """
    forms = list(forms) or ["number", "date", "time", "duration"]
    typed = {"M": "date", "m": "duration"}.get(column.dtype.kind, "number")
    if column.dtype.kind != "O":
        return Spelling(typed if typed in forms else forms[0])
    cells = _peeked(column)
    if "duration" in forms and DURATION_NAME.search(str(column.name)):
        forms = [form for form in forms if form != "time"]
    number = _number_spelling(cells) if "number" in forms else None
    options = [number if number and form == "number" else Spelling(form) for form in forms]
    some = cells[:: len(cells) // PEEKED_FORMS + 1]
    best = max(options, key=lambda option: sum(not math.isnan(option.read(cell)) for cell in some))
    best = replace(best, separator=column.attrs.get("separator", ","))
    match best.form:
        case "number":
            return _settled(best, "decimal", cells, column, table)
        case "date":
            return _settled(replace(best, last_year=_last_year(cells)), "day_first", cells, column, table)
    return replace(best, minutes_first=any(cell.count(":") == 2 for cell in cells))


def numbers(column: pd.Series, table: pd.DataFrame | None = None) -> np.ndarray:
    """Return each cell as a number, or NaN. A duration is its seconds."""
    return spelling_of(column, table, ["number", "duration"]).values(column)


def number_matrix(table: pd.DataFrame) -> np.ndarray:
    """Return rows x columns, with each cell as a number, or NaN."""
    return np.column_stack([numbers(column, table) for _, column in table.items()])


def days(column: pd.Series, table: pd.DataFrame | None = None) -> np.ndarray:
    """Return each cell as the days since 1970, or NaN."""
    return spelling_of(column, table, ["date"]).values(column)


def _peeked(column: pd.Series, rows: int = PEEKED_ROWS) -> list[str]:
    """Return the different filled cells among rows from all over the column."""
    if len(column) > rows:
        filled = column[column.notna()] if column.dtype == object else column[column.notna() & (column != "")]
        column = filled.iloc[:: len(filled) // rows + 1]
    return [cell for cell in distinct_cells(column)[1] if cell.lower() not in MISSING]


def _number_spelling(cells: list[str]) -> Spelling:
    """A unit counts if a tenth of the amounts have it."""
    amounts = [amount for amount in map(amount_of, cells[:: len(cells) // PEEKED_FORMS + 1]) if amount]
    currency = _commonest([amount.currency for amount in amounts if amount.currency])
    units = [amount.unit for amount in amounts if amount.unit not in {"", "%"}]
    if len(units) < len(amounts) / 10:
        return Spelling(currency=currency)
    are_multiples = bool(units) and set(units) <= set(MULTIPLES) and (currency or "k" in units)
    return Spelling(currency=currency, unit="k" if are_multiples else _commonest(units))


def _commonest(items: list[str]) -> str:
    return Counter(items).most_common(1)[0][0] if items else ""


def _settled(spelling: Spelling, key: str, cells: list[str], column: pd.Series, table: pd.DataFrame | None) -> Spelling:
    """Set the decimal mark, or the order of day and month."""
    if column.attrs.get(key) is not None:
        return replace(spelling, **{key: column.attrs[key]})
    proofs = PROVERS[key](cells)
    unsure = proofs.pop(None, [])
    ranked = sorted(proofs.items(), key=lambda proof: -len(proof[1]))
    if len(ranked) > 1 and len(ranked[1][1]) > MIXED * len(ranked[0][1]):
        mixed = " and ".join(f"'{proving[0]}'" for _, proving in ranked)
        return replace(spelling, doubt=f"The column '{column.name}' mixes {mixed}. Write them all in one way.")
    choice = ranked[0][0] if ranked else _customary(key, unsure, spelling.separator)
    if choice is None and table is not None:
        choice = _agreed(key, table)
    if choice is None:
        doubt = f"In the column '{column.name}', '{unsure[0]}' can be read in two ways. {ADVICE[key]}"
        return replace(spelling, doubt=doubt)
    return replace(spelling, **{key: choice})


def _customary(key: str, unsure: list[str], separator: str) -> Any:
    """Return the convention to assume where no cell proves one, or None if that is too risky."""
    if key == "day_first":
        have_points = all(re.match(r"\d+\.", cell) for cell in unsure)
        return bool(unsure) if have_points else None
    # Semicolons come from places that write decimal commas.
    risky = {",": "", ";": ".,"}.get(separator, ",")
    return None if any(mark in cell for cell in unsure for mark in risky) else "point"


def _agreed(key: str, table: pd.DataFrame) -> Any:
    """A cell such as 1,2 may list two choices, so it proves nothing about another column."""
    written = (column for _, column in table.items() if column.dtype.kind == "O")
    asked = (_peeked(column, ASKED_ROWS) for column in itertools.islice(written, ASKED_COLUMNS))
    cells = [cell for own in asked for cell in own if not re.fullmatch(r"[1-9],[1-9]", cell)]
    choices = PROVERS[key](cells).keys() - {None}
    if key == "decimal" and any(dtype.kind == "f" and (table[name] % 1).any() for name, dtype in table.dtypes.items()):
        choices.add("point")
    return choices.pop() if len(choices) == 1 else None


def _decimal_proofs(cells: list[str]) -> Proofs:
    proofs: Proofs = {}
    for cell in cells:
        amount = amount_of(cell) if "." in cell or "," in cell else None
        if amount and not amount.digits.isdecimal() and (marks := amount.marks()):
            proofs.setdefault(marks[0] if len(marks) == 1 else None, []).append(cell)
    return proofs


def _order_proofs(cells: list[str]) -> Proofs:
    proofs: Proofs = {}
    for cell in cells:
        if (found := times.EITHER_ORDER.fullmatch(cell.lower())) is None:
            continue
        first, second = int(found["day"]), int(found["month"])
        if first != second and min(first, second) <= 12:
            proofs.setdefault(None if max(first, second) <= 12 else first > 12, []).append(cell)
    return proofs


PROVERS: Mapping[str, Callable[[list[str]], Proofs]] = {"decimal": _decimal_proofs, "day_first": _order_proofs}


def _last_year(cells: list[str]) -> int:
    """Years of two digits lie on a circle, which is cut in the widest gap between them."""
    now = date.today().year
    dates = filter(None, map(times.written_date, cells))
    years = sorted({int(written.year) for written in dates if len(written.year) == 2})
    gaps = np.diff([*years, years[0] + 100]) if years else np.zeros(1, int)
    if gaps.max() < 5:
        return now
    limit = now + YEARS_AHEAD
    latest = limit - (limit - years[gaps.argmax()]) % 100
    return int(latest + gaps.max() // 2)
