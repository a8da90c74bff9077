"""Where the table is: its title, its header and its row labels."""

import re
from collections import Counter

import numpy as np

from swarmlab.reading.cells import Cells
from swarmlab.reading.marks import ANSWER, BLANK, MARK, OTHER, notations, spellings
from swarmlab.reading.request import Request, quoted

SAMPLE_ROWS = 100
NUMBER = re.compile(r"[+-]?[\d.,]+(e[+-]?\d+)?")
LABEL_NAME = re.compile(
    r"(.*[\W_])?(id|index|key|label|name|no|nr|row|case|sample|subject|participant|respondent)\.?"
    r"|#|unnamed: 0",
    re.IGNORECASE,
)


def trimmed(row: list[str]) -> list[str]:
    """The row without the blanks at its end."""
    return row[: max((place + 1 for place, word in enumerate(row) if word), default=0)]


def describe(cells: Cells, row: int) -> str:
    return f"line {cells.lines[row]} ({quoted(cells.sep.join(trimmed(cells.row(row))))})"


def count(cells: Cells, row: int, kinds: int) -> int:
    return int(np.count_nonzero(cells.row_kinds(row) & kinds))


def is_wordy(cells: Cells, row: int) -> bool:
    """Whether the row has several words and few marks, as a header has."""
    return count(cells, row, OTHER) > max(1, count(cells, row, MARK))


def is_title(cells: Cells, row: int, width: int, used: int) -> bool:
    """Whether the row is text that does not line up with `width` columns, `used` of them filled."""
    words, kinds = cells.row(row), cells.row_kinds(row)
    if kinds[kinds != BLANK][0] != OTHER or row + 1 == len(cells):
        return False
    filled, marks = count(cells, row, MARK | OTHER), count(cells, row, MARK)
    fits = width - 1 <= len(words) and len(trimmed(words)) <= width
    corner = not words[0]
    if words[0] == "#" and cells.sep == " ":
        return len(words) != width + 1 or is_wordy(cells, row + 1)
    if not marks and 2 * (filled + corner) <= used:
        return True
    if not fits and (cells.sep == " " or len(words) < width):
        return 2 * marks <= filled
    # Otherwise a better header must follow: one that fits, is fuller, or is set apart.
    follows = count(cells, row + 1, MARK | OTHER)
    apart = cells.lines[row + 1] > cells.lines[row] + 1 or cells.sep == " "
    binary = 2 * count(cells, len(cells) - 1, OTHER) <= used
    better = not fits or words[0].startswith("# ") or follows > filled + corner
    better = better or (apart and binary and follows >= filled - 1)
    return better and row + 2 < len(cells) and is_header(cells[row + 1 :]) is True


