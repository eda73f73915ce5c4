"""Series in a table: wide, with a line per series, or long, with a line per step."""

import logging
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deepcluster_core import Dataset, InputError, suggest
from deepcluster_core.toolkit import tables, trained_steps
from deepcluster_plugins.tables import Table

from .found import Found

if TYPE_CHECKING:
    from .source import Series

log = logging.getLogger("deepcluster")

TIME_NAME = re.compile(r"t|ds|time.*|date.*|step|hour|minute|second|day|week|month|year|period", re.IGNORECASE)
ID_NAME = re.compile(r"(.*[\W_])?id|index|unnamed.*", re.IGNORECASE)
FEW_COLUMNS = 12
LINES_PER_ID = 3  # on average, from which a table is long


def read(source: "Series", trained: dict[str, Any] | None) -> Found:
    """Read a table. `trained` has the conventions of a saved run's."""
    dataset = _load(source, trained)
    is_long = dataset.ids is not None and len(dataset.ids) >= LINES_PER_ID * len(set(dataset.ids))
    if is_long or source.time or source.channels:
        return _long(source, dataset, trained or {})
    return _wide(dataset, trained or {})


def _load(source: "Series", trained: dict[str, Any] | None) -> Dataset:
    table = Table(**{name: getattr(source, name) for name in Table.model_fields if name != "label"})
    if trained is not None:  # new rows need not have the ignored columns
        table = table.model_copy(update={"side": []})
    if trained is not None and isinstance(source.label, str):  # new rows need not have the labels
        dataset = table.load()
        if source.label not in dataset.x:
            return dataset
    return table.model_copy(update={"label": source.label}).load()


def _wide(dataset: Dataset, trained: dict[str, Any]) -> Found:
    table = dataset.x
    steps = trained_steps(table, trained) or _steps(table)
    log.info(f"Each line is a series, from the column '{steps[0]}' to '{steps[-1]}'.")
    if others := [name for name in table if name not in steps]:
        log.info(f"These columns are not steps, and are left out: {', '.join(others[:10])}")
    values = _values(table, steps)
    return Found(values, dataset.labels, _listed(dataset.ids), {"steps": steps})


def _steps(table: pd.DataFrame) -> list[str]:
    steps = [name for name in table if _holds_numbers(table[name]) and not _is_an_id(name, table[name])]
    if not steps:
        raise InputError("The table has no column of numbers, so it holds no series.")
    if len(steps) < FEW_COLUMNS:
        for name in table.columns.drop(steps):
            repeats = len(table) >= LINES_PER_ID * table[name].nunique()
            if repeats and any(_is_a_time(other, table[other]) for other in table.columns.drop(name)):
                raise InputError(f"This looks like a long table, with a line per step. Name its series: --id '{name}'")
    _check_names(steps)
    return steps


def _check_names(steps: list[str]) -> None:
    """Steps are mostly numbered. A column beside them that is not, such as a class or a price, would pass for one."""
    unnumbered = [name for name in steps if not re.search(r"\d", name)]
    if 0 < len(unnumbered) <= len(steps) / 4:
        raise InputError(
            f"The column '{unnumbered[0]}' holds numbers, but is not numbered as the steps are. "
            "Give it to --label or --id, remove it, or name it like the others."
        )


