"""Our training beside the peers', on MNIST. Run it on an idle machine, with the `benchmark` extra installed."""

import argparse
import sys
import tempfile
from pathlib import Path

from common import epoch_seconds, peer, run, save_mnist

ROWS = 70_000


def clustpy(folder: Path, python: str) -> None:
    """Compare identical autoencoder training, and then the whole of dac_mnist with ClustPy's default DEC."""
    theirs = peer(python, "clustpy", save_mnist(folder))
    plain = ["stages.pretrain={use: autoencoder, epochs: 4}", "stages.cluster={init: [prior]}", "evaluate=[]"]
    run("dac_mnist", folder / "plain", settings=[*plain, "precision=float32"])
    epoch = epoch_seconds(folder / "plain", "pretrain")
    print(f"Autoencoder rows/s: ours {ROWS / epoch:,.0f}, ClustPy {ROWS / theirs['pretraining']:,.0f}")
    print("ClustPy's DEC, scaled from a few epochs:", {name: round(value, 2) for name, value in theirs.items()})
    ours = run("dac_mnist", folder / "dac")
    share = ours["wall"] / theirs["whole"]
    print(f"dac_mnist: {ours['wall']:.0f} s, {share:.3f} of DEC's time, accuracy {ours['accuracy']:.2%}")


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
    parser.add_argument("comparison", choices=["clustpy", "rbm"])
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter that has the peers, if not this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"clustpy": clustpy, "rbm": rbm}[options.comparison](Path(scratch), options.peer_python)
