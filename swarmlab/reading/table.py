"""From cells to a labelled table of nullable booleans."""

import re
from collections import Counter
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from swarmlab.reading import values
from swarmlab.reading.columns import are_labels, as_labels, locate, not_binary, one_hot, set_aside
from swarmlab.reading.options import Options, quoted
from swarmlab.reading.text import Body
from swarmlab.reading.values import ANSWER, BLANK, DASH, FALSE, OTHER, TRUE, Column, number

SUMMARY = re.compile(
    rf"{values.TOTAL.pattern}|total .*|.* total|(no\.|number) of .*|mean|average|count|anzahl"
    "|frequency|prevalence|%|overall|all|σ|totaal|present|absent|units?"
)
STYLES = (r"[:=*]", r"\s", r"\s.*\s", r"^[^a-z]", r"[a-z]")
UNEVEN = "line {0} has {1} cell(s), not {2}; pass skip_lines=[{0}]"
SAMPLE_ROWS = 2_000


def read_table(header: Any, body: Body, options: Options, index: Any = None) -> pd.DataFrame:
    """Read the cells below a header, or None. `index` labels the rows, if the source has labels."""
    columns, lines, lengths, bare = make_columns(header, body, options)
    labels, used, data, aside = choose_columns(columns, header, options, index is None)
    # A row of ticks may stop after its last one, if a separator marks each blank before it.
    width, contents = 1 + max(column.place for column in used), values.contents(used)
    if lengths.min() < width and (options.sep == " " or contents & FALSE):
        raise ValueError(UNEVEN.format(lines[lengths.argmin()], lengths.min(), width))
    if values.contents(data) & OTHER:
        raise not_binary(data, lines)
    values.read_crosses(data, used[0].vocabulary)
    if labels:
        check_rows(labels, used, lines, options)
        name = header[labels.place] if header else ""
        index = pd.Index(as_labels(labels.words[labels.codes]), name=name or None)
    else:
        index = pd.RangeIndex(len(lines)) if index is None else index[lines - 1]
        gaps = bare if contents & BLANK or not contents & FALSE or len(columns) == 1 else []
        gaps = [int(lines[0])] if all(column.kinds[0] == DASH for column in used) else gaps
        if gaps and options.keep_empty_rows is None:
            raise doubt(f"line {gaps[0]} has no answers", gaps, "keep_empty_rows=True")
    if aside and len(used) == 1 and index.has_duplicates:
        raise ValueError("rows repeat beside one column of answers; pass format='long' or columns=")
    table = assemble(used, values.read_blanks(data, options), index, options)
    table.attrs["set_aside"] = listed = [column.name for column in columns if column in aside]
    options.note(listed, f"set aside: {', '.join(map(quoted, listed))}")
    return table


def choose_columns(columns: list[Column], header: Any, options: Options, label: bool) -> tuple:
    """The row labels, the columns to read, those of them that are not one-hot, and those aside."""
    wanted, dropped, spread = (
        [columns[at] for at in locate(getattr(options, option), [c.name for c in columns], option)]
        for option in ("columns", "drop", "one_hot")
    )
    used = without_padding(columns, header, options)
    labels = find_labels(columns, used, {*wanted, *dropped, *spread}, label, options)
    unwanted, spread_out = {labels, *dropped}, set(spread)
    used = [c for c in dict.fromkeys(wanted + spread if wanted else used) if c not in unwanted]
    aside = set() if wanted else set(set_aside([c for c in used if c not in spread_out], options))
    if not spread and not values.contents(set(used) - aside) & ANSWER:
        aside = {c for c in aside if not c.contents & OTHER}  # so that the refusal is about these
    if not (used := [column for column in used if column not in aside]):
        raise ValueError("no column of data is left; check sep=, drop= and row_labels=")
    return labels, used, [column for column in used if column not in spread_out], aside


