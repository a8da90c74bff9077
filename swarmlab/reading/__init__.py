"""Read binary data from the files that people have."""

import codecs
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swarmlab.reading.request import MAX_BYTES, Column, Request, check_size

__all__ = ["read_binary"]

FORMATS = {
    "table": [],
    "transactions": [".basket", ".baskets", ".fimi"],
    "xlsx": [".xlsx", ".xlsm"],
    "npy": [".npy"],
    "mtx": [".mtx", ".mm"],
}
UNSUPPORTED = [".xls", ".ods", ".npz", ".parquet", ".json", ".zip", ".sav", ".dta", ".rds", ".mat"]


def read_binary(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    drop: Column | Iterable[Column] | None = None,
    one_hot: Column | Iterable[Column] | None = None,
    header: bool | None = None,
    row_labels: bool | Column | None = None,
    true: str | Iterable[str] | None = None,
    false: str | Iterable[str] | None = None,
    missing: str | Iterable[str] | None = None,
    sep: str | None = None,
    skip_lines: Iterable[int] | None = None,
    keep_empty_rows: bool | None = None,
    match_case: bool = False,
    sheet: Column | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table of yes/no values, or baskets of items, from a file.

    Cells may say 0/1, 1.0, true/false, t/f, yes/no, y/n or x/blank, in any letter case; ``?``,
    ``NA`` and the like are missing. A blank is false in a table that has no other way of saying
    false, and otherwise missing. An option left at None is worked out from the file.

    Parameters
    ----------
    path : str or path
        Delimited text or transactions (also gzipped), xlsx, npy or Matrix Market.
    format : {"table", "transactions", "xlsx", "npy", "mtx"}, optional
        By default the file's suffix decides, and lines of item numbers (FIMI) are recognised.
    drop, one_hot : list of str or int, optional
        Columns to leave out, or to replace by one column for each of their values. Give names,
        or positions in the file counted from 0.
    header : bool, optional
        Whether the first line below any title names the columns.
    row_labels : bool, str or int, optional
        Whether the first column labels the rows, or the column that does. Transactions with the
        same label are one basket.
    true, false, missing : list of str, optional
        Further words with these meanings, which win over the usual ones. "" is the blank.
    sep : str, optional
        The separator. " " stands for any run of spaces and tabs.
    skip_lines : list of int, optional
        Lines to leave out, counted from 1 as in an editor.
    keep_empty_rows : bool, optional
        Whether a line of bare separators is a row, in a table with no row labels.
    match_case : bool, default False
        Keep apart items and `one_hot` values that differ only in letter case.
    sheet : str or int, optional
        The sheet of a workbook, if several hold data.
    encoding : str, optional
        The encoding of a text file.

    Returns
    -------
    pandas.DataFrame
        Nullable "boolean" columns, or sparse bool for transactions and sparse Matrix Market.
        ``attrs["notes"]`` lists the choices made in reading; the doubtful ones also warn.

    Raises
    ------
    ValueError
        If the file is not binary, is ambiguous or is over 1 GB. The message names the cause and
        the option that settles it.
    OSError
        If the file cannot be opened.

    Examples
    --------
    >>> from swarmlab.resources import DATA
    >>> table = read_binary(DATA / "example_table.csv")
    >>> table.shape
    (120, 20)
    >>> table.attrs["notes"][-1]
    "column 'plot' labels the rows"
    """
    path = Path(path).expanduser()
    if format not in (None, *FORMATS):
        raise ValueError(f"format must be one of {list(FORMATS)}, not {format!r}")
    if sep is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0'):
        raise ValueError(f"sep must be one ASCII character (' ' for any spaces), not {sep!r}")
    for name, flag in {"header": header, "keep_empty_rows": keep_empty_rows}.items():
        if not isinstance(flag, bool | None):
            raise ValueError(f"{name} must be True, False or None, not {flag!r}")
    if isinstance(drop, bool) or isinstance(one_hot, bool):
        raise ValueError("drop and one_hot take lists of columns, not True or False")
    lines = as_list(skip_lines)
    if np.isscalar(skip_lines) or not all(isinstance(line, int) and line > 0 for line in lines):
        raise ValueError(f"skip_lines must list line numbers from 1, not {skip_lines!r}")
    try:
        encoding = encoding and codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError:
        raise ValueError(f"there is no encoding called {encoding!r}") from None
    request = Request(
        path=path,
        sep=sep,
        header=header,
        row_labels=row_labels,
        drop=as_list(drop),
        one_hot=as_list(one_hot),
        true=[str(word).strip() for word in as_list(true)],
        false=[str(word).strip() for word in as_list(false)],
        missing=[str(word).strip() for word in as_list(missing)],
        skip_lines=lines,
        keep_empty_rows=keep_empty_rows,
        match_case=match_case,
        sheet=sheet,
        encoding=encoding,
    )
    try:
        check_size(path.stat().st_size, MAX_BYTES, "bytes")
        table = read_format(format or format_of(path), request)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None
    table.attrs["notes"] = request.report()
    return table


def as_list(given: Any) -> list[Any]:
    """None, one value or several, as a list of plain Python values."""
    values = [] if given is None else [given] if np.isscalar(given) else given
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def format_of(path: Path) -> str | None:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in UNSUPPORTED:
        raise ValueError(f"{suffix} files cannot be read; save it as CSV or xlsx, or pass format=")
    return next((format for format, suffixes in FORMATS.items() if suffix in suffixes), None)


def read_format(format: str | None, request: Request) -> pd.DataFrame:
    # Imported here, so that reading one format does not load the libraries of the others.
    from swarmlab.reading.table import read_table
    from swarmlab.reading.text import read_cells
    from swarmlab.reading.transactions import is_fimi, read_transactions

    if format in ("npy", "mtx"):
        from swarmlab.reading.matrices import read_matrix_market, read_npy

        if request.skip_lines:
            raise ValueError(f"skip_lines= does not apply to {format} files")
        return read_npy(request) if format == "npy" else read_matrix_market(request)
    if format == "xlsx" or request.path.suffix.lower() in FORMATS["xlsx"]:
        from swarmlab.reading.workbook import read_sheet

        cells = read_sheet(request)
    else:
        cells = read_cells(request, baskets=format == "transactions")
    if format == "transactions" or (format is None and is_fimi(cells, request)):
        request.notes.append(f"each line is a basket, with {cells.sep!r} between its items")
        return read_transactions(cells, request)
    return read_table(cells, request)
