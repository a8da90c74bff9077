"""What a user of `minimize` and `Swarm` relies on."""

import copy
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
from fractions import Fraction

import joblib
import numba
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
    LBest,
    Real,
    Swarm,
    minimize,
    problems,
)

BOX = [(-5, 5)] * 3
METHODS = [Adaptive(), GBest(7), LBest(7, update="particle"), ERPSO(3, t_int=2, t_red=3)]
every_method = pytest.mark.parametrize("method", METHODS, ids=lambda m: type(m).__name__)
MIXED = {
    "rate": Real(1e-4, 1e2, log=True),
    "depth": Integer(1, 9),
    "kernel": Choice(["rbf", None, (1, 2)]),
    "flag": Binary(),
    "use": Binary(4),
    "shift": Real(-1, 1, size=2),
}


def bowl(x):
    return float(((x - 1) ** 2).sum())


def mixed_cost(p):
    discrete = abs(p["depth"] - 7) + (p["kernel"] != (1, 2)) + p["flag"] + (~p["use"]).sum()
    return discrete + np.log10(p["rate"] * 100) ** 2 + (p["shift"] ** 2).sum()


def recording(f):
    def recorded(x):
        recorded.points.append(x.copy())
        return f(x)

    recorded.points = []
    return recorded


def same(first, second):
    np.testing.assert_equal(dict(first), dict(second))


@every_method
@pytest.mark.parametrize(
    "problem", [problems.shekel(), problems.ternary(9)], ids=["real", "digits"]
)
def test_every_way_of_running_gives_the_same_result(method, problem):
    options = dict(method=method, max_evals=700, rng=5)
    jitted = minimize(problem.objective, problem.space, args=problem.args, **options)
    same(minimize(problem, problem.space, **options), jitted)
    same(minimize(problem, problem.space, batch=True, **options), jitted)
    recorded = minimize(problem, problem.space, history=True, **options)
    history = recorded.pop("history")
    same(recorded, jitted)
    assert (len(history), history.best[-1]) == (jitted.nit, jitted.fun)
    assert history.evaluations[-1] == jitted.nfev
    np.testing.assert_array_equal(history.costs[-1], problem(history.positions[-1]))


@every_method
@pytest.mark.parametrize("constrained", [False, True])
def test_a_pickled_swarm_continues_identically(method, constrained):
    constraints = NonlinearConstraint(bowl, 2, 2) if constrained else ()
    options = dict(method=method, constraints=constraints, max_evals=150, rng=1)
    swarm = Swarm(BOX, **options)
    while not swarm.done:
        points = swarm.ask()
        swarm = pickle.loads(pickle.dumps(swarm))
        np.testing.assert_array_equal(swarm.ask(), points)
        swarm.tell([sum(x) for x in points])
        swarm = pickle.loads(pickle.dumps(swarm))
    same(swarm.result, minimize(sum, BOX, **options))
    assert len(swarm.ask()) == 0
    with pytest.raises(RuntimeError, match="ask"):
        swarm.tell([])


@every_method
def test_the_point_gives_the_cost_even_if_the_objective_changes_it(method):
    def vandal(p):
        cost = mixed_cost(p)
        p["use"][:] = False
        p["shift"] += 9
        p.clear()
        return cost

    result = minimize(vandal, MIXED, method=method, max_evals=300, rng=0)
    assert result.fun == mixed_cost(result.x)
    types = [float, int, type(result.x["kernel"]), bool, np.ndarray, np.ndarray]
    assert [type(value) for value in result.x.values()] == types
    assert result.x["use"].dtype == bool
    assert any(result.x["kernel"] is option for option in MIXED["kernel"].options)


