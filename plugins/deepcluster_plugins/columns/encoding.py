"""Learning how to turn each column into numbers, and doing it."""

import json
import logging
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core import InputError, Rows, State, form_of, in_one_unit, sample, suggest
from deepcluster_plugins.columns import TableColumns, Treatment, cells, words
from deepcluster_plugins.columns.treatments import check_width, judge, measurements
from deepcluster_plugins.projection import principal_axes, unit_length

log = logging.getLogger("deepcluster")

MAX_CATEGORIES = 20_000
MAX_INDICATORS = 50
MANY_STRAYS = 20
FITTED_TEXTS = 50_000
SKEWED = 2.0
CLIP = 8.0  # standard deviations; further out, one mistyped value would take a cluster


@dataclass
class Plan:
    """What to do with one column. It is saved as JSON."""

    name: str
    treatment: Treatment
    description: str
    weight: float = 1.0
    strays: int = 0
    """The training cells that were not of its kind."""
    learned: dict[str, Any] = field(default_factory=dict)


def as_table(x: Rows) -> pd.DataFrame:
    """Return a table. An array's columns are called by their positions."""
    return x if form_of(x) == "table" else pd.DataFrame(x.reshape(len(x), -1)).rename(columns=str)


def plans(state: State) -> list[Plan]:
    """Return the saved plans."""
    return [Plan(**plan) for plan in json.loads(state["plans"].tobytes())]


def require(table: pd.DataFrame, names: list[str]) -> None:
    """Refuse new rows that lack one of a run's columns."""
    if absent := [name for name in names if name not in table]:
        listed = ", ".join(f"'{name}'" for name in absent[:10])
        raise InputError(f"These rows lack the run's column(s) {listed}. {suggest(absent[0], table.columns[:50])}")


def fit(spec: TableColumns, x: Rows) -> State:
    """Plan every column."""
    table, state, made = as_table(x), State(), []
    check_width(table.shape[1])
    for name in {*spec.treat, *spec.weights} - set(table.columns):
        raise InputError(f"'columns' names '{name}', which is not a feature. {suggest(name, table.columns[:200])}")
    measured = None if spec.only_text else measurements(table)
    alike = set(measured[0]) - set(spec.treat) if measured and in_one_unit(measured[1]) else set()
    for place, name in enumerate(table):
        treatment, why = (spec.treat[name], "the recipe says so") if name in spec.treat else ("number", "")
        if name not in alike and name not in spec.treat:
            treatment, why = judge(name, table[name])
            if spec.only_text and treatment not in {"text", "ignore"}:
                treatment, why = "ignore", "this recipe reads only text"
        plan = Plan(name, treatment, f"ignored: {why}", spec.weights.get(name, 1.0))
        if treatment in {"category", "date"}:
            plan.weight *= spec.category_weight
        if treatment in {"number", "date"}:
            _fit_numbers(plan, table[name], name in alike, spec.category_weight)
        elif treatment == "category":
            _fit_category(plan, table[name])
        elif treatment == "text":
            state |= {f"{key}{place}": array for key, array in _fit_text(plan, table[name], spec.text_size).items()}
        made.append(plan)
    if all(plan.treatment == "ignore" for plan in made):
        reasons = "; ".join(f"'{plan.name}' is {plan.description}" for plan in made[:10])
        raise InputError(f"No column is left to learn from: {reasons}. The option 'treat' of 'columns' overrides that.")
    return state | {"plans": np.frombuffer(json.dumps([asdict(plan) for plan in made]).encode(), np.uint8)}


def apply(x: Rows, state: State) -> np.ndarray:
    """Encode the columns that have a use."""
    table, blocks = as_table(x), []
    used = {place: plan for place, plan in enumerate(plans(state)) if plan.treatment != "ignore"}
    require(table, [plan.name for plan in used.values()])
    for place, plan in used.items():
        column = table[plan.name]
        if plan.treatment == "category":
            found = pd.Index(plan.learned["levels"], dtype=object).get_indexer(cells.levels(column))
            block = found[:, None] == np.arange(len(plan.learned["levels"]))
        elif plan.treatment == "text":
            weighed = words.weigh_words(cells.texts(column), plan.learned["words"], state[f"rarity{place}"])
            block = unit_length(weighed @ state[f"axes{place}"])
        else:
            block = _scaled(_new_values(plan, column), **plan.learned)[:, None]
        blocks.append(plan.weight * block)
    return np.hstack(blocks)


