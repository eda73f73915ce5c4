"""What a release saved or documented keeps working.

The folders in `saved/` were written by the first release, from generated data. Never write them again.
`$DCLUSTER_RELEASED` may name a folder of more runs, with a `runs.csv` of their data and a `names.txt`.
"""

import os
import pkgutil
import shutil
from pathlib import Path

import numpy as np
import pytest

from helpers import Run, cli, table

SAVED = Path(__file__).parent / "saved"
RELEASED = Path(os.environ.get("DCLUSTER_RELEASED", "/nowhere"))
DATA = {
    **dict.fromkeys(["clustering", "softmax", "interval", "named_clusters"], "data.npz"),
    **dict.fromkeys(["ensemble", "variational", "student_t", "centroids"], "data.npz"),
    **dict.fromkeys(["images", "conv_mirror", "edges"], "images.npz"),
    **dict.fromkeys(["table", "table_classifier"], "table.csv"),
    **dict.fromkeys(["text", "sentences"], "texts.csv"),
    "embeddings": "vectors.npy",
    "shapes": "moons.npy",
    "photos": "pictures",
}


def cases():
    runs = [(SAVED / name, SAVED / data) for name, data in DATA.items()]
    if RELEASED.exists():
        runs += [(RELEASED / line["run"], RELEASED / "data" / line["data"]) for line in table(RELEASED / "runs.csv")]
    for run, data in runs:
        yield pytest.param(run, data, id=f"{run.parent.name}-{run.name}")


def answers(lines):
    return [(line["id"], line.get("cluster", line.get("label"))) for line in lines]


def confidences(lines):
    return [float(line["confidence"]) for line in lines]


@pytest.mark.parametrize(("run", "data"), list(cases()))
def test_a_released_run_predicts_what_it_assigned(run, data, request):
    if run.name in {"photos", "sentences"}:
        request.getfixturevalue("backbones")
    validated = cli("validate", run / "recipe.yaml")
    assert validated.exit_code == 0, validated.output
    predicted = cli("predict", run, data, "--out=now.csv")
    assert predicted.exit_code == 0, predicted.output
    now, then = table("now.csv"), Run(run).assignments
    assert answers(now) == answers(then)
    np.testing.assert_allclose(confidences(now), confidences(then), atol=2e-3)


def test_a_released_run_is_known_to_have_finished():
    shutil.copytree(SAVED / "student_t", "run")
    done = cli("run", SAVED / "student_t/recipe.yaml", "--out=run", "--resume")
    assert done.exit_code == 0 and "finished already" in done.stderr


def test_a_released_checkpoint_resumes():
    shutil.copytree(SAVED / "unfinished", "run")
    done = cli("run", SAVED / "unfinished/recipe.yaml", "--out=run", "--resume")
    assert done.exit_code == 0, done.output
    assert "cluster.init: finished earlier" in done.stderr and "cluster: going on after step" in done.stderr
    now, then = (answers(table(path)) for path in ("run/assignments.csv", SAVED / "unbroken.csv"))
    renumbered = {(new, old) for (_, new), (_, old) in zip(now, then, strict=True)}  # by falling size
    assert len(renumbered) == len(dict(renumbered)) == len({old for _, old in then}) > 1


@pytest.mark.skipif(not RELEASED.exists(), reason="needs $DCLUSTER_RELEASED")
def test_every_released_name_imports():
    names = (RELEASED / "names.txt").read_text().split()
    assert names and all(pkgutil.resolve_name(name) is not None for name in names)


@pytest.mark.parametrize(("run", "data"), list(cases()))
def test_a_released_run_is_named_merged_and_exported_or_told_what_it_lacks(run, data, request):
    if run.name in {"photos", "sentences"}:
        request.getfixturevalue("backbones")
    then = Run(run).assignments
    clusters = {line.get("cluster") for line in then}
    merge = ["--merge=0,1"] if len(clusters) > 2 else []
    refined = cli("refine", run, *merge, "--name=0=First", "--data", data, "--out=new")
    if not (run / "embeddings.npy").exists():
        assert refined.exit_code == 2 and "so it can only predict" in refined.output
        return

    exported = cli("export", run, "--data", data, "--out=rows.csv")
    assert exported.exit_code == 0 and len(table("rows.csv")) == len(then), exported.output
    if clusters == {None}:
        assert refined.exit_code == 2 and "is a classifier" in refined.output
        return
    assert refined.exit_code == 0, refined.output
    merged = {"0", "1"} if merge else {"0"}
    assert [line["name"] == "First" for line in Run(Path("new")).assignments] == [
        line["cluster"] in merged for line in then
    ]
    assert cli("export", "new", "--out=rows.xlsx").exit_code == 0
