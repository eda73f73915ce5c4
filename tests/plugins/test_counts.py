"""Counts of genes in cells: the files, the features, and the negative binomial error."""

from pathlib import Path
from types import SimpleNamespace

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax
from scipy.stats import nbinom
from sklearn.metrics import adjusted_rand_score

from deepcluster_core import DeepClusterer, InputError
from deepcluster_plugins.autoencoder import Reconstruction
from deepcluster_plugins.counts import Counts, LogCounts
from helpers import Run, array, cells, cli, fit, save_10x_folder, table, tensor

X, TYPES = cells()
GENES = [f"G{number}" for number in range(X.shape[1])]


def save_h5ad(path, x, genes=GENES, layers=None, **columns):
    with pd.option_context("future.infer_string", False):  # which AnnData 0.12 cannot write
        obs = pd.DataFrame({"type": pd.Categorical(TYPES), **columns}, index=[f"cell{row}" for row in range(len(X))])
        anndata.AnnData(x, obs, pd.DataFrame(index=genes), layers=layers).write_h5ad(path)
    return path


def save_10x_h5(path):
    matrix = sparse.csc_array(X.T)
    with h5py.File(path, "w") as file:
        for name in "data", "indices", "indptr", "shape":
            file[f"matrix/{name}"] = getattr(matrix, name)
        file["matrix/barcodes"] = [f"cell{row}" for row in range(len(X))]
        file["matrix/features/name"] = GENES
        file["matrix/features/feature_type"] = ["Gene Expression"] * len(GENES)


def logarithms(x):
    return np.log1p(x / x.sum(axis=1, keepdims=True) * np.median(x.sum(axis=1)))


def test_every_form_of_file_gives_the_same_sparse_cells():
    save_10x_folder("folder", X)
    save_10x_h5("tenx.h5")
    forms = {"dense": X, "rows": sparse.csr_matrix(X), "columns": sparse.csc_matrix(X)}
    paths = [save_h5ad(f"{name}.h5ad", x) for name, x in forms.items()]
    paths.append(save_h5ad("layered.h5ad", logarithms(X), layers={"counts": X}))
    for path in "folder", "tenx.h5", *paths:
        dataset = Counts(path=path).load()
        assert sparse.issparse(dataset.x) and np.array_equal(dataset.x.toarray(), X)
        assert list(dataset.feature_names) == GENES and dataset.ids[7] == "cell7"


@pytest.mark.parametrize("given", [X, logarithms(X)], ids=["raw", "normalised"])
def test_the_features_are_logarithms_at_the_median_depth_of_the_genes_that_differ(given):
    transform, x = LogCounts(genes=15), sparse.csr_array(given)
    np.testing.assert_allclose(transform.apply(x, transform.fit(x, None)), logarithms(X)[:, :15], atol=1e-3)


def test_fit_finds_types_and_their_markers_and_predict_matches_genes_by_name():
    run = fit(save_h5ad("cells.h5ad", X), "-k3", "--label=type")
    assert "default_counts" in run.output and run.metrics["accuracy"] == 1
    assert all(f"G{gene}" in (run.folder / "report.html").read_text() for gene in range(15))
    assert cli("predict", run.folder, save_h5ad("turned.h5ad", X[:, ::-1].copy(), GENES[::-1])).exit_code == 0
    assert [line["cluster"] for line in table("predictions.csv")] == run.clusters


def test_an_array_or_a_table_is_counts_if_the_kind_says_so():
    np.save("x.npy", X)
    pd.DataFrame(X, columns=GENES).to_csv("x.csv", index=False)
    for path in "x.npy", "x.csv":
        run = fit(path, "-k3", "--kind=counts")
        assert adjusted_rand_score(TYPES, run.clusters) == 1
        assert "expressed most" in (run.folder / "report.html").read_text()


def test_two_types_are_not_lost_among_the_components_of_noise():
    rng, types = np.random.default_rng(0), np.arange(1_000) % 2
    rates = rng.lognormal(-1, 1.5, 1_000) * rng.lognormal(0, 0.3, (2, 1_000))
    assert adjusted_rand_score(types, DeepClusterer(2, kind="counts").fit_predict(rng.poisson(rates[types]))) == 1


def test_a_run_on_raw_counts_refuses_logarithms():
    with pytest.raises(InputError, match="look like logarithms"):
        DeepClusterer(3, kind="counts").fit(X).predict(logarithms(X))


def test_a_batch_column_takes_the_batches_out():
    batch = np.arange(len(X)) % 2
    x = X * np.where((np.arange(X.shape[1]) >= 30) & (batch[:, None] == 1), 8, 1)
    transform, side = LogCounts(), {"batch": batch}
    features = transform.apply(x, transform.fit(x, None, side), side)
    np.testing.assert_allclose(features[batch == 0].mean(axis=0), features[batch == 1].mean(axis=0), atol=1e-4)
    run = fit(save_h5ad("cells.h5ad", x, donor=batch), "-k3", "--label=type", "--set=data.batch=donor")
    assert run.metrics["accuracy"] >= 0.98
    assert cli("predict", run.folder, "cells.h5ad").exit_code == 0
    assert [line["cluster"] for line in table("predictions.csv")] == run.clusters


@pytest.mark.parametrize("recipe", ["dac_counts", "dec_counts", "vade_counts"])
def test_deep_methods_run_on_counts(recipe):
    done = cli(
        "run", recipe, "--data", save_h5ad("c.h5ad", X), "-k3", "--label=type", "--set=report=false", "--out=run"
    )
    assert done.exit_code == 0, done.output
    assert Run(Path("run")).metrics["accuracy"] >= 0.95


def test_bad_files_are_refused_with_the_cause():
    Path("cut.h5ad").write_bytes(Path(save_h5ad("whole.h5ad", X)).read_bytes()[:5000])
    save_10x_folder("short", X)
    Path("short/barcodes.tsv").write_text("one\n")
    save_h5ad("scaled.h5ad", X - X.mean(axis=0))
    for path, cause in ("cut.h5ad", "damaged"), ("short", "1 barcodes"), ("scaled.h5ad", "negative"):
        done = cli("fit", path, "-k3")
        assert done.exit_code == 2 and cause in " ".join(done.output.split())


def test_the_negative_binomial_error_is_the_likelihood_lost_against_a_perfect_fit():
    counts, logits = X[:4], np.random.default_rng(0).normal(size=X[:4].shape)
    means = softmax(logits, axis=1) * counts.sum(axis=1, keepdims=True)
    fitted, perfect = (nbinom.logpmf(counts, 10, 10 / (10 + mean)) for mean in (means, counts))
    model = SimpleNamespace(decoder=lambda z: z)
    errors = Reconstruction(error="negative_binomial").errors(model, tensor(logits), tensor(counts))
    np.testing.assert_allclose(array(errors), (perfect - fitted).sum(axis=1), rtol=1e-4)
