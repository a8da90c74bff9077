"""Tables in text files: the same table however it is written, or a message with the cure."""

import csv
import gzip
import io
import itertools
import re

import numpy as np
import pandas as pd
import pytest

import swarmlab.reading
from swarmlab import read_binary
from swarmlab.resources import DATA
from tests.reading.common import values

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAMES = ["fur", "eggs", "can fly", "y"]
LABELS = ["cat", "hen", "fruit bat", "duck", "eel"]
VALUES = [[1, 0, 0, 1], [0, 1, 0, 0], [1, 0, 1, 1], [0, 1, 1, 0], [0, 1, 0, 0]]
TABLE = pd.DataFrame(VALUES, index=LABELS, columns=NAMES)
CLEAN = TABLE.to_csv()


def assert_clean(table, header=True, labels=True):
    assert values(table) == VALUES
    assert set(table.dtypes) == {pd.BooleanDtype()}
    assert list(table.index) == (LABELS if labels else [0, 1, 2, 3, 4])
    assert list(table.columns) == (NAMES if header else list(range(labels, labels + 4)))


@pytest.mark.parametrize("sep", ",;\t| ")
@pytest.mark.parametrize(
    "words",
    [
        "0/1",
        "0.0/1.0",
        "0,0/1,0",
        "FALSE/True",
        "no/YES",
        "N/y",
        "F/T",
        "/x",
        "/X",
        "/1",
        "FALSCH/WAHR",
        "FAUX/VRAI",
        "nein/ja",
        "Non/Oui",
        "Unchecked/Checked",
        "absent/present",
        "/✓",
        "✗/✔️",
    ],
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
        "Exported by,Ann,,,\nVersion,1,,,\n\n" + CLEAN,
        "# exported today\n# by Ann, Bo, Cy, Di, Ed\n" + CLEAN,
        CLEAN.replace("\n", ",checked\n").replace("checked", "Remarks", 1),
        "sep=;\n" + CLEAN.replace(",", ";"),
        ",Body,,Habits,\n" + CLEAN,
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        TABLE.to_csv(sep=" ", quoting=csv.QUOTE_NONNUMERIC)[3:],  # R's write.table
        "Animals of the old farm\n\n" + TABLE.to_csv(sep=" ", index_label="animal") + "\n",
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
        ("a,b,c\n0,,0\n?,NA,nan\n-,n/a,1\n", [[0, -1, 0], [-1, -1, -1], [-1, -1, 1]]),
        ("a,b,c\nx,,?\n,x,\n", [[1, 0, -1], [0, 1, 0]]),
        ("name,a,b\nann,,\nbo,x,\n", [[0, 0], [1, 0]]),
        ("a,b,c\nx,,\n,x,\n", [[1, 0, 0], [0, 1, 0]]),
        ("id,x,y\np,x,\nq,,x\n", [[1, 0], [0, 1]]),
        ("Survey, wave 2\n\na b\np no NA\nq no yes\n", [[0, -1], [0, 1]]),
        ("Q 1\tQ 2\ny\tn\nn\tn\n", [[1, 0], [0, 0]]),
        (",0,1\n0,1,0\n1,1,1\n2,0,0\n", [[1, 0], [1, 1], [0, 0]]),
        ("x,y\n0,1\n1,1\n", [[0, 1], [1, 1]]),
        ("a,b,y\ny,n,y\nn,n,y\n", [[1, 0, 1], [0, 0, 1]]),
        ("0,1\n1,1\n", [[0, 1], [1, 1]]),
        ("a,b,c\nYes,,No\n,Yes,Yes\n", [[1, 0, 0], [0, 1, 1]]),
        ("a,b,c\nx,,No\n,x,\nx,x,Yes\n", [[1, 0, 0], [0, 1, -1], [1, 1, 1]]),
        ("id,a,b\np,x,x\nq,x\n", [[1, 1], [1, 0]]),
        ("id,a,b\nS1,1,0\nS2,,\nS3,0,1\n", [[1, 0], [-1, -1], [0, 1]]),
        ("ann,,\nbo,x,x\ncy,,x\n", [[0, 0], [1, 1], [0, 1]]),
        ("Tea,Rum\nTea,\nTea,Rum\n,Rum\n", [[1, 0], [1, 1], [0, 1]]),
        ("id,Drink [Tea],Drink [Rum]\n7,Tea,Rum\n9,,Rum\n", [[1, 1], [0, 1]]),
        (",a,b\np,1,0\nq,1,1\nTotal,2,1\n", [[1, 0], [1, 1]]),
        ("id;a;b;Summe\np;x;;1\nq;;x;1\nSumme;1;1;2\n", [[1, 0], [0, 1]]),
        ("?,?,?\n0,1,1\n", [[-1, -1, -1], [0, 1, 1]]),
        ("1,0,1\n", [[1, 0, 1]]),
        ("smokes\nyes\nno\n", [[1], [0]]),
        ("id,a\n0,1\n1,0\n", [[1], [0]]),
        ("2001,2002\n0,1\n1,0\n", [[0, 1], [1, 0]]),
        ("Site,Seen,,\n,2018,2019,2020\nA,1,0,1\nB,0,1,1\n", [[1, 0, 1], [0, 1, 1]]),
        (
            "By:,Ann,On:,May\n\nPlant,1,2,3\nPoa,1,0,1\nOak,0,1,1\nYew,1,0,1\n",
            [[1, 0, 1], [0, 1, 1], [1, 0, 1]],
        ),
        ("id,Fever,None\nP1,Fever,\nP2,,None\nP3,Fever,\n", [[1, 0], [0, 1], [1, 0]]),
        (
            "ID,Email Address,First Name,Last Name,Which?,\n,,,,fever,cough\n"
            "1900,,,,fever,\n1863,,,,,cough\n1826,,,,fever,cough\n",
            [[1, 0], [0, 1], [1, 1]],
        ),
        ("id,a,b\nx,1,0\ny,0,1\nz,1,1\n", [[1, 0], [0, 1], [1, 1]]),
        ("pq,1,0\npq,0,1\n", [[1, 0], [0, 1]]),
        ("id,has_email,has_phone\np,x,\nq,x,\n", [[1, 0], [1, 0]]),
        ('id,a,comment\np,1,"yes, no,\nmaybe"\nq,0,\n', [[1], [0]]),
        ("id,a,b\nr1,,\nr2,,\nr3,,x\nr4,,\nr5,,\nr6,,\n", [[0, 0]] * 2 + [[0, 1]] + [[0, 0]] * 3),
        ("id,a\n17,1\n4,0\n", [[1], [0]]),
        ("1,1,0\n2,0,0\n3,0,1\n", [[1, 0], [0, 0], [0, 1]]),
    ],
)
def test_small_tables(read, text, expected):
    assert values(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "place", "options", "expected"),
    [
        ("a,b\n1,4\n0,2\n", "'b'.* line 2 has '4'", {"drop": "B"}, [[1], [0]]),
        ("a,b\n0,1\n3,0\n1,1\n", "'a' is not binary: line 3", {"drop": [0]}, [[1], [0], [1]]),
        ("a,b\nyes,1\nmaybe,0\n", "'a' is not binary", {"missing": "Maybe"}, [[1, 1], [-1, 0]]),
        ("a,b\nmaybe,1\n?,0\n,1\n", "'maybe'", {"false": "maybe"}, [[0, 1], [-1, 0], [-1, 1]]),
        ("1,1,7\n0,1,0\n", "column 2 is not binary: line 1", {"drop": 2}, [[1, 1], [0, 1]]),
        ("1,oops\n0,1\n", "line 1", {"header": True}, [[0, 1]]),
        ("a,b\nx,-\n-,x\n", "'-'", {"false": "-"}, [[1, 0], [0, 1]]),
        ('a,b\n0,"1,000"\n0,1\n', "'1,000'", {"threshold": 0}, [[0, 1], [0, 1]]),
        ("a,b,c\n1,0,1\n0,1\n", "line 3", {"skip_lines": [3]}, [[1, 0, 1]]),
        ("a,b\n1,0\n0,1,1\n0,0\n", "line 3.*3 cell", {"skip_lines": [3]}, [[1, 0], [0, 0]]),
        ("a:b\n1:0\n0:1\n", "'1:0'", {"sep": ":"}, [[1, 0], [0, 1]]),
        ("a,b\n1,99\n99,0\n0,1\n", "'99'", {"missing": "99"}, [[1, -1], [-1, 0], [0, 1]]),
        # Blanks and crosses
        ("a,b\n1,\n,1\n,0\n1,\n", "'b'", {"false": ""}, [[1, 0], [0, 1], [0, 0], [1, 0]]),
        ("a,b\n1,0\n,1\n1,\n1,0\n", "'a'", {"missing": ""}, [[1, 0], [-1, 1], [1, -1], [1, 0]]),
        ("a,b\n0,x\n1,\n1,0\n", "'b'", {"false": ""}, [[0, 1], [1, 0], [1, 0]]),
        ("a,b\n✓,x\n✓,x\n", "'b'", {"true": "✓"}, [[1, 0], [1, 0]]),
        ("a,b\n✗,\n,✗\n", "✗", {"true": "✗"}, [[1, 0], [0, 1]]),
        ("a,b\nyes,y\ny,n\n", "'a'", {"true": ["y", "yes"]}, [[1, 1], [1, 0]]),
        ("id,a,b\np,1,1\nq,2,1\n", "'2'", {"true": 2}, [[0, 0], [1, 0]]),
        ("id,a,b\np,1,2\nq,2,1\n", "'2'", {"true": 1, "false": 2}, [[1, 0], [0, 1]]),
        (
            "a,b\n1,da\n0,da\n1,nu\n",
            "'da'",
            {"true": "da", "false": "nu"},
            [[1, 1], [0, 1], [1, 0]],
        ),
        # Rows that may not be data
        ("a,b\nx,\n,\n,x\n", "line 3", {"keep_empty_rows": True}, [[1, 0], [0, 0], [0, 1]]),
        ("a,b\n0,\n,\n", "line 3", {"skip_lines": [3]}, [[0, -1]]),
        (",a\np,1\nq,0\nTotal,0\n", "line 4", {"skip_lines": [4]}, [[1], [0]]),
        (",a\nBP,1\nTotal,0\nEni,1\n", "line 3", {"row_labels": True}, [[1], [0], [1]]),
        (",a,b\np,1,0\nq,0,1\n,1,1\n", "line 4", {"skip_lines": [4]}, [[1, 0], [0, 1]]),
        ("id,a,b\n,-,-\np,0,1\n", "line 2", {"skip_lines": [2]}, [[0, 1]]),
        ("id,a,b\n,y/n,y/n\np,n,y\n", "line 2", {"skip_lines": [2]}, [[0, 1]]),
        ("Q1,Q2\nSmokes?,Drinks?\n0,1\n", "line 2", {"skip_lines": [2]}, [[0, 1]]),
        ("a,b\n0,1\na,b\n1,1\n0,0\n", "line 3", {"skip_lines": [3]}, [[0, 1], [1, 1], [0, 0]]),
        ("a,b\nx,\n\nc,d\n,x\nx,x\n", "line 4", {"skip_lines": [1, 2]}, [[0, 1], [1, 1]]),
        (",a,b\np,0,1\nSource: Ann,,\n", "line 3", {"skip_lines": [3]}, [[0, 1]]),
        (",a\nFish,\nCod,x\nBirds,\nOwl,x\n", r"\[2, 4\]", {"skip_lines": [2, 4]}, [[1], [1]]),
        (",a\nDay 1,\nPen 1,x\nPen 2,\n", r"\[2\]", {"skip_lines": [2]}, [[1], [0]]),
        (
            ",a,b\nCod,x,\nEel,,x\n\nBirds,,\nOwl,x,\n",
            "line 5",
            {"skip_lines": [5]},
            [[1, 0], [0, 1], [1, 0]],
        ),
        ("a,b\n1,0\n0,1\n* guessed,\n", "line 4", {"skip_lines": [4]}, [[1, 0], [0, 1]]),
        ("id,a\nAl,1\nBo,0\n\nPresent,1\n", "line 5", {"skip_lines": [5]}, [[1], [0]]),
        ('a\n1\n""\n0\n', "line 3", {"keep_empty_rows": True}, [[1], [-1], [0]]),
        # Columns that may not be data
        ("a,b\n0,0\n1,1\n2,0\n", "'a'", {"threshold": 0}, [[0, 0], [1, 1], [1, 0]]),
        (",sea star,b\np,3,0\nq,0,1\n", "'sea star'", {"threshold": 0}, [[1, 0], [0, 1]]),
        (",a,b,c\np,3000,1,0\nq,1200,0,1\n", "'a'", {"threshold": 0}, [[1, 1, 0], [1, 0, 1]]),
        (
            ",day 1,day 2\np,3,1\nq,5,0\nr,0,0\n",
            "'day 1'",
            {"threshold": 0},
            [[1, 1], [1, 0], [0, 0]],
        ),
        ("x,,\nx,x,\n", "column 2", {"drop": 2}, [[1, 0], [1, 1]]),
        (",a,b\n1,0,0\n1,1,0\n", "first column", {"row_labels": False}, [[1, 0, 0], [1, 1, 0]]),
        ("a,a,b\n1,0,1\n", "'a' repeats", {"header": True}, [[1, 0, 1]]),
        ("id,oak,yew\np,12,0\nq,40,1\n", "'oak'", {"threshold": 0}, [[1, 0], [1, 1]]),
        ("id,a,b\np,2.5,0\nq,0.75,1\n", "'a'", {"threshold": 1}, [[1, 0], [0, 0]]),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(read, text, place, options, expected):
    with pytest.raises(ValueError, match=f"^data.csv: .*{place}") as caught:
        read(text)
    assert re.fullmatch(f".{{,200}}({'|'.join(options)})=.{{,80}}", str(caught.value))
    assert values(read(text, **options)) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"true": "0"}, [[0, 1], [1, 1]]),
        ({"false": "1"}, [[0, 1], [1, 1]]),
        ({"true": "sure"}, [[1, 0], [0, 0]]),
        ({"missing": "0"}, [[1, -1], [-1, -1]]),
    ],
)
def test_the_callers_words_outrank_the_built_in_ones(read, options, expected):
    assert values(read("a,b\n1,0\n0,0\n", **options)) == expected


