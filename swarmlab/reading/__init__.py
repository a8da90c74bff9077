"""Read binary data from the files that people have: rightly, or not at all."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from swarmlab._utils.checks import check_option
from swarmlab.reading import matrices, transactions
from swarmlab.reading.header import find_header
from swarmlab.reading.options import MAX_BYTES, Key, Options, check_size
from swarmlab.reading.table import read_table
from swarmlab.reading.text import Grid, Text

__all__ = ["read_binary"]

FORMATS = [None, "table", "transactions", "long", "xlsx", "npy", "mtx"]
SUFFIXES = {".xlsx": "xlsx", ".xlsm": "xlsx", ".npy": "npy", ".mtx": "mtx", ".mm": "mtx"}
SUFFIXES |= dict.fromkeys([".basket", ".baskets", ".fimi"], "transactions")
UNICODE = ["utf_8", "utf_16", "utf_32"]
CODE_PAGES = ["cp1250", "cp1252", "cp1254", "iso8859_15"]
UNSUPPORTED = [".xls", ".ods", ".npz", ".parquet", ".json", ".zip", ".sav", ".dta", ".rds", ".mat"]


def read_binary(
    path: str | os.PathLike[str] | IO[Any] | pd.DataFrame | Iterable[Iterable[Any]],
    format: str | None = None,
    *,
    columns: Key | Iterable[Key] | None = None,
    drop: Key | Iterable[Key] | None = None,
    one_hot: Key | Iterable[Key] | None = None,
    threshold: float | None = None,
    rows: Key | None = None,
    items: Key | None = None,
    header: bool | None = None,
    row_labels: bool | Key | None = None,
    true: str | Iterable[str] | None = None,
    false: str | Iterable[str] | None = None,
    missing: str | Iterable[str] | None = None,
    sep: str | None = None,
    skip_lines: Iterable[int] | None = None,
    keep_empty_rows: bool | None = None,
    match_case: bool = False,
    sheet: Key | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table of yes/no values, or baskets of items.

    Cells may say 0/1, true/false, yes/no, x/blank and the like. An option left at None is worked
    out from the data by the rules in ``docs/input.md``, and a doubt is a refusal.

    Parameters
    ----------
    path : path, open file, DataFrame, array or list of baskets
        A file holds delimited text, xlsx, npy or Matrix Market, and may be gzipped. A basket is
        a collection of items; a Series of baskets also labels them.
    format : {"table", "transactions", "long", "xlsx", "npy", "mtx"}, optional
        "transactions" has one basket a line, and "long" one item a line. By default the file's
        suffix decides, and lines of item numbers (FIMI) are recognised.
    columns, drop, one_hot : list of str or int, optional
        The only columns to keep, in this order; columns to leave out; and columns to replace by
        one for each of their values. Give names, or positions in the file counted from 0. Where a
        number could be either, write "name:3" or "position:3". Items go by name only.
    threshold : float, optional
        For counts or amounts: a number is true when it is above this.
    rows, items : str or int, optional
        The column that names the basket, and the one with its item or, in transactions, its list.
    header : bool, optional
        Whether the first line below any title names the columns.
    row_labels : bool, str or int, optional
        Whether the first column labels the rows, or the column that does. Transactions with the
        same label are one basket.
    true, false, missing : list of str, optional
        Words with these meanings, which outrank the built-in ones. "" is the blank.
    sep : str, optional
        The separator. " " stands for any run of spaces and tabs.
    skip_lines : list of int, optional
        Lines to leave out, counted from 1 as in an editor.
    keep_empty_rows : bool, optional
        True makes a row of every line of a table that has cells but no answers. False leaves out
        lines of bare separators.
    match_case : bool, default False
        Keep apart items and `one_hot` values that differ only in letter case or a last period.
    sheet : str or int, optional
        The sheet of a workbook, by name or by position from 0.
    encoding : str, optional
        The encoding of a text file that is not Unicode, such as "cp1252".

    Returns
    -------
    pandas.DataFrame
        Nullable "boolean" columns, or sparse bool for baskets and sparse matrices.
        ``attrs["notes"]`` says how the data were read, and ``attrs["set_aside"]`` lists the columns
        that describe the rows. For baskets ``attrs["absent_is_false"]`` is True: an item that has
        no column is in no basket.

    Raises
    ------
    ValueError
        If the data are not binary, ambiguous or over 1 GB. It names the place and the cure.

    Examples
    --------
    >>> read_binary([("tea", "milk"), ("tea",)])
        milk   tea
    0   True  True
    1  False  True
    """
    options = Options(**locals())
    check_option("format", format, FORMATS)
    if format not in ("long", "transactions"):
        options.forbid("any format but 'long' and 'transactions'", "rows", "items")
    source: Any = Path(path).expanduser() if isinstance(path, str | os.PathLike) else path
    is_file = isinstance(source, Path) or callable(getattr(source, "read", None))
    name = Path(str(getattr(source, "name", ""))).name if is_file else ""
    try:
        table = read_file(source, name, options) if is_file else read_object(source, options)
    except ValueError as error:
        raise ValueError(f"{name}: {error}" if name else str(error)) from None
    table.attrs = {"set_aside": [], **table.attrs, "notes": options.notes}
    return table


