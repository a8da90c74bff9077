import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from swarmlab.cluster import Hierarchical, similarity
from swarmlab.datasets import hide_cells

SCIPY_NAME = {"jaccard": "jaccard", "ochiai": "cosine"}
both_metrics = pytest.mark.parametrize("metric", SCIPY_NAME)


def random_rows(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.random((n_rows, n_columns)) < rng.uniform(0.1, 0.7, (n_rows, 1))
    rows[:, 0] |= ~rows.any(axis=1)
    return rows


@both_metrics
@pytest.mark.parametrize("shape", [(2, 1), (7, 64), (129, 65), (300, 130)])
def test_similarity_equals_scipy(metric, shape):
    rows = random_rows(*shape)
    expected = 1 - squareform(pdist(rows, SCIPY_NAME[metric]))
    result = similarity(rows, metric)
    np.testing.assert_allclose(result, expected, atol=1e-14)
    assert (result == result.T).all()


@both_metrics
def test_rows_are_compared_on_the_cells_observed_in_both(metric):
    rows = hide_cells(random_rows(129, 12), 0.3, random_state=0)
    rows[:, 0] = np.where(np.nansum(rows, axis=1) == 0, 1, rows[:, 0])
    expected = np.eye(len(rows))
    for i, j in zip(*np.triu_indices(len(rows), 1), strict=True):
        pair = rows[[i, j]][:, ~np.isnan(rows[i] + rows[j])].astype(float)
        if pair.any(axis=1).all():
            expected[i, j] = expected[j, i] = 1 - pdist(pair, SCIPY_NAME[metric])[0]
    np.testing.assert_allclose(similarity(rows, metric), expected, atol=1e-14)


@both_metrics
def test_empty_rows_are_alike_and_a_wholly_missing_row_is_like_no_other(metric):
    rows = [[0, 0], [0, None], [1, 0], [None, None]]
    expected = [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    assert similarity(rows, metric).tolist() == expected
    assert Hierarchical(2, metric=metric).fit_predict(rows).tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize("linkage", ["average", "complete", "single"])
def test_wholly_missing_rows_join_the_largest_cluster_and_change_no_other(linkage):
    rows = random_rows(30, 3000)
    model = Hierarchical(4, linkage=linkage)
    expected = model.fit_predict(rows)
    labels = model.fit_predict(np.vstack([rows, np.full((3, 3000), np.nan)]))
    assert labels.tolist() == [*expected, *[np.bincount(expected).argmax()] * 3]


def test_every_form_of_input_gives_the_same_similarity():
    rows = hide_cells(random_rows(20, 70), 0.1, random_state=1)
    for form in (pd.DataFrame(rows).astype("boolean"), sparse.csc_array(rows), rows.tolist()):
        np.testing.assert_array_equal(similarity(form), similarity(rows))


@both_metrics
@pytest.mark.parametrize("linkage", ["average", "complete", "single"])
def test_clustering_equals_scipy(metric, linkage):
    rows = random_rows(140, 3000)
    merges = hierarchy.linkage(pdist(rows, SCIPY_NAME[metric]), linkage)
    assert len(np.unique(merges[:, 2])) == len(merges)
    for n_clusters in (1, 2, 17, 139):
        model = Hierarchical(n_clusters, metric=metric, linkage=linkage).fit(rows)
        expected = hierarchy.fcluster(merges, n_clusters, "maxclust")
        assert adjusted_rand_score(model.labels_, expected) == 1
    np.testing.assert_allclose(model.linkage_matrix_, merges, atol=1e-12)


@pytest.mark.parametrize("n_clusters", range(1, 7))
def test_tied_merges_still_give_the_number_of_clusters_asked_for(n_clusters):
    labels = Hierarchical(n_clusters, linkage="complete").fit_predict(np.eye(6))
    assert pd.unique(labels).tolist() == list(range(n_clusters))


def test_one_row_is_one_cluster():
    assert Hierarchical(1).fit_predict([[1, 0]]).tolist() == [0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: similarity(pd.DataFrame({"legs": [0, 4]})), "column 'legs' holds 4"),
        (lambda: similarity(np.eye(2), "dice"), "metric.*'dice'"),
        (lambda: similarity(np.zeros((30_001, 1), bool)), "limit of 30,000"),
        (lambda: Hierarchical().fit(np.zeros((30_001, 1), bool)), "TwoStep"),
        (lambda: Hierarchical(linkage="ward").fit(np.eye(2)), "linkage.*'ward'"),
        (lambda: Hierarchical(3).fit(np.eye(2)), "n_clusters=3"),
        (lambda: Hierarchical(0).fit(np.eye(2)), "n_clusters"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
