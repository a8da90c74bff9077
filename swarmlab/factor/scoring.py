"""Which factors a row uses: the scorer that both Boolean estimators share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmlab.bits import BitMatrix, Words, pack
from swarmlab.factor.cover import kernel

_NEVER = -(2**62)


class Weights(NamedTuple):
    """What a row earns for a covered 1, pays for a covered 0, and earns for using a factor."""

    reward: NDArray[np.int64]  # by column
    penalty: int
    prior: NDArray[np.int64]  # by factor
    patience: int  # flips without improvement before a row's search ends


class _Lists(NamedTuple):
    """List `i` is `items[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray
    items: np.ndarray


class _Row(NamedTuple):
    """The state of the search in one row."""

    values: np.ndarray  # of covering each column
    depth: np.ndarray  # how many active factors hold each column
    active: np.ndarray
    gains: np.ndarray  # of flipping each factor
    frozen_until: np.ndarray


@dataclass(frozen=True, eq=False)
class Scorer:
    """Finds for each row the set of factors that earns most, by tabu search.

    Scores come out in `order`, which therefore has no say in how ties are broken.
    """

    components: NDArray[np.bool_]
    weights: Weights
    order: NDArray[np.intp]

    def __call__(self, bits: BitMatrix) -> NDArray[np.bool_]:
        scores = np.zeros((len(bits.ones), len(self.components)), bool)
        used = np.flatnonzero(self.components.any(axis=0))
        loadings = self.components[:, used]
        k, n = loadings.shape
        row = _Row(*(np.zeros(length, np.int64) for length in (n, n, k, k, k)))
        lists = _as_lists(loadings), _as_lists(loadings.T)
        _score_rows(bits.ones, bits.observed_words(), used, *lists, self.weights, row, scores)
        return scores.take(self.order, axis=1)


def boolean_product(scores: NDArray[np.bool_], components: NDArray[np.bool_]) -> Words:
    """The packed rows of the OR of each row's factors (equation 4)."""
    loadings = pack(components)
    product = np.zeros((len(scores), loadings.shape[1]), np.uint64)
    for rows, words in zip(scores.T, loadings, strict=True):
        product[rows] |= words
    return product


def _as_lists(mask: np.ndarray) -> _Lists:
    starts = np.r_[0, np.cumsum(mask.sum(axis=1))]
    return _Lists(starts.astype(np.uint64), np.nonzero(mask)[1].astype(np.uint32))


@kernel
def _flip(factor: int, columns_of: _Lists, factors_of: _Lists, row: _Row) -> None:
    """Turn a factor on or off, and update what flipping each of the others would gain."""
    values, depth, active, gains, _ = row
    own_gain = gains[factor]
    sign = 1 - 2 * active[factor]
    for entry in range(columns_of.starts[factor], columns_of.starts[factor + 1]):
        column = columns_of.items[entry]
        others = depth[column] - active[factor]
        depth[column] += sign
        if others < 2:
            # With no other cover the column matters to every holder; with one, to that one.
            change = values[column] * (sign if others else -sign)
            for link in range(factors_of.starts[column], factors_of.starts[column + 1]):
                holder = factors_of.items[link]
                gains[holder] += change * (active[holder] == others)
    active[factor] += sign
    gains[factor] = -own_gain


@kernel
def _search(
    columns_of: _Lists, factors_of: _Lists, patience: int, ideal: int, row: _Row, best: np.ndarray
) -> None:
    """Make the best flip again and again, even at a loss, but not one made just before."""
    _, _, active, gains, frozen_until = row
    total = 0
    record = 0
    record_step = 0
    step = 0
    while step - record_step < patience and record < ideal:
        step += 1
        choice = 0
        largest = _NEVER
        for factor in range(len(gains)):
            gain = gains[factor]
            if gain > largest and (frozen_until[factor] < step or total + gain > record):
                choice = factor
                largest = gain
        if largest == _NEVER:
            continue
        _flip(choice, columns_of, factors_of, row)
        total += largest
        frozen_until[choice] = step + 1 + step * step % 7
        if total > record:
            record = total
            record_step = step
            for factor in range(len(gains)):
                best[factor] = active[factor]


@kernel
def _score_rows(
    ones: np.ndarray,
    observed: np.ndarray,
    used: np.ndarray,
    columns_of: _Lists,
    factors_of: _Lists,
    weights: Weights,
    row: _Row,
    scores: np.ndarray,
) -> None:
    for i in range(len(ones)):
        ideal = 0
        for place in range(len(used)):
            column = np.uint64(used[place])
            word, bit = column >> np.uint64(6), column & np.uint64(63)
            one = np.int64((ones[i, word] >> bit) & np.uint64(1))
            seen = np.int64((observed[i, word] >> bit) & np.uint64(1))
            row.values[place] = one * weights.reward[column] - (seen - one) * weights.penalty
            row.depth[place] = 0
            ideal += one * weights.reward[column]
        for factor in range(len(row.gains)):
            gain = weights.prior[factor]
            ideal += max(gain, 0)
            for entry in range(columns_of.starts[factor], columns_of.starts[factor + 1]):
                gain += row.values[columns_of.items[entry]]
            row.gains[factor] = gain
            row.active[factor] = 0
            row.frozen_until[factor] = 0
        _search(columns_of, factors_of, weights.patience, ideal, row, scores[i])
