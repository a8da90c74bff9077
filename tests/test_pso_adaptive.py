"""The default method solves the kinds of problem that it claims to."""

import numpy as np
import pytest
from scipy.stats import ortho_group

from swarmlab.pso import Adaptive, Choice, Integer, Real, Swarm, minimize, problems


def solved(problem, budget, trials, tolerance=1e-3):
    options = dict(args=problem.args, max_evals=budget, target=problem.minimum + tolerance)
    runs = [minimize(problem.objective, problem.space, rng=s, **options) for s in range(trials)]
    return np.mean([run.success for run in runs])


def test_f2_within_table_1s_evaluations():
    assert solved(problems.shekel(), 6750, 1000) >= 0.99


def test_onemax():
    assert solved(problems.onemax(100), 10_000, 20) == 1


def test_a_curved_valley_and_a_separable_egg_box():
    assert solved(problems.rosenbrock(10), 20_000, 10, 1e-8) >= 0.9
    assert solved(problems.rastrigin(10), 20_000, 10, 1e-8) >= 0.9


def test_a_rotated_valley_needs_the_learned_correlations():
    matrix = ortho_group.rvs(8, random_state=0) * np.logspace(0, 3, 8)

    def best(method):
        def f(x):
            return (((x - 1) @ matrix) ** 2).sum(axis=1)

        return minimize(f, [(-5, 5)] * 8, method=method, batch=True, max_evals=8000, rng=0).fun

    assert best(Adaptive()) < 1e-10
    assert best(Adaptive(rotate=False)) > 1e-3


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_units_of_variables_and_cost_do_not_matter(unit):
    scales = np.array([1e-100, 1.0, 1e100])
    bounds = np.column_stack([-scales, scales])
    result = minimize(lambda x: unit * ((x / scales - 0.3) ** 2).sum(), bounds, rng=0)
    np.testing.assert_allclose(result.x / scales, 0.3, atol=1e-9)


def test_needlessly_wide_bounds_cost_no_precision():
    result = minimize(lambda x: ((x - 3) ** 2).sum(), [(-1e20, 1e20)] * 2, rng=0)
    np.testing.assert_allclose(result.x, 3, atol=1e-6)


def test_an_optimum_on_the_boundary_is_hit_exactly():
    space = [(-3, 7), (2, 4), Real(1e-3, 1e3, log=True), Integer(1, 1000, log=True)]
    result = minimize(lambda x: x[0] - x[1] + np.log(x[2] / x[3]), space, rng=0)
    assert result.x.tolist() == [-3, 4, 1e-3, 1000]


@pytest.mark.parametrize(
    ("dimensions", "budget", "gain"), [(1, 100, 1e3), (5, 100, 3), (1000, 20_000, 30)]
)
def test_it_beats_random_search_at_any_size(dimensions, budget, gain):
    rng = np.random.default_rng(0)
    centre = rng.uniform(-4, 4, dimensions)

    def f(x):
        return ((x - centre) ** 2).sum(axis=1)

    seeds = range(9 if budget == 100 else 1)
    box = Real(-5, 5, size=dimensions)
    ours = [minimize(f, box, batch=True, max_evals=budget, rng=s).fun for s in seeds]
    blind = [f(rng.uniform(-5, 5, (min(budget, 2000), dimensions))).min() for _ in seeds]
    assert gain * np.median(ours) < np.median(blind)


def test_unordered_choices_wide_integers_and_reals_together():
    table = np.random.default_rng(0).random((6, 12))
    space = {
        "picks": Choice(range(12), size=6),
        "count": Integer(0, 10**6),
        "rate": Real(1e-9, 1, log=True),
    }

    def f(p):
        picked = table[range(6), p["picks"].astype(int)].sum()
        return picked + abs(p["count"] - 123_456) / 1e4 + np.log10(p["rate"] / 1e-7) ** 2

    best = minimize(f, space, max_evals=5000, rng=0).x
    assert (list(best["picks"]), best["count"]) == (list(table.argmin(axis=1)), 123_456)
    assert best["rate"] == pytest.approx(1e-7, rel=1e-3)


def test_a_good_x0_is_refined_even_in_a_basin_that_no_flight_finds():
    def f(x):
        return min(x @ x, 1e4 * ((x - 4) ** 2).sum() - 10)

    assert minimize(f, [(-5, 5)] * 5, x0=[4.01] * 5, rng=0).fun == pytest.approx(-10)


def test_without_restarts_the_swarm_keeps_its_particles():
    f2 = problems.shekel()
    method = Adaptive(12, restarts=False)
    run = minimize(f2.objective, f2.space, method=method, max_iter=900, history=True, rng=0)
    np.testing.assert_array_equal(run.history.ids, np.tile(range(12), (900, 1)))
    assert np.isfinite(run.history.positions).all()


def test_the_first_swarm_fits_the_budget():
    sizes = [len(Swarm([(0, 1)] * 30, max_evals=budget).ask()) for budget in (100, 100_000)]
    assert sizes[0] <= 10 < sizes[1]
