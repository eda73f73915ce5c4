"""Numbers and dates as a file spells them, rewritten in the one way that the rest of dcluster reads."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from deepcluster_core.errors import InputError
from deepcluster_core.toolkit.tables.cells import MISSING

SPACES = " \u00a0\u202f\u2009'\u2019"
MONEY = "$€£¥₹"
MINUS = "\u2212"
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
TIME = r"(?:,? \d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?)?"
EITHER_ORDER = rf"(\d{{1,2}})[/.-](\d{{1,2}})[/.-](?:\d\d){{1,2}}{TIME}"
ONE_ORDER = (
    rf"(?:\d{{4}}[/.]\d\d?[/.]\d\d?|\d\d?\.?[ -]{MONTH}[ -](?:\d\d){{1,2}}|(?:[a-z]+, )?{MONTH} \d\d?,? \d{{4}}){TIME}"
)
PEEKED = 300


def _number(mark: str, other: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other}{SPACES}]\d{{2,3}})*[{other}{SPACES}]\d{{3}})"
    digits = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    return rf"\(?[-+{MINUS}]?[{MONEY}]?[{SPACES}]?[-{MINUS}]?{digits}[{SPACES}]?[%{MONEY}]?\)?"


NUMBERS = {"point": _number(".", ","), "comma": _number(",", ".")}
PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
VALUE = r"[-+\u2212(]?[$€£¥]?\s?[-+]?[.,]?\d[\d\s.,'\u2019:/eET+Z-]*[%$€£¥)]?"


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number as a program writes it, such as -1.5 or 2e3."""
    return re.fullmatch(PLAIN, cell) is not None


def is_value(cell: str) -> bool:
    """Tell whether a cell looks like a number, a date or a time in anybody's spelling, such as $1,200 or 3.5.2024."""
    return re.fullmatch(VALUE, cell) is not None


def respell(
    table: pd.DataFrame, told: Mapping[str, Any], known: Mapping[str, Any], separator: str
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the table with plain numbers and ISO dates, and the conventions that it followed.

    A column's own cells decide first, then the other columns', then the conventions `known` from the training file.
    What the user `told`, under "decimal" or "day_first", comes before them all.
    """
    if known.get("separator") != separator:  # another program wrote this file
        known = {"day_first": known.get("day_first", {})}
    texts = [name for name in table if pd.api.types.is_string_dtype(table[name])]
    numbers = {name: _distinct(table[name]) for name in texts if _mostly(table[name], "|".join(NUMBERS.values()))}
    dates = {name: _distinct(table[name]) for name in texts if _mostly(table[name], f"{EITHER_ORDER}|{ONE_ORDER}")}
    marks = _decide({name: _decimal(numbers[name]) for name in numbers}, told.get("decimal"), known.get("decimal"))
    orders = _decide({name: _day_first(dates[name]) for name in dates}, told.get("day_first"), known.get("day_first"))

    spellings = {}
    for name, cells in numbers.items():
        mark = marks[name] or _usual_decimal(name, cells, separator)
        if not (mark == "point" and cells.str.fullmatch(PLAIN).all()):
            spellings[name] = _as_numbers(cells, mark)
    for name, cells in dates.items():
        spellings[name] = _as_dates(name, cells, orders[name])
    if spellings:
        changed = {name: table[name].map(plain).fillna(table[name]) for name, plain in spellings.items()}
        table = pd.DataFrame({name: changed.get(name, table[name]) for name in table})
    return table, {"separator": separator, "decimal": marks, "day_first": orders}


def _decide(proofs: Mapping[str, Mapping[Any, str]], told: Any, known: Mapping[str, Any] | None) -> dict[str, Any]:
    """Choose each column's convention, or None, given those that its cells prove."""
    agreed, decided = _agreed(proofs), {}
    for name, own in proofs.items():
        if len(own) > 1 and told is None:
            first, second = own.values()
            raise InputError(f"The column '{name}' mixes '{first}' and '{second}'. Write them all in one way.")
        by_rank = told, next(iter(own), None), agreed, (known or {}).get(name)
        decided[name] = next((choice for choice in by_rank if choice is not None), None)
    return decided


def _distinct(column: pd.Series) -> pd.Series:
    cells = column.dropna().drop_duplicates()
    return cells[~cells.str.lower().isin(MISSING)]


def _mostly(column: pd.Series, pattern: str) -> bool:
    cells = column[column != ""].dropna().head(PEEKED).str.lower()
    cells = cells[~cells.isin(MISSING)]
    return len(cells) > 0 and cells.str.fullmatch(f"(?:{pattern})").mean() > 0.5


def _agreed(columns: Mapping[str, Mapping[Any, str]]) -> Any:
    choices = {choice for own in columns.values() for choice in own}
    return choices.pop() if len(choices) == 1 else None


def _decimal(cells: pd.Series) -> dict[Any, str]:
    """Return each decimal mark that some cell proves, with that cell."""
    point, comma = (cells.str.fullmatch(NUMBERS[mark]) for mark in ("point", "comma"))
    proofs = {"point": cells[point & ~comma], "comma": cells[comma & ~point]}
    return {mark: proof.iloc[0] for mark, proof in proofs.items() if len(proof)}


def _usual_decimal(name: str, cells: pd.Series, separator: str) -> str:
    """Only cells such as 1,234 remain. Files with semicolons come from places that write decimal commas."""
    doubtful = cells[cells.str.fullmatch(NUMBERS["point"]) & cells.str.contains("[.,]" if separator == ";" else ",")]
    if len(doubtful) and separator != ",":
        raise InputError(
            f"In the column '{name}', the mark in '{doubtful.iloc[0]}' may separate thousands or a fraction. "
            "Say what separates fractions: --set data.decimal=point or --set data.decimal=comma."
        )
    return "point"


def _as_numbers(cells: pd.Series, mark: str) -> dict[str, str]:
    cells = cells[cells.str.fullmatch(NUMBERS[mark])]
    plain = cells.str.replace(f"[{SPACES}{MONEY}{',' if mark == 'point' else '.'})]", "", regex=True)
    plain = plain.str.replace(",", ".").str.replace(f"[({MINUS}]", "-", regex=True).str.replace("%", "e-2")
    return dict(zip(cells, plain, strict=True))


def _day_first(cells: pd.Series) -> dict[Any, str]:
    parts = cells.str.lower().str.extract(f"^{EITHER_ORDER}$").astype(float)
    proofs = {True: cells[parts[0] > 12], False: cells[parts[1] > 12]}
    return {order: proof.iloc[0] for order, proof in proofs.items() if len(proof)}


def _as_dates(name: str, cells: pd.Series, day_first: bool | None) -> dict[str, str]:
    parts = cells.str.lower().str.extract(f"^{EITHER_ORDER}$").dropna().astype(int)
    doubtful = cells[parts.index[parts[0] != parts[1]]]
    slashed = doubtful[~doubtful.str.match(r"\d+\.")]  # with points, days come first
    if day_first is None and len(slashed):
        raise InputError(
            f"In the column '{name}', '{slashed.iloc[0]}' may begin with the day or with the month. "
            "Say which: --set data.day_first=true or --set data.day_first=false. In Python, use pandas.to_datetime."
        )
    swaps = day_first is not False and len(parts) > 0
    times = pd.to_datetime(cells, format="mixed", dayfirst=swaps, errors="coerce", utc=True).dropna()
    written = times.dt.strftime("%Y-%m-%d %H:%M:%S").str.removesuffix(" 00:00:00")
    return dict(zip(cells[times.index], written, strict=True))
