"""Other people's components, in the places where built-in ones stand."""

import shutil
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from keras import ops
from PIL import Image
from scipy import sparse

from deepcluster_core import (
    Dataset,
    DeepClusterer,
    Evaluator,
    FileSource,
    Headline,
    InputError,
    Loss,
    Need,
    Pretrainer,
    Section,
    Stage,
    Transform,
    load_run,
    register,
)
from deepcluster_core.data.labels import as_numbers
from deepcluster_core.data.preprocessing import Preprocessor
from deepcluster_core.device.startup import choose_backend
from deepcluster_core.testing import check_components
from deepcluster_core.toolkit import means_of
from deepcluster_core.training.loss_columns import for_a_step
from deepcluster_plugins.centroids import Centroids
from deepcluster_plugins.mlp import Mlp
from deepcluster_plugins.projection import UnitLength
from deepcluster_plugins.tables import Table
from helpers import CLUSTERING, ROOT, Run, blobs, cli, customers, fit, load, run, table, write

pytestmark = pytest.mark.usefixtures("own_registry")

X, Y = blobs()
QUICK = "--set=report=false"


class Cells(FileSource):
    """A folder with a matrix in it, and a picture of the slide."""

    name = "cells"

    @classmethod
    def accepts(cls, path):
        return (path / "matrix.npy").exists()

    def load(self, expected=None):
        labels = [np.nan if row == 0 else "abc"[label] for row, label in enumerate(Y)]
        genes = [f"gene{number}" for number in range(8)]
        x = np.load(Path(self.path, "matrix.npy"))
        return Dataset(x, labels, kind="embeddings", feature_names=genes, side={"donor": 10.0 * Y})


class OtherCells(Cells):
    """A second reader of such folders."""

    name = "other_cells"


@pytest.fixture
def slide():
    Path("slide").mkdir()
    np.save("slide/matrix.npy", X)
    Image.new("L", (9, 9)).save("slide/tissue.png")
    return "slide"


def test_a_folder_reader_goes_before_images_and_its_data_set_speaks_for_itself(slide):
    register(Cells)
    result = fit(slide, "-k3")
    page = (result.folder / "report.html").read_text()
    assert "default_embeddings" in result.output and result.metrics["accuracy"] == 1
    assert "<span>gene" in page and "<span>donor (not used)</span>" in page
    assert load_run(result.folder).predictor_.layout.feature_names[7] == "gene7"


def test_of_two_readers_the_command_line_chooses(slide):
    register(Cells, OtherCells)
    assert "--set data.use=cells" in cli("fit", slide, "-k3").stderr
    result = fit(slide, "-k3", "--set=data.use=other_cells", QUICK)
    assert cli("predict", result.folder, slide).exit_code == 0 and table("predictions.csv") == result.assignments
    assert load("default_table", "data.use=other_cells", data=slide).data.name == "other_cells"


class AllZero(Transform):
    """Claims tables, and sorts before 'columns'."""

    name = "all_zero"
    standard_for = "table"
    reads = frozenset({"table"})

    def fit(self, x, labels):
        return {}

    def apply(self, x, state):
        return np.zeros((len(x), 1))


def test_a_second_standard_for_tables_replaces_nothing_in_silence():
    register(AllZero)
    customers().to_csv("c.csv", index=False)
    assert fit("c.csv", "-k3", "--label=group", QUICK).metrics["accuracy"] == 1
    refused = cli("run", "default_embeddings", "--data=c.csv", "-k3")
    assert refused.exit_code == 2 and "'all_zero' and 'columns' can each" in refused.stderr


class Numbered(Loss):
    name = "numbered"
    number: float = 0

    def refresh(self, survey):
        return {"number": np.full(len(survey.x), self.number)}

    def values(self, model, batch):
        return batch.columns["number"] + 0 * batch.codes(model)[:, 0]


def test_losses_that_name_a_column_alike_each_get_their_own(tmp_path):
    register(Numbered)
    update = "{train: [encoder], losses: {numbered: {number: %d}, hardening: 1}, learning_rate: 1e-5}"
    updates = f"stages.cluster.updates={{a: {update % 3}, b: {update % 7}}}"
    last = run(tmp_path, CLUSTERING, X, Y, updates).history[-1]
    assert (float(last["numbered"]), float(last["b.numbered"])) == (3, 7) and float(last["b.hardening"]) >= 0


