"""The search for the factors and loadings of the noisy-OR model that pay for their description."""

import math
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmlab._utils.progress import progress_bar
from swarmlab.bits import Cells
from swarmlab.factor.base import MAX_FACTORS
from swarmlab.factor.boolean import gains
from swarmlab.factor.boolean.noisy_or import Background, Beliefs, NoisyOr
from swarmlab.factor.boolean.propagation import Factor

_SIZE_QUANTILES = [0.15, 0.5, 0.85, 0.98]  # of the rows, where the four activity classes start
_MOST_ROUNDS = 40
_MOST_CELLS = 750_000  # ones, missing cells and links to learn from, and 20 more for each column
# Summed over the rounds, in cells and links; a million take about two seconds. Past the first
# figure, the search goes on only while each round shortens the description by half a percent.
_THOROUGH_WORK, _MOST_WORK = 3e6, 3e7


class Graded(NamedTuple):
    """A fitted model, its length in nats, and the members of each of its factors."""

    model: NoisyOr
    length: float
    background_length: float  # which comes on top
    members: list[np.ndarray]


def with_row_sizes(cells: Cells, model: NoisyOr | None = None) -> NoisyOr:
    """A model of one class, or by default one with no factors, given four activity classes."""
    sizes = cells.ones.sum(axis=1) + 1.0
    activity = np.quantile(sizes, _SIZE_QUANTILES) / sizes.mean()
    ones, observed = cells.column_counts()
    odds = model.background.odds if model else (ones + 0.5) / (observed - ones + 0.5)
    factors = model.factors if model else []
    return NoisyOr(
        Background(np.full(len(activity), 1 / len(activity)), activity, odds),
        [factor._replace(prior=factor.prior.repeat(len(activity))) for factor in factors],
    )


def graded_factors(
    cells: Cells, starts: list[NoisyOr], rng: np.random.Generator, effort: float
) -> Graded:
    """Search from the first start, and from a later one if it is already better than the result.

    Nothing is random, but for the sample of rows in a large table.
    """
    n_rows, n_columns = cells.shape
    ones = cells.column_counts()[0]
    size = ones.sum() + cells.missing.nnz + sum(ones[f.columns].sum() for f in starts[0].factors)
    share = max(effort, 1) * (_MOST_CELLS + 20 * n_columns) / (size + 1)
    if share < 1:
        cells = cells.take_rows(np.sort(rng.choice(n_rows, math.ceil(share * n_rows), False)))
    search = _Search(cells, starts[0])
    best = search.run(effort)
    for other in (_Search(cells, start) for start in starts[1:]):
        if description_length(other.beliefs) < description_length(best):
            best = other.run(effort)
    length = description_length(best) + best.log_likelihood * (1 - n_rows / cells.shape[0])
    members = [_members(best, key) for key in best.messages]
    factors = [_with_doubtful(best, key, search.by_row) for key in best.messages]
    return Graded(NoisyOr(best.background, factors), length, np.log1p(ones).sum() / 2, members)


def description_length(beliefs: Beliefs) -> float:
    """Nats for the factors, and for the table given the model."""
    sizes, m = beliefs.class_sizes, beliefs.cells.shape[1]
    lengths = sum(gains.factor_length(factor, sizes, m) for factor in beliefs.factors)
    return round(lengths - beliefs.log_likelihood, gains.DIGITS)


def _members(beliefs: Beliefs, key: int) -> np.ndarray:
    """The columns above half of the largest loading, or above a fifth if beyond chance."""
    columns, p, _ = beliefs.messages[key].factor
    chance = math.log(len(beliefs.messages) * beliefs.cells.shape[1]) + 3
    certain = gains.removal_losses(beliefs, key)[1] > chance
    return columns[p > p.max() * np.where(certain, 0.2, 0.5)]


def _with_doubtful(beliefs: Beliefs, key: int, by_row: tuple) -> Factor:
    """A factor with its likeliest other columns at half strength, which improves predictions."""
    columns, loadings, prior = beliefs.messages[key].factor
    gain, p = gains.joining_gains(beliefs, key, *by_row)
    new = np.argsort(-gain, kind="stable")[: min((gain > 0.5).sum(), len(columns))]
    return _factor(np.r_[columns, new], np.r_[loadings, p[new] / 2], prior)