def test_a_jitted_objective_may_change_its_argument_and_raise():
    @numba.njit
    def vandal(x, limit):
        x -= 1
        if x[0] > limit:
            raise OverflowError("too far")
        return x[0] ** 2

    result = minimize(vandal, BOX, args=(9.0,), max_evals=200, rng=0)
    assert result.fun == (result.x[0] - 1) ** 2
    with pytest.raises(OverflowError, match="too far") as caught:
        minimize(vandal, BOX, args=(0.0,), x0=[[0, 0, 0], [0.5, 0, 0], [3, 0, 0]], rng=0)
    assert (caught.value.result.nfev, caught.value.result.fun) == (2, 0.25)
    other = numba.njit(lambda x, shift: abs(x[0] - shift))
    assert minimize(other, BOX, args=2.0, rng=0).x[0] == pytest.approx(2)


def test_a_jitted_objective_takes_any_args():
    f = numba.njit(lambda x, shifts, name: abs(x[0] - shifts[0] - len(name)))
    args = numba.typed.List([1.0]), "ab"
    assert minimize(f, [(-5, 5)], args=args, method=GBest(), rng=0).x[0] == pytest.approx(3, 1e-3)


def test_jitted_objectives_with_a_default_or_a_signature():
    defaulted = numba.njit(lambda x, shift=2.0: abs(x[0] - shift))
    declared = numba.njit("float32(float64[:])")(lambda x: abs(x[0] - 2))
    for f in defaulted, declared:
        assert minimize(f, [(-5, 5)], rng=0).x[0] == pytest.approx(2)


@pytest.mark.parametrize(
    ("space", "dtype"),
    [
        (Binary(3), bool),
        ([Integer(-2, 2), Binary()], np.int64),
        ([Integer(-2, 2), (0, 1)], float),
        ([Choice(["ab"]), Integer(0, 3)], object),
        (Bounds([0, 0], [1, 1]), float),
        (np.array([[0, 1], [2, 2]]), float),
    ],
)
def test_a_list_space_gives_an_array(space, dtype):
    f = recording(lambda x: 0)
    assert minimize(f, space, max_evals=5).x.dtype == dtype
    assert {x.dtype for x in f.points} == {np.dtype(dtype)}


@every_method
@pytest.mark.parametrize("budget", [1, 2, 23, 1001])
def test_the_budget_is_met_exactly_and_points_stay_in_the_box(method, budget):
    f = recording(sum)
    result = minimize(f, BOX, method=method, max_evals=budget, history=True, rng=0)
    assert result.nfev == len(f.points) == budget
    assert np.abs(f.points).max() <= 5
    assert result.fun == min(map(sum, f.points)) == sum(f.points[result.nfev_best - 1])


@every_method
def test_x0_is_the_first_point(method):
    x0 = dict(rate=1.0, depth=7, kernel=(1, 2), flag=False, use=[True] * 4, shift=[0.0, 0.5])
    np.testing.assert_equal(Swarm(MIXED, method=method, x0=x0).ask()[0], x0)


@every_method
def test_nan_is_worst(method):
    result = minimize(lambda x: np.nan if x[0] < 2 else bowl(x), BOX, method=method, rng=0)
    assert result.success
    assert result.fun == pytest.approx(1, abs=0.05)
    for bad in np.nan, np.inf:
        result = minimize(lambda x, bad: bad, BOX, args=bad, method=method, max_evals=900, rng=0)
        assert not result.success
        assert "finite" in result.message
        assert result.nfev == 900


def test_stops():
    reached = minimize(bowl, BOX, target=1e-3, rng=0)
    assert reached.success
    assert 1e-6 < reached.fun <= 1e-3
    assert not minimize(bowl, BOX, target=-1, max_evals=50).success
    assert minimize(bowl, BOX, max_iter=7).nit == 7
    assert minimize(bowl, BOX).nfev == 6000
    assert minimize(bowl, BOX, callback=lambda result: result.nit == 3).nit == 3
    assert "callback" in minimize(bowl, BOX, callback=lambda result: next(iter([]))).message
    sphere = problems.sphere(3)
    for f, batch in (bowl, False), (sphere, True), (sphere.objective, False):
        late = minimize(f, BOX, max_time=0, batch=batch)
        assert "time" in late.message
        assert late.fun == f(late.x)
    assert minimize(bowl, BOX, max_time=0).nfev == 1


