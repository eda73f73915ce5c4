import errno
import itertools
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from filelock import FileLock

from deepcluster_core.registry.catalogue import installed, register
from deepcluster_core.runs.run import run_recipe
from deepcluster_core.training import checkpoints, step
from deepcluster_core.training.workers import Workers
from helpers import CLASSIFIER, CLUSTERING, Run, blobs, cli, load, on_a_cpu, table, wait_for, write

X, Y = blobs()
QUICK = "--set=report=false", "--set=stages.cluster={init: [prior]}"
WITH_COLUMNS = """\
version: 1
data: data.npz
clusters: 5
preprocess: [standardise]
model:
  encoder: {use: mlp, hidden: [16], latent: 3, dropout: 0.1}
  prior: {use: student_t, start: kmeans, tries: 1}
stages:
  first:
    init: [prior]
    judge: graph_cut
    starts: 2
    epochs: 9
    batch_size: 16
    updates:
      agree: {train: [encoder, prior], losses: {mutual_information: 1, hardening: {tolerance: 0}}}
  again: {init: [prior]}
"""


def attempt(recipe, out, stop=lambda _: False):
    """Run or resume, with Ctrl-C at the first position that `stop` accepts. Return the positions seen."""
    seen = []

    def watch(position):
        seen.append((position.stage, position.step))
        if stop(position):
            raise KeyboardInterrupt

    try:
        run_recipe(load(recipe, "report=false"), installed(), Path(out), Workers(1), watch=watch, resume=True)
    except KeyboardInterrupt:
        assert not {"assignments.csv", "metrics.json"} & {path.name for path in Path(out).iterdir()}
    return seen


def without_time(history):
    return [line | {"seconds": None} for line in history]


@on_a_cpu
@pytest.mark.parametrize(
    ("text", "stops"),
    [
        (CLUSTERING, [("pretrain", 100), ("cluster", 14)]),
        (CLASSIFIER.replace("patience: 30", "patience: 9"), [("pretrain.layer2", 60), ("finetune", 70)]),
        (WITH_COLUMNS, [("first", 85)]),
    ],
    ids=["dac", "dbn", "columns and a judge"],
)
def test_a_run_goes_on_from_its_last_step_to_the_result_of_an_unbroken_one(tmp_path, monkeypatch, text, stops):
    monkeypatch.setattr(step, "STEPS_PER_CALL", 4)
    recipe = write(tmp_path, text, X, Y)
    whole = attempt(recipe, "whole")
    monkeypatch.setattr(checkpoints, "SECONDS_APART", 0)
    monkeypatch.setattr(checkpoints, "WORK_PER_SAVE", 0)
    parts = [attempt(recipe, "broken", lambda at, s=stop: at.stage == s[0] and at.step >= s[1]) for stop in stops]
    parts.append(attempt(recipe, "broken"))
    assert all(earlier[-1] == later[0] for earlier, later in itertools.pairwise(parts)) and set(whole) == {
        *itertools.chain(*parts)
    }
    unbroken, resumed = Run(Path("whole")), Run(Path("broken"))
    assert resumed.weights() == unbroken.weights() and resumed.assignments == unbroken.assignments
    assert without_time(resumed.history) == without_time(unbroken.history)
    assert not Path("broken/checkpoint").exists()


@on_a_cpu
@pytest.mark.parametrize("full_at", ["2-finished", "weights.npz", "assignments.csv", "metrics.json"])
def test_a_full_disk_loses_no_finished_stage(tmp_path, monkeypatch, finished, full_at):
    recipe, replace = write(tmp_path, CLUSTERING, X, Y), Path.replace

    def refuse(partial, path):
        if full_at in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(partial, path)

    with monkeypatch.context() as disk:
        disk.setattr(Path, "replace", refuse)
        failed = cli("run", recipe, "--set=report=false", "--out=run")
    assert failed.exit_code == 1 and "No space" in failed.stderr and "--out run --resume" in failed.stderr
    assert not Path("run/assignments.csv").exists() and not Path("run/metrics.json").exists()
    assert "pretrain" not in {stage for stage, _ in attempt(recipe, "run")}
    assert Run(Path("run")).weights() == finished.weights()


