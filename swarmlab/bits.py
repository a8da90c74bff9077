"""All binary input comes through here: checks, missing cells, packing and co-occurrences."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numba import int64, uint64
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray
from scipy import sparse

from swarmlab._utils.jit import inlined, lean_kernel

Words = NDArray[np.uint64]
"""Packed rows: column `j` is bit `j % 64` of word `j // 64`, and unused bits are 0."""

MAX_CELLS = 10**10
_CELLS_PER_BLOCK = 2**18


@dataclass(frozen=True, eq=False)
class BitMatrix:
    """A checked binary table, at one bit a cell.

    Attributes
    ----------
    ones : ndarray of uint64
        The cells that are 1, packed by row.
    observed : ndarray of uint64 or None
        The cells that are not missing, packed by row; None when none is missing.
    n_columns : int
    index, columns
        A DataFrame's labels; None for other input.
    """

    ones: Words
    observed: Words | None
    n_columns: int
    index: Any = None
    columns: Any = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ones), self.n_columns

    @cached_property
    def T(self) -> "BitMatrix":
        """The same table with rows and columns exchanged."""
        observed = None if self.observed is None else transpose(self.observed, self.n_columns)
        ones = transpose(self.ones, self.n_columns)
        return BitMatrix(ones, observed, len(self.ones), self.columns, self.index)

    def observed_words(self) -> Words:
        """`observed`, written out in full even when nothing is missing."""
        if self.observed is not None:
            return self.observed
        return _full_row(self.n_columns).repeat(len(self.ones), axis=0)

    def missing_words(self) -> Words:
        """The cells that are missing, packed by row."""
        return self.observed_words() ^ _full_row(self.n_columns)

    def zero_words(self) -> Words:
        """The cells that are 0, packed by row."""
        return self.observed_words() ^ self.ones

    def take(self, columns: np.ndarray) -> "BitMatrix":
        """The table of these columns, given by position; -1 stands for a column of zeros."""
        absent = (columns < 0)[:, np.newaxis]
        ones = np.where(absent, np.uint64(0), self.T.ones[columns])
        observed = self.T.observed
        if observed is not None:
            observed = np.where(absent, _full_row(len(self.ones)), observed[columns])
        return BitMatrix(ones, observed, len(self.ones), columns=self.index).T

    def take_rows(self, rows: np.ndarray | slice) -> "BitMatrix":
        """The table of these rows."""
        observed = None if self.observed is None else self.observed[rows]
        return BitMatrix(self.ones[rows], observed, self.n_columns)

    def column_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """The ones and the observed cells in each column."""
        return count(self.T.ones), count(self.T.observed_words())


@dataclass(frozen=True, eq=False)
class Cells:
    """A checked binary table, as the places of its ones and of its missing cells."""

    ones: sparse.csc_array
    missing: sparse.csc_array
    index: Any = None
    columns: Any = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.ones.shape

    def take(self, columns: np.ndarray) -> "Cells":
        """The table of these columns, given by position; -1 stands for a column of zeros."""
        blank = sparse.csc_array((self.shape[0], 1), dtype=bool)
        parts = (sparse.hstack([part, blank], "csc") for part in (self.ones, self.missing))
        return Cells(*(part[:, columns] for part in parts))

    def take_rows(self, rows: np.ndarray | slice) -> "Cells":
        """The table of these rows."""
        return Cells(self.ones[rows], self.missing[rows])

    def column_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """The ones and the observed cells in each column."""
        return np.diff(self.ones.indptr), self.shape[0] - np.diff(self.missing.indptr)


Table = BitMatrix | Cells


def as_bits(X: Any) -> BitMatrix:
    """Check that `X` is a table of 0, 1 and missing cells, and pack it.

    Parameters
    ----------
    X : array-like, DataFrame or scipy sparse matrix
        NaN, NA, None and masked cells are missing. Sparse input is never expanded beyond one
        bit a cell.

    Examples
    --------
    >>> bits = as_bits([[1, 0, 1], [0, float("nan"), 1]])
    >>> count(bits.ones), count(bits.observed)
    (array([2, 1]), array([3, 2]))
    """
    table = as_table(X)
    if isinstance(table, BitMatrix):
        return table
    n_columns = table.shape[1]
    observed = _pack_sparse(table.missing) ^ _full_row(n_columns) if table.missing.nnz else None
    return BitMatrix(_pack_sparse(table.ones), observed, n_columns, table.index, table.columns)


def as_cells(X: Any) -> Cells:
    """Check `X` as `as_bits` does, and list its ones and its missing cells."""
    table = as_table(X)
    if isinstance(table, Cells):
        return table

    def listed(columns: Words) -> sparse.csc_array:
        starts, rows = _set_bits(columns)
        return sparse.csc_array((np.ones(len(rows), bool), rows, starts), table.shape)

    return Cells(listed(table.T.ones), listed(table.T.missing_words()), table.index, table.columns)


def as_table(X: Any) -> Table:
    """Check `X` as `as_bits` does, but leave a sparse table sparse."""
    if isinstance(X, Table):
        return X
    pandas = sys.modules.get("pandas")
    is_frame = pandas is not None and isinstance(X, pandas.DataFrame)
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data)
    elif not (is_frame or sparse.issparse(X)):
        X = np.asarray(X)
    _check_shape(X.shape)
    if is_frame:
        return _from_frame(X)
    return _from_sparse(X) if sparse.issparse(X) else _from_array(X)


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"Expected a 2D table of rows and columns, got shape {shape}. "
            "Reshape your data so that each sample is one row."
        )
    for length, name in zip(shape, ("sample", "feature"), strict=True):
        if length == 0:
            raise ValueError(
                f"The table has 0 {name}(s) (shape={shape}) while a minimum of 1 is required."
            )
    if shape[0] * shape[1] > MAX_CELLS:
        raise ValueError(
            f"A table of {shape[0]:,} x {shape[1]:,} is past the limit of {MAX_CELLS:,} cells. "
            "Drop rare columns or take a sample of the rows."
        )


def _as_number(value: Any) -> float:
    """A cell of any type as a float: NaN when missing, infinite when it is no number."""
    if isinstance(value, Real | np.bool_):
        return float(value)
    missing = value is None or value is getattr(sys.modules.get("pandas"), "NA", None)
    return np.nan if missing else np.inf


def _classify(values: np.ndarray, locate: Callable, labels: tuple) -> tuple[np.ndarray, Any]:
    """The ones, and the missing cells or None. `locate` gives a value's row and column."""
    if values.dtype == bool:
        return values, None
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported: the data must be binary.")
    numbers = values if values.dtype.kind in "iuf" else np.vectorize(_as_number, "d")(values)
    ones = numbers == 1
    observed = ones | (numbers == 0)
    if observed.all():
        return ones, None
    missing = np.isnan(numbers)
    if (bad := ~(observed | missing)).any():
        place = np.unravel_index(bad.argmax(), bad.shape)
        pairs = zip(locate(*place), labels, strict=True)
        named = values[place], *(at if names is None else names[at] for at, names in pairs)
        value, row, column = (x.item() if isinstance(x, np.generic) else x for x in named)
        raise ValueError(
            f"The data must be binary (0, 1 or missing), but column {column!r} holds {value!r} "
            f"in row {row!r}."
        )
    return ones, missing


