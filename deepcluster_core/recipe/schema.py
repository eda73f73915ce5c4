"""The keys of a recipe."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from deepcluster_core.data.labels import MinusOne
from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.evaluator import Bounds, Evaluator
from deepcluster_core.interfaces.keras_file import is_keras_model
from deepcluster_core.interfaces.options import Location, Options
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.source import Source
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.interfaces.stage import PlainStage, Pretrainer
from deepcluster_core.interfaces.transform import Transform
from deepcluster_core.recipe.document import Document
from deepcluster_core.recipe.placement import Placed
from deepcluster_core.registry.catalogue import Registry

VERSION = 1


class Split(Options):
    """How a classifier divides its rows."""

    name = "split"

    validation: float = Field(default=0.1, gt=0, lt=1)
    """The share of each class that decides early stopping."""
    test: float = Field(default=0.2, ge=0, lt=1)
    """The share of each class that is only scored. A data set's own test split takes its place."""
    own_test: bool = True
    """Use the data set's own test split, if it has one."""
    labelled: int | None = Field(default=None, ge=2)
    """Keep only this many training labels. The other training rows still serve pretraining."""


class DataOnly(Options):
    """A recipe's `data`, for reading rows before there is a recipe or without one."""

    name = "command"

    data: Source


class Recipe(Options):
    """A method, its data and its settings. With a `split` it is a classifier, and otherwise a clustering."""

    name = "recipe"

    version: Literal[1]
    """The version of the recipe format."""
    data: Source | None = None
    """A data set's name, a path relative to the recipe, or `{path: ..., option: ...}`. `--data` sets it."""
    clusters: (
        Annotated[int, Field(ge=1, le=1_000)] | Annotated[str, Field(pattern=r"^(auto|classes|\d+\.\.\d+)$")] | None
    ) = None
    """The number of clusters, 'auto', a range such as 4..8, or 'classes' for as many as the labels have."""
    min_size: int = Field(default=1, ge=1)
    """The fewest rows that a cluster may have. A smaller one joins its nearest."""
    hints: str | None = None
    """A table of `id,label` for a few rows, or of `id,other,same` for pairs. The path is relative to the recipe."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """The seed of everything random."""
    repeats: int = Field(default=1, ge=1, le=100)
    """Train this many times from different weights, and combine the results."""
    precision: Literal["float32", "mixed"] = "float32"
    """'mixed' trains dense layers in bfloat16, where the device has it. Weights and assignments stay float32."""
    split: Split | None = None
    """Makes the recipe a classifier. Only then may it train on labels."""
    minus_one: MinusOne = "auto"
    """Whether the label -1 is a class, or marks a row without a label."""
    preprocess: list[Transform] = []
    """Fitted in order on the training rows, and saved with the model."""
    distinct: bool = False
    """Train a clustering on one copy of each preprocessed row. The prior gives repeats only a little more weight."""
    model: dict[str, Part] = Field(min_length=1, max_length=32)
    """Parts, under names of your choice. Exactly one is an encoder."""
    assign: str | None = None
    """The prior or head that gives the result. The default is the only one that can."""
    stages: dict[str, Pretrainer] = Field(min_length=1)
    """What to train, in order, under names of your choice. It may also be a list, whose entries have a `name`."""
    candidates: dict[str, dict[str, Any]] = Field(default={}, max_length=100)
    """Variants to train and compare without labels: a name for each, with settings as for `--set`. The best is kept."""
    evaluate: list[Evaluator] = []
    """Evaluators, besides the standard ones."""
    score_every: int | None = Field(default=None, ge=1)
    """Add the scores against the labels to `history.csv` every so many epochs. They never steer the run."""
    report: bool = True
    """Write report.html, with the evaluators that are standard for it."""

    @field_validator("clusters", mode="wrap")
    @classmethod
    def _one_message(cls, value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            clusters = handler(value)
        except ValueError:
            raise ValueError(
                f"should be a whole number up to 1,000, 'auto', 'classes' or a range such as 4..8, not {value!r}."
            ) from None
        if isinstance(clusters, str) and ".." in clusters:
            fewest, most = map(int, clusters.split(".."))
            if not 2 <= fewest <= most <= 1_000:
                raise ValueError(f"a range has to rise, and to lie within 2..1000, unlike {clusters}.")
        return clusters

    @field_validator("model", mode="before")
    @classmethod
    def _keras_models(cls, parts: Any, info: ValidationInfo) -> Any:
        """A Keras model or file stands for the part that wraps one, of the kind that its key names."""
        if not (isinstance(parts, dict) and info.context):
            return parts
        wrappers = {spec.kind: spec for spec in info.context.standard(Part, "keras")}
        return {
            name: {"use": wrappers[name], "model": part} if name in wrappers and is_keras_model(part) else part
            for name, part in parts.items()
        }

    @field_validator("candidates", mode="before")
    @classmethod
    def _named_settings(cls, candidates: Any) -> Any:
        if not (isinstance(candidates, dict) and all(isinstance(one, dict) for one in candidates.values())):
            raise ValueError("give each a name and its settings, as in {two: {clusters: 2}, three: {clusters: 3}}.")
        return candidates

    @field_validator("version", mode="before")
    @classmethod
    def _not_from_the_future(cls, version: Any) -> Any:
        if isinstance(version, int) and version > VERSION:
            raise ValueError(f"this dcluster reads recipes up to version {VERSION}. Upgrade it.")
        return version

    @property
    def task(self) -> str:
        """Either "classifier" or "clustering"."""
        return "classifier" if self.split else "clustering"

    @property
    def bounds(self) -> Bounds | None:
        """What a counter may choose, if the number of clusters is left to one."""
        if not isinstance(self.clusters, str) or self.clusters == "classes":
            return None
        if self.clusters == "auto":
            return Bounds(smallest=self.min_size)
        fewest, most = map(int, self.clusters.split(".."))
        return Bounds(fewest, most, self.min_size)

    @property
    def kinds(self) -> dict[str, str]:
        """Each part's kind."""
        return {name: part.kind for name, part in self.model.items()}

    @property
    def needs_keras(self) -> bool:
        """Whether training it imports Keras and a backend."""
        in_model = any(part.needs_keras() for part in self.model.values())
        return in_model or any(stage.needs_keras() for stage in self.stages.values())

    @property
    def earlier_runs(self) -> set[str]:
        """The folders that its stages start from."""
        return {stage.start_from.run for stage in self.stages.values() if stage.start_from}

    def evaluators[E: Evaluator](self, kind: type[E]) -> list[E]:
        """Return the evaluators that can do more than score, such as combine repeats."""
        return [evaluator for evaluator in self.evaluate if isinstance(evaluator, kind)]

    def components(self) -> Iterator[tuple[Location, Spec]]:
        """Yield every component but the source, with its place in the recipe."""
        return ((placed.location, placed.spec) for placed in self.placed())

    def placed(self) -> Iterator[Placed]:
        """Yield those components with the parts that each means."""
        for index, transform in enumerate(self.preprocess):
            yield Placed(("preprocess", index), transform, self.kinds)
        for name, part in self.model.items():
            yield Placed(("model", name), part, self.kinds)
        for name in self.stages:
            yield from self.placed_in(name)
        for index, evaluator in enumerate(self.evaluate):
            yield Placed(("evaluate", index), evaluator, self.kinds)

    def placed_in(self, name: str) -> Iterator[Placed]:
        """Yield one entry of `stages`, and then the components inside it."""
        entry = self.stages[name]
        stage = Placed(("stages", name), entry, self.kinds)
        updates = entry.updates if isinstance(entry, PlainStage) else {}
        in_updates = {id(spec) for update in updates.values() for spec in update.components()}
        yield from (stage.inner(spec) for spec in entry.components() if id(spec) not in in_updates)
        for key, update in updates.items():
            placed = stage.inner(update, "updates", key)
            yield from (placed.inner(spec) for spec in update.components())


def with_clusters(recipe: Recipe, clusters: int | str) -> Recipe:
    """Return a clustering's recipe with another number of clusters."""
    try:
        changed = Recipe.model_validate(dict(recipe) | {"clusters": clusters})
    except ValidationError as error:
        raise InputError(f"The number of clusters: {error.errors()[0]['msg']}") from None
    if clusters == 1:
        raise InputError("A clustering needs 2 clusters or more.")
    return changed


def plain(options: Options) -> dict[str, Any]:
    """Return a recipe or a component as plain data, with every default filled in."""
    return options.model_dump(mode="json", serialize_as_any=True)


def validated[T: Options](options: type[T], document: Document, registry: Registry) -> T:
    """Turn a document into options, or raise its problems."""
    try:
        result = options.model_validate(document.data, context=registry)
    except ValidationError as error:
        for detail in error.errors():
            document.complain(detail["loc"], detail["msg"])
    document.raise_problems()
    return result
