"""A table as people save it gives the features of the clean one, or a message that says why not."""

import csv
import datetime
import gzip
import io
import uuid
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from deepcluster_core import InputError
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.toolkit import tables
from deepcluster_core.warnings import noted_warnings
from deepcluster_plugins.columns import TableColumns
from deepcluster_plugins.tables import Table, TableParts, delimited
from helpers import customers

TABLE = customers()
CLEAN = TABLE.to_csv(index=False)
HEADER, *BODY = CLEAN.splitlines(keepends=True)
TOTALS = f"Total,{TABLE.spend.sum():.0f},{TABLE.visits.sum():.0f},,,,\n"


def read(content, name="table.csv", **options):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Table(path=str(Path(name).resolve()), **options).load()


def features(dataset):
    return TableColumns().apply(dataset.x, TableColumns().fit(dataset.x, None))


def spelt(column, form, **options):
    return TABLE.assign(**{column: TABLE[column].map(form)}).to_csv(index=False, **options)


FORMS = {
    "semicolons and decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "bars": TABLE.to_csv(index=False, sep="|"),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "spaces after commas": TABLE.to_csv(index=False, sep="|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "a byte order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "a title": "Customers, by region\nExported 2024-01-02\n\n" + CLEAN,
    "a spreadsheet's title": "Customers,,,,,,\n,,,,,,\n" + CLEAN,
    "a declared separator": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "empty rows": HEADER + "\n" + "".join(BODY[:9]) + ",,,,,,\n\n" + "".join(BODY[9:]) + "\n\n",
    "a repeated header": HEADER + "".join(BODY[:9]) + HEADER + "".join(BODY[9:]),
    "units": HEADER + ",EUR,per year,,,,\n" + "".join(BODY),
    "totals": CLEAN + TOTALS,
    "totals and a source": CLEAN + TOTALS + "Source: our shops\n",
    "totals and means": CLEAN + TOTALS + f"Average,{TABLE.spend.mean():.2f},{TABLE.visits.mean():.2f},,,,\n",
    "totals first": HEADER + TOTALS + "".join(BODY),
    "unnamed totals": CLEAN + TOTALS.removeprefix("Total"),
    "a code fence": f"```csv\n{CLEAN}```\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "no header": "".join(BODY),
    "no header, semicolons": TABLE.to_csv(index=False, header=False, sep=";", decimal=","),
    "NA": TABLE.to_csv(index=False, na_rep="#N/A"),
    "thousands and currency": spelt("spend", "${:,.2f}".format),
    "German thousands": spelt("spend", lambda v: f"{v:,.2f} €".translate({44: 46, 46: 44}), sep=";"),
    "day first": spelt("joined", "{:%d/%m/%Y}".format),
    "month first": spelt("joined", "{:%m/%d/%y}".format),
    "month names": spelt("joined", "{:%b %d, %Y}".format),
}


@pytest.mark.parametrize("form", [*FORMS, "xlsx", "parquet", "jsonl"])
def test_a_table_as_people_save_it(form):
    clean = read(CLEAN, "clean.csv", id=0, label=6)
    if form == "xlsx":
        TABLE.to_excel("table.xlsx", index=False, startrow=2, startcol=1)
    elif form == "parquet":
        TABLE.to_parquet("table.parquet")
    elif form == "jsonl":
        TABLE.to_json("table.jsonl", orient="records", lines=True, date_format="iso")
    other = read(FORMS.get(form), f"table.{'csv' if form in FORMS else form}", id=0, label=6)
    assert other.ids == list(TABLE.code) and list(other.labels) == list(TABLE.group)
    np.testing.assert_allclose(tables.numbers(other.x.iloc[:, 0]), TABLE.spend)
    assert set(tables.texts(other.x.iloc[:, 2])) == set(TABLE.city)
    np.testing.assert_allclose(features(other), features(clean), atol=1e-9)


