"""Our training beside the peers', on MNIST. Run it on an idle machine, with the `benchmark` extra installed."""

import argparse
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import epoch_seconds, peer, run, save_mnist, spread
from results import record

ROWS = 70_000
TURNS = 2
PLAIN = [
    "preprocess=[]",
    "model.decoder.output=linear",
    "model.prior={use: gmm, start: kmeans, tries: 1}",
    "stages={pretrain: {use: autoencoder, epochs: 4}, start: {init: [prior]}}",
    "evaluate=[]",
    "report=false",
]


def autoencoder(folder: Path, python: str) -> None:
    """Compare identical training in turns: one run on all cores, then two at a time on half of them each."""
    rows, half = save_mnist(folder), {"OMP_NUM_THREADS": str((os.cpu_count() or 2) // 2)}

    def ours(name: str, *settings: str, repeats: int = 1) -> float:
        run("dac_mnist", folder / name, "--data", rows, "--repeats", repeats, settings=[*PLAIN, *settings])
        return sum(ROWS / epoch_seconds(folder / name, "pretrain", repeat + 1) for repeat in range(repeats))

    def theirs(runs: int, **environment: str) -> float:
        with ThreadPoolExecutor() as pool:
            return sum(
                pool.map(lambda _: ROWS / peer(python, "autoencoder", rows, **environment)["epoch"], range(runs))
            )

    alone = [(ours(f"one{turn}", "precision=float32"), theirs(1)) for turn in range(TURNS)]
    paired = [(ours(f"two{turn}", "precision=float32", repeats=2), theirs(2, **half)) for turn in range(TURNS)]
    for what, turns in ("one run on all cores", alone), ("two runs on half each, in total", paired):
        rates = {
            side: spread(own, digits=0)
            for side, own in zip(("dcluster", "ClustPy"), zip(*turns, strict=True), strict=True)
        }
        record("throughput", {"rows a second": what, **rates, "ratio": spread(own / other for own, other in turns)})
    record(
        "throughput",
        {"rows a second": "one run in mixed precision", "dcluster": f"{ours('mixed', 'precision=mixed'):.0f}"},
    )


def rbm(folder: Path, python: str) -> None:
    """Compare seconds per epoch of a 784 x 500 RBM in batches of 100, on the same float32 rows."""
    rows = save_mnist(folder)
    for name, persistent in ("CD-1", "false"), ("persistent CD", "true"):
        settings = [
            "model={encoder: {use: mlp, hidden: [], latent: 500, code_activation: sigmoid}, prior: gmm}",
            "model.prior={use: gmm, start: kmeans, tries: 1, covariance: tied}",
            f"stages={{rbm: {{use: rbm_stack, epochs: 6, persistent: {persistent}}}, start: {{init: [prior]}}}}",
            "preprocess=[]",
            "evaluate=[]",
        ]
        run("dac_mnist", folder / name, "--data", rows, settings=settings)
        record(
            "rbm", {"RBM": f"dcluster, {name}", "seconds an epoch": f"{epoch_seconds(folder / name, 'rbm.layer1'):.1f}"}
        )
    for name in "scikit_learn", "learnergy":
        record("rbm", {"RBM": name, "seconds an epoch": f"{peer(python, name, rows)['epoch']:.1f}"})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comparison", choices=["autoencoder", "rbm"])
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter that has the peers, if not this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"autoencoder": autoencoder, "rbm": rbm}[options.comparison](Path(scratch), options.peer_python)
