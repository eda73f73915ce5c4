"""Reading a table's columns as numbers, dates, categories and words. This imports pandas."""

from deepcluster_core.toolkit.tables.cells import MISSING, as_date, days, levels, number_matrix, numbers, texts
from deepcluster_core.toolkit.tables.frames import as_table, check_width, require_columns
from deepcluster_core.toolkit.tables.spelling import is_number, is_value, respell
from deepcluster_core.toolkit.tables.treatments import kind_of_table, measurements, treatment_of
from deepcluster_core.toolkit.tables.words import fit_words, weigh_words

__all__ = [
    "MISSING", "as_date", "as_table", "check_width", "days", "fit_words", "is_number", "is_value", "kind_of_table",
    "levels", "measurements", "number_matrix", "numbers", "require_columns", "respell", "texts", "treatment_of",
    "weigh_words",
]  # fmt: skip
