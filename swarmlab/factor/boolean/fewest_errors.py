"""The search for a given number of factors with the fewest wrong cells."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmlab._utils.progress import progress_bar
from swarmlab.bits import BitMatrix, Words, cooccurrence, count, pack, transpose, unpack
from swarmlab.factor.base import boolean_product
from swarmlab.factor.boolean.description import shortest_description
from swarmlab.factor.boolean.exact import exact_tiles
from swarmlab.factor.boolean.tiling import (
    WORK,
    Merged,
    Report,
    Tiles,
    Tiling,
    column_tiles,
    maximal,
    move_work,
)
from swarmlab.factor.scoring import Scorer, Weights


class _Style(NamedTuple):
    """How one turn of the search goes."""

    temperature: float  # at the start, as a share of the cost for each tile
    n_padded: int
    most_replaced: int
    n_retilings: int = 0


# Each gained on some tables where the others had stalled.
_STYLES = _Style(0.1, 2, 2), _Style(0, 1, 1, n_retilings=4), _Style(0.3, 2, 1), _Style(0.6, 1, 3)
_LEAST_TURNS, _MOST_TURNS = 5, 60
_NOTABLE_GAIN = 0.004  # the share of the cost that a gain must be to prolong the search
_MOST_KNOWN = 500


@dataclass(frozen=True, eq=False)
class KnownSetsScorer(Scorer):
    """Also offers each row the `known` sets of factors, which tabu search missed in the fit."""

    known: NDArray[np.bool_]

    def __call__(self, bits: BitMatrix) -> NDArray[np.bool_]:
        scores = Scorer(self.components, self.weights, np.arange(len(self.components)))(bits)
        if len(self.known):
            lowest = self.costs(bits, boolean_product(scores, self.components))
            for factors, union in zip(
                self.known, boolean_product(self.known, self.components), strict=True
            ):
                costs = self.costs(bits, union)
                scores[costs < lowest] = factors
                lowest = np.minimum(lowest, costs)
        return scores.take(self.order, axis=1)

    def costs(self, bits: BitMatrix, covered: Words) -> NDArray[np.int64]:
        """Of each row's wrong cells."""
        n_missed, n_false = count(bits.ones & ~covered), count(bits.zero_words() & covered)
        return self.weights.reward[0] * n_missed + self.weights.penalty * n_false


def fewest_errors(
    bits: BitMatrix, k: int | None, rng: np.random.Generator, effort: float, false_one_cost: float
) -> Scorer:
    """Find `k` factors whose wrong cells cost least; with None, few that leave none wrong."""
    costs = _whole_costs(math.inf if k is None else false_one_cost, max(bits.shape))
    with progress_bar(None, "Reducing errors", unit=" steps") as bar:
        if k is None or not bits.ones.any():
            tiles = exact_tiles(bits, rng, effort * WORK, bar.update)
        else:
            merged = Merged(bits)
            tiles = merged.expand(_search(merged, k, costs, rng, effort, bar.update))
    return _scorer(bits, tiles, k, costs)


def _whole_costs(false_one_cost: float, longest_line: int) -> tuple[int, int]:
    """Of a missed 1 and a false 1. One that costs more than a whole line earns is never taken."""
    ratio = Fraction(float(min(false_one_cost, longest_line + 1))).limit_denominator(1000)
    return ratio.denominator, ratio.numerator


