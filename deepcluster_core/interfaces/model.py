"""What components see at run time: the model's parts, a batch, and the context in which they are built."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from deepcluster_core.interfaces.spec import Tensor


def parts_of_kind(kinds: Mapping[str, str], kind: str, using: Collection[str] = ()) -> list[str]:
    """Return the names of the parts that a request for a kind may mean."""
    names = [name for name in kinds if kinds[name] == kind]
    return [name for name in names if name in using] or names


def inherited_using(kinds: Mapping[str, str], own: Collection[str], outer: Collection[str]) -> tuple[str, ...]:
    """Return a component's own `using`, and for other kinds of part that of the update or the stage around it."""
    own_kinds = {kinds.get(name) for name in own}
    return (*own, *(name for name in outer if kinds.get(name) not in own_kinds))


@dataclass(frozen=True)
class Model:
    """Named parts. `model["name"]` finds one by its name, and `model.prior` by its kind."""

    parts: dict[str, Any] = field(default_factory=dict)
    """Each part's layer, by its name in the recipe."""
    kinds: dict[str, str] = field(default_factory=dict)
    """Each part's kind, by its name."""
    using: Collection[str] = ()
    """The parts to prefer, where several are of one kind."""
    training: Collection[str] = ()
    """The parts that the current update trains. Calling one turns on its dropout and batch statistics.

    For any other method of a layer, pass `training=model.name_of(KIND) in model.training`.
    """
    generators: dict[str, np.random.Generator] = field(default_factory=dict)
    """The `context.rng` that each part was built with. A checkpoint keeps their state, as a part may draw later."""

    def __getitem__(self, name: str) -> Any:
        return _InTraining(self.parts[name]) if name in self.training else self.parts[name]

    def __getattr__(self, kind: str) -> Any:
        return self[self.name_of(kind)]

    def name_of(self, kind: str) -> str:
        """Return the name of the part of this kind."""
        names = [] if kind.startswith("_") else parts_of_kind(self.kinds, kind, self.using)
        if not names:
            raise AttributeError(f"the model has no {kind}")
        return names[0]

    def choosing(self, names: Collection[str]) -> Self:
        """Return a view that prefers these parts where several are of one kind."""
        return replace(self, using=inherited_using(self.kinds, names, self.using))

    @property
    def variables(self) -> list[Any]:
        """Every Keras variable of every part, with the random state."""
        return [variable for part in self.parts.values() for variable in part.variables]


@dataclass(frozen=True)
class _InTraining:
    layer: Any

    def __call__(self, *inputs: Tensor) -> Tensor:
        return self.layer(*inputs, training=True)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.layer, name)


@dataclass
class Batch:
    """The rows of one training step."""

    x: Tensor
    """The clean rows."""
    view: Tensor
    """The rows after the stage's augmentations. The encoder sees these."""
    columns: Mapping[str, Tensor]
    """These rows' entries of what losses return from `refresh`, and in a supervised stage their "label"."""
    seed: Any
    """The stage's `keras.random.SeedGenerator`."""
    rows: Callable[[Tensor], Tensor]
    """Returns the clean training rows that a column of indices points to."""
    augment: Callable[[Tensor], Tensor]
    """Applies the stage's augmentations, with new random numbers."""
    encoded: Tensor = None
    """The codes of `view`, once known. A loss that computes them in its own way sets this, to spare the others."""
    side: Mapping[str, Tensor] = field(default_factory=dict)
    """These rows' entries of the side columns that the stage's components name in `side_columns`."""

    def codes(self, model: Model) -> Tensor:
        """Return the codes of `view`. The encoder runs once, however many losses ask."""
        if self.encoded is None:
            self.encoded = model.encoder(self.view)
        return self.encoded


@dataclass(frozen=True)
class Context:
    """The facts that a component learns from the run rather than from its options."""

    model: Model
    """The parts built so far. The encoder is always first."""
    row_shape: tuple[int, ...]
    """The shape of one preprocessed row."""
    code_size: int
    """The length of an embedding."""
    clusters: int
    """Their number."""
    outputs: int
    """A head's width: the number of classes in a classifier, and otherwise of clusters."""
    rng: np.random.Generator
    """The only source of randomness that keeps a run repeatable."""
    training_dtype: str = "float32"
    """For a part: the type in which to compute its large products while it is being trained."""
    steps: int = 0
    """For an update: the length of its stage."""
    steps_per_epoch: int = 0
    """For an update: the length of an epoch."""
    fuse: Callable[[Callable[..., None]], Callable[..., None]] = lambda function: function
    """For an update: wraps a function of element-wise assignments, so that it takes one pass over memory."""
    uses_keras: bool = True
    """False in a run with no network, where every layer is a `PortableLayer` that computes in NumPy."""

    def seed(self) -> int:
        """Draw a seed for an initializer or a library."""
        return int(self.rng.integers(2**31 - 2))
