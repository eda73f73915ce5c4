"""Names, and merging, splitting, renaming and counting again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from deepcluster_core import DeepClusterer, InputError, Transform, load_run, register
from helpers import CLUSTERING, Run, blobs, cli, customers, fit, run, table

CENTRES = [[0, 0], [0, 8], [40, 0], [40, 40], [0, 80]]
X, Y = make_blobs([90, 70, 60, 50, 30], centers=CENTRES, random_state=0)
TABLE = pd.DataFrame(X.round(3), columns=["age", "spend"])


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    """Cluster 0 holds the first two groups."""
    folder = tmp_path_factory.mktemp("four")
    TABLE.assign(group=Y).to_csv(folder / "t.csv", index=False)
    assert cli("fit", folder / "t.csv", "-k4", "--label=group", "--out", folder / "run").exit_code == 0
    return Run(folder / "run")


def refined(before, *arguments, out="new"):
    done = cli("refine", before.folder, *arguments, "--out", out)
    assert done.exit_code == 0, done.output
    return Run(Path(out), done.output)


def names(run):
    return [line["name"] for line in table(run.folder / "clusters.csv")]


def content(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_clusters_are_named_after_what_sets_them_apart_everywhere():
    customers().drop(columns=["joined", "group"]).to_csv("t.csv", index=False)
    run = fit("t.csv", "-k3", "--id=code")
    clusters = table(run.folder / "clusters.csv")
    assert list(clusters[0]) == ["cluster", "name", "size", "share", "description"]
    zurich, malaga = (clusters[int(run.clusters[row])] for row in (0, 2))
    assert "Zürich" in zurich["name"] and "lower spend (1,4" in zurich["description"]
    assert "Málaga" in malaga["name"] and (malaga["size"], malaga["share"]) == ("30", "0.333333")
    assert run.assignments[0]["name"] == zurich["name"] and zurich["name"] in run.output


def test_topics_are_named_by_their_phrases_and_cells_by_their_markers():
    from helpers import cells

    texts = [f"my {topic} {verb} today" for topic in ("credit card", "train ticket") for verb in "abcdefghij"]
    model = DeepClusterer(2, recipe="text_words").fit([text + " and more words here" for text in texts] * 2)
    assert sorted(name.split(",")[0] for name in model.clusters_["name"]) == ["Credit card", "Train ticket"]

    genes = pd.DataFrame(cells()[0]).add_prefix("G")
    model = DeepClusterer(3, kind="counts").fit(genes)
    assert set(model.result(genes).name[1].split(", ")) <= {"G5", "G6", "G7", "G8", "G9"}


def test_a_merge_a_split_and_a_name_move_no_other_row_and_the_new_run_predicts(four):
    before = content(four.folder)
    new = refined(four, "--merge=2,3", "--split=0", "--name=1=Students")
    assert content(four.folder) == before
    assert adjusted_rand_score(new.clusters, np.minimum(Y, 3)) == 1 and new.metrics["sizes"] == [90, 80, 70, 60]
    assert names(new)[3] == "Students" and len(set(names(new))) == 4
    [record] = new.metrics["refined"]
    assert record["came_from"] == [[0], [2, 3], [0], [1]] and record["from"] == str(four.folder)
    assert new.metrics["accuracy"] == pytest.approx(0.9)

    shutil.move("new", "moved")
    assert cli("predict", "moved", four.folder.parent / "t.csv", "--out=p.csv").exit_code == 0
    assert table("p.csv") == table("moved/assignments.csv")

    again = refined(Run(Path("moved")), "--split=1", "--merge=0,3", out="again")
    assert again.metrics["sizes"] == [150, 70, 50, 30] and len(again.metrics["refined"]) == 2
    assert names(again)[:2] == ["Students", names(Run(Path("moved")))[2]]
    assert load_run("again").predict(TABLE).tolist() == list(map(int, again.clusters))


def test_a_name_changes_nothing_else(four):
    new = refined(four, "--name", "2= =cmd|x, y ")
    assert [{**line, "name": 0} for line in new.assignments] == [{**line, "name": 0} for line in four.assignments]
    assert names(new) == [*names(four)[:2], "'=cmd|x, y", names(four)[3]]


@pytest.mark.parametrize("count", ["5", "classes", "5..6"])
def test_another_number_of_clusters(four, count):
    assert refined(four, "-k", count).metrics["accuracy"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Say what to change"),
        (["--merge=1,4"], "no cluster 4. The run's are 0 to 3"),
        (["--merge=1"], "as in --merge 2,3"),
        (["--merge=0,1,2,3"], "would leave 1"),
        (["--merge=0,1", "--split=1"], "merged or split twice"),
        (["--split=3:99"], "cannot come from 30 distinct"),
        (["--name=0=a", "--name=1=A"], "would both be"),
        (["--name=0=a", "--name=0=b"], "twice"),
        (["--name=0= "], "one line"),
        (["--name=Students"], "1=Students"),
        (["-k3", "--name=0=a"], "another refine"),
        (["-k1"], "2 clusters or more"),
        (["-kmany"], "whole number"),
    ],
)
def test_what_cannot_be_done_is_refused_and_nothing_is_written(four, arguments, message):
    done = cli("refine", four.folder, *arguments, "--out=new")
    assert done.exit_code == 2 and message in done.output and not Path("new").exists()


def test_the_run_itself_is_never_written_to(four):
    for out in four.folder, four.folder / "inside":
        assert cli("refine", four.folder, "--split=0", "--out", out).exit_code == 2
    assert not (four.folder / "inside").exists()


def test_data_that_has_moved_is_asked_for_and_changed_data_is_refused():
    TABLE.assign(note="a").to_csv("t.csv", index=False)
    run = fit("t.csv", "-k3", "--ignore=note", "--set=report=false")
    Path("t.csv").rename("moved.csv")
    assert "--data PATH" in cli("refine", run.folder, "--split=0", "--out=new").output
    TABLE.assign(note="b").to_csv("t.csv", index=False)
    assert "has changed" in cli("refine", run.folder, "--split=0", "--out=new").output
    assert len(refined(run, "--split=0", "--data=moved.csv").metrics["sizes"]) == 4


def test_costly_features_are_not_computed_again(own_registry, monkeypatch):
    calls = []

    class Slow(Transform):
        name, costly = "slow", True

        def fit(self, x, labels):
            return {}

        def apply(self, x, state):
            calls.append(len(x))
            return x

    register(Slow)
    monkeypatch.setenv("DCLUSTER_CACHE", "off")
    np.save("x.npy", X)
    run = fit("x.npy", "-k4", "--set=preprocess=[slow]")
    assert adjusted_rand_score(Y, refined(run, "-k5").clusters) == 1 and calls == [len(X)]


def test_an_ensemble_of_networks_is_refined_too(tmp_path):
    settings = "repeats=2", "clusters=2", "stages.cluster={init: [prior]}", "evaluate=[decoded_centroids]"
    before = run(tmp_path, CLUSTERING, *blobs(), *settings)
    new = refined(before, "--split=0")
    assert new.metrics["accuracy"] == 1 and not new.metrics["warnings"] and new.history == before.history
    assert load_run("new").predict(blobs()[0]).tolist() == list(map(int, new.clusters))


def test_the_estimator_has_the_clusters_centres_scores_and_a_summary(four):
    data = TABLE.assign(town=np.where(Y == 4, "<b>Oslo", "Lima"))
    model = DeepClusterer(5).fit(data, Y)
    assert model.metrics_["accuracy"] == 1 and model.clusters_["size"].tolist() == [90, 70, 60, 50, 30]
    np.testing.assert_allclose(model.cluster_centers_[["age", "spend"]], TABLE.groupby(Y).mean())
    assert model.cluster_centers_["town"].tolist() == ["Lima"] * 4 + ["<b>Oslo"]
    np.testing.assert_array_equal(model.outlier_scores_, model.outlier_scores(data))
    assert "&lt;b&gt;Oslo" in model.summary()._repr_html_() and "300 rows in 5 clusters" in str(model.summary())

    new = model.refine(merge=[0, 1], names={4: "Far"})
    assert new.clusters_.loc[3, "name"] == "Far" and (new.n_clusters_, model.n_clusters_) == (4, 5)
    new.save("saved")
    assert load_run("saved").result(data).name[-1] == "Far"
    with pytest.raises(InputError, match="fitted in Python"):
        load_run("saved").refine(split=0)
    data.to_csv("t.csv", index=False)
    assert refined(Run(Path("saved")), "--split=0", "--data=t.csv").metrics["sizes"] == [90, 70, 60, 50, 30]

    loaded = load_run(four.folder)
    assert loaded.metrics_ == json.loads((four.folder / "metrics.json").read_text())
    assert loaded.cluster_centers_.loc[3, "spend"] == pytest.approx(TABLE.spend[Y == 4].mean())
    assert adjusted_rand_score(Y, loaded.refine(split=0).labels_) == 1


def test_a_users_names_follow_their_rows_to_new_clusters_or_are_missed_aloud():
    model = DeepClusterer(5).fit(TABLE).refine(names={0: "Largest", 4: "Smallest"})
    assert model.refine(hints=[(0, 1, True)]).clusters_["name"][[0, 4]].tolist() == ["Largest", "Smallest"]
    fewer = model.refine(n_clusters=2)
    lost = {"Largest", "Smallest"} - set(fewer.clusters_["name"])
    assert lost and all(name in " ".join(fewer.metrics_["warnings"]) for name in lost)


def test_a_run_from_python_keeps_its_ids_and_is_told_where_its_data_is():
    data = TABLE.rename(index=lambda row: f"c{row}")
    DeepClusterer(5).fit(data).save("saved")
    data.to_csv("t.csv", index=False)
    loaded = load_run("saved", data="t.csv")
    np.testing.assert_allclose(loaded.cluster_centers_, data.groupby(Y).mean())
    loaded.refine(merge=[0, 1]).save("merged")
    assert [line["id"] for line in Run(Path("merged")).assignments] == list(data.index)
    assert str(Path.cwd()) not in Path("merged/report.html").read_text()


def test_a_name_says_or_if_no_row_has_both_traits():
    gain, loss = np.zeros((2, 300))
    gain[:30], loss[30:60] = 50, 50
    data = pd.DataFrame({"gain": gain, "loss": loss}) + np.random.default_rng(0).normal(size=(300, 2))
    name = DeepClusterer(3).fit(data).refine(merge=[1, 2]).clusters_.loc[1, "name"]
    assert name in {"High gain or high loss", "High loss or high gain"}