def is_header(cells: Cells) -> bool | None:
    """Whether the first row differs from those below it as names do, or None if it is unclear."""
    first, below = cells.row(0), cells[1 : min(20 + 20_000 // cells.counts[0], SAMPLE_ROWS)]
    if len(below) == 0:
        return is_wordy(cells, 0) or not count(cells, 0, MARK)
    serial = len(below) > 1 and below.column(0).tolist() == list(map(str, range(len(below))))
    if serial and not first[0] and len(set(first)) == len(first):  # as pandas writes its index
        return True if len(below) > 2 or count(cells, 0, OTHER) else None
    columns = below.column_kinds()
    # R leaves out the corner above the row labels.
    shift = int(len(first) == below.usual_width() - 1 and np.mean(columns[0] == OTHER) > 0.5)
    columns = columns[shift:][: len(first)]
    others, marks = (columns == OTHER).sum(axis=1), (columns & MARK != 0).sum(axis=1)
    binary = np.flatnonzero((others == 0) | (marks > others))
    if len(binary) == 0:
        repeats = [word in below.column(place) for place, word in enumerate(first[:SAMPLE_ROWS])]
        return 2 * sum(repeats) < len(repeats)

    # From here on, only the cells above binary columns count.
    names, kinds = np.array(spellings(first), dtype=object)[binary], cells.row_kinds(0)[binary]
    named = names[kinds != BLANK].tolist()
    distinct = len(set(named)) == len(named)
    complete = len(named) == len(binary)
    if distinct and complete and not first[0] and others[0] > marks[0]:
        return True
    answers = names[kinds & ANSWER > 0].tolist()
    n_words = int(np.count_nonzero(kinds == OTHER))
    n_foreign = count_foreign(answers, below, binary + shift) if distinct and complete else 0
    n_strange, n_usual = n_words + n_foreign, len(answers) - n_foreign
    if not n_words and (n_foreign < n_usual or n_foreign == 0):
        return False
    if n_words and all(NUMBER.fullmatch(name) for name in named):
        # Numbers are names, and not counts, if they rise or are many and all different.
        rising = all(name.isdecimal() for name in named) and named == sorted(named, key=float)
        if distinct and (len(named) > 9 or (rising and (len(named) > 2 or not answers))):
            return True
    elif n_strange + bool(LABEL_NAME.fullmatch(first[0])) > n_usual:
        return True
    return False if len(set(answers)) < len(answers) else None


def count_foreign(answers: list[str], below: Cells, binary: np.ndarray) -> int:
    """How many answers are not in the one notation used below: x,y above zeros and ones."""
    if not answers:
        return 0
    rows, at = below.filled()
    at = at[np.isin(at - below.starts[rows], binary)]
    seen = np.unique(below.codes[at[below.kinds[at] & ANSWER > 0]])
    usual = set(notations(below.words[seen].tolist()))
    return sum(word not in usual for word in notations(answers)) if len(usual) == 1 else 0


def has_header(table: Cells, request: Request) -> bool:
    if request.header is not None:
        return request.header
    asked = [*request.drop, *request.one_hot, request.row_labels]
    if any(isinstance(name, str) and not name.isdigit() and name in table.row(0) for name in asked):
        return True
    verdict = is_header(table)
    if verdict is None:
        raise ValueError(
            f"{describe(table, 0)} could be a header or data; pass header=True, or header=False "
            "with drop= or one_hot= for a column that is not binary"
        )
    return verdict


def first_row(cells: Cells, top: int, width: int, request: Request) -> int:
    """Take back the titles that may be rows, in a table with no header for them to stand above."""
    table = cells[top : top + SAMPLE_ROWS]
    columns = table.column_kinds()
    label_alone_is_row = (columns[1:width] == BLANK).any() and (columns[0] == OTHER).any()
    while top and cells.lines[top - 1] + 1 == cells.lines[top]:
        row = top - 1
        if cells.row(row)[0].startswith("#"):
            break
        if not count(cells, row, ANSWER):
            full = cells.counts[row] >= table.counts.min()
            if not (label_alone_is_row and full and count(cells, row, MARK | OTHER) == 1):
                break
            request.doubts.append(
                f"{describe(cells, row)} was read as a row of blanks; if it is a title, pass "
                f"skip_lines=[{cells.lines[row]}]"
            )
        top = row
    return top


def find_header(cells: Cells, request: Request) -> tuple[list[str] | None, int]:
    """The column names, if any, and the line on which the data begin. No row may be empty."""
    lower = cells[min(len(cells) // 2, SAMPLE_ROWS) :][:SAMPLE_ROWS]
    width = lower.usual_width()
    used = int((lower.column_kinds() != BLANK).any(axis=1).sum())
    top = 0
    while top < SAMPLE_ROWS and is_title(cells, top, width, used):
        top += 1
    names = cells.row(top)
    if names[0] == "#" and len(names) == width + 1 and cells.sep == " ":  # numpy.savetxt
        names, header = names[1:], request.header is not False
    else:
        header = has_header(cells[top:], request)
        names[0] = names[0].removeprefix("# ")
    top = top if header else first_row(cells, top, width, request)
    for row in range(top):
        skipped = f"{describe(cells, row)} was skipped as a title"
        if header or count(cells, row, MARK | OTHER) == 1 or cells.row(row)[0].startswith("#"):
            request.notes.append(skipped)
        else:
            request.doubts.append(f"{skipped}; a header needs one name for each column")
    if not header:
        request.notes.append("there is no header, so the columns are numbered from 0")
        return None, cells.lines[top]
    request.notes.append(f"line {cells.lines[top]} is the header")
    return names, cells.lines[top] + 1


def are_labels(words: np.ndarray, kinds: np.ndarray, name: str | None) -> bool:
    """Whether a first column holds row labels, rather than a variable."""
    if name == "":
        return True
    if not (kinds == OTHER).any():
        return str(name).lower() == "id" and len(set(words)) == len(words)
    if name is not None and LABEL_NAME.fullmatch(name):
        return True
    words, kinds = words[:1000], kinds[:1000]
    distinct, answers = len(set(words)), int(np.count_nonzero(kinds & ANSWER))
    if not all(NUMBER.fullmatch(word) for word in words[kinds == OTHER]):
        mostly = np.mean(kinds == OTHER) >= 0.5
        return bool(mostly) and (not answers or 3 * answers <= len(words) < 2 * distinct)
    if not all(word.isdecimal() for word in words) or distinct < len(words):
        return False
    numbers = words.astype(float)
    serial = (np.diff(numbers) == 1).all() and not 1 < numbers[0] < 100
    return len(words) >= 20 or bool(serial and 2 * answers <= len(words))


def name_columns(header: list[str], request: Request) -> list[str]:
    """The header, with a different name for each column."""
    names, taken, seen = [], set(header), Counter[str]()
    for place, given in enumerate(header):
        name = base = given or f"column {place}"
        while name in seen or (name != given and name in taken):
            name = f"{base}.{seen[base] or 1}"
            seen[base] += 1
        seen[name] += 1
        names.append(name)
    if renamed := [
        name for name, given in zip(names, header, strict=True) if given not in ("", name)
    ]:
        request.doubts.append(
            f"{len(renamed)} column name(s) repeat, and got a suffix, first {quoted(renamed[0])}"
        )
    return names