@pytest.mark.parametrize("place", ["", ".updates.u", ".updates.u.losses.hardening"], ids=["stage", "update", "loss"])
def test_using_reaches_the_losses_inside(tmp_path, place):
    model = "model={encoder: identity, unfitted: gmm, second: student_t}", "assign=second"
    stages = "stages={s: {init: [second], updates: {u: {train: [second], losses: {hardening: 1}}}}}"
    with pytest.raises(InputError, match="has several: unfitted, second"):
        run(tmp_path, CLUSTERING, X, Y, *model, stages)
    result = run(tmp_path, CLUSTERING, X, Y, *model, stages, f"stages.s{place}.using=[second]")
    assert result.metrics["accuracy"] == 1 and 0 < float(result.history[-1]["hardening"]) < 0.5


class Reversing(Pretrainer):
    """Turns the centroids round, after its only stage."""

    name = "reversing"

    def needs(self):
        return [Need("prior", trains=True)]

    def stages(self, context, x):
        yield Stage(self, {}, init=["prior"])
        means = context.model.prior.means
        means.assign(means.numpy()[::-1])


def test_weights_that_a_pretrainer_sets_last_are_those_of_the_result(tmp_path):
    register(Reversing)
    settings = "model={encoder: identity, prior: centroids}", "stages={first: {init: [prior]}, last: reversing}"
    result = run(tmp_path, CLUSTERING, X, Y, *settings)
    assert load_run(result.folder).predict(X).astype(str).tolist() == result.clusters


class Hinted(Loss):
    """The cross-entropy on the few rows that have a hint."""

    name = "hinted"

    def needs(self):
        return [Need("prior")]

    def side_columns(self):
        return ["hint"]

    def values(self, model, batch):
        wanted = ops.one_hot(ops.maximum(batch.side["hint"], 0), 3) * ops.cast(
            batch.side["hint"][:, None] >= 0, "float32"
        )
        return -ops.sum(wanted * ops.log(model.prior.probabilities(batch.codes(model)) + 1e-9), axis=1)


HINTS = np.where(np.arange(len(Y)) < 30, np.array(["a", "b", "c"])[Y], "")
HINTED = {
    "preprocess": ["standardise"],
    "model": {"encoder": "identity", "prior": {"use": "student_t", "metric": "euclidean"}},
    "stages": {
        "s": {
            "init": ["prior"],
            "min_steps": 300,
            "updates": {"u": {"train": ["prior"], "losses": {"hinted": Hinted()}, "learning_rate": 0.1}},
        }
    },
}


def test_a_loss_reads_a_side_column_and_all_the_rows_are_still_clustered():
    for order in [0, 1, 2], [2, 0, 1]:
        hints = np.where(HINTS == "", None, np.array(["a", "b", "c"])[order][Y])
        model = DeepClusterer(3, recipe=HINTED).fit(X, side={"hint": hints})
        assert np.array_equal(model.labels_, np.array(order)[Y])
    with pytest.raises(InputError, match=r"'hinted' reads the side column 'hint'.*Did you mean 'hints'"):
        DeepClusterer(3, recipe=HINTED).fit(X, side={"hints": HINTS})
    check_components(Hinted, side={"hint": np.arange(60) % 4 - 1}, backends=[choose_backend()])


class Counted(Loss):
    name = "counted"

    def side_columns(self):
        return ["counts"]

    def refresh(self, survey):
        assert set(survey.side) == {"counts"} and sparse.issparse(survey.side["counts"])
        return {}

    def values(self, model, batch):
        return ops.sum(ops.abs(batch.side["counts"] - 2 * batch.x), axis=1) + 1 + 0 * batch.codes(model)[:, 0]


def test_a_sparse_side_column_comes_with_its_rows_and_no_other_reaches_training():
    update = {"train": ["encoder"], "losses": {"counted": Counted()}}
    recipe = {
        "model": {"encoder": Mlp(hidden=[]), "prior": "centroids"},
        "stages": {"s": {"batch_size": 32, "epochs": 2, "updates": {"u": update}}, "end": {"init": ["prior"]}},
    }
    model = DeepClusterer(3, recipe=recipe).fit(X, side={"counts": sparse.coo_array(2 * X), "secret": Y})
    assert [line["counted"] for line in model.history_] == [1, 1]


class Seeded(Centroids):
    """Starts at the means of the hinted rows."""

    name = "seeded"

    def side_columns(self):
        return ["hint"]

    def build(self, context):
        layer = super().build(context)

        def fit(codes, labels, side):
            known = side["hint"] >= 0
            layer.means.assign(means_of(codes[known], side["hint"][known]))

        layer.fit = fit
        return layer


