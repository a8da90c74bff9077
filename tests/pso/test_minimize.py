"""What a user of `minimize` and `Swarm` relies on."""

import inspect
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc

import joblib
import numba
import numpy as np
import pytest
from scipy.optimize import Bounds, NonlinearConstraint

from swarmlab.pso import (
    Binary,
    Choice,
    GBest,
    Integer,
    Real,
    Swarm,
    minimize,
    problems,
)
from swarmlab.pso.engine import Engine
from tests.pso.common import BOX, MIXED, bowl, every_method, mixed_cost, recording, same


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


def test_the_three_doors_have_the_same_defaults():
    engine = inspect.signature(Engine).parameters
    for door in minimize, Swarm:
        own = inspect.signature(door).parameters
        assert all(own[name].default == engine[name].default for name in own.keys() & engine.keys())
        assert engine.keys() - own.keys() <= {"seed", "n_workers"}


def test_a_jitted_run_keeps_no_hold_on_its_args_and_takes_a_record():
    f = numba.njit(lambda x, pair, record: pair[0][0] * (x[0] - record.centre) ** 2)
    weights, record = np.ones(1), np.ones(1, [("centre", float)])[0]
    result = minimize(f, BOX, args=((weights, None), record), method=GBest(), max_iter=99, rng=0)
    assert result.x[0] == pytest.approx(1, abs=1e-3)
    assert sys.getrefcount(weights) == 2


def test_stop_iteration_from_machine_code_arrives():
    @numba.njit
    def f(x, calls):
        calls[0] += 1
        if calls[0] == 700:
            raise StopIteration
        return x[0]

    with pytest.raises(StopIteration):
        minimize(f, BOX, args=(np.zeros(1),), method=GBest(), rng=0)
