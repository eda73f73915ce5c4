"""Benchmarks record their figures here, with the commit. Run this file to put them into docs/results.md.

A table stands in that page between `<!-- NAME -->` and `<!-- end -->`, and its figures in results/NAME.json.
"""

import json
import re
import subprocess
from pathlib import Path

FOLDER = Path(__file__).with_name("results")
PAGE = FOLDER.parents[1] / "docs/results.md"
PLACE = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def record(table: str, cells: dict[str, object]) -> None:
    """Print a row, and keep it. Its first cell names it. Cells that were not measured this time stay as they were."""
    from filelock import FileLock

    written = {column: str(cell) for column, cell in cells.items()}
    print(f"{table}: " + "; ".join(f"{column}: {cell}" for column, cell in written.items()), flush=True)
    path, name = FOLDER / f"{table}.json", next(iter(written.values()))
    with FileLock(FOLDER / ".lock"):
        rows = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        rows[name] = {"commit": _commit(), "cells": rows.get(name, {}).get("cells", {}) | written}
        path.write_text(json.dumps(rows, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def page() -> str:
    """Return the page, with its tables made anew."""
    return PLACE.sub(lambda found: f"{found[1]}\n{_table(found[2])}\n\n{found[3]}", PAGE.read_text(encoding="utf-8"))


def _table(name: str) -> str:
    """Rows of several commits each say theirs."""
    rows = list(json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8")).values())
    commits = {row["commit"] for row in rows}
    every = [row["cells"] | ({"commit": row["commit"]} if len(commits) > 1 else {}) for row in rows]
    header = sorted(dict.fromkeys(column for cells in every for column in cells), key=lambda column: column == "commit")
    lines = [header, ["---"] * len(header), *([cells.get(column, "") for column in header] for cells in every)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return table if len(commits) > 1 else f"{table}\n\nMeasured at {commits.pop()}."


def _commit() -> str:
    """Name the last commit that changed the product. A + says that there are changes beyond it."""

    def git(*arguments: str) -> str:
        command = ["git", *arguments, "--", "deepcluster_core", "plugins", "recipes"]
        return subprocess.run(command, cwd=FOLDER.parents[1], capture_output=True, text=True).stdout.strip()

    return (git("log", "-1", "--format=%h") or "unknown") + ("+" if git("status", "--porcelain") else "")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
