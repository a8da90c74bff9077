"""Which columns are data: choosing them, setting aside those that describe the rows, one-hot."""

import difflib
import re
from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from swarmlab.reading import values
from swarmlab.reading.header import LABEL_NAME
from swarmlab.reading.options import MAX_CELLS, Key, Options, check_size, quoted
from swarmlab.reading.values import ANSWER, BLANK, FALSE, MISSING, OTHER, TRUE, Column, number

COMMENT = re.compile(
    r"(?i)((any|other|further) )*(comment|note|remark|bemerkung(en)?|kommentar|commentaire)s?\W*"
    r"|other \(please.*"
)
DESCRIPTIVE = re.compile(
    r"(?i)(?!has[\W_])(.*[\W_])?(id|name|title|year|month|date|timestamp|age|rating|score|grade|rank"
    r"|price|height|weight|sex|gender|group|class|type|category|party|region|country|city|e-?mail"
    r"|address|phone|latitude|longitude|altitude|replicate|season|episode|total|comment|data \d"
    r"|jahr|alter|année|âge|año|edad)s?\W*( ?\(.*| of .*)?|total .*|stars|state|day|plot|visit"
)
CODE = re.compile(r"99+|-[0-9]+")  # for no answer
WHOLE = re.compile(r"(0|[1-9][0-9]{0,17})(\.0+)?")


def locate(wanted: Sequence[Key], names: Sequence[Any], option: str) -> list[int]:
    """The positions of columns given by name, in any letter case, or by position from 0."""
    texts = [str(name) for name in names] if wanted else []
    found: list[Any] = []
    places = {text.casefold(): at for at, text in enumerate(texts)}
    places |= {text: at for at, text in enumerate(texts)}
    positions = {str(at): at % len(texts) for at in range(-len(texts), len(texts))}
    for key in map(str, wanted):
        name = key if key in places else key.removeprefix("name:")
        named = places.get(name, places.get(name.casefold()))
        matches = {named, positions.get(key.removeprefix("position:"))} - {None}
        if len(matches) > 1:
            raise ValueError(
                f"{key} in {option}= is the name of one column and the position of another; "
                f"write 'name:{key}' or 'position:{key}'"
            )
        if not matches:
            near = difflib.get_close_matches(name, texts[:10_000], n=1, cutoff=0)[0]
            raise ValueError(f"{name!r} in {option}= is no column; the nearest is {quoted(near)}")
        found += matches
    return list(dict.fromkeys(found))


def as_labels(words: np.ndarray) -> np.ndarray:
    """The words as integers, if that loses nothing: 007 stays text."""
    if words.dtype != object or not all(map(WHOLE.fullmatch, words)):
        return words
    return np.fromiter((word.partition(".")[0] for word in words), np.int64)


def categories(cells: np.ndarray, options: Options) -> tuple[np.ndarray, pd.Index]:
    """Each cell's place among the different words, which are sorted with 2 before 10.

    Words that differ only in letter case, a last period or ".0" take their commonest spelling.
    """
    codes, found = values.factorize(cells)
    words = [word.partition(".")[0] if WHOLE.fullmatch(word) else word for word in found]
    keys = [w if options.match_case else normalize("NFKC", w).casefold().rstrip(".") for w in words]
    oddness = np.array([len(word.encode()) + word.isupper() for word in words])
    usual = {keys[at]: words[at] for at in np.lexsort((-oddness, np.bincount(codes)))}
    if changed := [word for word, key in zip(words, keys, strict=True) if usual[key] != word]:
        options.notes.append(f"{changed[0]!r} is respelt, as match_case=False")
    names = pd.Index(sorted(usual.values(), key=lambda w: (int(w) if w.isdecimal() else np.inf, w)))
    return names.get_indexer([usual[key] for key in keys])[codes], names


def one_hot(column: Column, options: Options) -> dict[str, np.ndarray]:
    """The kinds of a column for each value, named `name=value`; all missing where the value is."""
    known = column.kinds & (BLANK | MISSING) == 0
    codes, names = categories(column.words[column.codes[known]], options)
    check_size(len(names) * len(known), MAX_CELLS, f"cells in one_hot= of {quoted(column.name)}")
    block = np.tile(np.where(known, FALSE, MISSING).astype(np.uint8), (len(names), 1))
    block[codes, known] = TRUE
    return {f"{column.name}={value}": kinds for value, kinds in zip(names, block, strict=True)}


def numbers_in(column: Column) -> list[float]:
    """The different numbers in a column, unless most of its words are text."""
    words = column.spellings(ANSWER | OTHER)
    numbers = [value for value in map(number, words) if not np.isnan(value)]
    return numbers if 2 * len(numbers) >= len(words) else []


