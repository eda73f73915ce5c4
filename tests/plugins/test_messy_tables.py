"""Tables with three clear groups, written as ordinary exports write them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from deepcluster_core import DeepClusterer, InputError, Labels
from deepcluster_core.toolkit import matched_scores
from deepcluster_plugins.columns import TableColumns
from deepcluster_plugins.tables import Table
from helpers import cli, customers, fit, table

ROWS = 150
GROUP = np.arange(ROWS) % 3
WORDS = ["parcel", "late", "broken", "thanks", "colour", "size", "refund", "driver", "quick", "price"]


def measured(rng, columns, group=GROUP):
    centres = 8 * (np.arange(columns) % 3 == np.arange(3)[:, None])
    return pd.DataFrame(centres[group] + rng.normal(size=(len(group), columns))).add_prefix("x")


def survey(rng, columns, code):
    answers = (1.5 + measured(rng, columns) / 3).round().clip(1, 5).astype(int)
    return answers.mask(rng.random(answers.shape) < 0.04, code)


def alone(rng, name, cells):
    return pd.DataFrame({name: cells, "region": rng.choice(["north", "south"], ROWS)})


def level(rng):
    return 20 + 30 * GROUP + rng.normal(0, 3, ROWS)


def comments(rng, share):
    return [" ".join(rng.choice(WORDS, 20)) if rng.random() < share else "" for _ in GROUP]


def place(rng):
    longitudes = (np.array([180, 160, -155])[GROUP] + rng.normal(0, 1.5, ROWS) + 180) % 360 - 180
    return pd.DataFrame({"Latitude": rng.normal(-17, 1.5, ROWS), "Longitude": longitudes})


CASES = {
    "typos": lambda rng: measured(rng, 2).mask(np.eye(ROWS, 2, dtype=bool), 1e5),
    "a code on a scale": lambda rng: survey(rng, 12, 99),
    "a code in a wide table": lambda rng: survey(rng, 40, 999),
    "an age in a wide table": lambda rng: survey(rng, 40, np.nan).assign(age=rng.integers(18, 80, ROWS)),
    "half empty": lambda rng: measured(rng, 12).mask(rng.random((ROWS, 12)) < 0.4),
    "rare comments": lambda rng: measured(rng, 2).assign(comment=comments(rng, 0.1)),
    "a comment in each row": lambda rng: measured(rng, 2).assign(comment=comments(rng, 1)),
    "units": lambda rng: alone(rng, "weight", [f"{value:.1f} kg" for value in level(rng)]),
    "currency codes": lambda rng: alone(rng, "paid", [f"{value:.2f} CHF" for value in level(rng)]),
    "durations": lambda rng: alone(rng, "call", [f"{value // 60:.0f}h {value % 60:.0f}m" for value in level(rng)]),
    "times around midnight": lambda rng: alone(
        rng, "at", [f"{at // 60 % 24}:{at % 60:02}" for at in 480 * GROUP + rng.integers(-70, 70, ROWS)]
    ),
    "vectors": lambda rng: alone(rng, "embedding", list(measured(rng, 30).to_numpy().round(3).tolist())),
    "codes": lambda rng: pd.DataFrame(
        {"OrderNo": 700_000 + np.arange(ROWS) // 4, "clientid": rng.integers(10**4, 10**5, ROWS), "price": level(rng)}
    ),
    "no end date": lambda rng: measured(rng, 2).assign(
        ends=rng.choice(["9999-12-31", "2024-03-01", "2024-05-07"], ROWS)
    ),
    "the date line": place,
    "a large offset": lambda rng: measured(rng, 40) + 1e9,
}


@pytest.mark.parametrize("case", CASES)
def test_the_groups_are_found(case):
    CASES[case](np.random.default_rng(0)).assign(truth=GROUP).to_csv("rows.csv", index=False)
    assert fit("rows.csv", "-k", 3, "--label", "truth", "--set", "report=false").metrics["ari"] > 0.85


def test_a_parquet_list_is_a_vector():
    CASES["vectors"](np.random.default_rng(0)).assign(truth=GROUP).to_parquet("rows.parquet")
    assert fit("rows.parquet", "-k", 3, "--label", "truth").metrics["ari"] > 0.95


@pytest.mark.parametrize("columns", [3, 40])
def test_an_array_with_a_large_offset_keeps_its_groups(columns):
    x = measured(np.random.default_rng(0), columns).to_numpy() + 1e9
    assert adjusted_rand_score(GROUP, DeepClusterer(3).fit(x).labels_) > 0.95


@pytest.mark.parametrize("seed", range(9))
def test_spoiling_a_hundredth_of_the_cells_moves_few_other_rows(seed):
    columns, rows = [2, 5, 12, 40][seed % 4], [200, 200, 600][seed % 3]
    rng = np.random.default_rng(seed)
    clean = 50 + measured(rng, columns, rng.choice(3, rows, p=[0.5, 0.3, 0.2]))
    is_spoilt = rng.random(clean.shape) < 0.01
    damage = [1e6, -999, 0, clean * 1_000, clean * 10, -clean, clean + 1_000, "?", "oops"][seed]
    spoilt = clean.astype(object).mask(is_spoilt, damage)
    others = ~is_spoilt.any(axis=1)
    before, after = (DeepClusterer(3, settings={"evaluate": []}).fit(x).labels_[others] for x in (clean, spoilt))
    assert matched_scores(Labels.read(before), after, 3)["accuracy"] >= 0.95


ODD_CELLS = {
    "amount": ["1.250", "1,5", "1.234,5", "12", "", "-999", "n/a", "3 kg"],
    "day": ["01/02/2024", "13/02/24", "2024-01-02", "", "31/12/9999"],
    "code": ["007", "7", "NA", "EU"],
    "size": ["1", "2.50", "", "1e9"],
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.fixed_dictionaries({key: st.sampled_from(cells) for key, cells in ODD_CELLS.items()}), min_size=1, max_size=6
    )
)
def test_a_row_has_the_same_features_alone_and_in_any_file(rows):
    if not Path("training.csv").exists():
        training = {"amount": ["1,5", "2.000,25", "7"], "day": ["13/01/2024", "02/03/2024", "09/04/2024"]}
        training |= {"code": ["007", "EU", "NA"], "size": ["1", "2.5", "3"]}
        pd.DataFrame({name: cells * 4 for name, cells in training.items()}).to_csv("training.csv", index=False)
    training = Table(path=str(Path("training.csv").resolve())).load()
    state = TableColumns().fit(training.x, None)

    def features(some):
        pd.DataFrame(some).to_csv("new.csv", index=False)
        return TableColumns().apply(Table(path="new.csv").load(training.layout).x, state)

    np.testing.assert_allclose(features(rows), np.vstack([features([row]) for row in rows]), atol=1e-9)


def test_an_ignored_column_describes_the_clusters_and_new_rows_may_lack_it():
    rows = measured(np.random.default_rng(0), 3).assign(income=np.arange(ROWS) % 2 * 1e4 + 1e4 * GROUP, truth=GROUP)
    rows.to_csv("rows.csv", index=False)
    run = fit("rows.csv", "-k", 3, "--ignore", "income", "--ignore", "truth")
    assert "not a feature" in run.metrics["columns"]["income"]
    assert "income (not used)" in (run.folder / "report.html").read_text()
    rows.iloc[:, :3].to_csv("new.csv", index=False)
    assert cli("predict", run.folder, "new.csv").exit_code == 0
    assert [line["cluster"] for line in table("predictions.csv")] == [
        line["cluster"] for line in table(run.folder / "assignments.csv")
    ]


@pytest.mark.parametrize("option", ["treat.x0=ignore", "weights.x0=2", "missing.x0=[3]"])
def test_an_override_works_on_a_wide_table(option):
    survey(np.random.default_rng(0), 40, 3).to_csv("rows.csv", index=False)
    columns = fit("rows.csv", "-k", 3, "--set", f"preprocess.0.{option}", "--set", "report=false").metrics["columns"]
    assert ("ignored" in columns["x0"], "missing" in columns["x0"]) == ("treat" in option, "missing" in option)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_predictions_follow_their_suffix_and_ids_stay_text(suffix):
    ids = ["=1+1", "a\rb", "007", *map(str, range(100, 187))]
    customers().assign(code=ids).to_parquet("rows.parquet")
    run = fit("rows.parquet", "-k", 3, "--id", "code", "--set", "report=false")
    assert cli("predict", run.folder, "rows.parquet", "--out", f"out.{suffix}").exit_code == 0
    written = Table(path=f"out.{suffix}", id="id").load().ids
    assert [cell.lstrip("'").replace("\n", "\r") for cell in written] == ids


def test_escape_codes_in_a_name_do_not_reach_the_terminal():
    customers().rename(columns={"spend": "\x1b[2Jspend"}).to_csv("rows.csv", index=False)
    output = cli("fit", "rows.csv", "-k", 3, "--set", "report=false").output
    assert "\x1b" not in output and r"\x1b[2Jspend" in output


def test_a_masked_cell_is_no_data_and_a_failed_refit_keeps_the_model():
    x = measured(np.random.default_rng(0), 3).to_numpy()
    model = DeepClusterer(3, settings={"seed": np.int64(1)}).fit(x)
    with pytest.raises(InputError, match="NaN"):
        model.fit(np.ma.masked_greater(x, 9))
    with pytest.raises(InputError, match="constant"):
        model.fit(np.zeros((9, 5)))
    np.testing.assert_array_equal(model.predict(x), model.labels_)