@pytest.mark.parametrize(
    ("content", "message", "option", "values"),
    [
        ("a;b\n1,234;x\n2,500;y\n", "data.decimal", {"decimal": "comma"}, [1.234, 2.5]),
        ("a;b\n1.234;x\n950;y\n", "data.decimal", {"decimal": "comma"}, [1234, 950]),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "data.day_first", {"day_first": True}, [19754, 19816]),
        ("a\n1,5\n2,25\n3,5\n4,5\n", "one column with decimal", {"separator": ";"}, [1.5, 2.25, 3.5, 4.5]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_decides(content, message, option, values):
    with pytest.raises(InputError, match=message):
        features(read(content))
    column = read(content, **option).x["a"]
    assert list(tables.spelling_of(column).values(column)) == values


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "no rows"),
        ("a,b\n", {}, "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", {}, "line 3 has 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', {}, "line 3.*not closed"),
        ("a,b\n13/01/2024,1\n01/13/2024,2\n", {}, "mixes"),
        (CLEAN, {"label": "gruop"}, "Did you mean 'group'"),
        ("y,0,1\nu,0.5,0.2\nv,0.1,0.3\n", {"label": 0}, "may mean"),
        (gzip.compress(CLEAN.encode())[:300], {}, "damaged"),
        (",".join(["1"] * 10_001) + "\n", {}, "limit is 10,000"),
    ],
    ids=range(9),
)
def test_a_broken_table_is_refused_with_the_cause(content, options, message):
    with pytest.raises(InputError, match=message):
        features(read(content, **options))


def test_a_first_row_that_could_be_either_is_asked_about_and_no_row_like_it_is_lost():
    content = "0,1\n2,0\n0,1\n1,1\n"
    with pytest.raises(InputError, match=r"data\.header"):
        read(content)
    assert (len(read(content, header=True).x), len(read(content, header=False).x)) == (3, 4)


def new_features(training, content, name="new.csv", **options):
    Path(name).write_text(content)
    return TableColumns().apply(
        Table(path=name, **options).load(training.layout).x, TableColumns().fit(training.x, None)
    )


def test_new_rows_are_read_as_the_training_file_was_or_refused():
    training = read("a;b\n1,5;x\n2,25;y\n0,5;y\n")
    wanted = new_features(training, "a;b\n1,2340;x\n")
    np.testing.assert_array_equal(new_features(training, "a;b\n1,234;x\n"), wanted)
    np.testing.assert_array_equal(new_features(training, "a,b\n1.234,x\n", decimal="point"), wanted)
    for content in "a,b\n1.234,x\n", "a;b\n1.234;x\n1.5;y\n0.5;y\n":
        with pytest.raises(InputError, match=r"not written as the run's own.*data\.decimal"):
            new_features(training, content)


@pytest.mark.parametrize("separator", ",\t")
def test_ticked_choices_say_nothing_about_another_columns_decimals(separator):
    table = pd.DataFrame({"ticked": ["1,2", "3", "2,4"], "length": ["1.250", "2.500 m", "1.125"]})
    x = read(table.to_csv(index=False, sep=separator)).x
    assert tables.treatment_of(x["ticked"], x).treatment == "category"
    assert list(tables.numbers(x["length"], x)) == [1.25, 2.5, 1.125]


@pytest.mark.parametrize(("encoding", "name"), [("cp1250", "Łódź"), ("cp1251", "Москва"), ("shift_jis", "東京")])
def test_another_encoding_is_named_and_utf8_needs_no_name(encoding, name):
    content = f"size,id\n1,{name}\n2,b\n"
    with pytest.raises(InputError, match=r"Save it as UTF-8.*data\.encoding"):
        read(content.encode(encoding), id="id")
    for saved_as, told in (encoding, encoding), ("utf-8", encoding), ("utf-8", None):
        assert read(content.encode(saved_as), f"{saved_as}.csv", id="id", encoding=told).ids == [name, "b"]


def test_a_lone_euro_sign_is_utf8():
    assert list(read("a,b,€\n" + "0,3,0.5\n" * 40).x) == ["a", "b", "€"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["row"] * 3 + ["two lines", "", ",", "place,text"]), max_size=25), st.booleans())
