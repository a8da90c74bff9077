import itertools

import numpy as np
import pytest
from scipy import optimize
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint

from swarmlab.pso import Binary, GBest, Integer, Real, Swarm, minimize
from swarmlab.pso.adaptive.sqp import damped_bfgs, quadratic_step

SQUARE = [(-2, 2)] * 2


def norm(x):
    return x @ x


@pytest.mark.parametrize("method", [None, GBest()])
@pytest.mark.parametrize(
    "constraint",
    [
        NonlinearConstraint(norm, 1, 1),
        NonlinearConstraint(norm, -np.inf, 1),
        NonlinearConstraint(norm, 0.999999, 1),
        {"type": "eq", "fun": lambda x, radius: norm(x) - radius, "args": (1,)},
        [{"type": "ineq", "fun": lambda x: 1 - norm(x)}, Bounds(-1, 1)],
    ],
)
def test_the_lowest_point_of_a_circle(constraint, method):
    result = minimize(sum, SQUARE, constraints=constraint, method=method, max_evals=400, rng=0)
    assert result.success
    assert result.constr_violation == 0
    assert result.fun == sum(result.x) == pytest.approx(-np.sqrt(2), abs=1e-3)
    assert norm(result.x) <= 1 + 1e-6


def test_hock_schittkowski_71():
    both = NonlinearConstraint(lambda x: [x.prod(), norm(x)], [25, 40], [np.inf, 40])

    def f(x):
        return x[0] * x[3] * x[:3].sum() + x[2]

    result = minimize(f, [(1, 5)] * 4, constraints=both, max_evals=1500, rng=0)
    assert result.fun == pytest.approx(17.0140173, abs=1e-3)


def test_linear_programmes_equal_linprog():
    errors, total = [], LinearConstraint(np.ones(6), 1, 1)
    for seed in range(5):
        rng = np.random.default_rng(seed)
        costs, rows = rng.normal(size=6), rng.random((3, 6))
        limits = np.full(3, rows.mean(axis=1).max())
        exact = optimize.linprog(costs, rows, limits, np.ones((1, 6)), [1], bounds=(0, 1))
        constraints = [LinearConstraint(rows, ub=limits), total]
        result = minimize(costs.dot, [(0, 1)] * 6, constraints=constraints, max_evals=1500, rng=0)
        errors.append(abs(result.fun - exact.fun))
    assert np.median(errors) < 1e-6
    assert max(errors) < 1e-4


def test_a_knapsack_equals_brute_force():
    values, weights = np.random.default_rng(0).integers(1, 30, (2, 14))
    packs = np.array(list(itertools.product([0, 1], repeat=14)))
    limit = LinearConstraint(weights, ub=80)
    result = minimize(lambda x: -values @ x, Binary(14), constraints=limit, max_evals=3000, rng=0)
    assert -result.fun == (packs @ values)[packs @ weights <= 80].max()


def test_a_constraint_gets_the_dict_and_repair_leaves_integers_whole():
    space = {"count": Integer(1, 9), "length": Real(0.01, 100, log=True)}
    area = NonlinearConstraint(lambda p: p["count"] * p["length"], 18, 18)
    result = minimize(
        lambda p: p["count"] + 2 * p["length"], space, constraints=area, max_evals=300, rng=0
    )
    assert result.x == {"count": 6, "length": pytest.approx(3)}


def test_without_repair_a_constraint_is_called_once_a_point():
    calls = []
    disc = NonlinearConstraint(lambda x: calls.append(x) or norm(x), 0, 1)
    result = minimize(sum, SQUARE, constraints=disc, repair=False, rng=0)
    assert len(calls) == result.nfev
    assert result.fun == pytest.approx(-np.sqrt(2), abs=1e-4)


def test_a_constraint_that_is_nan_or_a_step_is_still_honoured():
    for function in (lambda x: np.nan if x[0] < 0 else 0.0), (lambda x: float(x[0] < 0)):
        constraint = NonlinearConstraint(function, -np.inf, 0)
        result = minimize(sum, SQUARE, constraints=constraint, max_evals=1500, rng=0)
        assert -2 <= result.fun < -1.999


def test_an_infeasible_result_says_so():
    far = NonlinearConstraint(sum, 5, np.inf)
    result = minimize(sum, SQUARE, constraints=far, max_evals=500, rng=0)
    assert not result.success
    assert "feasible" in result.message
    assert result.constr_violation == pytest.approx(1)


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        (norm, "NonlinearConstraint"),
        ({"type": "equal", "fun": norm}, "type"),
        (NonlinearConstraint(norm, 2, 1), "reversed"),
        (NonlinearConstraint(norm, [0, 0], [1, 1]), "1 values for 2 bounds"),
        (NonlinearConstraint(lambda x: x[0] > 0, 0, 1), "numbers"),
        (LinearConstraint([1, 1, 1], 0, 1), "3 columns"),
    ],
)
def test_bad_constraints_are_named(constraint, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        minimize(sum, SQUARE, constraints=constraint)


def test_a_quadratic_step_meets_the_optimality_conditions():
    rng = np.random.default_rng(0)
    for _ in range(50):
        root, normals = rng.normal(size=(2, 5, 5))
        hessian, gradient, needs = root @ root.T + 0.1 * np.eye(5), *rng.normal(size=(2, 5))
        step, multipliers = quadratic_step(hessian, gradient, normals, needs)
        np.testing.assert_allclose(hessian @ step + gradient, normals.T @ multipliers, atol=1e-4)
        slack = normals @ step - needs
        assert min(slack.min(), multipliers.min()) > -1e-8
        assert abs(slack @ multipliers) < 1e-4


def test_the_hessian_update_meets_the_secant_equation_or_stays_positive():
    step = np.array([1.0, 2.0])
    np.testing.assert_allclose(damped_bfgs(np.eye(2), step, np.array([3.0, 1.0])) @ step, [3, 1])
    assert np.linalg.eigvalsh(damped_bfgs(np.eye(2), step, -step)).min() > 0


@pytest.mark.parametrize("seed", range(3))
def test_hock_schittkowski_71_from_one_simulation(seed):
    def simulate(x):
        return x[0] * x[3] * x[:3].sum() + x[2], [25 - x.prod(), abs(norm(x) - 40) - 1e-6]

    result = minimize(
        simulate, [(1, 5)] * 4, n_constraints=2, max_evals=800, history=True, rng=seed
    )
    assert result.success
    assert result.fun == result.history.best[-1] == pytest.approx(17.0140173, abs=1e-5)


def test_local_searches_leave_integers_whole():
    def simulate(p):
        return p["count"] + 2 * p["length"], [18 - p["count"] * p["length"]]

    space = {"count": Integer(1, 9), "length": Real(0.01, 100, log=True)}
    result = minimize(simulate, space, n_constraints=1, max_evals=1000, rng=0)
    assert result.x == {"count": 6, "length": pytest.approx(3)}


@pytest.mark.parametrize("budget", [200, 2000])
def test_many_workers_stay_busy_on_a_constrained_problem(budget):
    swarm, rounds = Swarm([(-2, 2)] * 3, n_constraints=1, max_evals=budget, n_workers=32, rng=0), 0
    while not swarm.done:
        rounds += -(-len(points := swarm.ask()) // 32)
        swarm.tell([(x.sum(), [norm(x) - 1]) for x in points])
    assert rounds <= 2 * budget / 32
    assert swarm.result.fun < (-np.sqrt(3) + 1e-6 if budget > 200 else 0)
