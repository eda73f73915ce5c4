"""`dcluster new-plugin`: a package made from the template for a kind of component.

A template is `templates/KIND.py` in a folder of recipes. Its `# --set` lines turn `templates/base.yaml` beside it into
a recipe that uses it.
"""

import keyword
import re
from pathlib import Path

from deepcluster_core.errors import InputError, suggest
from deepcluster_core.recipe.document import dump, parse, read_text
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.registry.catalogue import Registry

SETTING = re.compile(r"^# --set (.*)\n", re.MULTILINE)
FILES = {
    "pyproject.toml": """\
[build-system]
requires = ["setuptools>=84"]
build-backend = "setuptools.build_meta"

[project]
name = "dcluster-my_component"
version = "0.1.0"
description = "A KIND for dcluster."
readme = "README.md"
requires-python = ">=3.14"
dependencies = []  # deepcluster-core is not on PyPI, so it is installed first and not named here

[project.entry-points.deepcluster]
my_component = "dcluster_my_component"

[tool.setuptools]
packages = ["dcluster_my_component"]
package-data = { "*" = ["*.yaml"] }
""",
    "dcluster_my_component/__init__.py": '''\
"""dcluster finds the components that are imported here, and the recipes in this folder."""

from pathlib import Path

from dcluster_my_component.component import MyComponent
from deepcluster_core import hookimpl

__all__ = ["MyComponent"]


@hookimpl
def deepcluster_recipes():
    return [Path(__file__).parent]
''',
    "tests/test_my_component.py": """\
from dcluster_my_component import MyComponent
from deepcluster_core.testing import check_components


def test_it_conforms():
    check_components(MyComponent)
""",
    "README.md": """\
# my_component

A KIND for dcluster, in `dcluster_my_component/component.py`. Where dcluster is installed:

```sh
pip install -e . pytest
dcluster show my_component
dcluster run my_component_example
pytest
```
""",
}


def write_plugin(name: str, kind: str, folder: Path, registry: Registry) -> str:
    """Create the package, and return the name of its recipe."""
    component = name.lower().replace("-", "_")
    title = f"{component.title().replace('_', '')}Plugin"  # the bare title could hide a base class, or be None
    is_a_name = re.fullmatch(r"[a-z]([a-z0-9_]*[a-z0-9])?", component) and not keyword.iskeyword(component)
    if not is_a_name or len(name) > 50:
        raise InputError(f"'{name}' cannot be a name. Begin with a letter, and use letters, digits, _ and -.")
    if component in registry.components:
        raise InputError(f"'{component}' is taken by {registry.components[component][0].owner}. Choose another name.")
    if kind not in registry.templates:
        raise InputError(f"There is no template of the kind '{kind}'. {suggest(kind, registry.templates)}")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists. Choose another name, or --out.")

    template = registry.templates[kind][0].item
    source, recipe = read_text(template), parse(read_text(template.with_name("base.yaml")), "base.yaml")
    for setting in SETTING.findall(source):
        Override.parse(setting).apply(recipe)
    header = "# An example with the KIND my_component.\n#   dcluster run my_component_example\n"
    texts = FILES | {
        "dcluster_my_component/component.py": SETTING.sub("", source),
        "dcluster_my_component/my_component_example.yaml": header + dump(recipe.data),
    }
    words = {"my_component": component, "MyComponent": title, "KIND": kind}

    def filled(text: str) -> str:
        return re.sub("|".join(words), lambda found: words[found[0]], text)

    for path, text in texts.items():
        (folder / filled(path)).parent.mkdir(parents=True, exist_ok=True)
        (folder / filled(path)).write_text(filled(text), encoding="utf-8")
    return filled("my_component_example")
