"""The base of every component: a light description that validation, the docs and the engine share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pydantic import SerializerFunctionWrapHandler, model_serializer

from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.options import Options, not_a_mapping, refusal

Tensor = Any
"""A tensor of the Keras backend in use."""


@dataclass(frozen=True)
class Need:
    """A part that a component cannot work without."""

    kind: str
    """Such as "prior"."""
    ability: str | None = None
    """What the part must list in `provides`."""
    why: str = ""
    """Completes "'component' ...", as in "samples from the prior"."""
    hint: str = ""
    """How to give a part that ability, where it depends on an option."""
    trains: bool = False
    """The component changes the part's weights."""
    optional: bool = False
    """The ability is required only if the model has such a part."""


class Spec(Options):
    """A component. Its docstring and its fields are what `dcluster show` prints."""

    kind: ClassVar[str]
    """Set by the base class of each kind, such as "loss"."""

    supervised: ClassVar[bool] = False
    """It reads training labels, so only a recipe with a `split` may use it."""

    standard_for: ClassVar[str | None] = None
    """The role in which it joins a recipe without being listed. Evaluators and transforms name their roles."""

    def needs(self) -> list[Need]:
        """Return the parts that this component uses."""
        return []

    def side_columns(self) -> list[str]:
        """Return the names of the data's side columns that it reads in training. Data that lacks one is refused."""
        return []

    def check_ready(self) -> None:
        """Raise `InputError` before any data is read if something that this component needs is not installed."""

    def check_data(self, x: Any) -> None:
        """Raise `InputError` before training if the preprocessed rows do not suit this component."""

    @classmethod
    def _read(cls, value: Any, handler: Callable[[Any], Self], context: Any) -> Self:
        """Where a recipe asks for a kind of component, hand the options to the one that it names."""
        if cls.name or context is None or isinstance(value, Spec):
            return super()._read(value, handler, context)
        options = cls._expand(value)
        if not isinstance(options, dict):
            raise refusal([((), not_a_mapping(value))])
        try:
            chosen, options = cls._choose(options, context)
        except InputError as error:
            raise refusal([(("use",) if "use" in options else (), str(error))]) from None
        return chosen.model_validate(options, context=context)

    @classmethod
    def _expand(cls, value: Any) -> Any:
        return {"use": value} if isinstance(value, str) else value

    @classmethod
    def _choose(cls, options: dict[str, Any], registry: Any) -> tuple[type[Self], dict[str, Any]]:
        if "use" not in options:
            raise InputError(f"say which {cls.kind} this is, with 'use: NAME'.")
        use = options["use"]
        is_a_class = isinstance(use, type) and issubclass(use, cls)
        chosen = use if is_a_class else registry.component(str(use), cls)
        return chosen, {key: value for key, value in options.items() if key != "use"}

    @model_serializer(mode="wrap")
    def _with_name(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {"use": self.name, **handler(self)}


class PartUser(Spec):
    """A component that works on the model's parts, and finds them by their kind."""

    using: list[str] = []
    """The parts to use, where the model has several of one kind."""
