import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from swarmlab.datasets import hide_cells, make_bars, make_factors
from swarmlab.factor import BooleanFactorization, hidden_cell_errors, match_factors
from tests.factor.common import fit, reconstruct


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (make_bars, {}),
        (make_bars, {"flip": 0.3}),
        (make_bars, {"n_samples": 200}),
        (make_bars, {"keep": 0.5}),
        (make_bars, {"size": 4, "p": 0.25, "n_samples": 300}),
        (make_factors, {}),
        (make_factors, {"n_samples": 150, "n_features": 5000, "n_components": 5, "p": 0.3}),
    ],
)
def test_finds_exactly_the_planted_factors(make, settings, seed):
    planted = make(**settings, random_state=seed)
    assert match_factors(fit(planted.data, seed=seed).components_, planted.components).perfect


def test_the_simpler_model_is_kept_when_the_table_bears_it_out():
    bars = make_bars(size=16, keep=0.7, random_state=0)
    model = fit(bars.data)
    assert model.model_ == "uniform"
    assert model.loadings_[model.components_].mean() == pytest.approx(0.7, abs=0.02)
    truth = 0.7 * (bars.scores @ bars.components)
    assert np.abs(model.cell_probabilities(bars.data) - truth).mean() < 0.06


def test_constant_columns_belong_to_no_factor():
    bars = make_bars(300, 6, random_state=0)
    X = hide_cells(np.c_[np.ones(300), bars.data, np.zeros(300)], 0.05, 0)
    model = fit(X)
    assert np.flatnonzero(model.constant_columns_).tolist() == [0, 37]
    assert match_factors(model.components_, np.pad(bars.components, [(0, 0), (1, 1)])).perfect
    assert model.n_errors_ == 0
    assert reconstruct(model, X)[:, 0].all()
    assert_allclose(model.cell_probabilities(X)[:, [0, 37]], np.tile([1, 0], (300, 1)), atol=0.01)


def test_a_small_factor_survives_among_very_many_noisy_columns():
    planted = make_factors(200, 30_000, 2, size=60, p=0.2, flip=0.02, random_state=0)
    assert match_factors(fit(planted.data).components_, planted.components).perfect


def test_most_bars_survive_35_percent_flips():
    bars = make_bars(flip=0.35, random_state=0)
    found = fit(bars.data).components_
    assert match_factors(found, bars.components).recovered >= 54
    assert match_factors(found, bars.components, min_jaccard=0.85).perfect


@pytest.mark.parametrize("seed", range(2))
def test_most_bars_are_exact_when_99_percent_of_the_cells_are_1(seed):
    bars = make_bars(p=58 / 64, random_state=seed)
    assert match_factors(fit(bars.data).components_, bars.components).recovered >= 54


def test_crowded_noisy_rows_are_scored_as_well_as_by_their_true_bars():
    bars = make_bars(p=40 / 64, flip=0.1, random_state=0)
    wrong = (reconstruct(fit(bars.data), bars.data) != bars.data).sum(axis=1)
    flipped = (bars.scores @ bars.components != bars.data).sum(axis=1)
    assert (wrong <= flipped + 5).all()


def test_missing_cells_are_unobserved_and_predicted():
    bars = make_bars(random_state=0)
    X = hide_cells(bars.data, 0.3, random_state=0)
    model = fit(X)
    assert match_factors(model.components_, bars.components).perfect
    assert model.n_errors_ == 0
    assert (reconstruct(model, X) != bars.data).mean() < 1e-4


@pytest.mark.parametrize(
    "rate", [0, 0.01, 0.5, 0.8, 0.4 / np.arange(1, 201), np.linspace(0.05, 0.95, 200)]
)
def test_independent_columns_give_no_factors(rate):
    model = fit(np.random.default_rng(0).random((1000, 200)) < rate)
    assert model.components_.shape == (0, 200)
    assert model.factors_.empty


