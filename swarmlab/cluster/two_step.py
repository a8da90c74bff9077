"""Two-step clustering: compress the rows in a CF tree, then merge its subclusters."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from swarmlab._utils.checks import check_number, check_whole
from swarmlab._utils.inputs import matching_input
from swarmlab._utils.jit import kernel
from swarmlab._utils.progress import progress_bar
from swarmlab._utils.threads import one_thread
from swarmlab.bits import BitMatrix, count, unpack
from swarmlab.cluster.base import BinaryClusterer, clustering_input, renumber
from swarmlab.cluster.cf_tree import CFTree
from swarmlab.cluster.features import (
    FAR,
    UNITS_PER_NAT,
    Likelihood,
    costs_of,
    distances,
    make_likelihood,
    merged_cost,
)

MAX_SUBCLUSTERS = 2**15
MAX_TREE_CELLS = 10**9
_CELLS_PER_CHUNK = 2**17
# The two constants of the criterion, as in SPSS.
_SMALL_GAIN = 0.04
_CLEAR_LEAD = 1.15


class TwoStep(BinaryClusterer):
    """Two-step clustering of binary rows with the log-likelihood distance.

    One pass over the rows builds a tree of subclusters, the closest subclusters are merged until
    `n_clusters` remain, and each row then goes to its nearest cluster. Time is linear in the
    cells, and the result depends on the order of the rows.

    Parameters
    ----------
    n_clusters : int or None
        Fewer are returned, with a warning, if the rows do not fill that many. None chooses the
        number by the method's own criterion.
    max_clusters : int
        The most that the criterion may choose.
    threshold : float
        The distance, in nats, within which a row joins a subcluster at first. It is raised
        whenever the tree is full.
    branching_factor : int
        The most children that a node may have.
    max_depth : int
        The most levels of nodes. If that leaves fewer subclusters than `n_clusters`, the tree is
        built again with one more.

    Attributes
    ----------
    labels_ : ndarray of int
        The cluster of each row, numbered in order of first appearance.
    n_clusters_ : int
    cluster_centers_ : ndarray, clusters x columns
        The share of ones in each merged subcluster; NaN where it observed no cell.
    n_subclusters_ : int
    threshold_ : float
        The tree's last threshold.

    Notes
    -----
    A column's entropy in a cluster counts the observed cells only. An empty row is a row like
    any other. A wholly missing row is equally near to every cluster, and joins the largest.

    The criterion takes one cluster if two have a higher BIC. Otherwise it goes up to the first
    number at which one more cluster lowers the BIC by less than 0.04 times what the second did.
    Up to there, it takes the number whose next merge is longest relative to the last one; but of
    the best two numbers the larger, unless one ratio is over 1.15 times the other. Its BIC does
    not charge for the labels, so it also divides many rows of independent columns.

    References
    ----------
    Bacher, Wenzig and Vogler (2004). SPSS TwoStep Cluster: a first evaluation. Universität
    Erlangen-Nürnberg.

    Chiu, Fang, Chen, Wang and Jeris (2001). A robust and scalable clustering algorithm for mixed
    type attributes in large database environment. KDD.

    Zhang, Ramakrishnan and Livny (1996). BIRCH: an efficient data clustering method for very large
    databases. SIGMOD.

    Examples
    --------
    >>> X = [[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 0], [0, 0, None, 1]]
    >>> model = TwoStep(n_clusters=2).fit(X)
    >>> model.labels_, model.predict([[1, 0, 0, 0]])
    (array([0, 1, 0, 1]), array([0]))
    >>> TwoStep(None).fit([[1, 1, 0, 0], [0, 0, 1, 1], [0, 1, 1, 0]] * 20).n_clusters_
    3
    """

    max_clusters = 15  # for pickles of version 0.1.0
    _clusters: np.ndarray

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        max_clusters: int = 15,
        threshold: float = 0.0,
        branching_factor: int = 8,
        max_depth: int = 3,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.threshold = threshold
        self.branching_factor = branching_factor
        self.max_depth = max_depth

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of a binary array, DataFrame or sparse matrix."""
        check_number("threshold", self.threshold, 0, 10**10)
        check_whole("branching_factor", self.branching_factor, 3)
        check_whole("max_depth", self.max_depth, 1, 9)
        most = check_whole("max_clusters", self.max_clusters)
        least = 1 if self.n_clusters is None else self.n_clusters
        bits = clustering_input(self, X, least)
        likelihood = make_likelihood(*bits.shape)

        tree = self._build_tree(bits, likelihood, self.n_clusters or most + 1)
        subclusters = tree.subclusters()
        self.n_subclusters_ = len(subclusters)
        self.threshold_ = tree.threshold / UNITS_PER_NAT
        merges, lengths = _agglomerate(subclusters.copy(), likelihood)
        n_clusters = self.n_clusters or _best_number(lengths[::-1] / UNITS_PER_NAT, bits, most)
        merges = merges[: max(len(subclusters) - int(n_clusters), 0)]
        for kept, gone in merges:
            subclusters[kept] += subclusters[gone]
        clusters = np.delete(subclusters, merges[:, 1], axis=0)
        self.labels_, used = renumber(_assign(bits, clusters))
        self._clusters = clusters[used]
        ones, observed = _counts(self._clusters, bits.n_columns)
        self.cluster_centers_ = ones / np.where(observed > 0, observed, np.nan)
        if len(used) < least:
            warnings.warn(
                f"The rows fill only {len(used)} of n_clusters={self.n_clusters} clusters: "
                "too few of them differ, or the threshold is too large.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: Any) -> NDArray[np.intp]:
        """The nearest cluster of each row."""
        return _assign(matching_input(self, X), self._clusters)

    @property
    def n_clusters_(self) -> int:
        """The number of clusters that hold rows."""
        return len(self.cluster_centers_)

    def _build_tree(self, bits: BitMatrix, likelihood: Likelihood, n_wanted: int) -> CFTree:
        threshold = round(float(self.threshold) * UNITS_PER_NAT)
        branches, depth = int(self.branching_factor), int(self.max_depth)
        width = bits.n_columns * (1 if bits.observed is None else 2) + 1
        while True:  # each turn adds a level, up to the limit
            if branches**depth > min(MAX_SUBCLUSTERS, MAX_TREE_CELLS // bits.n_columns):
                raise ValueError(
                    f"A tree of {branches}^{depth} subclusters of {bits.n_columns:,} columns is "
                    f"past the limit of {MAX_SUBCLUSTERS:,} subclusters or {MAX_TREE_CELLS:,} "
                    "cells. Lower n_clusters, branching_factor or max_depth."
                )
            tree = CFTree(likelihood, width, threshold, branches, depth)
            with progress_bar(bits.shape[0], "CF tree", unit="row") as bar:
                for features in _row_features(bits, width):
                    tree.insert(features)
                    bar.update(len(features))
            if tree.threshold == threshold or len(tree.subclusters()) >= n_wanted:
                return tree
            depth += 1


def _best_number(lengths: np.ndarray, bits: BitMatrix, most: int) -> int:
    """The criterion's choice, where `lengths[j - 1]` is the merge from j + 1 clusters to j."""
    ones = count(bits.T.ones)
    n_varying = ((ones > 0) & (ones < count(bits.T.observed_words()))).sum()
    lengths = np.r_[lengths, 0][:most]  # nothing is gained beyond the subclusters
    gains = 2 * lengths - n_varying * np.log(bits.shape[0])
    if most == 1 or gains[0] <= 0:
        return 1
    small = np.flatnonzero(gains < _SMALL_GAIN * gains[0])
    lengths = lengths[: small[0] + 1] if len(small) else lengths
    ratios = lengths[:-1] / np.maximum(lengths[1:], 1 / UNITS_PER_NAT)
    best_two = np.argsort(-ratios, kind="stable")[:2]
    is_clear = ratios[best_two[0]] > _CLEAR_LEAD * ratios[best_two[-1]]
    return 2 + int(best_two[0] if is_clear else best_two.max())


def _row_features(bits: BitMatrix, width: int) -> Iterator[np.ndarray]:
    """Each row as a cluster of its own, a block of rows at a time."""
    n_rows, n_columns = bits.shape
    step = max(1, _CELLS_PER_CHUNK // width)
    for start in range(0, n_rows, step):
        rows = slice(start, start + step)
        features = np.empty((len(bits.ones[rows]), width), np.uint32)
        features[:, :n_columns] = unpack(bits.ones[rows], n_columns)
        if bits.observed is not None:
            features[:, n_columns:-1] = unpack(~bits.observed[rows], n_columns)
        features[:, -1] = 1
        yield features


def _counts(features: np.ndarray, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The ones and the observed cells of each cluster in each column."""
    missing = features[:, n_columns:-1] if features.shape[1] > n_columns + 1 else 0
    ones = features[:, :n_columns]
    return ones, np.broadcast_to(features[:, -1:] - missing, ones.shape)


@one_thread()
def _assign(bits: BitMatrix, clusters: np.ndarray) -> NDArray[np.intp]:
    """The cluster whose cost each row raises least; of equals, the largest.

    The rise is linear in the row's feature. Its terms are whole numbers, so their sum is exact.
    """
    order = np.argsort(-clusters[:, -1].astype(np.int64), kind="stable")
    ones, observed = (counts.T for counts in _counts(clusters[order], bits.n_columns))
    rise = np.diff(make_likelihood(int(clusters[:, -1].max()) + 1, bits.n_columns).n_log_n)
    if_zero, if_one = rise[observed] - rise[observed - ones], rise[observed] - rise[ones]
    per_missing = [] if bits.observed is None else [-if_zero]
    weights = np.vstack([if_one - if_zero, *per_missing, if_zero.sum(axis=0)], dtype=float)
    blocks = _row_features(bits, len(weights))
    return order[np.concatenate([(features @ weights).argmin(axis=1) for features in blocks])]


@kernel
def _agglomerate(features: np.ndarray, likelihood: Likelihood) -> tuple[np.ndarray, np.ndarray]:
    """Merge the closest two features in place until one remains: each (kept, gone), and its gap."""
    merges = np.empty((len(features) - 1, 2), np.intp)
    lengths = np.empty(len(merges), np.int64)
    costs = costs_of(features, likelihood)
    gaps = distances(features, costs, likelihood)
    alive = np.ones(len(features), np.bool_)
    nearest = np.empty(len(features), np.intp)
    for index in range(len(features)):
        nearest[index] = gaps[index].argmin()
    for step in range(len(merges)):
        kept = 0
        for index in range(len(features)):
            if gaps[index, nearest[index]] < gaps[kept, nearest[kept]]:
                kept = index
        gone = nearest[kept]
        merges[step, 0], merges[step, 1], lengths[step] = kept, gone, gaps[kept, gone]
        costs[kept] += costs[gone] + gaps[kept, gone]
        for column in range(features.shape[1]):
            features[kept, column] += features[gone, column]
        alive[gone] = False

        for other in range(len(features)):
            gaps[gone, other] = gaps[other, gone] = FAR
            if alive[other] and other != kept:
                union = merged_cost(features[kept], features[other], likelihood)
                gaps[kept, other] = gaps[other, kept] = union - costs[kept] - costs[other]
        for other in range(len(features)):
            if alive[other] and nearest[other] in (kept, gone):
                nearest[other] = gaps[other].argmin()
            elif gaps[other, kept] < gaps[other, nearest[other]]:
                nearest[other] = kept
    return merges, lengths
