"""From cells to a labelled table of nullable booleans."""

import re
from itertools import compress
from typing import NoReturn

import numpy as np
import pandas as pd

from swarmlab.reading.cells import Cells
from swarmlab.reading.columns import locate, one_hot
from swarmlab.reading.layout import are_labels, describe, find_header, name_columns, trimmed
from swarmlab.reading.marks import BLANK, DASH, FALSE, MISSING, OTHER, TRUE, spellings
from swarmlab.reading.request import Column, Request, quoted

TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def read_table(cells: Cells, request: Request) -> pd.DataFrame:
    """Find the table in the cells, and read it."""
    filled = cells.row_contents() != BLANK
    if not filled.any():
        raise ValueError("there are no data")
    header, first_line = find_header(cells[filled], request)
    below = cells.lines >= first_line
    if not (below & filled).any():
        raise ValueError("there is a header but no rows; if it is a row, pass header=False")
    body, empty = cells[below & filled], cells[~filled & (below | (header is None))]
    kinds = body.column_kinds()
    header, places = find_columns(body, kinds, header, request)
    if (padding := len(kinds) - len(places)) > 0:
        request.notes.append(f"{padding} column(s) with no name and no values were skipped")
    if (unreached := places[-1] + 1 - len(kinds)) > 0:
        kinds = np.pad(kinds, [(0, unreached), (0, 0)], constant_values=BLANK)
    names: list[Column] = [*(name_columns(header, request) if header else range(len(kinds)))]

    dropped = set(locate(request.drop, names, "drop"))
    spread = set(locate(request.one_hot, names, "one_hot")) - dropped
    label = find_labels(body, kinds, header, names, places[0], dropped | spread, request)
    places = [place for place in places if place != label and place not in dropped]
    if not places:
        raise ValueError("no column of data is left; check sep=, drop= and row_labels=")
    plain = [place for place in places if place not in spread]
    contents = np.bitwise_or.reduce(kinds, axis=1)
    blank_is_false = decide_blanks(contents[plain], request)
    check_lengths(body, places[-1] + 1, blank_is_false, request)
    says_false = (contents[plain] & FALSE).any()
    foreign = OTHER if says_false else OTHER | DASH
    if bad := [place for place in plain if contents[place] & foreign]:
        refuse(body, kinds & foreign > 0, bad, names)
    doubt_crosses(body, contents, plain, names, blank_is_false, request)

    names, columns = spread_columns(body, kinds, names, places, spread, request)
    if label is None:
        blanks = bool((contents[plain] & BLANK).any())
        kept = keep_empty(empty[empty.counts > places[-1]], body, blanks, blank_is_false, request)
        if len(kept):
            at = np.searchsorted(body.lines, kept)
            columns = [np.insert(column, at, BLANK) for column in columns]
        index = pd.RangeIndex(len(columns[0]))
    else:
        index = pd.Index(body.labels(label), name=(header[label] or None) if header else None)
    doubt_ends(body, label, np.bitwise_or.reduce(kinds[:, [0, -1]][places]), request)
    unknown = MISSING | DASH | (0 if blank_is_false else BLANK)
    arrays = [pd.arrays.BooleanArray(kind == TRUE, kind & unknown > 0) for kind in columns]
    table = pd.DataFrame(dict(enumerate(arrays)), index=index, copy=False)
    table.columns = pd.Index(names)
    return table


def spread_columns(
    body: Cells,
    kinds: np.ndarray,
    names: list[Column],
    places: list[int],
    spread: set[int],
    request: Request,
) -> tuple[list[Column], list[np.ndarray]]:
    """The names and kinds of the columns at `places`, those in `spread` made one-hot."""
    new_names: list[Column] = []
    columns: list[np.ndarray] = []
    for place in places:
        if place in spread:
            values, block = one_hot(names[place], body.column(place), kinds[place], request)
            new_names.extend(values)
            columns.extend(block)
        else:
            # scikit-learn refuses a mixture of numbers and text as column names.
            new_names.append(str(names[place]) if spread else names[place])
            columns.append(kinds[place])
    return new_names, columns


