"""From an Excel workbook to the rows of one sheet."""

import io
import re
import unicodedata
import zipfile
from collections import Counter
from functools import partial
from itertools import product
from typing import Any

import openpyxl

from swarmlab.reading.options import MAX_BYTES, Options, check_size
from swarmlab.reading.text import Grid, Row
from swarmlab.reading.values import ANSWER, OTHER, Vocabulary, is_mark

MAX_SHEET_CELLS = 50_000_000
LEGEND = re.compile(
    r"(?i)l[eé]gende?|key|code(s| ?book)?|read ?me|.*dictionary|variables|meta.*|notes?|explanation"
)


def words_of(sheet: Any) -> dict[tuple[int, int], str]:
    """The cells that hold anything, by row and column from 1. A date has no time of day."""
    sheet.reset_dimensions()  # some programs record a wrong size
    return {
        (line, at): unicodedata.normalize("NFC", str(value)).strip().removesuffix(" 00:00:00")
        for line, values in enumerate(sheet.values, 1)
        for at, value in enumerate(values, 1)
        if value not in (None, "")
    }


def choose_sheet(book: Any, options: Options) -> tuple[str, dict[tuple[int, int], str]]:
    """The sheet asked for, or the only one that is visible and holds data, and its words."""
    titles, kind = [sheet.title for sheet in book.worksheets], Vocabulary(options).kind
    if options.sheet is not None:
        keys: dict[Any, str] = {str(at): title for at, title in enumerate(titles)}
        keys |= {title: title for title in titles} | dict(enumerate(titles))
        if (title := keys.get(options.sheet)) is None:
            raise ValueError(f"there is no sheet {options.sheet!r}, only {titles}")
        return title, words_of(book[title])
    filled = {title: words for title in titles if (words := words_of(book[title]))}

    uses = {title: Counter(words.values()) for title, words in filled.items()}
    answers = {t: sum(n for w, n in uses[t].items() if n > 1 and kind(w) & ANSWER) for t in uses}
    visible = [title for title in filled if book[title].sheet_state == "visible"]
    # Data are numbers, or say the same things over and over, where a legend says each once.
    repeats = {t for t in uses if answers[t] or 4 * len(uses[t]) < 3 * uses[t].total()}
    marks = {t for t in uses if 2 * sum(map(is_mark, uses[t])) >= len(uses[t]) > 6}
    found = [t for t in visible if len(filled) == 1 or t in repeats | marks]
    found = [t for t in found if len(titles) == 1 or not LEGEND.fullmatch(t)]
    if len(found) != 1 or answers[found[0]] < max(map(answers.__getitem__, visible)):
        raise ValueError(f"it is unclear which sheet holds the data; pass sheet=, one of {titles}")
    options.notes.append(f"the data are on sheet {found[0]!r}")
    return found[0], filled[found[0]]


def check_formulas(formulas: Any, results: Any, never_run: bool, options: Options) -> None:
    """Refuse formulas with no result. If `never_run`, a stored 0 only stands in for one."""
    formulas.reset_dimensions()
    for cells, saved in zip(formulas.rows, results.rows, strict=True):
        for cell, result in zip(cells, saved, strict=True):
            lost = result.data_type != "str" and result.value in (None, 0 if never_run else None)
            if cell.data_type == "f" and lost and cell.row not in options.skipped:
                raise ValueError(
                    f"the formula in {cell.coordinate} was never calculated; "
                    "recalculate the workbook in a spreadsheet program, and save it"
                )


def read_sheet(content: bytes, options: Options) -> Grid:
    load = partial(openpyxl.load_workbook, keep_links=False)
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_size(sum(part.file_size for part in archive.filelist), MAX_BYTES, "bytes")
        book = load(io.BytesIO(content), read_only=True, data_only=True)
        title, words = choose_sheet(book, options)
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise ValueError(f"not a readable xlsx workbook: {error}") from None
    # Formulas and merged cells each need the workbook loaded again, so first look for any.
    xml = b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
    if re.search(rb"[<:]f[ >]", xml):
        never_run = re.search(rb'fullCalcOnLoad="(1|true)"', xml) is not None
        check_formulas(load(io.BytesIO(content), True)[title], book[title], never_run, options)
    kind = Vocabulary(options).kind
    first_answer = next((line for (line, _), word in words.items() if kind(word) & ANSWER), 0)
    for merged in load(io.BytesIO(content))[title].merged_cells if b"mergeCell " in xml else ():
        # Merged text holds down its first column. Below an answer it fills the row, and is refused.
        left, top, right, bottom = merged.bounds
        word = words.get((top, left), "")
        right = right if is_mark(word) or kind(word) != OTHER or top > first_answer else left
        words |= dict.fromkeys(product(range(top, bottom + 1), range(left, right + 1)), word)
    lines, places = zip(*words or [(1, 1)], strict=True)
    span, across = range(min(lines), max(lines) + 1), range(1, max(places) + 1)
    check_size(len(span) * len(across), MAX_SHEET_CELLS, "cells")
    rows = [Row(line, [words.get((line, at), "") for at in across]) for line in span]
    return Grid(lambda: (row for row in rows if row.line not in options.skipped))
