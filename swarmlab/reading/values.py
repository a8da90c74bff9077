"""What cells mean: each word by itself, and then blanks and crosses by their column."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from swarmlab.reading.options import Options, quoted

# One bit each, so that OR sums up a row or a column. OTHER is any word with no meaning.
FALSE, TRUE, BLANK, MISSING, DASH, OTHER = (1 << bit for bit in range(6))
ANSWER = FALSE | TRUE

# True/false as programs, form tools and the spreadsheets of each language write them.
WORDS = (
    "1/0,true/false,t/f,yes/no,y/n,checked/unchecked,selected/not selected,present/absent,✓/✗,☒/☐,"
    "wahr/falsch,ja/nein,j/n,vrai/faux,oui/non,verdadero/falso,sí/no,si/no,vero/falso,sì/no,"
    "verdadeiro/falso,sim/não,waar/onwaar,ja/nee,sant/falskt,sand/falsk,sann/usann,ja/nej,ja/nei,"
    "tosi/epätosi,kyllä/ei,prawda/fałsz,tak/nie,pravda/nepravda,истина/ложь,да/нет,是/否,はい/いいえ"
)
PAIRS = [pair.split("/") for pair in WORDS.split(",")]
MEANINGS = {
    **dict.fromkeys(["x", "+"], TRUE),
    **{true: TRUE for true, _ in PAIRS},
    **{false: FALSE for _, false in PAIRS},
    **dict.fromkeys(["?", "na", "n/a", "n.a.", "nan", "<na>", "#n/a", "null", "\\n"], MISSING),
    **dict.fromkeys(["-", "–", "—", ".", "none"], DASH),
}
SYMBOLS = str.maketrans("✔☑✅√✘✖❌−", "✓✓✓✓✗✗✗-", "\ufe0f")
NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
TOTAL = re.compile(r"(?i)((grand|row|column|sub)[ -]?)?(total[se]?|sum|summe|gesamt\w*|somme):?")
THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")  # 1,000 is one, or a thousand


def number(word: str) -> float:
    """The value of a number with a decimal point or comma, and NaN for any other word."""
    return float(word.replace(",", ".")) if NUMBER.fullmatch(word) else math.nan


@lru_cache(4096)
def spelling(word: str) -> str:
    """The word in lower case, with 1.0 and the like written as 1."""
    word = unicodedata.normalize("NFKC", word).casefold().translate(SYMBOLS)
    whole = number(word).is_integer() and not THOUSANDS.fullmatch(word)
    return str(int(number(word))) if whole else word


def is_mark(word: str) -> bool:
    """Whether the word is a blank, a built-in word or a number."""
    return not word or spelling(word) in MEANINGS or bool(NUMBER.fullmatch(word))


def factorize(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's place among the different words, and those words. Two need no hashing."""
    keys = cells.view(f"u{cells.itemsize}") if cells.dtype.kind == "S" else cells
    if keys.dtype.kind in "iu" and len(keys) and np.ptp(keys) == 1:
        codes, found = (keys > keys.min()).view(np.uint8), np.array([keys.min(), keys.max()])
    else:
        codes, found = pd.factorize(keys, use_na_sentinel=False)
    words = as_text(found.astype(keys.dtype).view(cells.dtype))
    return codes.astype(np.min_scalar_type(len(words)), copy=False), words


def as_text(cells: np.ndarray) -> np.ndarray:
    words = (str(cell, "latin-1") if type(cell) is bytes else str(cell) for cell in cells.tolist())
    return np.fromiter(map(str.strip, words), object, len(cells))


class Vocabulary:
    """The built-in words, outranked by the caller's `own`."""

    def __init__(self, options: Options) -> None:
        self.threshold, self.groups_by_dot = options.threshold, options.sep == ";"
        given = {TRUE: options.true, FALSE: options.false, MISSING: options.missing}
        self.own = {spelling(word): kind for kind in given for word in given[kind]}
        if any(self.own[spelling(word)] != kind for kind in given for word in given[kind]):
            raise ValueError("a word is in more than one of true=, false= and missing=")
        # If 0 is true then 1 is false. A blank stays one until its column is known.
        turned = {true: FALSE for true, false in PAIRS if self.own.get(false) == TRUE}
        turned |= {false: TRUE for true, false in PAIRS if self.own.get(true) == FALSE}
        self.meanings = MEANINGS | turned | self.own | {"": BLANK}

    def kind(self, word: str) -> int:
        if self.threshold is None or spelling(word) in self.own or not NUMBER.fullmatch(word):
            return self.meanings.get(spelling(word), OTHER)
        above = number(word) > self.threshold
        grouped = THOUSANDS.fullmatch(word.replace(".", ",") if self.groups_by_dot else word)
        if grouped and above != (1000 * number(word) > self.threshold):
            return OTHER
        return TRUE if above else FALSE


