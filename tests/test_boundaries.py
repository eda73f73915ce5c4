"""Plugins use only documented names, a copy of one works by itself, and the core names none."""

import ast
import importlib
import re
import shutil
from pathlib import Path

import pytest

from deepcluster_core.device.startup import choose_backend
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.registry.local import specs_in
from deepcluster_core.testing import check_components
from deepcluster_plugins.mlp import Mlp
from helpers import ROOT, customers

PLUGINS = ROOT / "plugins/deepcluster_plugins"
REFERENCE = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/reference/*.md"))
BUILT_IN = {name for name, [entry] in installed().components.items() if entry.plugin != "core"}
# Components whose names are also plain words, kinds of data, keys of a saved run, or functions.
ORDINARY_WORDS = {
    "profiles",
    "counts",
    "series",
    "array",
    "columns",
    "images",
    "table",
    "texts",
    "identity",
    "softmax",
    "nearest",
    "mask",
    "unit_length",
}
MODULES = {"toolkit": "deepcluster_core.toolkit", "tables": "deepcluster_core.toolkit.tables"}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and path.parents[node.level - 1] == PLUGINS:  # into another plugin
            yield from (f"deepcluster_plugins.{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in MODULES:
            yield f"{MODULES[node.value.id]}.{node.attr}"


def test_plugins_and_templates_import_only_documented_names():
    files = [*PLUGINS.rglob("*.py"), *ROOT.glob("recipes/**/*.py"), *ROOT.glob("examples/*/dcluster_*/*.py")]
    ours = {name for path in files for name in imported_names(path) if name.startswith("deepcluster_")}
    assert "deepcluster_plugins.mlp.Mlp" in ours
    assert {name for name in ours if f"`{name}`" not in REFERENCE} == set()


def test_the_core_names_no_built_in_component_or_recipe():
    names = (BUILT_IN - ORDINARY_WORDS) | set(installed().recipes) | {"accuracy"}
    quoted = re.compile(rf"""["'`/]({"|".join(names)})(["'`]|\.yaml)""")
    files = [path for path in ROOT.glob("deepcluster_core/**/*") if path.suffix in {".py", ".html"}]
    found = {(path.name, match[1]) for path in files for match in quoted.finditer(path.read_text(encoding="utf-8"))}
    assert found <= {("starts.py", "kmeans"), ("scores.py", "accuracy")}  # the toolkit's own start and score


@pytest.mark.parametrize(
    ("plugin", "component", "options"),
    [
        ("gmm", "gmm", {}),
        ("adaptive", "adaptive", {}),
        ("regrouping", "regroup", {}),
        ("hardening.py", "hardening", {}),
        ("tables", "table", {"path": "x.csv"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_copy_under_a_new_name_conforms_with_no_other_edit(tmp_path, monkeypatch, plugin, component, options):
    package = Path(f"copy_of_{component}")
    if plugin.endswith(".py"):
        package.mkdir()
        shutil.copy(PLUGINS / plugin, package / "__init__.py")
    else:
        shutil.copytree(PLUGINS / plugin, package)
    for path in package.glob("*.py"):
        source = path.read_text(encoding="utf-8")
        assert f"deepcluster_plugins.{Path(plugin).stem}" not in source
        path.write_text(source.replace(f'name = "{component}"', 'name = "copied"'), encoding="utf-8")
    customers().to_csv("x.csv")
    monkeypatch.syspath_prepend(tmp_path)
    [copied] = [spec for spec in specs_in(importlib.import_module(package.name)) if spec.name == "copied"]
    check_components(copied(**options), parts={"encoder": Mlp(hidden=[8])}, backends=[choose_backend()])
