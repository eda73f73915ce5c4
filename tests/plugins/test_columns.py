import json

import numpy as np
import pandas as pd
import pyarrow
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer

from deepcluster_core import DeepClusterer, InputError, kind_of_rows
from deepcluster_core.toolkit.tables import is_number, is_value, kind_of_table, spelling_of, treatment_of, words
from deepcluster_core.warnings import noted_warnings
from deepcluster_plugins.columns import TableColumns
from deepcluster_plugins.columns.scales import Scale
from deepcluster_plugins.projection import Pca
from helpers import customers

RNG = np.random.default_rng(0)
SENTENCES = [" ".join(RNG.choice(["rain", "wind", "goal", "match", "vote", "party"], 12)) for _ in range(60)]


@pytest.mark.parametrize(
    ("name", "values", "treatment"),
    [
        ("size", RNG.normal(size=60), "number"),
        ("size", [*map(str, RNG.integers(50, size=58)), "unknown", "NA"], "number"),
        ("paid", RNG.permutation(60), "number"),
        ("flag", RNG.random(60) < 0.3, "number"),
        ("phone_calls", RNG.integers(200, size=60), "number"),
        ("lead", [*map(str, RNG.random(50)), *["<0.1"] * 10], "number"),
        ("month", [f"{2000 + number // 12}-{number % 12 + 1:02}" for number in range(60)], "date"),
        ("zip", RNG.choice([10115, 80331, 50667], 60), "category"),
        ("area", RNG.choice(["0101", "0102", "0203"], 60), "category"),
        ("seen", pd.date_range("2020", periods=60), "date"),
        ("notes", SENTENCES, "text"),
        ("n", np.arange(60) + 1, "ignore"),
        ("Order No", RNG.permutation(60) * 17, "ignore"),
        (
            "review",
            [
                f"{a} {b}"
                for a in ["good", "bad", "fine", "poor", "great", "ok", "slow", "odd"]
                for b in ["ab", "cd", "ef", "gh", "ij", "kl", "mn"]
            ],
            "text",
        ),
        ("CustomerID", RNG.permutation(60) * 17, "ignore"),
        ("mail", [f"user{number}@example.org" for number in range(60)], "ignore"),
        ("customerid", RNG.permutation(90_000)[:60] + 10_000, "ignore"),
        ("InvoiceNo", 536_000 + np.arange(60) // 4, "category"),
        ("phone", RNG.integers(10**9, 9 * 10**9, 60), "ignore"),
        ("minutes_on_phone", np.arange(60) + np.arange(60) % 2 * 1_000, "number"),
        ("amountpaid", 1_000 + np.arange(60) + np.arange(60) % 2 * 5_000, "number"),
        ("weight", [f"{value:.1f} kg" for value in RNG.normal(70, 9, 60)], "number"),
        ("paid", [f"{RNG.choice(['USD', 'JPY'])} {value}" for value in RNG.permutation(60)], "ignore"),
        ("seat", [f"{value}{RNG.choice(list('ABCDEF'))}" for value in range(60)], "ignore"),
        ("start", [f"{value % 24}:{value:02}" for value in range(60)], "time"),
        ("duration", [f"{value % 24}:{value:02}" for value in range(60)], "number"),
        ("agrees", ["Agree", "Disagree", "Neutral", "Strongly agree", "Don't know"] * 12, "ordered"),
        ("age", ["<18", "18-24", "25-64", "65+"] * 15, "ordered"),
        ("tenure", ["<6 months", "6-12 months", "1-2 years", "5+ years"] * 15, "category"),
        ("rating", ["1 - poor", "2", "3", "4", "5 - superb"] * 12, "ordered"),
        ("embedding", list(RNG.normal(size=(60, 5))), "vector"),
        ("same", ["a"] * 60, "ignore"),
        ("blank", [None] * 60, "ignore"),
    ],
)
def test_a_column_is_told_by_its_cells_as_text_too(name, values, treatment):
    column = pd.Series(values, name=name)
    assert treatment_of(column).treatment == treatment_of(column.astype(str)).treatment == treatment


def test_the_encoding_is_what_it_says():
    table = pd.DataFrame({"a": ["1", "2", "", "6"], "b": ["x", "Y ", "y", "NA"], "c": [1, 2, 3, 4]})
    spec = TableColumns(treat={"c": "ignore"}, weights={"a": 2}, category_weight=0.5)
    state, known = spec.fit(table, None), np.array([1, 2, 6])
    expected = np.column_stack([2 * (np.array([1, 2, 3, 6]) - 3) / known.std(), [0, 0.5, 0.5, 0], [0.5, 0, 0, 0]])
    np.testing.assert_allclose(spec.apply(table, state), expected, atol=1e-9)
    np.testing.assert_allclose(spec.apply(pd.DataFrame({"b": ["new"], "a": [3.0]}), state), 0)
    assert spec.describe(state)["c"] == "ignored: the recipe says so"
    with pytest.raises(InputError, match="'a' should hold numbers"):
        spec.apply(pd.concat([table] * 9).assign(a="word"), state)


def encoded(training, new=None):
    return TableColumns().apply(training if new is None else new, TableColumns().fit(training, None))


def test_flags_give_the_same_features_however_they_are_typed():
    flags = pd.DataFrame({"a": [True, False, False, False]})
    for form in flags, flags.astype(float), flags.astype(str):
        np.testing.assert_allclose(encoded(flags, form)[:, 0], np.array([3, -1, -1, -1]) / 4 / 2**0.5)


def test_declared_categories_and_none_are_categories():
    assert treatment_of(pd.Series(pd.Categorical([3, 17, 42, 99] * 9)))[0] == "category"
    assert encoded(pd.DataFrame({"risk": ["None", "Fire", "Flood"] * 9})).shape[1] == 3


def test_a_stray_cell_is_missing_alone_as_in_a_file():
    table = pd.DataFrame({"a": [*map(str, RNG.random(40)), "unknown"]})
    assert encoded(table, table[-1:]) == encoded(table)[-1]


def test_a_code_for_missing_is_missing():
    values = RNG.normal(4000, 800, 50)
    np.testing.assert_allclose(*(encoded(pd.DataFrame({"a": [*values, gap]})) for gap in (-999, np.nan)))


def test_a_data_frame_may_spell_dates_and_numbers_as_a_file_may():
    clean = customers()[["joined", "spend"]]
    spelt = pd.DataFrame({"joined": clean.joined.dt.strftime("%d/%m/%Y"), "spend": clean.spend.map("${:,.2f}".format)})
    row = int(np.argmax((clean.joined.dt.day <= 12) & (clean.joined.dt.day > 4)))
    np.testing.assert_allclose(encoded(spelt, spelt[row : row + 1])[0], encoded(clean)[row])


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"spend": 2e6}, "Is the unit the same"),
        ({"spend": None}, "is empty"),
        ({"city": "x"}, "none of its categories"),
    ],
)
def test_a_column_that_is_unlike_the_training_one_gets_a_warning(change, warning):
    with noted_warnings() as warnings:
        encoded(customers())
        assert not warnings
        encoded(customers(), customers().assign(**change))
    assert warning in warnings[0]


