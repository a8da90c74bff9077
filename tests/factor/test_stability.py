import numpy as np
import pandas as pd
import pytest

from swarmlab.datasets import hide_cells, make_bars
from swarmlab.factor import NBFA, BooleanFactorization, factor_stability


def test_a_planted_factor_is_stable_and_one_forced_on_noise_is_not():
    rng = np.random.default_rng(0)
    X = rng.random((300, 45)) < 0.3
    X[:, :5] = rng.random((300, 1)) < 0.5
    X = pd.DataFrame(hide_cells(X, 0.05, random_state=0)).add_prefix("column ")
    model = BooleanFactorization(3, effort=0.05, random_state=0).fit(X)
    stability = factor_stability(model, X, 5, random_state=0)
    assert model.components_[0, :5].all()
    assert stability[0] > 0.9
    assert stability[1:].max() < 0.6
    reordered = factor_stability(model, X.iloc[:, ::-1], 5, random_state=0)
    np.testing.assert_array_equal(reordered, stability)


def test_a_factor_of_one_row_comes_back_as_often_as_that_row_is_drawn():
    X = np.zeros((50, 8), bool)
    X[0, :4] = X[1:, 4:] = True
    model = BooleanFactorization(2, effort=0.01, random_state=0).fit(X)
    expected = [1, 1 - (1 - 1 / 50) ** 50]
    assert factor_stability(model, X, 100, random_state=0) == pytest.approx(expected, abs=0.12)


def test_the_network_and_a_fit_without_factors():
    X = make_bars(600, 6, random_state=0).data
    assert factor_stability(NBFA(3, random_state=0).fit(X), X, 2, random_state=0).mean() > 0.8
    assert factor_stability(BooleanFactorization().fit(np.eye(3)), np.eye(3)).shape == (0,)
