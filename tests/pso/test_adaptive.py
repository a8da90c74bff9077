"""The default method solves the kinds of problem that it claims to."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, rosen
from scipy.stats import ortho_group

from swarmlab.pso import Adaptive, Binary, Choice, Integer, Real, Swarm, minimize, problems
from swarmlab.pso.adaptive import covariance, state, step
from swarmlab.pso.adaptive.grouping import Grouping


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
    ("dimensions", "budget", "gain"), [(1, 100, 1e3), (5, 100, 3), (1000, 20_000, 10_000)]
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


def test_a_good_x0_is_refined_even_in_a_basin_that_no_swarm_finds():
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


def random_correlation(rng, d):
    return np.corrcoef(rng.normal(size=(d, 3 * d + 2)).cumsum(axis=0)).reshape(d, d)


def padded(matrix):
    """Its upper triangle, among NaN that the kernels must not read."""
    room = np.full((len(matrix) + 2,) * 2, np.nan)
    room[np.triu_indices(len(matrix))] = matrix[np.triu_indices(len(matrix))]
    return room


@pytest.mark.parametrize("d", [1, 2, 9])
def test_cholesky_and_its_uses_agree_with_numpy(d):
    rng = np.random.default_rng(d)
    correlation, y = random_correlation(rng, d), rng.normal(size=d)
    lower, factor = np.linalg.cholesky(correlation), padded(np.zeros((d, d)))
    least = covariance.cholesky(padded(correlation), factor, d)
    np.testing.assert_allclose(np.triu(factor[:d, :d]), lower.T, atol=1e-12)
    assert least == pytest.approx(np.diag(lower).min() ** 2)
    mahalanobis = y @ np.linalg.solve(correlation, y)
    assert covariance.mean_square(factor, y, np.empty(d)) == pytest.approx(mahalanobis / d)
    expected = lower @ y
    covariance.correlate(factor, y)
    np.testing.assert_allclose(y, expected)


def test_cholesky_survives_a_singular_matrix():
    factor = np.zeros((3, 3))
    assert covariance.cholesky(np.ones((3, 3)), factor, 3) > 0
    np.testing.assert_allclose(factor.T @ factor, 1)


@pytest.mark.parametrize("boost", [0, 2.5])
def test_the_covariance_update_is_the_documented_formula(boost):
    rng = np.random.default_rng(0)
    spreads, correlation = np.logspace(-3, 3, 6), random_correlation(rng, 6)
    offsets, rates = rng.normal(size=(4, 6)), np.array([0.05, 0.02, -0.001, 0.03])
    expected = (correlation + offsets.T * rates @ offsets) / 1.1
    scales = spreads * np.sqrt((1 + boost * rates @ offsets**2) / (1 + boost * 0.1))
    expected *= np.outer(scales, scales)

    triangle = padded(correlation)
    covariance.update_covariance(spreads, triangle, offsets, rates, 0.1, boost, np.empty(6))
    np.testing.assert_allclose(np.diag(triangle)[:6], 1)
    ours = triangle[:6, :6] * np.outer(spreads, spreads)
    np.testing.assert_allclose(np.triu(ours), np.triu(expected))


def test_the_learned_covariance_is_the_inverse_hessian():
    matrix = ortho_group.rvs(6, random_state=0) * np.logspace(0, 2, 6)
    searches = []

    def method(task):
        searches.append(Adaptive(restarts=False)(task))
        return searches[0]

    def f(x):
        return ((x @ matrix) ** 2).sum(axis=1)

    minimize(f, [(-5, 5)] * 6, method=method, batch=True, target=1e-20, rng=0)
    root = searches[0].state.factor * searches[0].state.gaussian["spread"]
    assert np.linalg.cond(root @ matrix) < 4  # where the matrix's own is 100


def test_ranks_agree_with_numpy_and_put_the_younger_of_equals_first():
    rng = np.random.default_rng(0)
    particles, rankings = np.zeros(200, state.PARTICLE), np.zeros((2, 200), int)
    particles["score"], particles["age"] = rng.random(200), rng.permutation(200)
    particles["pbest_score"] = rng.integers(9, size=200)
    step.rank(particles, rankings)
    expected = np.lexsort([particles["age"], particles["pbest_score"]])
    np.testing.assert_array_equal(rankings, [expected, particles["score"].argsort()])


@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda x: x[0] * x[3] + np.sin(x[1]) + (x[2] - x[4]) ** 2 - 1e3, [0, 1, 2, 0, 2]),
        (lambda x: 1e6 * x[0] * x[1] + 1e-3 * x[1] * x[2] + x[3] + x[4], [0, 0, 0, 3, 4]),
        (rosen, [0] * 5),
        (lambda x: np.sqrt(x @ x), [0] * 5),
        (lambda x: 1.0, [0] * 5),
        (lambda x: x.sum() if x[2] < 0.9 else np.inf, [0] * 5),
    ],
)
def test_variables_are_grouped_apart_only_if_their_effects_add_up(f, expected):
    origin = np.linspace(0.1, 0.5, 5)
    grouping = Grouping(origin, f(origin), np.arange(5), np.linspace(1, 3, 5))
    while len(points := grouping.ask(4)):
        grouping.tell([f(point) for point in points])
    labels = grouping.labels.tolist()
    assert [labels.index(label) for label in labels] == expected


def rastrigin(x):
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)


def median_best(f, space, seeds=5, **options):
    return np.median([minimize(f, space, batch=True, rng=s, **options).fun for s in range(seeds)])


def test_a_sum_of_unlike_parts_is_solved_part_by_part():
    turn = ortho_group.rvs(3, random_state=0)

    def f(x):
        rugged = sum(rastrigin(x[:, part:12:4] @ turn) for part in range(3))
        return rugged + (x[:, 3::4] @ turn) ** 2 @ [1, 1e3, 1e6]

    assert median_best(f, [(-4, 6)] * 12, max_evals=40_000) < 1e-6


def test_variables_that_only_seem_independent_are_still_searched_together():
    def f(x):
        return (x**2).sum(axis=1) + 1e3 * np.maximum(1 - x.sum(axis=1), 0)

    assert median_best(f, [(-4, 6)] * 6) == pytest.approx(1 / 6)


def test_a_better_basin_along_one_axis_is_found():
    assert median_best(lambda x: np.sqrt(rastrigin(x)), [(-4, 6)] * 10) < 1e-4
    table = np.random.default_rng(0).random((10, 12))
    best = median_best(lambda x: table[range(10), x].sum(axis=1), Integer(0, 11, size=10))
    assert best == pytest.approx(table.min(axis=1).sum())


def test_a_close_guess_is_refined_at_once_with_no_radius_given():
    x0 = 1 + np.random.default_rng(0).uniform(-0.1, 0.1, 10)
    assert median_best(lambda x: rosen(x.T), [(-100, 100)] * 10, x0=x0, max_evals=1000) < 0.003


@pytest.mark.parametrize("n_workers", [1, 16])
def test_a_worse_guess_in_a_deeper_basin_is_refined_too(n_workers):
    guesses = [[0.1] * 5, [4.03] * 5, [0.11] * 5]
    swarm = Swarm([(-5, 5)] * 5, x0=guesses, n_workers=n_workers, max_evals=20_000, rng=0)
    while not swarm.done:
        x = swarm.ask()
        assert len(x) >= min(n_workers, 20_000 - swarm.result.nfev) or swarm.result.nfev > 100
        swarm.tell(np.minimum((x**2).sum(axis=1), 1e4 * ((x - 4) ** 2).sum(axis=1) - 10))
    assert swarm.result.fun == pytest.approx(-10)


def test_under_noise_the_answer_is_far_better_than_the_noise():
    rng = np.random.default_rng(0)

    def f(x):
        return ((x - 1) ** 2).sum(axis=1) + rng.normal(size=len(x))

    options = dict(batch=True, noisy=True, max_evals=10_000)
    points = np.array([minimize(f, [(-5, 5)] * 10, rng=s, **options).x for s in range(7)])
    assert np.median(((points - 1) ** 2).sum(axis=1)) < 0.12


@pytest.mark.parametrize("lower", [0, 10])
def test_a_limit_on_the_number_of_bits_is_met(lower):
    worths = np.random.default_rng(0).random(1000)
    limit = LinearConstraint(np.ones((1, 1000)), lower, 10)
    run = minimize(lambda x: -(x @ worths), Binary(1000), constraints=limit, max_evals=2000, rng=0)
    assert run.x.sum() == 10
    assert run.fun < -8.5  # ten at random are worth 5


def test_plateaus_in_bits_are_crossed():
    mask = np.random.default_rng(0).random((10, 10)) < 0.5

    def walls(x):  # on a torus of spins, most moves that do no harm change nothing
        spins = x.reshape(-1, 10, 10) ^ mask
        return sum((spins != np.roll(spins, 1, axis)).sum(axis=(1, 2)) for axis in (1, 2))

    assert median_best(walls, Binary(100), seeds=11, max_evals=10_000, target=0) == 0


def test_fixed_variables_stay_fixed_in_every_phase():
    def f(x):
        assert (x[:, 1] == 7).all()
        assert (np.abs(x - [1, 7, 1, 1]) <= 5).all()
        return rastrigin(x[:, [0, 2, 3]])

    assert median_best(f, [(-4, 6), (7, 7), (-4, 6), (-4, 6)]) < 1e-9