FILMS = """title,Year,funny,sad,stars,share,director,comments,sex
Up,2009,1,1,5,0.81,Docter,,F
Heat,1995,0,1,1,0.5,Mann,"long, loud",M
Jaws,1975,0,0,3,0.27,Spielberg,no,M
Big,1988,1,0,1,0.4,Marshall,,F
"""


def test_columns_that_describe_the_rows_are_set_aside_and_listed(read):
    table = read(FILMS)
    assert table.to_dict("list") == {"funny": [1, 0, 0, 1], "sad": [1, 1, 0, 0]}
    assert list(table.index) == ["Up", "Heat", "Jaws", "Big"]
    assert table.attrs["set_aside"] == ["Year", "stars", "share", "director", "comments", "sex"]
    assert "'director'" in table.attrs["notes"][-1]


@pytest.mark.parametrize(
    "cells",
    [
        "0 1 11 0",
        "0 1 o 1",
        "4 0 2 4",
        "3 7 12 5",
        "pos neg neg pos",
        "Positive Negative Negtive Positive Negative",
        "0.5  15  2.5",
        "2a  r 2b ",
        "done   done",
        "y n maybe often",
    ],
)
def test_a_column_that_may_be_data_is_never_set_aside(read, cells):
    rows = [f"p{at},1,0,1,{cell}\n" for at, cell in enumerate(cells.split(" "))]
    with pytest.raises(ValueError, match="'d' is not binary"):
        read("id,a,b,c,d\n" + "".join(rows))


