from pathlib import Path

import anndata
import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

from deepcluster_core import DeepClusterer
from helpers import Run, cells, cli, customers, fit, save_10x_folder, table

QUICK = "--set=report=false"
RESULT = ["cluster", "confidence", "outlier"]


@pytest.fixture(scope="module")
def segmented(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("segmented"), customers().astype({"joined": str})
    data["name"] = ["=1+1", "#N/A x", "007", *(f"person {row}" for row in range(87))]
    lines = data.to_csv(index=False).splitlines()
    (folder / "t.csv").write_text("\n".join([*lines[:3], "", *lines[3:]]))
    done = cli(
        "fit", folder / "t.csv", "-k3", "--id=code", "--ignore=group", "--ignore=name", QUICK, "--out", folder / "run"
    )
    assert done.exit_code == 0
    return Run(folder / "run"), data


def export(run, out, *more):
    done = cli("export", run.folder, "--out", out, *more)
    assert done.exit_code == 0, done.output
    return out


def test_csv_has_the_users_cells_as_written_and_no_formula(segmented):
    run, data = segmented
    lines, own = table(export(run, "out.csv")), table(run.folder.parent / "t.csv")
    assert list(lines[0]) == [*data, *RESULT, "dcluster_name"]
    own[0]["name"] = "'=1+1"
    assert [{name: line[name] for name in data} for line in lines] == own
    assert [(line["cluster"], line["dcluster_name"]) for line in lines] == [
        (line["cluster"], line["name"]) for line in run.assignments
    ]


def test_a_workbook_keeps_text_as_text_and_has_the_profiles(segmented):
    run, data = segmented
    sheet = openpyxl.load_workbook(export(run, "out.xlsx"))["rows"]
    assert [(cell.value, cell.data_type) for cell in sheet["H"][1:4]] == [("=1+1", "s"), ("#N/A x", "s"), ("007", "s")]
    assert (sheet["A2"].value, sheet["B2"].value, sheet["C7"].value) == ("0007", data.spend[0], None)

    profiles, groups = pd.read_excel("out.xlsx", "profiles"), data.groupby(np.array(run.clusters))
    np.testing.assert_allclose(profiles[["spend", "visits"]], groups[["spend", "visits"]].mean())
    assert profiles["group"].tolist() == groups["group"].first().tolist() and profiles["size"].tolist() == [30] * 3
    assert profiles["group (share)"].tolist() == [1] * 3


def test_parquet_and_h5ad_hold_a_table_too(segmented):
    run, data = segmented
    for rows in pd.read_parquet(export(run, "out.parquet")), anndata.read_h5ad(export(run, "out.h5ad")).obs:
        assert rows["code"].tolist() == data["code"].tolist() and rows["spend"].tolist() == data["spend"].tolist()
        assert rows["cluster"].astype(str).tolist() == run.clusters


def test_semicolons_and_decimal_commas_stay():
    data = customers()[["spend", "visits"]].assign(debt=lambda data: -data.spend)
    data.to_csv("t.csv", sep=";", decimal=",", index=False)
    run = fit("t.csv", "-k3", QUICK)
    assert Path(export(run, "out.csv")).read_text().splitlines()[1].startswith(Path("t.csv").read_text().split()[1])
    assert pd.read_excel(export(run, "out.xlsx"))["debt"].tolist() == data["debt"].tolist()


def test_nothing_is_overwritten_and_a_changed_source_is_refused(segmented):
    run, _ = segmented
    source = run.folder.parent / "t.csv"
    Path("taken.csv").write_text("mine")
    Path("changed.csv").write_text(source.read_text().replace("person 5", "person 6"))
    refusals = {
        "already exists": ["--out=taken.csv"],
        "the formats are": ["--out=out.json"],
        "not files": ["--out=folder"],
        "trained no network": ["--out=encoder.keras"],
        "has changed": ["--out=out.csv", "--data=changed.csv"],
    }
    for message, arguments in refusals.items():
        done = cli("export", run.folder, *arguments)
        assert done.exit_code == 2 and message in done.output
    assert sorted(path.name for path in Path().iterdir()) == ["changed.csv", "taken.csv"]
    assert Path("taken.csv").read_text() == "mine"


def test_files_are_copied_into_a_safe_folder_for_each_cluster():
    for row in range(12):
        Path(f"photos/{row // 6}").mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8), (200 * (row % 2) + row, 0, 0)).save(f"photos/{row // 6}/{row % 6}.png")
    originals = {path: path.read_bytes() for path in Path("photos").rglob("*.png")}
    run = fit("photos", "-k2", "--kind=embeddings", QUICK)
    assert cli("refine", run.folder, "--name=0=../../up", "--name=1=CON.", "--out=named").exit_code == 0
    export(Run(Path("named")), "sorted")

    folders = sorted(Path("sorted").iterdir())
    assert [folder.name for folder in folders] == ["0 .. .. up", "1 CON"]
    for number, folder in enumerate(folders):
        members = [originals[Path("photos", line["id"])] for line in run.assignments if line["cluster"] == str(number)]
        assert sorted(path.read_bytes() for path in folder.iterdir()) == sorted(members)
    assert all(path.read_bytes() == content for path, content in originals.items())
    assert "lies inside" in cli("export", "named", "--out=photos/sorted").output
    assert "already exists" in cli("export", "named", "--out=sorted").output


