"""The Hopfield-like network of Snášel et al.: learn a table, then recall its factors."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from swarmlab.bits import Words, cooccurrence, count, unpack
from swarmlab.factor.nbfa import recall

_RANDOM_SETS = 10
_FALSE_ALARM_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One trial of the recall. Each array has an entry for each activity level.

    Attributes
    ----------
    k : ndarray of int
        The number of active neurons.
    lyapunov : ndarray
        λ, the mean excitation of the active neurons (equation 11).
    threshold : ndarray
        T, the largest excitation of an inactive neuron.
    contrast : ndarray
        R = λ / (k - 1) - T / k, which jumps when a factor is complete.
    inner_steps : ndarray of int
        Updates made before the activity repeated itself.
    point_attractor : ndarray of bool
        False where the activity ended in a cycle of length two.
    candidate : int or None
        The `k` with the largest jump in R among those that beat chance.
    accepted : int or None
        `candidate` if it became a factor. With the paper's dynamics a candidate from a random
        start is only a hint: the next trial starts from a few of its neurons, and decides.
    """

    k: NDArray[np.int64] = field(repr=False)
    lyapunov: NDArray[np.float64] = field(repr=False)
    threshold: NDArray[np.float64] = field(repr=False)
    contrast: NDArray[np.float64] = field(repr=False)
    inner_steps: NDArray[np.int64] = field(repr=False)
    point_attractor: NDArray[np.bool_] = field(repr=False)
    candidate: int | None
    accepted: int | None
    _states: Words = field(repr=False)
    _n_neurons: int = field(repr=False)

    @property
    def active(self) -> NDArray[np.bool_]:
        """The active neurons, as levels x neurons."""
        return unpack(self._states, self._n_neurons)

    def active_at(self, k: int) -> NDArray[np.bool_]:
        """The active neurons at activity level `k`."""
        if not self.k[0] <= k <= self.k[-1]:
            raise ValueError(f"This trial ran from k={self.k[0]} to k={self.k[-1]}, not k={k}.")
        return unpack(self._states[k - self.k[0]][np.newaxis], self._n_neurons)[0]