@pytest.mark.parametrize("file", ["rows.csv", "rows.npz"])
def test_a_prior_reads_a_files_side_column_which_is_no_feature(file):
    register(Seeded)
    np.savez("rows.npz", x=X, hint=HINTS)
    lines = [
        ",".join([*"abcdefgh", "hint"]),
        *(",".join([*map(str, row), hint]) for row, hint in zip(X, HINTS, strict=True)),
    ]
    Path("rows.csv").write_text("\n".join(lines))
    command = "run", "default_table", f"--data={file}", "-k3", "--set=model.prior=seeded", QUICK
    assert "--set 'data.side=[hint]'" in cli(*command).stderr
    assert cli(*command, "--set=data.side=[hint]", "--out=run").exit_code == 0
    result = Run(Path("run"))
    assert result.clusters == Y.astype(str).tolist() and "not a feature" in result.metrics["columns"]["hint"]
    np.save("new.npy", X)
    assert cli("predict", "run", "new.npy").exit_code == 0 and table("predictions.csv") == result.assignments


def test_labels_cannot_come_in_as_a_side_column():
    customers().to_csv("c.csv", index=False)
    np.savez("c.npz", x=X, y=Y)
    assert "cannot be a side column" in cli("fit", "c.csv", "--label=group", "--set=data.side=[group]").stderr
    assert "cannot be a side column" in cli("fit", "c.npz", "--set=data.side=[y]").stderr


class Watching(Transform):
    name = "watching"
    reads = frozenset({"sparse"})
    seen: ClassVar[list] = []

    def fit(self, x, labels):
        self.seen.append(x)
        return {}

    def apply(self, x, state):
        return x[:, :3]


def test_sparse_rows_stay_sparse_through_transforms():
    x = sparse.random_array((5_000, 900), density=0.02, format="csr", rng=0)
    fitted, result = Preprocessor(x).fit([UnitLength(), Watching()])
    assert sparse.issparse(Watching.seen[-1]) and Watching.seen[-1].nnz == x.nnz
    np.testing.assert_allclose(result, fitted.apply(x.toarray()), atol=1e-6)


class Balance(Evaluator):
    """Scores of its own."""

    name = "balance"
    headlines = (Headline("smallest", "in the smallest cluster", percent=True),)

    def scores(self, outcome):
        return {"smallest": float(outcome.result.sizes.min() / len(outcome.codes))}

    def sections(self, outcome):
        yield Section(f"Strangest: {outcome.result.name[outcome.result.outlier.argmax()]}", "It has the strangest row.")


def test_an_evaluator_puts_its_own_score_at_the_top(tmp_path):
    register(Balance)
    write(tmp_path, CLUSTERING, X, Y)
    result = fit("data.npz", "-k3", "--set=evaluate=[balance]")
    page = (result.folder / "report.html").read_text()
    assert "<b>33.3%</b>in the smallest cluster" in page and "<b>100.0%</b>accuracy" in page
    assert "Strangest: " in page and page.index("in the smallest cluster") < page.index("<h2>")
    assert ["stage", "seconds", "accuracy", "smallest"] in [line.split() for line in result.output.splitlines()]


@pytest.mark.parametrize("side", [["city"], {"city": customers().city}], ids=["by name", "by its values"])
def test_a_data_frames_side_column_is_no_feature(side):
    assert "city" not in DeepClusterer(3).fit(customers(), side=side).feature_names_in_


def test_side_values_are_kept_and_decide_nothing_about_the_features():
    Path("t.csv").write_text('size,choice,region\n1.100,"1,2",NA\n2.200,"2,3",EU\n3.300,1,\n')
    dataset = Table(path="t.csv", side=["choice", "region"]).load()
    assert dataset.x["size"][0] == 1.1 and as_numbers(dataset.side["region"]).tolist() == [1, 0, -1]
    assert for_a_step(as_numbers(np.array([5 * 10**9]))) == pytest.approx(5e9)
    np.testing.assert_array_equal(as_numbers(np.array(["1970-01-03", "NaT"], "datetime64[s]")), [2, np.nan])


def test_a_packages_folder_is_a_plugin():
    shutil.copytree(ROOT / "plugins/deepcluster_plugins/adaptive", "mine")
    assert "registered by" in cli("list", "--plugin=mine").stderr
    shutil.copytree("mine", "renamed")
    Path("renamed/prior.py").write_text(Path("mine/prior.py").read_text().replace('"adaptive"', '"renamed"'))
    assert "from the plugin 'renamed'" in cli("show", "renamed", "--plugin=renamed").stdout
