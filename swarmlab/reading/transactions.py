"""Lists of items, one basket a line, as a sparse table."""

import numpy as np
import pandas as pd
from scipy import sparse

from swarmlab.reading.cells import Cells, as_labels, merge_case
from swarmlab.reading.columns import locate, natural_order
from swarmlab.reading.layout import describe
from swarmlab.reading.marks import BLANK, MISSING, OTHER
from swarmlab.reading.request import Request, quoted

MAX_ITEMS = 1_000_000


def is_fimi(cells: Cells, request: Request) -> bool:
    """Whether the cells are item numbers, none twice on a line, and so cannot be a binary table."""
    if cells.sep != " " or request.one_hot or not (cells.kinds == OTHER).any():
        return False
    if not all(word.isdecimal() for word in cells.words[1:]):
        return False
    head = [cells.row(row) for row in range(min(len(cells), 100))]
    ragged = cells.counts.min() < cells.counts.max()
    named = ".dat" in request.path.name.lower().replace(".data", "")
    labelled_table = not ragged and (cells[:100].column_kinds()[1:] != OTHER).all()
    return (
        (ragged or named) and not labelled_table and all(len(set(row)) == len(row) for row in head)
    )


def read_transactions(cells: Cells, request: Request) -> pd.DataFrame:
    cells = cells[cells.row_contents() != BLANK]
    while len(cells) and f"{cells.row(0)[0]} ".startswith("# "):
        request.notes.append(f"{describe(cells, 0)} was skipped as a comment")
        cells = cells[1:]
    cells = cells[1:] if request.header else cells
    if len(cells) == 0:
        raise ValueError("there are no data")
    if not isinstance(request.row_labels, bool | None):
        raise ValueError("in transactions only the first cell can be a label: row_labels=True")
    if gaps := cells.lines[-1] - cells.lines[0] + 1 - len(cells):
        request.notes.append(f"{gaps} line(s) with no items were skipped")

    rows, at = cells.filled()
    index = pd.RangeIndex(len(cells))
    if request.row_labels:
        baskets, labels = pd.factorize(cells.column(0))
        items = at != cells.starts[rows]
        rows, at, index = baskets[rows[items]], at[items], pd.Index(as_labels(labels))
    if len(rows) == 0:
        raise ValueError("there are no items beside the labels; check sep= and row_labels=")
    # Words are stripped after they are numbered, so several codes may stand for one item.
    codes = cells.codes[at]
    uses = np.bincount(codes, minlength=len(cells.words))
    totals = pd.Series(uses, index=cells.words)[uses > 0].groupby(level=0, sort=False).sum()
    spelt = pd.Index(merge_case(totals.index.tolist(), totals.to_numpy(), request))
    names = pd.Index(sorted(set(spelt), key=natural_order), dtype=object)
    columns = names.get_indexer(spelt)[totals.index.get_indexer(cells.words)][codes]
    counts = sparse.csc_array(
        (np.ones(len(rows), np.int32), (rows, columns)), shape=(len(index), len(names))
    )
    doubt_baskets(cells, uses, request)
    if counts.nnz < len(rows):
        item = names[counts.tocoo().col[counts.data.argmax()]]
        request.doubts.append(
            f"an item listed twice in a basket, such as {quoted(item)}, counts once; "
            "a table of marks needs format='table'"
        )
    return sparse_table(counts, index, pd.Index(as_labels(names.to_numpy())), request)


def doubt_baskets(cells: Cells, uses: np.ndarray, request: Request) -> None:
    """Warn of cells that were read as items but look like something else."""
    first = cells.codes[cells.span(0)][cells.row_kinds(0) != BLANK]
    if request.header is None and len(cells) > 2 and (uses[first] <= 1).all() and uses.max() > 1:
        request.doubts.append(
            f"{describe(cells, 0)} shares no item with other baskets; if it is a title or a "
            "header, pass header=True or skip_lines=, and otherwise header=False"
        )
    leads = np.bincount(cells.codes[cells.starts], minlength=len(uses))
    only_leads = (uses == leads)[leads > 0].all() and len(cells) > 2 and cells.counts.max() > 1
    if request.row_labels is None and only_leads and (leads.max() == 1 or cells.counts.max() == 2):
        request.doubts.append(
            "the first cell of each line was read as an item; if it names the basket, pass "
            "row_labels=True, and otherwise row_labels=False"
        )
    if request.sep is None and len(cells) > 1 and cells.counts.max() == 1:
        request.doubts.append("each line was read as one item; if that is wrong, pass sep=")
    for code in np.unique(cells.codes[cells.kinds == MISSING]):
        if uses[code] and cells.words[code] not in request.drop:
            word = cells.words[code]
            request.doubts.append(f"{word!r} was read as an item; drop=[{word!r}] leaves it out")


def sparse_table(
    matrix: sparse.csc_array, index: pd.Index, names: pd.Index, request: Request
) -> pd.DataFrame:
    """The matrix as sparse bool columns, without those in `drop`."""
    if request.one_hot:
        raise ValueError("one_hot= applies to tables, not to transactions or sparse matrices")
    if len(names) > MAX_ITEMS:
        raise ValueError(f"more than the limit of {MAX_ITEMS:,} different items or columns")
    # By name only: the numbers of items are not their positions.
    dropped = locate([str(name) for name in request.drop], names.tolist(), "drop")
    keep = np.setdiff1d(np.arange(len(names)), dropped)
    if len(keep) == 0:
        raise ValueError("no column of data is left; check drop= and row_labels=")
    return pd.DataFrame.sparse.from_spmatrix(matrix[:, keep].astype(bool), index, names[keep])
