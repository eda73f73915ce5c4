"""A user's own Keras model, as an option of a part. It is kept as a file's content, and is saved with the run."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic_core import core_schema

from deepcluster_core import files
from deepcluster_core.errors import InputError, describe
from deepcluster_core.interfaces.options import Options

SUFFIX = ".keras"
MAX_BYTES = 2**32


class KerasFile(str):
    """The type of an option that takes a `keras.Model`, or the path of a .keras file.

    As text, it is the place where a run's folder has the file.
    """

    content: bytes
    own_classes: dict[str, Any]
    """The user's registered classes that it names. They go with it to worker processes, and never into a run."""

    @classmethod
    def of(cls, given: Any) -> Self:
        """Take a copy, so that training never changes the user's own."""
        if isinstance(given, cls):
            return given
        if not is_keras_model(given):
            raise ValueError(f"should be a Keras model, or a file whose name ends in {SUFFIX}, not {given!r}.")
        if isinstance(given, str | os.PathLike):
            if not Path(given).is_file() or Path(given).stat().st_size > MAX_BYTES:
                raise ValueError(f"{given} does not exist, or is larger than {MAX_BYTES:,} bytes.")
            return cls._holding(Path(given).read_bytes())
        if not given.built:
            raise ValueError("this Keras model has no weights yet. Begin it with keras.Input(shape).")
        with tempfile.TemporaryDirectory() as folder:
            given.save(Path(folder, f"model{SUFFIX}"))
            return cls._holding(Path(folder, f"model{SUFFIX}").read_bytes())

    def load(self) -> Any:
        """Return a new model. Keras's safe mode refuses a file that holds code."""
        import keras

        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, f"model{SUFFIX}")).write_bytes(self.content)
            try:
                return keras.saving.load_model(path, self.own_classes, compile=False, safe_mode=True)
            except Exception as error:  # Keras raises many types
                raise InputError(
                    "The Keras model does not load in safe mode. It may have no Lambda layer, and a class of your own "
                    "needs get_config and @keras.saving.register_keras_serializable(), in a file that you import or "
                    f"give with --plugin. Keras says: {describe(_first_cause(error)):.400}"
                ) from None

    @classmethod
    def _holding(cls, content: bytes) -> Self:
        file = cls(f"model/{hashlib.sha256(content).hexdigest()[:16]}{SUFFIX}")
        file.content, file.own_classes = content, _registered_in(content)
        return file

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> Any:
        return core_schema.no_info_plain_validator_function(cls.of, json_schema_input_schema=core_schema.str_schema())


def is_keras_model(value: Any) -> bool:
    """Tell a model or its file from anything else, without importing Keras."""
    if isinstance(value, str | os.PathLike):
        return os.fspath(value).endswith(SUFFIX)
    keras = sys.modules.get("keras")
    return keras is not None and isinstance(value, keras.Model)


def with_keras_paths(options: Any, folder: Path) -> Any:
    """Return plain options in which the paths of Keras files are absolute."""
    if isinstance(options, dict):
        return {key: with_keras_paths(value, folder) for key, value in options.items()}
    is_a_path = type(options) is str and is_keras_model(options)
    return os.path.abspath(folder / os.path.expanduser(options)) if is_a_path else options


def save_keras_files(parts: Iterable[Options], run: Path) -> None:
    """Write the files that these parts hold into a run's folder."""
    for file in (value for part in parts for _, value in part if isinstance(value, KerasFile)):
        (run / file).parent.mkdir(exist_ok=True)
        with files.whole(run / file) as partial:
            partial.write_bytes(file.content)


def _registered_in(content: bytes) -> dict[str, Any]:
    keras = sys.modules.get("keras")
    registered = keras.saving.get_custom_objects() if keras else {}
    return {name: own for name, own in registered.items() if f'"{name}"'.encode() in content}


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.__context__) if error.__context__ else error
