"""Transactions, workbooks and matrices, written by the libraries that own those formats."""

import re
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import io, sparse

from swarmlab import read_binary

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

X = np.random.default_rng(0).random((12, 5)) < 0.5
TABLE = pd.DataFrame(X, index=[f"r{row}" for row in range(12)], columns=list("abcde"))
SHOP = "bread,whole milk\nbread\neggs,whole milk,bread\neggs,bread\n"
BOUGHT = {"bread": [1, 1, 1, 1], "eggs": [0, 0, 1, 1], "whole milk": [1, 0, 1, 0]}
LABELLED = "".join(f"t{n},{row}\n" for n, row in enumerate(SHOP.splitlines()))
LONG = "".join(
    f"{n},{item}\n" for n, row in enumerate(SHOP.splitlines()) for item in row.split(",")
)


@pytest.fixture
def baskets(tmp_path):
    def baskets(text, name="shop.csv", format="transactions", **options):
        (tmp_path / name).write_text(text)
        table = read_binary(tmp_path / name, format, **options)
        assert set(table.dtypes) == {pd.SparseDtype(bool, False)}
        return table.sparse.to_dense().astype(int).to_dict("list")

    return baskets


@pytest.mark.parametrize(
    "text",
    [
        SHOP,
        SHOP.replace(",", " ; "),
        SHOP.replace(",", "\t"),
        SHOP.replace("\n", ",,\r\n\r\n"),
        "# one week\n" + SHOP,
    ],
)
def test_baskets_of_names(baskets, text):
    assert baskets(text) == BOUGHT


def test_fimi_is_recognised_but_a_table_of_digits_is_not(baskets, tmp_path):
    found = baskets("10 2 \n2 0 \n", "items.dat", None)
    assert list(found.items()) == [(0, [0, 1]), (2, [1, 1]), (10, [1, 0])]
    assert baskets("1 2 7\n2\n", "items.txt", None, drop=[2]) == {1: [1, 0], 7: [1, 0]}
    np.savetxt(tmp_path / "table.dat", X, fmt="%d")
    assert np.array_equal(read_binary(tmp_path / "table.dat"), X)
    with pytest.raises(ValueError, match="format='transactions'"):
        baskets(SHOP, format=None)


@pytest.mark.parametrize(
    ("text", "option", "value"),
    [
        ("item 1,item 2,item 3\n" + SHOP, "header", True),
        ("Week 1\n\n" + SHOP, "skip_lines", [1]),
        (SHOP.replace("bread\ne", "bread,NA\ne", 1), "drop", "NA"),
        (LABELLED, "row_labels", True),
        (LONG, "row_labels", True),
    ],
)
def test_what_may_not_be_an_item_warns(baskets, text, option, value):
    with pytest.warns(UserWarning, match=f"{option}="):
        baskets(text)
    assert baskets(text, **{option: value}) == BOUGHT


def test_letter_case_and_repeats_in_baskets(baskets):
    text = SHOP.replace("bread", "Bread", 1)
    with pytest.warns(UserWarning, match="match_case"):
        assert baskets(text) == BOUGHT
    assert baskets(text, match_case=True)["Bread"] == [1, 0, 0, 0]
    with pytest.warns(UserWarning, match="twice"):
        assert baskets(SHOP.replace("eggs", "eggs,eggs")) == BOUGHT


def test_many_items_stay_sparse(tmp_path):
    (tmp_path / "wide.dat").write_text("".join(f"{row % 3000} 99999999\n" for row in range(60_000)))
    table = read_binary(tmp_path / "wide.dat", row_labels=False)
    assert table.shape == (60_000, 3001)
    assert table.memory_usage().sum() < 1e6