def test_an_id_beside_many_columns_of_one_unit_is_no_feature():
    scores = pd.DataFrame(RNG.integers(100, size=(300, 40))).rename(columns=str)
    np.testing.assert_array_equal(encoded(scores.assign(n=range(300))), scores)


def test_pixels_in_a_table_stay_as_they_are():
    pixels = pd.DataFrame(load_digits().data).rename(columns=str)
    np.testing.assert_array_equal(encoded(pixels), pixels)


def test_words_are_weighed_by_sublinear_tf_idf():
    theirs = TfidfVectorizer(sublinear_tf=True).fit_transform(SENTENCES).toarray()
    np.testing.assert_allclose(words.weigh_words(SENTENCES, *words.fit_words(SENTENCES)).toarray(), theirs)


def test_too_many_categories_are_refused_by_name():
    table = pd.DataFrame({"street": [f"s{number // 3}" for number in range(63_000)]})
    with pytest.raises(InputError, match=r"'street' has 21,000 categories.*limit"):
        TableColumns().fit(table, None)


def test_the_kind_of_data():
    digits, wide = load_digits(), RNG.normal(size=(200, 64))
    arrays = digits.images, digits.data, np.zeros((3, 100, 80, 3)), wide, wide[:, :9], wide * 1.3 ** np.arange(64)
    assert list(map(kind_of_rows, arrays)) == ["images", "images", "photos", "embeddings", "table", "table"]
    months = np.sin(np.arange(144) * np.pi / 6 + RNG.uniform(0, 7, (200, 1)))
    assert kind_of_rows(months) == kind_of_rows(np.zeros((3, 128, 9))) == "embeddings"
    tables = customers(), pd.DataFrame({"t": SENTENCES, "k": ["a", "b"] * 30}), customers(60).assign(t=SENTENCES)
    assert list(map(kind_of_table, tables)) == ["table", "text", "table"]
    assert kind_of_table(pd.DataFrame(digits.data).rename(columns=str).astype(str)) == "images"


