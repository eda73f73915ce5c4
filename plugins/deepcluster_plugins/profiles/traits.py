"""The columns and the words in which a group differs most from the other rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core import Card, Dataset, Preprocessing, Trait, dense, form_of
from deepcluster_core.toolkit import tables

EXPLANATION = (
    "Numbers are the cluster's mean and categories its share, beside those of all rows; the bar shows how far it lies "
    "below or above the others. Words are those that it uses most beyond the others."
)
TRAITS, WORDS, MAX_COLUMNS = 6, 12, 300
NOTABLE = 0.1
SHOWN_AS = {"ordered": "category", "place": "number", "time": "time", "vector": "ignored"}
SHOWN_AS |= {treatment: treatment for treatment in ("number", "date", "category", "text", "ignored")}
FIRST_YEAR = 1900  # a column called by a smaller number is called by its position


def cards(
    dataset: Dataset,
    shown: np.ndarray,
    assigned: np.ndarray,
    quoted: Mapping[int, np.ndarray],
    preprocessing: Preprocessing,
) -> list[Card]:
    """Return a card for each group in `quoted`, from the rows at which `shown` is true."""
    table = _table(dataset, shown)
    treatments = _treatments(table, preprocessing)
    comparisons = [
        _comparison(name, table[name], treatment)
        for name, treatment in treatments.items()
        if treatment in {"number", "date", "time", "category"}
    ]
    written = [tables.texts(table[name]) for name in treatments if treatments[name] == "text"]
    texts = [" ".join(parts) for parts in zip(*written, strict=True)]
    vocabulary, rarity = tables.fit_words(texts) if texts else ([], np.zeros(0))
    weighed = tables.weigh_words(texts, vocabulary, rarity) if vocabulary else None
    return [
        Card(
            group,
            traits=_strongest(comparisons, assigned == group),
            words=[] if weighed is None else _top_words(weighed, vocabulary, assigned == group),
            quotes=[texts[row][:400] for row in rows if texts and texts[row]],
        )
        for group, rows in quoted.items()
    ]


def _table(dataset: Dataset, shown: np.ndarray) -> pd.DataFrame:
    """Return the features, or the most varied of many, and beside them the side columns that have a cell per row."""
    if form_of(dataset.x) == "table":
        table = dataset.x[shown]
    else:
        flat = dense(dataset.x[shown]).reshape(shown.sum(), -1)
        varied = np.sort(np.argsort(-flat.std(axis=0))[:MAX_COLUMNS])
        is_named = dataset.feature_names is not None and dataset.x.ndim == 2
        names = np.asarray(dataset.feature_names)[varied] if is_named else varied
        table = pd.DataFrame(flat[:, varied], columns=names.astype(str))
        table = table.loc[:, ~table.columns.duplicated()]
    side = {f"{name} (not a feature)": column[shown] for name, column in dataset.side.items() if column.ndim == 1}
    if not side:
        return table.reset_index(drop=True)
    return table.reset_index(drop=True).assign(**side)


def _treatments(table: pd.DataFrame, preprocessing: Preprocessing) -> dict[str, str]:
    """Follow the run's own, so that a column that it ignored does not explain it."""
    described = {name: text.partition(":")[0] for name, text in preprocessing.describe().items()}
    return {
        name: SHOWN_AS.get(described.get(name, "")) or SHOWN_AS.get(tables.treatment_of(table[name]).treatment, "")
        for name in table
    }


def _comparison(name: str, column: pd.Series, treatment: str) -> Callable[[np.ndarray], Trait]:
    title = f"column {name}" if name.isdecimal() and int(name) < FIRST_YEAR else name
    if treatment == "time":
        column = _hours(column)
    return _Means(title, column, treatment) if treatment in {"number", "date"} else _Shares(title, column)


def _hours(column: pd.Series) -> pd.Series:
    """A mean of times around midnight would be noon, so they are shown by the part of the day."""
    spelling = tables.spelling_of(column, forms=["time", "number"])
    hours = spelling.values(column) / (3_600 if spelling.form == "time" else 1)
    return pd.Series(
        ["" if np.isnan(start) else f"{start:02.0f}:00 to {start + 3:02.0f}:00" for start in hours // 3 * 3]
    )


def _strongest(comparisons: Sequence[Callable[[np.ndarray], Trait]], members: np.ndarray) -> list[Trait]:
    traits = [compare(members) for compare in comparisons]
    notable = [trait for trait in traits if abs(trait.strength) > NOTABLE]
    return sorted(notable, key=lambda trait: -abs(trait.strength))[:TRAITS]


def _top_words(weighed: Any, vocabulary: list[str], members: np.ndarray) -> list[str]:
    lead = weighed.T @ (members / members.sum() - ~members / max(1, (~members).sum()))
    return [vocabulary[word] for word in np.argsort(-lead)[:WORDS] if lead[word] > 0]


class _Means:
    def __init__(self, name: str, column: pd.Series, treatment: str) -> None:
        self.name, self.write = name, tables.as_date if treatment == "date" else _rounded
        spelling = tables.spelling_of(column, forms=["date"] if treatment == "date" else ["number", "duration"])
        self.values = replace(spelling, doubt="").values(column)
        self.known = ~np.isnan(self.values)

    def __call__(self, members: np.ndarray) -> Trait:
        own, others, every = (self.values[rows & self.known] for rows in (members, ~members, True))
        if not (len(own) and len(others) and every.std() > 0):
            return Trait(self.name, "", "", 0)
        strength = np.tanh((own.mean() - others.mean()) / every.std() / 2)
        return Trait(self.name, self.write(own.mean()), self.write(every.mean()), strength)


class _Shares:
    def __init__(self, name: str, column: pd.Series) -> None:
        levels, texts = tables.levels(column), tables.texts(column)
        self.name, self.spelt, self.places = name, np.where(texts == "", levels, texts), pd.factorize(levels)[0]

    def __call__(self, members: np.ndarray) -> Trait:
        overall = np.bincount(self.places)
        own = np.bincount(self.places[members], minlength=len(overall))
        lead = own / members.sum() - (overall - own) / max(1, (~members).sum())
        level = lead.argmax()
        name = f"{self.name}: {self.spelt[np.argmax(self.places == level)] or 'missing'}"
        return Trait(name, f"{own[level] / members.sum():.0%}", f"{overall[level] / len(members):.0%}", lead[level])


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e12 else f"{value:.3g}"
