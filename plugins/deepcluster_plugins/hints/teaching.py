"""From a few labelled rows to probabilities for all of them."""

import warnings

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from deepcluster_core import Hints
from deepcluster_core.toolkit import best_match, indicator, link_matrix, nearest, renumber, squared_distances

STAND_INS = 10  # typical rows that serve as the labels of a group which no hint names
NEIGHBOURS, SPREAD_STEPS, KEPT_PER_STEP = 10, 40, 0.95
EM_STEPS = 8
SOFTNESS = 4.0  # of the Gaussians' votes, which would otherwise be all or nothing
PENALTY = 1 / 30


def follow_labels(
    codes: np.ndarray, hints: Hints, start: np.ndarray, clusters: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's probabilities, and a matrix after which the clusters are round."""
    known = np.full(len(codes), -1)
    for row, number in hints.labelled:
        known[row] = number
    taught = with_unnamed_groups(codes, known, renumber(start), clusters)
    shares, whitening = vote(codes, taught, renumber(start), clusters, rng)
    return held_to(known, shares), whitening


def with_unnamed_groups(codes: np.ndarray, known: np.ndarray, start: np.ndarray, clusters: int) -> np.ndarray:
    """Fill the spare clusters with those of the start that the labels claim least."""
    classes, sizes, labelled = known.max() + 1, np.bincount(start), known >= 0
    claims = np.zeros((classes, len(sizes)))
    np.add.at(claims, (known[labelled], start[labelled]), 1)
    is_matched = np.zeros(len(sizes), bool)
    matches = best_match(claims)
    is_matched[matches[1]] = claims[matches] > 0

    taught = known.copy()
    spare = np.lexsort((-sizes, claims.sum(axis=0), is_matched))
    for number, cluster in zip(range(classes, clusters), spare, strict=False):
        taught[stand_ins(codes, start == cluster, labelled)] = number
    return taught


def stand_ins(codes: np.ndarray, is_member: np.ndarray, is_hinted: np.ndarray) -> np.ndarray:
    """Return a few rows from the central half of a cluster."""
    members = np.flatnonzero(is_member & ~is_hinted)
    distances = np.square(codes[members] - codes[is_member].mean(axis=0)).sum(axis=1)
    central_half = members[np.argsort(distances)][: len(members) // 2 + 1]
    return central_half[:: len(central_half) // STAND_INS + 1]


def vote(
    codes: np.ndarray, known: np.ndarray, start: np.ndarray, clusters: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Average methods that fail in different ways. Return the result, and a whitening matrix."""
    labels = held_to(known, np.zeros((len(codes), clusters)))
    if len(np.unique(known[known >= 0])) < 2:
        return np.tile(labels.sum(axis=0) / labels.sum(), (len(codes), 1)), np.eye(codes.shape[1])

    whitening, _ = _gaussians(codes, labels, shrinkage=0.5)
    by_graph = _spread(codes @ whitening, labels, rng)
    by_line = _logistic(codes, known, clusters)
    by_start = _by_clusters(start, labels)
    by_mixture = _mixture(codes, known, (by_graph + by_line + by_start) / 3)
    opinions = [by_graph, by_line, by_start, by_mixture]
    return np.mean(opinions, axis=0) * labels.any(axis=0), whitening


def held_to(known: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Give the labelled rows wholly to their classes."""
    held = shares / shares.sum(axis=1, keepdims=True).clip(1e-30)
    held[known >= 0] = np.eye(shares.shape[1])[known[known >= 0]]
    return held


def _spread(codes: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Let the labels flow along the neighbour graph, each class with the same total."""
    squares, near = nearest(codes, NEIGHBOURS, rng)
    links = link_matrix(near, np.exp(-2 * squares / squares[:, -1:].clip(1e-12)))
    links = links + links.T
    scale = sparse.diags_array(1 / np.sqrt(links.sum(axis=1)))
    flow, reached = scale @ links @ scale, labels
    for _ in range(SPREAD_STEPS):
        reached = KEPT_PER_STEP * (flow @ reached) + labels
    reached = reached + 1e-9 * reached.mean()
    reached /= reached.sum(axis=0)
    return reached / reached.sum(axis=1, keepdims=True)


def _logistic(codes: np.ndarray, known: np.ndarray, clusters: int) -> np.ndarray:
    model, shares = LogisticRegression(C=1 / PENALTY, max_iter=200), np.zeros((len(codes), clusters))
    with warnings.catch_warnings(action="ignore"):  # of slow convergence, and of many classes with few rows
        model.fit(codes[known >= 0], known[known >= 0])
    shares[:, model.classes_] = model.predict_proba(codes)
    return shares


def _by_clusters(start: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give each row the labels that fell into its cluster."""
    counts = indicator(start).T @ labels + 0.3 / labels.shape[1]
    return (counts / counts.sum(axis=1, keepdims=True))[start]


def _mixture(codes: np.ndarray, known: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Run EM for Gaussians of one shape. The many rows without a label weigh twice as much as the few with one."""
    weights = np.where(known >= 0, 1, min(1, 2 * np.mean(known >= 0)))[:, None]
    for _ in range(EM_STEPS):
        whitening, means = _gaussians(codes, held_to(known, shares) * weights, shrinkage=0.1)
        logs = -squared_distances(codes @ whitening, means @ whitening) / 2
        shares = softmax(logs, axis=1)
    return softmax(logs / SOFTNESS, axis=1)


def _gaussians(codes: np.ndarray, weights: np.ndarray, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the whitening matrix of the clusters' pooled covariance, and their means."""
    sizes = weights.sum(axis=0) + 1e-9
    means = weights.T @ codes / sizes[:, None]
    covariance = ((codes.T * weights.sum(axis=1)) @ codes - (means.T * sizes) @ means) / sizes.sum()
    floor = max(shrinkage * covariance.diagonal().mean(), 1e-3 * codes.var(axis=0).mean())
    values, vectors = np.linalg.eigh((1 - shrinkage) * covariance)
    return vectors / np.sqrt(values.clip(0) + floor), means