def test_columns_by_name_and_by_position(read):
    assert list(read(FILMS, columns=["SAD", "2"])) == ["sad", "funny"]
    assert list(read(FILMS, drop=["3", "5"])) == list(read(FILMS, drop=[-6, "share"])) == ["funny"]
    assert list(read(FILMS, columns="sad", one_hot="sex")) == ["sad", "sex=F", "sex=M"]
    assert list(read("a,Q3 [other]\n1,0\n", drop=["Q3 [other]"])) == ["a"]
    with pytest.raises(ValueError, match="'Year' is not binary"):
        read(FILMS, columns=["sad", "Year"])
    numbered = "1,2,3,4\n1,0,0,1\n0,0,1,1\n"
    with pytest.raises(ValueError, match="'name:3' or 'position:3'"):
        read(numbered, drop=["3"])
    assert list(read(numbered, drop="name:3")) == ["1", "2", "4"]
    assert (
        list(read(numbered, drop="position:3")) == list(read(numbered, drop=4)) == ["1", "2", "3"]
    )


def test_two_header_rows_give_one_name_each(read):
    table = read(
        "id,Home,,Work,,Happy?\n,Bus,Car,Bus,Car,Response\n7,Bus,,,Car,No\n8,,Car,Bus,Car,Yes\n"
    )
    assert list(table) == ["Home: Bus", "Home: Car", "Work: Bus", "Work: Car", "Happy?"]
    assert values(table) == [[1, 0, 0, 1, 0], [0, 1, 1, 1, 1]]


