"""Methods are open: a user's own, any neighbourhood, schedules, and stepping in a debugger."""

import gzip
import os
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.optimize import NonlinearConstraint

from swarmlab import plot
from swarmlab.pso import (
    ERPSO,
    Binary,
    Choice,
    GBest,
    Integer,
    LBest,
    Real,
    Swarm,
    minimize,
    problems,
    von_neumann,
)
from swarmlab.study import run_study
from tests.released.make_swarms import cost

BOX = [(-5, 5)] * 3
STORED = pickle.loads(
    gzip.decompress((Path(__file__).parents[1] / "released/swarms.pickle.gz").read_bytes())
)


class BareBones:
    def __init__(self, task, size=20):
        self.rng = task.rng
        self.x = self.rng.uniform(task.lower, task.upper, (size, len(task.lower)))
        self.pbest, self.scores = self.x.copy(), np.full(size, np.inf)

    def ask(self):
        return self.x

    def tell(self, results):
        improved = results.scores < self.scores
        self.pbest[improved] = results.positions[improved]
        self.scores[improved] = results.scores[improved]
        gbest = self.pbest[self.scores.argmin()]
        self.x = self.rng.normal((self.pbest + gbest) / 2, abs(self.pbest - gbest))


def test_a_users_method_gets_budget_box_and_first_guess_handled():
    seen = []
    result = minimize(
        lambda x: seen.append(x) or cost(x), BOX, method=BareBones, x0=[1, 2, 3], max_evals=1507
    )
    assert result.nfev == len(seen) == 1507
    assert seen[0].tolist() == [1, 2, 3]
    assert np.abs(seen).max() <= 5
    assert result.fun == cost(result.x) < 1e-3


def test_a_users_method_searches_any_space_without_repeats():
    def f(p):
        return abs(np.log10(p["rate"]) + 2) + abs(p["n"] - 7) + (p["kind"] != "b") + p["on"].sum()

    space = {"n": Integer(1, 99, log=True), "kind": Choice(list("abc")), "on": Binary(2)}
    best = minimize(f, space | {"rate": Real(1e-5, 1, log=True)}, method=BareBones, rng=0)
    assert best.fun < 1e-3
    seen = []
    minimize(lambda x: seen.append(tuple(x)) or cost(x), Integer(0, 9, size=2), method=BareBones)
    assert len(seen) == len(set(seen))


def test_a_users_method_respects_constraints_through_its_scores():
    disc = dict(constraints=NonlinearConstraint(lambda x: x @ x, 0, 1), repair=False)
    for f, options in (sum, disc), (lambda x: (sum(x), [x @ x - 1]), dict(n_constraints=1)):
        result = minimize(f, [(-5, 5)] * 2, method=BareBones, rng=0, **options)
        assert result.success
        assert result.fun == pytest.approx(-np.sqrt(2), abs=0.02)


def test_a_users_method_is_pickled_studied_and_drawn():
    options = dict(method=partial(BareBones, size=7), max_evals=100, history=True)
    swarm = Swarm(BOX, rng=1, **options)
    while not swarm.done:
        swarm = pickle.loads(pickle.dumps(swarm))
        swarm.tell([cost(x) for x in swarm.ask()])
    assert swarm.result.fun == minimize(cost, BOX, rng=1, **options).fun
    assert swarm.history.sizes.tolist() == [7] * 15
    np.testing.assert_allclose(swarm.history.costs[-1], [*map(cost, swarm.history.positions[-1])])
    plot.SwarmScene.draw(Figure(), plot.SwarmScene(swarm.history, cost), t=3)

    def trial(seed, method):
        return minimize(cost, BOX, method=method, max_evals=60, rng=seed).nfev

    assert run_study(trial, {"method": [BareBones, GBest()]}, 2)["value"].tolist() == [60] * 4


class Listed:
    def __init__(self, task, batches):
        self.batches = list(batches)

    def ask(self):
        return self.batches.pop(0) if self.batches else []

    def tell(self, results):
        pass


def test_batches_may_grow_and_run_out():
    batches = [np.arange(n)[:, None] for n in (1, 3, 3000, 2)]
    result = minimize(sum, Integer(0, 9999), method=partial(Listed, batches=batches), max_iter=9)
    assert (result.nfev, result.nit) == (3000, 4)
    assert "no more points" in result.message


@pytest.mark.parametrize(("batch", "cause"), [([[0, 0]], "rows of 3"), ([[0, np.nan, 0]], "NaN")])
def test_a_faulty_proposal_is_named(batch, cause):
    with pytest.raises(ValueError, match=cause):
        minimize(sum, BOX, method=partial(Listed, batches=[batch]))


