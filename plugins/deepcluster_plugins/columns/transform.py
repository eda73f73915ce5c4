"""The transform and its options."""

from typing import Literal

import numpy as np
from pydantic import Field

from deepcluster_core import Rows, State, Tensor, Transform, kind_of_rows

Treatment = Literal["number", "category", "ordered", "date", "time", "vector", "text", "ignore"]


class TableColumns(Transform):
    """Find what each column holds, and encode it. New rows are matched by the columns' names.

    Numbers and dates are standardised, so that a few wild cells do not count, and a gap is filled from similar rows.
    Categories become indicators, and text TF-IDF. Constants and identifiers are left out. Images pass as they are.
    """

    name = "columns"
    standard_for = "table"
    reads = frozenset({"table"})

    treat: dict[str, Treatment] = {}
    """How to treat columns, by their names, in place of what was found."""
    weights: dict[str, float] = {}
    """Factors on columns, by their names, to make them count for more or for less."""
    missing: dict[str, list[float | str]] | list[float | str] = {}
    """The cells that mean "missing", by column or for all. There none is guessed, so [] keeps a price of 999."""
    order: dict[str, list[float | str]] = {}
    """Columns of ordered answers, each with its answers from the lowest to the highest."""
    only_text: bool = False
    """Leave out every column that is not text, unless `treat` names it."""
    category_weight: float = Field(default=0.5, gt=0)
    """The size of an indicator, and a date's standard deviation. At 1, categories outweigh the numbers."""
    text_size: int = Field(default=20, ge=1, le=1_000)
    """The numbers per text column."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Decide each column's treatment, and learn its encoding."""
        from . import encoding

        is_picture = x.ndim > 2 and kind_of_rows(x) in {"images", "photos"}
        names_columns = self.treat or self.weights
        return {} if is_picture and not names_columns else encoding.fit(self, x)

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return the encoded columns, side by side."""
        from . import encoding

        return encoding.apply(x, state) if state else x

    def as_keras(self, x: Tensor, state: State) -> Tensor | None:
        """Only images, which pass as they are."""
        return None if state else x

    def oddness(self, x: Rows, state: State) -> np.ndarray:
        """Go by the cells before they are capped or filled in."""
        from . import novelty

        return novelty.oddness(x, state)

    def drifted(self, x: Rows, state: State) -> list[str]:
        """Compare each column's mean, and its shares of wild and of empty cells."""
        from . import encoding

        return encoding.drifted(x, state)

    def describe(self, state: State) -> dict[str, str]:
        """Return each column's treatment."""
        from .plan import plans_of

        return {plan.name: plan.description for plan in plans_of(state)} if state else {}
