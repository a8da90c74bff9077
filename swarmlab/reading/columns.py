"""Choosing columns by name, and spreading one over its values."""

import difflib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from swarmlab.reading.cells import merge_case
from swarmlab.reading.layout import NUMBER
from swarmlab.reading.marks import BLANK, FALSE, MISSING, TRUE
from swarmlab.reading.request import MAX_CELLS, Column, Request, check_size, quoted


def locate(wanted: Sequence[Column], names: Sequence[Column], option: str) -> list[int]:
    """The positions of columns given by name, in any letter case, or by position."""
    if not wanted:
        return []
    texts = [str(name) for name in names]
    places = {text.casefold(): place for place, text in enumerate(texts)}
    places |= {text: place for place, text in enumerate(texts)}
    found = []
    for column in wanted:
        text = str(column).strip()
        place = places.get(text, places.get(text.casefold()))
        if place is None and isinstance(column, int) and -len(names) <= column < len(names):
            place = column % len(names)
        if place is None:
            near = difflib.get_close_matches(text, texts[:10_000], n=1)
            hint = f"the columns run from {quoted(texts[0])} to {quoted(texts[-1])}"
            raise ValueError(
                f"{option}= names {column!r}, which is not a column; "
                + (f"did you mean {quoted(near[0])}?" if near else hint)
            )
        found.append(place)
    return found


def natural_order(word: str) -> tuple[float, str]:
    """A sort key that puts 2 before 10, and numbers before words."""
    return (float(word) if word.isdecimal() else np.inf, word)


def one_hot(
    name: Column, words: np.ndarray, kinds: np.ndarray, request: Request
) -> tuple[list[str], np.ndarray]:
    """A column for each value, named `name=value`; all of them missing where the value is."""
    known = kinds & (BLANK | MISSING) == 0
    codes, found = pd.factorize(words[known])
    if len(found) == 0:
        raise ValueError(f"column {name!r} has no values for one_hot=; leave it out with drop=")
    spelt = [word.removesuffix(".0") if NUMBER.fullmatch(word) else word for word in found]
    spelt = merge_case(spelt, np.bincount(codes), request)
    values = sorted(set(spelt), key=natural_order)
    check_size(len(values) * len(words), MAX_CELLS, f"cells in one_hot= of column {name!r}")
    columns = np.tile(np.where(known, FALSE, MISSING).astype(np.uint8), (len(values), 1))
    columns[pd.Index(values).get_indexer(spelt)[codes], known] = TRUE
    return [f"{name}={value}" for value in values], columns
