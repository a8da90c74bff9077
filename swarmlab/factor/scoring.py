"""Which factors a row uses: the scorer that both Boolean estimators share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmlab._utils.jit import lean_kernel, subroutine
from swarmlab.bits import BitMatrix, lowest_bit, pack

_NEVER = -(2**62)
# What the search in one row knows of each factor: the gain of flipping it, and how many more zeros
# it would cover than noise explains.
_FIELDS = "active", "gain", "excess_zeros", "tabu_until"
_FACTOR = np.dtype((np.record, [(name, np.int64) for name in _FIELDS]))


class Weights(NamedTuple):
    """What a row earns for a covered 1, pays for a covered 0, and earns for using a factor."""

    reward: NDArray[np.int64]  # by column
    penalty: int
    prior: NDArray[np.int64]  # by factor
    patience: int  # flips without improvement before a row's search ends
    noise: float  # the share of covered cells that are 0


class _Lists(NamedTuple):
    """List `i` is `items[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray
    items: np.ndarray


@dataclass(frozen=True, eq=False)
class Scorer:
    """Finds for each row the set of factors that earns most, by tabu search.

    The start is the factors that cover no more zeros than noise explains. So without noise an
    exact fit is never missed, and a nearly full row does not go to whichever factors come first.
    Scores come out in `order`, which therefore has no say in how ties are broken.

    References
    ----------
    Glover (1989). Tabu search, part I. ORSA Journal on Computing 1(3), 190-206.
    """

    components: NDArray[np.bool_]
    weights: Weights
    order: NDArray[np.intp]

    def __call__(self, bits: BitMatrix) -> NDArray[np.bool_]:
        (k, n), sizes = self.components.shape, self.components.sum(axis=1)
        reward, penalty, prior, patience, noise = self.weights
        blank = np.zeros(k, _FACTOR)  # in a row of zeros
        blank["gain"] = prior - sizes * penalty
        blank["excess_zeros"] = sizes - np.floor(noise * sizes + np.sqrt(noise * sizes))
        used = np.bitwise_or.reduce(pack(self.components), axis=0)
        not_zeros = (bits.ones | bits.missing_words()) & used
        lists = _lists(self.components), _lists(self.components.T)
        weights = reward, penalty, np.maximum(prior, 0).sum(), patience
        work = blank.copy(), *np.zeros((2, n), np.int64)
        scores = np.zeros((len(bits.ones), k), bool)
        _score_rows(bits.ones, not_zeros, *weights, *lists, blank, *work, scores)
        return scores.take(self.order, axis=1)


def _lists(mask: np.ndarray) -> _Lists:
    starts = np.r_[0, mask.sum(axis=1).cumsum()]
    return _Lists(starts.astype(np.uint64), mask.nonzero()[1].astype(np.uint32))


@subroutine
def _flip(
    factor: int,
    factors: np.ndarray,
    columns_of: _Lists,
    factors_of: _Lists,
    values: np.ndarray,
    depth: np.ndarray,
) -> None:
    """Turn a factor on or off, and update what flipping each of the others would gain.

    `values` is what covering each column earns, and `depth` how many active factors hold it.
    """
    own = factors[factor]
    own_gain, sign = own.gain, 1 - 2 * own.active
    for entry in range(columns_of.starts[factor], columns_of.starts[factor + 1]):
        column = columns_of.items[entry]
        others = depth[column] - own.active
        depth[column] += sign
        if others < 2:
            # With no other cover the column matters to every holder; with one, to that one.
            change = values[column] * (sign if others else -sign)
            for link in range(factors_of.starts[column], factors_of.starts[column + 1]):
                holder = factors[factors_of.items[link]]
                holder.gain += change * (holder.active == others)
    own.active += sign
    own.gain = -own_gain


@lean_kernel
def _score_rows(
    ones: np.ndarray,
    not_zeros: np.ndarray,
    reward: np.ndarray,
    penalty: int,
    best_prior: int,
    patience: int,
    columns_of: _Lists,
    factors_of: _Lists,
    blank: np.ndarray,
    factors: np.ndarray,
    values: np.ndarray,
    depth: np.ndarray,
    scores: np.ndarray,
) -> None:
    """In each row, make the best flip again and again, even at a loss, but not a recent one.

    `best_prior` is the most that priors can earn. `factors`, `values` and `depth` are work space.
    """
    for i in range(len(ones)):
        # The row starts as if all its cells were 0, and only the others are visited.
        for factor in range(len(factors)):
            factors[factor] = blank[factor]
        for j in range(len(values)):
            values[j], depth[j] = -penalty, 0
        ideal = best_prior  # what the row would earn with no cell wrong
        for w in range(ones.shape[1]):
            word = not_zeros[i, w]
            while word:  # each turn clears a bit
                bit = np.uint64(lowest_bit(word))
                column = np.uint64(64 * w) + bit
                values[column] = value = reward[column] * np.int64(ones[i, w] >> bit & np.uint64(1))
                ideal += value
                for link in range(factors_of.starts[column], factors_of.starts[column + 1]):
                    holder = factors[factors_of.items[link]]
                    holder.gain += value + penalty
                    holder.excess_zeros -= 1
                word &= word - np.uint64(1)

        total = 0
        for factor in range(len(factors)):
            if factors[factor].excess_zeros <= 0 and factors[factor].gain > 0:
                total += factors[factor].gain
                _flip(factor, factors, columns_of, factors_of, values, depth)
                scores[i, factor] = True

        record, record_step, step = total, 0, 0
        # The record is a whole number, and must rise every `patience` steps.
        while step - record_step < patience and record < ideal:
            step += 1
            choice, largest = 0, _NEVER
            for factor in range(len(factors)):
                gain = factors[factor].gain
                if gain > largest and (factors[factor].tabu_until < step or total + gain > record):
                    choice, largest = factor, gain
            if largest > _NEVER:
                _flip(choice, factors, columns_of, factors_of, values, depth)
                total += largest
                factors[choice].tabu_until = step + 1 + step * step % 7
            if total > record:
                record, record_step = total, step
                for factor in range(len(factors)):
                    scores[i, factor] = factors[factor].active
