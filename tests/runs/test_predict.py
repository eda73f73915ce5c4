import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from deepcluster_core import InputError, load_run
from helpers import CLUSTERING, blobs, cli, process, run, table, write
from plugins_for_tests import registry

X, Y = blobs()


def test_a_row_alone_gets_the_answer_that_it_gets_in_a_file(finished):
    predictor = load_run(finished.folder)
    many = np.tile(X, (3, 1))
    probabilities = predictor.predict_proba(many)
    assert predictor.predict(X).tolist() == [int(line["cluster"]) for line in finished.assignments]
    assert (predictor.predict(many) == probabilities.argmax(axis=1)).all()
    for row in 0, 255, 256, 719:
        np.testing.assert_allclose(predictor.predict_proba(many[[row]])[0], probabilities[row], atol=1e-6)


def test_a_moved_run_predicts_the_same_in_a_new_process_on_jax_without_tensorflow(finished, tmp_path):
    shutil.copytree(finished.folder, "moved")
    np.save("new.npy", X)
    done = process("predict", "moved", "new.npy", before="sys.modules['tensorflow'] = None", KERAS_BACKEND="jax")
    assert (done.returncode, done.stderr) == (0, "")
    for new, old in zip(table("predictions.csv"), finished.assignments, strict=True):
        assert (new["id"], new["cluster"]) == (old["id"], old["cluster"])
        assert float(new["confidence"]) == pytest.approx(float(old["confidence"]), abs=1e-4)


def test_jax_trains_without_ever_importing_tensorflow(tmp_path):
    check = "import atexit; atexit.register(lambda: print('imported:', 'tensorflow' in sys.modules))"
    done = process("run", write(tmp_path, CLUSTERING, X, Y), "--out", "run", before=check, KERAS_BACKEND="jax")
    assert "imported: False" in done.stdout
    metrics = json.loads(Path("run/metrics.json").read_text())
    assert (metrics["backend"], metrics["accuracy"]) == ("jax", 1)


def test_label_and_id_columns_are_never_features_of_new_rows(tmp_path):
    ids = np.arange(len(X)) + 1000
    result = run(tmp_path, CLUSTERING, np.column_stack([ids, X, Y]), None, "data.id=0", "data.label=9")
    expected = [line["cluster"] for line in result.assignments]
    for name, x in {"whole": np.column_stack([ids, X, Y]), "no_label": np.column_stack([ids, X]), "bare": X}.items():
        np.save(f"{name}.npy", x)
        arguments = ["predict", result.folder, f"{name}.npy", "--out", f"{name}.csv"]
        if name == "no_label":
            assert "Say which it is" in cli(*arguments).stderr
            arguments += ["--id", 0]
        assert cli(*arguments).exit_code == 0
        assert [line["cluster"] for line in table(f"{name}.csv")] == expected
        assert table(f"{name}.csv")[0]["id"] == ("0" if name == "bare" else "1000")


def test_ids_keep_their_zeros_and_run_no_formula(finished):
    np.savez("new.npz", x=X[:5], name=["007", "=1+1", "@a", "-5", 'a,"b"\rc'])
    assert cli("predict", finished.folder, "new.npz", "--id", "name").exit_code == 0
    assert [line["id"] for line in table("predictions.csv")] == ["007", "'=1+1", "'@a", "-5", 'a,"b"\rc']


def test_other_units_get_a_warning_and_a_misspelt_id_an_error(finished):
    np.savez("new.npz", x=X / 255, name=Y)
    assert cli("predict", finished.folder, "new.npz", "--id", "nmae").exit_code == 2
    assert "Are the units the same?" in cli("predict", finished.folder, "new.npz").stderr


def test_an_existing_file_is_not_overwritten(finished):
    np.save("new.npy", X)
    assert cli("predict", finished.folder, "new.npy", "--out", "new.npy").exit_code == 2
    np.testing.assert_array_equal(np.load("new.npy"), X)


def test_rows_of_another_shape_are_refused(finished):
    with pytest.raises(InputError, match=r"X has 7 features.*expecting 8"):
        load_run(finished.folder).predict(X[:, :7])


def test_a_missing_plugin_is_named(tmp_path):
    settings = "model={encoder: normalised, prior: gmm}", "stages={start: {init: [prior]}}"
    with pytest.raises(InputError, match="needs 'normalised' from the plugin 'tests'"):
        load_run(run(tmp_path, CLUSTERING, X, Y, *settings, registry=registry()).folder)


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda model: (model / "model.json").write_text('{"format": 2}'), "Upgrade"),
        (lambda model: (model / "model.json").unlink(), "not the folder of a finished run"),
        (lambda model: (model / "weights.npz").write_bytes(b"PK\x03\x04"), "damaged"),
        (lambda model: np.savez(model / "weights.npz", **{"encoder/0": np.array([print])}), "damaged.*pickle"),
    ],
)
def test_a_spoiled_model_is_refused(finished, tmp_path, spoil, expected):
    shutil.copytree(finished.folder, "copy")
    spoil(tmp_path / "copy" / "model")
    with pytest.raises(InputError, match=expected):
        load_run("copy")
