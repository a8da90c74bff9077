"""Transactions, workbooks and matrices, written by the libraries that own those formats."""

import datetime
import gzip
import re
from io import BytesIO, StringIO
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
def baskets(read):
    def baskets(text, name="shop.csv", format="transactions", **options):
        table = read(text, name, format=format, **options)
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
        "Item 1,Item 2,Item 3\n" + SHOP,
        "0,1,2\n" + SHOP,
        "".join(f'"{row}"\n' for row in SHOP.splitlines()),
        "id,item1,item2,item3\n" + LABELLED,
        SHOP.replace("eggs", "eggs,eggs"),
        "id,items\n" + "".join(f'{n},"{row}"\n' for n, row in enumerate(SHOP.splitlines())),
        "".join(f"{n}\t{row}\n" for n, row in enumerate(SHOP.splitlines())),
        "".join(f'"{row.split(",")}"\n' for row in SHOP.splitlines()),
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
    with pytest.raises(ValueError, match="; pass format='transactions'"):
        baskets(SHOP, format=None)


@pytest.mark.parametrize(
    ("text", "option", "value"),
    [
        ("first,second,third\n" + SHOP, "header", True),
        ("Week 1\n\n" + SHOP, "header", True),
        (SHOP.replace("bread\ne", "bread,NA\ne", 1), "missing", "NA"),
        (SHOP + "\nSource: the till\n", "skip_lines", [6]),
        (SHOP.replace("\neggs,w", "\nWeek 2,,\neggs,w"), "skip_lines", [3]),
        (LABELLED, "row_labels", True),
        (LONG, "format", "long"),
    ],
)
def test_what_may_not_be_an_item_is_refused(baskets, text, option, value):
    with pytest.raises(ValueError, match=f"{option}="):
        baskets(text)
    assert baskets(text, **{option: value}) == BOUGHT


def test_letter_case_in_baskets(baskets):
    text = SHOP.replace("bread", "Bread", 1)
    assert baskets(text) == BOUGHT
    assert (
        baskets(SHOP.replace("whole milk", "whole\xa0milk", 1) + "whole milk\n").keys()
        == BOUGHT.keys()
    )
    assert baskets(text, match_case=True)["Bread"] == [1, 0, 0, 0]


def test_long_format_equals_crosstab_whatever_the_other_columns_hold(tmp_path):
    rng = np.random.default_rng(0)
    sales = pd.DataFrame(
        {
            "Bill": np.sort(rng.integers(100, 120, 50)),
            "Day": "2031-05-06",
            "Qty": rng.integers(1, 9, 50),
            "Good": rng.choice(["tea", "rum, dark", "figs", "oil"], 50),
        }
    )
    expected = pd.crosstab(sales["Bill"], sales["Good"]) > 0
    (tmp_path / "sales.csv").write_text("Sales in May\n\n" + sales.to_csv(index=False, sep=";"))
    sales.to_excel(tmp_path / "sales.xlsx", index=False)
    for source in (tmp_path / "sales.csv", tmp_path / "sales.xlsx", sales):
        table = read_binary(source, "long", rows="bill", items="3")
        pd.testing.assert_frame_equal(
            table.sparse.to_dense(), expected, check_names=False, check_column_type=False
        )
        assert table.attrs["absent_is_false"]
    for options in (
        {},
        {"format": "transactions"},
        {"format": "transactions", "row_labels": True, "header": True},
    ):
        with pytest.raises(ValueError, match="format='long'"):
            read_binary(tmp_path / "sales.xlsx", **options)
    with pytest.raises(ValueError, match="absent items are listed"):
        read_binary(TABLE.stack().reset_index(), "long", rows="level_0", items=1)


def test_one_basket_or_item_under_two_spellings_is_one():
    table = read_binary(StringIO("id,item\n7,Tea.\n7.0,rum\n７,fig\n8,Tea\n9,TEA\n"), "long")
    assert (list(table.index), list(table)) == ([7, 8, 9], ["Tea", "fig", "rum"])
    assert table.to_numpy(int).tolist() == [[1, 1, 1], [1, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("1,tea\nid,item\n2,tea", r"skip_lines=\[3\]"),
        ("1,tea\n2,tea\nTotal,", r"skip_lines=\[4\]"),
        ("1,tea\n,rum", "line 3 names no basket"),
        ("1,tea\n2,rum,dark", "line 3 has 3 cell"),
        ('1,"tea,rum"\n2,tea', "format='transactions'"),
    ],
)
def test_lines_that_are_no_pair_are_refused_in_long_format(lines, message):
    with pytest.raises(ValueError, match=message):
        read_binary(StringIO(f"id,item\n{lines}\n"), "long", rows="id", items="item")


