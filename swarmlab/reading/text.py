"""From delimited text, or the rows of a sheet, to cells."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from swarmlab.reading.options import MAX_CELLS, Options, check_size, quoted
from swarmlab.reading.values import is_mark

SEPARATORS = "\t;,|"
HEAD_ROWS = 200
LARGE = 100_000  # characters

# An array of cells for each column, and each row's line and length. Short rows end in blanks.
Body = tuple[list[np.ndarray], np.ndarray, np.ndarray]


class Row(NamedTuple):
    line: int
    cells: list[str]

    def __str__(self) -> str:
        return f"line {self.line} ({quoted(', '.join(filter(None, self.cells)))})"


class Grid:
    """Rows of text. `head` has the first that hold anything, from which the layout is found."""

    def __init__(self, rows: Callable[[], Iterator[Row]], sep: str = ",") -> None:
        self.rows, self.sep = rows, sep
        self.head = list(islice((row for row in rows() if any(row.cells)), HEAD_ROWS))
        if not self.head:
            raise ValueError("there are no data")

    def body(self, first_line: int) -> Body:
        rows = [row for row in self.rows() if row.line >= first_line]
        lengths = np.array([len(row.cells) for row in rows], int)
        check_size(len(rows) * lengths.max(initial=0), MAX_CELLS // 5, "cells in uneven rows")
        columns = zip_longest(*(row.cells for row in rows), fillvalue="")
        return [np.array(c, object) for c in columns], np.array([r.line for r in rows]), lengths


class Text(Grid):
    """Delimited text, split by the rules of CSV. A space as the separator is any run of them."""

    def __init__(self, text: str, options: Options, sep: str | None) -> None:
        text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
        if "\r" in text:
            text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        if options.skipped or text.startswith(("```", "sep=")):  # Markdown's fence, Excel's hint
            lines = enumerate(re.sub(r"(?m)^```.*|\Asep=.$", "", text).split("\n"), 1)
            text = "\n".join("" if at in options.skipped else line for at, line in lines)
        sep = sep or find_separator(text)
        self.lines = (text.replace("\t", " ") if sep == " " else text).split("\n")
        # numpy's parser would keep the quotes that follow a space.
        padded = '"' in text and (f'{sep} "' in text or '\n "' in text)
        self.suits_numpy = len(text) > LARGE and not padded
        super().__init__(self.split, sep)

    def split(self) -> Iterator[Row]:
        lines = (f"{line.strip() if self.sep == ' ' else line}\n" for line in self.lines)
        reader, line = csv.reader(lines, delimiter=self.sep, skipinitialspace=True), 1
        try:
            for cells in reader:
                spanned = self.lines[line - 1 : reader.line_num]
                if self.sep in cells or (len(spanned) > 1 and hides_row(cells, spanned, self.sep)):
                    raise csv.Error
                yield Row(line, list(map(str.strip, cells)))
                line = reader.line_num + 1
        except csv.Error:
            raise ValueError(f'line {line} has a stray ", such as a ditto; replace it') from None

    def body(self, first_line: int) -> Body:
        for n_bytes in (2, 8) if self.suits_numpy else ():  # a late word may be a longer one
            with suppress(ValueError):
                return self.even_body(first_line, n_bytes)
        return super().body(first_line)

    def even_body(self, first_line: int, n_bytes: int) -> Body:
        """The body by numpy's parser, which is twenty times as quick as `csv`.

        Raises ValueError unless each line is one row, all are equally long, and every cell suits
        the type of its column.
        """
        sample = zip(*(row.cells for row in self.head if row.line >= first_line), strict=True)
        fields = [("", cell_type(cells, n_bytes)) for cells in sample] or [("", object)]
        lines, sep, blocks = self.lines[first_line - 1 :], self.sep.strip(" ") or None, []
        numbers = first_line + np.flatnonzero(np.fromiter(lines, bool))
        step = max(2**19 // len(fields), 256)
        # A block is turned into columns while it is in the processor's cache.
        for block in filter(any, (lines[at : at + step] for at in range(0, len(lines), step))):
            rows = np.loadtxt(block, fields, comments=None, delimiter=sep, ndmin=1, quotechar='"')
            blocks.append([rows[name].copy() for name in rows.dtype.names or ()])
        columns = list(map(np.concatenate, zip(*blocks, strict=True)))
        cut_off = any(c[:, None].view("u1")[:, -1].any() for c in columns if c.dtype.kind == "S")
        falls = any((np.diff(c) < 0).any() for c in columns if c.dtype == int)
        if len(columns[0]) != len(numbers) or cut_off or falls:  # it may have lost leading zeros
            raise ValueError("uneven rows")
        return columns, numbers, np.full(len(numbers), len(columns))


def cell_type(sample: tuple[str, ...], n_bytes: int) -> type | str:
    """How to store a column: a few short words as bytes, and rising numbers as such."""
    words = set(sample)
    if len(words) < 20 and "".join(words).isascii() and (longest := max(map(len, words))) < 8:
        return f"S{n_bytes if longest < n_bytes else 8}"
    whole = all(word.isdecimal() and str(int(word)) == word for word in words)
    return int if whole and list(sample) == sorted(words, key=int) else object


def hides_row(cells: list[str], lines: list[str], sep: str) -> bool:
    """Whether cells that run over several lines come of a lone quote, or of lines that are rows."""
    ditto = any(sep in cell and cell.lstrip(" ").startswith((sep, "\n")) for cell in cells)
    widths = {line.count(sep) + 1 for line in lines if line}
    return ditto or (min(widths) > 1 and (widths == {len(cells)} or len(cells) == 1))


def find_separator(text: str) -> str:
    """Of the separators on half of the lines, the one that sets apart the most marks."""
    head = re.sub(r'"[^"]{0,2000}"', "q", text[: 1 << 20]).split("\n", HEAD_ROWS)[:HEAD_ROWS]
    lines = [line[:400] for line in head if line.strip(" ")][-40:]  # the least likely to be titles
    splits = {sep: sum(sep in line for line in lines) for sep in SEPARATORS}

    def merit(sep: str) -> tuple[int, int]:
        marks = sum(is_mark(word.strip()) for line in lines for word in line.split(sep))
        return (marks, 0) if marks and 2 * splits[sep] >= len(lines) else (0, splits[sep])

    quoted_lists = re.search(r'(?m)^"[^"\n]*[,;|][^"\n]*"$', text[: 1 << 20])
    best = max(filter(splits.get, SEPARATORS), key=merit, default="\t" if quoted_lists else " ")
    spaced = sum(len(words) > 1 and is_mark(words[-1]) for words in map(str.split, lines))
    return best if 2 * splits.get(best, 0) >= min(2 * spaced, len(lines)) else " "
