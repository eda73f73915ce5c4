"""Kill runs at random moments, resume them, and compare with unbroken runs. Exits with 1 if any differs."""

import argparse
import filecmp
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from common import command, dcluster

# On the bundled digits, with stages long enough to be killed between their checkpoints. The numbers are of kills.
CASES = {
    "DAC": (7, ["dac_digits", "--set=stages.pretrain.min_steps=12000"]),
    "DBN": (7, ["dbn_mnist", "--data=digits", "--set=stages.finetune.min_steps=4000"]),
    "ensemble": (6, ["dac_digits", "--repeats=3", "--jobs=2"]),
}
COMPARED = ["assignments.csv", "embeddings.npy"]


def left_behind(out: Path) -> str:
    """Describe how far a killed run had come."""
    pieces = sorted(f"{path.parent.name}/{path.stem}" for path in out.glob("checkpoint/*/*/*.npz"))
    return " ".join(pieces) + " and the model" * (out / "model").exists() or "no checkpoint"


def check(name: str, folder: Path, rng: random.Random) -> bool:
    """Kill a new run each time, at a moment between its start and its end."""
    kills, arguments = CASES[name]
    seconds, verdicts = dcluster("run", *arguments, "--out", folder / name), list[bool]()
    while len(verdicts) < kills:
        out, moment = Path(tempfile.mkdtemp(dir=folder)), rng.uniform(0, seconds)
        try:
            subprocess.run(command("run", *arguments, "--out", out), capture_output=True, timeout=moment, check=True)
            continue  # it finished first
        except subprocess.TimeoutExpired:  # and was sent SIGKILL
            state = left_behind(out)
        rest = dcluster("run", *arguments, "--out", out, "--resume")
        verdicts.append(filecmp.cmpfiles(folder / name, out, COMPARED, shallow=False)[0] == COMPARED)
        verdict = "same" if verdicts[-1] else "DIFFERENT"
        print(
            f"{name}: {verdict}. Killed at {moment:.1f} of {seconds:.0f} s, {rest:.0f} s more, from {state}", flush=True
        )
    return all(verdicts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        verdicts = [check(name, Path(scratch), random.Random(f"{options.seed}{name}")) for name in options.cases]
    sys.exit(0 if all(verdicts) else 1)