class Column:
    """A column's different `words`, each cell's place among them, and each cell's kind."""

    def __init__(self, place: int, name: Any, cells: np.ndarray, vocabulary: Vocabulary) -> None:
        self.place, self.name, self.vocabulary = place, name, vocabulary
        many = len(cells) > 2000 and cells.dtype.kind != "S" and len(set(cells[:300])) > 250
        if many and vocabulary.threshold is None:
            # Names, or numbers of rows: looking up millions would take longer than all the rest.
            self.words = cells if cells.dtype.kind == "i" else as_text(cells)
            self.codes = np.arange(len(cells))
            self.kinds = np.where(self.words == "", BLANK, OTHER).astype(np.uint8)
        else:
            self.codes, self.words = factorize(cells)
            self.kinds = np.fromiter(map(vocabulary.kind, self.words), np.uint8)[self.codes]
        self.contents = int(np.bitwise_or.reduce(self.kinds))

    def text(self, row: int) -> str:
        return str(self.words[self.codes[row]])

    def count(self, kinds: int) -> int:
        return int(np.count_nonzero(self.kinds & kinds))

    def amounts(self, n_rows: int) -> np.ndarray:
        """The first cells as numbers, in which a word for true is 1."""
        numbers = np.array([number(str(word)) for word in self.words])[self.codes[:n_rows]]
        return np.where(np.isnan(numbers), self.kinds[:n_rows] == TRUE, numbers)

    def spellings(self, kinds: int) -> set[str]:
        """The words of these kinds, among the first thousand different ones."""
        words = map(str, self.words[:1000])
        return {spelling(word) for word in words if self.vocabulary.kind(word) & kinds}

    def define(self, word: str, kind: int) -> None:
        """Give a word another meaning in this column."""
        self.kinds[np.array([spelling(own) == word for own in self.words])[self.codes]] = kind
        self.contents = int(np.bitwise_or.reduce(self.kinds))

    def read_labelled_ticks(self) -> None:
        others = set() if self.contents & TRUE else self.spellings(OTHER | DASH)
        if len(others) == 1 and repeats_label(min(others), str(self.name)):
            self.define(min(others), TRUE)


def contents(columns: Iterable[Column]) -> int:
    """The kinds that occur in any of the columns."""
    return int(np.bitwise_or.reduce([0, *(column.contents for column in columns)]))


def repeats_label(word: str, label: str) -> bool:
    """Form tools tick a box by repeating its label: 'Car' under 'Car' or 'Yours? [Car]'."""
    before, found, after = spelling(label).rpartition(spelling(word))
    return bool(found) and after in ("", "]", ")") and before.rstrip()[-1:] in "([:?/=-"


def read_crosses(columns: list[Column], vocabulary: Vocabulary) -> None:
    """Decide the words that are true in one file and false in the next: x, ✗ and the code 1."""
    own = {word for word, kind in vocabulary.own.items() if kind == TRUE}
    ticks = set().union(*(column.spellings(TRUE) for column in columns))
    open_ended = {c: c.spellings(TRUE) for c in columns if not c.contents & FALSE}
    rivals = {word for words in open_ended.values() if words & own for word in words}
    is_code = vocabulary.threshold is None and any(word.isdecimal() for word in own)
    false = (rivals | {"x"} if "✓" in own else rivals) & ({"x", "1"} if is_code else {"x"}) - own
    for words in (column.spellings(TRUE) for column in columns if column.contents & FALSE):
        false -= words if words & own else set()  # among 0, 1 and 2, the 1 is not the no
    for column, words in open_ended.items():
        for word in words & false:
            column.define(word, FALSE)
        words = words | ticks & {"✓"} if "x" in words else words
        if vocabulary.threshold is not None:
            words = {word for word in words if not NUMBER.fullmatch(word)}
        if len(words) > 1 and words - own and not column.contents & FALSE:
            raise ValueError(
                f"column {quoted(column.name)} has no word for false, and {sorted(words)} would "
                f"all be true; pass false=[{min(words - own)!r}], or true= with them all"
            )
    if not ticks and any("✗" in c.spellings(FALSE) - vocabulary.own.keys() for c in columns):
        raise ValueError("✗ may be a tick; pass true=['✗'] or false=['✗']")


def read_blanks(columns: list[Column], options: Options) -> dict[Column, int]:
    """What a blank is in each column: missing if the column has a word for false, else false."""
    answered = [column for column in columns if column.contents & FALSE]
    ticked = [column for column in columns if column.contents & (ANSWER | BLANK) == TRUE | BLANK]
    for column in columns:
        if column.contents & (DASH | FALSE) == DASH and 2 * len(answered) <= len(columns):
            raise false_or_missing(min(column.spellings(DASH)), column)
    for kind, words in {FALSE: options.false, MISSING: options.missing, TRUE: options.true}.items():
        if "" in words:
            return dict.fromkeys(columns, kind)
    gapped = [column for column in answered if column.contents & BLANK]
    n_ticked, n_answered, n_gapped = (Counter(map(notation, c)) for c in (ticked, answered, gapped))
    for column in gapped:  # ticks with a stray false?
        stray = column.count(FALSE) <= column.count(BLANK) and n_ticked[notation(column)]
        if stray or notation(column) in ("x", "✓"):
            raise false_or_missing("", column)
    for column in ticked:  # answers that only happen to have no false?
        alike, rare = notation(column), column.count(BLANK) < column.count(TRUE)
        if n_gapped[alike] >= n_ticked[alike] or (rare and n_answered[alike] > n_ticked[alike]):
            raise false_or_missing("", column)
    for meaning, some in {"false": ticked, "missing": gapped}.items():
        options.note(some, f"blank cells are {meaning} in {len(some)} column(s)")
    unanswered = FALSE if ticked or not answered else MISSING
    meanings = {ANSWER: MISSING, FALSE: MISSING, TRUE: FALSE, 0: unanswered}
    return {column: meanings[column.contents & ANSWER] for column in columns}


def notation(column: Column) -> str:
    """The word for true that a column uses, or would use."""
    word = min(column.spellings(TRUE) or column.spellings(FALSE), default="")
    return "1" if NUMBER.fullmatch(word) else next((t for t, f in PAIRS if word == f), word)


def false_or_missing(word: str, column: Column) -> ValueError:
    return ValueError(
        f"{quoted(word) if word else 'a blank'} in column {quoted(column.name)} may be false or "
        f"missing; pass false=[{word!r}] or missing=[{word!r}]"
    )
