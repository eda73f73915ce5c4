"""Answers that have an order, such as those of a survey."""

import re
from collections.abc import Sequence

import pandas as pd

from deepcluster_core.toolkit.tables.cells import levels

SCALES = [
    [step.split("|") for step in scale.split(" < ")]
    for scale in (
        "strongly disagree < disagree < somewhat disagree|slightly disagree < "
        "neutral|undecided|neither agree nor disagree|neither < somewhat agree|slightly agree < agree < strongly agree",
        "very dissatisfied|very unsatisfied < dissatisfied|unsatisfied < somewhat dissatisfied < "
        "neutral|neither satisfied nor dissatisfied < somewhat satisfied < satisfied < very satisfied",
        "very unlikely < unlikely < somewhat unlikely < neutral < somewhat likely < likely < very likely",
        "never < rarely|seldom < occasionally < sometimes < often|frequently < usually|very often < always",
        "never < yearly < monthly < weekly < daily",
        "none < very low < low < medium|med|mid|middle|moderate < high < very high < critical",
        "none < mild < moderate < severe",
        "very poor|very bad|terrible < poor|bad < fair|average|ok|okay < good < very good < excellent",
        "not at all < slightly|a little < somewhat|moderately < very|a lot < extremely",
        "xs < s|small < m|medium < l|large < xl|extra large < xxl",
    )
]
FEWEST, MOST = 3, 20
NUMBERED = re.compile(r"(?P<bound>[<>]|under |over |less than |more than )?\W?(?P<number>\d[\d,]*)(?P<rest>.*)")
BAND = re.compile(r"[km]? ?(\+|([-\u2013]|to) ?\W?\d[\d,]*\D*$|or |and )")
LABEL = re.compile(r"$| ?[-\u2013=:.)(] ?\D")


def order_of(column: pd.Series, found: Sequence[str]) -> list[str]:
    """Return a column's categories from the lowest to the highest, or nothing if no order is known.

    `found` has those that occur. One in five may be off the scale, as "don't know" is.
    """
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        return levels(pd.Series(column.dtype.categories)).tolist()
    if not FEWEST <= len(found) <= MOST:
        return []
    ranks = [{word: rank for rank, step in enumerate(scale) for word in step} for scale in SCALES]
    has_words = any(re.search(r"[^\d,]", level) for level in found)
    for rank_of in *ranks, _numbered(found) if has_words else {}:
        ranked = [level for level in found if level in rank_of]
        if len(ranked) >= max(FEWEST, 0.7 * len(found)):
            return sorted(ranked, key=lambda level: rank_of[level])
    return []


def _numbered(found: Sequence[str]) -> dict[str, int]:
    """Rank answers such as "1 - poor", and bands such as "<18", "18-24" and "65+"."""
    ranks, units = {}, set()
    for level in found:
        parts = NUMBERED.fullmatch(level)
        is_a_band = bool(parts and (parts["bound"] or BAND.match(parts["rest"])))
        if parts and is_a_band:
            units.add(
                re.sub(r"\b(to|or|and|more|less|over|up)\b|s\b|[\W\d]", "", re.sub(r"^k(?=.*k)", "", parts["rest"]))
            )
        if parts and (is_a_band or LABEL.match(parts["rest"])):
            is_below = parts["bound"] in {"<", "under ", "less than "}
            ranks[level] = 2 * int(parts["number"].replace(",", "")) - is_below
    are_comparable = len(units) < 2 and len(set(ranks.values())) == len(ranks)  # months are not years
    return ranks if are_comparable else {}
