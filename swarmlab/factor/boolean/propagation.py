"""Belief propagation between one factor of the noisy-OR model and the cells of its columns.

A 0 multiplies the odds that a row uses the factor by 1 - p. A 1 multiplies them by 1 + p t, where
t is the odds that no other cause turns that cell on. A missing cell leaves them as they are.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmlab._utils.jit import inlined, lean_kernel
from swarmlab.bits import Cells


class Factor(NamedTuple):
    """The parameters of one factor."""

    columns: np.ndarray
    loadings: np.ndarray  # p, for each of the columns
    prior: np.ndarray  # π, by class


class Links(NamedTuple):
    """The ones and the missing cells in a factor's columns.

    A cell's `row` is its place in `rows`, and its `member` the place of its column in the factor.
    Arrays by row have one more place, which stands for all the rows with no such cell.
    """

    rows: np.ndarray
    entry: np.ndarray  # of each 1, among all the ones of the table
    row: np.ndarray
    member: np.ndarray
    missing_row: np.ndarray
    missing_member: np.ndarray

    def sum_over_zeros(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum of a value by member over the cells that are 0."""
        n = len(self.rows) + 1
        others = values.sum() - np.bincount(self.row, values[self.member], n)
        return others - np.bincount(self.missing_row, values[self.missing_member], n)


class Messages(NamedTuple):
    """What a factor and its cells last told each other, by class."""

    factor: Factor
    links: Links
    unexplained: np.ndarray  # t, for each 1
    unfired: np.ndarray  # that the factor leaves each 1 off, judged without that cell
    log_odds: np.ndarray  # that each row uses the factor
    usage: np.ndarray  # the same as a probability
    evidence: np.ndarray  # the factor's part in each row's Bethe log-likelihood

    def firings(self, uses: np.ndarray) -> np.ndarray:
        """For each 1, the probability that the factor turned it on; `uses` is by class and row."""
        p, t = self.factor.loadings[self.links.member], self.unexplained
        return (uses.take(self.links.row, axis=1) * p * (1 + t) / (1 + p * t)).sum(axis=0)

    def refit(self, weights: np.ndarray) -> Factor:
        """The M-step: a loading is firings over uses, and π is shrunk to its mean by two rows."""
        uses = weights * self.usage
        by_row, by_class = uses.sum(axis=0), uses.sum(axis=1)
        total, z = by_class.sum(), len(self.factor.columns)
        firings = np.bincount(self.links.member, self.firings(uses), z)
        unseen = np.bincount(self.links.missing_member, by_row[self.links.missing_row], z)
        sizes = weights.sum(axis=1)
        prior = (by_class + 2 * (total + 0.5) / (sizes.sum() + 1)) / (sizes + 2)
        return Factor(self.factor.columns, (firings + 1e-6) / (total - unseen + 0.5), prior)


def link(cells: Cells, columns: np.ndarray) -> Links:
    """Find the ones and the missing cells in these columns."""
    entry, member = entries_of(cells.ones, columns)
    gap, missing_member = entries_of(cells.missing, columns)
    row, missing_row = cells.ones.indices[entry], cells.missing.indices[gap]
    linked = np.zeros(cells.shape[0], bool)
    linked[row] = linked[missing_row] = True
    rows, place = np.flatnonzero(linked), linked.cumsum() - 1
    return Links(rows, entry, place[row], member, place[missing_row], missing_member)


