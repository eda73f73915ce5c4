"""Rows that a spreadsheet's author meant for the reader: units, totals and footnotes."""

import logging
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from deepcluster_core.toolkit.tables import MISSING, is_value, spelling_of

log = logging.getLogger("deepcluster")

SUMMARY = re.compile(r"((grand|overall) )?(totals?|totale?s?|sum+e?|gesamt|average|avg|mean|all)\b.{0,20}", re.I)
FOOTNOTE = re.compile(r"(sources?|notes?|quelle|fuente)\s*:|[*†©]", re.IGNORECASE)
NO_UNIT = re.compile(r"[<>≤≥~].*|n\.?d\.?|bdl|lod|unknown|missing|pending|refused|trace", re.IGNORECASE)
PEEKED_ROWS, PEEKED_COLUMNS = 10, 12
FEWEST_SUMMED = 3
CLOSE = 0.005  # the figures that were added up may have been rounded since


def without_notes(table: pd.DataFrame, known_units: list[str] | None) -> tuple[pd.DataFrame, list[str]]:
    """Return the table without such rows, and say so. Also return the row of units, if there is one.

    New rows lose only the `known_units` of the training file.
    """
    if len(table) < 2:
        return table, []
    first, *below = table.head(PEEKED_ROWS).to_numpy().tolist()
    has_units = _are_units(first, below) if known_units is None else bool(known_units) and _words(first) == known_units
    if has_units:
        table = _without(table, 0, "holds units")
    last_rows = table.tail(PEEKED_ROWS).to_numpy().tolist()
    while len(last_rows) > 1 and _is_a_footnote(last_rows[-1]):
        table = _without(table, -1, "is a footnote")
        last_rows.pop()
    is_one_of_two = len(table) > 2 and _summary_in(table[:-1], -1) and _summary_in(table.drop(table.index[-2]), -1)
    if is_one_of_two:
        table = _without(table, -1, "sums up the others")
    for place in -1, 0:
        if summary := _summary_in(table, place):
            table = _without(table, place, f"is the {summary} of the others")
    return table, _words(first) if has_units else []


def _without(table: pd.DataFrame, place: int, reason: str) -> pd.DataFrame:
    cells = ", ".join(_words(table.iloc[place, :PEEKED_COLUMNS].tolist())[:3])
    log.warning(f"Row {table.index[place]} ({cells}) {reason}, and is left out. To keep it: --set data.keep_notes=true")
    return table[1:] if place == 0 else table[:-1]


def _words(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def _are_units(first: list[str], below: list[list[str]]) -> bool:
    """Units stand above numbers, and beside no name or category, as a note such as <0.1 does."""
    if len(below) < FEWEST_SUMMED or any(map(is_value, first)):
        return False
    units: list[str] = []
    others: list[str] = []
    for top, *rest in zip(first, *below, strict=True):
        filled = [cell for cell in rest if cell.lower() not in MISSING]
        if top.lower() not in MISSING:
            (units if filled and all(map(is_value, filled)) else others).append(top)
    if len(units) < 2 or any(map(NO_UNIT.fullmatch, units)):
        return False
    return len(set(units)) > 2 or all(re.match(r"unit|[(\[]", cell, re.IGNORECASE) for cell in others)


def _is_a_footnote(cells: list[str]) -> bool:
    return len(cells) > 1 and not any(cells[1:]) and bool(FOOTNOTE.match(cells[0]))


def _summary_in(table: pd.DataFrame, place: int) -> str | None:
    """A row is a summary if its figures really are. Unless it also says so, two columns have to be sums."""
    if len(table) <= FEWEST_SUMMED:
        return None
    row = table.iloc[place, : 4 * PEEKED_COLUMNS]
    labels = [name for name, cell in row.items() if SUMMARY.fullmatch(cell)]
    is_named = any((table[name] == row[name]).sum() == 1 for name in labels)
    sums = means = figures = 0
    for name in [name for name, cell in row.items() if is_value(cell)][:PEEKED_COLUMNS]:
        values = replace(spelling_of(table[name].head(200), forms=["number"]), doubt="").values(table[name])
        own, others = values[place], np.delete(values, place)
        if np.isnan(own) or np.isnan(others).all():
            continue
        figures += 1
        step = 10.0 ** -len(re.findall(r"\d", re.split("[.,]", row[name])[-1])) if own % 1 else 1
        sums += bool(own and np.count_nonzero(others) > 1 and abs(np.nansum(others) - own) <= CLOSE * abs(own))
        means += bool(abs(np.nanmean(others) - own) <= 0.51 * step)
        if not is_named and sums < figures:
            return None
    if is_named:
        return None if 2 * (sums + means) < max(1, figures) else "sum" if sums >= means else "mean"
    return "sum" if sums > 1 and len(table) > PEEKED_ROWS else None
