"""From an Excel workbook to the cells of one sheet."""

import io
import zipfile
from typing import Any

import numpy as np
import openpyxl
import pandas as pd

from swarmlab.reading.cells import Cells, make_cells
from swarmlab.reading.marks import ANSWER
from swarmlab.reading.request import MAX_BYTES, Request, check_size


def load(request: Request, formulas: bool) -> dict[str, list[list[Any]]]:
    """The rows of each sheet, with formulas or with the results that were saved for them."""
    file = io.BytesIO(request.path.read_bytes())
    try:
        check_size(
            sum(part.file_size for part in zipfile.ZipFile(file).filelist), MAX_BYTES, "bytes"
        )
        book = openpyxl.load_workbook(file, read_only=True, data_only=not formulas)
        sheets = {}
        for place, sheet in enumerate(book.worksheets):
            if request.sheet in (None, place, sheet.title):
                sheet.reset_dimensions()  # some programs record a wrong size
                sheets[sheet.title] = [[value_of(cell) for cell in row] for row in sheet.rows]
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise ValueError(f"not a readable xlsx workbook: {error}") from None
    if not sheets:
        raise ValueError(f"there is no sheet {request.sheet!r}, only {book.sheetnames}")
    return sheets


def value_of(cell: Any) -> Any:
    """A cell's value: Ellipsis for a formula, and "" rather than None if one gave empty text."""
    if cell.data_type == "f":
        return ...
    return "" if cell.value is None and cell.data_type == "str" else cell.value


def sheet_cells(rows: list[list[Any]], request: Request) -> Cells:
    """The rectangle from the first to the last row that holds anything."""
    filled = [number for number, row in enumerate(rows, 1) if any(v is not None for v in row)]
    lines = np.setdiff1d(
        np.arange(min(filled, default=1), max(filled, default=0) + 1), request.skip_lines
    )
    width = max((at + 1 for row in rows for at, v in enumerate(row) if v is not None), default=1)
    check_size(len(lines) * width, MAX_BYTES // 20, "cells")
    texts = np.full((len(lines), width), "", dtype=object)
    for place, line in enumerate(lines.tolist()):
        row = rows[line - 1][:width]
        texts[place, : len(row)] = ["" if value is None else str(value) for value in row]
    codes, words = pd.factorize(texts.ravel())
    return make_cells(
        "\0".join(["", *words]), codes + 1, np.full(len(lines), width), lines, request
    )


def read_sheet(request: Request) -> Cells:
    """The sheet asked for, or the only one that holds binary data."""
    sheets = saved = load(request, formulas=True)
    if any(... in row for rows in sheets.values() for row in rows):
        saved = load(request, formulas=False)
    cells = {title: sheet_cells(rows, request) for title, rows in saved.items()}
    titles = [title for title in cells if np.count_nonzero(cells[title].kinds & ANSWER) > 1]
    titles = titles or [title for title in cells if len(cells[title])] or list(cells)[:1]
    if len(titles) > 1:
        raise ValueError(f"several sheets hold data; pass sheet= with one of {titles}")
    title = titles[0]
    for line, (row, results) in enumerate(zip(sheets[title], saved[title], strict=True), 1):
        lost = any(cell is ... and got is None for cell, got in zip(row, results, strict=True))
        if lost and line not in request.skip_lines:
            raise ValueError(
                f"row {line} has a formula with no saved result; open and save the workbook in a "
                f"spreadsheet program, or pass skip_lines=[{line}]"
            )
    if len(cells) > 1:
        request.notes.append(f"of the sheets {list(cells)}, only {title!r} holds binary data")
    return cells[title]