def make_columns(header: Any, body: Body, options: Options) -> tuple[list[Column], Any, Any, list]:
    """The columns, lines and lengths without empty rows and totals; and the bare separators."""
    (cells, lines, lengths), given = body, header or []
    cells = cells + [np.full(len(lines), "", object)] * (len(given) - len(cells))
    names = [f"column {at}" if name == "" else name for at, name in enumerate(given)]
    names, vocabulary = [*names, *range(len(names), len(cells))], values.Vocabulary(options)
    columns = [Column(at, names[at], own, vocabulary) for at, own in enumerate(cells)]
    if not (kept := row_contents(columns) != BLANK).any():
        raise ValueError("there is a header but no rows; if it is a row, pass header=False")
    filled = 1 + max(column.place for column in columns if column.contents != BLANK)
    width = len(given) or int(np.bincount(lengths[kept]).argmax())
    if filled > width and (header or values.contents(columns) & FALSE):
        row = np.argmax(row_contents(columns[width:]) != BLANK)
        raise ValueError(UNEVEN.format(lines[row], lengths[row], width))
    bare, last = ~kept & (lengths >= filled), len(kept) - 1 - int(kept[::-1].argmax())
    options.note(bare.any(), f"{bare.sum()} line(s) have only separators")
    if options.format not in ("long", "transactions"):
        kept[last] = not is_total(columns, last, int(lines[last]), options)
    if not (kept := kept | bare if options.keep_empty_rows else kept).all():
        columns = [Column(at, names[at], own[kept], vocabulary) for at, own in enumerate(cells)]
    for column in columns:
        column.read_labelled_ticks()
    return columns, lines[kept], lengths[kept], lines[bare].tolist()


def without_padding(columns: list[Column], header: Any, options: Options) -> list[Column]:
    """The columns, but for those that have no name and no cell."""
    filled = [at for at, column in enumerate(columns) if column.contents != BLANK]
    if header:
        named = (at for at, name in enumerate(header) if name != "")
        return [columns[at] for at in sorted({*filled, *named})]
    if values.contents(c for c in columns if c.place or not c.contents & OTHER) & FALSE:
        return columns[filled[0] : filled[-1] + 1]
    first = filled[0] if columns[filled[0]].contents & OTHER else 0
    edges = [*range(first, filled[0]), *range(filled[-1] + 1, len(columns))]
    if edges and not (options.drop or options.columns or "" in options.false):
        raise ValueError(f"column {edges[0]} is empty; pass drop={edges}, or false=[''] to keep it")
    return columns[first:]


def find_labels(
    columns: list[Column], used: list[Column], taken: set[Column], look: bool, options: Options
) -> Column | None:
    if isinstance(options.row_labels, bool):
        return used[0] if options.row_labels else None
    if options.row_labels is not None:
        return columns[locate([options.row_labels], [c.name for c in columns], "row_labels")[0]]
    if not look or (first := used[0]) in taken or len(used) == 1:
        return None
    unnamed = first.name == f"column {first.place}"
    if unnamed and not first.contents & OTHER and len(first.words) < len(first.kinds):
        raise ValueError("the first column is unnamed; pass row_labels=True or row_labels=False")
    if not unnamed and not are_labels(first, used[1]):
        return None
    options.notes.append(f"column {first.name!r} labels the rows")
    return first


def assemble(used: list[Column], blanks: dict, index: pd.Index, options: Options) -> pd.DataFrame:
    """The table. The columns that have no meaning in `blanks` are made one-hot."""
    arrays, uses = {}, Counter[Any]()
    for column in used:
        parts = {column.name: column.kinds} if column in blanks else one_hot(column, options)
        true = TRUE | BLANK * (blanks.get(column) == TRUE)
        known = ANSWER | BLANK * (blanks.get(column) in (TRUE, FALSE))
        for given, kinds in parts.items():
            # scikit-learn refuses a mixture of numbers and text as names.
            name = str(given) if options.one_hot else given
            if name in arrays and not options.header:
                raise ValueError(f"the name {quoted(name)} repeats; pass header=True to number it")
            while name in arrays:  # ends, as each try is a new name
                uses[given] += 1
                name = f"{given}.{uses[given]}"
            arrays[name] = pd.arrays.BooleanArray(kinds & true > 0, kinds & known == 0)
    return pd.DataFrame(arrays, index=index, copy=False)


