"""Time `dcluster fit` on many texts, series and cells, and the backbones beside the libraries that they come from."""

import argparse
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from common import with_memory
from deepcluster_core import Transform
from deepcluster_plugins.backbones import Dinov2, SentenceEmbedding
from labelled import DATA
from results import record

GROUPS = 8


def short_texts(rows: int) -> list[str]:
    """Return English titles and snippets, numbered so that each has to be embedded."""
    names = "search_snippets", "googlenews_titles", "banking77"
    texts = pd.concat([pd.read_csv(DATA / f"suite/texts/{name}.csv.gz")["text"] for name in names])
    drawn = texts.dropna().sample(rows, replace=True, random_state=0)
    return [f"{text} {number}" for number, text in enumerate(drawn)]


def save_texts(folder: Path, rows: int) -> Path:
    """Write a table of them."""
    pd.DataFrame({"text": short_texts(rows)}).to_csv(folder / "texts.csv", index=False)
    return folder / "texts.csv"


def save_series(folder: Path, rows: int) -> Path:
    """Write noisy waves of 500 steps."""
    rng = np.random.default_rng(0)
    phases = np.linspace(0, 20, 500) * rng.integers(1, GROUPS + 1, (rows, 1)) + rng.uniform(0, 7, (rows, 1))
    np.save(folder / "series.npy", np.sin(phases) + rng.normal(0, 0.3, phases.shape))
    return folder / "series.npy"


def save_cells(folder: Path, rows: int) -> Path:
    """Write counts of 20,000 genes, of which a cell has about 1,500."""
    import anndata

    rng = np.random.default_rng(0)
    rates = rng.lognormal(-3.8, 1.7, 20_000) * rng.lognormal(0, 0.4, (GROUPS, 20_000))
    blocks = (rng.poisson(rates[rng.integers(GROUPS, size=500)]) for _ in range(rows // 500))
    x = sparse.vstack([sparse.csr_matrix(block, dtype=np.float32) for block in blocks])
    with pd.option_context("future.infer_string", False):  # which AnnData 0.12 cannot write
        anndata.AnnData(x).write_h5ad(folder / "cells.h5ad")
    return folder / "cells.h5ad"


def rows_per_second(transform: Transform, rows: Any) -> float:
    """Time a backbone, once it is loaded and warm."""
    state = transform.fit(rows, None)
    transform.apply(rows[:32], state)
    started = time.perf_counter()
    transform.apply(rows, state)
    return len(rows) / (time.perf_counter() - started)


def compare_embedding(python: str, folder: Path) -> None:
    """Print both sides' rates on the same rows."""
    texts, images = short_texts(3_000), np.load(DATA / "suite/images/cifar10.npz")["x"][:160]
    cases = ("texts", texts, SentenceEmbedding(), pd.DataFrame({"text": texts})), ("images", images, Dinov2(), images)
    for name, rows, transform, given in cases:
        np.save(folder / "rows.npy", rows)
        arguments = [python, str(Path(__file__).with_name("specialists.py")), "speed", name, str(folder / "rows.npy")]
        seconds = float(subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])
        rates = {"dcluster": f"{rows_per_second(transform, given):.1f}", "peer": f"{len(rows) / seconds:.1f}"}
        record("embedding", {"rows a second": name, **rates})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the data and the runs")
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter with sentence-transformers")
    options = parser.parse_args()
    options.out.mkdir(parents=True)
    for kind, save, most in (
        ("text", save_texts, 20_000),
        ("series", save_series, 20_000),
        ("counts", save_cells, 50_000),
    ):
        for rows in most // 4, most:
            fit = "fit", save(options.out, rows), "--kind", kind, "-k", GROUPS, "--out", options.out / f"{kind}-{rows}"
            seconds, memory = with_memory(*fit, DCLUSTER_CACHE="off")
            record(
                "kinds_speed", {"rows": f"{rows:,} of {kind}", "seconds": f"{seconds:.0f}", "peak GiB": f"{memory:.1f}"}
            )
    if options.peers:
        compare_embedding(options.peers, options.out)
