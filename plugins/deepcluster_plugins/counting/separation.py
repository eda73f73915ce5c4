"""The standard counter."""

import logging
import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from deepcluster_core import Bounds, Counter, Section, count_distinct

from .alternatives import other_numbers

if TYPE_CHECKING:
    from .trials import Trial, Trials

log = logging.getLogger("deepcluster")

SAMPLES = 2_000, 6_000  # rows: at first, and if the clusters turn out to be many
MANY = 30
MOST = 400
ROWS_PER_CLUSTER = 6
GROWTH = 1.15
HANDFUL_SHARE = 0.005  # of the rows
CLEAR_LEAD, CLEAR_CUT = 0.1, 0.6
CROSSING = 0.3  # the relative cut above which k-means cuts through dense places
CLEAN_CUT, CLEAN_SILHOUETTE = 0.002, 0.6
RUNNERS_UP = 3
EXPLANATION = (
    "Each number was tried by k-means on a sample of the rows. Modularity says how well the clusters keep neighbours "
    "together, and the silhouette how far apart they lie. The score is their sum, less a quarter of the relative cut: "
    "how many neighbours they part, beside clusters in random rows. The lead is the silhouette's over such clusters."
)


class Separation(Counter):
    """Choose the number at which the clusters keep neighbours together, and lie further apart than by chance."""

    name = "separation"
    standard_for = "auto"

    def count(self, x: np.ndarray, rng: np.random.Generator) -> tuple[int, Section]:
        """Try from 2 to some hundreds."""
        return self.count_within(x, Bounds(), rng)

    def count_within(self, x: np.ndarray, bounds: Bounds, rng: np.random.Generator) -> tuple[int, Section]:
        """Try ever larger numbers until the score has clearly passed its peak, and then those around the peak."""
        from .trials import Trials

        fewest = bounds.fewest
        for rows in SAMPLES:
            trials = Trials(x, rows)
            most = min(bounds.most or min(MOST, trials.rows // ROWS_PER_CLUSTER), len(x) // bounds.smallest)
            most = max(bounds.fewest, count_distinct(trials.real.x, min(most, trials.rows - 1)))
            tried = _searched(trials, fewest, most, bounds.smallest / len(x))
            if tried[0].clusters < MANY or len(x) <= rows:
                break
            fewest = max(fewest, tried[0].clusters * 3 // 4)  # more rows show more clusters, and not fewer
        islands = trials.islands()
        if islands and bounds.fewest <= islands.clusters <= most and _are_shapes(islands, trials, tried[0]):
            tried = [islands, *(trial for trial in tried if trial.clusters != islands.clusters)]
        is_weak = tried[0] is not islands and not _is_clear(tried[0])
        return tried[0].clusters, _evidence(tried, is_weak, at_limit=bounds.fewest < tried[0].clusters == most)


def _searched(trials: "Trials", fewest: int, most: int, smallest: float) -> list["Trial"]:
    """Return the trials, the best first."""
    tried: dict[int, Trial] = {}

    def ranked() -> list["Trial"]:
        return sorted(tried.values(), key=lambda trial: (not _is_allowed(trial, smallest), -trial.score))

    count = fewest
    while not tried or (count <= most and count <= _reach(ranked()[0].clusters)):
        tried[count] = trials.of(min(count, trials.rows))
        count = max(count + 1, min(most, math.floor(count * GROWTH)))
    step = round(ranked()[0].clusters * (GROWTH - 1))
    while step:
        peak, step = ranked()[0].clusters, math.ceil(step / 2) if step > 1 else 0
        for count in {peak - max(1, step), peak + max(1, step)} - tried.keys():
            if fewest <= count <= min(most, trials.rows):
                tried[count] = trials.of(count)
    best = ranked()[0]
    finer = [trial for trial in ranked() if trial.clusters > best.clusters and _is_clean(trial, smallest)]
    first = max(finer, key=lambda trial: trial.clusters, default=best)
    return [first, *(trial for trial in ranked() if trial is not first)]


def _is_clean(trial: "Trial", smallest: float) -> bool:
    """Clusters that part no neighbours are real, even if far ones beside them have the better silhouette."""
    return trial.cut < CLEAN_CUT and trial.silhouette > CLEAN_SILHOUETTE and _is_allowed(trial, smallest)


def _reach(peak: int) -> float:
    """How far to look past a peak. A few large groups may each hold several."""
    return min(3 * peak + 12, 1.5 * peak + 20)


def _is_allowed(trial: "Trial", smallest: float) -> bool:
    """To split off a handful of rows is no clustering."""
    return trial.sizes.min() >= smallest - 1e-9 and 1 - trial.sizes.max() > HANDFUL_SHARE


def _are_shapes(islands: "Trial", trials: "Trials", best: "Trial") -> bool:
    """Islands decide if they are far from round, as rings are: k-means would cut them into many pieces."""
    cuts_through = best.clusters > islands.clusters and best.relative_cut > CROSSING
    return cuts_through and trials.of(islands.clusters).cut > islands.cut + 0.005


def _is_clear(trial: "Trial") -> bool:
    """Among many columns silhouettes are all small, and the neighbours tell more."""
    return trial.lead >= CLEAR_LEAD or trial.relative_cut < CLEAR_CUT


def _evidence(tried: list["Trial"], is_weak: bool, at_limit: bool) -> Section:
    """Print the verdict with the runners-up, and return all the trials for the report."""
    chosen, runners_up = tried[0].clusters, [trial.clusters for trial in tried[1 : 1 + RUNNERS_UP]]
    verdict = f"The number of clusters is {chosen}."
    if runners_up:
        verdict += f" The runners-up are {', '.join(map(str, runners_up))}."
    caveats = []
    if is_weak:
        caveats.append("There are no clear clusters: the evidence is weak, and random rows can be divided as well.")
    elif at_limit:
        caveats.append(
            f"The search reached its limit of {chosen}, so there may be more. Give a range, as in -k 2..{2 * chosen}."
        )

    names = "clusters", "score", "modularity", "silhouette", "relative_cut", "lead"
    lines = [[trial.clusters, *(round(float(getattr(trial, name)), 3) for name in names[1:])] for trial in tried]
    log.info(f"{Section('', table=[names, *lines[: 1 + RUNNERS_UP]]).table_as_text()}\n{verdict}")
    for caveat in caveats:
        log.warning(caveat)
    evidence = [dict(zip(names, line, strict=True)) for line in sorted(lines)]
    count = {"chosen": chosen, "runners_up": runners_up, "weak": is_weak, "at_limit": at_limit, "evidence": evidence}
    text = " ".join([verdict, *caveats, EXPLANATION])
    details = Section("The number of clusters", text, [names, *lines[:10]])
    plain = other_numbers(tried, chosen, details)
    return replace(plain, metrics={**plain.metrics, "count": count})