@pytest.mark.parametrize("filled", [0.05, 1])
def test_pca_is_scikit_learns_for_sparse_and_dense_alike(filled):
    x = RNG.normal(size=(200, 30)) * np.arange(30) * (RNG.random((200, 30)) < filled)
    theirs, pca = PCA(3).fit_transform(x), Pca(components=3)
    for rows in x, sparse.csr_array(x):
        np.testing.assert_allclose(abs(pca.apply(rows, pca.fit(rows, None))), abs(theirs), atol=1e-3)


@pytest.mark.parametrize(
    ("cell", "number", "value"),
    [
        ("-1.5", True, True),
        ("2e3", True, True),
        ("$1,200", False, True),
        ("3.5.2024", False, True),
        ("e", False, False),
    ],
)
def test_what_is_a_number(cell, number, value):
    assert (is_number(cell), is_value(cell)) == (number, value)


def test_a_saved_scale_is_read_by_its_fields():
    table = pd.DataFrame({"a": [1.0, 2, 3, 6]})
    [plan] = json.loads(TableColumns().fit(table, None)["plans"].tobytes())
    assert set(plan["learned"]) == {"codes", "fill", "knee", "limits", "mean", "deviation", "clip"}
    assert Scale.read(plan["learned"] | {"later": 1}).apply(np.array([2.5])) == pytest.approx(-0.5 / 3.5**0.5)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["76.0 kg", "850 g", "2 kg", "3"], [76, 0.85, 2, 3]),
        (["USD 1,200.50", "$3", "(4.00)", "5 EUR"], [1200.5, 3, -4, np.nan]),
        (["1.200,5 €", "-3,25 €", "12 %"], [1200.5, -3.25, 0.12]),
        (["$1.2M", "$950k", "$800"], [1.2e6, 950e3, 800]),
        (["21.5 °C", "\u22123 °C"], [21.5, -3]),
        (["1h 30m", "45 min", "2 days", "PT1H5S", "1 day, 2:00:00"], [5_400, 2_700, 172_800, 3_605, 93_600]),
        (["45:30", "1:02:10"], [2_730, 3_730]),
        (["00:30", "1:15 pm", "12:00 AM"], [1_800, 47_700, 0]),
        (["13/01/1970", "02/01/1970", "1970-01-05", "3 Feb 1970"], [12, 1, 4, 33]),
        (["13/01/60", "01/01/70", "01/01/01"], [-3_641, 0, 11_323]),
        (["9999-12-31", "1970-01-01T12:00:00+06:00"], [2_932_896, 0.25]),
    ],
)
def test_cells_are_read_as_a_person_would(cells, values):
    column = pd.Series(cells)
    np.testing.assert_allclose(spelling_of(column).values(column), values)


