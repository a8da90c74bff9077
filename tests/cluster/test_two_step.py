from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import entr
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from swarmlab.cluster import TwoStep
from swarmlab.cluster.cf_tree import CFTree
from swarmlab.cluster.features import UNITS_PER_NAT, make_likelihood
from swarmlab.datasets import hide_cells


def cost(rows):
    """N Σ H, over the observed cells of each column."""
    observed = (~np.isnan(rows)).sum(axis=0)
    share = np.nansum(rows, axis=0, dtype=float) / np.maximum(observed, 1)
    return observed @ (entr(share) + entr(1 - share))


def distance(first, second):
    return cost(np.vstack([first, second])) - cost(first) - cost(second)


def noisy_prototypes(n_rows, n_columns, n_prototypes, flip, seed=0):
    rng = np.random.default_rng(seed)
    prototypes = rng.random((n_prototypes, n_columns)) < 0.5
    truth = rng.integers(n_prototypes, size=n_rows)
    return prototypes[truth] ^ (rng.random((n_rows, n_columns)) < flip), truth


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_equals_brute_force_when_every_row_is_a_subcluster(missing, seed):
    flips = np.linspace(0.1, 0.45, 12)[:, None]
    rows = hide_cells(noisy_prototypes(12, 5000, 3, flips, seed)[0], missing, seed)
    clusters = list(rows[:, np.newaxis])
    while len(clusters) > 4:
        pairs = combinations(range(len(clusters)), 2)
        ranked = sorted((distance(clusters[i], clusters[j]), i, j) for i, j in pairs)
        gap, i, j = ranked[0]
        assert all(other - gap > 1e-3 for other, *pair in ranked[1:] if {i, j} & {*pair}), "a tie"
        clusters[i] = np.vstack([clusters[i], clusters.pop(j)])
    others = hide_cells(noisy_prototypes(40, 5000, 3, 0.5, seed + 9)[0], 0.1, seed)
    both = np.vstack([rows, others])
    expected = [np.argmin([distance(row[None], cluster) for cluster in clusters]) for row in both]

    model = TwoStep(4, branching_factor=12, max_depth=1).fit(rows)
    assert adjusted_rand_score(np.r_[model.labels_, model.predict(others)], expected) == 1


@pytest.mark.parametrize(("branches", "max_depth"), [(3, 1), (3, 4), (8, 2)])
def test_tree_is_bounded_and_every_node_sums_its_rows(branches, max_depth):
    rows = noisy_prototypes(1500, 40, 5, 0.2)[0]
    features = np.c_[rows, np.ones(len(rows))].astype(np.uint32)
    tree = CFTree(make_likelihood(*rows.shape), 41, 0, branches, max_depth)
    tree.insert(features)
    assert tree.threshold > 0
    assert tree.depth <= max_depth
    np.testing.assert_array_equal(tree.subclusters().sum(axis=0), features.sum(axis=0))

    def check(node, depth):
        children = tree.nodes.children[node, : tree.nodes.n_children[node]]
        assert (len(children) == 0) == (depth == tree.depth)
        assert len(children) <= branches
        for child in children:
            *ones, size = tree.nodes.features[child]
            members = np.arange(size)[:, None] < ones
            assert tree.nodes.costs[child] / UNITS_PER_NAT == pytest.approx(cost(members), abs=1e-4)
            check(child, depth + 1)
        if 0 < depth < tree.depth:
            assert (tree.nodes.features[children].sum(axis=0) == tree.nodes.features[node]).all()

    check(tree.root, 0)


def test_threshold_decides_whether_a_row_joins_a_subcluster():
    rows = np.array([[1.0, 1, 0], [1, 0, 0]])
    gap = distance(rows[:1], rows[1:])
    counts = [TwoStep(1, threshold=gap * scale).fit(rows).n_subclusters_ for scale in (0.99, 1.01)]
    assert counts == [2, 1]


