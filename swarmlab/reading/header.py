"""Which line is the header, and which lines above it are a title."""

import re
from collections import Counter
from itertools import accumulate, zip_longest

import numpy as np

from swarmlab.reading import values
from swarmlab.reading.options import Options
from swarmlab.reading.text import Grid, Row
from swarmlab.reading.values import ANSWER, NUMBER, OTHER, Vocabulary, is_mark, number, spelling

LABEL_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|index|key|label|name|no|nr|row|case|sample|subject|participant|respondent"
    r"|patient|student|person|user|basket|invoice|plot|site)\.?|#|unnamed: 0)|.*[a-z]I[Dd]"
)
NO_NAME = ("", "response", "open-ended response")  # in a form tool's second header row
MAX_TITLE_ROWS = 30
WORDS = OTHER | ANSWER


def is_comment(row: Row, sep: str) -> bool:
    return row.cells[0].startswith("# ") or (row.cells[0] == "#" and sep == " ")


def header_or_data(row: Row) -> ValueError:
    return ValueError(f"{row} may be a header or data; pass header=True or header=False")


class Layout:
    """What the lower half of the first rows shows of the columns, to judge the rows above by."""

    def __init__(self, grid: Grid, options: Options) -> None:
        self.rows, self.sep, self.kind = grid.head, grid.sep, Vocabulary(options).kind
        lower = [row.cells for row in self.rows[len(self.rows) // 2 :]]
        self.below = [Counter(cells) for cells in zip_longest(*lower, fillvalue="")]
        self.width = Counter(map(len, lower[::-1])).most_common(1)[0][0]
        self.used = {spelling(word) for words in self.below for word in words}
        self.places = [at for at in range(len(self.below)) if self.holds_answers(at)]
        self.counts = {at for at in self.places if any(number(w) > 1 for w in self.below[at])}
        binary = [at for at in self.places if at not in self.counts] or self.places
        self.binary = [at for at in binary if any(self.below[at])] or binary

    def holds_answers(self, at: int) -> bool:
        """Whether a column has mostly marks and numbers, or else one word that could be a tick."""
        words = self.below[at]
        texts = [
            word for word in words.elements() if not is_mark(word) and self.kind(word) == OTHER
        ]
        ticks = len(set(texts)) == 1 and (words[""] or texts[0] in self.rows[0].cells)
        exists = any(row.cells[at:] and row.cells[at] for row in self.rows[:MAX_TITLE_ROWS])
        return exists and bool(ticks or 2 * len(texts) <= words.total() - words[""])

    def aligned(self, row: Row) -> list[str]:
        """The row as a header: without numpy's comment sign, and with the corner that R omits."""
        first, *rest = row.cells
        if is_comment(row, self.sep):
            return rest if first == "#" else [first[2:], *rest]
        short = len(row.cells) + 1 == self.width and all(row.cells) and set(self.below[-1]) != {""}
        labelled = max(self.below[0].values()) == 1 or 0 not in self.places
        return [""] * (short and labelled and not LABEL_NAME.fullmatch(first)) + row.cells

    def n_names(self, at: int) -> int:
        """How many cells above the answers are new words. 'x' is one, above zeros and ones."""
        cells = self.aligned(row := self.rows[at])
        if len(cells) != self.width and (self.sep == " " or is_comment(row, self.sep)):
            return 0
        words = {place: cells[place] for place in self.binary if place < len(cells)}
        distinct = len(set(words.values())) == len(words) > 1 and at < len(self.rows) // 2
        numbers = np.array([number(word) for word in words.values()])
        unread = sum(self.kind(word) == OTHER for word in words.values())
        if distinct and unread > 1 and all(np.diff(numbers) > 0):  # such as years
            return 0 if self.counts & set(self.binary) else len(words)
        digits = distinct and not self.used & {"0", "1"} and not self.counts
        above = [row.cells for row in self.rows[:at] if len(row.cells) == len(cells)]
        names = [
            word
            for place, word in words.items()
            if self.kind(word) & (OTHER if spelling(word) in self.used or not distinct else WORDS)
            if not NUMBER.fullmatch(word) or (digits and word in ("0", "1"))
            if not any(values.repeats_label(word, labels[place]) for labels in above)
        ]
        return len(names) if len(set(names)) > 1 else len({*map(spelling, names)} - self.used)

    def after_gap(self, at: int) -> bool:
        return at > 0 and self.rows[at].line > self.rows[at - 1].line + 1

    def is_title(self, at: int) -> bool:
        """Whether a row above a table with no header is a comment, or text that stands apart."""
        row = self.rows[at]
        fits = len(self.aligned(row)) == self.width
        if is_comment(row, self.sep):
            return not fits
        alone = len(row.cells) == 1 < self.width
        apart = self.after_gap(at + 1) and (not fits or sum(map(bool, row.cells)) == 1)
        numbered = len({re.sub(r"\d+", "0", r.cells[0]) for r in self.rows[at : at + 2]}) == 1
        is_data = numbered or any(self.kind(word) & ANSWER for word in row.cells)
        return (alone or apart) and not is_data

    def is_header(self, at: int) -> bool | None:
        """Whether a first row with few words in it names the columns, or None if it is unclear."""
        cells, firsts = self.aligned(self.rows[at]), [row.cells[0] for row in self.rows[at + 1 :]]
        if not self.places:
            columns = zip_longest(*(row.cells for row in self.rows[at + 1 :]))
            return 2 * sum(w in c for w, c in zip(cells, columns, strict=False)) < len(cells)
        distinct = len(set(cells)) == len(cells) > 1
        indexed = firsts == list(map(str, range(len(firsts)))) or 0 not in self.binary
        corner = LABEL_NAME.fullmatch(cells[0]) and not is_mark(cells[0])
        if distinct and firsts and (corner or (not cells[0] and all(firsts) and indexed)):
            return True
        # Numbers can be names too, such as years.
        numbers = [number(cells[place]) for place in self.binary if place < len(cells)]
        if len(set(numbers)) < len(numbers) or not any(value > 1 for value in numbers):
            return None if self.n_names(at) else False
        rising = numbers == sorted(numbers) and (len(numbers) > 2 or min(numbers) > 1)
        if self.counts & set(self.binary) or self.kind("2") != OTHER:  # counts, or a threshold
            return None if rising else False
        return (not self.counts - {0} and (rising or len(numbers) > 9)) or None

    def names(self, at: int) -> list[str]:
        """The names in a header, completed by a row of group headings right above it."""
        row, upper = self.rows[at], self.rows[max(at - 1, 0)]
        names = self.aligned(row)
        above = [row for row in self.rows[:at] if not is_comment(row, self.sep)]
        n_answers = sum(bool(self.kind(word) & ANSWER) for row in above for word in row.cells)
        aligned = [other for other in above if len(other.cells) == len(names)]
        rivals = [other for other in aligned if all(other.cells[place] for place in self.binary)]
        adjacent = not self.after_gap(at)
        if n_answers > (not adjacent and not rivals) or (adjacent and upper in rivals):
            raise ValueError(
                f"the table may start at {(rivals or above)[0]} or at line {row.line}; pass "
                f"skip_lines=[{row.line}] or skip_lines={[row.line for row in above]}"
            )
        if not adjacent or upper not in aligned or not any(upper.cells[1:]):
            return names
        uses, groups = Counter(names), list(accumulate(upper.cells, lambda a, b: str(b or a)))
        return [
            own if name.lower() in NO_NAME else f"{group}: {name}" if uses[name] > 1 else name
            for own, group, name in zip(upper.cells, groups, names, strict=True)
        ]


def find_header(grid: Grid, options: Options) -> tuple[list[str] | None, int]:
    """The column names, if there are any, and the line on which the body begins."""
    layout, rows, found = Layout(grid, options), grid.head, options.header
    top = range(min(max(len(rows) - 1, 1), MAX_TITLE_ROWS))
    at = max(top, key=lambda at: (layout.n_names(at), at))
    if found is not False and 2 * layout.n_names(at) > len(layout.binary):
        found, below = True, at + 1
        apart = options.header is None and below < len(rows) and layout.after_gap(below)
        if apart and layout.is_header(below) is not False:
            cure = f"skip_lines=[{rows[at].line}] and header=True, or only header=True"
            raise ValueError(f"{rows[at]} may be a title or the header; pass {cure}")
    else:
        at = next((at for at in range(len(rows) - 1) if not layout.is_title(at)), len(rows) - 1)
        found = layout.is_header(at) if found is None else found
    if found is None:
        raise header_or_data(rows[at])
    options.notes += [f"{row} is a title" for row in rows[:at]]
    options.notes.append(f"line {rows[at].line} is the header" if found else "there is no header")
    below_title = rows[at - 1].line + 1 if at else 1
    return (layout.names(at), rows[at].line + 1) if found else (None, below_title)
