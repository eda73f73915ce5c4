"""Noticing odd rows, and columns that have drifted."""

import numpy as np
import pandas as pd

from deepcluster_core import Rows, State
from deepcluster_core.toolkit import tables

from . import points
from .plan import Plan, plans_of
from .scales import SCALED, Scale
from .spread import compressed
from .values import values_of

SHIFT = 0.5  # of a column's mean, in its deviations
CHANCE = 3.5  # standard errors
MORE_WILD, MORE_EMPTY = 0.04, 0.25  # shares of the rows
UNSEEN = 1.5  # the oddness of a new category, in a column where none was rare


def oddness(x: Rows, state: State) -> np.ndarray:
    """Return how far each row's oddest cell lies, in half-widths of its column's limits. An empty row has infinity."""
    table, plans = tables.as_table(x), {plan.name: plan for plan in plans_of(state)}
    tables.require_columns(table, [name for name in plans if plans[name].treatment != "ignore"])
    oddest = np.full(len(table), np.nan)
    for plan in plans.values():
        if plan.treatment != "ignore":
            oddest = np.fmax(oddest, _cell_oddness(plan, table, plans))
    return np.where(np.isnan(oddest), np.inf, oddest)


def note_usual(plan: Plan, block: np.ndarray) -> None:
    """Keep what a column's features were like in the training rows."""
    known = block[~np.isnan(block[:, 0])]
    if len(known):
        plan.usual |= {"mean": known.mean(axis=0).tolist(), "variance": known.var(axis=0).sum(), "rows": len(known)}


def has_drifted(plan: Plan, block: np.ndarray, table: pd.DataFrame, plans: dict[str, Plan]) -> bool:
    """Tell whether a column's mean has moved, or more of its cells are wild or empty, beyond what chance would do."""
    known, chance = block[~np.isnan(block[:, 0])], CHANCE / np.sqrt(len(block))
    if np.isnan(block[:, 0]).mean() > plan.usual.get("gaps", 1) + max(MORE_EMPTY, chance / 2):
        return True
    if "mean" not in plan.usual or not len(known):
        return False
    wild = np.mean(_cell_oddness(plan, table, plans) > 1)
    if wild * len(block) > 2 and wild > 2 * plan.usual.get("wild", 0) + MORE_WILD:
        return True
    error = np.sqrt(1 / len(known) + 1 / plan.usual["rows"])
    shift = np.linalg.norm(known.mean(axis=0) - plan.usual["mean"])
    return bool(shift > max(SHIFT, CHANCE * error) * np.sqrt(plan.usual["variance"]) + 1e-9)


def _cell_oddness(plan: Plan, table: pd.DataFrame, plans: dict[str, Plan]) -> np.ndarray:
    """Return NaN for a gap."""
    column = table[plan.name]
    if plan.treatment in SCALED:
        scale = Scale.read(plan.learned)
        assert scale.limits
        low, high = scale.limits
        bent = compressed(scale.known(values_of(plan, column)), scale.knee)
        return np.abs(bent - (low + high) / 2) / ((high - low) / 2 or np.inf)
    if "reach" in plan.learned:
        return points.reached(plan, table, plans)
    if plan.treatment == "category":
        levels = tables.levels(column)
        is_unseen = pd.Index(plan.learned["levels"], dtype=object).get_indexer(levels) < 0
        return np.where(np.isin(levels, ["", "na"]) & is_unseen, np.nan, is_unseen * UNSEEN * plan.usual["closed"])
    return np.where(tables.texts(column) == "", np.nan, 0) if plan.treatment == "text" else np.full(len(table), np.nan)