def find_columns(
    body: Cells, kinds: np.ndarray, header: list[str] | None, request: Request
) -> tuple[list[str] | None, list[int]]:
    """The header lined up with the data, and the positions of the columns that are not padding."""
    contents = np.bitwise_or.reduce(kinds, axis=1)
    used = np.flatnonzero(contents != BLANK)
    width = body.usual_width()
    # Where a blank is false, an unnamed column of blanks may be data.
    ticks = not (contents & (FALSE | OTHER) == FALSE).any() and body.sep != " "
    if header is None:
        width = len(kinds) if ticks else width
    elif len(trimmed(header)) == used[-1] == len(header) and contents[0] != BLANK:
        # R leaves out the corner above the row labels.
        labels = body[:1000].column(0)
        if width == len(header) + 1 and (contents[0] == OTHER or len(set(labels)) == len(labels)):
            header = ["", *header]
    if header is not None:
        width = len(header)
    if used[-1] >= width:
        row = int((kinds[width:] != BLANK).any(axis=0).argmax())
        raise ragged(body, row, width)
    if header is not None:
        return header, sorted({*used.tolist(), *(at for at, name in enumerate(header) if name)})
    if not ticks:
        return None, list(range(used[0], used[-1] + 1))
    first = int(used[0]) if contents[used[0]] & OTHER else 0
    if edges := sorted({first, width - 1} - set(used.tolist()) - set(request.drop)):
        request.doubts.append(f"blank columns at the edge were kept; drop={edges} removes them")
    return None, list(range(first, width))


def ragged(body: Cells, row: int, width: int) -> ValueError:
    return ValueError(
        f"{describe(body, row)} has {body.counts[row]} cell(s) where {width} are expected; correct "
        f"it, or pass skip_lines=[{body.lines[row]}], sep= or, for lists of items, "
        "format='transactions'"
    )


def check_lengths(body: Cells, width: int, blank_is_false: bool, request: Request) -> None:
    """Refuse short rows, unless they just stop after their last tick."""
    short = np.flatnonzero(body.counts < width)
    if len(short) and (body.sep == " " or not blank_is_false):
        raise ragged(body, short[0], width)
    if len(short):
        request.doubts.append(
            f"{len(short)} short row(s) were filled with false, first {describe(body, short[0])}; "
            "skip_lines= leaves lines out"
        )


def find_labels(
    body: Cells,
    kinds: np.ndarray,
    header: list[str] | None,
    names: list[Column],
    first: int,
    taken: set[int],
    request: Request,
) -> int | None:
    """The position of the column of row labels."""
    if isinstance(request.row_labels, bool):
        return first if request.row_labels else None
    if request.row_labels is not None:
        return locate([request.row_labels], names, "row_labels")[0]
    words = body[:1000].column(first)
    name = None if header is None else header[first]
    if first in taken or not are_labels(words, kinds[first], name):
        return None
    said = f"column {names[first]!r} labels the rows"
    if name and 2 * len(set(words)) <= len(words):
        request.doubts.append(
            f"{said}, though its values repeat; row_labels=True confirms it, and "
            f"one_hot=[{name!r}] makes it data"
        )
    elif name == "" and not (kinds[first] == OTHER).any() and len(set(words)) < len(words):
        request.doubts.append(f"{said}, as it has no name; row_labels=False makes it data")
    else:
        request.notes.append(said)
    return first


def decide_blanks(contents: np.ndarray, request: Request) -> bool:
    """Whether a blank is false: it is, in a table that has no other way of saying so."""
    if "" in request.false or "" in request.missing:
        return "" in request.false
    false = len(contents) > 0 and not (contents & FALSE).any()
    if (contents & BLANK).any():
        request.notes.append(f"blank cells are {'false' if false else 'missing'}")
    return false