def _search(
    merged: Merged,
    k: int,
    costs: tuple[int, int],
    rng: np.random.Generator,
    effort: float,
    report: Report,
) -> Tiles:
    """Improve the best start in turns. A style that gains has more, and so has the search."""
    per_move = move_work(*merged.bits.shape, k)
    work = effort * min(max(WORK, 8 * k * per_move), 2000 * max(k, 5) * per_move) / 10  # of a turn
    n_affordable = k + int(2 * work / per_move)  # tiles in a start
    tiling = Tiling(merged.bits, merged.weights, costs, rng, report)
    lowest, best = math.inf, tiling.tiles
    is_small = merged.bits.n_columns <= n_affordable

    def starts() -> Iterator[Tiles]:
        bits = merged.bits
        if is_small:
            yield exact_tiles(bits, rng, work, report)
        else:  # moves are too dear to find factors in heavy noise, as the probability model does
            described = shortest_description(bits, rng, effort / 4)
            yield Tiles(described.cover.scores, pack(described.components))
        fullest = np.argsort(-count(bits.T.ones) * merged.weights[1], kind="stable")
        yield column_tiles(bits, np.sort(fullest[:n_affordable]))
        yield column_tiles(bits, fullest[:0])

    for start in starts():
        tiling.load(start)
        tiling.resize(k, 4 * work)
        _anneal(tiling, _STYLES[0], work / 2)
        if tiling.cost < lowest:
            lowest, best = tiling.cost, tiling.tiles
        if not lowest:
            break

    can_retile = 4 * merged.bits.n_columns <= n_affordable
    styles = [style for style in _STYLES if can_retile or not style.n_retilings]
    turns, gains = np.ones((2, len(styles)))
    n_turns = _LEAST_TURNS
    for turn in range(_MOST_TURNS):
        if turn >= n_turns or not lowest:
            break
        choice = (turns / gains**2).argmin()
        turns[choice] += 1
        style = styles[choice]
        tiling.load(best)
        for _ in range(style.n_retilings or 1):
            if style.n_retilings:
                _retile(tiling, k, rng, work / 8, report)
            _anneal(tiling, style, work / (style.n_retilings or 1))
            if tiling.cost < lowest:
                gains[choice] += 1
            if tiling.cost < (1 - _NOTABLE_GAIN) * lowest:
                n_turns = _LEAST_TURNS + 5 * turn
            if tiling.cost <= lowest:
                lowest, best = tiling.cost, tiling.tiles
    tiling.load(best)
    tiling.trim()
    return maximal(merged.bits, tiling.tiles)


def _anneal(tiling: Tiling, style: _Style, work: float) -> None:
    cheapest_cell = min(tiling.rules.missed, tiling.rules.false)
    hottest = style.temperature * max(tiling.cost / len(tiling), 4 * cheapest_cell)
    tiling.anneal(hottest, work, style.n_padded, style.most_replaced)


def _retile(tiling: Tiling, k: int, rng: np.random.Generator, work: float, report: Report) -> None:
    """Tile the covered ones afresh. That changes many tiles at once, and may free some."""
    bits, bare = tiling.bits, tiling.uncovered()
    ones, zeros = bits.ones ^ bare.ones, bare.zero_words()
    tiles = exact_tiles(BitMatrix(ones, ones | zeros, bits.n_columns), rng, work, report)
    if len(tiles.rows) <= k + 3:  # a little worse is worth the change
        tiling.load(tiles)
        tiling.resize(k, math.inf)


def _scorer(bits: BitMatrix, tiles: Tiles, k: int | None, costs: tuple[int, int]) -> Scorer:
    """The scorer of these tiles. A factor that no row takes becomes one of the worst rows."""
    n_rows, n_columns = bits.shape
    n_spare = 0 if k is None else k - len(tiles.rows)
    components = unpack(tiles.columns, n_columns) & (cooccurrence(tiles.rows, bits.T.ones) > 0)
    components = np.pad(components, ((0, n_spare), (0, 0)))
    uses = np.pad(count(tiles.rows), (0, n_spare))
    # The priors only break ties: together they weigh less than one cell.
    prior = np.minimum(np.rint(256 * np.log((uses + 1) / (n_rows - uses + 1))), -1).astype(int)
    cell = 1 - int(prior.sum())
    weights = Weights(np.full(n_columns, cell * costs[0]), cell * costs[1], prior, 30, 0.0)
    laid = unpack(transpose(np.pad(tiles.rows, ((0, n_spare), (0, 0))), n_rows), len(components))
    scorer = KnownSetsScorer(components, weights, np.arange(len(components)), laid[:0])
    scores = scorer(bits)
    excess = scorer.costs(bits, boolean_product(scores, components))
    excess -= scorer.costs(bits, boolean_product(laid, components))
    if (excess > 0).any():
        scorer = replace(scorer, known=laid[_largest(excess, _MOST_KNOWN)])
        scores = scorer(bits)
    for _ in range(n_rows):  # each turn makes a row exact
        idle = np.flatnonzero(~scores.any(axis=0))
        components[idle] = False
        worst = _largest(scorer.costs(bits, boolean_product(scores, components)), len(idle))
        components[idle[: len(worst)]] = unpack(bits.ones[worst], n_columns)
        if not len(worst):
            break
        scores = scorer(bits)
    if k is None:  # the start of the tabu search is then exact
        used = components.any(axis=1)
        return Scorer(components[used], weights._replace(prior=prior[used]), np.arange(used.sum()))
    return scorer


def _largest(values: np.ndarray, most: int) -> np.ndarray:
    """The places of the largest positive values."""
    return np.argsort(-values, kind="stable")[: min(most, np.count_nonzero(values > 0))]
