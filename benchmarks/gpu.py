"""Check that dcluster trains correctly on this machine's GPU, and time it. Exits with 1 if a check fails.

It needs only dcluster and a backend with CUDA. The MNIST part is skipped if the data cannot be had,
and the comparison with ClustPy without --peer-python.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from common import dcluster, epoch_seconds, peer, run, save_mnist
from speed import PLAIN, ROWS

ON_THE_CPU = {"CUDA_VISIBLE_DEVICES": "", "JAX_PLATFORMS": "cpu"}


def check(what: str, holds: bool) -> bool:
    """Print a verdict."""
    print(f"{'ok  ' if holds else 'FAIL'} {what}", flush=True)
    return holds


def clusters(file: Path) -> np.ndarray:
    """Read a file of assignments."""
    return np.loadtxt(file, delimiter=",", skiprows=1, usecols=1)


def main(folder: Path, peers: str | None) -> bool:
    """Run every check, and return whether all hold."""
    digits = run("dac_digits", folder / "digits")
    if not check(
        f"{digits['backend']} trains on a GPU: it took {digits['device']}", digits["device"].startswith("GPU")
    ):
        return False
    dcluster("predict", folder / "digits", "digits", "--out", folder / "cpu.csv", **ON_THE_CPU)
    same = np.mean(clusters(folder / "cpu.csv") == clusters(folder / "digits" / "assignments.csv"))
    verdicts = [
        check(f"dac_digits: {digits['accuracy']:.2%} in {digits['wall']:.0f} s", digits["accuracy"] >= 0.82),
        check(f"the CPU gives {same:.2%} of the GPU's assignments", same >= 0.999),
    ]
    try:
        dac = run("dac_mnist", folder / "dac")
    except RuntimeError as error:
        if "download failed" not in str(error):
            raise
        print("skip MNIST: it is not cached, and cannot be downloaded")
        return all(verdicts)
    dbn = run("dbn_mnist", folder / "dbn")
    verdicts += [
        check(f"dac_mnist: {dac['accuracy']:.2%} in {dac['wall']:.0f} s", dac["accuracy"] >= 0.93),
        check(f"dbn_mnist: {dbn['test_error']:.2%} test error in {dbn['wall']:.0f} s", dbn["test_error"] <= 0.014),
    ]
    for name, stage in ("dac", "pretrain"), ("dac", "cluster"), ("dbn", "pretrain.layer1"), ("dbn", "finetune"):
        print(f"     {name}_mnist, {stage}: {epoch_seconds(folder / name, stage):.3f} s per epoch")
    best = run("contrastive_best_mnist", folder / "best")
    voted = run("dac_ensemble_mnist", folder / "ensemble", "--jobs", 10)
    verdicts += [
        check(f"contrastive_best_mnist: {best['accuracy']:.2%} in {best['wall']:.0f} s", best["accuracy"] >= 0.985),
        check(f"dac_ensemble_mnist: {voted['accuracy']:.2%} in {voted['wall']:.0f} s", voted["accuracy"] >= 0.94),
    ]
    run("dac_mnist", folder / "plain", "--data", rows := save_mnist(folder), settings=[*PLAIN, "precision=float32"])
    print(f"     autoencoder, rows/s: ours {ROWS / epoch_seconds(folder / 'plain', 'pretrain'):,.0f}")
    if peers:
        print(f"     autoencoder, rows/s: ClustPy {ROWS / peer(peers, 'autoencoder', rows)['epoch']:,.0f}")
    return all(verdicts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", help="of another venv with ClustPy, whose torch would replace our cuDNN")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch), parser.parse_args().peer_python) else 1)
