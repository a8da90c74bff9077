"""From delimited text, or the rows of a sheet, to cells."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice, tee, zip_longest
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
        self.text = text.replace("\t", " ") if sep == " " else text
        # numpy's parser would keep the quotes that follow a space.
        padded = '"' in text and (f'{sep} "' in text or '\n "' in text)
        self.suits_numpy = len(text) > LARGE and not padded
        super().__init__(self.split, sep)

    def blocks(self, size: int) -> Iterator[list[str]]:
        """The lines, in blocks of about `size` characters."""
        pieces = re.finditer(rf"(?s)(.{{1,{size}}}[^\n]*)\n?", self.text)
        return (piece[1].split("\n") for piece in pieces)

    def split(self) -> Iterator[Row]:
        ahead, behind = tee(chain.from_iterable(self.blocks(2**16)))
        lines = (f"{line.strip() if self.sep == ' ' else line}\n" for line in ahead)
        reader, line = csv.reader(lines, delimiter=self.sep, skipinitialspace=True), 1
        try:
            for cells in reader:
                spanned = list(islice(behind, reader.line_num - line + 1))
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
        room = 1 + min(self.text.count("\n"), len(self.text) // len(fields))  # lines may be empty
        columns, numbers = [np.empty(room, kind) for _, kind in fields], np.empty(room, int)
        sep, end, done = self.sep.strip(" ") or None, 1, 0
        # A block is turned into columns while it is in the processor's cache.
        for block in self.blocks(max(2**20, 2**10 * len(fields))):
            lines, end = block[max(first_line - end, 0) :], end + len(block)
            if any(lines):
                rows = np.loadtxt(
                    lines, fields, comments=None, delimiter=sep, ndmin=1, quotechar='"'
                )
                (filled,) = np.nonzero(np.fromiter(lines, bool))
                if len(rows) != len(filled):
                    raise ValueError("a cell spans lines")
                numbers[done : done + len(rows)] = end - len(lines) + filled
                for column, name in zip(columns, rows.dtype.names or (), strict=True):
                    column[done : done + len(rows)] = rows[name]
                done += len(rows)
        columns = [column[:done] for column in columns]
        words = (c.view(f"<u{c.itemsize}") for c in columns if c.dtype.kind == "S")
        cut_off = any(keys.max(initial=0) >> 8 * (keys.itemsize - 1) for keys in words)
        if cut_off or any((np.diff(c) < 0).any() for c in columns if c.dtype == int):
            raise ValueError("a word was cut off, or a number may have lost its leading zeros")
        return columns, numbers[:done], np.full(done, len(columns))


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