def read_object(source: Any, options: Options) -> pd.DataFrame:
    is_table = isinstance(source, pd.DataFrame | np.ndarray) and source.ndim == 2
    if options.format in (None, "transactions") and not is_table:
        options.forbid("a list of baskets", "skip_lines", "items")
        return transactions.read_baskets(source, options)
    if options.format in ("transactions", "long") or not is_table:
        named = is_table and (options.format == "long" or options.items is not None)
        options.header = named if is_table else options.header
        text = pd.DataFrame(source).to_csv(header=named, index=False, sep="\t")
        return read_grid(Text(text, options, "\t"), "", options)
    if isinstance(source, np.ndarray):
        return matrices.read_array(source, options)
    return matrices.read_frame(pd.DataFrame(source), options)


def read_file(source: Any, name: str, options: Options) -> pd.DataFrame:
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if options.format is None and suffix in UNSUPPORTED:
        raise ValueError(f"{suffix} files cannot be read; save it as CSV or xlsx, or pass format=")
    options.format = options.format or SUFFIXES.get(suffix)
    try:
        check_size(source.stat().st_size if isinstance(source, Path) else 0, MAX_BYTES, "bytes")
        content = source.read_bytes() if isinstance(source, Path) else source.read()
        if content[:2] == b"\x1f\x8b":
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"the gzip file is damaged: {error}") from None
    check_size(len(content), MAX_BYTES, "bytes")
    if options.format in ("npy", "mtx"):
        options.forbid(f"{options.format} files", "skip_lines", "header")
        read = matrices.read_npy if options.format == "npy" else matrices.read_matrix_market
        return read(content.encode() if isinstance(content, str) else content, options)
    if options.format == "xlsx" or content[:4] == b"PK\3\4":
        from swarmlab.reading.workbook import read_sheet  # openpyxl is slow to import

        return read_grid(read_sheet(content, options), name, options)
    text = content if isinstance(content, str) else decoded(content, options.encoding)
    if "\0" in text:
        raise ValueError("this is not plain text; pass format=, or encoding='utf-16-le'")
    return read_grid(Text(text, options, options.sep), name, options)


def decoded(content: bytes, encoding: str | None) -> str:
    """Unicode, or letters on which the code pages agree. Bytes do not say which page is theirs."""
    if encoding:
        try:
            return content.decode(encoding)
        except (UnicodeError, LookupError) as error:
            raise ValueError(f"{error}; pass another encoding=") from None
    tried = UNICODE + CODE_PAGES
    found = from_bytes(content, cp_isolation=tried, threshold=9, preemptive_behaviour=False)
    for match in sorted(found, key=lambda match: match.encoding not in UNICODE):
        names = set(match.could_be_from_charset)
        if names & set(UNICODE) or names >= set(CODE_PAGES):
            return str(match)
    raise ValueError("its encoding is in doubt; pass encoding=, such as 'cp1252' or 'cp1251'")


def read_grid(grid: Grid, name: str, options: Options) -> pd.DataFrame:
    if options.format == "long" or options.items is not None:
        return transactions.read_long(grid, options)
    is_table = options.format == "table" or options.one_hot or options.threshold is not None
    if options.format == "transactions" or (not is_table and transactions.is_fimi(grid, name)):
        return transactions.read_transactions(grid, options)
    if not (is_table or options.true or options.columns) and (cure := transactions.cure(grid)):
        raise ValueError(f"this looks like lists of items; pass {cure}, or else format='table'")
    options.sep = grid.sep
    header, first_line = find_header(grid, options)
    return read_table(header, grid.body(first_line), options)
