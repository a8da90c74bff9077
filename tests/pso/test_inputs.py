"""The values that users give to `minimize` and `Swarm`, and get back."""

import copy
import threading
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import Bounds, NonlinearConstraint

from swarmlab.pso import (
    ERPSO,
    Adaptive,
    Binary,
    Choice,
    GBest,
    Integer,
    Real,
    Swarm,
    minimize,
)
from tests.pso.common import BOX, MIXED, bowl, every_method, mixed_cost, recording, same


@pytest.mark.parametrize("kind", [np.int8, np.int64, np.float32])
def test_numpy_bounds_act_as_plain_numbers(kind):
    spaces = ([Integer(k(-100), k(100), size=k(2)), Real(k(-100), k(100))] for k in (kind, int))
    same(*(minimize(bowl, space, max_evals=200, rng=0) for space in spaces))


def test_an_objective_or_constraint_may_reuse_its_array():
    value, limits = np.zeros(1), np.zeros(2)

    def f(x):
        value[0] = bowl(x)
        return value

    def g(x):
        limits[:] = x[:2]
        return limits

    options = dict(max_evals=90, rng=0)
    same(minimize(f, BOX, **options), minimize(bowl, BOX, **options))
    reused, fresh = (NonlinearConstraint(h, -np.inf, 0) for h in (g, lambda x: x[:2]))
    same(*(minimize(bowl, BOX, constraints=c, **options) for c in (reused, fresh)))
    pairs = (lambda x: (f(x), g(x))), (lambda x: (bowl(x), x[:2]))
    same(*(minimize(h, BOX, n_constraints=2, **options) for h in pairs))


def test_a_masked_value_is_the_worst():
    def f(x):
        return np.ma.masked_where(x[..., 0] < 0, x[..., 0])

    for batch in False, True:
        assert minimize(f, BOX, batch=batch, max_evals=200, rng=0).x[0] >= 0


@pytest.mark.parametrize(
    ("space", "key"), [(BOX, 0), (MIXED, "rate"), ([Choice([0.5, 1.5]), (0, 1)], 0)]
)
def test_points_that_were_edited_are_refused(space, key):
    swarm = Swarm(space, rng=0)
    points = swarm.ask()
    points[-1][key] = 0.25
    with pytest.raises(ValueError, match="changed"):
        swarm.tell(np.zeros(len(points)))
    swarm.tell([point[key] for point in swarm.ask()])
    assert swarm.result.fun == swarm.result.x[key]


@every_method
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_is_independent(method, duplicate):
    swarm = Swarm(MIXED, method=method, max_evals=100, rng=0)
    swarm.ask()
    for each in duplicate(swarm), swarm:
        assert each.result.nfev == 0
        while not each.done:
            each.tell([mixed_cost(x) for x in each.ask()])
        same(each.result, minimize(mixed_cost, MIXED, method=method, max_evals=100, rng=0))


def test_a_copy_shares_the_users_own_objects():
    lock = threading.Lock()  # which cannot be copied
    limit = {"type": "ineq", "fun": lambda x, lock: 1, "args": (lock,)}
    swarm = Swarm([Choice([lock]), (0, 1)], constraints=limit)
    values = np.zeros(len(swarm.ask()))
    (twin := copy.copy(swarm)).tell(values)
    assert twin.result.x[0] is lock


@pytest.mark.parametrize("space", [{"a": Choice([{}, {1: 2}])}, {3: (0, 1)}, [Choice([{1: 2}])]])
def test_any_result_prints(space):
    result = minimize(lambda x: 0, space, max_evals=2, rng=0)
    assert repr(result.x) in str(result)


@every_method
def test_several_first_guesses_come_first_even_if_they_outnumber_the_swarm(method):
    guesses = np.random.default_rng(0).uniform(0.1, 5, (25, 3))
    f = recording(bowl)
    result = minimize(f, Real(0.1, 5, log=True, size=3), method=method, x0=guesses, max_evals=60)
    np.testing.assert_array_equal(f.points[:25], guesses)
    assert result.nfev == len(f.points) == 60


