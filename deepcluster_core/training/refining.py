"""Changing a finished training's clusters: merge, split, rename, another number, or hints."""

import logging
from dataclasses import replace

import numpy as np

from deepcluster_core.data.hints import Hints
from deepcluster_core.data.rows import count_copies, count_distinct
from deepcluster_core.errors import InputError, first_few
from deepcluster_core.interfaces.evaluator import Counter
from deepcluster_core.interfaces.parts import Part, Prior
from deepcluster_core.model.clusters import ClusterMap
from deepcluster_core.model.divisions import Division
from deepcluster_core.randomness import random_stream
from deepcluster_core.recipe.loading import filled_in
from deepcluster_core.recipe.schema import with_clusters
from deepcluster_core.recipe.sources import with_class_count
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.training.edits import Edits
from deepcluster_core.training.examples import Examples
from deepcluster_core.training.finishing import Trained, by_size, merged_names, named, names_from_hints, scored
from deepcluster_core.training.hinting import count_with_hints, with_hints
from deepcluster_core.training.inputs import check_room_for_hints

log = logging.getLogger("deepcluster")


def refine(trained: Trained, edits: Edits, hints: Hints | None, registry: Registry, origin: str | None) -> Trained:
    """Return the changed training. It records the edits, and the `origin` that they were made to."""
    before, assigned = trained.predictor.cluster_map, trained.outcome.assigned
    trained = replace(trained, sections=[], outcome=replace(trained.outcome, counted=False))
    if hints:
        trained = replace(trained, dataset=replace(trained.dataset, hints=hints))
    change = _clustered_again if edits.start_again else _edited
    trained = scored(change(trained, edits, registry), trained.predictor.oddness(trained.dataset.x))
    if trained.predictor.outliers is None:
        log.info("Version 0.1.0 made this run, so it lacks outlier scores. A new fit has them.")

    after = trained.outcome.assigned
    origins = [np.unique(assigned[after == cluster]).tolist() for cluster in range(len(trained.outcome.result.sizes))]
    record = {"from": origin, "steps": edits.steps(before.names), "came_from": origins}
    return replace(trained, facts=trained.facts | {"refined": [*trained.facts.get("refined", ()), record]})


def _edited(trained: Trained, edits: Edits, registry: Registry) -> Trained:
    """Split, merge and name. Until the clusters are numbered, one is known by its old number and its part."""
    before, result = trained.predictor.cluster_map, trained.outcome.result
    home = {cluster: min(merge) for merge in edits.merges for cluster in merge}
    keys = [(home.get(cluster, cluster), 0) for cluster in before.of_component]
    for cluster, parts in edits.splits.items():
        components = [place for place, (owner, _) in enumerate(keys) if owner == cluster]
        division = _division(trained, components, parts, result.cluster == cluster, registry)
        trained = replace(
            trained, predictor=trained.predictor.changed(divisions=[*trained.predictor.divisions, division])
        )
        keys = [key for key in keys if key[0] != cluster] + [(cluster, part) for part in range(1, parts + 1)]

    sizes = dict.fromkeys(sorted(keys), 0)
    for key, size in zip(keys, np.bincount(trained.divided.argmax(axis=1), minlength=len(keys)), strict=True):
        sizes[key] += int(size)
        if key[1] and not size:
            raise InputError(
                f"Cluster {key[0]} does not fall into {edits.splits[key[0]]} parts: its rows are too alike."
            )
    order = sorted(sizes, key=lambda key: -sizes[key]) if edits.merges or edits.splits else list(sizes)
    trained = trained.with_clusters(ClusterMap([order.index(key) for key in keys], [""] * len(order)))

    new = {old: order.index((home.get(old, old), 0)) for old in range(len(before.names)) if old not in edits.splits}
    from_the_smallest = sorted(set(before.named_by_user) & set(new), key=lambda old: result.sizes[old])
    given = {new[old]: before.names[old] for old in from_the_smallest}
    given |= {new[old]: name.strip() for old, name in edits.names.items()}
    kept = {new[old]: before.names[old] for old in new if old not in home and before.descriptions}
    return named(trained, given, kept)


