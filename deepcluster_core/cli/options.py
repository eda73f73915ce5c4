"""The options that several verbs share."""

from typing import Annotated

from typer import Argument, Option

from deepcluster_core.recipe.overrides import Override

RecipeName = Annotated[str, Argument(help="A recipe's file, or the name of an installed one.", show_default=False)]
Data = Annotated[
    str | None, Option(metavar="PATH", help="Data in place of the recipe's: a path, or a data set's name.")
]
Clusters = Annotated[int | None, Option("--clusters", "-k", help="The number of clusters.")]
Label = Annotated[str | None, Option(metavar="COLUMN", help="The column of labels: its name, or its position from 0.")]
Id = Annotated[
    str | None, Option("--id", metavar="COLUMN", help="The column of ids: its name, or its position from 0.")
]
Seed = Annotated[int | None, Option(help="The seed of everything random.")]
Repeats = Annotated[int | None, Option(help="Train this many times from different weights, and combine the results.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY.PATH=VALUE", help="Change a recipe key. Repeatable.")
]


def column_overrides(label: str | None, id_column: str | None, prefix: str = "") -> list[Override]:
    """Turn `--label` and `--id` into options of the source."""
    given = {key: value for key, value in {"label": label, "id": id_column}.items() if value is not None}
    return [
        Override(prefix + key, int(value) if value.removeprefix("-").isdecimal() else value, f"--{key}")
        for key, value in given.items()
    ]


def overrides(
    label: str | None, id_column: str | None, settings: list[str] | None, **numbers: int | None
) -> list[Override]:
    """Turn the shared options into changes to the recipe."""
    return [
        *(Override.parse(text) for text in settings or ()),
        *(Override(key, value, f"--{key}") for key, value in numbers.items() if value is not None),
        *column_overrides(label, id_column, "data."),
    ]