@pytest.mark.parametrize("cells", [TABLE, TABLE.astype(int), TABLE.map(lambda on: "x" * on)])
def test_workbook_with_notes_and_an_offset_table(tmp_path, cells):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame(["Read me", "Made by Ann"]).to_excel(book, sheet_name="notes", index=False)
        cells.to_excel(book, sheet_name="data", startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "A title"
    pd.testing.assert_frame_equal(read_binary(tmp_path / "book.xlsx"), TABLE.astype("boolean"))


def test_workbook_mistakes(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        TABLE.to_excel(book, sheet_name="spring")
        (~TABLE).to_excel(book, sheet_name="autumn")
    with pytest.raises(ValueError, match=r"sheet=.*spring.*autumn"):
        read_binary(path)
    with pytest.raises(ValueError, match="no sheet 'winter'"):
        read_binary(path, sheet="winter")
    assert np.array_equal(read_binary(path, sheet="autumn"), ~X)
    assert np.array_equal(read_binary(path, sheet=0), X)
    book = openpyxl.load_workbook(path)
    book["spring"]["B3"] = "=1-C3"
    book.save(path)
    with pytest.raises(ValueError, match="row 3 has a formula"):
        read_binary(path, sheet=0)


@pytest.mark.parametrize("dtype", [bool, np.uint8, ">i4", np.float16, float])
def test_npy(tmp_path, dtype):
    np.save(tmp_path / "x.npy", np.asfortranarray(X.astype(dtype)))
    pd.testing.assert_frame_equal(read_binary(tmp_path / "x.npy"), pd.DataFrame(X, dtype="boolean"))


def test_npy_missing_and_not_binary(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, [[0.5, 1], [3, np.nan]])
    with pytest.raises(ValueError, match=r"column 0 is not binary.*0.5"):
        read_binary(path)
    assert read_binary(path, drop=0)[1].tolist() == [True, pd.NA]
    np.save(path, np.zeros((2, 2, 2)))
    with pytest.raises(ValueError, match=r"shape \(2, 2, 2\)"):
        read_binary(path)
    np.save(path, np.array([[{}]]))
    with pytest.raises(ValueError, match="plain numbers"):
        read_binary(path)


def test_matrix_market(tmp_path):
    path = tmp_path / "x.mtx"
    for field in ("pattern", "integer", "real"):
        io.mmwrite(path, sparse.coo_array(X.astype(int)), field=field)
        assert np.array_equal(read_binary(path).sparse.to_coo().toarray(), X)
    io.mmwrite(path, X.astype(int))
    assert np.array_equal(read_binary(path), X)
    io.mmwrite(path, sparse.coo_array([[1, 0, 0], [0, 3, 0]]))
    with pytest.raises(ValueError, match=r"column 1 is not binary: row 1 has 3.*drop=\[1\]"):
        read_binary(path)
    assert read_binary(path, drop=1).to_dict("list") == {0: [True, False], 2: [False, False]}


@pytest.mark.parametrize("suffix", ["xlsx", "npy", "mtx"])
@pytest.mark.parametrize("text", ["", "a,b\n1,0\n"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, suffix, text):
    (tmp_path / f"x.{suffix}").write_text(text)
    with pytest.raises(ValueError, match=f"^x.{suffix}: [^\n]*$"):
        read_binary(tmp_path / f"x.{suffix}")


def test_formulas_are_read_by_their_saved_results(tmp_path):
    pd.DataFrame({"a": ["=1", "=2"], "b": ["x", "x"]}).to_excel(tmp_path / "new.xlsx", index=False)
    with ZipFile(tmp_path / "new.xlsx") as new, ZipFile(tmp_path / "saved.xlsx", "w") as saved:
        for name in new.namelist():
            xml = new.read(name).decode()
            xml = re.sub("><f>1</f>.*?</c>", ' t="str"><f>1</f><v>x</v></c>', xml)
            saved.writestr(name, re.sub("><f>2</f>.*?</c>", ' t="str"><f>2</f><v></v></c>', xml))
    assert read_binary(tmp_path / "saved.xlsx")["a"].tolist() == [True, False]
