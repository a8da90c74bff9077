"""Baskets of items, one basket a line or one item a line, as a sparse table."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from scipy import sparse

from swarmlab.reading import values
from swarmlab.reading.columns import as_labels, categories, locate
from swarmlab.reading.header import LABEL_NAME, header_or_data, is_comment
from swarmlab.reading.options import Options, check_size, quoted
from swarmlab.reading.table import doubt, make_columns
from swarmlab.reading.text import Grid, Row
from swarmlab.reading.values import (
    ANSWER,
    DASH,
    FALSE,
    MEANINGS,
    MISSING,
    NUMBER,
    is_mark,
    spelling,
)

MAX_ITEMS = 1_000_000
WORD = re.compile(r"\w(?:[^\t;,|]*\w)?")  # an item of a list, without its quotes and brackets
ITEM_NAME = re.compile(r"(?i)(item|product|article|species|v)\(?s?\)?[ _]?\d*")
UNKNOWN = {"", *(word for word, kind in MEANINGS.items() if kind & (MISSING | DASH))} - {"na"}
LONG = "format='long' with rows= and items="


def is_fimi(grid: Grid, name: str) -> bool:
    """Whether the lines are item numbers, none twice on a line, and so cannot be a binary table."""
    rows = [row.cells for row in grid.head if not is_comment(row, grid.sep)]
    numbers = all("".join(row).isdecimal() and len(set(row)) == len(row) for row in rows)
    even = len(set(map(len, rows))) == 1
    binary = all(word in ("0", "1") for row in rows for word in row[even:])
    named = name.lower().removesuffix(".gz").endswith(".dat")
    return grid.sep == " " and numbers and not binary and (named or not even)


def cure(grid: Grid) -> str | None:
    """The format to ask for, if most lines have no gap, no answer and nothing twice."""
    rows = [list(filter(None, row.cells)) for row in grid.head[len(grid.head) > 2 :]]
    words, width = Counter(map(spelling, chain(*rows))), len(rows[-1])
    even = sum(len(row) == width for row in rows) > 0.9 * len(rows)
    numbers = "".join(words).isdecimal() and not words["0"]
    if even and width == 2 and numbers and any(spelling(row[-1]) != "1" for row in rows):
        return "format='long' for pairs"
    unlike = sum("" in row.cells[: sum(map(bool, row.cells))] for row in grid.head)
    unlike += sum(len(set(row)) < len(row) for row in rows)
    answered = sum(any(spelling(w) in MEANINGS and w != "1" for w in row) for row in rows)
    if words.total() == len(rows):
        return "format='transactions'" if re.search(r"\D[,;|]", " ".join(words)) else None
    if 5 * unlike > len(rows) or 5 * answered > sum(len(row) > 1 for row in rows):
        return None
    if even and len({row[0] for row in rows}) < len(rows) and not all(map(is_mark, rows[-1][1:])):
        return f"format='transactions' or {LONG}"
    ticks = words["0"] or 2 * words["1"] > words.total() - len(rows)
    counts = even and any(map(is_mark, rows[-1][1:]))
    return None if len(rows) < 2 or ticks or counts else "format='transactions'"


def read_transactions(grid: Grid, options: Options) -> pd.DataFrame:
    """One basket a line."""
    rows = [row for row in grid.rows() if any(row.cells) and not is_comment(row, grid.sep)]
    if not rows or not isinstance(options.row_labels, bool | None):
        raise ValueError("transactions need lines of items, and row_labels=True, False or None")
    top, header, labelled = rows[0], has_header(rows, options), options.row_labels
    rows = rows[header is not False :]
    widths, joined = {len(row.cells) for row in rows}, len({r.cells[0] for r in rows}) < len(rows)
    items_follow = len(top.cells) > 1 and all(map(ITEM_NAME.fullmatch, top.cells[1:]))
    if labelled is None and header and items_follow and LABEL_NAME.fullmatch(top.cells[0]):
        labelled = True
    full = widths == {len(top.cells)} and all(all(row.cells) for row in rows)
    if labelled and header and (joined or full) and len(top.cells) > 2 and not items_follow:
        raise ValueError(f"other columns than items would be read as items; pass {LONG}")
    if max(widths, default=0) <= 1 + (labelled is not False) and options.sep is None:
        at, cells = int(2 in widths), ["".join(row.cells[2 in widths :]) for row in rows]
        if sep := list_separator(cells, not (at and joined)):
            lists = zip(rows, cells, strict=True)
            rows = [Row(row.line, row.cells[:at] + split_list(cell, sep)) for row, cell in lists]
            labelled = True if at else labelled
    if labelled is None:
        check_first_cells([list(filter(None, row.cells)) for row in rows])
    if header is None:
        raise header_or_data(top)
    options.notes.append(f"each line is a basket, with {grid.sep!r} between its items")
    if not labelled:
        check_notes(rows, options)
        return read_baskets([row.cells for row in rows], options)
    owners, index = named_baskets([row.cells[0] for row in rows], [row.line for row in rows])
    return basket_table(pd.Series([row.cells[1:] for row in rows], owners), index, options)


def has_header(rows: list[Row], options: Options) -> bool | None:
    """Whether the first line names the columns; None if it only shares no item with the rest."""
    first = list(filter(None, rows[0].cells))
    if options.header is not None:
        return options.header
    rest = WORD.findall(",".join(chain(*(row.cells for row in rows[1:100_000]))).casefold())
    if first == list(map(str, range(len(first)))) and not all(map(NUMBER.fullmatch, rest)):
        return True  # as pandas numbers its columns
    if all(map(NUMBER.fullmatch, first)) or {*rest} & {*WORD.findall(",".join(first).casefold())}:
        return False
    names = all(ITEM_NAME.fullmatch(word) or LABEL_NAME.fullmatch(word) for word in first)
    if names or "".join(rest).isdecimal():
        return True
    return None if len(rows) > 2 and len(set(rest)) < len(rest) else False


def list_separator(cells: Iterable[str], one_each: bool) -> str | None:
    """What divides cells such as 'tea, milk', if they are lists and not items.

    They are if each basket has one, or if there are more different cells than different parts.
    """
    different = set(cells)
    sep = next((sep for sep in "\t;|," if any(sep in cell for cell in different)), None)
    parts = {part.strip() for cell in different for part in cell.split(sep)}
    return sep if one_each or len(parts) < len(different) else None


def split_list(cell: str, sep: str | None) -> list[str]:
    """The items of 'tea, milk' or "['tea', 'milk']"."""
    items = re.sub(r"^[\[{](.*)[]}]$", r"\1", cell).split(sep or ",")
    return [re.sub("^'(.*)'$", r"\1", item.strip()) for item in items]


def check_first_cells(baskets: list[list[str]]) -> None:
    """Refuse baskets whose first cells may be their names, and not items."""
    firsts, widths = {basket[0] for basket in baskets}, set(map(len, baskets))
    if len(baskets) < 3 or widths == {1}:
        return
    only_first = firsts.isdisjoint(chain.from_iterable(basket[1:] for basket in baskets))
    numbers = all("".join(basket).isdecimal() for basket in baskets[:200])
    rising = numbers and all(b == sorted(b, key=int) for b in baskets[:200])
    pairs = widths == {2} or (len(widths) == 1 and (only_first or numbers) and not rising)
    if (named := only_first and len(firsts) == len(baskets)) or pairs:
        raise ValueError(
            f"the first cell of each line may name its basket; pass "
            f"{'row_labels=True' if named else LONG}, or row_labels=False if it is an item"
        )


def check_notes(rows: list[Row], options: Options) -> None:
    """Refuse a line of unique words that, unlike most, is padded or is beside an empty line."""
    gaps = np.diff([row.line for row in rows[:1] + rows + rows[-1:]]) > 1
    signs = gaps[:-1], gaps[1:], np.array([not row.cells[-1] for row in rows])
    apart = [rows[at] for sign in signs if 4 * sign.sum() <= len(rows) for at in sign.nonzero()[0]]
    uses = Counter(chain(options.true, *(row.cells for row in rows))) if apart else {}
    for row in apart:
        if all(uses[word] == 1 and not is_mark(word) for word in row.cells if word):
            raise doubt(f"{row} may be a note", [row.line], f"true={row.cells[:1]}")


def read_long(grid: Grid, options: Options) -> pd.DataFrame:
    """One item a line, beside the label of its basket. A title is narrower than the table."""
    width = Counter(sum(map(bool, row.cells)) for row in grid.head[::-1]).most_common(1)[0][0]
    keys = [key for key in (options.rows, options.items) if key is not None]
    if len(keys) == 1 or (not keys and width != 2):
        raise ValueError("format='long' needs rows= and items=, the two columns to read")
    asked = {str(k).casefold() for k in keys if not re.fullmatch(r"(position:)?-?\d+", str(k))}
    named = [row for row in grid.head if asked & set(map(str.casefold, row.cells))]
    first = (named or [row for row in grid.head if sum(map(bool, row.cells)) >= width])[0]
    top = [row for row in grid.head if row.line >= first.line]
    if (header := (bool(asked) and options.header is None) or has_header(top, options)) is None:
        raise header_or_data(first)
    corner = [""] * (width == len(first.cells) + 1)  # which R omits
    names = corner + first.cells if header else list(map(str, range(len(first.cells))))
    if len(places := locate(keys, names, "rows= or items") or [0, 1]) == 1:
        raise ValueError("rows= and items= name the same column")
    options.notes.append(f"the rows and the items are columns {[names[at] for at in places]}")
    columns, lines, *_ = make_columns(names, grid.body(first.line + header), options)
    labels, items = (columns[at] for at in places)
    no_item = np.isin(items.words.astype(object), ["", names[places[1]] * header])[items.codes]
    if len(bare := lines[no_item]) and not options.keep_empty_rows:
        raise doubt(f"line {bare[0]} has no item", bare.tolist(), "keep_empty_rows=True")
    owners, index = named_baskets(labels.words[labels.codes], lines)
    words = list(map(str, items.words))
    sep = list_separator(words, len(index) == len(owners) or options.format == "transactions")
    if sep and options.format == "long" and options.sep is None:
        raise ValueError(
            "the items look like lists; pass format='transactions' with rows= and items=, "
            f"or sep={grid.sep!r} if each is one item"
        )
    cells = pd.Series(words if options.format == "long" else [split_list(w, sep) for w in words])
    table = basket_table(cells.take(items.codes).set_axis(owners), index, options)
    others = values.contents(column for column in columns if column not in (labels, items))
    if others & FALSE and min(table.shape) > 1 and len(lines) >= max(0.8 * table.size, 5):
        raise ValueError("absent items are listed too; keep only the lines of those present")
    return table.rename_axis(names[places[0]] if header else None)


def read_baskets(baskets: Iterable[Any], options: Options) -> pd.DataFrame:
    """Collections of items. A Series of them keeps its labels."""
    lists = pd.Series(list(baskets), dtype=object)
    for basket in lists:
        if isinstance(basket, str | bytes | dict) or not isinstance(basket, Iterable):
            raise ValueError(f"each basket must be a list, tuple or set, not {quoted(basket)}")
    index = baskets.index if isinstance(baskets, pd.Series) else lists.index
    return basket_table(lists.map(list), index, options)


def named_baskets(names: Any, lines: Any) -> tuple[np.ndarray, pd.Index]:
    """The basket of each line, and the baskets' labels. 7, 7.0 and ７ name the same one."""
    codes, words = values.factorize(np.asarray(names, object))
    words = np.array([normalize("NFKC", word) for word in words], object)
    if unknown := [at for at, word in enumerate(words) if word.casefold() in UNKNOWN]:
        line = lines[np.argmax(codes == unknown[0])]
        raise ValueError(f"line {line} names no basket; fill it in, or pass skip_lines=[{line}]")
    merged, labels = pd.factorize(as_labels(words))
    return merged[codes], pd.Index(labels)


