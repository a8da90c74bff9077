"""Tables in text files: the same table however it is written, or a message with the cure."""

import csv
import gzip
import io
import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swarmlab.reading
from swarmlab import read_binary
from swarmlab.resources import DATA

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAMES = ["fur", "eggs", "can fly", "y"]
LABELS = ["cat", "hen", "fruit bat", "duck", "eel"]
VALUES = [[1, 0, 0, 1], [0, 1, 0, 0], [1, 0, 1, 1], [0, 1, 1, 0], [0, 1, 0, 0]]
TABLE = pd.DataFrame(VALUES, index=LABELS, columns=NAMES)
CLEAN = TABLE.to_csv()


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_binary(tmp_path / name, **options)

    return read


def values(table):
    """The cells as lists, with -1 for missing."""
    return table.astype("Int8").fillna(-1).to_numpy(int).tolist()


def assert_clean(table, header=True, labels=True):
    assert values(table) == VALUES
    assert set(table.dtypes) == {pd.BooleanDtype()}
    assert list(table.index) == (LABELS if labels else [0, 1, 2, 3, 4])
    assert list(table.columns) == (NAMES if header else list(range(labels, labels + 4)))


@pytest.mark.parametrize("sep", ",;\t| ")
@pytest.mark.parametrize(
    "words", ["0/1", "0.0/1.0", "0,0/1,0", "FALSE/True", "no/YES", "N/y", "F/T", "/x", "/X", "/1"]
)
def test_every_notation_separator_and_layout(read, sep, words):
    spelt = TABLE.map(words.split("/").__getitem__)
    quoting = csv.QUOTE_ALL if sep == " " else csv.QUOTE_MINIMAL
    for header, labels, title in itertools.product([True, False], repeat=3):
        text = spelt.to_csv(sep=sep, header=header, index=labels, quoting=quoting)
        assert_clean(read("Animals\n\n" * title + text), header, labels)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\n  \n"),
        CLEAN.replace("\n", "\n,,,,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",1", ",\xa01"),
        CLEAN.strip(),
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace(",1", ",１").replace(",0", ",0E-01"),
        "\ufeff" + CLEAN,
        "animal" + CLEAN,
        CLEAN[1:],
        "Animals,,,,\n,,,,\n" + CLEAN,
        "Animals, wild and tame\n" + CLEAN,
        "Animals; wave 1; yes or no\n" + CLEAN,
        "Exported by,Ann,,,\nVersion,1,,,\n" + CLEAN,
        "# exported today\n# by Ann, Bo, Cy, Di, Ed\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        ",Body,,Habits,\n" + CLEAN,
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        TABLE.to_csv(sep=" ", quoting=csv.QUOTE_NONNUMERIC)[3:],  # R's write.table
        "Animals of the old farm\n" + TABLE.to_csv(sep=" ", index_label="animal") + "\n",
    ],
)
def test_files_as_people_save_them(read, text):
    assert_clean(read(text))


@pytest.mark.parametrize("width", [1, 2, 3, 6])
@pytest.mark.parametrize("dtype", [int, float, bool])
def test_pandas_default_labels_are_not_data(read, width, dtype):
    data = np.random.default_rng(width).integers(2, size=(7, width))
    table = read(pd.DataFrame(data.astype(dtype)).to_csv())
    assert values(table) == data.tolist()
    assert list(table.index) == list(range(7))
    if width > 2 or (width == 2 and dtype is bool):
        assert values(read(pd.DataFrame(data.astype(dtype)).to_csv(index=False))) == data.tolist()