def test_recovers_planted_clusters_from_every_form_of_input():
    rows, truth = noisy_prototypes(3000, 70, 6, 0.08)
    rows = hide_cells(rows, 0.2, random_state=0)
    model = TwoStep(6).fit(rows)
    assert adjusted_rand_score(model.labels_, truth) > 0.99
    first = np.nanmean(rows[model.labels_ == 0], axis=0)
    np.testing.assert_allclose(model.cluster_centers_[0], first, atol=0.03)
    for form in (pd.DataFrame(rows).astype("boolean"), sparse.csr_array(rows)):
        np.testing.assert_array_equal(TwoStep(6).fit_predict(form), model.labels_)


@pytest.mark.parametrize("n_prototypes", [1, 2, 3, 7, 12])
def test_the_criterion_finds_the_planted_number(n_prototypes):
    rows, truth = noisy_prototypes(400, 120, n_prototypes, 0.1)
    rows = hide_cells(rows, 0.1, random_state=0)
    model = TwoStep(None).fit(rows)
    assert model.n_clusters_ == n_prototypes
    assert adjusted_rand_score(model.labels_, truth) == 1
    assert TwoStep(None, max_clusters=2).fit(rows).n_clusters_ == min(n_prototypes, 2)


@pytest.mark.parametrize("seed", range(12))
def test_the_criterion_follows_its_published_steps(seed):
    """Groups of equal rows are the subclusters, so brute force can merge them."""
    rng = np.random.default_rng(seed)
    clusters = [np.tile(row, (rng.integers(5, 80), 1)) for row in rng.random((10, 30)) < 0.3]
    rows = np.vstack(clusters)
    penalty = (rows.std(axis=0) > 0).sum() * np.log(len(rows))
    bic, shortest = {}, {}
    for j in range(10, 0, -1):
        bic[j] = 2 * sum(map(cost, clusters)) + j * penalty
        if j > 1:
            pairs = combinations(range(j), 2)
            shortest[j], a, b = min((distance(clusters[a], clusters[b]), a, b) for a, b in pairs)
            clusters[a] = np.vstack([clusters[a], clusters.pop(b)])
    small = (j for j in range(1, 8) if (bic[j] - bic[j + 1]) / (bic[1] - bic[2]) < 0.04)
    ratios = [(shortest[j] / shortest[j + 1], j) for j in range(2, next(small, 8) + 1)]
    (second, other), (first, best) = sorted(ratios)[-2:]
    expected = best if first > 1.15 * second else max(best, other)
    model = TwoStep(None, max_clusters=8, branching_factor=12, max_depth=1).fit(rows)
    assert model.n_clusters_ == expected


@pytest.mark.parametrize("rows", [[[1, 0]], [[1, 0]] * 9, [[None, None]] * 3])
def test_rows_that_do_not_differ_are_one_cluster(rows):
    assert TwoStep(None).fit(rows).n_clusters_ == 1


def test_tree_deepens_when_it_cannot_hold_the_clusters():
    labels = TwoStep(30, max_depth=1).fit_predict(noisy_prototypes(200, 100, 30, 0.1)[0])
    assert len(set(labels)) == 30


def test_empty_rows_cluster_and_a_wholly_missing_row_joins_the_largest():
    rows = [[0, 0, 0], [0, 0, 0], [None] * 3, *[[1, 1, 1]] * 4]
    assert TwoStep(2).fit_predict(rows).tolist() == [0, 0, 1, 1, 1, 1, 1]


def test_too_few_distinct_rows_warn():
    with pytest.warns(ConvergenceWarning, match="only 2 of n_clusters=3"):
        assert TwoStep(3).fit_predict([[1, 0], [0, 1]] * 2).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_clusters": 9}, "n_clusters=9"),
        ({"n_clusters": 0}, "n_clusters"),
        ({"n_clusters": None, "max_clusters": 0}, "max_clusters"),
        ({"threshold": float("nan")}, "threshold"),
        ({"branching_factor": 1}, "branching_factor"),
        ({"max_depth": 0}, "max_depth"),
        ({"max_depth": 6}, "limit of 32,768"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        TwoStep(**settings).fit(np.eye(4))