def test_a_column_of_lists_is_read_as_transactions():
    text = 'who,day,items\nC1,Mon,"tea, jam"\nC2,Mon,"tea, oat milk"\nC1,Tue,jam\nC2,Tue,tea\n'
    with pytest.raises(ValueError, match="format='transactions' with rows="):
        read_binary(StringIO(text), "long", rows="who", items="items")
    whole = read_binary(StringIO(text), "long", rows="who", items="items", sep=",")
    assert list(whole) == ["jam", "tea", "tea, jam", "tea, oat milk"]
    for source in StringIO(text), pd.read_csv(StringIO(text)):
        table = read_binary(source, "transactions", rows="who", items="items")
        assert table.to_dict("list") == {"jam": [1, 0], "oat milk": [0, 1], "tea": [1, 1]}


def test_long_format_that_lists_absent_items_is_refused():
    text = "who,sign,seen\nA,fever,yes\nA,cough,no\nB,fever,no\nB,cough,no\nC,fever,yes\n"
    with pytest.raises(ValueError, match="absent items are listed"):
        read_binary(StringIO(text), "long", rows="who", items="sign")


def test_a_list_of_rows_is_no_list_of_baskets():
    rows = [["id", "a", "b"], ["P1", 1, 1], ["P2", 0, 1], ["P3", 0, 0]]
    with pytest.raises(ValueError, match="format='table'"):
        read_binary(rows)
    table = read_binary(rows, "table")
    assert table.to_dict("list") == {"a": [1, 0, 0], "b": [1, 1, 0]}
    with pytest.raises(ValueError, match="format='table'"):
        read_binary([[1, 0], [0, 1], [1, 0]])
    assert list(read_binary(table, skip_lines=[2]).index) == ["P1", "P3"]


def test_a_large_long_table_equals_crosstab():
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame(
        {"who": rng.integers(900, size=20_000), "what": rng.choice([*"abc"], 20_000)}
    )
    table = read_binary(pairs, "long", rows="who", items="what").sparse.to_dense().sort_index()
    assert np.array_equal(table, pd.crosstab(pairs["who"], pairs["what"]) > 0)


def test_baskets_in_memory():
    lists = [row.split(",") for row in SHOP.splitlines()]
    for source in (lists, map(set, lists), pd.Series(lists, list("pqrs"))):
        table = read_binary(source)
        assert table.sparse.to_dense().to_dict("list") == BOUGHT
    assert list(table.index) == list("pqrs")
    assert (
        read_binary(pd.Series(SHOP.splitlines()).str.split(",", expand=True), "transactions")
        .sparse.to_dense()
        .to_dict("list")
        == BOUGHT
    )
    assert read_binary([(3, 10), (), (3,)], columns=[3]).to_dict("list") == {3: [1, 0, 1]}
    with pytest.raises(ValueError, match="not 'tea'"):
        read_binary(["tea", "milk"])
    with pytest.raises(ValueError, match="format='table'"):
        read_binary(X.astype(int).tolist())
    assert np.array_equal(read_binary(X.tolist(), "table"), X)


def test_open_files_and_data_frames():
    text, book = TABLE.to_csv(), BytesIO()
    TABLE.to_excel(book)
    ticks = pd.read_csv(StringIO(TABLE.map(lambda on: "x" * on).to_csv()), index_col=0)
    files = [StringIO(text), BytesIO(gzip.compress(text.encode())), BytesIO(book.getvalue())]
    for source in [*files, TABLE, ticks, TABLE.assign(year=2031).reset_index()]:
        table = read_binary(source)
        pd.testing.assert_frame_equal(table, TABLE.astype("boolean"), check_names=False)
        assert "absent_is_false" not in table.attrs
    gaps = pd.DataFrame({"a": [True, None], "b": [False, None]}, dtype="boolean")
    pd.testing.assert_frame_equal(read_binary(gaps), gaps)
    assert read_binary(pd.DataFrame({"a": [True, None, True]}))["a"].isna().sum() == 1
    assert TABLE.attrs == {}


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
    with pytest.raises(ValueError, match="formula in B3"):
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
    with pytest.raises(ValueError, match=r"column 1 is not binary: row 1 has 3.*threshold="):
        read_binary(path)
    assert read_binary(path, threshold=2).sum().tolist() == [0, 1, 0]
    assert read_binary(path, drop=1).to_dict("list") == {0: [True, False], 2: [False, False]}


