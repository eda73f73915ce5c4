"""Learning how to turn each column into numbers, and doing it."""

import json
import logging
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core import InputError, Rows, State, form_of, in_one_unit, sample, suggest
from deepcluster_plugins.columns import TableColumns, cells, scales, words
from deepcluster_plugins.columns.plan import MANY, Plan
from deepcluster_plugins.columns.spelling import respell
from deepcluster_plugins.columns.treatments import check_width, judge, measurements
from deepcluster_plugins.projection import fitted_rows, principal_axes, unit_length

log = logging.getLogger("deepcluster")

MAX_CATEGORIES = 20_000
MAX_INDICATORS = 50
FITTED_TEXTS = 50_000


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
    if form_of(x) == "array":  # it may be larger than memory
        x = fitted_rows(x)
    table, state, made = as_table(x), State(), []
    check_width(table.shape[1])
    for name in {*spec.treat, *spec.weights} - set(table.columns):
        raise InputError(f"'columns' names '{name}', which is not a feature. {suggest(name, table.columns[:200])}")
    table, spelling = _respelt(table, {})
    measured = None if spec.only_text else measurements(table)
    alike = set(measured[0]) - set(spec.treat) if measured and in_one_unit(measured[1]) else set()
    for place, name in enumerate(table):
        treatment, why = (spec.treat[name], "the recipe says so") if name in spec.treat else ("number", "")
        if name not in alike and name not in spec.treat:
            treatment, why = judge(name, table[name])
            if spec.only_text and table.shape[1] == 1:
                treatment = "text"
            elif spec.only_text and treatment not in {"text", "ignore"}:
                treatment, why = "ignore", "this recipe reads only text"
        plan = Plan(name, treatment, f"ignored: {why}", spec.weights.get(name, 1.0))
        if treatment in {"category", "date"}:
            plan.weight *= spec.category_weight
        if treatment in {"number", "date"}:
            scales.fit(plan, table[name], name in alike, spec.category_weight)
        elif treatment == "category":
            _fit_category(plan, table[name])
        elif treatment == "text":
            state |= {f"{key}{place}": array for key, array in _fit_text(plan, table[name], spec.text_size).items()}
        made.append(plan)
    if all(plan.treatment == "ignore" for plan in made):
        reasons = "; ".join(f"'{plan.name}' is {plan.description}" for plan in made[:10])
        raise InputError(
            f"No column is left to learn from: {reasons}. To override that: --set preprocess.0.treat.NAME=text"
        )
    return state | {"plans": _packed([asdict(plan) for plan in made]), "spelling": _packed(spelling)}


def apply(x: Rows, state: State) -> np.ndarray:
    """Encode the columns that have a use."""
    (table, _), blocks = _respelt(as_table(x), json.loads(state["spelling"].tobytes())), []
    used = {place: plan for place, plan in enumerate(plans(state)) if plan.treatment != "ignore"}
    require(table, [plan.name for plan in used.values()])
    for place, plan in used.items():
        column = table[plan.name]
        if plan.treatment == "category":
            block = _indicators(plan, column)
        elif plan.treatment == "text":
            weighed = words.weigh_words(cells.texts(column), plan.learned["words"], state[f"rarity{place}"])
            block = unit_length(weighed @ state[f"axes{place}"])
        else:
            block = scales.apply(plan, column)[:, None]
        blocks.append(plan.weight * block)
    return np.hstack(blocks)


def _respelt(table: pd.DataFrame, known: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A table that did not come from the file source may still spell its numbers and dates in any way."""
    names = [name for name in known.get("changed", table) if name in table]
    spelt, found = respell(table[names], {}, known, ",")
    changed = {name: spelt[name] for name in names if not spelt[name].equals(table[name])}
    table = pd.DataFrame({name: changed.get(name, table[name]) for name in table}) if changed else table
    return table, found | {"changed": list(changed)}


def _packed(data: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(data).encode(), np.uint8)


def _indicators(plan: Plan, column: pd.Series) -> np.ndarray:
    levels, known = cells.levels(column), plan.learned["levels"]
    found = pd.Index(known, dtype=object).get_indexer(levels)
    if len(found) >= MANY and np.mean(found >= 0) < 0.5 and plan.usual["covered"] > 0.9:
        log.warning(f"Most cells of '{plan.name}' are missing, or are none of its categories, such as '{known[0]}'.")
    return found[:, None] == np.arange(len(known))


def _fit_category(plan: Plan, column: pd.Series) -> None:
    counts = pd.Series(cells.levels(column)).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) > MAX_CATEGORIES:
        raise InputError(
            f"The column '{plan.name}' has {len(counts):,} categories, and the limit is {MAX_CATEGORIES:,}. "
            f"Leave it out: in the recipe's 'preprocess', give 'columns' the option treat: {{{plan.name}: ignore}}"
        )
    plan.learned = {"levels": [level for level in counts.index if level][:MAX_INDICATORS]}
    plan.usual = {"covered": counts[plan.learned["levels"]].sum() / len(column)}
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
