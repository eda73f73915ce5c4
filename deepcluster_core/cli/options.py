"""The options that several verbs share. A verb that takes one of these classes gets its fields as options."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deepcluster_core.recipe.overrides import Override

RecipeName = Annotated[str, Argument(help="A recipe's file, or the name of an installed one.", show_default=False)]
Data = Annotated[
    str | None, Option(metavar="PATH", help="Data in place of the recipe's: a path, or a data set's name.")
]
FinishedRun = Annotated[Path, Argument(help="The folder of a finished run.", show_default=False)]
MovedData = Annotated[str | None, Option(metavar="PATH", help="Where the run's data is, if it has moved.")]
Hints = Annotated[
    Path | None, Option(metavar="FILE", help="A table of id,label for a few rows, or of id,other,same for pairs.")
]
BY_NAME_OR_PLACE = "its name, or its position from 0."


@dataclass(frozen=True)
class Roles:
    """The columns that are not features."""

    label: Annotated[str | None, Option(metavar="COLUMN", help=f"The column of labels: {BY_NAME_OR_PLACE}")] = None
    id: Annotated[str | None, Option(metavar="COLUMN", help=f"The column of ids: {BY_NAME_OR_PLACE}")] = None
    set: Annotated[list[str] | None, Option(metavar="KEY.PATH=VALUE", help="Change a recipe key. Repeatable.")] = None

    def overrides(self) -> list[Override]:
        """Return the changes to the recipe."""
        return [*map(Override.parse, self.set or ()), *_given("data.", label=self.label, id=self.id)]


@dataclass(frozen=True)
class Changes(Roles):
    """What a command line may change in a recipe."""

    ignore: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="Keep a column out of the features; it still describes the clusters. Repeatable."
        ),
    ] = None
    clusters: Annotated[
        str | None,
        Option(
            "--clusters", "-k", metavar="K", help="The number of clusters, 'auto', a range such as 4..8, or 'classes'."
        ),
    ] = None
    min_size: Annotated[int | None, Option(metavar="ROWS", help="The fewest rows that a cluster may have.")] = None
    hints: Hints = None
    seed: Annotated[int | None, Option(help="The seed of everything random.")] = None
    repeats: Annotated[int | None, Option(help="Train this many times from different weights, and vote.")] = None
    score_every: Annotated[
        int | None, Option(metavar="EPOCHS", help="Add scores to history.csv this often. They never steer the run.")
    ] = None

    def overrides(self) -> list[Override]:
        """Return the changes to the recipe."""
        ignored = [Override("data.side", self.ignore, "--ignore")] if self.ignore else []
        given = _given(
            "", **{key: getattr(self, key) for key in ("clusters", "min_size", "seed", "repeats", "score_every")}
        )
        hints = [Override("hints", str(self.hints), "--hints")] if self.hints else []
        return [*super().overrides(), *ignored, *hints, *given]


@dataclass(frozen=True)
class Place:
    """Where the work is done and kept. None of it changes the recipe."""

    out: Annotated[Path | None, Option(metavar="DIR", help="The folder to write. Default: a new one under runs/.")] = (
        None
    )
    resume: Annotated[bool, Option("--resume", help="Go on with the unfinished work in --out.")] = False
    tensorboard: Annotated[bool, Option("--tensorboard", help="Log each epoch to the run's tensorboard/.")] = False
    jobs: Annotated[
        int | None,
        Option(min=1, help="Repeats, or a sweep's runs, at a time. Default: a repeat per core up to 4; one run."),
    ] = None
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Train on the workers of this Dask scheduler.")] = (
        None
    )


def _given(prefix: str, **values: str | int | None) -> list[Override]:
    return [
        Override(prefix + key, typed(value), f"--{key.replace('_', '-')}")
        for key, value in values.items()
        if value is not None
    ]


def typed(value: str | int) -> str | int:
    """Return a whole number as such."""
    is_whole_number = str(value).removeprefix("-").isdecimal()
    return int(value) if is_whole_number else value