def test_an_id_is_the_rows_position_in_the_file(kinds, is_ragged):
    kinds = ["row", *kinds, "row", "row"]
    texts = {"row": "word", "two lines": '"one\n\ntwo"'}
    lines = [f"{place},{texts[kind]}" if kind in texts else kind for place, kind in enumerate(kinds)]
    lines[-1] = lines[-1].removesuffix(",word") if is_ragged else lines[-1]
    dataset = read("A title\n\nplace,text\n" + "\n".join(lines) + "\n", f"{uuid.uuid4()}.csv", separator=",")
    wanted = [place for place, kind in enumerate(kinds) if kind in texts]
    assert list(dataset.x["place"]) == wanted == [int(one) for one in dataset.ids or range(len(wanted))]


def test_a_row_that_is_left_out_is_named_with_the_option_that_keeps_it():
    with noted_warnings() as warnings:
        assert read(FORMS["units"] + TOTALS).ids == [str(place) for place in range(1, 91)]
    assert [warning[:6] for warning in warnings] == ["Row 0 ", "Row 91"] and "data.keep_notes=true" in warnings[0]
    assert len(read(None, keep_notes=True).x) == 92


def test_a_list_of_titles_has_no_header_and_a_header_may_begin_like_a_comment():
    assert len(read("Rain delays the match\nVotes are counted\nA late goal wins it\n", "titles.txt").x) == 3
    assert list(read("title\nRain delays the match\nVotes are counted\n", "named.txt").x) == ["title"]
    assert list(read("# of rooms,price\n2,100\n3,150\n", header=True).x) == ["# of rooms", "price"]


def test_a_workbook_gives_what_its_cells_show():
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["code", "team", "spent", "at"])
    for number in 7, 8, 9:
        book.active.append([number, "red", datetime.timedelta(hours=10 * number), datetime.time(number)])
        book.active.cell(number - 5, 1).number_format = "00000"
    book.active.merge_cells("B2:B4")
    book.save("table.xlsx")
    dataset = read(None, "table.xlsx", id="code")
    assert dataset.ids == ["00007", "00008", "00009"] and list(dataset.x["team"]) == ["red"] * 3
    assert list(tables.numbers(dataset.x["spent"])) == [252_000, 288_000, 324_000]
    assert tables.treatment_of(dataset.x["at"]).treatment == "time"

    with zipfile.ZipFile("table.xlsx") as whole, zipfile.ZipFile("cut.xlsx", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -90 if "sheet1" in name else None])
    with pytest.raises(InputError, match="is damaged"):
        read(None, "cut.xlsx")


@pytest.mark.parametrize("name", ["code", None])
def test_a_parquet_index_gives_the_ids(name):
    TABLE.set_index("code").rename_axis(name).to_parquet("table.parquet")
    dataset = read(None, "table.parquet")
    assert dataset.ids == list(TABLE.code) and list(dataset.x) == list(TABLE)[1:]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_folder_of_parts_is_one_table(suffix):
    for number, part in enumerate([TABLE[:40], TABLE[40:]]):
        Path(f"parts/year=202{number}").mkdir(parents=True)
        getattr(part, f"to_{suffix}")(f"parts/year=202{number}/part.{suffix}", index=False)
    Path("parts/_SUCCESS").touch()
    assert installed().reader(Path("parts")) is TableParts
    dataset = TableParts(path="parts", id="code", side=["year"]).load()
    assert list(dataset.side["year"]) == [2020] * 40 + [2021] * 50
    np.testing.assert_allclose(features(dataset), features(read(CLEAN, id="code")), atol=1e-9)
    TABLE.iloc[:, 1:].to_csv("parts/other.csv", index=False)
    with pytest.raises(InputError, match=r"not parts of one table.*'code'"):
        TableParts(path="parts").load()