@pytest.mark.parametrize("k", [None, 6])
def test_the_table_describes_the_factors(tumours, k):
    model = BooleanFactorization(k, effort=0.05, random_state=0)
    scores = model.fit_transform(tumours)
    assert scores.dtype == model.components_.dtype == bool
    assert_array_equal(scores, model.transform(tumours))
    X = tumours.to_numpy()
    for i, factor in model.factors_.iterrows():
        members, rows = model.components_[i], scores[:, i]
        so_far = scores[:, : i + 1] @ model.components_[: i + 1]
        assert factor["columns"] == list(tumours.columns[members])
        assert (factor["size"], factor.support) == (members.sum(), rows.sum())
        assert factor.precision == pytest.approx(X[rows][:, members].mean())
        assert factor.cumulative == pytest.approx(so_far[X].mean())
        assert factor.strengths == model.loadings_[i, members].tolist()
        assert factor.errors == (so_far != X).sum()
    assert model.factors_.explained.is_monotonic_decreasing
    assert_allclose(model.factors_.explained.cumsum(), model.factors_.cumulative)


def test_the_form_of_the_input_does_not_change_the_result():
    X = hide_cells(make_bars(200, 6, flip=0.05, random_state=0).data, 0.1, 0)
    expected = fit(X)
    for form in (sparse.csc_array(X), pd.DataFrame(X).astype("boolean")):
        model = pickle.loads(pickle.dumps(fit(form)))
        assert_array_equal(model.components_, expected.components_)
        assert_array_equal(model.transform(form), expected.transform(X))


@pytest.mark.parametrize("k", [None, 2])
@pytest.mark.parametrize("value", [0, 1, np.nan])
def test_constant_tables(k, value):
    X = np.full((20, 10), value)
    assert_array_equal(reconstruct(fit(X, k), X), X == 1)


def test_memory_stays_below_the_size_of_the_table():
    X = sparse.csr_array(make_bars(30_000, p=0.02, random_state=0).data)
    fit(X[:500])
    tracemalloc.start()
    model = fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.n_components_ == 64
    assert peak < 1.2 * np.prod(X.shape)


def test_factors_feed_a_pipeline(tumours):
    diagnosis = load_breast_cancer().target
    pipeline = make_pipeline(BooleanFactorization(random_state=0), LogisticRegression())
    pipeline.set_output(transform="pandas").fit(tumours[::2], diagnosis[::2])
    assert pipeline.score(tumours[1::2], diagnosis[1::2]) > 0.85


def test_hidden_cells_of_a_real_table_beat_the_majority(tumours):
    trials = hidden_cell_errors(tumours, [None, 3], n_repeats=2, random_state=0)
    assert trials.automatic.tolist() == [True, False, True, False]
    assert (trials.hidden_error < trials.majority_error / 2).all()
    assert (trials.hidden_log_loss < trials.baseline_log_loss * 0.7).all()
    assert (trials.hidden_auc > 0.85).all()


def test_log_loss_chooses_the_planted_number_in_a_sparse_table():
    X = make_factors(1500, 60, 5, size=6, p=0.05, keep=0.7, flip=0.01, random_state=0).data
    trials = hidden_cell_errors(X, [2, 5, 20], n_repeats=2, random_state=0)
    assert trials.groupby("k").hidden_log_loss.mean().idxmin() == 5


def test_hidden_cells_do_not_leak_into_the_fit():
    noise = np.random.default_rng(0).random((600, 10)) < 0.3
    trial = hidden_cell_errors(noise, [10], share=0.3, n_repeats=1, random_state=0).iloc[0]
    assert trial.fit_error == 0
    assert trial.hidden_error > 0.25
    assert trial.hidden_log_loss > trial.baseline_log_loss - 0.01
    assert trial.baseline_log_loss == pytest.approx(0.611, abs=0.03)  # the entropy of 0.3
    assert trial.majority_error == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fit(np.eye(3), 1001), "n_components"),
        (lambda: fit(np.eye(3), effort=-1), "effort"),
        (lambda: fit(pd.DataFrame({"legs": [0, 4]})), "column 'legs' holds 4"),
        (lambda: fit(sparse.coo_array((10**7, 10**5))), "limit"),
        (lambda: fit(np.eye(3), 2).transform(np.eye(4)), "4 features"),
        (lambda: fit(np.eye(3), 2).inverse_transform(np.eye(3)), "each of the 2 factors"),
        (lambda: hidden_cell_errors(np.eye(3), share=1), "share"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