def positions(method, steps=30):
    run = minimize(cost, BOX, method=method, max_iter=steps, history=True, rng=0)
    return np.array(run.history.positions)


def test_a_ring_can_be_written_out():
    ring = positions(LBest(7))
    for neighbours in (
        [[(i - 1) % 7, (i + 1) % 7] for i in range(7)],
        lambda i, n: {(i - 1) % n, (i + 1) % n},
    ):
        np.testing.assert_array_equal(positions(LBest(7, neighbours=neighbours)), ring)
    with pytest.raises(ValueError, match="neighbour of particle 1"):
        positions(LBest(2, neighbours=[[1], [2]]))
    with pytest.raises(ValueError, match="ring"):
        ERPSO(neighbours=von_neumann)


@pytest.mark.parametrize("heard", [von_neumann, lambda i, n: [(3 * i + 1) % n]])
def test_a_particle_follows_the_best_that_it_hears(heard):
    method = LBest(12, inertia=0, acceleration=(0, 1), rho="particle", neighbours=heard)
    start, moved = positions(method, 2)
    for i in range(12):
        towards = min(start[[i, *heard(i, 12)]], key=cost) - start[i]
        np.testing.assert_allclose(np.cross(moved[i] - start[i], towards), 0, atol=1e-9)
        assert (moved[i] != start[i]).any() == towards.any()


def test_coefficients_may_be_functions_of_progress():
    falling = GBest(5, inertia=lambda progress: 0.9 - (0.9 - 0.4) * progress)
    np.testing.assert_array_equal(positions(falling), positions(GBest(5, inertia=(0.9, 0.4))))
    late = GBest(5, inertia=0, acceleration=(0, lambda progress: progress >= 0.5))
    moves = np.diff(positions(late, 10), axis=0).any(axis=(1, 2))
    assert moves.tolist() == [False] * 5 + [True] * 4
    sphere, options = problems.sphere(3), dict(method=falling, max_iter=20, rng=0)
    assert minimize(sphere.objective, BOX, **options).fun == minimize(sphere, BOX, **options).fun


def test_every_method_runs_as_plain_python_with_the_same_result():
    script = """
from swarmlab.pso import *
from swarmlab.pso import problems
for method in None, GBest(5), LBest(5, update="particle"), ERPSO(3, t_int=1, t_red=2):
    for problem in problems.shekel(), problems.ternary(6):
        options = dict(args=problem.args, method=method, max_evals=150, rng=0)
        result = minimize(problem.objective, problem.space, **options)
        print(f"{result.fun:.6f}", result.nit)
"""
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", script]
    plain = subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert plain == subprocess.check_output(command)


@pytest.mark.parametrize("case", STORED, ids=lambda case: "-".join(map(str, case)))
def test_a_swarm_pickled_by_the_released_version_goes_on(case):
    stored = STORED[case]
    swarm, before = pickle.loads(stored["swarm"]), pickle.loads(stored["result"])
    assert (swarm.result.fun, swarm.result.nfev) == (before.fun, before.nfev)
    seen = list(stored["seen"])
    if stored["pending"]:
        assert pickle.loads(stored["swarm"]).ask().tolist() == stored["pending"]
        swarm.tell([cost(x) for x in stored["pending"]])
        seen += stored["pending"]
    while not swarm.done:
        seen += swarm.ask().tolist()
        swarm.tell([cost(x) for x in swarm.ask()])
    result = swarm.result
    assert result.nfev == len(seen)
    assert result.fun == cost(result.x) <= before.fun
    if case[0] != "Adaptive":
        assert (result.x.tolist(), result.nfev, result.nit) == stored["end"]
    else:
        assert result.nfev == 120
    if case[1] == "discrete":
        assert len(set(map(tuple, seen))) == len(seen)
    if case[1] == "real":
        assert len(result.history) == result.nit
        np.testing.assert_array_equal(result.history.best[: before.nit], before.history.best)


def test_coefficients_and_neighbours_in_other_forms():
    def best(**settings):
        return minimize(lambda x: x @ x, [(-1, 1)] * 2, method=LBest(3, **settings), rng=0).fun

    falling = best(inertia=lambda p: 0.75 - 0.5 * p)
    assert best(inertia=np.poly1d([-0.5, 0.75])) == falling
    assert best(inertia=lambda p: np.array(0.75 - 0.5 * p)) == falling
    cycle = best(neighbours=[[1], [2], [0]])
    assert best(neighbours={2: [0], 0: [1], 1: [2]}) == best(neighbours=[1, 2, 0]) == cycle
    with pytest.raises(ValueError, match="adjacency"):
        best(neighbours=1 - np.eye(3, dtype=int))
