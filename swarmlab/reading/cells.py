"""Ragged rows of text cells: what every format that is not sparse is turned into."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from swarmlab.reading.kernels import count_byte, fill_columns, look_up, split_fields
from swarmlab.reading.marks import BLANK, OTHER, kinds_of
from swarmlab.reading.request import MAX_CELLS, MAX_LABELS, Request, check_size

WHOLE = re.compile(r"0|[1-9][0-9]{0,17}")


@dataclass(frozen=True)
class Cells:
    """Row `r` is `codes[starts[r]:][:counts[r]]`, from line `lines[r]` of the file.

    A code is a position in `words`, where 0 is the blank. To spare a string for each of millions
    of numbered rows, a negative code stands for the whole number of its size. `kinds` has the
    meaning of each cell.
    """

    words: np.ndarray
    codes: np.ndarray
    kinds: np.ndarray
    starts: np.ndarray
    counts: np.ndarray
    lines: np.ndarray
    sep: str = ","

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return replace(
            self, starts=self.starts[rows], counts=self.counts[rows], lines=self.lines[rows]
        )

    def span(self, row: int) -> slice:
        return slice(self.starts[row], self.starts[row] + self.counts[row])

    def texts(self, codes: np.ndarray) -> np.ndarray:
        texts = self.words[np.maximum(codes, 0)]
        texts[codes < 0] = (-codes[codes < 0]).astype(str)
        return texts

    def row(self, row: int) -> list[str]:
        return self.texts(self.codes[self.span(row)]).tolist()

    def filled(self) -> tuple[np.ndarray, np.ndarray]:
        """The row of every cell that is not blank, and its position in `codes`."""
        rows = np.repeat(np.arange(len(self)), self.counts)
        at = np.arange(len(rows)) + (self.starts - np.cumsum(self.counts) + self.counts)[rows]
        filled = self.kinds[at] != BLANK
        return rows[filled], at[filled]

    def row_kinds(self, row: int) -> np.ndarray:
        return self.kinds[self.span(row)]

    def row_contents(self) -> np.ndarray:
        """The kinds that occur in each row, as bits."""
        bounds = np.column_stack([self.starts, self.starts + self.counts]).ravel()
        return np.bitwise_or.reduceat(self.kinds, bounds[bounds < len(self.kinds)])[::2]

    def column_codes(self, column: int) -> np.ndarray:
        """The codes of a column, blank where a row is too short."""
        return self.codes.take(self.starts + column, mode="clip") * (column < self.counts)

    def column(self, column: int) -> np.ndarray:
        return self.texts(self.column_codes(column))

    def labels(self, column: int) -> np.ndarray:
        """The words of a column, or its integers if that is all it holds."""
        codes = self.column_codes(column)
        stored = as_labels(self.words[codes[codes >= 0]])
        if stored.dtype == object:
            return stored if len(stored) == len(codes) else self.texts(codes)
        numbers = -codes.astype(np.int64)
        numbers[codes >= 0] = stored
        return numbers

    def column_kinds(self) -> np.ndarray:
        """The kinds as an array of columns x rows, blank where a row is too short."""
        width = int(self.counts.max(initial=0))
        check_size(width * len(self), MAX_CELLS, "cells")
        columns = np.full((width, len(self)), BLANK, dtype=np.uint8)
        fill_columns(self.kinds, self.starts.copy(), self.counts.copy(), columns)
        return columns

    def usual_width(self) -> int:
        """The most common length of a row; of equally common ones, the greatest."""
        tally = np.bincount(self.counts)
        return len(tally) - 1 - int(tally[::-1].argmax())


def as_labels(words: np.ndarray) -> np.ndarray:
    """The words as integers, if that loses nothing: 007 stays text."""
    return words.astype(np.int64) if all(map(WHOLE.fullmatch, words)) else words


def make_cells(
    words: str, codes: np.ndarray, counts: np.ndarray, lines: np.ndarray, request: Request
) -> Cells:
    """Cells from their codes, and the words joined by NUL characters."""
    clean = list(map(str.strip, unicodedata.normalize("NFC", words).split("\0")))
    codes = codes.astype(np.int32, copy=False)
    kinds = look_up(kinds_of(clean, request), codes, OTHER)
    return Cells(np.array(clean, object), codes, kinds, np.cumsum(counts) - counts, counts, lines)


def split(text: bytes, sep: str, request: Request, serials: bool = False) -> Cells:
    """Split text, which ends in a newline, by the rules of CSV. A space means any run of them."""
    data = np.frombuffer(text.replace(b"\t", b" ") if sep == " " else text, dtype=np.uint8)
    n_lines = count_byte(data, ord("\n"))
    codes = np.empty(count_byte(data, ord(sep)) + n_lines, dtype=np.int32)
    counts, lines = np.empty((2, n_lines), dtype=np.int64)
    store = np.empty(len(data) + 2, dtype=np.uint8)
    stored, capacity = -1, 1 << (min(n_lines, MAX_LABELS) + 4096).bit_length()
    while stored < 0:
        check_size(capacity // 8, MAX_LABELS, "different labels")
        slots, offsets = np.zeros(2 * capacity, np.int32), np.empty(capacity, np.int32)
        n_rows, stored, open_quote = split_fields(
            data, ord(sep), serials, codes, counts, lines, store, slots, offsets
        )
        capacity *= 8
    if open_quote:
        raise ValueError(f"the quote that opens on line {open_quote} never closes")
    words = store[: stored - 1].tobytes().decode()
    counts = counts[:n_rows]
    cells = make_cells(words, codes[: counts.sum()], counts, lines[:n_rows], request)
    return replace(cells, sep=sep)


def merge_case(words: list[str], uses: np.ndarray, request: Request) -> list[str]:
    """Spell words that differ only in letter case as the most used of them."""
    if request.match_case:
        return words
    usual: dict[str, str] = {}
    for word, _ in Counter(dict(zip(words, uses.tolist(), strict=True))).most_common():
        usual.setdefault(word.casefold(), word)
    merged = [usual[word.casefold()] for word in words]
    changed = [pair for pair in zip(words, merged, strict=True) if pair[0] != pair[1]]
    if changed:
        request.doubts.append(
            f"names that differ only in letter case, such as {changed[0][0]!r} and "
            f"{changed[0][1]!r}, were merged; match_case=True keeps them apart"
        )
    return merged
