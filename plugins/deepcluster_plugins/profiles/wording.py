"""Putting what sets a cluster apart into words, for each kind of data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from deepcluster_core import Card, Outcome, Trait
from deepcluster_core.toolkit import as_pixels, pictures_of, ranked_members, tables

from . import looks, markers
from .traits import NOTABLE, Columns, rows_to_profile

LONGEST_PART = 32  # letters
CLEAR = 0.25  # the strength from which a trait gives a name
VISIBLE = 0.15  # the same for a look
MOST = 50  # percent; a category that fewer of a cluster's rows have is not its name
LOOKED_AT = 3_000


@dataclass(frozen=True)
class Wording:
    """Names, from the shortest to the fullest, and a sentence."""

    names: Sequence[str]
    description: str


def wordings(outcome: Outcome) -> list[Wording]:
    """Return one for each cluster."""
    dataset, sizes = outcome.dataset, outcome.result.sizes
    assert dataset is not None
    groups, pixels = np.flatnonzero(sizes).tolist(), pictures_of(outcome)
    if markers.suit(dataset):
        found = [_of_genes(card) for card in markers.cards(dataset, outcome.assigned, groups)]
    elif dataset.kind == "series" or pixels is not None:
        rows = rows_to_profile(outcome, LOOKED_AT)
        measures = looks.of_series(dataset.x[rows]) if pixels is None else looks.of_images(as_pixels(pixels, rows))
        strengths = _strengths(measures, outcome.assigned[rows], len(sizes))
        found = [_of_a_look(outcome, group, strengths, is_a_series=pixels is None) for group in groups]
    else:
        columns = Columns(outcome)
        found = [_of_columns(columns, group) for group in groups]
    by_group = dict(zip(groups, found, strict=True))
    return [by_group.get(group, Wording([], "It has no rows.")) for group in range(len(sizes))]


def _of_genes(card: Card) -> Wording:
    if not card.traits:
        return Wording([], "No gene sets it apart.")
    genes = [trait.name for trait in card.traits]
    found = [f"{trait.name} (in {trait.value} of its cells, against {trait.overall} of all)" for trait in card.traits]
    return Wording(_growing(genes, 3), f"Its markers are {_listed([found[0], *genes[1:5]])}.")


def _strengths(measures: Mapping[str, np.ndarray], assigned: np.ndarray, clusters: int) -> dict[str, np.ndarray]:
    table = pd.DataFrame(measures, dtype=float)
    profiles = tables.profiles_of(table, assigned, clusters, dict.fromkeys(table, "number"))
    return {profile.name: profile.strengths for profile in profiles}


def _of_a_look(outcome: Outcome, group: int, strengths: Mapping[str, np.ndarray], is_a_series: bool) -> Wording:
    assert outcome.dataset is not None
    row, ids = ranked_members(outcome, group)[0][0], outcome.dataset.ids
    example = f"row {row}" if ids is None else _cut(PurePosixPath(str(ids[row])).name)
    words = sorted(
        (word for word in strengths if strengths[word][group] > VISIBLE), key=lambda word: -strengths[word][group]
    )
    if not words:
        return Wording([f"Like {example}"], f"Its most typical member is {example}.")

    names = [*_growing(words[:3], 2), f"{words[0]}, like {example}"]
    how = f"Its {'series' if is_a_series else 'images'} stand out as {_listed(words[:4])}"
    return Wording([_capital(name) for name in names], f"{how}; the most typical is {example}.")


def _of_columns(columns: Columns, group: int) -> Wording:
    phrases, own = columns.phrases.of(group, 6), columns.strongest(group, with_side=False)
    clear = [(profile, trait) for profile, trait in own if abs(trait.strength) > CLEAR and _is_usual(profile, trait)]
    clauses = [_clause(profile, trait) for profile, trait in columns.strongest(group)[:3]]
    beside = f"compared with all rows, it has {_listed(clauses)}" if clauses else ""
    about = f"its texts are about {_listed([f'“{_cut(phrase)}”' for phrase in phrases])}" if phrases else ""
    description = _capital("; ".join(filter(None, [about, beside])) or "it is near the average in every column") + "."

    # Among columns that speak clearly, a column of names or remarks says little.
    if phrases and (len(clear) < 2 or columns.dataset.kind == "text" or len(columns.features) < 4):
        return Wording([_capital(name) for name in _growing([_cut(phrase) for phrase in phrases], 3)], description)
    parts = [_part(profile, trait) for profile, trait in clear] or ["near the average"]
    if len(clear) > 1 and not columns.go_together(group, clear[0][0], clear[1][0]):
        parts = [f"{parts[0]} or {parts[1]}"]
    exact = [f"{_cut(trait.name)} about {trait.value}" for profile, trait in own if profile.treatment != "category"]
    names = [*_growing(parts[:3], 2), *(", ".join([*parts[:1], one]) for one in exact[:2])]
    starts_with_our_word = not clear or clear[0][0].treatment != "category"
    return Wording([_capital(name) if starts_with_our_word else name for name in names], description)


def _is_usual(profile: tables.Profile, trait: Trait) -> bool:
    return profile.treatment != "category" or int(trait.value.removesuffix("%")) >= MOST


def _part(profile: tables.Profile, trait: Trait) -> str:
    if profile.treatment == "category":
        return f"{_cut(profile.title)}: {_level(profile, trait)}"
    low, high = ("early", "late") if profile.treatment == "date" else ("low", "high")
    return f"{high if trait.strength > 0 else low} {_cut(trait.name)}"


def _clause(profile: tables.Profile, trait: Trait) -> str:
    if profile.treatment == "category":
        return f"“{_level(profile, trait)}” as {_cut(profile.title)} more often ({trait.value} against {trait.overall})"
    low, high = ("earlier", "later") if profile.treatment == "date" else ("lower", "higher")
    return f"{high if trait.strength > NOTABLE else low} {_cut(trait.name)} ({trait.value} against {trait.overall})"


def _level(profile: tables.Profile, trait: Trait) -> str:
    return _cut(trait.name.removeprefix(f"{profile.title}: "))


def _growing(parts: Sequence[str], fewest: int) -> list[str]:
    return [", ".join(parts[:count]) for count in range(min(fewest, len(parts)), len(parts) + 1)]


def _listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def _cut(text: str) -> str:
    """Keep both ends: a survey's questions differ in theirs."""
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_PART else f"{text[: LONGEST_PART // 2 - 1]}…{text[-LONGEST_PART // 2 :]}"


def _capital(name: str) -> str:
    return name[:1].upper() + name[1:]
