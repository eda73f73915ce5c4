"""Our training beside the peers', on MNIST. Run it on an idle machine, with the `benchmark` extra installed."""

import argparse
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import epoch_seconds, peer, run, save_mnist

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
    for turn in range(TURNS):
        run("dac_mnist", one := folder / f"one{turn}", "--data", rows, settings=[*PLAIN, "precision=float32"])
        ours, theirs = ROWS / epoch_seconds(one, "pretrain"), ROWS / peer(python, "autoencoder", rows)["epoch"]
        print(f"One run, rows/s: ours {ours:,.0f}, ClustPy {theirs:,.0f}: {ours / theirs:.2f} times", flush=True)
        run(
            "dac_mnist",
            two := folder / f"two{turn}",
            "--data",
            rows,
            settings=[*PLAIN, "precision=float32", "repeats=2"],
        )
        ours = sum(ROWS / epoch_seconds(two, "pretrain", repeat) for repeat in (1, 2))
        with ThreadPoolExecutor() as pool:
            theirs = sum(pool.map(lambda _: ROWS / peer(python, "autoencoder", rows, **half)["epoch"], range(2)))
        print(f"Two runs, rows/s: ours {ours:,.0f}, ClustPy {theirs:,.0f}: {ours / theirs:.2f} times", flush=True)
    run("dac_mnist", folder / "mixed", "--data", rows, settings=[*PLAIN, "precision=mixed"])
    print(f"One run in mixed precision, rows/s: ours {ROWS / epoch_seconds(folder / 'mixed', 'pretrain'):,.0f}")


def dec(folder: Path, python: str) -> None:
    """Time ClustPy's default DEC, which the recipes' whole commands are compared with."""
    print("ClustPy's DEC, scaled from a few epochs:", peer(python, "clustpy", save_mnist(folder)))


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
        print(f"ours, {name}: {epoch_seconds(folder / name, 'rbm.layer1'):.2f} s per epoch")
    for name in "scikit_learn", "learnergy":
        print(f"{name}: {peer(python, name, rows)['epoch']:.2f} s per epoch")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comparison", choices=["autoencoder", "dec", "rbm"])
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter that has the peers, if not this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"autoencoder": autoencoder, "dec": dec, "rbm": rbm}[options.comparison](Path(scratch), options.peer_python)
