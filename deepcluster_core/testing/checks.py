"""What every component has to do, and the way to the checks of its kind."""

import inspect
import json
from collections.abc import Mapping

from deepcluster_core.data.rows import Rows
from deepcluster_core.interfaces.keras_file import KerasFile
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.recipe.schema import plain
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.testing import in_keras, in_numpy
from deepcluster_core.testing.bench import Bench, advising, expect


def check(component: Spec | type[Spec], x: Rows, parts: Mapping[str, Part], side: Mapping[str, Rows]) -> None:
    """Check one component on the current backend."""
    try:
        with advising("It cannot be made with its defaults. Implement its abstract methods, or pass an instance."):
            spec = component() if inspect.isclass(component) else component
        _check_spec(spec)
        for kind, own in (in_keras.CHECKS | in_numpy.CHECKS).items():
            if isinstance(spec, kind):
                own(spec, Bench(spec, x, parts, side))
    except AssertionError as error:
        raise AssertionError(f"'{component.name or component}': {error}") from error.__cause__


def _check_spec(spec: Spec) -> None:
    expect(spec.name, "Set 'name' in the class. It is what recipes call the component.")
    expect(type(spec).__doc__, "Give the class a docstring. 'dcluster list' shows its first line.")
    for key, field in type(spec).model_fields.items():
        expect(field.description, f"Put a docstring under the option '{key}'. 'dcluster show' prints it.")
    with advising("Its options are saved as JSON and read back, so they have to be plain data."):
        options = {key: value for key, value in json.loads(json.dumps(plain(spec))).items() if key != "use"}
        options |= {key: value for key, value in spec if isinstance(value, KerasFile)}  # saved beside them
        again = type(spec).model_validate(options, context=installed())
    expect(again == spec, "Its options change when they are saved and read back. Use lists, and not tuples or sets.")
