"""The columns and the words in which a group differs most from the other rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core import Card, Rows, Trait, form_of
from deepcluster_plugins.columns import TableColumns, cells, encoding, words
from deepcluster_plugins.columns.treatments import judge

EXPLANATION = (
    "Numbers are the cluster's mean and categories its share, beside those of all rows; the bar shows how far it lies "
    "below or above the others. Words are those that it uses most beyond the others."
)
TRAITS, WORDS, MAX_COLUMNS = 6, 12, 300
NOTABLE = 0.1


def cards(x: Rows, assigned: np.ndarray, typical: Mapping[int, np.ndarray], steps: Sequence[Any]) -> list[Card]:
    """Return a card for each group in `typical`, which has the rows to quote."""
    if form_of(x) == "array" and x[0].size > MAX_COLUMNS:
        flat = x.reshape(len(x), -1)
        widest = np.sort(np.argsort(-flat.std(axis=0))[:MAX_COLUMNS])
        table = pd.DataFrame(flat[:, widest], columns=widest.astype(str))
    else:
        table = encoding.as_table(x)
    treatments = _treatments(table, steps)
    traits: dict[int, list[Trait]] = {group: [] for group in typical}
    for name, treatment in treatments.items():
        if treatment in {"number", "date", "category"}:
            title = f"column {name}" if name.isdecimal() and int(name) < 1900 else name
            compare = _Shares(title, table[name]) if treatment == "category" else _Means(title, table[name], treatment)
            for group in typical:
                traits[group] += [trait for trait in [compare(assigned == group)] if abs(trait.strength) > NOTABLE]
    written = [cells.texts(table[name]) for name in treatments if treatments[name] == "text"]
    texts = [" ".join(parts) for parts in zip(*written, strict=True)]
    vocabulary, rarity = words.fit_words(texts) if texts else ([], np.zeros(0))
    weighed = words.weigh_words(texts, vocabulary, rarity) if vocabulary else None
    return [
        Card(
            group,
            traits=sorted(traits[group], key=lambda trait: -abs(trait.strength))[:TRAITS],
            words=[] if weighed is None else _top_words(weighed, vocabulary, assigned == group),
            quotes=[texts[row][:400] for row in rows if texts and texts[row]],
        )
        for group, rows in typical.items()
    ]


def _treatments(table: pd.DataFrame, steps: Sequence[Any]) -> dict[str, str]:
    """Follow the run's own, so that a column that it ignored does not explain it."""
    transform, state = steps[0] if steps else (None, {})
    if isinstance(transform, TableColumns):
        return {plan.name: plan.treatment for plan in encoding.plans(state) if plan.name in table}
    described = transform.describe(state) if transform else {}
    return {name: judge(name, table[name])[0] for name in table if not described.get(name, "").startswith("ignored")}


def _top_words(weighed: Any, vocabulary: list[str], members: np.ndarray) -> list[str]:
    lead = weighed.T @ (members / members.sum() - ~members / max(1, (~members).sum()))
    return [vocabulary[word] for word in np.argsort(-lead)[:WORDS] if lead[word] > 0]


class _Means:
    def __init__(self, name: str, column: pd.Series, treatment: str) -> None:
        self.name, self.write = name, cells.as_date if treatment == "date" else _rounded
        self.values = pd.Series(cells.days(column) if treatment == "date" else cells.numbers(column))

    def __call__(self, members: np.ndarray) -> Trait:
        own, gap = self.values[members].mean(), self.values[members].mean() - self.values[~members].mean()
        if not (np.isfinite(gap) and self.values.std() > 0):
            return Trait(self.name, "", "", 0)
        return Trait(self.name, self.write(own), self.write(self.values.mean()), np.tanh(gap / self.values.std() / 2))


class _Shares:
    def __init__(self, name: str, column: pd.Series) -> None:
        levels, texts = cells.levels(column), cells.texts(column)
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
