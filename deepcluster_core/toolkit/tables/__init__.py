"""Reading a table's columns as numbers, dates, categories and words. This imports pandas."""

from deepcluster_core.toolkit.tables.amounts import is_number, is_value
from deepcluster_core.toolkit.tables.cells import MISSING, levels, texts, vector_size, vectors
from deepcluster_core.toolkit.tables.frames import as_table, check_width, require_columns
from deepcluster_core.toolkit.tables.kinds import kind_of_table
from deepcluster_core.toolkit.tables.orders import order_of
from deepcluster_core.toolkit.tables.profiles import Profile, profiles_of, shown_as
from deepcluster_core.toolkit.tables.spelling import Spelling, days, number_matrix, numbers, spelling_of
from deepcluster_core.toolkit.tables.times import as_date
from deepcluster_core.toolkit.tables.treatments import Found, treatment_of
from deepcluster_core.toolkit.tables.words import fit_words, weigh_words, words_of

__all__ = [
    "MISSING", "Found", "Profile", "Spelling", "as_date", "as_table", "check_width", "days", "fit_words", "is_number",
    "is_value", "kind_of_table", "levels", "number_matrix", "numbers", "order_of", "profiles_of", "require_columns",
    "shown_as", "spelling_of", "texts", "treatment_of", "vector_size", "vectors", "weigh_words", "words_of",
]  # fmt: skip
