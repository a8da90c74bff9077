"""Files of numbers: NumPy arrays and Matrix Market."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import io

from swarmlab.reading.cells import make_cells
from swarmlab.reading.request import MAX_CELLS, MAX_LABELS, Request, check_size
from swarmlab.reading.table import read_table
from swarmlab.reading.transactions import MAX_ITEMS, sparse_table


def read_array(array: np.ndarray, request: Request) -> pd.DataFrame:
    """Read the values as a table's cells, which gives them the same options and messages."""
    if array.ndim != 2 or array.size == 0 or array.dtype.kind not in "biufU":
        raise ValueError(f"a table of numbers is needed, not {array.dtype} of shape {array.shape}")
    flat = np.ravel(array).astype(array.dtype.newbyteorder("="), copy=False)
    codes, values = pd.factorize(flat, use_na_sentinel=False)
    check_size(len(values), MAX_LABELS, "different values")
    n_rows, width = array.shape
    words, codes = "\0".join(["", *map(str, values.tolist())]), np.add(codes, 1, dtype=np.int32)
    cells = make_cells(words, codes, np.full(n_rows, width), np.arange(1, n_rows + 1), request)
    if array.dtype.kind != "U":
        labels = False if request.row_labels is None else request.row_labels
        request = replace(request, header=bool(request.header), row_labels=labels)
    return read_table(cells, request)


def read_npy(request: Request) -> pd.DataFrame:
    try:
        array = np.lib.format.open_memmap(request.path, mode="r")
    except ValueError as error:
        raise ValueError(f"not an npy file of plain numbers: {error}") from None
    return read_array(array, request)


def read_matrix_market(request: Request) -> pd.DataFrame:
    n_rows, width, n_entries, *_ = io.mminfo(request.path)
    check_size(max(n_rows, n_entries), MAX_CELLS, "rows or entries")
    check_size(width, MAX_ITEMS, "columns")
    matrix = io.mmread(request.path, spmatrix=False)
    if isinstance(matrix, np.ndarray):
        return read_array(matrix, request)
    dropped = [int(column) for column in request.drop if str(column).isdecimal()]
    bad = np.flatnonzero((matrix.data != 0) & (matrix.data != 1) & ~np.isin(matrix.col, dropped))
    if len(bad):
        column, row = matrix.col[bad[0]], matrix.row[bad[0]]
        raise ValueError(
            f"column {column} is not binary: row {row} has {matrix.data[bad[0]]}, counting from "
            f"0. Leave it out with drop=[{column}]; one_hot= and missing cells need a dense format"
        )
    matrix = matrix.astype(bool).tocsc()
    matrix.eliminate_zeros()
    return sparse_table(matrix, pd.RangeIndex(n_rows), pd.RangeIndex(width), request)