@pytest.mark.parametrize("calls", [0, 3, 100])
def test_the_best_so_far_survives_an_interrupt(calls):
    seen = []

    def f(x):
        if len(seen) == calls:
            raise KeyboardInterrupt
        seen.append(bowl(x))
        return seen[-1]

    with pytest.warns(UserWarning, match="interrupted"):
        result = minimize(f, BOX, rng=0)
    assert (result.nfev, result.fun, result.success) == (calls, min(seen, default=np.inf), False)


def test_ctrl_c_reaches_a_compiled_run():
    sphere = problems.sphere(3)
    minimize(sphere.objective, BOX, max_evals=1)
    threading.Timer(1.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.warns(UserWarning, match="interrupted"):
        result = minimize(sphere.objective, BOX, max_time=60)
    assert result.fun == sphere(result.x)


@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), StopIteration("mine")])
@pytest.mark.parametrize("batch", [False, True])
def test_an_exception_arrives_unchanged(error, batch):
    def f(x):
        raise error

    with pytest.raises(type(error)) as caught:
        minimize(f, BOX, batch=batch)
    assert caught.value is error


def test_a_small_discrete_space_is_exhausted_without_repeats():
    space = [Integer(-3, 6), Binary(4), Choice([0, 10, 20]), Real(2, 2)]
    f = recording(lambda x: abs(sum(x) - 9.5))
    result = minimize(f, space, rng=0)
    assert "exhausted" in result.message
    assert result.nfev == len(f.points) == len(set(map(tuple, f.points))) == 10 * 16 * 3
    assert minimize(f, space, noisy=True, max_evals=700, rng=0).nfev == 700


def test_a_converged_discrete_swarm_stops_rather_than_spins():
    f = recording(sum)
    result = minimize(f, Integer(0, 9, size=4), method=GBest(5, sigma=0), max_iter=10**9, rng=0)
    assert "no new point" in result.message
    assert len(set(map(tuple, f.points))) == len(f.points)


def test_a_full_memory_is_emptied_and_stays_right():
    onemax = problems.onemax(40)
    result = minimize(onemax.objective, onemax.space, max_evals=400_000, rng=0)
    assert (result.nfev, result.fun) == (400_000, -40)


def test_memory_does_not_grow_with_iterations():
    def peak(steps):
        tracemalloc.start()
        result = minimize(lambda x: x[:, 0], BOX, batch=True, max_iter=steps, progress=False)
        assert "history" not in result
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(3000)
    assert peak(24_000) < peak(6000) + 100_000  # under 6 bytes a step


@pytest.mark.parametrize("batch", [False, True])
def test_workers_give_the_serial_result(batch):
    def f(x, shift):
        return ((x - shift) ** 2).sum(axis=-1)

    options = dict(args=(2,), batch=batch, max_evals=60, rng=0)
    same(minimize(f, BOX, n_jobs=2, **options), minimize(f, BOX, **options))
    parent = os.getpid()
    assert minimize(lambda x: os.getpid() == parent, BOX, max_evals=4, n_jobs=2).fun == 0
    with pytest.raises(ZeroDivisionError):
        minimize(lambda x: 1 / 0, BOX, n_jobs=2, batch=batch)


def test_dask_gives_the_serial_result():
    distributed = pytest.importorskip("distributed")
    cluster = dict(
        processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with distributed.Client(**cluster), joblib.parallel_config(backend="dask"):
        result = minimize(bowl, BOX, max_evals=30, n_jobs=-1, rng=0)
    same(result, minimize(bowl, BOX, max_evals=30, rng=0))


def test_no_global_state_is_touched(tmp_path):
    script = """
import logging, os, random, numpy as np
state = lambda: (random.getstate(), np.random.get_state()[1].tolist(), logging.root.handlers[:])
before = state()
from swarmlab.pso import minimize
print(minimize(sum, [(0, 1)] * 4, max_evals=99, rng=0).fun)
assert state() == before and not os.listdir()
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert float(output) == minimize(sum, [(0, 1)] * 4, max_evals=99, rng=0).fun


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