def _from_blocks(blocks: Iterable, shape: tuple, labels: tuple, by_column: bool) -> BitMatrix:
    """Pack consecutive blocks of rows, or of columns laid on their side."""
    turn = -1 if by_column else 1
    n_lines, length = shape[::turn]
    ones, missing, start = _blank(n_lines, length), _blank(n_lines, length), 0
    for block in blocks:
        held, gaps = _classify(block, lambda i, j, start=start: (start + i, j)[::turn], labels)
        ones[start : start + len(block)] = pack(held)
        if gaps is not None:
            missing[start : start + len(block)] = pack(gaps)
        start += len(block)
    observed = missing ^ _full_row(length) if missing.any() else None
    bits = BitMatrix(ones, observed, length, *labels[::turn])
    return bits.T if by_column else bits


def _from_array(X: np.ndarray, labels: tuple = (None, None)) -> BitMatrix:
    """Read in the order of memory, in blocks that keep the temporaries small."""
    lines = X.T if X.flags.f_contiguous else X
    step = max(1, _CELLS_PER_BLOCK // lines.shape[1])
    blocks = (lines[start : start + step] for start in range(0, len(lines), step))
    return _from_blocks(blocks, X.shape, labels, by_column=X.flags.f_contiguous)


def _from_frame(frame: Any) -> Table:
    import pandas as pd

    labels = frame.index, frame.columns
    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and isinstance(next(iter(dtypes)), np.dtype):
        return _from_array(frame.to_numpy(), labels)
    fills = [dtype.fill_value if isinstance(dtype, pd.SparseDtype) else 1 for dtype in dtypes]
    if all(_as_number(fill) == 0 for fill in fills):
        return _from_sparse(frame.sparse.to_coo(), labels)

    def values(column: pd.Series) -> np.ndarray:
        if isinstance(column.dtype, pd.BooleanDtype):
            return column.array.to_numpy(np.float32, na_value=np.nan)
        return column.to_numpy()

    blocks = (values(column)[np.newaxis] for _, column in frame.items())
    return _from_blocks(blocks, frame.shape, labels, by_column=True)


def _from_sparse(X: Any, labels: tuple = (None, None)) -> Cells:
    X = sparse.csc_array(X, copy=True)
    X.sum_duplicates()
    ones, missing = _classify(X.data, lambda entry: np.transpose(X.tocoo().coords)[entry], labels)

    def listed(chosen: np.ndarray) -> sparse.csc_array:
        matrix = sparse.csc_array((chosen, X.indices, X.indptr), X.shape, copy=True)
        matrix.eliminate_zeros()
        return matrix

    return Cells(listed(ones), listed(np.zeros_like(ones) if missing is None else missing), *labels)


def _pack_sparse(matrix: sparse.csc_array) -> Words:
    words = _blank(*matrix.shape)
    for first in range(0, matrix.shape[1], 64):
        rows, bits = matrix[:, first : first + 64].tocoo().coords
        np.bitwise_or.at(words[:, first // 64], rows, np.uint64(1) << bits.astype(np.uint64))
    return words


def _blank(n_rows: int, n_columns: int) -> Words:
    return np.zeros((n_rows, (n_columns + 63) // 64), np.uint64)


def _full_row(n_columns: int) -> Words:
    return pack(np.ones((1, n_columns), bool))


def pack(mask: NDArray[np.bool_]) -> Words:
    """Pack each row of a 2D bool array into 64-bit words."""
    octets = np.packbits(mask, axis=1, bitorder="little")
    words = _blank(*mask.shape)
    words.view(np.uint8)[:, : octets.shape[1]] = octets
    return words


def unpack(words: Words, n_columns: int) -> NDArray[np.bool_]:
    """The 2D bool array that `pack` was given."""
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=n_columns, bitorder="little").view(bool)


def count(words: Words) -> NDArray[np.int64]:
    """The number of set bits in each packed row."""
    return np.bitwise_count(words).sum(axis=-1, dtype=np.int64)


def transpose(words: Words, n_columns: int) -> Words:
    """The packed columns of a table given as packed rows.

    Each 64 x 64 tile is transposed by swapping ever smaller off-diagonal blocks (Warren, Hacker's
    Delight, section 7-3).
    """
    n_down, n_across = (len(words) + 63) // 64, words.shape[1]
    tiles = np.pad(words, ((0, -len(words) % 64), (0, 0))).reshape(n_down, 64, n_across)
    tiles = tiles.transpose(1, 2, 0).copy()
    for width in (32, 16, 8, 4, 2, 1):
        low, high = tiles.reshape(32 // width, 2, width * n_across * n_down).swapaxes(0, 1)
        swap = (low >> width ^ high) & (2**64 - 1) // (2**width + 1)
        low ^= swap << width
        high ^= swap
    return tiles.swapaxes(0, 1).reshape(64 * n_across, n_down)[:n_columns]


def _set_bits(words: Words) -> tuple[NDArray[np.uint64], NDArray[np.uint32]]:
    """`(starts, places)`: row `i` has its set bits at `places[starts[i] : starts[i + 1]]`."""
    starts = np.r_[0, count(words).cumsum()].astype(np.uint64)
    places = np.empty(starts[-1], np.uint32)
    _list_bits(np.ascontiguousarray(words), places)
    return starts, places


def cooccurrence(a: Words, b: Words | None = None) -> NDArray[np.int32]:
    """How many set bits each packed row of `a` shares with each of `b` (by default, of `a`).

    Examples
    --------
    >>> cooccurrence(as_bits([[1, 1, 0], [0, 1, 1]]).ones).tolist()
    [[2, 1], [1, 2]]
    """
    others = a if b is None else b
    counts = np.zeros((len(a), len(others)), np.int32)
    # Visiting a pair of set bits costs about as much as comparing 30 pairs of words.
    word_pairs = counts.size * a.shape[1]
    n_bits = 64 * a.shape[1]
    if word_pairs > 10**8 and 30 * count(a).sum() / n_bits * count(others).sum() < word_pairs:
        _sparse_cooccurrence(*_set_bits(a), *_set_bits(transpose(others, n_bits)), counts)
    else:
        _cooccurrence(np.ascontiguousarray(a), np.ascontiguousarray(others.T), counts)
    return counts


def popcount(word: np.uint64) -> int:
    """The number of set bits. In a kernel it is the processor's instruction."""
    return int(word).bit_count()


type_callable(popcount)(lambda context: lambda word: int64)
lower_builtin(popcount, uint64)(lambda context, builder, signature, words: builder.ctpop(words[0]))


@inlined
def lowest_bit(word: np.uint64) -> int:
    """The place of the lowest set bit."""
    return popcount(~word & (word - np.uint64(1)))


@lean_kernel
def _list_bits(words: Words, places: np.ndarray) -> None:
    n_listed = 0
    for row in range(len(words)):
        for w in range(words.shape[1]):
            word = words[row, w]
            while word:  # each turn clears a bit
                places[n_listed] = 64 * w + lowest_bit(word)
                n_listed += 1
                word &= word - np.uint64(1)


@lean_kernel
def _sparse_cooccurrence(
    starts: np.ndarray,
    places: np.ndarray,
    holder_starts: np.ndarray,
    holders: np.ndarray,
    counts: NDArray[np.int32],
) -> None:
    """For each set bit of each row, count the other rows that hold it."""
    for i in range(len(counts)):
        for entry in range(starts[i], starts[i + 1]):
            place = places[entry]
            for link in range(holder_starts[place], holder_starts[place + 1]):
                counts[i, holders[link]] += 1


@lean_kernel
def _cooccurrence(a: Words, b_by_word: Words, counts: NDArray[np.int32]) -> None:
    """The inner loop runs over the rows of `b`, so it vectorises however short the rows are."""
    for first in range(0, len(a), 16):  # these rows share each trip through `b`
        for w in range(len(b_by_word)):
            for i in range(first, min(first + 16, len(a))):
                word = a[i, w]
                for j in range(b_by_word.shape[1] if word else 0):
                    counts[i, j] += popcount(word & b_by_word[w, j])
