"""Deciding once what to do with each column, and doing it."""

import numpy as np
import pandas as pd

from deepcluster_core import InputError, Rows, State, sample, suggest
from deepcluster_core.toolkit import WIDE, fitted_rows, tables

from . import categories, gaps, novelty, passages, points, scales
from .plan import Plan, plans_of, saved_plans
from .scales import SCALED
from .transform import TableColumns
from .values import new_values, training_values

FITTED_ROWS = 100_000
FORMS = {"number": ["number", "duration"], "date": ["date"], "time": ["time", "number"]}
OF_NO_USE = {"empty", "constant", "the recipe says so"}


def fit(spec: TableColumns, x: Rows) -> State:
    """Plan every column."""
    table = tables.as_table(sample(fitted_rows(x), FITTED_ROWS, np.random.default_rng(0)))
    tables.check_width(table.shape[1])
    _check_names(spec, table)
    whole = x if isinstance(x, pd.DataFrame) else table  # a sample would hide that a column counts the rows
    plans = [_plan(spec, column, whole) for _, column in whole.items()]
    _keep_blank_pixels(plans, whole)
    points.pair_places([plan for plan in plans if plan.name not in spec.treat], table)

    scaled = [plan for plan in plans if plan.treatment in SCALED]
    values = {plan.name: training_values(plan, table[plan.name]) for plan in scaled}
    unit = scales.fit(scaled, values, spec.category_weight)
    state: State = {}
    by_name = {plan.name: plan for plan in plans}
    for place, plan in _used(plans).items():
        if plan.treatment == "category":
            categories.fit(plan, table[plan.name])
        elif plan.treatment == "text":
            state |= passages.fit(plan, table[plan.name], spec.text_size, place)
        elif plan.treatment not in SCALED:
            points.fit(plan, table, by_name)
        plan.weight *= spec.category_weight if plan.treatment in {"category", "date"} else 1
        plan.weight *= 1 if plan.learned.get("own_unit") else unit
    _check_any_is_used(plans)

    rows = np.random.default_rng(0).permutation(len(table))[: gaps.FITTED_ROWS]
    some_values = {name: own[rows] for name, own in values.items()}
    blocks = _blocks(plans, table.iloc[rows], state, some_values)
    for name, block in blocks.items():
        novelty.note_usual(by_name[name], block)
    return state | saved_plans(plans) | gaps.fit(np.hstack(list(blocks.values())))


def apply(x: Rows, state: State) -> np.ndarray:
    """Encode the columns that have a use, and fill the gaps."""
    blocks = _new_blocks(plans_of(state), tables.as_table(x), state)
    return gaps.filled(np.hstack(list(blocks.values())), state)


def drifted(x: Rows, state: State) -> list[str]:
    """Name the columns that are unlike the training ones."""
    table, plans = tables.as_table(x), {plan.name: plan for plan in plans_of(state)}
    blocks = _new_blocks(list(plans.values()), table, state)
    return [name for name, block in blocks.items() if novelty.has_drifted(plans[name], block, table, plans)]


def _new_blocks(plans: list[Plan], table: pd.DataFrame, state: State) -> dict[str, np.ndarray]:
    tables.require_columns(table, [plan.name for plan in plans if plan.treatment != "ignore"])
    values = {plan.name: new_values(plan, table[plan.name]) for plan in plans if plan.treatment in SCALED}
    return _blocks(plans, table, state, values)


def _blocks(
    plans: list[Plan], table: pd.DataFrame, state: State, values: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Return each column's features, with NaN for a gap."""
    blocks, by_name = {}, {plan.name: plan for plan in plans}
    for place, plan in _used(plans).items():
        if plan.treatment in SCALED:
            block = scales.apply(plan, values[plan.name])[:, None]
        elif plan.treatment == "category":
            block = categories.apply(plan, table[plan.name])
        elif plan.treatment == "text":
            block = passages.apply(plan, table[plan.name], state, place)
        else:
            block = points.apply(plan, table, by_name)
        if block.shape[1]:
            blocks[plan.name] = plan.weight * block
    return blocks


def _used(plans: list[Plan]) -> dict[int, Plan]:
    """Return the plans that give features, by their columns' places."""
    longitudes = {plan.learned.get("longitude") for plan in plans}
    return {at: plan for at, plan in enumerate(plans) if plan.treatment != "ignore" and plan.name not in longitudes}


def _plan(spec: TableColumns, column: pd.Series, table: pd.DataFrame) -> Plan:
    name = str(column.name)
    found = _treatment(spec, column, table)
    plan = Plan(name, found.treatment, weight=spec.weights.get(name, 1.0), spelling=found.spelling)
    plan.missing = spec.missing.get(name) if isinstance(spec.missing, dict) else spec.missing
    if plan.treatment == "ordered":
        plan.learned["order"] = _order(spec, column)
    elif plan.treatment == "ignore":
        plan.description = f"ignored: {found.reason}"
        if found.reason not in OF_NO_USE and not spec.only_text:
            plan.description += f". To use it: --set 'preprocess.0.treat.{name}=number', or category or text"
    return plan


def _keep_blank_pixels(plans: list[Plan], table: pd.DataFrame) -> None:
    """Without its constant border, a flattened image would lose its shape."""
    constants = [plan for plan in plans if plan.description == "ignored: constant"]
    if constants and len(plans) >= WIDE and tables.kind_of_table(table) == "images":
        for plan in constants:
            plan.treatment = "number"


def _treatment(spec: TableColumns, column: pd.Series, table: pd.DataFrame) -> tables.Found:
    if told := spec.treat.get(str(column.name), "ordered" if column.name in spec.order else None):
        spelling = tables.spelling_of(column, table, FORMS[told]) if told in FORMS else tables.Spelling()
        return tables.Found(told, "the recipe says so", spelling)
    if spec.only_text and table.shape[1] == 1:
        return tables.Found("text")
    found = tables.treatment_of(column, table)
    if spec.only_text and found.treatment not in {"text", "ignore"}:
        return tables.Found("ignore", "this recipe reads only text")
    return found


def _order(spec: TableColumns, column: pd.Series) -> list[str]:
    name = str(column.name)
    if name in spec.order:
        return list(dict.fromkeys(tables.levels(pd.Series(spec.order[name], dtype=object))))
    order = tables.order_of(column, [level for level in pd.unique(tables.levels(column)) if level])
    if not order:
        raise InputError(f"The order of '{name}' is not known. Give it: --set 'preprocess.0.order.{name}=[low, high]'")
    return order


def _check_names(spec: TableColumns, table: pd.DataFrame) -> None:
    declared = spec.missing if isinstance(spec.missing, dict) else {}
    for name in [*spec.treat, *spec.weights, *spec.order, *declared]:
        if name not in table:
            hint = suggest(name, table.columns[:200])
            raise InputError(f"'{spec.name}' names '{name}', which is not a feature. {hint}")


def _check_any_is_used(plans: list[Plan]) -> None:
    if all(plan.treatment == "ignore" for plan in plans):
        reasons = "; ".join(f"'{plan.name}' is {plan.description.partition('. To use')[0]}" for plan in plans[:10])
        raise InputError(
            f"No column is left to learn from: {reasons}. To override that: --set preprocess.0.treat.NAME=text"
        )
