import pytest

from helpers import CLUSTERING, process, write

CLASH = """
from deepcluster_core import hookimpl
from deepcluster_plugins.figures import Filters

class Mine(Filters):
    name = "filters"

@hookimpl
def deepcluster_components():
    return [Mine]
"""
PACKAGE = """
from deepcluster_core import Spec
from deepcluster_plugins.gmm import Gmm
from .parts import Base, Mine

class Kernel(Spec):
    kind = "kernel"
"""
PARTS = """
from deepcluster_core import Encoder
from deepcluster_plugins.mlp import Mlp

class Base(Encoder):
    pass

class Mine(Mlp):
    name = "mine"
"""


def install(folder, code):
    """Lay out a distribution as pip would."""
    (folder / "acme.py").write_text(code)
    info = folder / "acme_tools-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-tools\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[deepcluster]\nacme = acme\n")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import gone_library", "No module named 'gone_library'"),
        ("raise SystemExit('no licence')", "no licence"),
        (CLASH.replace("[Mine]", "[3]"), "3 is not a spec class"),
        (CLASH.replace("deepcluster_components", "deepcluster_component"), "unknown hook"),
    ],
)
def test_a_broken_plugin_stops_only_the_recipes_that_need_it(tmp_path, code, cause):
    install(tmp_path, code)
    other = process("validate", "dac_digits", PYTHONPATH=str(tmp_path))
    assert other.returncode == 0
    assert "Warning: The plugin 'acme' of the package 'acme-tools'" in other.stderr
    needy = process("validate", write(tmp_path, CLUSTERING + "evaluate: [acme]"), PYTHONPATH=str(tmp_path))
    assert needy.returncode == 2
    assert cause in needy.stderr.partition("no evaluator is called 'acme'")[2]


def test_a_clash_names_both_owners(tmp_path):
    install(tmp_path, CLASH)
    assert process("validate", "dac_digits", PYTHONPATH=str(tmp_path)).returncode == 0
    clash = process("validate", "dbn_mnist", PYTHONPATH=str(tmp_path))
    error = clash.stderr.partition("Error: ")[2]
    assert clash.returncode == 2
    assert "acme-tools" in error and "deepcluster-core" in error


def test_a_third_partys_component_is_listed_and_shown(tmp_path):
    install(tmp_path, CLASH.replace('"filters"', '"mine"'))
    assert "acme-tools" in process("list", PYTHONPATH=str(tmp_path)).stdout
    assert "side x side" in process("show", "mine", PYTHONPATH=str(tmp_path)).stdout


def test_a_package_needs_no_hook_and_may_have_bases_and_kinds_of_its_own(tmp_path):
    install(tmp_path, "")
    (tmp_path / "acme.py").unlink()
    (tmp_path / "acme").mkdir()
    (tmp_path / "acme/__init__.py").write_text(PACKAGE)
    (tmp_path / "acme/parts.py").write_text(PARTS)
    listed = process("list", PYTHONPATH=str(tmp_path))
    ours = [line.split()[:2] for line in listed.stdout.splitlines() if "acme-tools" in line]
    assert (ours, listed.stderr) == ([["encoder", "mine"]], "")
