"""A table's columns, cluster by cluster."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core.interfaces.section import Trait
from deepcluster_core.toolkit.tables.cells import levels, texts
from deepcluster_core.toolkit.tables.spelling import spelling_of
from deepcluster_core.toolkit.tables.times import as_date
from deepcluster_core.toolkit.tables.treatments import treatment_of

SHOWN_AS = {"ordered": "category", "place": "number", "vector": "ignored", "ignore": "ignored"}
SHOWN_AS |= {treatment: treatment for treatment in ("number", "date", "time", "category", "text", "ignored")}
FIRST_YEAR = 1900  # a column called by a smaller number is called by its position
TAIL = 0.005  # of the values at each end, which count only as far as the next
MOST_LEVELS = 1_000


class Profile(ABC):
    """One column in each cluster."""

    strengths: np.ndarray
    """For each cluster: from -1, far below the other rows, to 1, far above."""
    overall: str
    """What `cell` would say of all the rows."""
    shares: Any = None
    """Of a category: each cluster's share of each level, the commonest level first."""

    def __init__(self, name: str, treatment: str) -> None:
        self.name, self.treatment = name, treatment
        self.title = f"column {name}" if name.isdecimal() and int(name) < FIRST_YEAR else name

    @abstractmethod
    def centres(self) -> Any:
        """Return each cluster's mean, or its commonest category."""

    @abstractmethod
    def cell(self, cluster: int) -> str:
        """Write a cluster's centre for a reader."""

    @abstractmethod
    def trait(self, cluster: int) -> Trait:
        """Say how a cluster differs from the other rows."""

    @abstractmethod
    def have_trait(self, cluster: int) -> np.ndarray:
        """Tell of each row whether it differs in the way that the cluster does."""


def shown_as(table: pd.DataFrame, described: Mapping[str, str]) -> dict[str, str]:
    """Call each column a number, date, time, category, text or "ignored", following `Preprocessing.describe`."""
    return {
        name: SHOWN_AS.get(described.get(name, "").partition(":")[0]) or SHOWN_AS[treatment_of(table[name]).treatment]
        for name in table
    }


def profiles_of(
    table: pd.DataFrame, assigned: np.ndarray, clusters: int, described: Mapping[str, str]
) -> list[Profile]:
    """Return a profile of each column that is neither text nor ignored."""
    profiles: list[Profile] = []
    for name, treatment in shown_as(table, described).items():
        if treatment in {"number", "date"}:
            profiles.append(_Means(name, treatment, table[name], assigned, clusters))
        elif treatment in {"time", "category"}:
            column = _hours(table[name]) if treatment == "time" else table[name]
            profiles.append(_Shares(name, "category", column, assigned, clusters))
    return profiles


class _Means(Profile):
    def __init__(self, name: str, treatment: str, column: pd.Series, assigned: np.ndarray, clusters: int) -> None:
        super().__init__(name, treatment)
        spelling = spelling_of(column, forms=["date"] if treatment == "date" else ["number", "duration"])
        values = replace(spelling, doubt="").values(column)
        is_known = ~np.isnan(values)
        middle = values[is_known].mean() if is_known.any() else 0
        self.above, self.below = values > middle, values < middle
        values, assigned = values[is_known], assigned[is_known]
        sizes = np.bincount(assigned, minlength=clusters)
        self.means = np.bincount(assigned, values, clusters) / np.where(sizes, sizes, np.nan)
        self.overall = self._written(values.mean()) if len(values) else ""
        self.strengths = _leads(values, assigned, sizes) if len(values) else np.zeros(clusters)

    def centres(self) -> Any:
        return pd.to_datetime(self.means.round(), unit="D") if self.treatment == "date" else self.means

    def cell(self, cluster: int) -> str:
        return "" if np.isnan(self.means[cluster]) else self._written(self.means[cluster])

    def trait(self, cluster: int) -> Trait:
        return Trait(self.title, self.cell(cluster), self.overall, float(self.strengths[cluster]))

    def have_trait(self, cluster: int) -> np.ndarray:
        return self.above if self.strengths[cluster] > 0 else self.below

    def _written(self, value: float) -> str:
        if self.treatment == "date":
            return as_date(value)
        return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def _leads(values: np.ndarray, assigned: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Compare each cluster's mean with that of the other rows. A few wild cells do not decide."""
    tamed = values.clip(*np.quantile(values, [TAIL, 1 - TAIL]))
    tamed = tamed if np.ptp(tamed) else values
    sums, others = np.bincount(assigned, tamed, len(sizes)), len(values) - sizes
    gaps = sums / sizes.clip(1) - (sums.sum() - sums) / others.clip(1)
    return np.tanh(gaps / tamed.std() / 2) * (sizes > 0) * (others > 0) if np.ptp(tamed) else np.zeros(len(sizes))


class _Shares(Profile):
    def __init__(self, name: str, treatment: str, column: pd.Series, assigned: np.ndarray, clusters: int) -> None:
        super().__init__(name, treatment)
        places = pd.factorize(levels(column))[0]
        commonest = np.argsort(-np.bincount(places), kind="stable")[:MOST_LEVELS]
        examples = column.iloc[np.unique(places, return_index=True)[1][commonest]]
        self.spelt = [text or level or "missing" for text, level in zip(texts(examples), levels(examples), strict=True)]

        ranks = np.full(places.max() + 1, len(commonest))
        ranks[commonest] = np.arange(len(commonest))
        width = len(commonest) + 1  # the last column has all the rare levels
        self.ranks = ranks[places].astype(np.int16)
        counts = np.bincount(assigned * width + self.ranks, minlength=clusters * width).reshape(clusters, width)
        sizes, counts = counts.sum(axis=1, keepdims=True), counts[:, :-1]
        self.shares, self.usual = counts / sizes.clip(1), counts.sum(axis=0) / len(column)
        self.leads = self.shares - (counts.sum(axis=0) - counts) / (len(column) - sizes).clip(1)
        self.strengths = self.leads.max(axis=1).clip(0)
        self.overall = f"{self.spelt[0]} ({self.usual[0]:.0%})"

    def centres(self) -> Any:
        return [self.spelt[shares.argmax()] if shares.any() else None for shares in self.shares]

    def cell(self, cluster: int) -> str:
        shares = self.shares[cluster]
        return f"{self.spelt[shares.argmax()]} ({shares.max():.0%})" if shares.any() else ""

    def trait(self, cluster: int) -> Trait:
        level = self.leads[cluster].argmax()
        own, usual = f"{self.shares[cluster, level]:.0%}", f"{self.usual[level]:.0%}"
        return Trait(f"{self.title}: {self.spelt[level]}", own, usual, float(self.strengths[cluster]))

    def have_trait(self, cluster: int) -> np.ndarray:
        return self.ranks == self.leads[cluster].argmax()


def _hours(column: pd.Series) -> pd.Series:
    """A mean of times around midnight would be noon, so they are shown by the part of the day."""
    spelling = spelling_of(column, forms=["time", "number"])
    starts = spelling.values(column) / (3_600 if spelling.form == "time" else 1) // 3 * 3
    return pd.Series(starts).map({start: f"{start:02}:00 to {start + 3:02}:00" for start in range(0, 25, 3)})
