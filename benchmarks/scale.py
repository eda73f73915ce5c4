"""Time and memory on large generated .npy files. It reads /proc, so it needs Linux; and 17 GB of temporary space."""

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from common import command, save_blobs
from results import record

NETWORK = [
    "run",
    "dac_digits",
    "--set=stages.pretrain.epochs=1",
    "--set=stages.cluster.epochs=1",
    "--set=preprocess=[standardise]",
    "--data",
]
# Rows, columns, whether the columns have different units, and the command up to its data.
CASES = {
    "100k": (100_000, 64, False, ["fit"]),
    "300k": (300_000, 64, False, ["fit"]),
    "1m": (1_000_000, 64, False, ["fit"]),
    "1m_table": (1_000_000, 64, True, ["fit"]),
    "3m": (3_000_000, 64, False, ["fit"]),
    "4gb_tall": (16_000_000, 64, False, ["fit"]),
    "4gb_wide": (1_000_000, 1_024, False, ["fit"]),
    "4gb_network": (1_000_000, 1_024, False, NETWORK),
}


def watched(title: str, *arguments: object) -> dict[str, str]:
    """Run the command. Return its seconds, and its peak of anonymous memory, which leaves out mapped files' pages."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log, subprocess.Popen(command(*arguments), stdout=log, stderr=log) as running:
        while running.poll() is None:
            sizes = re.findall(r"RssAnon:\s+(\d+)", Path(f"/proc/{running.pid}/status").read_text())
            peak = max([peak, *map(int, sizes)])
            time.sleep(0.02)
        if running.returncode:
            log.seek(0)
            raise RuntimeError(log.read().decode()[-2000:])
    return {f"{title}, s": f"{time.perf_counter() - started:.0f}", f"{title}, GiB": f"{peak / 2**20:.2f}"}


def measure(name: str, folder: Path) -> None:
    """Record a case."""
    from sklearn.metrics import adjusted_rand_score

    rows, columns, units, verb = CASES[name]
    groups = save_blobs(data := folder / "x.npy", rows, columns, units)
    trained = watched("fit", *verb, data, "-k", groups.max() + 1, "--out", folder / "run")
    predicted = watched("predict", "predict", folder / "run", data, "--out", folder / "new.csv")
    assert (folder / "new.csv").read_bytes() == (folder / "run/assignments.csv").read_bytes()
    assert json.loads((folder / "run/metrics.json").read_text())["rows"] == rows
    found = np.loadtxt(folder / "new.csv", delimiter=",", skiprows=1, usecols=1)
    cells = {"case": f"`{name}`", "rows": f"{rows:,} x {columns:,}", "ARI": f"{adjusted_rand_score(groups, found):.3f}"}
    record("scale", cells | trained | predicted)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    for case in parser.parse_args().cases:
        with tempfile.TemporaryDirectory() as scratch:
            measure(case, Path(scratch))
