"""A table without repeated or empty lines, a set of tiles on it, and the steps that change them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from swarmlab.bits import BitMatrix, Words, count, pack, unpack
from swarmlab.factor.boolean import tiles as kernels
from swarmlab.factor.boolean.tiles import ALL, N_NEIGHBOURS, Rules, Side, Slots

WORK = 2e9  # of a search at effort 1, roughly in words read
WORK_PER_CALL = 10**8  # between two calls of a kernel, Ctrl-C is answered
_COOLING = 1, 0.7, 0.5, 0.35, 0.25, 0.15, 0.1, 0.05
_MOST_REPLACED = 3
_N_TRIES = 8

Report = Callable[[], object]


def move_work(n_rows: int, n_columns: int, k: int) -> int:
    """Roughly the work of one move: it fits some tiles, and each fit reads the table."""
    return 10 * (n_rows * n_columns // 32 + 8 * (n_rows + n_columns) + 20 * k + 1000)


class Tiles(NamedTuple):
    """The packed rows and the packed columns of each tile."""

    rows: Words
    columns: Words

    def take(self, slots: np.ndarray) -> "Tiles":
        return Tiles(self.rows[slots], self.columns[slots])

    def join(self, other: "Tiles") -> "Tiles":
        return Tiles(*map(np.vstack, zip(self, other, strict=True)))


class Merged:
    """One line for each set of equal lines that hold a 1, turned so that columns are the fewer."""

    def __init__(self, bits: BitMatrix) -> None:
        (rows, row_places), (columns, column_places) = _distinct(bits), _distinct(bits.T)
        self.bits = bits.take(columns).T.take(rows).T
        self._places = row_places, column_places
        self._turn = -1 if len(rows) < len(columns) else 1
        self.bits = self.bits.T if self._turn < 0 else self.bits
        self.weights = [np.bincount(places[places >= 0]) for places in self._places[:: self._turn]]

    def expand(self, tiles: Tiles) -> Tiles:
        """The same tiles on the table that was merged."""
        pairs = zip(tiles[:: self._turn], self._places, strict=True)
        return Tiles(*(BitMatrix(words, None, at.max() + 1).take(at).ones for words, at in pairs))


def _distinct(bits: BitMatrix) -> tuple[np.ndarray, np.ndarray]:
    """The first of each kind of row, commonest first, and each row's place among them or -1."""
    held = np.flatnonzero(bits.ones.any(axis=1))
    cells = (bits.ones if bits.observed is None else np.hstack([bits.ones, bits.observed]))[held]
    keys = cells.view(f"V{cells[0].nbytes}").ravel()
    _, first, kinds, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((first, -counts))
    places = np.full(len(bits.ones), -1)
    places[held] = order.argsort()[kinds]
    return held[first[order]], places


def column_tiles(bits: BitMatrix, columns: np.ndarray) -> Tiles:
    """A tile on the ones of each of these columns."""
    return Tiles(bits.T.ones[columns], pack(columns[:, np.newaxis] == np.arange(bits.n_columns)))


def maximal(bits: BitMatrix, tiles: Tiles) -> Tiles:
    """Add to each tile the rows, and then the columns, that bring it no 0."""
    rows = tiles.rows | _free_of_zeros(bits.T, tiles.columns)
    return Tiles(rows, tiles.columns | _free_of_zeros(bits, rows))


def _free_of_zeros(bits: BitMatrix, rows: Words) -> Words:
    """For each packed set of rows, the columns in which none of them has a 0."""
    zeros = bits.zero_words()
    columns = pack(np.ones((1, bits.n_columns), bool)).repeat(len(rows), axis=0)
    for words, members in zip(columns, unpack(rows, len(zeros)), strict=True):
        words ^= np.bitwise_or.reduce(zeros[members], axis=0)
    return columns


