"""A cover of one table under the uniform model: its description length, and how to refit it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from swarmlab.bits import BitMatrix, count
from swarmlab.factor.cover import Cover, assign, choose_columns, choose_rows
from swarmlab.factor.scoring import Scorer, Weights

NAT = 256  # weights are whole numbers, in 256ths of a nat
# Without a cap, a table with no stray ones would make a single 1 worth covering a 0 for.
_LARGEST_REWARD = 7.0


class Saved(NamedTuple):
    """Copies of some factors."""

    members: np.ndarray  # factors x columns
    scores: np.ndarray  # factors x words


class Search:
    """Factors in numbered slots, the weights that fit them, and their `cost` in nats."""

    def __init__(self, bits: BitMatrix) -> None:
        self.n_rows, n_columns = bits.shape
        ones, zeros = bits.T.ones, bits.T.zero_words()
        self.n_ones, self.n_zeros = count(ones), count(zeros)
        no_factors = np.zeros((n_columns, 0), bool), ones[:0].copy()
        counts = np.zeros((2, n_columns), np.int64)
        self.cover = Cover(ones, zeros, *no_factors, np.zeros_like(ones), *counts)
        self.sizes, self.uses = np.zeros((2, 0), np.int64)  # columns and rows, by slot
        self.ceiling = 0.5  # a column whose background would be denser needs a factor
        self._gains = np.zeros(64 * ones.shape[1], np.int32)
        self._lengths = _subset_lengths(self.n_rows), _subset_lengths(n_columns)
        self.measure()

    @property
    def n_factors(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @property
    def n_uncovered(self) -> int:
        return int((self.n_ones - self.cover.hits).sum())

    @property
    def n_wrong(self) -> int:
        return self.n_uncovered + int(self.cover.misses.sum())

    @property
    def components(self) -> NDArray[np.bool_]:
        return np.ascontiguousarray(self.cover.members.T)

    def factor_length(self, slots: int | np.ndarray) -> np.ndarray:
        """Nats to describe the rows and columns of these factors."""
        return self._lengths[0][self.uses[slots]] + self._lengths[1][self.sizes[slots]]

    def measure(self) -> float:
        """Refit the background rates and the weights, and return the description length."""
        hits, misses = self.cover.hits, self.cover.misses
        rate, mean, overfit = _background(self.n_ones - hits, self.n_zeros - misses)
        rate = np.minimum(rate, max(self.ceiling, min(mean, 0.95)))
        n_misses, off = int(misses.sum()), 1 - rate
        failure = min((n_misses + 0.5) / (((hits + misses) * off).sum() + 1), 0.99)
        log_rate = np.log(rate)
        log_ratio = np.log(1 - failure * off) - log_rate
        self.reward = (NAT * np.minimum(log_ratio, _LARGEST_REWARD)).astype(np.int32)
        self.penalty = int(-NAT * math.log(failure))
        # However rare a column is, it joins only a factor in whose rows it is common.
        least = min((1 - failure * (1 - mean)) ** 2, 0.5)
        self.joining_reward = int(min(self.penalty * (1 - least) / least, 100 * NAT))
        fit = (self.n_ones * log_rate + hits * log_ratio + self.n_zeros * np.log(off)).sum()
        factors = self.factor_length(self.sizes > 0).sum()
        self.cost = round(float(factors + overfit - n_misses * math.log(failure) - fit), 6)
        return self.cost

    def scorer(self) -> Scorer:
        """Scores rows by the same weights as this search uses."""
        hits, misses = self.cover.hits.sum(), self.cover.misses.sum()
        prior = np.rint(NAT * np.log((self.uses + 1) / (self.n_rows - self.uses + 1)))
        noise = float(misses / max(hits + misses, 1))
        weights = Weights(
            self.reward.astype(np.int64), self.penalty, prior.astype(np.int64), 8, noise
        )
        return Scorer(self.components, weights, np.arange(len(prior)))

    def assign(self, slot: int, members: np.ndarray, scores: np.ndarray | int) -> None:
        """Put a factor in a slot, in place of the one there."""
        self.cover.scores[slot] = scores
        assign(self.cover, slot, members)
        self.sizes[slot] = np.count_nonzero(members)
        self.uses[slot] = count(self.cover.scores[slot])

    def clear(self, slot: int) -> None:
        if self.sizes[slot] or self.uses[slot]:
            self.assign(slot, np.zeros(len(self.n_ones), bool), 0)

    def choose_rows(
        self, slot: int, *, new: bool = False, temperature: float = 1, noise: np.ndarray | int = 0
    ) -> float:
        """Give a factor the rows that gain by it, and return their gain in nats.

        A `new` factor has no prior yet, and may have wrong columns, so its zeros are forgiven more.
        With logistic `noise`, the rows are a Gibbs sample at this `temperature`.
        """
        prior = 0 if new else _log_odds(self.uses[slot], self.n_rows)
        penalty = int(min(self.penalty, NAT * math.log(2)) if new else self.penalty / temperature)
        reward = self.reward if temperature == 1 else (self.reward / temperature).astype(np.int32)
        self._gains[: self.n_rows] = prior + noise
        self.uses[slot], total = choose_rows(self.cover, slot, reward, penalty, self._gains)
        return (total - prior * int(self.uses[slot])) / NAT

    def choose_columns(
        self, slots: np.ndarray, temperature: float = 1, noise: np.ndarray | int = 0
    ) -> None:
        """Give these factors the columns that gain by them, or a sample as in `choose_rows`."""
        n_columns = len(self.n_ones)
        priors = np.empty((len(slots), n_columns), np.int32)
        priors.T[:] = [min(_log_odds(size, n_columns), 0) for size in self.sizes[slots].tolist()]
        priors += noise
        reward = (np.minimum(self.reward, self.joining_reward) / temperature).astype(np.int32)
        choose_columns(self.cover, slots, reward, int(self.penalty / temperature), priors)
        self.sizes[slots] = self.cover.members[:, slots].sum(axis=0)

    def refine(self, slots: np.ndarray | None = None, max_sweeps: int = 30) -> float:
        """Refit these factors or all until the cost stops falling; drop any that does not pay."""
        slots = np.arange(len(self.sizes)) if slots is None else slots
        self.measure()
        for sweep in range(max_sweeps):
            previous = self.cost
            self.choose_columns(slots)
            if sweep == 0:
                self.measure()  # columns that a deleted factor left bare may now be covered again
            for slot in slots.tolist():
                gain = self.choose_rows(slot) if self.sizes[slot] else 0
                if not self.sizes[slot] or (sweep > 0 and gain < self.factor_length(slot)):
                    self.clear(slot)
            if previous - self.measure() < 0.5 and sweep > 0:
                break
        return self.cost

    def rescore(self) -> np.ndarray:
        """Refit the rows and the rates but not the columns, and return each factor's gain."""
        gains = np.array([self.choose_rows(slot) for slot in range(len(self.sizes))])
        self.measure()
        return gains

    def make_room(self, n_empty: int) -> np.ndarray:
        """Keep the factors in order, follow them by exactly `n_empty` slots, and return those."""
        kept = np.flatnonzero(self.sizes)
        n_slots = len(kept) + n_empty

        def resized(array: np.ndarray) -> np.ndarray:
            result = np.zeros((n_slots, *array.shape[1:]), array.dtype)
            result[: len(kept)] = array[kept]
            return result

        members = np.ascontiguousarray(resized(self.cover.members.T).T)
        self.cover = self.cover._replace(members=members, scores=resized(self.cover.scores))
        self.sizes, self.uses = resized(self.sizes), resized(self.uses)
        return np.arange(len(kept), n_slots)

    def place(self, components: np.ndarray, scores: np.ndarray) -> None:
        """Add factors with their packed rows."""
        for slot, *factor in zip(self.make_room(len(scores)), components, scores, strict=True):
            self.assign(slot, *factor)
        self.measure()

    def add(self, components: np.ndarray) -> None:
        """Add factors by their columns, and give them rows."""
        for slot, members in zip(self.make_room(len(components)), components, strict=True):
            self.assign(slot, members, 0)
            self.choose_rows(slot, new=True)
        self.measure()

    def snapshot(self) -> Saved:
        """A copy of every slot."""
        return Saved(self.cover.members.T.copy(), self.cover.scores.copy())

    def restore(self, saved: Saved) -> None:
        """Go back to these factors."""
        for slot in range(len(self.sizes)):
            self.clear(slot)
        self.place(*saved)


