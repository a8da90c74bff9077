"""What the text of a cell means."""

import re
import unicodedata
from itertools import repeat

import numpy as np

from swarmlab.reading.request import Request

# One bit each, so that OR sums up a row or a column. A dash is missing only in a table that has
# another way of saying false. OTHER is any text that is not a mark.
FALSE, TRUE, BLANK, MISSING, DASH, OTHER = (1 << bit for bit in range(6))
ANSWER = FALSE | TRUE
MARK = ANSWER | MISSING | DASH

PAIRS = {"0": "1", "false": "true", "f": "t", "no": "yes", "n": "y"}
SPELLINGS = {
    "": BLANK,
    "x": TRUE,
    **dict.fromkeys(PAIRS.values(), TRUE),
    **dict.fromkeys(PAIRS, FALSE),
    **dict.fromkeys(["?", "na", "n/a", "n.a.", "nan", "<na>", "#n/a", "null", "\\n"], MISSING),
    **dict.fromkeys(["-", "–", "—", ".", "none"], DASH),
}
# 1.0, 0,0 and 1.000e+00, but not 1,000.
DECIMAL = re.compile(r"\0(?:\+?(1)|[+-]?(0))(?:\.0*|,00?|,0{4,})?(?:e[+-]?(?(1)0+|\d+))?(?![^\0])")


def spellings(words: list[str]) -> list[str]:
    """The words in lower case, with 1.0 and the like written as 1."""
    if not words:
        return []
    # Done in one string, since a file may have millions of row labels.
    joined = unicodedata.normalize("NFKC", "\0" + "\0".join(words)).casefold()
    return DECIMAL.sub(lambda number: "\0" + (number[1] or number[2]), joined).split("\0")[1:]


def notations(words: list[str]) -> list[str]:
    """The spellings, made the same for the two words of a pair: "yes" for both Yes and NO."""
    return [PAIRS.get(word, word) for word in spellings(words)]


def kinds_of(words: list[str], request: Request) -> np.ndarray:
    """The meaning of each word, with the caller's own spellings put first."""
    own: dict[str, int] = {}
    for kind, given in ((TRUE, request.true), (FALSE, request.false), (MISSING, request.missing)):
        for word in spellings(given):
            if own.setdefault(word, kind) != kind:
                raise ValueError(f"{word!r} is in more than one of true=, false= and missing=")
    # A blank stays a blank until the header and the empty rows are found.
    known = SPELLINGS | own | {"": BLANK}
    return np.frombuffer(bytes(map(known.get, spellings(words), repeat(OTHER))), dtype=np.uint8)
