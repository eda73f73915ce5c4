"""Score `dcluster fit` on texts, series, counts and photographs, beside the tools that their users would pick.

SUITE has the folders texts (tables with `text` and `label`), series and images (.npz with `x` and `y`),
and cells (.h5ad with `label` in obs). Each run is told the number of classes and the kind, and nothing else.
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from common import column_of, dcluster, spread
from deepcluster_plugins.counts import Counts
from labelled import DATA, accuracy
from results import record

FILES = {"text": "texts/*.csv*", "series": "series/*.npz", "counts": "cells/*.h5ad", "photos": "images/*.npz"}
SCORES = {"text": accuracy, "series": adjusted_rand_score, "counts": adjusted_rand_score, "photos": accuracy}


def labels_of(path: Path) -> np.ndarray:
    """Read a set's classes."""
    if path.suffix == ".npz":
        return np.load(path)["y"]
    if path.suffix == ".h5ad":
        return np.asarray(Counts(path=str(path), label="label").load().labels)
    return pd.read_csv(path)["label"].to_numpy()


def ours(kind: str, path: Path, classes: int, seed: int, out: Path) -> np.ndarray:
    """Run `fit`, unless an earlier call did, and return its clusters."""
    folder = out / f"{path.name}-{seed}"
    label = [] if path.suffix == ".npz" else ["--label=label"]
    if not (folder / "assignments.csv").exists():
        dcluster("fit", path, "-k", classes, "--kind", kind, *label, "--seed", seed, "--out", folder, "--resume")
    return column_of(folder, "cluster")


def theirs(python: str, kind: str, path: Path, classes: int) -> dict[str, list[int]]:
    """Return each specialist's clusters."""
    arguments = [python, str(Path(__file__).with_name("specialists.py")), kind, str(path), str(classes)]
    done = subprocess.run(arguments, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def compare(kind: str, options: argparse.Namespace) -> None:
    """Print a line for each set of a kind, and one for their mean."""
    score, by_set = SCORES[kind], []
    for path in sorted(options.suite.glob(FILES[kind])):
        labels = labels_of(path)
        classes = len(set(labels))
        by_set.append([score(labels, ours(kind, path, classes, seed, options.out)) for seed in range(options.seeds)])
        peers = theirs(options.peers, kind, path, classes) if options.peers else {}
        beside = {"peer": "; ".join(f"{score(labels, found):.3f} ({name})" for name, found in peers.items())}
        cells = {"set": path.name.partition(".")[0], "classes": classes, "dcluster fit": spread(by_set[-1], digits=3)}
        record("kinds", cells | (beside if peers else {}))
    if len(by_set) > 1:
        record("kinds", {"set": f"**{kind}, mean**", "dcluster fit": spread(np.mean(by_set, axis=0), digits=3)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", type=Path, default=DATA / "suite")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the runs")
    parser.add_argument("--kinds", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 0")
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter with what specialists.py imports")
    chosen = parser.parse_args()
    for name in chosen.kinds:
        compare(name, chosen)
