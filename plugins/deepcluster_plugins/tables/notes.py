"""Rows that a spreadsheet's author meant for the reader: units below the header, and totals at the end."""

import logging
import re

import pandas as pd

from deepcluster_core.toolkit.tables import MISSING, is_value

log = logging.getLogger("deepcluster")

TOTAL = re.compile(r"((grand )?totals?|sum|average|mean):?", re.IGNORECASE)
PEEKED = 10


def without_notes(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table without such rows, and say so."""
    if len(table) < 4:
        return table
    first, *below = table.head(PEEKED).astype(str).fillna("").to_numpy().tolist()
    columns = zip(first, *below, strict=True)
    above_numbers = [top for top, *rest in columns if top.lower() not in MISSING and _numbers(rest)]
    if len(above_numbers) > 1 and not any(map(is_value, first)):
        log.warning(f"The row below the header ({', '.join(above_numbers[:3])}) is taken for units, and left out.")
        table = table[1:]
    name, word = next(((name, cell) for name, cell in table.iloc[-1].items() if str(cell)), (None, None))
    if isinstance(word, str) and TOTAL.fullmatch(word) and (table[name] == word).sum() == 1:
        log.warning(f"The last row begins with '{word}', so it is left out.")
        table = table[:-1]
    return table.reset_index(drop=True)


def _numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(filled) and all(map(is_value, filled))
