"""Data that are already in rows and columns: data frames, arrays and Matrix Market."""

import io

import numpy as np
import pandas as pd
from scipy.io import mminfo, mmread

from swarmlab._utils.checks import check_number
from swarmlab.reading.options import MAX_CELLS, Options, check_size
from swarmlab.reading.table import read_table
from swarmlab.reading.transactions import MAX_ITEMS, sparse_table

MAX_SPARSE_ROWS = 100_000_000


def cells_of(values: pd.Series) -> np.ndarray:
    """A column's cells. A gap is a blank, as in a file, but missing among bools and integers."""
    if not values.hasnans and values.dtype.kind in "biu":
        return values.to_numpy()
    codes, found = pd.factorize(values.map(str, "ignore") if values.dtype == object else values)
    words = [str(value).removesuffix(".0" * (values.dtype.kind == "f")) for value in found]
    gap = "NA" if pd.api.types.infer_dtype(values) in ("boolean", "integer") else ""
    return np.array([*words, gap], object)[codes]


def read_frame(frame: pd.DataFrame, options: Options) -> pd.DataFrame:
    if frame.empty:
        raise ValueError("there are no data")
    check_size(frame.size, MAX_CELLS, "cells")
    lines = np.setdiff1d(np.arange(1, len(frame) + 1), list(options.skipped), assume_unique=True)
    columns = [cells_of(values)[lines - 1] for _, values in frame.items()]
    body = columns, lines, np.full(len(lines), len(columns))
    numbered = frame.index.equals(pd.RangeIndex(len(frame))) and frame.index.name is None
    options.keep_empty_rows = options.keep_empty_rows is not False
    return read_table(frame.columns.tolist(), body, options, None if numbered else frame.index)


def read_array(array: np.ndarray, options: Options) -> pd.DataFrame:
    """Every column is data, and NaN is missing."""
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise ValueError(f"a table of numbers is needed, not {array.dtype} of shape {array.shape}")
    options.missing.append("")
    options.columns = options.columns or range(array.shape[1])
    options.row_labels = options.row_labels or False
    native = np.result_type(array, "f4" if array.dtype.kind == "f" else "u1")
    return read_frame(pd.DataFrame(array.astype(native)), options)


def read_npy(content: bytes, options: Options) -> pd.DataFrame:
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except (ValueError, MemoryError) as error:
        raise ValueError(f"not an npy file of plain numbers: {error}") from None
    return read_array(array, options)


def read_matrix_market(content: bytes, options: Options) -> pd.DataFrame:
    n_rows, width, n_entries, *_ = mminfo(io.BytesIO(content))
    check_size(n_rows, MAX_SPARSE_ROWS, "rows")
    check_size(width, MAX_ITEMS, "columns")
    check_size(n_entries, 2 * len(content), "entries that a file of this size can hold")
    if isinstance(matrix := mmread(io.BytesIO(content), spmatrix=False), np.ndarray):
        return read_array(matrix, options)
    threshold = check_number("threshold", options.threshold or 0, least=0)
    index, names = pd.RangeIndex(n_rows), pd.RangeIndex(width)
    table = sparse_table(matrix.tocsc() > threshold, index, names, options)
    bad = ~np.isin(matrix.data, (0, 1)) if options.threshold is None else np.isnan(matrix.data)
    if len(bad := np.flatnonzero(bad & np.isin(matrix.col, table.columns))):
        cell = f"row {matrix.row[bad[0]]} has {matrix.data[bad[0]]}, counting from 0"
        raise ValueError(f"column {matrix.col[bad[0]]} is not binary: {cell}; pass threshold=0")
    return table