def description(values, **options):
    spec = TableColumns(**options)
    return spec.describe(spec.fit(pd.DataFrame({"a": values}), None))["a"]


@pytest.mark.parametrize(
    ("others", "code", "is_missing"),
    [
        (RNG.integers(1, 6, 200), 99, True),
        (RNG.integers(1, 6, 200), 9, True),
        (RNG.integers(18, 80, 200), 999, True),
        (RNG.integers(0, 400, 200), -1, True),
        (RNG.integers(18, 95, 200), 99, False),
        (RNG.choice([50, 200, 350], 200) + RNG.integers(10, size=200), 999, False),
        (np.where(RNG.random(2_000) < 0.9, 0, RNG.lognormal(8.5, 0.8, 2_000).round()), 99_999, False),
    ],
)
def test_a_code_is_told_from_a_value_by_the_other_cells(others, code, is_missing):
    values = [*others, *[code] * 30]
    assert (f"{code} means missing" in description(values)) == is_missing
    assert "missing" not in description(values, missing={"a": []})
    assert "30 missing" in description([*others[others != code], *[code] * 30], missing=[code])


def test_a_code_that_is_first_seen_in_new_rows_is_missing():
    table = pd.DataFrame({"income": RNG.uniform(0, 1e5, 50), "age": RNG.uniform(20, 60, 50)})
    np.testing.assert_array_equal(*(encoded(table, table.assign(income=gap)[:3]) for gap in (-999, np.nan)))


def test_na_is_a_category_among_abbreviations():
    assert description(["EU", "NA", "APAC"] * 9) == "category: 3 value(s)"
    assert description(["red", "NA", "blue"] * 9) == "category: 2 value(s), 9 missing"


def test_ordered_answers_keep_their_order():
    for answers, options in (
        (["Never", "Sometimes", "Always"], {}),
        (["tin", "gold", "ruby"], {"a": ["tin", "gold", "ruby"]}),
    ):
        table, spec = pd.DataFrame({"a": answers * 5}), TableColumns(order=options)
        np.testing.assert_allclose(spec.apply(table, spec.fit(table, None))[:3, 0], [-(1.5**0.5), 0, 1.5**0.5])


def test_a_refund_does_not_turn_off_the_compression_of_a_long_tail():
    spend = RNG.lognormal(4, 1.3, 300)
    plain, refunded = (encoded(pd.DataFrame({"a": [*spend, last]})) for last in (20, -900))
    np.testing.assert_allclose(refunded[:-1], plain[:-1], atol=0.1)
    assert "long tail" in description([*spend, -900])


def test_a_small_group_that_is_far_in_several_columns_stays_far():
    table = pd.DataFrame(RNG.normal(size=(1_000, 3)), columns=list("abc"))
    table.iloc[:10, :2] += 40
    table.iloc[10:20, 2] += 40
    assert encoded(table)[:10, :2].min() > 7 and encoded(table)[10:20, 2].max() < 5


def test_money_with_a_gap_and_frames_of_other_libraries():
    import polars

    money = pd.DataFrame({"a": pd.Series(["$1,200.50", None, "$3.00", "$40.25"], dtype=object)})
    np.testing.assert_allclose(encoded(money), encoded(pd.DataFrame({"a": [1200.5, np.nan, 3, 40.25]})))
    table = customers().drop(columns="group")
    wanted = DeepClusterer(3).fit(table).labels_
    for frame in polars.from_pandas(table), pyarrow.Table.from_pandas(table):
        np.testing.assert_array_equal(DeepClusterer(3).fit(frame).predict(frame), wanted)
