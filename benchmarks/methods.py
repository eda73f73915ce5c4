"""The table of methods in docs/results.md, on MNIST. Runs that are already in --out are not repeated.

The methods that pretrain as DAC does, in mixed precision, start from those repeats' pretrained weights, which gives
the result of running them whole. Their time includes that pretraining.
"""

import argparse
import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from common import run, spread


class Method(NamedTuple):
    recipe: str
    seeds: int
    published: str = ""
    shares_pretraining: bool = True
    settings: tuple[str, ...] = ()


ENSEMBLE = "dac_ensemble_mnist"
MIXED = ("precision=mixed",)
NO_ADVERSARY = (*MIXED, "stages.cluster.updates.autoencoder.losses.fool=0")
METHODS = {
    "DAC, convolutional": Method("dac_conv_mnist", 3, shares_pretraining=False),
    "DAC, adversary's weight 0": Method("dac_mnist", 3, settings=NO_ADVERSARY),
    "VaDE": Method("vade_mnist", 3, "94.06"),
    "DEC": Method("dec_mnist", 3, "84.30"),
    "IDEC": Method("idec_mnist", 3),
    "DCN": Method("dcn_mnist", 3, "83"),
    "JULE-style": Method("jule_mnist", 3, "96.4"),
    "CCNN-style": Method("ccnn_mnist", 3),
    "DEN": Method("den_mnist", 3),
    "GMM on pixels": Method("gmm_mnist", 1, "53.73", shares_pretraining=False),
}


def metrics(recipe: str, out: Path, settings: tuple[str, ...], jobs: int = 1) -> dict[str, Any]:
    """Run a recipe on one thread per repeat, unless that has been done."""
    if not (out / "metrics.json").exists():
        run(recipe, out, "--jobs", jobs, settings=("evaluate=[]", "report=false", *settings), OMP_NUM_THREADS="1")
    return json.loads((out / "metrics.json").read_text())


def line(name: str, repeats: list[dict[str, Any]], published: str, pretraining: float = 0) -> str:
    """Write a row of the table."""
    starts = [next(stage["accuracy"] for stage in one["stages"].values() if "accuracy" in stage) for one in repeats]
    seconds = statistics.median(sum(stage["seconds"] for stage in one["stages"].values()) for one in repeats)
    gain = min(one["accuracy"] - start for one, start in zip(repeats, starts, strict=True))
    cells = [
        name,
        len(repeats),
        f"{100 * statistics.median(starts):.2f}",
        spread((one["accuracy"] for one in repeats), 100),
        f"{100 * gain:+.2f}",
        f"{100 * statistics.median(one['nmi'] for one in repeats):.1f}",
        f"{seconds + pretraining:.0f}",
        published,
    ]
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", help="only these, besides the ensemble")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the runs")
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time; at most one per core")
    options = parser.parse_args()
    dac = metrics(ENSEMBLE, options.out / ENSEMBLE, (), options.jobs)
    mixed = metrics(ENSEMBLE, options.out / "mixed", MIXED, options.jobs)
    pretraining = statistics.median(one["stages"]["pretrain"]["seconds"] for one in mixed["repeats"])
    start = f"stages.pretrain={{start_from: {{run: {options.out / 'mixed'}, after: pretrain}}}}"

    def measure(name: str) -> str:
        method = METHODS[name]
        settings = (f"repeats={method.seeds}", *method.settings, *[start] * method.shares_pretraining)
        found = metrics(method.recipe, options.out / method.recipe, settings)
        return line(name, found.get("repeats", [found]), method.published, pretraining * method.shares_pretraining)

    print("| method | seeds | start | accuracy | least gain | NMI | seconds | published |\n" + "|---" * 8 + "|")
    voted = f"{100 * dac['accuracy']:.2f} | | {100 * dac['nmi']:.1f} | {dac['seconds']:.0f}"
    print(f"| DAC, ensemble of 10 | 1 | | {voted} | 96.50 |", line("DAC", dac["repeats"], "94.08"), sep="\n")
    print(line("DAC, mixed precision", mixed["repeats"], ""))
    with ThreadPoolExecutor(options.jobs) as pool:
        chosen = [name for name in METHODS if METHODS[name].recipe in options.recipes or not options.recipes]
        print(*pool.map(measure, chosen), sep="\n")