def _log_odds(chosen: int, total: int) -> int:
    return int(NAT * math.log((chosen + 1) / (total - chosen + 1)))


def _subset_lengths(total: int) -> np.ndarray:
    """Nats to say that 0, 1, ... of `total` things are chosen, and then which."""
    log_factorials = gammaln(np.arange(1, total + 2))
    return math.lgamma(total + 2) - log_factorials - log_factorials[::-1]


def _background(ones: np.ndarray, zeros: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The columns' rates, shrunk by a beta prior from how much more they differ than chance.

    Also returns their mean, and the nats that a rate for each column saves by fitting chance.
    """
    cells = ones + zeros
    n_ones, n_cells, n_columns = int(ones.sum()), int(cells.sum()), len(ones)
    mean = (n_ones + 0.5) / (n_cells + 1)
    squares = float((ones * ones / np.maximum(cells, 1)).sum())
    chi_square = (squares - n_ones**2 / max(n_cells, 1)) / (mean * (1 - mean))
    strength = max(n_cells / max(chi_square - n_columns, 1e-3) - 1, 1.0)  # in cells
    own_weight = n_cells / max(n_cells + n_columns * strength, 1.0)
    rate = (ones + strength * mean) / (cells + strength)
    return rate, mean, n_columns * own_weight * (1 - own_weight / 2)
