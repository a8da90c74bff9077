"""The search for few tiles that leave no cell wrong.

References
----------
Ene et al. (2008). Fast exact and heuristic methods for role minimization problems. SACMAT.
"""

import numpy as np

from swarmlab.bits import BitMatrix, count
from swarmlab.factor.boolean.tiles import drop_implied
from swarmlab.factor.boolean.tiling import (
    WORK,
    WORK_PER_CALL,
    Merged,
    Report,
    Tiles,
    Tiling,
    column_tiles,
    maximal,
    move_work,
)

_HOTTEST = 0.4
_MOVES_PER_ONE = 100  # so that a small table is done sooner
_MOST_ROUNDS = 30


def exact_tiles(bits: BitMatrix, rng: np.random.Generator, work: float, report: Report) -> Tiles:
    """Simplify the table in ways that keep its least number of tiles, and search what is left.

    If nothing is left, the number is the least possible.
    """
    rounds: list[tuple[Merged, Tiles]] = []
    while bits.ones.any() and len(rounds) < _MOST_ROUNDS:
        merged = Merged(bits)
        tiling = _unweighted(merged.bits, rng, report)
        tiling.lay_forced(work)
        rounds.append((merged, tiling.tiles))
        bits = _without_implied(_without_implied(tiling.uncovered(), work).T, work).T
        if count(bits.ones).sum() == count(merged.bits.ones).sum():
            break
    tiles = _search(bits, rng, work, report)
    for merged, forced in reversed(rounds):
        tiles = merged.expand(maximal(merged.bits, forced.join(tiles)))
    return tiles


def _unweighted(bits: BitMatrix, rng: np.random.Generator, report: Report) -> Tiling:
    weights = [np.ones(length, np.int64) for length in bits.shape]
    return Tiling(bits, weights, (1, max(bits.shape) + 1), rng, report)


def _without_implied(bits: BitMatrix, work: float) -> BitMatrix:
    """Make the ones missing that any largest tile on some other 1 of their column covers."""
    ones, zeros = bits.ones.copy(), bits.zero_words()
    per_row = len(ones) * (4 + ones.shape[1] // 2)
    step = max(1, WORK_PER_CALL // per_row)
    for first in range(0, len(ones), step) if per_row * len(ones) < work else ():
        drop_implied(ones, zeros, first, min(first + step, len(ones)))
    return BitMatrix(ones, ones | zeros, bits.n_columns)


def _search(bits: BitMatrix, rng: np.random.Generator, work: float, report: Report) -> Tiles:
    """Reduce a tile for each column, and a greedy tiling; then go on with the smaller."""
    if not bits.ones.any():
        return Tiles(bits.T.ones[:0], bits.ones[:0])
    tiling = _unweighted(bits, rng, report)
    n_moves = work / WORK * _MOVES_PER_ONE * int(count(bits.ones).sum())
    work = min(work, n_moves * move_work(*bits.shape, bits.n_columns))
    tiling.grow(2 * bits.n_columns, work / 4)
    found = [] if tiling.cost else [_reduce(tiling, rng, work / 3)]
    tiling.load(column_tiles(bits, np.arange(bits.n_columns)))
    found.append(_reduce(tiling, rng, work / 6))
    tiling.load(min(found, key=lambda tiles: len(tiles.rows)))
    return _reduce(tiling, rng, work / 2)


def _reduce(tiling: Tiling, rng: np.random.Generator, work: float) -> Tiles:
    """Drop a tile and anneal until no cell is wrong, again and again. Returns the last exact."""
    tiling.refit()
    best, until = tiling.tiles, tiling.spent + work
    cycle = 20 * len(tiling) * move_work(*tiling.bits.shape, len(tiling))
    while len(best.rows) > 1 and (not tiling.cost or tiling.spent < until):
        if tiling.cost:  # either some work is spent
            tiling.anneal(_HOTTEST, min(cycle, until - tiling.spent), int(rng.integers(1, 3)), 2)
        else:  # or a tile goes
            tiling.drop_weakest()
        if not tiling.cost:
            best = tiling.tiles
    return best
