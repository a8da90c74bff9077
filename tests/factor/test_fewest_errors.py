import math
import pickle
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from swarmlab.bits import unpack
from swarmlab.datasets import hide_cells, make_bars
from swarmlab.factor import BooleanFactorization, match_factors
from swarmlab.factor.boolean.tiling import Merged
from tests.factor.common import fit, reconstruct


def subsets(n):
    return np.array(list(product([False, True], repeat=n)))


def costs(X, predicted, false_one_cost):
    """Of each row."""
    n_false, n_missed = (predicted & (X == 0)).sum(axis=-1), (~predicted & (X == 1)).sum(axis=-1)
    return n_missed + min(false_one_cost, 1e6) * n_false


def fewest_wrong(X, components, false_one_cost=1):
    """Every row takes the best of all unions."""
    unions = subsets(len(components)) @ components
    return costs(X, unions[:, np.newaxis], false_one_cost).min(axis=0).sum()


def optimum(X, k, false_one_cost=1):
    candidates = combinations_with_replacement(subsets(X.shape[1]), k)
    return min(fewest_wrong(X, np.array(chosen), false_one_cost) for chosen in candidates)


def awkward_table(seed, n_rows):
    """Five columns, of which some may repeat or be empty, as rows do; and missing cells."""
    rng = np.random.default_rng(seed)
    X = hide_cells(rng.random((n_rows, 6)) < 0.55, [0, 0.15, 0.3][seed % 3], seed)
    X[0], X[:, 0] = 0, 0
    columns = rng.integers(6, size=5) if seed % 2 else np.arange(1, 6)
    return X[rng.integers(n_rows, size=3 * n_rows)][:, columns]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("k", "cost"), [(3, 1), (2, 1), (2, 0.4), (2, 2.5), (2, math.inf)])
def test_told_k_it_reaches_the_optimum_found_by_brute_force(seed, k, cost):
    X = awkward_table(seed, 15)
    least = optimum(X, k, cost)
    for table in X, X.T:
        model = BooleanFactorization(k, false_one_cost=cost, random_state=seed)
        predicted = reconstruct(model.fit(table), table)
        assert costs(table, predicted, cost).sum() == pytest.approx(least)
        assert model.n_false_ones_ == (predicted & (table == 0)).sum()
        assert model.n_missed_ones_ == (~predicted & (table == 1)).sum()
        assert model.n_errors_ == model.n_false_ones_ + model.n_missed_ones_


@pytest.mark.parametrize("seed", range(12))
def test_exact_takes_no_more_factors_than_brute_force(seed):
    X = awkward_table(seed, 6)[:, :4]
    model = fit(X, "exact", seed=seed)
    assert not (reconstruct(model, X) == 1 - X).any()
    assert model.n_components_ == 1 or optimum(X, model.n_components_ - 1) > 0


@pytest.mark.parametrize(("n", "rank"), [(6, 4), (10, 5), (20, 6), (21, 7)])
def test_exact_reaches_the_known_rank_of_a_table_that_lacks_its_diagonal(n, rank):
    """By Sperner's theorem it is the least r for which r choose r // 2 is at least n."""
    model = fit(~np.eye(n, dtype=bool), "exact", effort=0.3)
    assert (model.n_components_, model.n_errors_) == (rank, 0)


@pytest.mark.parametrize("k", ["exact", 12])
@pytest.mark.parametrize("hidden", [0, 0.4])
def test_planted_factors_give_no_wrong_cell(k, hidden):
    rng = np.random.default_rng(0)
    X = hide_cells((rng.random((150, 12)) < 0.2) @ (rng.random((12, 90)) < 0.2), hidden, 0)
    model = fit(X, k)
    assert (model.n_components_, model.n_errors_) == (12, 0)


@pytest.mark.parametrize("value", [0, np.nan])
def test_a_table_without_ones_is_exact_with_no_factor(value):
    assert fit(np.full((4, 3), value), "exact").components_.shape == (0, 3)


def test_a_repeated_row_outweighs_a_fuller_one():
    X = np.array([[1, 1, 1, 1, 0, 0]] + 3 * [[0, 0, 0, 0, 1, 1]])
    assert fit(X, 1).components_.tolist() == [[False] * 4 + [True] * 2]


@pytest.mark.parametrize("cost", [0.1, 1, math.inf])
@pytest.mark.parametrize("effort", [1e-6, 0.01])
def test_no_factor_is_idle_while_a_cell_is_wrong(cost, effort):
    X = hide_cells(np.random.default_rng(0).random((60, 50)) < 0.8, 0.1, 0)
    model = BooleanFactorization(20, false_one_cost=cost, effort=effort, random_state=0)
    scores = model.fit_transform(X)
    assert model.n_errors_ > 0
    assert scores.any(axis=0).all()
    assert model.components_.any(axis=1).all()
    assert cost < math.inf or model.n_false_ones_ == 0


def test_transform_loses_nothing_of_what_the_search_found(monkeypatch):
    """Among many overlapping factors, tabu search alone misses the best set for some rows."""
    X = np.random.default_rng(0).random((100, 100)) < 0.8
    found = []
    expand = Merged.expand
    monkeypatch.setattr(Merged, "expand", lambda *given: found.append(expand(*given)) or found[-1])
    model = pickle.loads(pickle.dumps(fit(X, 40, effort=0.2)))
    rows, columns = (unpack(words, 100) for words in found[-1])
    assert (reconstruct(model, X) != X).sum() == model.n_errors_ <= (rows.T @ columns != X).sum()


def test_a_large_noisy_table_gives_its_planted_factors():
    bars = make_bars(flip=0.3, random_state=0)
    assert match_factors(fit(bars.data, 64).components_, bars.components).perfect


def test_a_seed_gives_the_same_factors_on_every_machine():
    X = np.random.default_rng(0).random((40, 30)) < 0.4
    model = fit(X, 12, effort=0.002)
    assert (model.n_false_ones_, model.n_missed_ones_, model.components_.sum()) == (78, 112, 40)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_components": "all"}, "'exact'"),
        ({"n_components": 2, "false_one_cost": 0}, "false_one_cost"),
        ({"n_components": 2, "false_one_cost": math.nan}, "false_one_cost"),
        ({"false_one_cost": 2}, "n_components"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        BooleanFactorization(**settings).fit(np.eye(3))


def test_scores_are_the_best_of_all_subsets(tumours):
    model = fit(tumours[:300], 8)
    fresh = tumours[300:]
    wrong = (reconstruct(model, fresh) != fresh.to_numpy()).sum()
    assert wrong == fewest_wrong(fresh.to_numpy(), model.components_)


@pytest.mark.parametrize("shape", [(80, 30), (30, 80), (1, 1)])
@pytest.mark.parametrize("k", [30, 200])
def test_enough_factors_leave_no_errors(shape, k):
    X = np.random.default_rng(0).random(shape) < 0.7
    model = fit(X, k, effort=0.01)
    assert model.components_.shape == (k, shape[1])
    assert_array_equal(reconstruct(model, X), X)