def test_json_lines_may_be_nested_and_a_broken_one_is_named():
    dataset = read('{"a": {"b": 1}, "v": [1, 2]}\n\n{"a": {"b": 2}, "v": [3, 4], "c": "x"}\n', "rows.jsonl")
    assert list(dataset.x) == ["a.b", "v", "c"] and dataset.ids == ["0", "2"]
    assert new_features(dataset, '{"a": null, "v": [1, 2]}', "new.jsonl").shape == (1, features(dataset).shape[1])
    with pytest.raises(InputError, match="line 2 is not JSON"):
        read('{"a": 1}\n{"a": \n', "broken.jsonl")


@pytest.mark.parametrize(("name", "advice"), [("a.dta", "read_stata"), ("a.ods", "as .xlsx"), ("a.odd", "as CSV")])
def test_another_format_gets_one_line_on_converting_it(name, advice):
    Path(name).touch()
    with pytest.raises(InputError, match=advice) as refusal:
        installed().reader(Path(name))
    assert len(str(refusal.value)) < 130


def test_a_packed_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(delimited, "MAX_BYTES", 5_000)
    with pytest.raises(InputError, match="limit for a table"):
        read(gzip.compress(b"1,2\n" * 2_000), "table.csv.gz")


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("0,1,2\n0.5,0.1,3\n0.2,0.4,1\n", ["0", "1", "2"], 2),
        ("land,2019,2020\nUK,4,5\nUS,6,8\n", ["land", "2019", "2020"], 2),
        (",a\n0,1.5\n1,2.5\n", ["0", "a"], 2),
        ("red,big\nblue,big\nred,small\n", ["0", "1"], 3),
        ("colour,size\nblue,big\nred,small\n", ["colour", "size"], 2),
        ("1,,,\n2,3,4,5\n6,7,8,9\n1,3,5,7\n", ["0", "1", "2", "3"], 4),
        ("  1.5  2\n 3  4.5\n", ["0", "1"], 2),
        ('text\nWell, it works.\n"Good" is the word, I think, for it.\nFine\n', ["text"], 3),
        ('text\tkind\n"Open quote\ta\nplain\tb\nclosed"\ta\n', ["text", "kind"], 3),
        ('text,kind\n"two\nlines",a\nplain,b\n', ["text", "kind"], 2),
        ("1.5,unknown,3\n2.5,4,1\n0.5,7,2\n", ["0", "1", "2"], 3),
        ("0,1\n5,3\n2,2\n", ["0", "1"], 2),
        (
            f"s,{','.join(map(str, range(400, 480, 10)))}\n" + "x,2,1,2,1,2,1,2,1\n" * 3,
            ["s", *map(str, range(400, 480, 10))],
            3,
        ),
        ("review\n" + "a good item for the price, would buy it again\n" * 9, ["review"], 9),
        ("2024-01-01,2024-02-01\n0.5,1.5\n2.5,0.1\n", ["2024-01-01", "2024-02-01"], 2),
        ("name,x,z\np,<0.1,<0.1\nq,1,2\nr,2,3\ns,5,1\nt,4,4\n", ["name", "x", "z"], 5),
        ("name,x,z\np,n.d.,lost\nq,1,2\nr,2,3\ns,5,1\nt,4,4\n", ["name", "x", "z"], 5),
        ("rating,x,z\nGood,1,2\nPoor,2,3\nGood,5,1\nPoor,4,4\nAverage,9,0\n", ["rating", "x", "z"], 5),
        ("rating,x,z\nGood,1,2\nPoor,2,3\nGood,5,3\nPoor,4,4\nAverage,3,3.0\n", ["rating", "x", "z"], 4),
        ("a,a,b\n1,2,3\n", ["a", "a (2)", "b"], 1),
    ],
)
def test_the_header_and_the_rows_are_found(content, columns, rows):
    table = read(content).x
    assert (list(table.columns), len(table)) == (columns, rows)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab ,;"\n\t|é', max_size=8), min_size=4, max_size=9), st.sampled_from(",;"))
def test_any_properly_quoted_cell_comes_back(texts, separator):
    rows = [["number", "text", "more"], *([number, text, 0.5] for number, text in enumerate(texts, 5))]
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(rows)
    assert list(read(file.getvalue()).x["text"]) == [text.strip() for text in texts]