def entries_of(matrix: sparse.sparray, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stored entries in some lines of a compressed matrix, and the place of each one's line."""
    starts = matrix.indptr[lines]
    sizes = matrix.indptr[lines + 1] - starts
    place = np.repeat(np.arange(len(lines)), sizes)
    return np.arange(len(place)) + (starts + sizes - sizes.cumsum())[place], place


def sum_by(group: np.ndarray, values: np.ndarray, n_groups: int) -> np.ndarray:
    """The sum of the values in each group, for each class."""
    return np.array([np.bincount(group, line, n_groups) for line in values], float)


def propagate(
    factor: Factor, links: Links, previous: np.ndarray, unfired: np.ndarray, off: np.ndarray
) -> Messages:
    """Pass the factor's messages, and put its new part in `unfired` in place of `previous`."""
    p, prior = factor.loadings, factor.prior[:, np.newaxis]
    places = links.entry, links.row, links.member
    t, own = np.empty((2, *previous.shape))
    support = np.ones((2, len(off), len(links.rows) + 1))
    _from_cells(*places, p, off.take(factor.columns, axis=1), previous, unfired, t, support)
    log_odds = _logarithm(support) + links.sum_over_zeros(np.log1p(-p))
    log_odds += np.log(prior / (1 - prior))
    odds = np.exp(np.clip(log_odds, -300, 300))
    support[:] = 1
    _to_cells(*places, p, t, odds, own, unfired, support)
    evidence = np.maximum(np.log1p(odds), log_odds) + np.log1p(-prior) - _logarithm(support)
    return Messages(factor, links, t, own, log_odds, odds / (1 + odds), evidence)


def log_odds_of_ones(
    row: np.ndarray, column: np.ndarray, unfired: np.ndarray, off: np.ndarray, n_rows: int
) -> np.ndarray:
    """By class and row, the sum over the ones of ln(P(1) / P(the background leaves it off))."""
    product = np.ones((2, len(off), n_rows))
    _multiply_ones(row, column, unfired, off, product)
    return _logarithm(product)


@lean_kernel(error_model="numpy")
def _multiply_ones(
    row: np.ndarray, column: np.ndarray, unfired: np.ndarray, off: np.ndarray, product: np.ndarray
) -> None:
    for e in range(len(row)):
        for a in range(len(off)):
            _multiply(
                product, a, np.uint64(row[e]), 1 / off[a, column[e]] - min(unfired[a, e], 1.0)
            )


@lean_kernel(error_model="numpy")
def add_background_firings(
    row: np.ndarray,
    column: np.ndarray,
    unfired: np.ndarray,
    off: np.ndarray,
    classes: np.ndarray,
    by_column: np.ndarray,
    by_cell: np.ndarray,
) -> None:
    """Add up the probability that the background fired in each 1, by class and column or cell."""
    for e in range(len(row)):
        i, j = np.uint64(row[e]), np.uint64(column[e])
        for a in range(len(off)):
            firing = classes[a, i] * (1 - off[a, j]) / (1 - off[a, j] * min(unfired[a, e], 1.0))
            by_column[a, j] += firing
            by_cell[e] += firing


@inlined
def _multiply(product: np.ndarray, a: int, row: np.uint64, value: float) -> None:
    """A product that may leave the range of floats is held as `product[0] exp(product[1] - 1)`."""
    product[0, a, row] *= value
    if not 1e-200 < product[0, a, row] < 1e200:
        product[1, a, row] += math.log(product[0, a, row])
        product[0, a, row] = 1.0


def _logarithm(product: np.ndarray) -> np.ndarray:
    return np.log(product[0]) + (product[1] - 1)


@lean_kernel(error_model="numpy")
def _from_cells(
    entry: np.ndarray,
    row: np.ndarray,
    member: np.ndarray,
    p: np.ndarray,
    off: np.ndarray,
    previous: np.ndarray,
    unfired: np.ndarray,
    t: np.ndarray,
    support: np.ndarray,
) -> None:
    """Take the factor out of `unfired`, and gather the product of 1 + p t in each row."""
    for i in range(len(entry)):
        e, r, j = np.uint64(entry[i]), np.uint64(row[i]), np.uint64(member[i])
        for a in range(len(off)):
            unfired[a, e] = others = min(unfired[a, e] / previous[a, i], 1.0)
            t[a, i] = odds = others * off[a, j] / (1 - others * off[a, j])
            _multiply(support, a, r, 1 + p[j] * odds)


@lean_kernel(error_model="numpy")
def _to_cells(
    entry: np.ndarray,
    row: np.ndarray,
    member: np.ndarray,
    p: np.ndarray,
    t: np.ndarray,
    odds: np.ndarray,
    own: np.ndarray,
    unfired: np.ndarray,
    support: np.ndarray,
) -> None:
    """With μ the factor's probability without each 1, put 1 - μ p in, and gather 1 + μ p t."""
    for i in range(len(entry)):
        e, r, j = np.uint64(entry[i]), np.uint64(row[i]), np.uint64(member[i])
        for a in range(len(t)):
            fires = p[j] * odds[a, r] / (odds[a, r] + 1 + p[j] * t[a, i])
            own[a, i] = 1 - fires
            unfired[a, e] *= 1 - fires
            _multiply(support, a, r, 1 + fires * t[a, i])
