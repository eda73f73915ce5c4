from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score

from deepcluster_core import DeepClusterer, Hints, InputError, load_run
from deepcluster_core.data.hint_tables import hints_in
from helpers import CLUSTERING, Run, blobs, cli, fit, run, table

# Without hints, two clusters are the left and the right. The classes are the top and the bottom.
X, CORNER = make_blobs(400, centers=[[0, 0, 0], [0, 7, 0], [20, 0, 0], [20, 7, 0]], random_state=0)
X[:, 2] = X[:, 0] + np.random.default_rng(0).normal(size=400)
TOP = CORNER % 2
QUICK = "--set=report=false"


@pytest.fixture
def data():
    pd.DataFrame(X).add_prefix("x").assign(key=[f"{row:04}" for row in range(400)]).to_csv("t.csv", index=False)
    return "t.csv", "--id=key", QUICK


def names_of(run):
    return np.array([line["name"] for line in run.assignments])


def test_labels_name_their_clusters_and_overrule_the_plain_ones(data):
    lines = [f"{row:04};{['low', 'High'][TOP[row]]}" for row in range(16)]
    Path("h.csv").write_text("\ufeffID;Label\n" + "\n".join([*lines, "", "0020;"]))
    plain, wanted = fit(*data, "-k2"), np.array(["low", "High"])[TOP]
    assert adjusted_rand_score(TOP, plain.clusters) < 0.1
    hinted = fit(*data, "-k2", "--hints=h.csv")
    assert np.mean(names_of(hinted) == wanted) > 0.97
    assert cli("predict", hinted.folder, "t.csv", "--out=p.csv").exit_code == 0 and table("p.csv") == hinted.assignments

    assert cli("refine", plain.folder, "--hints=h.csv", "--out=new").exit_code == 0
    assert np.mean(names_of(Run(Path("new"))) == wanted) > 0.97
    assert cli("refine", "new", "-k3", "--out=more").exit_code == 0
    assert {"low", "High"} < set(names_of(Run(Path("more"))))


@pytest.mark.parametrize("count", [5, "auto"])
def test_groups_that_no_hint_names_are_still_found(count):
    x, y = make_blobs(500, n_features=5, centers=5, random_state=1)
    model = DeepClusterer(count).fit(x, hints={row: f"class {y[row]}" for row in np.flatnonzero(y < 2)[:6]})
    assert adjusted_rand_score(y, model.labels_) > 0.98
    assert set(model.result(x).name[y == 1]) == {"class 1"}


def test_five_labels_a_class_and_true_pairs_each_improve_on_none():
    x, y = (part[:700] for part in load_digits(return_X_y=True))
    x = x[:, 20:44]
    plain, rng = DeepClusterer(10).fit(x, y), np.random.default_rng(0)
    known = np.concatenate([np.flatnonzero(y == digit)[:5] for digit in range(10)])
    named = plain.refine(hints={row: y[row] for row in known}).result(x).name.astype(int)
    assert np.mean(np.delete(named == y, known)) > plain.metrics_["accuracy"] + 0.03 and (named == y)[known].all()

    rows = rng.permutation(700)[:200].reshape(-1, 2)
    rows[:50, 1] = [rng.choice(np.flatnonzero(y == y[row])) for row in rows[:50, 0]]
    paired = plain.refine(hints=[(first, second, y[first] == y[second]) for first, second in rows])
    assert paired.metrics_["ari"] > plain.metrics_["ari"]
    assert np.array_equal(*(np.diff(of[rows]) == 0 for of in (paired.labels_, y)))


def test_a_dataframes_rows_go_by_its_index():
    frame = pd.DataFrame(X, index=np.arange(400)[::-1])
    model = DeepClusterer(2).fit(frame, hints=pd.Series(TOP, frame.index)[:16])
    assert np.mean(model.result(frame).name.astype(int) == TOP) > 0.97