def describes_rows(column: Column) -> bool:
    """Whether a column plainly holds names, dates, measurements, totals or comments."""
    name, n_answers, n_others = str(column.name), column.count(ANSWER), column.count(OTHER)
    if values.TOTAL.fullmatch(name) or COMMENT.fullmatch(name):
        binary = not n_others and (column.contents & FALSE or column.spellings(TRUE) & {"x", "1"})
        return not (binary and COMMENT.fullmatch(name))
    if column.contents == BLANK:
        return bool(DESCRIPTIVE.fullmatch(name))
    if not n_others or (answers := column.spellings(ANSWER)) & column.vocabulary.own.keys():
        return False
    others = column.spellings(OTHER)
    if DESCRIPTIVE.fullmatch(name) and (answers == {"f"} or n_answers < 2 * n_others):
        return True
    if numbers := numbers_in(column):  # whole numbers may be counts, unless years or huge
        is_full = n_others > max(10 * n_answers, 3 * column.count(BLANK))
        are_years = 1500 <= min(numbers) <= max(numbers) <= 2100
        return are_years or min(numbers) > 1e5 or (any(value % 1 for value in numbers) and is_full)
    # One word or two, used over and over, may be answers in words that are not built in.
    uses = np.bincount(column.codes[column.kinds == OTHER])
    two_words = np.count_nonzero(uses > 1) == 2 and 4 * np.count_nonzero(uses == 1) < n_others
    if len(others) > max(2, 2 * len(answers)) and not two_words:  # a name may happen to be "No"
        return n_others > n_answers and (max(map(len, others)) > 2 or not column.contents & BLANK)
    constant = len(others) == 1 and n_others == len(column.kinds)
    once = n_others == len(others) and not column.contents & MISSING
    return not answers and len(min(others)) > 2 and (once or constant)


def set_aside(columns: list[Column], options: Options) -> list[Column]:
    """The columns that describe the rows. A table of amounts is not cut down to its rare ones."""
    aside = [column for column in columns if describes_rows(column)]
    named = {column for column in columns if DESCRIPTIVE.fullmatch(str(column.name))}
    if options.threshold is not None and columns:
        numbers = [column for column in named if max(numbers_in(column), default=0) > 1]
        aside += numbers * (2 * len(numbers) < len(columns))
        *parts, last = [c for c in columns if c not in aside] or columns
        sums = sum(column.amounts(200) for column in parts)
        is_sum = len(parts) > 1 and np.max(sums) > 1 and np.allclose(sums, last.amounts(200))
        return aside + [last] * bool(is_sum)
    amounts = [column for column in aside if numbers_in(column) and column not in named]
    rest = set(columns) - set(aside) if amounts else set()
    in_words = rest and not any(map(numbers_in, rest))
    return aside if in_words or len(amounts) < len(rest) else list({*aside} - {*amounts})


def are_labels(first: Column, second: Column) -> bool:
    """Whether a first column names, numbers or classes the rows."""
    words, others = list(map(str, first.words[first.codes[:1000]])), first.spellings(OTHER)
    named = bool(LABEL_NAME.fullmatch(str(first.name)))
    if COMMENT.fullmatch(str(first.name)) or (named and len(set(words)) == len(words) > 2):
        return named
    if len(set(words)) == len(words) and all(word.isdecimal() for word in words):
        steps = np.diff(np.array(words, float))
        fewest = 5 if first.vocabulary.threshold is not None else 3 + (words[0] == "0")
        serial = len(words) >= fewest and all(steps == 1) and not 1 < int(words[0]) < 100
        return named or serial or (len(words) >= 20 and all(steps > 0))
    if not others or numbers_in(first) or first.contents & ANSWER or len(others) == 1:
        is_text = describes_rows(first) and len(numbers_in(first)) < len(others)
        unnamed = isinstance(first.name, int) and first.contents == OTHER and not numbers_in(first)
        return is_text or unnamed or (named and 2 * first.count(OTHER) >= len(first.kinds))
    return len(others) > 2 or not others & second.spellings(OTHER)


def not_binary(columns: list[Column], lines: np.ndarray) -> ValueError:
    """The first cell that is not binary, and the likeliest cure."""
    bad = [column for column in columns if column.contents & OTHER]
    row, names = int(np.argmax(bad[0].kinds == OTHER)), [column.name for column in bad]
    words = set().union(*(column.spellings(OTHER) for column in bad))
    drop = f"drop={names}" if len(str(names)) < 100 else "drop="
    alone = all(column.count(OTHER) == 1 and column.kinds[row] == OTHER for column in bad)
    if alone and not any(column.kinds[row] & ANSWER for column in columns) and len(columns) > 1:
        cure = f"skip_lines=[{lines[row]}] if that line is not data"
    elif len(words) == 1 and (TRUE in bad[0].vocabulary.own.values() or CODE.fullmatch(min(words))):
        cure = f"missing={list(words)} or false={list(words)}"
    elif words == {"2"} and "0" not in bad[0].spellings(FALSE):
        cure = f"true= for a code, or {drop if len(bad) == 1 else 'threshold=0 for counts'}"
    elif all(number(word) >= 0 for word in words):
        cures = ["threshold=0 for counts", drop]
        cure = ", or ".join(cures if 3 * len(bad) > len(columns) else cures[::-1])
    else:
        meaning = "its meaning in true=, false= or missing="
        cure = drop if len(words) > 3 else meaning if len(bad) > 1 else f"{meaning}, or {drop}"
        cure = cure if len(columns) > 1 else f"{cure}, or check sep="
    cell = f"line {lines[row]} has {quoted(bad[0].text(row))}"
    return ValueError(f"column {quoted(names[0])} is not binary: {cell}; pass {cure}")