def test_counts_are_true_above_the_threshold(read):
    counts = pd.DataFrame(
        np.random.default_rng(0).poisson(1.5, (30, 6)) / 2, columns=list("abcdef")
    )
    text = counts.assign(year=2020, Total=counts.sum(axis=1)).to_csv(sep=";", decimal=",")
    for threshold in (0, 0.5, 1):
        assert values(read(text, threshold=threshold)) == (counts > threshold).to_numpy().tolist()
    with pytest.raises(ValueError, match="line 32 may be a row of totals"):
        read(pd.concat([counts, counts.sum().to_frame("all").T]).to_csv(), threshold=0)
    with pytest.raises(ValueError, match="'1,200'"):
        read('a,b\n"1,200",0\n0,7\n', threshold=5)


@pytest.mark.parametrize("name", ["Total individuals", "Gesamtergebnis", "N"])
def test_sums_of_counts_are_no_data(read, name):
    text = f"plot,Poa,Carex,{name}\nP1,3,0,3\nP2,0,2,2\nP3,5,1,6\n"
    assert list(read(text, threshold=0)) == ["Poa", "Carex"]
    with pytest.raises(ValueError, match=r"skip_lines=\[4\]"):
        read(text.replace("P3", "North total"), threshold=0)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "no data"),
        (",,\n \n", {}, "no data"),
        ("a,b,c\n", {}, "no rows"),
        ('a,b\n1,0\n"1,0\n0,0\n', {}, 'line 3 has a stray "'),
        ('n,a\n"p,1\n"q,0\nr,1\n', {}, 'line 2 has a stray "'),
        ('n\ta\tb\np\t1\t0\n"\t0\t0\n"\t1\t1\n', {}, 'line 3 has a stray "'),
        ('n,a,b\np,x,x\nq,","\n', {}, 'line 3 has a stray "'),
        ("2,3,1\n1,1,0\n0,0,1\n", {}, "may be a header"),
        ("legs,a\n2,1\n3,0\n4,1\n", {}, "'legs' is not binary"),
        ("a,b\n0,1\n2,2\n1,2\n", {"true": "2"}, "'b' has no word for false"),
        (
            "By,Ann,On,May\n\nPlant,1,2,3\nPoa,4,0,1\nOak,0,7,2\n",
            {"threshold": 0},
            "may be a title",
        ),
        ("id;a;b\np;1.350;0\nq;450;90\n", {"threshold": 100}, "'1.350'"),
        ("2,5,7\n0,1,0\n1,0,0\n", {"threshold": 0}, "may be a header"),
        (b"\x1f\x8bjunkjunkjunk", {}, "damaged"),
        (CLEAN, {"rows": "fur"}, "rows= does not apply"),
        ("a\nb\n", {"format": "transactions", "row_labels": True}, "no items"),
        ("a b c\nx x x\nx   x\nx x x\n", {}, "line 3"),
        (b"\x89PNG\0\0\0\x0d\x81", {}, "encoding="),
        (CLEAN, {"drop": "egs"}, "the nearest is 'eggs'"),
        (CLEAN, {"drop": NAMES}, "no column"),
        (CLEAN, {"format": "arff"}, "format must be"),
        (CLEAN, {"sep": "::"}, "sep must be"),
        (CLEAN, {"header": 0}, "header must be"),
        (CLEAN, {"skip_lines": 2}, "skip_lines must"),
        (CLEAN, {"encoding": "klingon"}, "unknown encoding"),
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
    assert list(read("a,a,a\n1,0,1\n", header=True).columns) == ["a", "a.1", "a.2"]


