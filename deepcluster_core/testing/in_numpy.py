"""The checks of components that need no backend."""

import io
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.labels import Labels
from deepcluster_core.data.preprocessing import Preprocessing, Preprocessor
from deepcluster_core.interfaces.evaluator import Chooser, Combiner, Counter, Evaluator, Outcome
from deepcluster_core.interfaces.graph import Graph
from deepcluster_core.interfaces.judge import Judge
from deepcluster_core.interfaces.result import Result
from deepcluster_core.interfaces.section import Section
from deepcluster_core.interfaces.source import Source
from deepcluster_core.interfaces.spec import Need
from deepcluster_core.interfaces.transform import State, Transform
from deepcluster_core.recipe.sources import load
from deepcluster_core.testing.bench import CLUSTERS, Bench, advising, expect
from deepcluster_core.training.inputs import side_columns_for

ALONE = "A row's result must not depend on the other rows. Learn what is needed in 'fit'."


def check_source(spec: Source, bench: Bench) -> None:
    """The same rows each time, and for a saved run."""
    with advising("'load' failed. Check a file source as an instance, with its 'path'."):
        first = load(spec)
        expect(isinstance(first, Dataset), "'load' has to return a Dataset.")
        second = load(spec, first.layout)
    expect(first.fingerprint == second.fingerprint, "The rows differ when 'load' is given the run's own layout.")
    with advising("The dataset's 'conventions' are saved as JSON."):
        json.dumps(first.conventions)


def check_transform(spec: Transform, bench: Bench) -> None:
    """A repeatable state of plain arrays, and a finite result for each row by itself."""
    with advising("'fit' or 'apply' failed. To check it on other rows, pass x."):
        preprocessor = Preprocessor(bench.x, labels=bench.labels)
        fitted, result = preprocessor.fit([spec])
        _, again = preprocessor.fit([spec])
    expect(np.isfinite(result).all(), "'apply' returns NaN or infinity.")
    expect(np.array_equal(result, again), "Fitting twice gave two results. Give anything random a fixed seed.")
    loaded = Preprocessing([(spec, _saved_and_loaded(fitted.steps[0][1]))])
    expect(np.allclose(loaded.apply(bench.x[1:2]), result[1:2], atol=1e-5), ALONE)


def check_evaluator(spec: Evaluator, bench: Bench) -> None:
    """Scores that can be saved, figures and sections, with labels and without."""
    network = bench.engine(bench.parts(Need("prior"))).network
    codes, labels = network.encode(bench.x), Labels.read(bench.labels)
    probabilities = network.probabilities(codes)
    result = Result(probabilities, [f"Cluster {number}" for number in range(CLUSTERS)], np.linspace(0, 1, len(codes)))
    outcome = Outcome(network.model, codes, probabilities, labels, None, bench.x, Preprocessing([]), bench.dataset)
    outcome = replace(outcome, finished=result, side=side_columns_for([spec], bench.dataset.side))
    for own in outcome, replace(outcome, labels=None):
        with advising(f"It failed {'with' if own.labels else 'without'} labels. Scores have to be plain data."):
            json.dumps(spec.scores(own), default=lambda array: array.tolist())
            for _, figure in spec.figures(own):
                figure.savefig(io.BytesIO())
            expect(all(isinstance(one, Section) for one in spec.sections(own)), "'sections' has to yield Sections.")
    if isinstance(spec, Combiner):
        _check_combiner(spec, replace(outcome, labels=None))
    if isinstance(spec, Counter):
        _check_counter(spec, bench)
    if isinstance(spec, Chooser):
        _check_chooser(spec, replace(outcome, labels=None, finished=None), bench)


def check_graph(spec: Graph, bench: Bench) -> None:
    """A row of indices for each row."""
    with advising("'neighbours' failed."):
        near = spec.neighbours(bench.x, lambda: bench.x.reshape(len(bench.x), -1), np.random.default_rng(0))
    expect(near.ndim == 2 and len(near) == len(bench.x), "Return a row of indices for each row.")
    expect(near.dtype.kind in "iu" and 0 <= near.min() <= near.max() < len(near), "Return the indices of rows.")


def check_judge(spec: Judge, bench: Bench) -> None:
    """Obvious clusters cost less than random ones."""
    rng = np.random.default_rng(0)
    with advising("'costs' failed."):
        cost = spec.costs(bench.x, bench.x.reshape(len(bench.x), -1), CLUSTERS, rng)
        right, random, single = cost(bench.labels), cost(rng.permutation(bench.labels)), cost(0 * bench.labels)
    expect(right < min(random, single), "Clear clusters should cost less than random ones, and than a single one.")
    expect(spec.collapsed(right, single) and not spec.collapsed(right, right), "'collapsed' misjudges a plain case.")


def _check_combiner(spec: Combiner, outcome: Outcome) -> None:
    probabilities = outcome.probabilities
    with advising("'fit' or 'combine' failed."):
        state = _saved_and_loaded(spec.fit([outcome, outcome]))
        joint = spec.combine([probabilities, probabilities], state)
        alone = spec.combine([probabilities[:1], probabilities[:1]], state)
    expect(joint.shape == probabilities.shape and np.allclose(joint.sum(axis=1), 1), "Return probabilities.")
    expect(np.allclose(alone, joint[:1]), ALONE)


def _check_counter(spec: Counter, bench: Bench) -> None:
    with advising("'count' failed."):
        count, _ = spec.count(bench.x, np.random.default_rng(0))
    expect(count == CLUSTERS, f"It counts {count} in rows with {CLUSTERS} clear clusters.")


def _check_chooser(spec: Chooser, outcome: Outcome, bench: Bench) -> None:
    rng = np.random.default_rng(0)
    partitions = {"random": rng.permutation(bench.labels), "right": bench.labels, "right again": bench.labels}
    candidates = {name: replace(outcome, probabilities=np.eye(CLUSTERS)[one]) for name, one in partitions.items()}
    with advising("'choose' failed."):
        chosen, evidence = spec.choose(candidates, rng)
    expect(chosen in candidates and isinstance(evidence, Section), "Return a candidate's name, and a Section.")
    expect(chosen != "random", "It prefers random clusters to clear ones.")


def _saved_and_loaded(state: State) -> State:
    arrays: dict[str, Any] = state
    file = io.BytesIO()
    with advising("A state is saved without pickle, so it has to map names to arrays of numbers or text."):
        np.savez(file, allow_pickle=False, **arrays)
    return dict(np.load(io.BytesIO(file.getvalue())))


CHECKS: dict[type, Callable[[Any, Bench], None]] = {
    Source: check_source,
    Transform: check_transform,
    Evaluator: check_evaluator,
    Judge: check_judge,
    Graph: check_graph,
}
