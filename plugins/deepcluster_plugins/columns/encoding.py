"""Learning how to turn each column into numbers, and doing it."""

import json
import logging
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core import InputError, Rows, State, form_of, in_one_unit, sample, suggest
from deepcluster_core.toolkit import fitted_rows, principal_axes, tables, unit_length

from . import scales
from .plan import MANY, Plan
from .transform import TableColumns

log = logging.getLogger("deepcluster")

MAX_CATEGORIES = 20_000
MAX_INDICATORS = 50
FITTED_TEXTS = 50_000
CJK = "\u3040-\u30ff\u3400-\u9fff"
FIRST_RELEASE_WORD = rf"[{CJK}]|[^\W\d_{CJK}][^\W_{CJK}]+"  # the vocabularies of its saved runs are cut so


def plans(state: State) -> list[Plan]:
    """Return the saved plans."""
    return [Plan.read(plan) for plan in json.loads(state["plans"].tobytes())]


def fit(spec: TableColumns, x: Rows) -> State:
    """Plan every column."""
    if form_of(x) == "array":  # it may be larger than memory
        x = fitted_rows(x)
    table = tables.as_table(x)
    tables.check_width(table.shape[1])
    for name in [*spec.treat, *spec.weights]:
        if name not in table:
            hint = suggest(name, table.columns[:200])
            raise InputError(f"'{spec.name}' names '{name}', which is not a feature. {hint}")
    table, spelling = _respelt(table, {})
    alike = _columns_in_one_unit(spec, table)
    state: State = {}
    made = []
    for place, name in enumerate(table):
        treatment, why = ("number", "") if name in alike else _treatment(spec, table, name)
        plan = Plan(name, treatment, f"ignored: {why}", spec.weights.get(name, 1.0))
        if treatment in {"category", "date"}:
            plan.weight *= spec.category_weight
        if treatment in {"number", "date"}:
            scales.fit(plan, table[name], name in alike, spec.category_weight)
        elif treatment == "category":
            _fit_category(plan, table[name])
        elif treatment == "text":
            arrays = _fit_text(plan, table[name], spec.text_size)
            state |= {f"{key}{place}": array for key, array in arrays.items()}
        made.append(plan)
    _check_any_is_used(made)
    return state | {"plans": _packed([asdict(plan) for plan in made]), "spelling": _packed(spelling)}


def apply(x: Rows, state: State) -> np.ndarray:
    """Encode the columns that have a use."""
    table, _ = _respelt(tables.as_table(x), json.loads(state["spelling"].tobytes()))
    blocks = []
    used = {place: plan for place, plan in enumerate(plans(state)) if plan.treatment != "ignore"}
    tables.require_columns(table, [plan.name for plan in used.values()])
    for place, plan in used.items():
        column = table[plan.name]
        if plan.treatment == "category":
            block = _indicators(plan, column)
        elif plan.treatment == "text":
            pattern = None if plan.learned.get("whole_words") else FIRST_RELEASE_WORD
            weighed = tables.weigh_words(tables.texts(column), plan.learned["words"], state[f"rarity{place}"], pattern)
            block = unit_length(weighed @ state[f"axes{place}"])
        else:
            block = scales.apply(plan, column)[:, None]
        blocks.append(plan.weight * block)
    return np.hstack(blocks)


def _columns_in_one_unit(spec: TableColumns, table: pd.DataFrame) -> set[str]:
    """Return the columns that stay as they are, such as pixels."""
    measured = None if spec.only_text else tables.measurements(table)
    if measured is None:
        return set()
    names, values = measured
    return set(names) - set(spec.treat) if in_one_unit(values) else set()


def _treatment(spec: TableColumns, table: pd.DataFrame, name: str) -> tuple[str, str]:
    if name in spec.treat:
        return spec.treat[name], "the recipe says so"
    if spec.only_text and table.shape[1] == 1:
        return "text", ""
    treatment, why = tables.treatment_of(name, table[name])
    if spec.only_text and treatment not in {"text", "ignore"}:
        return "ignore", "this recipe reads only text"
    return treatment, why


def _check_any_is_used(made: list[Plan]) -> None:
    if all(plan.treatment == "ignore" for plan in made):
        reasons = "; ".join(f"'{plan.name}' is {plan.description}" for plan in made[:10])
        raise InputError(
            f"No column is left to learn from: {reasons}. To override that: --set preprocess.0.treat.NAME=text"
        )


def _respelt(table: pd.DataFrame, known: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A table that did not come from the file source may still spell its numbers and dates in any way."""
    names = [name for name in known.get("changed", table) if name in table]
    spelt, found = tables.respell(table[names], {}, known, ",")
    changed = {name: spelt[name] for name in names if not spelt[name].equals(table[name])}
    table = pd.DataFrame({name: changed.get(name, table[name]) for name in table}) if changed else table
    return table, found | {"changed": list(changed)}


def _packed(data: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(data).encode(), np.uint8)


def _indicators(plan: Plan, column: pd.Series) -> np.ndarray:
    levels, known = tables.levels(column), plan.learned["levels"]
    found = pd.Index(known, dtype=object).get_indexer(levels)
    if len(found) >= MANY and np.mean(found >= 0) < 0.5 and plan.usual["covered"] > 0.9:
        log.warning(f"Most cells of '{plan.name}' are missing, or are none of its categories, such as '{known[0]}'.")
    return found[:, None] == np.arange(len(known))


def _fit_category(plan: Plan, column: pd.Series) -> None:
    counts = pd.Series(tables.levels(column)).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) > MAX_CATEGORIES:
        raise InputError(
            f"The column '{plan.name}' has {len(counts):,} categories, and the limit is {MAX_CATEGORIES:,}. "
            f"Leave it out: in the recipe's 'preprocess', give 'columns' the option treat: {{{plan.name}: ignore}}"
        )
    plan.learned = {"levels": [level for level in counts.index if level][:MAX_INDICATORS]}
    plan.usual = {"covered": counts[plan.learned["levels"]].sum() / len(column)}
    gaps = counts.get("", 0)
    kinds = len(counts) - 1 if gaps else len(counts)
    notes = [f"{kinds:,} value(s)"]
    if kinds > MAX_INDICATORS:
        notes.append(f"an indicator for the commonest {MAX_INDICATORS}")
    if gaps:
        notes.append(f"{gaps:,} missing")
    plan.description = f"category: {', '.join(notes)}"


def _fit_text(plan: Plan, column: pd.Series, size: int) -> State:
    texts = tables.texts(sample(column, FITTED_TEXTS, np.random.default_rng(0)))
    vocabulary, rarity = tables.fit_words(texts)
    if not vocabulary:
        plan.treatment, plan.description = "ignore", "ignored: text with no word in common"
        return {}
    axes = principal_axes(tables.weigh_words(texts, vocabulary, rarity), size, centred=False)
    plan.learned = {"words": vocabulary, "whole_words": True}
    plan.description = f"text: TF-IDF of {len(vocabulary):,} words, reduced to {axes.shape[1]} numbers"
    return {"rarity": rarity, "axes": axes}