def test_first_guesses_are_told_from_one_point():
    assert Swarm([(0, 9)], x0=[1, 2, 3]).ask()[:3].tolist() == [[1], [2], [3]]
    pairs = Choice([(1, 2), (3, 4)], size=2)
    assert Swarm(pairs, x0=[(3, 4), (1, 2)]).ask()[0].tolist() == [(3, 4), (1, 2)]
    guesses = [{"a": 1}, {"a": 7}]
    assert Swarm({"a": Integer(0, 99)}, x0=guesses).ask()[:2] == guesses


def test_seeds():
    def run(rng):
        return minimize(bowl, BOX, max_evals=30, rng=rng).fun

    assert run(1) == run(np.random.default_rng(1)) != run(2)
    assert run(None) != run(None)


@pytest.mark.parametrize("value", [1, np.float32(1), np.ones(1), np.array(1.0), Fraction(1)])
def test_any_single_number_is_a_value(value):
    assert minimize(lambda x: value, BOX, max_evals=9).fun == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: minimize(bowl, [(0, 1), (5, -5)]), "variable 1: reversed"),
        (lambda: minimize(bowl, {"a": (0, np.inf)}), "'a'.*finite"),
        (lambda: minimize(bowl, (0, 1)), "pair"),
        (lambda: minimize(bowl, {"kernel": ["rbf", "poly"]}), "Choice"),
        (lambda: minimize(bowl, []), "empty"),
        (lambda: Real(0, 1, log=True), "positive"),
        (lambda: Integer(0, 2.5), "whole"),
        (lambda: Binary(0), "size"),
        (lambda: Choice([]), "option"),
        (lambda: Choice("abc"), "list"),
        (lambda: minimize(lambda x: x, BOX), r"one number per point.*shape"),
        (lambda: minimize(np.sum, BOX, batch=True), r"one number per point.*shape"),
        (lambda: minimize(lambda x: None, BOX), "None"),
        (lambda: minimize(lambda x: "1.5", BOX), "real number"),
        (lambda: minimize(lambda x: 1j, BOX), "real number"),
        (lambda: minimize(bowl, BOX, maxevals=5), "maxevals"),
        (lambda: minimize(bowl, BOX, max_evals=0), "max_evals"),
        (lambda: minimize(bowl, BOX, method="gbest"), "method"),
        (lambda: minimize(bowl, BOX, x0=[0, 0]), "x0 has 2"),
        (lambda: minimize(bowl, BOX, x0=[0, 9, 0]), "x2"),
        (lambda: minimize(bowl, MIXED, x0={"rate": 1}), "keys"),
        (lambda: minimize(bowl, BOX, method=GBest(10**9)), "particles times dimensions"),
        (lambda: minimize(bowl, Real(0, 1, size=10**4), method=Adaptive(rotate=True)), "rotate"),
        (lambda: GBest(0), "n_particles"),
        (lambda: Adaptive(2), "n_particles"),
        (lambda: GBest(boundary="wrap"), "boundary must be one of"),
        (lambda: GBest(inertia=(1, 2, 3)), "inertia"),
        (lambda: ERPSO(epsilon=-1), "epsilon"),
        (lambda: minimize(bowl, BOX, method=GBest), r"GBest\(\)"),
        (lambda: minimize(bowl, BOX, x0=[[0, 0, 0], [0, 9, 0]]), "x2"),
        (lambda: minimize(bowl, BOX, errors="ignore"), "errors must be"),
        (lambda: minimize(bowl, BOX, n_constraints=1), "pair"),
        (lambda: minimize(lambda x: (0, [1, 2, 3]), BOX, n_constraints=2), "n_constraints=2"),
        (lambda: minimize(bowl, BOX, constraints=Bounds(0, 1, True)), "keep_feasible"),
        (lambda: Swarm(BOX).tell([1.0]), "ask"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises((ValueError, TypeError, RuntimeError), match=cause):
        call()