def test_cells_keep_all_that_their_file_had():
    x, types = cells()
    with pd.option_context("future.infer_string", False):  # anndata cannot write pandas 3's strings
        own = anndata.AnnData(sparse.csr_matrix(x), {"cluster": types}, uns={"a": 1})
        own.write_h5ad("cells.h5ad")
    run = fit("cells.h5ad", "-k3", QUICK)
    back = anndata.read_h5ad(export(run, "out.h5ad"))
    assert back.uns["a"] == 1 and (back.X != own.X).nnz == 0 and back.obs["cluster"].tolist() == types.tolist()
    assert back.obs["dcluster_cluster"].tolist() == run.clusters and len(back.obsm["X_dcluster"]) == 150
    assert list(table(export(run, "out.csv"))[0])[:3] == ["id", "cluster", "dcluster_cluster"]

    save_10x_folder("10x", x)
    back = anndata.read_h5ad(export(fit("10x", "-k3", QUICK), "new.h5ad"))
    assert (back.X.toarray() == x).all() and (back.obs_names[1], back.var_names[2]) == ("cell1", "G2")


def test_each_line_of_a_long_table_gets_its_series_cluster():
    rng = np.random.default_rng(0)
    lines = [(f"s{one}", step, step * (-1) ** one + rng.normal()) for step in range(20) for one in range(12)]
    pd.DataFrame(lines, columns=["sensor", "time", "value"]).to_csv("long.csv", index=False)
    run = fit("long.csv", "--kind=series", "--id=sensor", "-k2", QUICK)
    cluster_of = {line["id"]: line["cluster"] for line in run.assignments}
    assert [line["cluster"] for line in table(export(run, "out.csv"))] == [cluster_of[line[0]] for line in lines]


def test_an_estimator_exports_its_own_rows():
    data = customers().set_index("code")
    model = DeepClusterer(3).fit(data, side=["group"])
    model.export("out.parquet")
    back = pd.read_parquet("out.parquet").set_index("id")
    assert back[data.columns].equals(data) and back["cluster"].tolist() == model.labels_.tolist()


def test_a_workbook_opens_whatever_its_letters_and_keeps_versions_apart():
    data = customers()[["spend", "visits"]].assign(version=["1.1", "1.10", "2"] * 30, note="a\uffffb")
    data.to_csv("t.csv", index=False)
    sheets = pd.read_excel(export(fit("t.csv", "-k3", "--ignore=version", QUICK), "o.xlsx"), None, dtype=object)
    assert sheets["rows"]["version"].tolist() == data["version"].tolist()
    assert set(sheets["rows"]["note"]) == {"a\ufffdb"}
