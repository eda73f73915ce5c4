from pathlib import Path

import pytest

from helpers import CLASSIFIER, Run, blobs, cli, process, table, write


def test_a_failed_run_costs_the_others_nothing(tmp_path):
    recipe = write(tmp_path, CLASSIFIER, *blobs())
    done = process("sweep", recipe, "--grid", "stages.pretrain.learning_rate=0.05,1e3,0.02", "--jobs", 2, "--out", "s")
    lines = table("s/sweep.csv")
    assert done.returncode == 1 and "1 of the 3 runs failed" in done.stderr and "Traceback" not in done.stderr
    assert [line["status"] for line in lines] == ["done", "failed", "done"]
    assert "diverged" in lines[1]["error"]
    for line in lines[::2]:
        assert float(line["accuracy"]) == Run(Path("s", line["run"])).metrics["accuracy"] > 0.95


def test_cases_and_a_grid_multiply(tmp_path):
    recipe = write(tmp_path, CLASSIFIER, *blobs())
    Path("cases.yaml").write_text("- {seed: 3}\n- {seed: 4, stages.pretrain: null}\n")
    assert (
        cli("sweep", recipe, "--cases", "cases.yaml", "--grid", "model.encoder.hidden=[],[9,9]", "--out", "s").exit_code
        == 0
    )
    lines = table("s/sweep.csv")
    assert [(line["seed"], line["model.encoder.hidden"]) for line in lines] == [
        (s, h) for s in "34" for h in ("[]", "[9, 9]")
    ]
    assert [len(Run(Path("s", line["run"])).metrics["stages"]) for line in lines] == [2, 4, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--grid", "stages.finetune.epochs=1,0"], "--grid stages.finetune.epochs"),
        (["--grid", "seed=1", "--grid", "seed=2"], "twice"),
        (["--grid", "seed=1,2", "--seed", "3"], "cannot also fix"),
        (["--grid", "seed"], "key.path=a,b"),
        (["--grid", "seed=1", "--data", "recipe.yaml"], "no installed source reads"),
        (["--cases", "dbn_table"], "Did you mean 'dbn_table2'"),
        ([], "needs settings"),
    ],
)
def test_every_setting_is_checked_before_the_first_run(tmp_path, arguments, expected):
    result = cli("sweep", write(tmp_path, CLASSIFIER, *blobs()), *arguments)
    assert result.exit_code == 2 and expected in result.stderr
    assert not Path("runs").exists()


def test_a_table_that_is_open_in_excel_does_not_end_the_sweep(tmp_path, monkeypatch):
    replace = Path.replace

    def as_on_windows(partial, path):
        if path.name == "sweep.csv" and path.exists():
            raise PermissionError(13, "Access is denied")
        return replace(partial, path)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    quick = "--set=report=false", "--set=stages.pretrain=null"
    done = cli("sweep", write(tmp_path, CLASSIFIER, *blobs()), "--grid=seed=0,1", *quick, "--out=s")
    assert done.exit_code == 0 and "sweep-2.csv" in done.stdout
    assert [line["status"] for line in table("s/sweep-2.csv")] == ["done", "done"]