def refuse(body: Cells, wrong: np.ndarray, bad: list[int], names: list[Column]) -> NoReturn:
    """Name the first value that is not binary, and the options that deal with it."""
    row = int(wrong[bad[0]].argmax())
    name, line, value = names[bad[0]], body.lines[row], body.row(row)[bad[0]]
    listed = "[" + ", ".join(repr(names[at]) for at in bad[:5]) + ", ..." * (len(bad) > 5) + "]"
    cures = [
        f"drop={listed} leaves columns out",
        f"one_hot={listed} makes a column of each value",
        "true=, false= or missing= gives a value its meaning",
    ]
    if np.count_nonzero(wrong[bad].any(axis=0)) == 1:
        cures.insert(0, f"skip_lines=[{line}] leaves out that line")
    elif wrong[bad[0]].mean() > 0.5:
        cures.append(f"row_labels={name!r} makes it the row labels")
    if 2 * len(bad) > len(names):
        cures.append("lists of items need format='transactions'")
    raise ValueError(
        f"column {name!r} is not binary: line {line} has {quoted(value)}; " + "; ".join(cures)
    )


def doubt_crosses(
    body: Cells,
    contents: np.ndarray,
    plain: list[int],
    names: list[Column],
    blank_is_false: bool,
    request: Request,
) -> None:
    """Warn of an x that may not mean true, and of blanks beside it that may not mean missing."""
    given = spellings([*request.true, *request.missing])
    if blank_is_false or request.false or "x" in given or "" in given:
        return
    crosses = np.isin(body.words, ["x", "X"])
    if not crosses.any():
        return
    at = np.flatnonzero(np.isin(body.codes, np.flatnonzero(crosses)))
    rows = np.searchsorted(body.starts, at, side="right") - 1
    inside = (rows >= 0) & (at < body.starts[rows] + body.counts[rows])
    for place in np.intersect1d((at - body.starts[rows])[inside], plain):
        if contents[place] & (FALSE | BLANK):
            request.doubts.append(
                f"in column {names[place]!r} x was read as true and a blank as missing, since "
                "the table also has a word for false; true=['x'] confirms it, and false=[''] or "
                "missing=['x'] changes it"
            )
            return


def keep_empty(
    empty: Cells, body: Cells, blanks: bool, blank_is_false: bool, request: Request
) -> np.ndarray:
    """The lines of bare separators that count as rows, in a table with no row labels."""
    lines = empty.lines
    if request.keep_empty_rows is not None or len(lines) == 0:
        return lines if request.keep_empty_rows else lines[:0]
    inside = (body.lines[0] < lines) & (lines < body.lines[-1])
    keep = (inside | blank_is_false) & blanks
    if keep.any():
        request.doubts.append(
            f"{keep.sum()} row(s) of blanks were kept as data, first line {lines[keep][0]}; "
            "keep_empty_rows=True confirms it, and False skips them"
        )
    if not keep.all():
        (request.doubts if blanks else request.notes).append(
            f"{(~keep).sum()} row(s) of blanks were skipped, first line {lines[~keep][0]}; "
            "keep_empty_rows=True keeps them"
        )
    return lines[keep]


def doubt_ends(body: Cells, label: int | None, answers: np.ndarray, request: Request) -> None:
    """Warn of a first row that looks like units, and a last one like a total or a footnote.

    `answers` has the kinds of cell in the first and last rows, outside the labels.
    """
    first, last = ("", "") if label is None else body[np.array([0, -1])].column(label)
    apart = len(body) > 2 and np.diff(body.lines[-3:], 2)[0] > 0
    units = not first and answers[0] & ~np.uint8(BLANK) == DASH
    footnote = answers[1] == BLANK and (apart or ":" in last or len(last) > 30)
    for row in compress([0, -1], [units, footnote or TOTAL.fullmatch(last)]):
        request.doubts.append(
            f"{describe(body, row)} was read as a row; skip_lines=[{body.lines[row]}] leaves it out"
        )