class Network:
    """The couplings of equations 6 to 8, and the search for factors in them.

    Parameters
    ----------
    ones, unknown : ndarray of uint64
        The packed columns of the table. Cells in `unknown` count as their column's mean.
    n_rows : int
    min_size, max_size : int
        The sizes of factor to look for; `max_size` is below the number of columns.
    rng : Generator

    Attributes
    ----------
    pairs, bias : ndarray of int32
        The couplings are `(pairs[i, j] - bias[i] - bias[j]) / unit`.
    unit : float
    """

    def __init__(
        self,
        ones: Words,
        unknown: Words,
        n_rows: int,
        min_size: int,
        max_size: int,
        rng: np.random.Generator,
    ) -> None:
        self.n_neurons = n = len(ones)
        self.min_size = min_size
        self.max_size = max_size
        self.rng = rng

        n_known = n_rows - count(unknown)
        mean = count(ones) / np.maximum(n_known, 1)
        squares = n_known * mean * (1 - mean)
        # The largest scale at which no excitation overflows 32 bits, with room for unlearning.
        largest = max(squares.max(), n_rows * mean.max() ** 2 / max_size, 1)
        self.peak = 2**27 // int(max_size)
        self.unit = self.peak / largest
        self.pairs = pairs = _covariance(ones, unknown, n_rows, mean, self.unit)

        # Equations 6 to 8 amount to centring the covariance by rows and by columns.
        row_sums = pairs.sum(axis=1, dtype=np.int64)
        self.bias = bias = np.rint(row_sums / n - row_sums.sum() / (2 * n * n)).astype(np.int32)
        own = pairs.trace(dtype=np.int64)
        self._total = row_sums.sum() - own - 2 * (n - 1) * bias.sum(dtype=float)  # of the couplings
        np.fill_diagonal(pairs, 2 * bias)

        self._spread = self.unit * squares / np.sqrt(n_rows)
        self._levels = np.zeros(max_size + 1, recall.LEVEL)
        k = np.arange(1, max_size + 1)
        self._levels["log_choices"] = np.log(np.r_[1 / _FALSE_ALARM_RATE, (n + 1 - k) / k]).cumsum()
        draws = np.zeros((_RANDOM_SETS, max_size + 1))
        for draw in draws:
            recall.thresholds(pairs, bias, *self._activity(self._random(max_size)), draw)
        self._levels["random_excitation"] = draws.mean(axis=0) + 2 * draws.std(axis=0)

    def drop_chance_tests(self) -> None:
        """Accept any jump, for a caller who judges the factors in some other way."""
        self._levels[:] = 0

    def unlearn(self, members: np.ndarray, mean_coupling: float) -> bool:
        """Subtract `s v vᵀ`, with `v = f - r` for a factor `f` of a share `r` of the neurons.

        That raises the couplings between members and others, which may then pass for a factor,
        whose unlearning raises others still more. So it is done only if it lowers the sum of the
        squared couplings. Returns whether it was done.
        """
        pairs, bias, n, k = self.pairs, self.bias, self.n_neurons, len(members)
        r = k / n
        s = mean_coupling / ((1 - r) * (1 - r))
        rows = pairs[members]
        excitation = rows.sum(axis=0, dtype=np.int32) - k * bias - bias[members].sum()
        overlap = excitation[members].sum() - 2 * r * excitation.sum() + r * r * self._total  # vᵀJv
        diagonal = k * (1 - r)  # of v vᵀ, which is left out
        if 2 * overlap <= s * (diagonal * (diagonal - (1 - 3 * r + 3 * r * r))):
            return False
        pairs[members[:, np.newaxis], members] = rows[:, members] - round(s)
        bias[members] -= round(s * r)
        bias += round(s * r * r / 2)
        np.fill_diagonal(pairs, 2 * bias)
        self._total += s * diagonal
        return True

    def search(self, greedy: bool, patience: int) -> Iterator[Trajectory]:
        """Run trials, unlearning each factor found, until `patience` in a row find none.

        Each factor lowers the sum of the squared couplings, so they run out.
        """
        trials = self._greedy_trials() if greedy else self._random_trials()
        failures = 0
        for trial in trials:
            yield trial
            if trial.accepted:
                failures = 0
            elif not trial.candidate:
                failures += 1
            if failures == patience:
                return

    def _random_trials(self) -> Iterator[Trajectory]:
        """The paper's trials. Each candidate is checked by starting again from inside it."""
        while True:
            trial = self._recall(self._random(self.min_size - 1), greedy=False, decide=False)
            yield trial
            if trial.candidate:
                members = np.flatnonzero(trial.active_at(trial.candidate))
                start = self.rng.choice(members, self.min_size - 1, replace=False)
                yield self._recall(start, greedy=False, decide=True)

    def _greedy_trials(self) -> Iterator[Trajectory]:
        """Trials from single neurons, the most strongly coupled first."""
        shift = max(0, self.peak.bit_length() - 10)
        strengths = np.zeros(self.n_neurons, np.int64)
        neurons = np.arange(self.n_neurons)
        recall.coupling_strengths(self.pairs, self.bias, neurons, shift, strengths)
        while strengths[neuron := strengths.argmax()] > 0:
            trial = self._recall(np.array([neuron]), greedy=True, decide=True)
            yield trial
            if trial.accepted:
                neurons = np.flatnonzero(trial.active_at(trial.accepted) & (strengths > 0))
                recall.coupling_strengths(self.pairs, self.bias, neurons, shift, strengths)
            else:
                strengths[neuron] = 0

    def _recall(self, start: np.ndarray, *, greedy: bool, decide: bool) -> Trajectory:
        """Run one trial. If it is to `decide`, its candidate is a factor, and is unlearned."""
        levels, now = self._levels.copy(), self._activity(start)
        states = np.zeros((len(levels), (self.n_neurons + 63) // 64), np.uint64)
        network = self.pairs, self.bias, self._spread, self.unit, self.min_size
        if greedy:
            last, chosen = recall.greedy_trial(*network, *now, levels, states)
        else:
            last, before = self.max_size, self._activity(start)
            chosen = recall.synchronous_trial(*network, now, before, levels, states)
        if chosen and decide:
            members = np.flatnonzero(unpack(states[chosen : chosen + 1], self.n_neurons))
            chosen *= self.unlearn(members, levels["lyapunov"].item(chosen) / (chosen - 1))
        reached = slice(len(start), last + 1)
        return Trajectory(
            k=np.arange(reached.start, reached.stop),
            lyapunov=levels["lyapunov"][reached] / self.unit,
            threshold=levels["threshold"][reached] / self.unit,
            contrast=levels["contrast"][reached] / self.unit,
            inner_steps=levels["inner_steps"][reached].copy(),
            point_attractor=levels["point_attractor"][reached].copy(),
            candidate=chosen or None,
            accepted=chosen if chosen and decide else None,
            _states=states[reached].copy(),
            _n_neurons=self.n_neurons,
        )

    def _random(self, size: int) -> np.ndarray:
        return self.rng.choice(self.n_neurons, size, replace=False)

    def _activity(self, start: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The members, mask and excitation of a set whose first members are yet to be turned on."""
        members = np.zeros(self.max_size + 1, np.int64)
        members[: len(start)] = start
        return members, np.zeros(self.n_neurons, bool), np.zeros(self.n_neurons, np.int32)


def _covariance(
    ones: Words, unknown: Words, n_rows: int, mean: np.ndarray, unit: float
) -> NDArray[np.int32]:
    """`unit` times the sums of products of the centred columns, from counts of shared bits."""
    root = np.full(len(ones), np.sqrt(unit))
    filler = root * mean
    pairs = recall.rescale(cooccurrence(ones), root, root, filler * np.sqrt(n_rows))
    if unknown.any():
        zero = np.zeros(len(ones))
        pairs += recall.rescale(cooccurrence(ones, unknown), root, filler, zero)
        pairs += recall.rescale(cooccurrence(unknown, ones), filler, root, zero)
        pairs += recall.rescale(cooccurrence(unknown), filler, filler, zero)
    return pairs