def row_contents(columns: list[Column]) -> np.ndarray:
    """The kinds that occur in each row."""
    return reduce(np.bitwise_or, (column.kinds for column in columns))


def is_total(columns: list[Column], last: int, line: int, options: Options) -> bool:
    """Whether the last row is called a total, and is one. A sum by another name is a doubt."""
    totals = {c: total for c in columns[1:] if not np.isnan(total := number(c.text(last)))}
    named = any(values.TOTAL.fullmatch(column.text(last)) for column in columns)
    unlabelled = not columns[0].text(last) and columns[0].count(OTHER) > 1
    large = last > 2 and len(totals) > 1 and max(totals.values()) > 1
    if not totals or not (named or unlabelled or large):
        return False
    adds_up = all(np.isclose(c.amounts(last).sum(), total) for c, total in totals.items())
    if adds_up != named and options.row_labels is None:
        raise doubt(f"line {line} may be a row of totals", [line], "row_labels=True")
    options.note(named and adds_up, f"line {line} holds totals, and was left out")
    return named and adds_up


def style(label: str) -> tuple[str | bool, ...]:
    """What tells 'Ward 1', 'BIRDS' and 'x = seen' from the labels 'P1', 'P22' and 'Owl'."""
    numbered = re.sub(r"\d+", "0", label) if re.search(r"\d", label) else ""
    return numbered, *(bool(re.search(pattern, label)) for pattern in STYLES)


def check_rows(labels: Column, data: list[Column], lines: np.ndarray, options: Options) -> None:
    """Refuse rows that may be subtotals, headings, units or footnotes."""
    words = labels.words if labels.words.dtype == object and options.row_labels is None else ()
    for code, word in enumerate(words):
        if not word[-1:].isdigit() and SUMMARY.fullmatch(word):
            row = int(np.argmax(labels.codes == code))
            summary = f"line {lines[row]} ({quoted(word)}) may be a summary or a key"
            raise doubt(summary, [int(lines[row])], "row_labels=True")
    kinds = row_contents(data)
    unanswered = kinds & ~np.uint8(BLANK | DASH) == 0
    if options.keep_empty_rows or not len(empty := np.flatnonzero(unanswered)):
        return
    # A row with no answer is believed if it is labelled like the others. Unless its label is
    # numbered, they must also have gaps, and it must not stand where a heading would.
    usual = {style(labels.text(row)) for row in np.flatnonzero(~unanswered)[:SAMPLE_ROWS]}
    sections = unanswered[0] and len(empty) > 1 and all(np.diff(empty) > 1)
    apart = np.diff(lines, prepend=lines[0]) > np.median(np.diff(lines, prepend=0))
    suspect = apart | sections | (not (kinds[~unanswered] & (BLANK | DASH)).any())
    styles = {row: style(labels.text(row)) for row in [*empty[:SAMPLE_ROWS], empty[-1]]}
    odd = [row for row, own in styles.items() if own not in usual or (suspect[row] and not own[0])]
    if odd:
        heading = f"line {lines[odd[0]]} ({quoted(labels.text(odd[0]))}) has no answers"
        raise doubt(heading, lines[odd].tolist(), "keep_empty_rows=True")
    options.notes.append(f"{len(empty)} row(s) have no answers, first line {lines[empty[0]]}")


def doubt(cause: str, lines: list[int], option: str) -> ValueError:
    listed = lines if len(lines) <= 20 else ""
    return ValueError(f"{cause}; pass skip_lines={listed}, or {option} if it is a row")