@pytest.mark.parametrize("size", ["1000000000 2 1", "2 1000000000 1", "9000 9000 80000000"])
def test_a_tiny_matrix_market_file_cannot_declare_a_huge_table(size):
    text = f"%%MatrixMarket matrix coordinate pattern general\n{size}\n1 1\n"
    with pytest.raises(ValueError, match="limit"):
        read_binary(StringIO(text), "mtx")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(file := BytesIO())
    return BytesIO(file.getvalue())


def test_a_legend_or_a_hidden_sheet_is_never_the_data():
    words = [["word", "code"], ["oui", 1], ["non", 0]]
    answers = [["a", "b"], ["oui", "non"], ["oui", "oui"]]
    book = workbook(Words=words, Old=[["a", "b"], *[[0, 0]] * 9], New=answers)
    book["Old"].sheet_state = "hidden"
    assert read_binary(saved(book)).to_dict("list") == {"a": [1, 1], "b": [0, 1]}
    assert read_binary(saved(book), sheet="Old").shape == (9, 2)
    book.remove(book["New"])
    with pytest.raises(ValueError, match="sheet="):
        read_binary(saved(book))
    with pytest.raises(ValueError, match="lists of items"):
        read_binary(
            saved(workbook(Words=words, New=[["a", "b"], *[["hai", "iie"], ["iie", "hai"]] * 3]))
        )


def test_data_on_a_sheet_with_a_legends_name_do_not_lose_to_a_smaller_one():
    book = workbook(Codes=[["a", "b"], *[[0, 1]] * 5], People=[["id", "ok"], [7, "y"], [8, "y"]])
    with pytest.raises(ValueError, match="sheet="):
        read_binary(saved(book))


def test_counts_do_not_lose_to_a_sheet_that_explains_them():
    counts = [["id", "a", "b"], ["p", 3, 0], ["q", 5, 2], ["r", 7, 4]]
    about = [["variable", "required"], ["a", "yes"], ["b", "yes"]]
    with pytest.raises(ValueError, match="sheet="):
        read_binary(saved(workbook(About=about, Data=counts)), threshold=0)


def test_a_merged_heading_among_ticks_is_refused():
    book = workbook(S=[["id", "a", "b"], ["Cod", "x"], ["Birds"], ["Owl", None, "x"]])
    book["S"].merge_cells("A3:C3")
    with pytest.raises(ValueError, match=r"skip_lines=\[3\]"):
        read_binary(saved(book))


def test_merged_cells_and_dates_as_names():
    days = [datetime.datetime(2031, 5, day) for day in (6, 7, 8)]
    rows = [
        ["Rota for May"],
        ["who", *days],
        ["Ann", "x"],
        [None, None, None, "x"],
        ["Bo", None, "x"],
    ]
    book = workbook(Rota=rows)
    for cells in ("A1:D1", "B3:C3", "A3:A4"):
        book["Rota"].merge_cells(cells)
    table = read_binary(saved(book))
    assert list(table) == ["2031-05-06", "2031-05-07", "2031-05-08"]
    assert list(table.index) == ["Ann", "Ann", "Bo"]
    assert table.to_numpy(int).tolist() == [[1, 1, 0], [0, 0, 1], [0, 1, 0]]


def test_a_stored_zero_is_no_result_in_a_workbook_that_was_never_calculated():
    def stored(flag):
        with (
            ZipFile(saved(workbook(S=[["a", "b"], ["=1-B2", 0]]))) as new,
            ZipFile(file := BytesIO(), "w") as old,
        ):
            for name in new.namelist():
                xml = re.sub("</f>.*?</c>", "</f><v>0</v></c>", new.read(name).decode())
                old.writestr(name, xml.replace('fullCalcOnLoad="1"', flag))
        return BytesIO(file.getvalue())

    with pytest.raises(ValueError, match="A2 was never calculated"):
        read_binary(stored('fullCalcOnLoad="1"'))
    assert read_binary(stored("")).to_dict("list") == {"a": [False], "b": [False]}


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
