"""From a user's file to clusters, a report, and the assignment of new rows."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs

from deepcluster_core import load_run
from helpers import Run, blobs, cli, customers, fit, needs_backbones, shared, table

QUICK = "--set", "report=false"
TABLE = customers()
TOPICS = ["rain wind cloud storm frost sun", "goal match league coach striker cup", "vote party minister law tax poll"]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("customers")
    TABLE.to_csv(folder / "c.csv", index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    done = cli("fit", folder / "c.csv", "-k", 3, "--id", "code", "--label", "group", "--out", folder / "run")
    assert done.exit_code == 0, done.output
    return Run(folder / "run", done.output)


def predict(run, rows, *arguments, **options):
    rows.to_csv("new.csv", index=False, **options)
    Path("predictions.csv").unlink(missing_ok=True)
    done = cli("predict", run.folder, "new.csv", *arguments)
    return table("predictions.csv") if done.exit_code == 0 else done.output


def test_a_table_is_explained_and_every_row_assigned(fitted):
    assert "default_table" in fitted.output and fitted.metrics["accuracy"] == 1
    assert [line["id"] for line in fitted.assignments] == list(TABLE.code)
    treatments = {name: text.partition(":")[0] for name, text in fitted.metrics["columns"].items()}
    assert treatments == {
        "spend": "number",
        "visits": "number",
        "city": "category",
        "joined": "date",
        "country": "ignored",
    }
    assert all(text in fitted.output for text in fitted.metrics["columns"].values())


def test_the_label_column_removed_named_or_shuffled_gives_the_same_assignments(fitted):
    TABLE.drop(columns="group").to_csv("removed.csv", index=False)
    TABLE.assign(group=TABLE.group.sample(frac=1, random_state=0).to_numpy()).to_csv("shuffled.csv", index=False)
    assert fit("removed.csv", "-k", 3, "--id", 0, *QUICK).assignments == fitted.assignments
    assert fit("shuffled.csv", "-k", 3, "--id", 0, "--label", 6, *QUICK).assignments == fitted.assignments


def test_a_treatment_can_be_overridden_and_the_saved_recipe_repeats_it():
    TABLE.to_csv("c.csv", index=False)
    run = fit("c.csv", "-k", 3, "--set", "preprocess.0.treat.visits=category", *QUICK)
    assert run.metrics["columns"]["visits"].startswith("category")
    assert cli("run", run.folder / "recipe.yaml", "--out", "again").exit_code == 0
    assert Run(Path("again")).assignments == run.assignments


def test_a_readers_warning_is_kept_with_the_run():
    Path("c.csv").write_text(TABLE.to_csv(index=False) + "9999,1500")
    assert "end early" in fit("c.csv", "-k", 3, *QUICK).metrics["warnings"][0]


def test_new_rows_are_matched_by_name(fitted):
    moved = TABLE[TABLE.columns[::-1]].drop(columns=["group", "country"]).assign(extra=1)
    assert predict(fitted, moved) == fitted.assignments
    assert predict(fitted, TABLE.assign(city="Oslo"))[4]["cluster"] == fitted.clusters[4]
    assert "lack the run's column(s) 'spend'" in predict(fitted, TABLE.drop(columns="spend"))
    assert load_run(fitted.folder).predict(moved).astype(str).tolist() == fitted.clusters


def test_one_row_alone_is_read_by_the_conventions_of_the_training_file(fitted):
    row = int(np.flatnonzero((TABLE.joined.dt.day <= 12) & (TABLE.joined.dt.day > 4))[0])
    alone = predict(fitted, TABLE[row : row + 1], sep=";", decimal=",", date_format="%d/%m/%Y")
    assert alone == [fitted.assignments[row]]


def test_a_run_without_a_header_takes_new_rows_with_or_without_their_labels():
    TABLE.iloc[:, ::-1].to_csv("c.csv", index=False, header=False)
    run = fit("c.csv", "-k", 3, "--label", 0, *QUICK)
    for rows in TABLE.iloc[:, ::-1], TABLE.iloc[:, -2::-1], TABLE.iloc[:1, -2::-1]:
        assert predict(run, rows, header=False) == run.assignments[: len(rows)]


def test_the_report_stands_alone_and_shows_columns_in_their_own_units(fitted):
    page = (fitted.folder / "report.html").read_text()
    assert all(source.startswith(("data:", "#")) for source in re.findall(r'(?:src|href)="([^"]*)', page))
    assert f"{TABLE.spend[TABLE.group == 'high'].mean():,.0f}" in page and "city: Zürich" in page
    assert "k-means" in page and 'alt="confusion"' in page and page.count("<circle") == len(TABLE)
    assert fitted.metrics["quality"]["silhouette"] == fitted.metrics["baselines"]["kmeans"]["silhouette"] > 0.7


def test_users_text_stays_text():
    script = "<script>alert(1)</script>"
    rows = TABLE.assign(code=["=1+1", *TABLE.code[1:]], city=TABLE.city + script, group=TABLE.group + script)
    rows.rename(columns={"spend": script}).to_csv("<b>.csv", index=False)
    run = fit("<b>.csv", "-k", 3, "--id", "code", "--label", "group")
    page = (run.folder / "report.html").read_text()
    assert script not in page and "<b>.csv" not in page and "&lt;script&gt;" in page
    assert [line["id"] for line in run.assignments[:2]] == ["'=1+1", "0014"]


def test_a_folder_of_texts_and_a_column_of_them_give_the_same_topics():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(f"{TOPICS[n // 20]} today café".split(), 15)) for n in range(60)]
    for number, text in enumerate(texts):
        Path(f"notes/{number // 20}").mkdir(parents=True, exist_ok=True)
        Path(f"notes/{number // 20}/{number:02}.txt").write_text(text, ["utf-8", "utf-16"][number % 2])
    pd.DataFrame({"body": texts}).to_csv("notes.csv", index=False)
    run = fit("notes", "-k", 3)
    assert "default_text" in run.output and run.metrics["accuracy"] == 1 and run.assignments[0]["id"] == "0/00.txt"
    assert "<span>striker</span>" in (run.folder / "report.html").read_text()
    assert fit("notes.csv", "-k", 3, *QUICK).clusters == run.clusters


def test_types_and_sparseness_do_not_change_the_result():
    x, y = make_blobs(150, n_features=300, centers=3, cluster_std=2, random_state=0)
    x = (x - 9).clip(0).round()
    sparse.save_npz("sparse.npz", sparse.coo_array(x))
    for kind in "float32", "uint8", "int64", "float64":
        np.savez(f"{kind}.npz", x=x.astype(kind), y=y)
    first, *others = (fit(path, "-k", 3, *QUICK) for path in sorted(Path().glob("*.npz")))
    assert first.metrics["accuracy"] == 1 and all(other.assignments == first.assignments for other in others)


def test_embeddings_meet_no_sigmoid():
    x, y = make_blobs(200, n_features=48, centers=4, random_state=0)
    np.savez("e.npz", x=x / np.linalg.norm(x, axis=1, keepdims=True), y=y)
    run = fit("e.npz", "-k", 4, *QUICK)
    assert "default_embeddings" in run.output and run.metrics["accuracy"] == 1
    refused = cli("run", "dac_mnist", "--data", "e.npz", "--set", "preprocess=[]")
    assert refused.exit_code == 2 and "from 0 to 1" in refused.output


@pytest.mark.parametrize("rows", [40, 257, 11_000, [1000, 100, 20]], ids=str)
def test_the_default_serves_any_size_and_unequal_classes(rows):
    np.savez("x.npz", **dict(zip("xy", blobs(rows), strict=True)))
    assert fit("x.npz", "-k", 3, *QUICK).metrics["accuracy"] > 0.99


def test_a_folder_of_small_images_gets_contact_sheets():
    digits = load_digits(n_class=2)
    for number, (image, digit) in enumerate(zip(digits.images[:40], digits.target, strict=False)):
        Path(f"small/{digit}").mkdir(parents=True, exist_ok=True)
        Image.fromarray((image * 15).astype(np.uint8)).save(f"small/{digit}/{number}.png")
    run = fit("small", "-k", 2, "--set=stages.pretrain.min_steps=100", "--set=stages.cluster.min_steps=50")
    assert "default_images" in run.output and run.metrics["accuracy"] == 1
    assert (run.folder / "report.html").read_text().count('alt="Borderline"') == 2


@pytest.mark.parametrize(("centres", "weak"), [(4, False), (1, True)])
@pytest.mark.parametrize("columns", [2, 10])
def test_the_number_of_clusters_is_found_or_the_evidence_called_weak(centres, weak, columns):
    x = make_blobs(600, centers=[[0, 0], [9, 0], [0, 9], [9, 9]][:centres], random_state=0)[0]
    rng = np.random.default_rng(0)
    np.save("x.npy", x @ rng.normal(size=(2, columns)) + rng.normal(size=(600, columns)) if columns > 2 else x)
    run = fit("x.npy", "-k", "auto")
    assert run.metrics["count"]["weak"] == ("weak" in run.output) == weak
    assert weak or run.metrics["clusters_asked"] == centres
    assert "number of clusters" in (run.folder / "report.html").read_text()


def test_penguins():
    run = fit(shared("penguins/penguins_raw.csv"), "-k", 3, "--label", "Species", *QUICK)
    treatments = {name: text.partition(":")[0] for name, text in run.metrics["columns"].items()}
    assert {name for name in treatments if treatments[name] == "ignored"} == {
        "Sample Number",
        "Region",
        "Stage",
        "Individual ID",
    }
    assert treatments["Date Egg"] == "date" and "Species" not in treatments
    assert len(run.assignments) == 344 and run.metrics["accuracy"] >= 0.85


def test_news_by_its_words():
    """Embedding all the articles takes minutes, so the default's figure is in docs/results.md."""
    arguments = "text_words", "--data", shared("bbc_news/corpus.tsv"), "--label", 2, *QUICK
    assert cli("run", *arguments, "-k5", "--out=five").exit_code == 0
    assert Run(Path("five")).metrics["accuracy"] >= 0.9
    assert cli("run", *arguments, "-k", "auto", "--out=auto").exit_code == 0
    assert 5 <= Run(Path("auto")).metrics["clusters_asked"] <= 7


