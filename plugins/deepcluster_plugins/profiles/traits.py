"""The columns and the words in which a group differs most from the other rows."""

import math

import numpy as np
import pandas as pd

from deepcluster_core import Card, Dataset, Outcome, Section, Trait, dense, form_of
from deepcluster_core.toolkit import tables

from .phrases import Phrases

OF_COLUMNS = (
    "Numbers are the cluster's average and categories its share, beside those of all rows. "
    "The bar shows how far it lies below or above the others."
)
OF_WORDS = "The words are those that it uses most beyond the others."
OF_THE_TABLE = "Each cell has the average, or the commonest category. Orange is above the other rows, and blue below."
SIDE = " (not used)"
TRAITS, WORDS, MAX_COLUMNS, TABLE_COLUMNS = 6, 12, 300, 30
NOTABLE = 0.1
PROFILED_ROWS, PROFILED_TEXTS, PROFILED_VALUES = 100_000, 20_000, 10_000_000
ROWS_PER_GROUP = 30  # at the least, since a small cluster may be missing from a sample


class Columns:
    """The data as a table, cluster by cluster. Side columns describe the clusters too."""

    def __init__(self, outcome: Outcome, with_features: bool = True) -> None:
        assert outcome.dataset is not None
        self.outcome, self.dataset = outcome, outcome.dataset
        shown = rows_to_profile(outcome, PROFILED_ROWS)
        assigned, clusters = outcome.assigned[shown], len(outcome.result.sizes)
        self.assigned = assigned
        self.is_a_sample = len(shown) < len(outcome.assigned)

        features = _features(self.dataset, shown) if with_features else pd.DataFrame()
        described = outcome.preprocessing.describe()
        self.features = tables.profiles_of(features, assigned, clusters, described)
        side = {name: column[shown] for name, column in self.dataset.side.items() if column.ndim == 1}
        self.side = tables.profiles_of(pd.DataFrame(side), assigned, clusters, {})
        for profile in self.side:
            profile.title += SIDE

        self.written = [name for name, kind in tables.shown_as(features, described).items() if kind == "text"]
        some = rows_to_profile(outcome, PROFILED_TEXTS) if self.written else shown[:0]
        self.phrases = Phrases(self.texts(some), outcome.assigned[some], clusters)

    def texts(self, rows: np.ndarray) -> list[str]:
        """Return these rows' texts."""
        parts = [tables.texts(self.dataset.x[name].iloc[rows]) for name in self.written]
        return [" ".join(cells) for cells in zip(*parts, strict=True)]

    def strongest(self, group: int, with_side: bool = True) -> list[tuple[tables.Profile, Trait]]:
        """Return the notable traits, the strongest first."""
        profiles = [*self.features, *self.side] if with_side else self.features
        profiles = sorted(profiles, key=lambda profile: -abs(profile.strengths[group]))[:TRAITS]
        return [(profile, profile.trait(group)) for profile in profiles if abs(profile.strengths[group]) > NOTABLE]

    def go_together(self, group: int, first: tables.Profile, second: tables.Profile) -> bool:
        """Tell whether it is the same rows of a group that have two traits."""
        one, other = (profile.have_trait(group)[self.assigned == group] for profile in (first, second))
        return bool(np.sum(one & other) >= min(one.sum(), other.sum()) / 4)

    def explanation(self) -> str:
        """Say how to read the cards."""
        sentences = {OF_COLUMNS: self.features or self.side, OF_WORDS: self.written}
        return " ".join(sentence for sentence, applies in sentences.items() if applies)

    def card(self, group: int, quoted: np.ndarray) -> Card:
        """Return a group's card, with the texts of some of its rows."""
        quotes = [text[:400] for text in self.texts(quoted) if text]
        traits = [trait for _, trait in self.strongest(group)]
        return Card(group, traits=traits, words=self.phrases.of(group, WORDS), quotes=quotes)

    def section(self) -> Section:
        """Return the table of clusters by columns. Of many columns, it has those that differ most."""
        names, sizes = self.outcome.result.names, self.outcome.result.sizes
        profiles = [*_most_telling(self.side, sizes), *_most_telling(self.features, sizes)]
        groups = np.flatnonzero(sizes).tolist()
        table = [
            ["", *(profile.title for profile in profiles)],
            ["All rows", *(profile.overall for profile in profiles)],
            *([f"{group} {names[group]}", *(profile.cell(group) for profile in profiles)] for group in groups),
        ]
        shades = [[0.0] * len(table[0]), *([0, *(_shade(profile, group) for profile in profiles)] for group in groups)]

        text = OF_THE_TABLE
        if len(profiles) < len(self.features) + len(self.side):
            text += " These are the columns in which the clusters differ most."
        if self.is_a_sample:
            text += " The figures are of a large sample."
        return Section("Side by side", text, table, about="clusters", shades=shades) if profiles else Section("")


def rows_to_profile(outcome: Outcome, most: int) -> np.ndarray:
    """Return the numbers of a sample of the rows, with some of every cluster."""
    assert outcome.dataset is not None
    count = min(most, max(100, PROFILED_VALUES // math.prod(outcome.dataset.x.shape[1:])))
    order = np.random.default_rng(0).permutation(len(outcome.assigned))
    if count >= len(order):
        return np.arange(len(order))
    places = pd.Series(order).groupby(outcome.assigned[order]).cumcount().to_numpy()
    return np.union1d(order[:count], order[places < ROWS_PER_GROUP])


def _features(dataset: Dataset, shown: np.ndarray) -> pd.DataFrame:
    """Return a table's own columns, or an array's most varied."""
    if form_of(dataset.x) == "table":
        return dataset.x.iloc[shown]
    flat = dense(dataset.x[shown]).reshape(len(shown), -1)
    varied = np.sort(np.argsort(-flat.std(axis=0))[:MAX_COLUMNS])
    is_named = dataset.feature_names is not None and dataset.x.ndim == 2
    names = np.asarray(dataset.feature_names)[varied] if is_named else varied
    table = pd.DataFrame(flat[:, varied], columns=names.astype(str))
    return table.loc[:, ~table.columns.duplicated()]


def _most_telling(profiles: list[tables.Profile], sizes: np.ndarray) -> list[tables.Profile]:
    ranked = np.argsort([-np.abs(profile.strengths) @ np.sqrt(sizes) for profile in profiles], kind="stable")
    return [profiles[place] for place in np.sort(ranked[:TABLE_COLUMNS])]


def _shade(profile: tables.Profile, group: int) -> float:
    """A category's cell shows the commonest one, which need not be the one that sets the group apart."""
    is_shown = profile.treatment != "category" or profile.trait(group).name.endswith(f": {profile.centres()[group]}")
    return float(profile.strengths[group]) if is_shown else 0.0
