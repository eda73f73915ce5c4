import signal
import subprocess
import sys
from pathlib import Path

import pytest

from deepcluster_core.registry.catalogue import installed
from helpers import CLUSTERING, ROOT, Run, blobs, cli, process, write


@pytest.mark.manual
def test_the_first_command_of_the_readme(tmp_path):
    done = process("run", "dac_digits")
    [folder] = Path("runs").iterdir()
    assert done.returncode == 0 and f"The run is in {folder}" in done.stdout
    assert Run(folder).metrics["accuracy"] >= 0.82
    assert {path.stem for path in folder.glob("figures/*.png")} == {"confusion", "decoded_centroids", "code_space"}
    assert {line.partition(":")[0] for line in done.stderr.splitlines()} == {"Data", "Device", "pretrain", "cluster"}
    assert "left  reconstruction" in done.stderr and "\x1b" not in done.stderr


@pytest.mark.parametrize("arguments", ["--help", "list", "show gmm", "validate dac_mnist", "copy dac_mnist"])
def test_the_quick_verbs_import_nothing_heavy(arguments):
    heavy = "keras", "tensorflow", "jax", "sklearn", "scipy", "matplotlib", "pandas", "faiss"
    done = process(*arguments.split(), before=f"sys.modules.update(dict.fromkeys({heavy}))")
    assert (done.returncode, done.stderr) == (0, "") and done.stdout


@pytest.mark.parametrize("name", sorted(installed().components))
def test_every_component_documents_every_option(name):
    spec, shown = installed().components[name][0].item, cli("show", name)
    assert shown.exit_code == 0 and spec.__doc__
    assert all(field.description and key in shown.stdout for key, field in spec.model_fields.items())


def test_a_copy_is_the_recipe_and_overwrites_nothing():
    assert cli("copy", "recipes/dac_mnist.yaml").exit_code == 0
    assert Path("dac_mnist.yaml").read_text() == (ROOT / "recipes/dac_mnist.yaml").read_text()
    Path("dac_mnist.yaml").write_text("mine")
    assert cli("copy", "dac_mnist").exit_code == 2
    assert Path("dac_mnist.yaml").read_text() == "mine"


def test_a_run_is_never_overwritten(finished):
    before = finished.metrics
    result = cli("run", finished.folder / "recipe.yaml", "--out", finished.folder)
    assert result.exit_code == 2 and "already holds a run" in result.stderr
    assert finished.metrics == before


def test_a_failed_run_exits_with_1_and_shows_a_traceback_only_on_request(tmp_path):
    arguments = "run", write(tmp_path, CLUSTERING, *blobs()), "--set", "stages.pretrain.learning_rate=1e3"
    plain, debug = cli(*arguments), cli(*arguments, "--debug")
    assert plain.exit_code == debug.exit_code == 1
    assert "diverged" in plain.stderr and "Traceback" not in plain.stderr and "Traceback" in debug.stderr


@pytest.mark.parametrize(("backend", "expected"), [("jax", "pip install jax"), ("torch", "'tensorflow' or 'jax'")])
def test_an_unusable_backend_is_one_line(backend, expected):
    done = process("run", "dac_digits", before="sys.modules['jax'] = None", KERAS_BACKEND=backend)
    assert done.returncode == 2 and expected in done.stderr and len(done.stderr.splitlines()) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_exits_with_130_and_leaves_no_result(tmp_path):
    recipe = write(tmp_path, CLUSTERING, *blobs())
    command = [sys.executable, "-m", "deepcluster_core", "run", recipe, "--set=stages.pretrain.epochs=2e4", "--out=run"]

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal) as child:
        next(line for line in child.stderr if line.startswith("pretrain:"))
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == 130 and "Traceback" not in child.stderr.read()
    assert {path.name for path in Path("run").iterdir()} == {"recipe.yaml", "history.csv", "checkpoint"}
