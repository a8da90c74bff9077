"""The search for the shortest description of a table, with one probability for all loadings."""

import math
from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from swarmlab._utils.progress import progress_bar
from swarmlab.bits import BitMatrix
from swarmlab.factor.base import MAX_FACTORS
from swarmlab.factor.boolean.moves import affordable_moves, attempt, metropolis
from swarmlab.factor.nbfa.couplings import Network
from swarmlab.factor.search import NAT, Search

_MAX_ROUNDS = 12
_MAX_RECALLS = 4  # runs of the network in one round
_MIN_SAMPLES, _MAX_SAMPLES = 10, 120  # in one annealing
_HOTTEST = 2.5  # much hotter, and the factors dissolve
_NARROW = 500  # columns


class DescriptionSearch(Search):
    """The steps that propose, settle and delete factors by description length."""

    def __init__(self, bits: BitMatrix, rng: np.random.Generator) -> None:
        super().__init__(bits)
        self.rng = rng

    def vote(self, n_samples: int) -> None:
        """Keep the columns that a factor has in most of a run of Gibbs samples.

        In heavy noise the single best fit is biased: a wrong column attracts the rows that
        then confirm it.
        """
        start = self.snapshot()
        votes, drawn = self._sample(np.ones(n_samples))
        self.restore(start._replace(members=votes > drawn / 2))
        self.rescore()

    def anneal(self, n_samples: int) -> None:
        """Draw Gibbs samples while cooling, and keep the last if it refines to a better cover.

        In a nearly full table each 0 locks a wrong column and the rows that avoid it in place,
        in many factors at once. Heat loosens them all together.
        """
        cost, start = self.cost, self.snapshot()
        self._sample(np.geomspace(_HOTTEST, 1, n_samples))
        self.refine()
        if self.cost > cost:
            self.restore(start)

    def _sample(self, temperatures: np.ndarray) -> tuple[np.ndarray, int]:
        """Redraw every factor at each temperature, or just twice if that changes no column.

        Returns how often each factor had each column, and in how many samples.
        """
        cover, start = self.cover, self.components.copy()
        slots, votes = np.flatnonzero(self.sizes), np.zeros_like(start, np.uint8)
        # Logistic noise makes a gain positive with odds of exp(gain). Random stretches of one long
        # draw serve as well as fresh draws.
        n_draws = 2 * max(self.n_rows, len(cover.ones)) + 8192
        draws = self.rng.logistic(0, NAT, n_draws).astype(np.int32)
        by_row, by_column = (sliding_window_view(draws, n) for n in (self.n_rows, len(cover.ones)))
        for drawn, temperature in enumerate(temperatures, 1):
            starts = self.rng.integers(n_draws // 2, size=(2, len(slots)))
            for slot, first in zip(slots.tolist(), starts[0], strict=True):
                self.choose_rows(slot, temperature=temperature, noise=by_row[first])
            self.choose_columns(slots, temperature, by_column[starts[1]])
            votes += cover.members.T
            if drawn == 2 and np.array_equal(votes, 2 * start):
                break
        return votes, drawn

    def beats_independence(self) -> bool:
        """Whether any factor still pays when columns may be as dense as they like by themselves."""
        saved, ceiling, self.ceiling = self.snapshot(), self.ceiling, 1.0
        self.refine()
        self.prune()
        survivors = self.n_factors
        self.ceiling = ceiling
        self.restore(saved)
        return survivors > 0

    def propose(self, limit: int, lenient: bool) -> NDArray[np.bool_]:
        """Up to `limit` factors that the greedy network finds in the uncovered cells."""
        cover = self.cover
        n_columns = len(cover.ones)
        open_ones = self.n_ones - cover.hits
        open_zeros = self.n_zeros - cover.misses
        variation = open_ones * open_zeros / np.maximum(open_ones + open_zeros, 1)
        # The couplings take memory by the square of the columns, so only the most varied go in.
        n_neurons = int(np.clip(np.sqrt(self.n_rows * n_columns) / 2, 4096, 10_000))
        n_neurons = min(n_neurons, int(np.count_nonzero(variation)))
        if n_neurons < 4:
            return np.zeros((0, n_columns), bool)
        columns = np.sort(np.argsort(-variation, kind="stable")[:n_neurons])
        ones = cover.ones[columns] & ~cover.covered[columns]
        unknown = ~(ones | (cover.zeros[columns] & ~cover.covered[columns]))
        unknown[:, -1] &= np.uint64(2 ** ((self.n_rows - 1) % 64 + 1) - 1)
        max_size = min(max(200, n_neurons // 6), n_neurons // 2)
        network = Network(ones, unknown, self.n_rows, 2, max_size, self.rng)
        if lenient:
            network.drop_chance_tests()
        trials = network.search(greedy=True, patience=10)
        found = list(islice((t.active_at(t.accepted) for t in trials if t.accepted), limit))
        components = np.zeros((len(found), n_columns), bool)
        components[:, columns] = np.reshape(found, (-1, n_neurons))
        return components

    def grow(self, patience: int) -> None:
        """Start factors from uncovered ones, until `patience` in a row do not pay."""
        failures = 0
        # Each success shortens the description by a nat, and failures are counted.
        while failures < patience and self.n_factors < MAX_FACTORS and self.n_uncovered:
            if self.sizes.all():
                self.make_room(8)
            before = self.cost
            attempt(self, int(self.sizes.argmin()), 1, 1, before - 0.01, self.rng)
            failures = 0 if self.cost < before - 1 else failures + 1

    def prune(self) -> None:
        """Delete each factor that the others can stand in for.

        Only its neighbours are refitted, unless it is one of the few that earn far less than
        most: those may be patching holes in many others.
        """
        for slot in np.flatnonzero(self.sizes).tolist():
            attempt(self, slot, 1, 0, self.cost - 0.01, self.rng)
        while self.n_factors and any(map(self._do_without, self._weakest(3))):
            pass  # each turn shortens the description by a nat

    def _weakest(self, limit: int) -> np.ndarray:
        self.make_room(0)
        gains = self.rescore()
        worth = gains / self.factor_length(np.arange(len(gains)))
        return np.argsort(worth, kind="stable")[: min(limit, (worth < np.median(worth) / 2).sum())]

    def _do_without(self, slot: int) -> bool:
        before, saved = self.cost, self.snapshot()
        self.clear(slot)
        self.refine()
        if self.cost < before - 1:
            return True
        self.restore(saved)
        return False


def shortest_description(bits: BitMatrix, rng: np.random.Generator, effort: float) -> Search:
    """Propose, refine and select factors, in rounds, until the description stops shrinking."""
    search = DescriptionSearch(bits, rng)
    # More rows make a move dearer but the search no easier, so past some they stop counting.
    budget = effort * affordable_moves(min(bits.shape[0], 20_000), bits.n_columns) / 2
    n_draws = int(10 * budget)  # of a factor in one annealing; a draw is far cheaper than a move
    with progress_bar(None, "Finding factors", unit=" steps") as bar:
        for _ in range(_MAX_ROUNDS):
            for _ in range(_MAX_RECALLS):
                if not search.n_wrong or not _add_proposals(search, 200 + search.n_factors):
                    break
                bar.update()
            if not search.n_wrong:
                search.prune()
                break
            before = search.cost, search.n_factors
            # Where annealing helps at all, slower cooling helps more.
            n_draws = 0 if _anneals_in_vain(search, n_draws) else 2 * n_draws
            if bits.n_columns <= _NARROW:
                # Weak factors may pay only together, once each explains the others' background.
                _add_proposals(search, min(bits.n_columns // 2, 32), lenient=True)
            search.grow(patience=10)
            bar.update()
            budget -= _explore(search, budget)
            search.refine()
            search.prune()
            bar.set_postfix(factors=search.n_factors, refresh=False)
            bar.update()
            if not _progressed(search, *before):
                break
    if search.n_wrong:
        search.vote(n_samples=21)
        search.prune()
        if (search.n_ones > search.n_zeros).any() and not search.beats_independence():
            return DescriptionSearch(bits, rng)
    search.make_room(0)
    return search


def _progressed(search: DescriptionSearch, cost: float, n_factors: int) -> bool:
    """Whether the search has gained a factor, or a noticeable part of what one costs."""
    least = 1 if search.n_factors > n_factors else 1 + 0.03 * search.n_rows
    return search.cost < cost - least


def _add_proposals(search: DescriptionSearch, limit: int, *, lenient: bool = False) -> bool:
    """Add what the network finds, unless the description grows; say if that was progress."""
    cost, n_factors, saved = search.cost, search.n_factors, search.snapshot()
    found = search.propose(min(limit, MAX_FACTORS - n_factors), lenient)
    if len(found):
        search.add(found)
        search.rescore()
        search.refine()
        if search.cost > cost:
            search.restore(saved)
    return _progressed(search, cost, n_factors)


def _anneals_in_vain(search: DescriptionSearch, n_draws: int) -> bool:
    """Anneal the cover if `n_draws` give enough samples; say if that brought no progress."""
    cost, n_factors = search.cost, search.n_factors
    if not n_factors or n_draws < _MIN_SAMPLES * n_factors:
        return False
    search.anneal(min(n_draws // n_factors, _MAX_SAMPLES))
    return not _progressed(search, cost, n_factors)


def _explore(search: DescriptionSearch, budget: float) -> int:
    """Make random moves while a cell is wrong and they help, and return how many were made.

    The later the last success came, the longer the wait for the next.
    """
    made = last_success = 0
    batch = min(20 + 2 * search.n_factors, 100, math.ceil(budget / 10))
    while search.n_wrong and made < min(budget, batch + 3 * last_success):
        before = search.cost, search.n_factors
        search.make_room(min(2 + search.n_factors // 4, MAX_FACTORS - search.n_factors))
        metropolis(search, batch, 2.0, search.rng)
        made += batch
        if _progressed(search, *before):
            last_success = made
    return made
