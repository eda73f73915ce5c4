"""Other people's plugins: a single file, and a package from `new-plugin`."""

import subprocess
import sys
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

import pytest

from deepcluster_core.device.startup import choose_backend
from deepcluster_core.registry.catalogue import Registry, installed
from deepcluster_core.runs.run import run_recipe
from deepcluster_core.testing import check_components
from deepcluster_core.training.workers import Workers
from deepcluster_plugins.mlp import Mlp
from helpers import CLUSTERING, Run, blobs, cli, load, process, table, write

FILE = '''
from pathlib import Path
from deepcluster_plugins.mlp import Mlp

Path("imported").touch()


class Mine(Mlp):
    """An encoder from a file."""

    name = "mine"
'''


def test_a_file_serves_workers_and_is_never_imported_on_a_runs_say_so(tmp_path):
    Path("my plugin.py").write_text(FILE)
    recipe, plugin = write(tmp_path, CLUSTERING.replace("use: mlp", "use: mine"), *blobs()), "--plugin=my plugin.py"
    done = process("run", recipe, plugin, "--repeats=2", "--jobs=2", "--set=stages.cluster.updates=null", "--out=run")
    assert done.returncode == 0 and Run(tmp_path / "run").metrics["accuracy"] == 1
    Path("imported").unlink()
    refused = cli("predict", "run", "data.npz")
    assert refused.exit_code == 2 and "'mine' from the plugin 'my plugin.py'" in refused.stderr
    assert not Path("imported").exists()
    assert process("predict", "run", "data.npz", plugin).returncode == 0
    assert table("predictions.csv") == Run(tmp_path / "run").assignments


@pytest.mark.parametrize(
    ("content", "message"), [("x = 1\nx.y", "line 2, failed: AttributeError"), ("x = 1", "defines no component")]
)
def test_a_faulty_file_is_named(content, message):
    Path("bad.py").write_text(content)
    refused = cli("list", "--plugin", "bad.py")
    assert refused.exit_code == 2 and message in refused.stderr


@pytest.mark.parametrize("kind", sorted(installed().templates))
def test_each_template_conforms_and_its_recipe_learns(tmp_path, monkeypatch, kind):
    assert cli("new-plugin", f"my-{kind}", "--kind", kind).exit_code == 0
    monkeypatch.syspath_prepend(tmp_path / f"my-{kind}")
    registry = Registry([*entry_points(group="deepcluster"), EntryPoint("new", f"dcluster_my_{kind}", "deepcluster")])
    check_components(
        registry.components[f"my_{kind}"][0].item, parts={"encoder": Mlp(hidden=[])}, backends=[choose_backend()]
    )
    recipe = load(f"my_{kind}_example", "report=false", "model.prior.tries=2", registry=registry)
    assert run_recipe(recipe, registry, None, Workers()).metrics["accuracy"] > 0.6


def test_a_new_package_installs_and_is_listed_with_its_name(tmp_path):
    assert cli("new-plugin", "tidy").exit_code == 0
    assert "already exists" in cli("new-plugin", "tidy").stderr and "taken" in cli("new-plugin", "gmm").stderr
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd="tidy", check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "zipfile", "-e", *tmp_path.glob("tidy/dist/*.whl"), "site"], check=True)
    listed = [line.split()[:3] for line in process("list", PYTHONPATH="site").stdout.splitlines()]
    assert ["loss", "tidy", "dcluster-tidy"] in listed and ["tidy_example", "dcluster-tidy", "An"] in listed