def _values(plan: Plan, column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return the numbers or the days, and the filled cells that are neither."""
    values = cells.days(column) if plan.treatment == "date" else cells.numbers(column)
    gaps = np.isnan(values)
    return values, [text for text in cells.texts(column[gaps]) if text] if gaps.any() else []


def _new_values(plan: Plan, column: pd.Series) -> np.ndarray:
    values, strays = _values(plan, column)
    if strays and not plan.strays:
        if len(strays) >= max(MANY_STRAYS, np.isfinite(values).sum()):
            raise _misfit(plan, strays)
        _warn(plan, strays)
    return values


def _misfit(plan: Plan, strays: list[str]) -> InputError:
    return InputError(f"The column '{plan.name}' should hold {plan.treatment}s, but has cells such as '{strays[0]}'.")


def _warn(plan: Plan, strays: list[str]) -> None:
    log.warning(f"{len(strays):,} cell(s) of '{plan.name}', such as '{strays[0]}', count as missing.")


def _scaled(values: np.ndarray, fill: float, knee: float, mean: float, deviation: float, clip: float) -> np.ndarray:
    values = np.where(np.isnan(values), fill, values)
    scaled = ((np.arcsinh(values / knee) if knee else values) - mean) / deviation
    return scaled.clip(-clip, clip) if clip else scaled


def _fit_numbers(plan: Plan, column: pd.Series, raw: bool, category_weight: float) -> None:
    values, strays = _values(plan, column)
    plan.strays = len(strays)
    if len(strays) > np.isfinite(values).sum():
        raise _misfit(plan, strays)
    if strays:
        _warn(plan, strays)
    known = values[~np.isnan(values)] if np.isfinite(values).any() else np.zeros(1)
    centred = (known - known.mean()) / (known.std() or 1)
    skewed = plan.treatment == "number" and not raw and known.min() >= 0 and np.mean(centred**3) > SKEWED
    plan.learned = {"fill": np.median(known), "knee": np.median(known[known > 0]) if skewed else 0.0}
    plan.learned |= {"mean": 0.0, "deviation": 1.0, "clip": 0.0}
    if not raw:
        bent = _scaled(known, **plan.learned)
        plan.learned |= {"mean": bent.mean(), "deviation": bent.std() or 1.0, "clip": CLIP}
    if flag := plan.treatment == "number" and not raw and len(np.unique(known)) == 2:
        # Two values lie as far apart as two categories, however rare one of them is.
        plan.learned |= {"knee": 0.0, "mean": known.mean(), "deviation": np.ptp(known) / category_weight / 2**0.5}
    notes = [
        "kept as it is, like the others of its unit" if raw else "standardised",
        *["long tail compressed"] * bool(skewed),
    ]
    notes = ["two values, scaled like a category"] if flag else notes
    notes += [f"{gaps:,} missing take the median"] if (gaps := int(np.isnan(values).sum())) else []
    plan.description = f"{plan.treatment}: {', '.join(notes)}"


def _fit_category(plan: Plan, column: pd.Series) -> None:
    counts = pd.Series(cells.levels(column)).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) > MAX_CATEGORIES:
        raise InputError(
            f"The column '{plan.name}' has {len(counts):,} categories, and the limit is {MAX_CATEGORIES:,}. "
            f"Leave it out: in the recipe's 'preprocess', give 'columns' the option treat: {{{plan.name}: ignore}}"
        )
    plan.learned = {"levels": [level for level in counts.index if level][:MAX_INDICATORS]}
    kinds = len(counts) - ("" in counts)
    notes = [f"{kinds:,} value(s)", *[f"an indicator for the commonest {MAX_INDICATORS}"] * (kinds > MAX_INDICATORS)]
    notes += [f"{gaps:,} missing"] if (gaps := counts.get("", 0)) else []
    plan.description = f"category: {', '.join(notes)}"


def _fit_text(plan: Plan, column: pd.Series, size: int) -> State:
    texts = cells.texts(sample(column, FITTED_TEXTS, np.random.default_rng(0)))
    vocabulary, rarity = words.fit_words(texts)
    if not vocabulary:
        plan.treatment, plan.description = "ignore", "ignored: text with no word in common"
        return {}
    axes = principal_axes(words.weigh_words(texts, vocabulary, rarity), size)
    plan.learned = {"words": vocabulary}
    plan.description = f"text: TF-IDF of {len(vocabulary):,} words, reduced to {axes.shape[1]} numbers"
    return {"rarity": rarity, "axes": axes}