def _long(source: "Series", dataset: Dataset, trained: dict[str, Any]) -> Found:
    table = dataset.x
    if dataset.ids is None:
        raise InputError("A long table needs the column that names its series: --id COLUMN")
    time = source.time or trained.get("time") or _time_column(table)
    channels = source.channels or trained.get("channels") or _channels(table, time)
    for name in filter(None, [time, *channels]):
        if name not in table:
            raise InputError(f"The table has no column '{name}'. {suggest(name, table.columns[:200])}")
    if len(channels) > FEW_COLUMNS and not (source.time or source.channels or trained):
        raise InputError(
            f"The ids repeat, as in a long table, but a line has {len(channels)} numbers. If each line is a series, "
            "leave out --id. If it is one step, name its time or its values: data.time or data.channels."
        )
    order = f"by '{time}'" if time else "as its lines are"
    log.info(f"Each id is a series of {', '.join(channels)}, ordered {order}.")

    values = _values(table, channels)
    times = _times(time, table[time]) if time else None
    lines_of = pd.Series(range(len(table))).groupby(list(dataset.ids), sort=False).indices
    series = [
        values[lines] if times is None else _evenly(times[lines], values[lines], name)
        for name, lines in lines_of.items()
    ]
    labels = None if dataset.labels is None else dataset.labels[[lines[0] for lines in lines_of.values()]]
    return Found(series, labels, [str(name) for name in lines_of], {"time": time, "channels": channels})


def _evenly(times: np.ndarray, values: np.ndarray, name: object) -> np.ndarray:
    """Put a series' lines at even steps in time. A line that is missing is then bridged, and shifts nothing."""
    order = np.argsort(times, kind="stable")
    times, values = times[order], values[order]
    intervals = np.diff(times)
    if not intervals.all():
        raise InputError(f"The series '{name}' has two lines for one time. Give each channel a column of its own.")
    if not len(intervals):
        return values
    steps = min(round((times[-1] - times[0]) / np.median(intervals)) + 1, 10 * len(times))
    places, even = np.linspace(times[0], times[-1], steps), np.full((steps, values.shape[1]), np.nan)
    for channel, own in enumerate(values.T):
        known = ~np.isnan(own)
        if known.any():
            even[:, channel] = np.interp(places, times[known], own[known])
    return even


def _time_column(table: pd.DataFrame) -> str | None:
    found = [name for name in table if _is_a_time(name, table[name])]
    if len(found) > 1:
        raise InputError(f"'{found[0]}' and '{found[1]}' may each be the time. Say which: --set data.time={found[0]}")
    return found[0] if found else None


def _channels(table: pd.DataFrame, time: str | None) -> list[str]:
    names = [name for name in table if name != time and not _is_an_id(name, table[name])]
    channels = [name for name in names if _holds_numbers(table[name])]
    if not channels:
        raise InputError("The table has no column of values besides its ids and times.")
    return channels


def _times(name: str, column: pd.Series) -> np.ndarray:
    times = tables.spelling_of(column).values(column)
    if np.isnan(times).any():
        cell = column.iloc[np.isnan(times).argmax()]
        raise InputError(f"The column '{name}' should hold numbers, dates or times of day, but has '{cell}'.")
    return times


def _is_a_time(name: str, column: pd.Series) -> bool:
    return bool(TIME_NAME.fullmatch(name)) or tables.treatment_of(column.head(100)).treatment == "date"


def _values(table: pd.DataFrame, names: list[str]) -> np.ndarray:
    names = list(dict.fromkeys(names))
    values = tables.number_matrix(table[names])
    spoilt = [name for name, own in zip(names, values.T, strict=True) if _strays(table[name], own)]
    if spoilt:
        log.warning(f"Cells that are no numbers count as gaps. They are in: {', '.join(spoilt[:10])}")
    return values


def _holds_numbers(column: pd.Series) -> bool:
    values = replace(tables.spelling_of(column, forms=["number"]), doubt="").values(column)
    return _strays(column, values) <= int(np.count_nonzero(~np.isnan(values)))


def _strays(column: pd.Series, values: np.ndarray) -> int:
    """Count the cells that hold something, but no number."""
    gaps = np.isnan(values)
    return int(np.count_nonzero(tables.texts(column[gaps]))) if gaps.any() else 0


def _is_an_id(name: str, column: pd.Series) -> bool:
    """By its name, or as the unnamed index that pandas writes."""
    counts_lines = name == "0" and column.dtype.kind != "O" and np.array_equal(column, np.arange(len(column)))
    return bool(ID_NAME.fullmatch(name) or counts_lines)


def _listed(ids: Any) -> list[str] | None:
    return None if ids is None else list(ids)