def _clustered_again(trained: Trained, edits: Edits, registry: Registry) -> Trained:
    hints, start, count = trained.dataset.hints, trained.outcome.assigned, len(trained.outcome.result.sizes)
    recipe, before, old = trained.recipe, trained.predictor.cluster_map, start
    if edits.clusters is not None:
        recipe = filled_in(with_class_count(with_clusters(recipe, edits.clusters), trained.dataset), registry)
        check_room_for_hints(hints, recipe.bounds.most if recipe.bounds else recipe.clusters)
        trained, count = _counted(replace(trained, recipe=recipe))
        everything = list(range(trained.predictor.clusters))
        division = _division(trained, everything, count, np.ones(len(start), bool), registry)
        trained = replace(trained, predictor=trained.predictor.changed(divisions=[division]))
        start = trained.divided.argmax(axis=1)

    if hints:
        bounds = None if edits.clusters is None else recipe.bounds
        count = count_with_hints(hints, start, bounds) if bounds else max(count, len(hints.classes))
        rng = random_stream(recipe.seed, "hints")
        predictor = with_hints(trained.predictor, trained.outcome, hints, start, count, registry, rng)
        trained = replace(trained, predictor=predictor)
    trained = by_size(trained)
    new = trained.outcome.assigned
    hinted, carried = names_from_hints(trained), _carried_names(before, old, new)
    given = merged_names(hinted, carried) if edits.has_hints else merged_names(carried, hinted)
    users_names = [before.names[cluster] for cluster in before.named_by_user]
    if lost := [name for name in users_names if name not in given.values()]:
        log.warning(f"The clusters are new, and these names did not carry over: {first_few(lost, 10)}")
    return named(trained, given, {})


def _carried_names(before: ClusterMap, old: np.ndarray, new: np.ndarray) -> dict[int, str]:
    """A user's name goes to the new cluster that has most of the old one's rows, and consists mostly of them."""
    carried = {}
    for cluster in before.named_by_user:
        shared = np.bincount(new[old == cluster], minlength=1)
        heir = int(shared.argmax())
        has_most = shared[heir] > shared.sum() / 2
        is_mostly_them = shared[heir] > np.sum(new == heir) / 2
        if has_most and is_mostly_them:
            carried[heir] = before.names[cluster]
    return carried


def _counted(trained: Trained) -> tuple[Trained, int]:
    recipe, outcome = trained.recipe, trained.outcome
    if recipe.bounds is None:
        return trained, int(recipe.clusters or 0)
    [counter] = recipe.evaluators(Counter)
    rows = outcome.codes if counter.among == "codes" else outcome.x
    count, evidence = counter.count_within(rows, recipe.bounds, random_stream(recipe.seed, "count"))
    return replace(trained, sections=[evidence], outcome=replace(outcome, counted=True)), count


def _division(trained: Trained, components: list[int], parts: int, members: np.ndarray, registry: Registry) -> Division:
    codes = trained.outcome.codes if members.all() else trained.outcome.codes[members]
    if (distinct := count_distinct(codes, parts)) < parts:
        raise InputError(f"{parts} clusters cannot come from {distinct} distinct row(s).")
    if trained.recipe.distinct:
        codes = Examples(codes, copies=count_copies(codes)).for_fitting(supervised=False).x

    predictor = trained.predictor
    own = predictor.parts[predictor.assign]
    prior = own if _stands_alone(own) else registry.only_standard(Prior, "dividing")()
    rng = random_stream(trained.recipe.seed, "part", predictor.assign)  # as in a fresh fit, which then agrees
    return Division(prior, components, parts, codes.shape[1]).fit(codes, codes, {}, rng)


def _stands_alone(part: Part) -> bool:
    """Tell whether a prior can be fitted on nothing but codes, and without a backend."""
    asks_for_more = part.needs_keras() or part.needs() or part.side_columns() or part.supervised
    return part.kind == "prior" and "fit" in part.abilities() and not asks_for_more
