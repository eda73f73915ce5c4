"""Strictly validated options, and the one place that words what is wrong with them."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from deepcluster_core.errors import suggest

Location = tuple[str | int, ...]

Share = Annotated[float, Field(ge=0, lt=1)]
"""The type of an option that runs from 0 to below 1."""
Units = Annotated[int, Field(ge=1, le=16_384)]
"""The type of an option that is a layer's width."""
Widths = Annotated[list[Units], Field(max_length=16)]
"""The type of an option that lists layers' widths."""


def refusal(problems: list[tuple[Location, str]]) -> ValidationError:
    """Build an error that pydantic nests under the field being validated."""
    details = [
        InitErrorDetails(type=PydanticCustomError("worded", "{text}", {"text": text}), loc=location, input=None)
        for location, text in problems
    ]
    return ValidationError.from_exception_data("options", details)


class Options(BaseModel):
    """A frozen, strictly typed mapping of a recipe. A docstring under a field documents it."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        strict=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,  # `dcluster list` should not pay for schemas that it does not use
    )

    name: ClassVar[str] = ""
    """What a recipe, and a message, calls it."""

    @model_validator(mode="wrap")
    @classmethod
    def _validate(cls, value: Any, handler: Callable[[Any], Self], info: ValidationInfo) -> Self:
        return cls._read(value, handler, info.context)

    @classmethod
    def _read(cls, value: Any, handler: Callable[[Any], Self], context: Any) -> Self:
        try:
            return handler(_whole_numbers(value))
        except ValidationError as error:
            raise refusal([(detail["loc"], cls._word(detail)) for detail in error.errors()]) from None

    @classmethod
    def _word(cls, error: ErrorDetails) -> str:
        value = error["input"]
        match error["type"]:
            case "worded":
                return error["msg"]
            case "missing":
                return "this key is required."
            case "extra_forbidden":
                key = str(error["loc"][-1])
                return f"'{cls.name}' has no key '{key}'. {misplaced(key)}{suggest(key, cls.model_fields)}"
            case "dict_type" | "model_type":
                return not_a_mapping(value)
            case "list_type":
                return f"expected a list in brackets, such as [{value}]."
            case "value_error":
                return str(error["ctx"]["error"])
            case _:
                return f"{error['msg'].replace('Input should', 'should')}, not {value!r}."


def not_a_mapping(value: Any) -> str:
    """Say that `key: value` lines were expected, and guess why something else came."""
    if isinstance(value, list):
        return "expected 'key: value' lines, but found a list. Remove the dash before the key."
    if value is None:
        return "this is empty. Check the indentation of the lines below it."
    return f"expected 'key: value' lines, not {value!r}. Check the indentation."


def misplaced(key: str) -> str:
    """Say where a key would be valid, if anywhere."""
    homes = sorted({options.name for options in _descendants(Options) if options.name and key in options.model_fields})
    return f"It belongs to: {', '.join(homes)}. " if homes else ""


def _descendants(options: type[Options]) -> Iterator[type[Options]]:
    for child in options.__subclasses__():
        yield child
        yield from _descendants(child)


def _whole_numbers(value: Any) -> Any:
    """Let `1e3` serve as a count. Options of type float turn it back into a float."""
    if type(value) is dict:
        return {key: _whole_numbers(item) for key, item in value.items()}
    if type(value) is list:
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