@pytest.mark.parametrize("delimiter", " ,")
def test_numpy_savetxt(read, delimiter):
    file = io.StringIO()
    np.savetxt(file, VALUES, delimiter=delimiter, header=delimiter.join("abcd"))
    table = read(file.getvalue())
    assert (values(table), list(table.columns)) == (VALUES, list("abcd"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b,c\n1,,0\n?,NA,nan\n-,n/a,1\n", [[1, -1, 0], [-1, -1, -1], [-1, -1, 1]]),
        ("a,b,c\nx,,?\n,x,\n", [[1, 0, -1], [0, 1, 0]]),
        ("name,a,b\nann,,\nbo,x,\n", [[0, 0], [1, 0]]),
        ("a,b,c\nx,,\n,x,\n", [[1, 0, 0], [0, 1, 0]]),
        ("id,x,y\np,x,\nq,,x\n", [[1, 0], [0, 1]]),
        ("Survey, wave 2\n\na b\np no NA\nq no yes\n", [[0, -1], [0, 1]]),
        ("Q 1\tQ 2\ny\tn\nn\tn\n", [[1, 0], [0, 0]]),
        ("yes,1,0\n0,1,1\n", [[1, 1, 0], [0, 1, 1]]),
        (",0,1\n0,1,0\n1,1,1\n2,0,0\n", [[1, 0], [1, 1], [0, 0]]),
        ("x,y\n0,1\n1,1\n", [[0, 1], [1, 1]]),
        ("a,b,y\ny,n,y\nn,n,y\n", [[1, 0, 1], [0, 0, 1]]),
        ("0,1\n1,1\n", [[0, 1], [1, 1]]),
        ("yes,no,yes\n0,1,1\n", [[1, 0, 1], [0, 1, 1]]),
        ("?,?,?\n0,1,1\n", [[-1, -1, -1], [0, 1, 1]]),
        ("1,0,1\n", [[1, 0, 1]]),
        ("smokes\nyes\nno\n", [[1], [0]]),
        ("id,a\n0,1\n1,0\n", [[1], [0]]),
        ("2001,2002\n0,1\n1,0\n", [[0, 1], [1, 0]]),
        ("id,a\n17,1\n4,0\n", [[1], [0]]),
        ("1,1,0\n2,0,0\n3,0,1\n", [[1, 0], [0, 0], [0, 1]]),
    ],
)
def test_small_tables(read, text, expected):
    assert values(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "message", "options", "expected"),
    [
        ("a,b\n1,4\n0,2\n", "'b'.* line 2 has '4'.*drop=.*one_hot=", {"drop": "B"}, [[1], [0]]),
        ("a,b\n0,1\n2,0\n1,1\n", "'a' is not binary: line 3", {"drop": [0]}, [[1], [0], [1]]),
        ("a,b\nyes,1\nmaybe,0\n", "'a' is not binary", {"missing": "Maybe"}, [[1, 1], [-1, 0]]),
        ("age,b\n31,1\n25,0\n", "row_labels='age'", {"row_labels": True}, [[1], [0]]),
        ("a,b\n1,p\n0,q\n", "'b' is not binary", {"row_labels": "b"}, [[1], [0]]),
        ("1,1,7\n0,1,0\n", "column 2 is not binary: line 1", {"drop": 2}, [[1, 1], [0, 1]]),
        ("1,oops\n0,1\n", "header=True", {"header": True}, [[0, 1]]),
        ("a,b\n1,-1\n-1,1\n", "'-1'.*false=", {"false": [-1]}, [[1, 0], [0, 1]]),
        ("a,b\nx,-\n-,x\n", "'-'.*false=", {"false": "-"}, [[1, 0], [0, 1]]),
        ('a,b\n0,"1,000"\n0,1\n', "'1,000'", {"true": "1,000"}, [[0, 1], [0, 1]]),
        ("a,b,c\n1,0,1\n0,1\n", r"line 3.*skip_lines=\[3\]", {"skip_lines": [3]}, [[1, 0, 1]]),
        ("a,b\n1,0\n0,1,1\n0,0\n", "line 3.*3 cell", {"skip_lines": [3]}, [[1, 0], [0, 0]]),
        ("1,0\n0,1,1\n0,0,1\n", "line 1.*2 cell", {"skip_lines": [1, 2]}, [[0, 0, 1]]),
        (",a\np,1\nq,1\nTotal,2\n", r"skip_lines=\[4\]", {"skip_lines": [4]}, [[1], [1]]),
        ("a:b\n1:0\n0:1\n", "sep=", {"sep": ":"}, [[1, 0], [0, 1]]),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(read, text, message, options, expected):
    with pytest.raises(ValueError, match=f"^data.csv: .*{message}") as caught:
        read(text)
    assert "\n" not in str(caught.value)
    assert values(read(text, **options)) == expected


@pytest.mark.parametrize(
    ("text", "default", "option", "value", "expected"),
    [
        ("a,b\nx,\n,\n,x\n", [[1, 0], [0, 0], [0, 1]], "keep_empty_rows", False, [[1, 0], [0, 1]]),
        ("a,b\n0,\n,\n", [[0, -1]], "keep_empty_rows", True, [[0, -1], [-1, -1]]),
        ("a,b\n0,x\n1,\n", [[0, 1], [1, -1]], "false", "", [[0, 1], [1, 0]]),
        ("a,b\n0,x\n1,0\n", [[0, 1], [1, 0]], "missing", "x", [[0, -1], [1, 0]]),
        ("sex,b\nm,1\nm,0\n", [[1], [0]], "one_hot", "sex", [[1, 1], [1, 0]]),
        (",a\np,1\nq,0\nTotal,1\n", [[1], [0], [1]], "skip_lines", [4], [[1], [0]]),
        ("id,a,b\n,-,-\np,0,1\n", [[-1, -1], [0, 1]], "skip_lines", [2], [[0, 1]]),
        (",a,b\np,0,1\nSource: Ann,,\n", [[0, 1], [-1, -1]], "skip_lines", [3], [[0, 1]]),
        (",a,b\np,x,x\nq,x\n", [[1, 1], [1, 0]], "skip_lines", [3], [[1, 1]]),
        ("ann,,\nbo,x,x\ncy,,x\n", [[0, 0], [1, 1], [0, 1]], "skip_lines", [1], [[1, 1], [0, 1]]),
        ("x,,\nx,x,\n", [[1, 0, 0], [1, 1, 0]], "drop", 2, [[1, 0], [1, 1]]),
    ],
)
def test_a_doubtful_reading_warns(read, text, default, option, value, expected):
    with pytest.warns(UserWarning, match=f"{option}=") as caught:
        table = read(text)
    assert values(table) == default
    assert table.attrs["notes"][-1] in str(caught[-1].message)
    assert values(read(text, **{option: value})) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "no data"),
        (",,\n \n", {}, "no data"),
        ("a,b,c\n", {}, "no rows"),
        ('a,b\n1,0\n"1,0\n0,0\n', {}, "line 3 never closes"),
        ('n,a\n"p,1\n"q,0\nr,1\n', {}, "line 2 never closes"),
        ("2,3,1\n1,1,0\n0,0,1\n", {}, "could be a header"),
        ("legs,a\n2,1\n3,0\n4,1\n", {}, "'legs' is not binary"),
        ("a,b\nmaybe,1\n,0\n?,1\n", {}, "'a' is not binary"),
        ("n,a,b\np,✓,\nq,,✓\n", {}, "has '✓'"),
        ("a\nb\n", {"format": "transactions", "row_labels": True}, "no items"),
        (CLEAN, {"one_hot": True}, "lists of columns"),
        ("a b c\nx x x\nx   x\nx x x\n", {}, "line 3"),
        (b"\x89PNG\0\0\0\x0d\x81", {}, "not text"),
        (CLEAN, {"drop": "egs"}, "did you mean 'eggs'"),
        (CLEAN, {"drop": NAMES}, "no column"),
        (CLEAN, {"format": "arff"}, "format must be"),
        (CLEAN, {"sep": "::"}, "sep must be"),
        (CLEAN, {"header": 0}, "header must be"),
        (CLEAN, {"skip_lines": 2}, "skip_lines must"),
        (CLEAN, {"encoding": "klingon"}, "no encoding"),
        (CLEAN, {"true": "a", "false": "A"}, "more than one"),
        (CLEAN, {"name": "old.xls"}, "save it as"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:30], {"name": "cut.gz"}, "damaged"),
    ],
)
def test_mistakes(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_missing_file_and_size_limit(read, tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError):
        read_binary(tmp_path / "absent.csv")
    monkeypatch.setattr(swarmlab.reading, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="limit of 10 bytes"):
        read(CLEAN)


def test_one_hot_equals_get_dummies(read):
    table = read("name,legs,fur\np,10,1\nq,2,0\nr,?,1\ns,2.0,0\n", one_hot=["legs"])
    assert list(table.columns) == ["legs=2", "legs=10", "fur"]
    assert values(table) == [[0, 1, 1], [1, 0, 0], [-1, -1, 1], [1, 0, 0]]
    assert list(read("1,4\n0,2\n0,2\n", one_hot=1).columns) == ["0", "1=2", "1=4"]
    words = pd.DataFrame(np.random.default_rng(0).choice(["red", "none", "n"], (30, 3)))
    table = read(words.to_csv(index=False, header=False), one_hot=range(3))
    expected = pd.get_dummies(words, prefix_sep="=")
    pd.testing.assert_frame_equal(table, expected.astype("boolean"))


def test_labels_stay_as_written(read):
    for labels in ([5, 999_999_999, 12_345_678_901], [100, 101], ["0100", "100", "1e3", "10:"]):
        assert list(read("id,a\n" + "".join(f"{label},1\n" for label in labels)).index) == labels
    assert values(read("a,b\n999,1\n0,1\n", missing="999")) == [[-1, 1], [0, 1]]
    assert list(read("id,a\n007,1\n7,0\n").index) == ["007", "7"]
    assert list(read("land,a\nNA,1\nPeru,0\nPeru,1\nChad,1\n").index) == [
        "NA",
        "Peru",
        "Peru",
        "Chad",
    ]
    with pytest.warns(UserWarning, match="repeat"):
        assert list(read("a,a,a.1\n1,0,1\n").columns) == ["a", "a.2", "a.1"]


def test_encodings_and_gzip(read):
    text = "thé,crème\n1,0\n"
    for content in (text.encode(), text.encode("utf-8-sig"), text.encode("utf-16")):
        assert list(read(content).columns) == ["thé", "crème"]
    with pytest.warns(UserWarning, match="encoding="):
        assert list(read(text.encode("cp1252")).columns) == ["thé", "crème"]
    assert list(read("чай,сыр\n1,0\n".encode("cp1251"), encoding="windows-1251")) == ["чай", "сыр"]
    assert_clean(read(gzip.compress(CLEAN.encode()), "data.csv.gz"))


def test_large_table_equals_pandas_and_is_checked_to_the_end(read):
    data = np.random.default_rng(0).choice([0, 1, np.nan], (20_000, 5))
    frame = pd.DataFrame(data, index=[f"r{row}" for row in range(len(data))], columns=list("abcde"))
    pd.testing.assert_frame_equal(read(frame.to_csv()), frame.astype("boolean"))
    with pytest.raises(ValueError, match="'e' is not binary: line 20002 has '2'"):
        read(frame.to_csv() + "last,0,1,0,1,2\n")


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text('ab,;"\n é'), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_quoting_equals_the_csv_module(tmp_path_factory, labels, sep):
    path = tmp_path_factory.getbasetemp() / "quoted.csv"
    labels = [f"p{label}q" for label in labels]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=sep).writerows([[label, 1, 0] for label in labels])
    assert list(read_binary(path, sep=sep, header=False).index) == labels


def test_example_table():
    expected = pd.read_csv(DATA / "example_table.csv", skiprows=1, index_col=0, na_values="?")
    pd.testing.assert_frame_equal(
        read_binary(DATA / "example_table.csv"), expected.astype("boolean")
    )