def _factor(columns: np.ndarray, loadings: np.ndarray, prior: np.ndarray) -> Factor:
    order = np.argsort(columns)
    return Factor(columns[order], loadings[order], prior)


class _Search:
    """Beliefs, and the moves that change their factors."""

    def __init__(self, cells: Cells, start: NoisyOr) -> None:
        self.beliefs = start.infer(cells)
        self.beliefs.learn(10)
        numbered = np.arange(cells.ones.nnz), cells.ones.indices, cells.ones.indptr
        self.by_row = sparse.csc_array(numbered, cells.shape).tocsr(), cells.missing.tocsr()
        self.keys = count(len(self.beliefs.messages))
        self.tried: set[tuple[int, ...]] = set()  # pairs of columns that have started a factor
        self.refused: set[tuple[int, int]] = set()  # pairs of factors that did not merge

    def run(self, effort: float) -> Beliefs:
        """The best beliefs, once two rounds in a row, or the first, have gained next to nothing."""
        best, idle, work = self.beliefs.copy(), 0, 0
        with progress_bar(None, "Grading factors", unit=" rounds") as bar:
            for _ in range(_MOST_ROUNDS):
                self.improve()
                beliefs, length = self.beliefs, description_length(self.beliefs)
                gain = description_length(best) - length
                grown = len(beliefs.messages) > len(best.messages)
                idle = 0 if gain > 2 + (0 if grown else 2e-4 * length) else idle + 1
                if gain > 0:
                    best = beliefs.copy()
                links = (messages.links for messages in beliefs.messages.values())
                work += len(beliefs.row) + sum(2500 + len(x.row) + len(x.rows) for x in links)
                limit = _MOST_WORK if gain > 0.005 * length else _THOROUGH_WORK
                bar.set_postfix(factors=len(beliefs.messages), refresh=False)
                bar.update()
                if idle > bool(best.messages) or work > effort * limit:
                    break
        return best

    def improve(self) -> None:
        """Start some factors, let all gain and lose columns, and keep those that pay."""
        beliefs = self.beliefs
        self.start(min(10 + len(beliefs.messages) // 2, MAX_FACTORS - len(beliefs.messages)))
        for n_steps, due in [(2, 0), (4, 0.15), (4, 0.3)]:
            beliefs.learn(n_steps)
            self.review(due, grow=True)
        beliefs.learn(4)
        self.merge()
        for due in (0.6, 1):
            self.review(due, grow=False)
            self.beliefs.learn(3)

    def start(self, limit: int) -> None:
        """Add factors for the most promising untried pairs of columns that do not overlap."""
        taken: set[int] = set()
        pairs = gains.promising_pairs(self.beliefs, 20 * limit + len(self.tried))
        for _, factor in sorted(pairs, key=lambda pair: -pair[0]):
            pair = tuple(factor.columns)
            if len(taken) < 2 * limit and pair not in self.tried and taken.isdisjoint(pair):
                self.tried.add(pair)
                taken.update(pair)
                self.beliefs.put(next(self.keys), factor)
        self.beliefs.weigh_classes()

    def review(self, due: float, *, grow: bool) -> None:
        """Drop loadings that do not pay, and factors that earn less than `due` of their length.

        With `grow`, columns join for a little less than their length, to prove their worth.
        """
        beliefs, m = self.beliefs, self.beliefs.cells.shape[1]
        for key, (factor, *_) in list(beliefs.messages.items()):
            whole, each = gains.removal_losses(beliefs, key)
            z, n_uses = len(each), (factor.prior * beliefs.class_sizes).sum()
            net = each - np.maximum(gains.loading_length(factor.loadings, z - 1, n_uses, m), 1)
            keep = net > 0
            keep[np.argsort(-net.round(gains.DIGITS), kind="stable")[: max(2, z // 2)]] = True
            if whole - net[~keep].sum() < due * gains.factor_length(factor, beliefs.class_sizes, m):
                keep[:] = False
            self._to_background(factor, ~keep)
            columns, loadings = factor.columns[keep], factor.loadings[keep]
            if grow and keep.any():
                gain, p = gains.joining_gains(beliefs, key, *self.by_row)
                net = gain - 0.7 * np.maximum(gains.loading_length(p, z, n_uses, m), 2)
                offers = np.flatnonzero(net > 0)
                new = offers[np.argsort(-net[offers].round(gains.DIGITS), kind="stable")[: 4 + z]]
                columns, loadings = np.r_[columns, new], np.r_[loadings, p[new]]
            if not keep.any():
                beliefs.remove(key)
            elif len(columns) != z or not keep.all():
                beliefs.put(key, _factor(columns, loadings, factor.prior))
        beliefs.weigh_classes()

    def _to_background(self, factor: Factor, dropped: np.ndarray) -> None:
        """Raise the background by what these loadings gave to their columns."""
        shares, activity, odds = self.beliefs.background
        columns, odds = factor.columns[dropped], odds.copy()
        off = (shares[:, np.newaxis] * self.beliefs.off[:, columns]).sum(axis=0)
        extra = (shares * factor.prior).sum() * factor.loadings[dropped]
        odds[columns] *= (1 + extra * off / (1 - off)) / (1 - extra)
        if dropped.any():
            self.beliefs.set_background(Background(shares, activity, odds))

    def merge(self) -> None:
        """Try to merge the factors that are most alike in columns or rows, until six refuse."""
        keys = list(self.beliefs.messages)
        if len(keys) < 2:
            return
        by_columns, by_rows = _overlaps(self.beliefs)
        likeness = np.maximum(_cosines(by_columns), _cosines(by_rows))
        first, second = np.nonzero(np.triu(likeness, 1) > 0.2)
        n_refused = len(self.refused)
        for i in np.argsort(-likeness[first, second], kind="stable"):
            k, h = first[i], second[i]
            pair, alive = (keys[k], keys[h]), self.beliefs.messages
            if len(self.refused) == n_refused + 6:
                return
            if pair in self.refused or not alive.keys() >= set(pair):
                continue
            trial = self.beliefs.copy()
            trial.remove(pair[1])
            parts = alive[pair[0]].factor, alive[pair[1]].factor
            trial.put(pair[0], _merged(*parts, by_rows[k, h], trial.class_sizes))
            trial.weigh_classes()
            nearest = np.argsort(-np.maximum(likeness[k], likeness[h]), kind="stable")[:5]
            trial.learn(4, [keys[i] for i in nearest if keys[i] in trial.messages])
            if description_length(trial) < description_length(self.beliefs):
                self.beliefs = trial
            else:
                self.refused.add(pair)


def _overlaps(beliefs: Beliefs) -> list[np.ndarray]:
    """The inner products of the factors' loadings, and of the beliefs that rows use them."""
    loadings, uses = [], []
    for messages in beliefs.messages.values():
        loadings.append(messages.factor[:2])
        belief = (beliefs.weights(messages.links) * messages.usage).sum(axis=0)[:-1]
        uses.append((messages.links.rows[belief > 0.05], belief[belief > 0.05]))
    products = []
    for lines, length in zip((uses, loadings), beliefs.cells.shape, strict=True):
        places, values = zip(*lines, strict=True)
        starts = np.cumsum([0, *map(len, places)])
        matrix = sparse.csr_array(
            (np.concatenate(values), np.concatenate(places), starts), (len(lines), length)
        )
        products.append((matrix @ matrix.T).toarray())
    return products[::-1]


def _cosines(products: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(products.diagonal() + 1e-12)
    return (products / np.outer(lengths, lengths)).round(gains.DIGITS)


def _merged(first: Factor, second: Factor, n_shared: float, class_sizes: np.ndarray) -> Factor:
    """A factor with the rows and columns of both, and as many firings."""
    rarer = np.minimum(first.prior, second.prior)
    both = rarer * min(n_shared / (rarer * class_sizes).sum(), 1)
    prior = np.minimum(first.prior + second.prior - both, 0.99)
    columns = np.union1d(first.columns, second.columns)
    firings = np.zeros(len(columns))
    for part in (first, second):
        firings[columns.searchsorted(part.columns)] += (
            part.loadings * (part.prior * class_sizes).sum()
        )
    return Factor(columns, np.minimum(firings / (prior * class_sizes).sum(), 0.99), prior)
