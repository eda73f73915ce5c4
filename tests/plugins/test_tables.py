"""A table as people save it gives the features of the clean one, or a message that says why not."""

import csv
import gzip
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from deepcluster_core import InputError
from deepcluster_core.toolkit.tables import cells
from deepcluster_plugins.columns import TableColumns
from deepcluster_plugins.tables import Table, lines
from helpers import customers

TABLE = customers()
CLEAN = TABLE.to_csv(index=False)
HEADER, *BODY = CLEAN.splitlines(keepends=True)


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
    "cp1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "a title": "Customers, by region\nExported 2024-01-02\n\n" + CLEAN,
    "a spreadsheet's title": "Customers,,,,,,\n,,,,,,\n" + CLEAN,
    "a declared separator": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "empty rows": HEADER + "\n" + "".join(BODY[:9]) + ",,,,,,\n\n" + "".join(BODY[9:]) + "\n\n",
    "a repeated header": HEADER + "".join(BODY[:9]) + HEADER + "".join(BODY[9:]),
    "units": HEADER + ",EUR,per year,,,,\n" + "".join(BODY),
    "totals": CLEAN + "Total,216000,1890,,,,\n",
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


@pytest.mark.parametrize("form", [*FORMS, "xlsx", "parquet"])
def test_a_table_as_people_save_it(form):
    clean = read(CLEAN, "clean.csv", id=0, label=6)
    if form == "xlsx":
        TABLE.to_excel("table.xlsx", index=False, startrow=2, startcol=1)
    elif form == "parquet":
        TABLE.to_parquet("table.parquet")
    other = read(FORMS.get(form), f"table.{'csv' if form in FORMS else form}", id=0, label=6)
    assert other.ids == list(TABLE.code) and list(other.labels) == list(TABLE.group)
    np.testing.assert_allclose(cells.numbers(other.x.iloc[:, 0]), TABLE.spend)
    assert set(cells.texts(other.x.iloc[:, 2])) == set(TABLE.city)
    np.testing.assert_allclose(features(other), features(clean), atol=1e-9)


@pytest.mark.parametrize(
    ("content", "message", "option", "values"),
    [
        ("a;b\n1,234;x\n2,500;y\n", "data.decimal", {"decimal": "comma"}, ["1.234", "2.500"]),
        ("a;b\n1.234;x\n950;y\n", "data.decimal", {"decimal": "comma"}, ["1234", "950"]),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "data.day_first", {"day_first": True}, ["2024-02-01", "2024-04-03"]),
        ("a\n1,5\n2,25\n3,5\n4,5\n", "one column with decimal", {"separator": ";"}, ["1.5", "2.25", "3.5", "4.5"]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_decides(content, message, option, values):
    with pytest.raises(InputError, match=message):
        read(content)
    assert list(read(content, **option).x["a"]) == values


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
        read(content, **options)


def test_a_first_row_that_could_be_either_is_asked_about_and_no_row_like_it_is_lost():
    content = "0,1\n2,0\n0,1\n1,1\n"
    with pytest.raises(InputError, match=r"data\.header"):
        read(content)
    assert (len(read(content, header=True).x), len(read(content, header=False).x)) == (3, 4)


def test_new_rows_follow_the_training_files_decimals_only_where_it_wrote_them_alike():
    layout = read("a;b\n1,5;x\n2,25;y\n").layout
    for content, expected in ("a;b\n1,234;x\n", "1.234"), ("a,b,extra\n1.234,x,01/02/2024\n", "1.234"):
        Path("new.csv").write_text(content)
        assert Table(path="new.csv").load(layout).x["a"][0] == expected


def test_a_packed_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(lines, "MAX_BYTES", 5_000)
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