def test_a_finished_piece_needs_no_more_room_than_was_set_aside(tmp_path):
    kept = checkpoints.Checkpoints(tmp_path)
    kept.begin(0, 4_000)
    [reserved] = [path.stat() for path in tmp_path.iterdir()]
    kept.finish(0, lambda: {"variables": [np.arange(1_000, dtype="f4")], "facts": {"best": np.inf}})
    [written] = [path.stat() for path in tmp_path.iterdir()]
    assert written.st_ino == reserved.st_ino and written.st_size <= reserved.st_size
    assert kept.read(0)["facts"] == {"best": np.inf} and kept.read(0)["variables"][0][999] == 999


@on_a_cpu
@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_killed_ensemble_leaves_no_worker_and_resumes(tmp_path):
    command = ["run", write(tmp_path, CLUSTERING, X, Y), *QUICK, "-k5", "--repeats=3"]
    running = subprocess.Popen([sys.executable, "-m", "deepcluster_core", *command, "--jobs=2", "--out=broken"])
    wait_for(lambda: list(Path("broken").glob("checkpoint/*/*/1-finished.npz")))
    workers = [child for child in psutil.Process(running.pid).children() if "LokyProcess" in " ".join(child.cmdline())]
    running.send_signal(signal.SIGKILL)
    assert running.wait() == -signal.SIGKILL and len(workers) == 2
    wait_for(lambda: all(not one.is_running() or one.status() == psutil.STATUS_ZOMBIE for one in workers), 10)
    resumed = cli(*command, "--jobs=1", "--out=broken", "--resume")
    assert resumed.exit_code == 0 and "pretrain: finished earlier" in resumed.stderr
    assert cli(*command, "--jobs=1", "--out=whole").exit_code == 0
    assert table("broken/assignments.csv") == table("whole/assignments.csv")


@pytest.fixture
def interrupted(tmp_path):
    attempt(write(tmp_path, CLUSTERING, X, Y), "run", lambda _: True)
    return "run", "recipe.yaml", "--set=report=false", "--out=run"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"}


def test_resume_says_what_changed_and_touches_nothing(interrupted):
    before = contents("run")
    for x, y, options, expected in [
        (X, Y, ["--seed=1", "--set=model.encoder.hidden=[9]"], "seed was 0, and is 1\n  model.encoder.hidden.0 was 32"),
        (X, Y, ["--set=stages.cluster.updates.mixture=null"], "stages.cluster.updates.mixture was"),
        (X[:-1], Y[:-1], [], "other rows, values, labels (240 rows then, and 239 now)"),
        (X + (np.arange(X.size) == 77).reshape(X.shape), Y, [], "the data has other values\n"),
        (X, Y[::-1], [], "the data has other labels\n"),
    ]:
        np.savez("data.npz", x=x, y=y)
        refused = cli(*interrupted, "--resume", *options)
        assert refused.exit_code == 2 and expected in refused.stderr
    assert "add --resume" in cli(*interrupted).stderr and "needs --out" in cli(*interrupted[:-1], "--resume").stderr
    with FileLock("run/checkpoint/.lock"):
        assert "still running" in cli(*interrupted, "--resume").stderr
    assert contents("run") == before