def test_a_classifier_takes_a_table():
    TABLE.to_csv("c.csv", index=False)
    assert cli("run", "default_classifier", "--data", "c.csv", "--label", "group", "--out", "run").exit_code == 0
    assert Run(Path("run")).metrics["test_error"] == 0
    assert [line["label"] for line in predict(Run(Path("run")), TABLE.drop(columns="group"))] == list(TABLE.group)


@needs_backbones
def test_backbone_for_photographs():
    for kind in "daisy", "tulips":
        Path("photos", kind).mkdir(parents=True)
        for photo in sorted(shared(f"flowers4/{kind}").iterdir())[:12]:
            Path("photos", kind, photo.name).write_bytes(photo.read_bytes())
    run = fit("photos", "-k", 2)
    assert "default_photos" in run.output and run.metrics["accuracy"] >= 0.9
    assert cli("predict", run.folder, Path("photos", run.assignments[3]["id"])).exit_code == 0
    assert list(table("predictions.csv")[0].values())[1:] == list(run.assignments[3].values())[1:]


def test_backbone_for_text_goes_by_meaning_and_loads_from_a_folder(backbones):
    food = "The crème brûlée was delicious", "We ate pasta with cheese", "Bake the bread until golden"
    sport = "He scored a late goal", "The tennis final lasted hours", "Our team won the league"
    pd.DataFrame({"text": food + sport, "topic": [0, 0, 0, 1, 1, 1]}).to_csv("t.csv", index=False)
    model = f"{{use: sentence_embedding, columns: [text], model: {backbones}}}"
    done = cli("run", "text_minilm", "--data=t.csv", "-k2", "--label=topic", f"--set=preprocess=[{model}]", "--out=run")
    assert done.exit_code == 0 and Run(Path("run")).metrics["accuracy"] == 1
