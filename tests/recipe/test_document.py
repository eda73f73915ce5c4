import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepcluster_core import InputError
from deepcluster_core.recipe.document import dump, parse, read_text

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("no1e-:#' é", max_size=6)
KEYS = st.text("abno_1", min_size=1, max_size=4)
DATA = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=12)


@given(st.dictionaries(KEYS, DATA))
def test_what_is_dumped_parses_back(data):
    assert parse(dump(data), "a.yaml").data == data


@given(st.text("ab:- \n\t[]{},&*!|>'\"#%1.?", max_size=30))
def test_any_text_parses_or_is_refused_by_name(text):
    try:
        assert parse(text, "a.yaml").name == "a.yaml"
    except InputError as error:
        assert str(error).startswith("a.yaml")


def test_exponents_are_floats_and_no_is_text():
    data = parse("a: 1e-3\nb: [1E-3, 1.0e3]\nno: no\nd: 2024-01-02", "a.yaml").data
    assert data == {"a": 0.001, "b": [0.001, 1000.0], "no": "no", "d": "2024-01-02"}
    assert type(data["b"][1]) is float


def test_a_tag_runs_nothing(tmp_path):
    with pytest.raises(InputError, match=r"a\.yaml:1: the tag"):
        parse("a: !!python/object/apply:os.mkdir [made]", "a.yaml")
    assert not (tmp_path / "made").exists()


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize("text", [BOMB, "a: &a [*a]", "[" * 500 + "]" * 500], ids=["aliases", "cycle", "depth"])
def test_endless_documents_are_refused(text):
    with pytest.raises(InputError, match=r"limit|depth"):
        parse(text, "a.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_editors_encoding_gives_the_same_data(tmp_path, encoding):
    (tmp_path / "a.yaml").write_bytes("# Données\r\ndata: café.npy\r\n".encode(encoding))
    assert parse(read_text(tmp_path / "a.yaml"), "a.yaml").data == {"data": "café.npy"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a:\n\tb: 1\n", "spaces, not tabs"), ("a:\xa01\nb: 2", "no-break"), ("# pasted\n```yaml\na: 1", "web page")],
)
def test_the_cause_of_a_syntax_error_is_named(text, cause):
    with pytest.raises(InputError, match=rf"a\.yaml:2.*{cause}"):
        parse(text, "a.yaml")
