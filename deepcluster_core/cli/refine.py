"""`dcluster refine`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

from deepcluster_core.cli import options
from deepcluster_core.cli.run import print_results
from deepcluster_core.errors import InputError
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.refine import refine_run
from deepcluster_core.training.edits import Edits


def refine(
    run: options.FinishedRun,
    out: Annotated[Path | None, Option(metavar="DIR", help="The new run. Default: a new folder under runs/.")] = None,
    merge: Annotated[list[str] | None, Option(metavar="A,B", help="Make one cluster of these. Repeatable.")] = None,
    split: Annotated[
        list[str] | None, Option(metavar="A[:PARTS]", help="Split a cluster in two, or into PARTS. Repeatable.")
    ] = None,
    name: Annotated[list[str] | None, Option(metavar="A=NAME", help="Name a cluster. Repeatable.")] = None,
    clusters: Annotated[
        str | None, Option("--clusters", "-k", metavar="K", help="Another number of clusters, 'auto', or a range.")
    ] = None,
    hints: options.Hints = None,
    data: options.MovedData = None,
) -> None:
    """Merge, split or name a run's clusters, change their number, or give hints. The result is a new run."""
    merges = [_parts(text, r"\d+(?:\s*,\s*\d+)+", "--merge", "2,3")[0].split(",") for text in merge or ()]
    splits = [_parts(text, r"(\d+)(?::(\d+))?", "--split", "0, or 0:3 for three parts") for text in split or ()]
    names = [_parts(text, r"(?s)(\d+)\s*=(.*)", "--name", "1=Students") for text in name or ()]
    for option, found in ("--split", splits), ("--name", names):
        if len({int(one[1]) for one in found}) < len(found):
            raise InputError(f"{option} is given twice for one cluster.")

    edits = Edits(
        merges=[[int(cluster) for cluster in merged] for merged in merges],
        splits={int(found[1]): int(found[2] or 2) for found in splits},
        names={int(found[1]): found[2] for found in names},
        clusters=None if clusters is None else options.typed(clusters),
        has_hints=hints is not None,
    )
    print_results(refine_run(run, edits, hints, out, data, installed()), refined=not edits.start_again)


def _parts(text: str, pattern: str, option: str, example: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, text.strip()):
        return found
    raise InputError(f"{option} takes clusters by their numbers, as in {option} {example}, not '{text}'.")