def test_encodings_and_gzip(read):
    text = "thé,crème\n1,0\n"
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
        assert list(read(text.encode(encoding)).columns) == ["thé", "crème"]
    assert list(read("Größe,Tür\n1,0\n".encode("cp1252")).columns) == ["Größe", "Tür"]
    for names, encoding in [("чай,сыр", "cp1251"), ("żółw,kot", "cp1250"), ("Tür,b", "cp850")]:
        with pytest.raises(ValueError, match="encoding="):
            read(f"{names}\n1,0\n".encode(encoding))
    for encoding in ("cp1252", "cp850", "mac-roman", "utf-16-le"):
        with pytest.raises(ValueError, match="encoding="):
            read(text.encode(encoding))
        assert list(read(text.encode(encoding), encoding=encoding).columns) == ["thé", "crème"]
    assert list(read("чай,сыр\n1,0\n".encode("cp1251"), encoding="windows-1251")) == ["чай", "сыр"]
    assert_clean(read(gzip.compress(CLEAN.encode()), "data.csv.gz"))


@pytest.mark.parametrize("label", ['a "b" c', "a,b;c", "so, so\n\nsorry, really, truly", "é\tb"])
@pytest.mark.parametrize("sep", ",;\t")
def test_quoting_equals_the_csv_module(read, label, sep):
    file = io.StringIO()
    csv.writer(file, delimiter=sep).writerows([["name", "a", "b"], [label, 1, 0], ["q", 0, 0]])
    assert list(read(file.getvalue()).index) == [label, "q"]


def test_example_table():
    expected = pd.read_csv(DATA / "example_table.csv", skiprows=1, index_col=0, na_values="?")
    pd.testing.assert_frame_equal(
        read_binary(DATA / "example_table.csv"), expected.astype("boolean")
    )
