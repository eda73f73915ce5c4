"""The published methods, by `dcluster sweep`: as our recipes have them, or as their papers do.

With --singly it also times each run as a command of its own, so the machine should be idle.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from common import dcluster, spread
from labelled import DATA, pendigits
from results import record

FOUR = ["dec_mnist", "idec_mnist", "dcn_mnist", "vade_mnist"]
PUBLISHED = {"DEC": 84.30, "DCN": 83, "VaDE": 94.06, "DAC": 94.08}


def paths(names: list[str], folder: Path) -> list[object]:
    """Return what --data takes for each set."""
    np.savez(folder / "pendigits.npz", **dict(zip("xy", pendigits(), strict=True)))
    files = {"pendigits": folder / "pendigits.npz", "usps": DATA / "usps/usps.h5"}
    return [files.get(name, name) for name in names]


def compare(options: argparse.Namespace) -> float:
    """Record a row for each method, and return the sweep's seconds."""
    methods = ["--cases=papers"] if options.papers else options.recipes
    data = [f"--data={path}" for path in paths(options.sets, options.out)]
    place = "--jobs", options.jobs, "--out", options.out / "sweep", "--resume"
    seconds = dcluster("sweep", *methods, *data, "-kclasses", "--seeds", options.seeds, *place)

    runs = pd.read_csv(options.out / "sweep/sweep.csv")
    runs["data"] = runs.get("data", options.sets[0])
    runs["method"] = runs["case"] if options.papers else runs.get("recipe", options.recipes[0])
    for method, own in runs.groupby("method", sort=False):
        cells = {name: spread(some["accuracy"], 100, 1) for name, some in own.groupby("data", sort=False)}
        if options.papers:
            record("papers", {"method": method, **cells, "mnist, published": PUBLISHED.get(method, "")})
        else:
            record("methods", {"recipe": f"`{method}`", **cells})
    return seconds


def singly(options: argparse.Namespace) -> float:
    """Return the seconds of the runs with the first seed, one command after the other."""
    runs = [(recipe, path) for recipe in options.recipes for path in paths(options.sets, options.out)]
    return sum(
        dcluster("run", recipe, "--data", path, "-kclasses", "--out", options.out / f"single-{number}")
        for number, (recipe, path) in enumerate(runs)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=["digits", "pendigits", "usps", "mnist"])
    parser.add_argument("--recipes", nargs="+", default=FOUR)
    parser.add_argument("--papers", action="store_true", help="run the cases 'papers' in place of the recipes")
    parser.add_argument("--singly", action="store_true")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the runs")
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 0")
    parser.add_argument("--jobs", type=int, default=2)
    chosen = parser.parse_args()
    chosen.out.mkdir(parents=True, exist_ok=True)

    swept = compare(chosen)
    if chosen.singly:
        alone = singly(chosen) * chosen.seeds
        runs = f"{len(chosen.recipes)} recipes x {len(chosen.sets)} sets x {chosen.seeds} seeds, `--jobs {chosen.jobs}`"
        record(
            "sweep",
            {"runs": runs, "sweep, s": f"{swept:.0f}", "singly, s": f"{alone:.0f}", "share": f"{swept / alone:.2f}"},
        )