def test_the_loss_teaches_a_network_and_needs_its_weight(tmp_path):
    Path("h.csv").write_text("id,label\n" + "".join(f"{row},{TOP[row]}\n" for row in range(24)))
    scores = []
    for weight in 0, 1:
        update = f"{{train: [encoder], losses: {{follow_hints: {weight}}}, learning_rate: 1e-2}}"
        stages = f"stages={{teach: {{epochs: 20, batch_size: 32, updates: {{u: {update}}}}}, fit: {{init: [prior]}}}}"
        taught = run(
            tmp_path,
            CLUSTERING,
            X,
            TOP,
            "clusters=2",
            "hints=h.csv",
            "model.prior.start=kmeans",
            "preprocess=[common_scale]",
            stages,
        )
        scores.append(taught.metrics["stages"]["fit"]["accuracy"])
    assert scores[0] < 0.6 and scores[1] > 0.95


def test_dac_takes_hints_and_so_does_the_prior_in_a_recipe(tmp_path):
    x, y = blobs()
    Path("h.csv").write_text("id,label\n" + "".join(f"{row},c{y[row]}\n" for row in range(12)))
    as_a_prior = "model={encoder: identity, prior: hint_vote}", "stages={fit: {init: [prior]}}"
    for settings in (), as_a_prior:
        taught = run(tmp_path, CLUSTERING, x, y, "hints=h.csv", *settings)
        assert load_run(taught.folder).result(x).name.tolist() == [f"c{one}" for one in y]
    with pytest.raises(InputError, match="--hints FILE"):
        run(tmp_path, CLUSTERING, x, y, *as_a_prior)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label\n0001,a\n\n1,b", "h.csv, line 4: no row has the id '1'. The ids are 0000, 0001"),
        ("id,label\n0001,a\n0002,b\n0001,b", "line 4: '0001' is 'b' here, but line 2 makes it 'a'"),
        ("id,other,same\n0001,0002,yes\n0002,0003,yes\n0003,0001,no", "line 4: '0003' and '0001' are apart here"),
        ("id,other,same\n0001,0001,no", "line 2"),
        ("id,other,same\n0001,0002,maybe", "line 2: 'same' has to be yes or no"),
        ("id,label,other,same\n0001,a,0002,no\n0002,A,,", "line 2: '0001' and '0002' are apart"),
        ("id,label\n0001,a\n0002,b\n0003,c", "3 classes (a, b, c), so 2 clusters are too few"),
        ("row,class\n0001,a", "need the columns id and label"),
        ("id,label\n0001,a,b", "line 2"),
        ("id,label\n", "no hints"),
        ("", "cannot be read as hints"),
    ],
)
def test_faulty_hints_are_refused_by_line_before_any_work(data, text, message):
    Path("h.csv").write_text(text)
    done = cli("fit", *data, "-k2", "--hints=h.csv", "--out=run")
    assert done.exit_code == 2 and message in done.output and not Path("run").exists()


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=12), st.randoms())
def test_true_pairs_are_never_refused_and_pass_through_side_columns(pairs, random):
    truth = [random.randrange(3) for _ in range(8)]
    lines = [(first, second, truth[first] == truth[second]) for first, second in pairs]
    hints = hints_in(pd.DataFrame(lines, columns=["id", "other", "same"]), range(8), "hints")
    kept = Hints.from_side(hints.as_side(8)).pairs
    assert {(*sorted(pair[:2]), pair[2]) for pair in lines if pair[0] != pair[1]} == set(kept)


@pytest.mark.parametrize("pairs", [[(0, 1, True)], [(0, 1, True), (150, 151, True)], [(0, 150, False)]])
def test_a_few_pairs_that_hold_already_move_few_rows(pairs):
    model = DeepClusterer(3).fit(load_wine().data)
    assert adjusted_rand_score(model.labels_, model.refine(hints=pairs).labels_) > 0.9


def test_an_id_that_may_be_a_position_or_the_tables_own_is_refused():
    pd.DataFrame(X).add_prefix("x").assign(id=range(1, 401)).to_csv("t.csv", index=False)
    Path("h.csv").write_text("id,label\n1,a\n2,b\n")
    assert "fit with --id id" in " ".join(cli("fit", "t.csv", "-k2", "--hints=h.csv").output.split())
    Path("h.csv").write_text("row,label\n1,a\n2,b\n")
    assert names_of(fit("t.csv", "-k2", "--hints=h.csv", QUICK))[1:3].tolist() == ["a", "b"]