def _side(bits: BitMatrix, weights: np.ndarray) -> Side:
    ones, zeros = bits.ones.T.copy(), bits.zero_words().T.copy()
    powers = 1 << np.arange(int(weights.max()).bit_length())
    masks = pack(weights & powers[:, np.newaxis] > 0)
    digit, word = masks.nonzero()
    digits = np.array([word, masks[digit, word], powers[digit]], np.uint64).T.copy()
    padded = np.pad(weights, (0, -len(weights) % 64))
    return Side(ones, zeros, np.zeros_like(ones), padded, digits, masks[:0], padded.copy())


class Tiling:
    """Tiles in numbered slots, and the `cost` of the cells that they leave wrong.

    Parameters
    ----------
    bits : BitMatrix
    weights : two arrays of int
        How often each row and each column counts.
    costs : two ints
        Of a missed 1 and of a false 1.
    rng : Generator
    report : callable
        Is called after each step.
    """

    def __init__(
        self,
        bits: BitMatrix,
        weights: list[np.ndarray],
        costs: tuple[int, int],
        rng: np.random.Generator,
        report: Report,
    ) -> None:
        self.bits, self.rules, self._report = bits, Rules(*costs, n_padded=2), report
        self._sides = _side(bits, weights[0]), _side(bits.T, weights[1])
        self._counters = np.recarray(1, [("random", np.uint64), ("spent", np.int64)])[0]
        self._counters.random, self._counters.spent = rng.integers(2**64, dtype=np.uint64), 0
        self.load(self._blank(0))

    def __len__(self) -> int:
        return len(self._slots.values)

    @property
    def spent(self) -> int:
        """The work done so far."""
        return int(self._counters.spent)

    @property
    def tiles(self) -> Tiles:
        """A copy of the tiles."""
        return Tiles(*(side.tiles.copy() for side in self._sides))

    def uncovered(self) -> BitMatrix:
        """The table with its covered cells missing."""
        bare = np.ascontiguousarray(~self._sides[0].covered.T)
        return BitMatrix(
            self.bits.ones & bare, self.bits.observed_words() & bare, self.bits.shape[1]
        )

    def load(self, tiles: Tiles) -> None:
        """Replace all tiles by these."""
        self._hold(tiles, np.zeros(len(tiles.rows), np.int64))
        rows, columns = self._sides
        rows.covered[:], columns.covered[:] = 0, 0
        for slot in range(len(self)):
            self._counters.spent += kernels.mark(self._sides, slot, slot, ALL)
        self.cost = 0
        for word, mask, value in columns.digits:
            missed = np.bitwise_count(mask & rows.ones[word] & ~rows.covered[word])
            false = np.bitwise_count(mask & rows.zeros[word] & rows.covered[word])
            weights = int(value) * rows.weights[: len(missed)]
            self.cost += self.rules.missed * int(missed @ weights)
            self.cost += self.rules.false * int(false @ weights)

    def refit(self, slots: Iterable[int] | None = None) -> None:
        """Choose the rows and columns of these tiles, or of all, afresh."""
        for slot in range(len(self)) if slots is None else slots:
            self.cost -= kernels.fit(self._sides, self._slots, self.rules, slot, False)

    def resize(self, k: int, work: float) -> None:
        """Drop or add tiles until there are `k`, or fewer that leave no cell wrong.

        Once dropping has taken this much work, the weakest that remain go all at once.
        """
        until = self.spent + work
        self.refit(slot for slot in range(len(self)) if slot < k or self.spent < until)
        while len(self) > k and self.spent < until:
            self.drop_weakest()
        if len(self) > k:
            self.load(self.tiles.take(np.argsort(-self._slots.values, kind="stable")[:k]))
        self.grow(k)

    def grow(self, k: int, work: float = np.inf) -> None:
        """Add the best of some new tiles, again and again, until there are `k` or none is wrong."""
        first, until = len(self), self.spent + work
        self._hold(self.tiles.join(self._blank(k - first)), np.resize(self._slots.values, k))
        rows, columns = (side.tiles for side in self._sides)
        for slot in range(first, k):
            if not self.cost or self.spent > until:
                return self._keep(np.arange(slot))
            tries = []
            for _ in range(_N_TRIES):
                gain = kernels.fit(self._sides, self._slots, self.rules, slot, True)
                tries.append((gain, rows[slot].copy(), columns[slot].copy()))
                kernels.remove(self._sides, self._slots, self.rules, slot)
            gain, rows[slot], columns[slot] = max(tries, key=lambda tile: tile[0])
            kernels.mark(self._sides, slot, slot, ALL)
            self.cost -= gain
            self._slots.values[slot] = gain
            self._report()

    def drop_weakest(self) -> None:
        """Remove the tile that earns least, and refit those most like it."""
        values, likeness = self._slots.values, self._slots.likeness
        for _ in range(5):  # a value may have risen since it was noted
            slot = int(values.argmin())
            noted = values[slot]
            self.refit([slot])
            if values[slot] <= noted:
                break
        likeness[:] = 0
        kernels.compare(self._sides, self._slots, slot)
        loss = kernels.remove(self._sides, self._slots, self.rules, slot)
        self.cost += loss
        neighbours = np.argsort(-np.delete(likeness, slot), kind="stable")[:N_NEIGHBOURS]
        self._keep(np.delete(np.arange(len(self)), slot))
        if loss:
            self.refit(neighbours.tolist() * 2)
        self._report()

    def lay_forced(self, work: float) -> None:
        """Start afresh with the tiles that a smallest exact tiling can be shown to have."""
        n_rows, n_columns = self.bits.shape
        self.load(self._blank(n_columns + 1))  # a tile for each column is exact
        barred = np.zeros(self.bits.ones.shape[1], np.uint64)
        per_pass = int(count(self.bits.ones).sum()) * 20 * (len(barred) + 4)
        step = max(1, n_rows * WORK_PER_CALL // per_pass)
        n_laid = 0
        for _ in range(int(work / per_pass)):
            before = n_laid
            for first in range(0, n_rows, step):
                stop = min(first + step, n_rows)
                n_laid = kernels.lay_forced(self._sides, first, stop, n_laid, barred)
            if n_laid == before:
                break
        self.load(self.tiles.take(np.arange(n_laid)))

    def anneal(self, hottest: float, work: float, n_padded: int, most_replaced: int) -> None:
        """Cool once, spending this much work, and end on the best tiling seen."""
        self.rules = self.rules._replace(n_padded=n_padded)
        temperatures = hottest * np.array(_COOLING)
        self.refit()
        kept, kept_values, best = tuple(self.tiles), self._slots.values.copy(), tuple(self.tiles)
        lowest, until = self.cost, self.spent
        n_calls = int(work / len(temperatures) / WORK_PER_CALL) + 1
        step = int(work / len(temperatures) / n_calls) + 1
        for temperature in np.repeat(temperatures, n_calls).tolist():
            until += step
            self.cost, lowest = kernels.metropolis(
                self._sides, self._slots, self.rules, kept, kept_values, best,
                self.cost, lowest, temperature, most_replaced, until,
            )  # fmt: skip
            self._report()
        if lowest < self.cost:
            self.load(Tiles(*best))
            self.refit()

    def trim(self) -> None:
        """Take from each tile the lines that gain it nothing."""
        self.rules = self.rules._replace(n_padded=0)
        self.refit()

    def _blank(self, k: int) -> Tiles:
        return Tiles(*(np.zeros((k, len(side.weights) // 64), np.uint64) for side in self._sides))

    def _keep(self, slots: np.ndarray) -> None:
        self._hold(self.tiles.take(slots), self._slots.values[slots])

    def _hold(self, tiles: Tiles, values: np.ndarray) -> None:
        rows, columns = self._sides
        self._sides = rows._replace(tiles=tiles[0].copy()), columns._replace(tiles=tiles[1].copy())
        group = np.zeros(_MOST_REPLACED + N_NEIGHBOURS, np.int64)
        self._slots = Slots(values, np.zeros_like(values), group, self._counters)