def basket_table(items: pd.Series, index: pd.Index, options: Options) -> pd.DataFrame:
    """A column for each different item. Items, or lists of them, are indexed by their rows."""
    options.forbid("lists of items", "threshold", "false")
    items = items.explode().fillna("")
    codes, names = categories(items.map(str).to_numpy(object), options)
    absent, meant = {"", *map(spelling, options.missing)}, options.true + options.drop
    answers = np.array([MEANINGS.get(spelling(name), 0) & ANSWER for name in names], bool)
    present = [spelling(name) not in absent for name in names]
    for name in names[present].difference(meant):
        if MEANINGS.get(spelling(name)) == MISSING or "\n" in name:
            raise ValueError(f"{quoted(name)} may not be an item; give it in missing= or in true=")
    matrix = sparse.csc_array((codes >= 0, (items.index, codes)), (len(index), len(names)))
    # The rows of a table are equally long, and hold the same answers again and again.
    is_even = len({*np.bincount(items.index.to_numpy(int))}) == 1
    again = matrix.nnz < len(codes) < 3 * answers[codes].sum() or answers.sum() == len(names) > 1
    is_table = is_even and again and options.items is None
    matrix, names = matrix[:, present], names[present]
    if names.empty or is_table:
        raise ValueError("there are no items; for a table of answers pass format='table'")
    table = sparse_table(matrix, index, pd.Index(as_labels(names.to_numpy(object))), options)
    table.attrs["absent_is_false"] = True
    return table


def sparse_table(matrix: Any, index: pd.Index, names: pd.Index, options: Options) -> pd.DataFrame:
    """The columns that `columns` and `drop` leave. Numbers are items' names, not positions."""
    options.forbid("lists of items or sparse matrices", "one_hot")
    check_size(len(names), MAX_ITEMS, "different items or columns")
    wanted = locate([f"name:{key}" for key in options.columns], names, "columns")
    dropped = set(locate([f"name:{key}" for key in options.drop], names, "drop"))
    if not (kept := [at for at in wanted or range(len(names)) if at not in dropped]):
        raise ValueError("no column of data is left; check drop=")
    return pd.DataFrame.sparse.from_spmatrix(matrix[:, kept], index, names[kept])
