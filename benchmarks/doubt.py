"""Score `fit` with and without the number of clusters, its confidence, and hints, on a folder like that of kinds.py.

The folder also has tables, each with a column `label`. K-means gets standardised numbers and one-hot categories.
"""

import argparse
import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from common import spread
from deepcluster_core import DeepClusterer, Result
from deepcluster_plugins.counts import Counts
from deepcluster_plugins.tables import Table
from kinds import FILES, labels_of
from labelled import DATA
from results import record

KINDS = {"table": "tables/*.csv*", **{kind: FILES[kind] for kind in ("text", "series", "counts")}}


def rows_of(kind: str, path: Path) -> Any:
    """Read a set without its labels."""
    if kind == "series":
        return np.load(path)["x"]
    return (Counts if kind == "counts" else Table)(path=str(path), label="label").load().x


def k_means(path: Path, classes: int, seed: int) -> np.ndarray:
    """Return the best of ten starts on a table."""
    table = pd.read_csv(path).drop(columns="label")
    numbers = table.select_dtypes("number")
    scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    features = pd.get_dummies(table.assign(**scaled), dtype=float)
    return KMeans(classes, n_init=10, random_state=seed).fit_predict(features.to_numpy(float))


def doubt_of(result: Result, labels: np.ndarray) -> dict[str, float]:
    """A row is right if its class is the commonest in its cluster."""
    right = pd.crosstab(result.cluster, labels).idxmax(axis=1)[result.cluster].to_numpy() == labels
    shuffled = np.random.default_rng(0).permutation(len(labels))
    unsure, sure = np.array_split(right[shuffled[np.argsort(result.confidence[shuffled], kind="stable")]], 2)
    return {
        "purity": right.mean(),
        "confidence": result.confidence.mean(),
        "surer half's lead": sure.mean() - unsure.mean(),
    }


def with_hints(model: DeepClusterer, labels: np.ndarray, seed: int) -> dict[str, float]:
    """Refine by five labels a class, and by 100 true pairs of random rows."""
    rng = np.random.default_rng(seed)
    known = np.concatenate([rng.permutation(np.flatnonzero(labels == one))[:5] for one in np.unique(labels)])
    taught = model.refine(hints={row: labels[row] for row in known})
    names = taught.clusters_["name"].to_numpy()[taught.labels_]

    pairs = [rng.choice(len(labels), 2, replace=False) for _ in range(100)]
    paired = model.refine(hints=[(first, second, labels[first] == labels[second]) for first, second in pairs])
    return {
        "right name, five labels a class": np.delete(names == labels.astype(str), known).mean(),
        "ARI, 100 pairs": adjusted_rand_score(labels, paired.labels_),
    }


def scores(kind: str, path: Path, seed: int) -> dict[str, Any]:
    """Fit twice: with the number of classes, and without."""
    logging.disable(logging.WARNING)
    x, labels = rows_of(kind, path), pd.factorize(labels_of(path))[0]
    classes = int(labels.max()) + 1
    given, auto = (DeepClusterer(count, kind=kind, random_state=seed).fit(x) for count in (classes, "auto"))
    line = {
        "kind": kind,
        "set": path.name.partition(".")[0],
        "seed": seed,
        "classes": classes,
        "chosen": auto.n_clusters_,
    }
    line["ARI"] = adjusted_rand_score(labels, given.labels_)
    line["ARI without K"] = adjusted_rand_score(labels, auto.labels_)
    if kind == "table":
        line["k-means"] = adjusted_rand_score(labels, k_means(path, classes, seed))
    return line | doubt_of(given.result(x), labels) | with_hints(given, labels, seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", type=Path, default=DATA / "suite")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 0")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    for name in options.kinds:
        paths = sorted(options.suite.glob(KINDS[name]))
        runs = (delayed(scores)(name, path, seed) for seed in range(options.seeds) for path in paths)
        lines = pd.DataFrame(Parallel(options.jobs)(runs)).drop(columns="kind")
        print(lines.drop(columns="seed").groupby("set").median().round(3).to_string())
        print(f"One number on every seed: {(lines.groupby('set')['chosen'].nunique() == 1).sum()} of {len(paths)} sets")
        means = lines.drop(columns=["set", "classes", "chosen"]).groupby("seed").mean()
        figures = {score: spread(means[score], digits=3) for score in means}
        hinted = {score: figures.pop(score) for score in list(figures) if "labels" in score or "pairs" in score}
        record("doubt", {"kind": name, "sets": len(paths), **figures})
        record("hints", {"kind": name, "sets": len(paths), "ARI, no hints": figures["ARI"], **hinted})