def test_the_data_may_move_and_a_finished_run_is_left_alone(interrupted):
    Path("data.npz").rename("moved.npz")
    assert cli(*interrupted, "--resume", "--data=moved.npz").exit_code == 0
    before, again = contents("run"), cli(*interrupted, "--resume", "--data=moved.npz")
    assert again.exit_code == 0 and "finished already" in again.stderr
    assert "clusters was 3, and is 4" in cli(*interrupted, "--resume", "--data=moved.npz", "-k4").stderr
    assert contents("run") == before


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda: Path("run/assignments.csv").unlink(), "has lost assignments.csv"),
        (lambda: shutil.rmtree("run/model"), "has lost model/model.json"),
        (lambda: Path("run/metrics.json").write_text('{"seconds": 1.'), "metrics.json is damaged"),
        (lambda: Path("run/metrics.json").write_text("{}"), "metrics.json is damaged"),
        (lambda: Path("run/metrics.json").unlink(), "has lost metrics.json"),
        (lambda: Path("run/assignments.csv").write_text("id,cluster\n0,1\n"), "only 1 of its 240 rows"),
        (lambda: Path("run/model/weights.npz").write_bytes(b"PK"), "model in run/model is damaged"),
    ],
    ids=["assignments", "model", "cut metrics", "other metrics", "no metrics", "cut assignments", "cut weights"],
)
def test_a_run_that_has_lost_a_result_is_not_called_finished(finished, damage, expected):
    shutil.copytree(finished.folder, "run")
    damage()
    before, refused = contents("run"), cli("run", "run/recipe.yaml", "--out=run", "--resume")
    assert refused.exit_code == 2 and expected in refused.stderr and contents("run") == before


@pytest.mark.usefixtures("own_registry")
@pytest.mark.parametrize("stop", [True, False], ids=["unfinished", "finished"])
def test_a_changed_plugin_file_is_a_change(tmp_path, stop):
    source = "from deepcluster_plugins.gmm import Gmm\n\nclass Mine(Gmm):\n    name = 'mine'\n"
    Path("mine.py").write_text(source)
    register("mine.py")
    attempt(write(tmp_path, CLUSTERING.replace("use: gmm", "use: mine"), X, Y), "run", lambda _: stop)
    command = "run", "recipe.yaml", "--set=report=false", "--plugin=mine.py", "--out=run", "--resume"
    for text, status in (source + "    starts_empty = True\n", 2), (source, 0):
        installed.cache_clear()
        Path("mine.py").write_text(text)
        done = cli(*command)
        assert (done.exit_code, "the plugin mine.py has changed" in done.stderr) == (status, bool(status))


def test_another_programs_checkpoint_is_not_taken_for_ours(tmp_path):
    Path("theirs/checkpoint").mkdir(parents=True)
    Path("theirs/checkpoint/model.pt").write_text("weights")
    refused = cli("run", write(tmp_path, CLUSTERING, X), "--out=theirs", "--resume")
    assert refused.exit_code == 2 and contents("theirs") == {Path("theirs/checkpoint/model.pt"): b"weights"}


def test_a_sweep_keeps_its_finished_runs(tmp_path, monkeypatch):
    command = "sweep", write(tmp_path, CLUSTERING, X, Y), *QUICK, "--out=s"
    finish = checkpoints.Checkpoints.finish

    def interrupt_the_second(self, *arguments):
        finish(self, *arguments)
        if "run-002" in str(self.folder):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints.Checkpoints, "finish", interrupt_the_second)
        assert cli(*command, "--grid=seed=0,1").exit_code == 130
    first, lines = contents("s/run-001"), table("s/sweep.csv")
    np.savez("other.npz", x=X[9:], y=Y[9:])
    refused = cli(*command, "--grid=seed=0,1", "--data=other.npz", "--resume")
    assert refused.exit_code == 2 and "231 now" in refused.stderr and table("s/sweep.csv") == lines
    assert "run-002: seed was 1, and is 2" in cli(*command, "--grid=seed=0,2", "--resume").stderr
    assert cli(*command, "--grid=seed=0,1", "--resume").exit_code == 0 and contents("s/run-001") == first
    assert table("s/sweep.csv")[0] == lines[0] and table("s/sweep.csv")[1]["status"] == "done" != lines[1]["status"]
