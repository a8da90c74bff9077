"""The Boolean pipeline: propose factors, refine them, and select their number."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from swarmlab.bits import BitMatrix, cooccurrence, count
from swarmlab.factor import cover as kernels
from swarmlab.factor import moves
from swarmlab.factor.cover import NAT, Cover
from swarmlab.factor.moves import Saved, Workspace
from swarmlab.factor.network import Network
from swarmlab.factor.scoring import Scorer, Weights

MAX_FACTORS = 1000
_MAX_SWEEPS = 30
_HOTTEST = 2.5  # much hotter, and the factors dissolve


class Search:
    """A cover of one table, and the steps that improve it."""

    def __init__(self, bits: BitMatrix, rng: np.random.Generator, likelihood: bool = True) -> None:
        self.rng = rng
        n_rows, n_columns = bits.shape
        ones = bits.T.ones
        zeros = bits.T.observed_words() ^ ones
        n_words = ones.shape[1]
        self.cover = Cover(
            n_rows=n_rows,
            likelihood=likelihood,
            sampling=False,
            ceiling=0.5,
            ones=ones,
            zeros=zeros,
            n_ones=count(ones),
            n_zeros=count(zeros),
            members=np.zeros((n_columns, 0), bool),
            scores=np.zeros((0, n_words), np.uint64),
            sizes=np.zeros(0, np.int64),
            uses=np.zeros(0, np.int64),
            covered=np.zeros_like(ones),
            hits=np.zeros(n_columns, np.int64),
            misses=np.zeros(n_columns, np.int64),
            reward=np.full(n_columns, NAT, np.int32),
            penalty=np.full(2, NAT, np.int32),
            gains=np.zeros(64 * n_words, np.int32),
            priors=np.zeros(0, np.int64),
            seed=rng.integers(2**64, size=1, dtype=np.uint64),
            ties=np.zeros(1, np.uint64),
        )
        self.cost = kernels.measure(self.cover)

    @property
    def n_factors(self) -> int:
        return int(np.count_nonzero(self.cover.sizes))

    @property
    def n_uncovered(self) -> int:
        return int((self.cover.n_ones - self.cover.hits).sum())

    @property
    def exact(self) -> bool:
        return not (self.n_uncovered or self.cover.misses.any())

    @property
    def components(self) -> NDArray[np.bool_]:
        return np.ascontiguousarray(self.cover.members.T)

    def scorer(self) -> Scorer:
        """Scores rows by the same weights as this search uses."""
        cover = self.cover
        odds = (cover.uses + 1) / (cover.n_rows - cover.uses + 1)
        prior = np.rint(NAT * np.log(odds)).astype(np.int64)
        reward, penalty, patience = cover.reward.astype(np.int64), int(cover.penalty[0]), 8
        noise = cover.misses.sum() / max((cover.hits + cover.misses).sum(), 1)
        if not cover.likelihood:
            # The priors only break ties: together they weigh less than one cell.
            prior = np.minimum(prior, -1)
            penalty = 1 - int(prior.sum())
            reward, patience, noise = np.full_like(reward, penalty), 30, 0.0
        weights = Weights(reward, penalty, prior, patience, float(noise))
        return Scorer(self.components, weights, np.arange(len(prior)))

    def own_cells(self) -> tuple[np.ndarray, np.ndarray]:
        """How many ones and how many zeros each factor covers."""
        cover = self.cover
        pairs = list(zip(cover.members.T, cover.scores, strict=True))
        ones = [count(cover.ones[members] & rows).sum() for members, rows in pairs]
        zeros = [count(cover.zeros[members] & rows).sum() for members, rows in pairs]
        return np.array(ones), np.array(zeros)

    def greedy_order(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Take the factor that covers most new ones, again and again.

        Returns the order, and how many ones and zeros each was the first to cover.
        """
        ones, scores, components = self.cover.ones, self.cover.scores, self.components
        uncovered = ones | self.cover.zeros
        offers = self.own_cells()[0]
        order, hits, misses = np.zeros((3, len(components)), np.intp)
        for place in range(len(components)):
            order[place] = best = offers.argmax()
            columns = np.flatnonzero(components[best])
            cells = uncovered[columns] & scores[best]
            uncovered[columns] ^= cells
            hits[place] = offers[best]
            misses[place] = count(cells).sum() - offers[best]
            shared = components[:, columns]
            rivals = np.flatnonzero(shared.any(axis=1))
            taken = cooccurrence(scores[rivals], cells & ones[columns])
            offers[rivals] -= (taken * shared[rivals]).sum(axis=1)
            offers[best] = -1
        return order, hits, misses

    def make_room(self, n_empty: int) -> np.ndarray:
        """Keep the factors in order, follow them by exactly `n_empty` slots, and return those."""
        cover = self.cover
        kept = np.flatnonzero(cover.sizes)
        n_slots = len(kept) + n_empty

        def resized(array: np.ndarray) -> np.ndarray:
            result = np.zeros((n_slots, *array.shape[1:]), array.dtype)
            result[: len(kept)] = array[kept]
            return result

        self.cover = cover._replace(
            members=np.ascontiguousarray(resized(cover.members.T).T),
            scores=resized(cover.scores),
            sizes=resized(cover.sizes),
            uses=resized(cover.uses),
            priors=resized(cover.priors),
        )
        return np.arange(len(kept), n_slots)

    def place(self, components: np.ndarray, scores: np.ndarray) -> None:
        """Add factors with their packed rows."""
        for slot, members, rows in zip(
            self.make_room(len(scores)), components, scores, strict=True
        ):
            kernels.assign(self.cover, slot, members, rows)
        self.cost = kernels.measure(self.cover)

    def add(self, components: np.ndarray) -> None:
        """Add factors by their columns, and give them rows."""
        slots = self.make_room(len(components))
        no_rows = np.zeros(self.cover.scores.shape[1], np.uint64)
        for slot, members in zip(slots, components, strict=True):
            kernels.assign(self.cover, slot, members, no_rows)
            kernels.choose_rows(self.cover, slot, True)
        self.cost = kernels.measure(self.cover)

    def rescore(self) -> np.ndarray:
        """Refit the rows and the rates but not the columns, and return each factor's gain."""
        slots = range(len(self.cover.sizes))
        gains = np.array([kernels.choose_rows(self.cover, slot, False) for slot in slots])
        self.cost = kernels.measure(self.cover)
        return gains

    def refine(self) -> None:
        """Refit every factor."""
        self.cost = kernels.descend(self.cover, np.arange(len(self.cover.sizes)), _MAX_SWEEPS)

    def vote(self, n_samples: int) -> None:
        """Keep the columns that a factor has in most of a run of Gibbs samples.

        In heavy noise the single best fit is biased: a wrong column attracts the rows that
        then confirm it.
        """
        start = self.snapshot()
        votes, drawn = self._sample(np.ones(n_samples))
        self.restore(start._replace(members=votes > drawn / 2))
        self.rescore()

    def melt(self, n_samples: int) -> None:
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
        cover, start = self.cover, self.cover.members.T.copy()
        slots = np.flatnonzero(cover.sizes)
        votes = np.zeros_like(start, np.uint8)
        for drawn, temperature in enumerate(temperatures, 1):
            sampler = cover._replace(
                sampling=True,
                reward=(cover.reward / temperature).astype(np.int32),
                penalty=(cover.penalty / temperature).astype(np.int32),
            )
            for slot in slots:
                kernels.choose_rows(sampler, slot, False)
            kernels.choose_columns(sampler, slots)
            votes += cover.members.T
            if drawn == 2 and np.array_equal(votes, 2 * start):
                break
        return votes, drawn

    def beats_independence(self) -> bool:
        """Whether any factor still pays when columns may be as dense as they like by themselves."""
        saved, ceiling = self.snapshot(), self.cover.ceiling
        self.cover = self.cover._replace(ceiling=1.0)
        self.refine()
        self.prune()
        survivors = self.n_factors
        self.cover = self.cover._replace(ceiling=ceiling)
        self.restore(saved)
        return survivors > 0

    def propose(self, limit: int, lenient: bool) -> NDArray[np.bool_]:
        """Up to `limit` factors that the greedy network finds in the uncovered cells."""
        cover = self.cover
        n_columns = len(cover.ones)
        open_ones = cover.n_ones - cover.hits
        open_zeros = cover.n_zeros - cover.misses
        variation = open_ones * open_zeros / np.maximum(open_ones + open_zeros, 1)
        # The couplings take memory by the square of the columns, so only the liveliest go in.
        n_neurons = int(np.clip(np.sqrt(cover.n_rows * n_columns) / 2, 4096, 10_000))
        n_neurons = min(n_neurons, int(np.count_nonzero(variation)))
        if n_neurons < 4:
            return np.zeros((0, n_columns), bool)
        columns = np.sort(np.argsort(-variation, kind="stable")[:n_neurons])
        ones = cover.ones[columns] & ~cover.covered[columns]
        unknown = ~(ones | (cover.zeros[columns] & ~cover.covered[columns]))
        unknown[:, -1] &= np.uint64(2 ** ((cover.n_rows - 1) % 64 + 1) - 1)
        max_size = min(max(200, n_neurons // 6), n_neurons // 2)
        network = Network(ones, unknown, cover.n_rows, 2, max_size, self.rng)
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
        while failures < patience and self.n_factors < MAX_FACTORS and self.n_uncovered:
            if self.cover.sizes.all():
                self.make_room(8)
            before = self.cost
            self.try_slots([int(self.cover.sizes.argmin())], n_started=1)
            failures = 0 if self.cost < before - 1 else failures + 1

    def prune(self) -> None:
        """Delete each factor that the others can stand in for.

        Only its neighbours are refitted, unless it is one of the few that earn far less than
        most: those may be patching holes in many others.
        """
        self.try_slots(np.flatnonzero(self.cover.sizes), n_started=0)
        while self.n_factors and any(map(self._do_without, self._weakest(3))):
            pass

    def _weakest(self, limit: int) -> np.ndarray:
        self.make_room(0)
        gains = self.rescore()
        worth = gains / [kernels.factor_length(self.cover, slot) for slot in range(len(gains))]
        return np.argsort(worth, kind="stable")[: min(limit, (worth < np.median(worth) / 2).sum())]

    def _do_without(self, slot: int) -> bool:
        before, saved = self.cost, self.snapshot()
        kernels.clear(self.cover, slot)
        self.refine()
        if self.cost < before - 1:
            return True
        self.restore(saved)
        return False

    def try_slots(self, slots: Iterable[int], n_started: int) -> None:
        """Delete or replace the factor in each slot, wherever that lowers the cost."""
        work = self._workspace()
        for slot in slots:
            self.cost = moves.attempt(self.cover, slot, 1, n_started, self.cost - 0.01, work)

    def wander(self, temperatures: Iterable[float], n_moves: int) -> None:
        """Make `n_moves` random moves at each temperature, and end on the best cover seen."""
        best, work = self.snapshot(), self._workspace()
        lowest = self.cost
        restless = self.cover._replace(sampling=not self.cover.likelihood, ties=np.zeros(1, "u8"))
        for temperature in temperatures:
            lowest = moves.wander(restless, n_moves, temperature, best, lowest, work)
        self.restore(best)

    def snapshot(self) -> Saved:
        """A copy of every slot."""
        cover = self.cover
        return Saved(np.arange(len(cover.sizes)), cover.members.T.copy(), cover.scores.copy())

    def restore(self, saved: Saved) -> None:
        """Go back to these factors."""
        for slot in range(len(self.cover.sizes)):
            kernels.clear(self.cover, slot)
        self.place(saved.members, saved.scores)

    def _workspace(self) -> Workspace:
        n_columns, n_words = self.cover.ones.shape
        group = 5 if self.cover.likelihood else 10
        members = np.zeros((group + 1, n_columns), bool)
        scores = np.zeros((group + 1, n_words), np.uint64)
        undo = Saved(np.zeros(group, np.int64), members[1:], scores[1:])
        return Workspace(
            undo, members[0], scores[0], np.zeros(len(self.cover.sizes)), np.zeros(1, np.int64)
        )
