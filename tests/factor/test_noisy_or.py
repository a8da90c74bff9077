"""The graded model, against enumeration of all scores and against tables with known structure."""

import tracemalloc
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.tables import documents, scattered, shuffled
from swarmlab.bits import as_cells
from swarmlab.datasets import hide_cells
from swarmlab.factor import BooleanFactorization, match_factors
from swarmlab.factor.boolean import estimator, noisy_or
from swarmlab.factor.boolean.noisy_or import Background, Beliefs, NoisyOr
from swarmlab.factor.boolean.propagation import Factor


def random_model(rng, column_sets):
    background = Background(np.array([0.6, 0.4]), np.array([0.5, 2]), rng.uniform(0.05, 0.3, 9))
    factors = [
        Factor(np.array(columns), rng.uniform(0.2, 0.9, len(columns)), rng.uniform(0.1, 0.5, 2))
        for columns in column_sets
    ]
    return NoisyOr(background, factors)


def states(model):
    """The probability of every class and set of scores, and of a 1 in each column given those."""
    (shares, activity, odds), factors = model
    for a, *scores in product(range(len(shares)), *[(0, 1)] * len(factors)):
        weight, off = shares[a], 1 / (1 + activity[a] * odds)
        for used, (columns, loadings, prior) in zip(scores, factors, strict=True):
            weight *= prior[a] if used else 1 - prior[a]
            off[columns] *= 1 - used * loadings
        yield weight, 1 - off


def draw(model, rng, n_rows):
    weights, on = map(np.array, zip(*states(model), strict=True))
    return rng.random((n_rows, 9)) < on[rng.choice(len(on), n_rows, p=weights)]


@pytest.mark.parametrize(
    ("column_sets", "tolerance"),
    [
        ([[0, 1, 2], [2, 3, 4], [4, 5, 6, 7]], 1e-9),  # a tree, on which propagation is exact
        ([[0, 1, 2, 3], [2, 3, 4, 5], [0, 5, 6, 7]], 0.08),
    ],
)
def test_inference_agrees_with_enumeration(column_sets, tolerance):
    rng = np.random.default_rng(0)
    model = random_model(rng, column_sets)
    X = hide_cells(draw(model, rng, 200), 0.2, 0)
    weights, on = map(np.array, zip(*states(model), strict=True))
    cells = np.where(X[:, np.newaxis] == 1, on, np.where(X[:, np.newaxis] == 0, 1 - on, 1))
    joint = weights * cells.prod(axis=2)
    beliefs = model.infer(as_cells(X))
    assert beliefs.log_likelihood == pytest.approx(
        np.log(joint.sum(axis=1)).sum(), abs=10 * tolerance
    )
    exact = joint @ on / joint.sum(axis=1, keepdims=True)
    assert_allclose(beliefs.probabilities()[np.isnan(X)], exact[np.isnan(X)], atol=tolerance)


def test_em_finds_the_loadings_that_made_the_table():
    rng = np.random.default_rng(1)
    model = random_model(rng, [[0, 1, 2, 3], [3, 4, 5, 6]])
    model.factors[0].loadings[:] = model.factors[1].loadings[:] = [0.9, 0.4, 0.8, 0.7]
    beliefs = Beliefs(as_cells(hide_cells(draw(model, rng, 20_000), 0.2, 0)), model.background)
    for key, factor in enumerate(model.factors):
        beliefs.put(key, factor._replace(loadings=np.full(4, 0.5), prior=np.full(2, 0.2)))
    beliefs.learn(100)
    for found, true in zip(beliefs.factors, model.factors, strict=True):
        assert_allclose(found.loadings, true.loadings, atol=0.06)


def test_a_factor_of_thousands_of_columns_does_not_overflow():
    rng = np.random.default_rng(0)
    X = rng.random((4, 5000)) < np.array([[0.6], [0.001], [0.6], [0.001]])
    factor = Factor(np.arange(5000), np.full(5000, 0.6), np.array([0.5]))
    model = NoisyOr(Background(np.ones(1), np.ones(1), np.full(5000, 0.001)), [factor])
    assert_allclose(model.probabilities(as_cells(X))[:, 0], [0.6, 0.001] * 2, atol=0.001)
    assert np.isfinite(model.infer(as_cells(X)).log_likelihood)


@pytest.fixture(scope="module")
def texts():
    return documents(0, 1200, 400, 6)


@pytest.fixture(scope="module")
def topics(texts):
    return BooleanFactorization(random_state=0).fit(texts[0])


