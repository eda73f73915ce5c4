"""How well candidates are chosen without labels, on the tables in $DCLUSTER_DATA/suite."""

import argparse
import logging
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from common import spread
from deepcluster_core import DeepClusterer
from labelled import DATA

MOST_ROWS = 2_000
NUMBERS = {str(count): {"clusters": count} for count in (2, 3, 4, 5, 6, 8, 10, 14, 20)}
MODELS = {
    "default": {},
    "ranges": {"preprocess": ["columns", "unit_range", {"use": "pca", "components": 300}]},
    "directions": {"preprocess": ["columns", {"use": "pca", "components": 300}, "unit_length"]},
    "full covariances": {"preprocess": ["columns", {"use": "pca", "components": 20}], "model.prior": "gmm"},
}


def scores(table: pd.DataFrame, seed: int) -> dict[str, float]:
    """Return the adjusted Rand index of each way to cluster a table."""
    rows, classes = table.drop(columns="label"), table["label"].nunique()

    def score(clusters: int | None, **settings: Any) -> float:
        model = DeepClusterer(clusters, recipe="default_table", settings=settings, random_state=seed)
        return adjusted_rand_score(table["label"], model.fit_predict(rows))

    return {
        "the number of classes": score(classes),
        "the same, with four candidate models": score(classes, candidates=MODELS),
        "`-k auto`": score(None),
        "nine candidate numbers": score(None, candidates=NUMBERS),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 0")
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    tables = [pd.read_csv(file) for file in sorted(DATA.glob("suite/tables/*.csv.gz"))]
    tables = [table.sample(min(len(table), MOST_ROWS), random_state=0).sort_index() for table in tables]
    by_seed = [pd.DataFrame([scores(table, seed) for table in tables]) for seed in range(parser.parse_args().seeds)]
    print(f"| `default_table` with | mean ARI of {len(tables)} tables |\n|---|---|")
    for way in by_seed[0]:
        print(f"| {way} | {spread([np.mean(found[way]) for found in by_seed], digits=3)} |")
