"""What kind of data a table is, for the choice of a default recipe."""

from dataclasses import replace

import numpy as np
import pandas as pd

from deepcluster_core.data.images import is_image
from deepcluster_core.data.kinds import WIDE, kind_of_rows
from deepcluster_core.data.rows import sample
from deepcluster_core.toolkit.tables import cells
from deepcluster_core.toolkit.tables.spelling import spelling_of
from deepcluster_core.toolkit.tables.treatments import PASSAGE, PEEKED_ROWS, Found, mean_words, treatment_of

MOST_BESIDE_TEXT = 3
MOST_IDS = 2  # beside the pixels
BINS = 12


def kind_of_table(table: pd.DataFrame) -> str:
    """Return "text" for passages with nothing beside them that forms groups, "images" for pixels, or else "table"."""
    some = sample(table, PEEKED_ROWS, np.random.default_rng(0))
    if table.shape[1] >= WIDE and _holds_pixels(table.head(PEEKED_ROWS)):
        return "images"
    if table.shape[1] == 1 and treatment_of(some.iloc[:, 0]).treatment in {"text", "category", "ignore"}:
        return "text" if mean_words(some.iloc[:, 0]) > 1 else "table"
    longest, others = 0.0, []
    for _, column in table.head(PEEKED_ROWS).items():
        found = treatment_of(column, table)
        if found.treatment == "text" and np.mean(cells.texts(column) != "") > 0.5:
            longest = max(longest, mean_words(column))
        elif found.treatment not in {"text", "ignore"}:
            others.append(_forms_groups(some[column.name], found))
        if len(others) > MOST_BESIDE_TEXT:
            return "table"
    is_mainly_text = longest >= PASSAGE and not any(others)
    return "text" if is_mainly_text or (longest and not others) else "table"


def _holds_pixels(head: pd.DataFrame) -> bool:
    if not any(is_image((head.shape[1] - ids,)) for ids in range(MOST_IDS + 1)):
        return False
    ends = dict.fromkeys([*head.columns[:MOST_IDS], *head.columns[-MOST_IDS:]])
    ids = [name for name in ends if treatment_of(head[name]).reason not in {"", "constant"}]
    columns = [column for name, column in head.items() if name not in ids]
    values = np.column_stack([replace(spelling_of(column), doubt="").values(column) for column in columns])
    return bool(np.isnan(values).mean() < 0.01) and kind_of_rows(np.nan_to_num(values)) == "images"


def _forms_groups(column: pd.Series, found: Found) -> bool:
    """Tell whether a column of many different numbers thins out between two crowds."""
    if found.treatment != "number":
        return found.treatment == "vector"
    values = replace(found.spelling, doubt="").values(column)
    values = values[~np.isnan(values)]
    if len(np.unique(values)) < 2 * BINS:
        return False
    counts, _ = np.histogram(values, BINS, range=tuple(np.quantile(values, [0.05, 0.95])))
    lower_peak = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    return bool(((counts < lower_peak / 3) & (lower_peak > max(8, len(values) / BINS))).any())