def test_topics_are_found_whatever_the_seed(texts, topics):
    assert topics.model_ == "graded"
    assert match_factors(topics.components_, texts[1], min_jaccard=0.7).perfect
    assert_array_equal(
        BooleanFactorization(random_state=1).fit(texts[0]).components_, topics.components_
    )


@pytest.mark.parametrize("seed", range(3))
def test_no_factor_survives_a_shuffle_that_keeps_the_totals(texts, seed):
    X = shuffled(texts[0], seed)
    assert_array_equal(X.sum(axis=0), texts[0].sum(axis=0))
    assert_array_equal(X.sum(axis=1), texts[0].sum(axis=1))
    assert BooleanFactorization(random_state=seed).fit(X).n_components_ == 0


def test_row_size_alone_is_no_factor():
    rng = np.random.default_rng(0)
    X = rng.random((2000, 40)) < rng.choice([0.03, 0.3], (2000, 1))
    model = BooleanFactorization(random_state=0).fit(X)
    assert model.n_components_ == 0
    assert np.corrcoef(model.cell_probabilities(X).mean(axis=1), X.mean(axis=1))[0, 1] > 0.9


def test_strengths_are_the_planted_ones():
    rng = np.random.default_rng(0)
    strengths = np.kron(np.eye(3), [0.9, 0.75, 0.6, 0.45, 0.3, 0, 0])
    on = (rng.random((4000, 3)) < 0.2) @ strengths
    model = BooleanFactorization(random_state=0).fit(rng.random(on.shape) < 0.03 + 0.97 * on)
    match = match_factors(model.components_, strengths > 0)
    assert match.perfect
    assert_allclose(model.loadings_[match.partner], strengths, atol=0.07)


def test_probabilities_of_hidden_cells_in_new_rows_are_calibrated(texts):
    model = BooleanFactorization(random_state=0).fit(texts[0][:800])
    X = hide_cells(texts[0][800:], 0.3, 0)
    predicted, truth = model.cell_probabilities(X)[np.isnan(X)], texts[0][800:][np.isnan(X)]
    for low, high in [(0, 0.05), (0.05, 0.2), (0.2, 0.5), (0.5, 1)]:
        chosen = (low < predicted) & (predicted <= high)
        assert truth[chosen].mean() == pytest.approx(predicted[chosen].mean(), rel=0.12)


def test_a_row_is_scored_alike_alone_and_in_any_block(texts, topics, monkeypatch):
    scores, probabilities = topics.transform(texts[0]), topics.cell_probabilities(texts[0])
    assert_array_equal(topics.transform(texts[0][7:8]), scores[7:8])
    monkeypatch.setattr(noisy_or, "_BLOCK", 5000)
    assert_array_equal(topics.transform(texts[0]), scores)
    assert_allclose(topics.cell_probabilities(texts[0]), probabilities, atol=1e-12)


@pytest.mark.parametrize("k", [None, 3])
def test_a_huge_sparse_table_is_never_packed_whole(k):
    X, factors = scattered(0, 100_000, 100_000, 3)
    tracemalloc.start()
    model = BooleanFactorization(k, effort=0.05, random_state=0).fit(X)
    scores = model.transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500e6  # at one bit a cell, the table alone takes 1,250 MB
    assert match_factors(model.components_, factors).perfect
    covered = (
        X[np.ix_(*map(np.flatnonzero, pair))]
        for pair in zip(scores.T, model.components_, strict=True)
    )
    assert model.n_missed_ones_ == X.sum() - sum(block.sum() for block in covered)


def test_an_exact_fit_of_a_huge_table_is_refused():
    X = scattered(0, 100_000, 100_000, 0)[0]
    with pytest.raises(ValueError, match="Drop rare columns"):
        BooleanFactorization("exact").fit(X)


def test_solid_blocks_keep_the_uniform_model_if_the_graded_one_is_longer(monkeypatch):
    rng = np.random.default_rng(13)
    roles = rng.random((25, 300)) < rng.choice([0.02, 0.1, 0.5], (25, 1))
    jobs = rng.random((40, 25)) < rng.choice([0.03, 0.1, 0.4], 25)
    X = (jobs @ roles)[rng.zipf(1.3, 250) % 40]
    X |= (rng.random(X.shape) < 0.03) & (rng.random((250, 1)) < 0.03)
    chosen = BooleanFactorization(random_state=0).fit(X)
    monkeypatch.setattr(estimator, "fits_uniformly", lambda search: True)
    uniform = BooleanFactorization(random_state=0).fit(X)
    assert chosen.description_length_ <= uniform.description_length_
