"""No evaluation is lost, budgets are true, and a noisy value is reported honestly."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import numba
import numpy as np
import pytest
from scipy.optimize import NonlinearConstraint

from swarmlab.pso import ERPSO, Binary, Choice, GBest, Integer, Real, Swarm, minimize
from swarmlab.pso.engine import Engine
from swarmlab.pso.running.bar import standing
from tests.pso.common import BOX, bowl, same


class Fragile:
    """An objective that raises at one call, and notes the others."""

    def __init__(self, f=bowl, fails_at=None, error=RuntimeError):
        self.f, self.fails_at, self.error, self.points = f, fails_at, error, []

    def __call__(self, x):
        if len(self.points) == self.fails_at:
            raise self.error("crash")
        self.points.append(x.tolist())
        return self.f(x)


def paired(x):
    return bowl(x), [x[0] + x[1] - 1, -x[2]]


@pytest.mark.parametrize("error", [RuntimeError, SystemExit])
@pytest.mark.parametrize("calls", [0, 3, 100])
def test_an_exception_carries_the_result(calls, error):
    f = Fragile(fails_at=calls, error=error)
    with pytest.raises(error, match="crash") as caught:
        minimize(f, BOX, rng=0)
    result = caught.value.result
    assert (result.nfev, result.success) == (calls, False)
    assert result.fun == min((bowl(np.array(x)) for x in f.points), default=np.inf)


def test_an_exception_from_machine_code_carries_the_result():
    @numba.njit
    def f(x, calls):
        calls[0] += 1
        if calls[0] == 500:
            raise ValueError("crash")
        return x[0] ** 2

    with pytest.raises(ValueError, match="crash") as caught:
        minimize(f, BOX, args=np.zeros(1), method=GBest(7), rng=0)
    assert caught.value.result.nfev == 499


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_failures_can_count_as_the_worst(n_jobs):
    def f(x):
        return bowl(x) + 0 / int(x[0] > 0)

    options = dict(max_evals=60, rng=0)
    result = minimize(f, BOX, errors="worst", n_jobs=n_jobs, **options)
    assert result.fun == minimize(lambda x: bowl(x) if x[0] > 0 else np.nan, BOX, **options).fun
    assert 0 < result.nfail < result.nfev == 60
    assert "ZeroDivisionError" in result.message
    limit = NonlinearConstraint(f, 0, 9)
    assert minimize(sum, BOX, constraints=limit, errors="worst", **options).x[0] > 0


@pytest.mark.parametrize("how", ["signal", "raise", "error"])
def test_what_workers_have_finished_is_kept(tmp_path, how):
    parent = os.getpid()

    def f(x):
        if len(list(tmp_path.iterdir())) >= 5:
            if how != "signal":
                raise KeyboardInterrupt if how == "raise" else ZeroDivisionError
            if len(list(tmp_path.iterdir())) < 7 and not os.path.exists(f"{tmp_path}.sent"):
                os.mkdir(f"{tmp_path}.sent")
                os.kill(parent, signal.SIGINT)
            time.sleep(60)
        (tmp_path / repr(float(x @ x))).touch()
        return x @ x

    options = dict(method=GBest(30), n_jobs=2, rng=0)
    if how == "error":
        with pytest.raises(ZeroDivisionError) as caught:
            minimize(f, BOX, **options)
        result = caught.value.result
    else:
        with pytest.warns(UserWarning, match="interrupted"):
            result = minimize(f, BOX, **options)
    finished = [float(path.name) for path in tmp_path.iterdir()]
    assert (result.nfev, result.fun) == (len(finished), min(finished))


CASES = {
    "default": dict(space=BOX),
    "discrete": dict(space=[Integer(0, 30), Binary(3), Choice([0, 2])]),
    "ring": dict(space=BOX, method=ERPSO(3, t_int=1, t_red=2, update="particle")),
    "guesses": dict(space=Real(0.1, 5, log=True, size=3), x0=[[0.3, 3, 0.7], [2, 2, 2]]),
    "repaired": dict(space=BOX, constraints=NonlinearConstraint(sum, 1, 1)),
    "paired": dict(space=BOX, n_constraints=2),
    "noisy": dict(space=BOX, noisy=True),
}


@pytest.mark.parametrize("case", CASES)
def test_a_checkpoint_repeats_nothing_and_ends_as_the_whole_run(tmp_path, case):
    objective, options = (
        paired if case == "paired" else bowl,
        CASES[case] | dict(max_evals=90, rng=3),
    )
    whole, log, seen = Fragile(objective), tmp_path / "run.log", []
    expected = minimize(whole, **options)
    for calls in 0, 1, 7, 30, 48:
        with pytest.raises(RuntimeError, match="crash"):
            minimize(f := Fragile(objective, calls), checkpoint=log, **options)
        seen += f.points
        with log.open("ab") as file:
            file.write(b'{"n": 99, "st')
    for _ in range(2):
        same(minimize(f := Fragile(objective), checkpoint=log, **options), expected)
        seen += f.points
        assert seen == whole.points


@pytest.mark.parametrize("case", CASES)
def test_a_checkpoint_goes_on_with_a_larger_budget(tmp_path, case):
    objective, options = paired if case == "paired" else bowl, CASES[case] | dict(rng=3)
    logs = tmp_path / "whole.log", tmp_path / "crashed.log"
    for log in logs:
        first = minimize(before := Fragile(objective), checkpoint=log, max_evals=50, **options)
    options["max_evals"] = 400
    longer = minimize(f := Fragile(objective), checkpoint=logs[0], **options)
    assert (longer.nfev, len(f.points)) == (400, 350)
    assert longer.fun <= first.fun
    assert case != "discrete" or not any(x in before.points for x in f.points)
    with pytest.raises(RuntimeError, match="crash"):
        minimize(Fragile(objective, 100), checkpoint=logs[1], **options)
    assert minimize(Fragile(objective), checkpoint=logs[1], **options).fun == longer.fun
    assert logs[0].read_bytes() == logs[1].read_bytes()


def test_a_checkpoint_keeps_its_seed_and_failures(tmp_path):
    options = dict(checkpoint=tmp_path / "new/run.log", max_evals=40, errors="worst")
    first = minimize(Fragile(fails_at=30), BOX, **options)
    same(minimize(Fragile(fails_at=0), BOX, **options), first)
    assert first.nfail == 10


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (dict(space=[(-5, 6)] * 3), "space"),
        (dict(rng=1), "seed"),
        (dict(method=GBest()), "method"),
        (dict(n_constraints=1), "n_constraints"),
        (dict(f=lambda x, shift: x[0] * shift), "objective"),
        (dict(args=2.0), "args"),
    ],
)
def test_another_problems_checkpoint_is_refused_and_left_alone(tmp_path, change, cause):
    log = tmp_path / "run.log"
    call = dict(f=lambda x, shift: x[0] - shift, space=BOX, args=1.0, max_evals=9, rng=0)
    first = minimize(checkpoint=log, **call)
    log.write_bytes(content := log.read_bytes() + b'{"n"')
    with pytest.raises(ValueError, match=cause):
        minimize(checkpoint=log, **call | change)
    assert log.read_bytes() == content
    same(minimize(checkpoint=log, **call | dict(f=lambda x, shift: -shift + x[0])), first)


def test_a_checkpoint_notices_other_data_behind_the_same_code(tmp_path):
    class Fit:
        def error(self, x):
            return abs(x - self.data).sum()

    def distance(x):
        return sum(weight * abs(x[k] - centre[k]) for k in range(3))

    model, centre, weight = Fit(), np.zeros(3), 1.0
    model.data = centre
    objectives = {"helper": lambda x: distance(x) + 1, "method": model.error}
    for name, f in objectives.items():
        minimize(f, BOX, checkpoint=tmp_path / name, max_evals=9)
    weight = 2.0
    with pytest.raises(ValueError, match="another objective"):
        minimize(objectives["helper"], BOX, checkpoint=tmp_path / "helper", max_evals=9)
    weight, centre[0] = 1.0, 4
    for name, f in objectives.items():
        with pytest.raises(ValueError, match="another objective"):
            minimize(f, BOX, checkpoint=tmp_path / name, max_evals=9)


def test_bookkeeping_in_an_objective_does_not_stop_a_resume(tmp_path):
    class Settings(dict):
        __getattr__ = dict.__getitem__

    def careful(x):
        nonlocal lowest
        calls.append(x)
        lowest = min(lowest, settings.scale * bowl(x))
        return bowl(x)

    def jittery(x):
        return bowl(x) + started * np.random.default_rng().random()

    settings, lowest, calls = Settings(scale=1.0), np.inf, []
    for started in 0.01, 0.02:
        for f in careful, jittery:
            run = minimize(f, BOX, checkpoint=tmp_path / f.__name__, max_evals=9)
            assert run.nfev == len(calls) == 9, started


@pytest.mark.parametrize(
    "content", [b"my notes", b"a,b\n1,2\n", b'{"format": "swarmlab checkpoint", "version": 2}\n']
)
def test_another_file_is_refused_and_left_alone(tmp_path, content):
    (log := tmp_path / "run.log").write_bytes(content)
    with pytest.raises(ValueError, match="left as it is"):
        minimize(bowl, BOX, checkpoint=log)
    assert log.read_bytes() == content


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks, to save twenty starts of Python")
def test_killed_at_twenty_random_moments(tmp_path):
    script = """
import os, signal, time, numpy as np
from swarmlab.pso import minimize

def f(x):
    time.sleep(0.0005)
    return np.sum(x * x + np.sin(9 * x))

call = dict(f=f, space=[(-5, 5)] * 3, max_evals=1000, rng=0)
expected = minimize(**call)
size = lambda: os.path.getsize("run.log") if os.path.exists("run.log") else 0
for delay in np.random.default_rng(0).uniform(0, 0.01, 20):
    before = size()
    if (child := os.fork()) == 0:
        minimize(checkpoint="run.log", **call)
        os._exit(0)
    limit = time.monotonic() + 5
    while size() == before and time.monotonic() < limit:
        time.sleep(0.001)
    time.sleep(delay)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
np.testing.assert_equal(dict(minimize(checkpoint="run.log", **call)), dict(expected))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=300)
    lines = (tmp_path / "run.log").read_text().splitlines()
    assert [json.loads(line)["n"] for line in lines[1:]] == list(range(1, 1001))


def test_a_checkpoint_from_workers_has_gaps_that_are_filled(tmp_path):
    log, options = tmp_path / "run.log", dict(n_constraints=2, max_evals=40, rng=0)
    expected = minimize(paired, BOX, **options)
    same(minimize(Fragile(paired), BOX, checkpoint=log, n_jobs=2, **options), expected)
    header, *lines = log.read_text().splitlines(keepends=True)
    log.write_text(header + "".join(line for line in lines if json.loads(line)["n"] in (1, 4)))
    same(minimize(f := Fragile(paired), BOX, checkpoint=log, **options), expected)
    assert len(f.points) == 38


@pytest.mark.parametrize("batch", [False, True])
def test_the_clock_is_checked_between_constraint_calls(monkeypatch, batch):
    calls = []
    for module in "optimize", "constraints", "running.evaluation":
        monkeypatch.setattr(f"swarmlab.pso.{module}.perf_counter", lambda: len(calls))
    limit = NonlinearConstraint(lambda x: calls.append(x) or x @ x, 1, 1)
    result = minimize(
        lambda x: x.sum(axis=-1), BOX * 9, constraints=limit, max_time=50, batch=batch
    )
    assert result.constr_nfev == len(calls) == 50
    assert result.nfev >= 1
    assert "time" in result.message


def test_one_call_gives_value_and_constraints_in_every_form():
    options = dict(n_constraints=2, max_evals=200, rng=0)
    result = minimize(f := Fragile(paired), BOX, **options)
    assert result.nfev == len(f.points) == 200
    assert result.success
    assert result.fun == pytest.approx(0.5, abs=1e-8)
    assert result.constr.tolist() == paired(result.x)[1]

    def columns(points):
        values, limits = zip(*map(paired, points), strict=True)
        return np.array(values), np.array(limits)

    same(minimize(columns, BOX, batch=True, **options), result)
    for tell in (lambda x: [[*map(paired, x)]]), columns:
        swarm = Swarm(BOX, **options)
        while not swarm.done:
            swarm.tell(*tell(swarm.ask()))
        same(swarm.result, result)


def test_an_interrupted_feasible_point_is_not_called_infeasible():
    with pytest.warns(UserWarning, match="interrupted"):
        result = minimize(Fragile(paired, 40, KeyboardInterrupt), BOX, n_constraints=2, rng=0)
    assert result.constr_violation == 0
    assert "feasible" not in result.message


def test_the_bar_has_the_true_best_within_a_batch():
    engine = Engine(BOX, n_constraints=1, seed=0)
    engine.propose()
    assert standing(engine) == (0, "no value yet")
    engine.note([2], np.array([[1.0, 3.0]]))
    assert standing(engine) == (1, "best 1, infeasible by 3")
    engine.note([0], np.array([[7.0, -1.0]]))
    assert standing(engine) == (2, "best 7, feasible")


def test_the_bar_shows_while_the_first_call_is_still_under_way(monkeypatch, capsys):
    monkeypatch.setattr("swarmlab._utils.progress._DELAY_SECONDS", 0.05)
    drawn = []

    def f(x):
        for _ in range(3000):
            drawn.append(capsys.readouterr().err)
            if "no value yet" in "".join(drawn):
                return 0
            time.sleep(0.01)

    threads = threading.active_count()
    minimize(f, BOX, max_evals=1, progress=True)
    assert "0/1" in "".join(drawn)
    assert threading.active_count() <= threads + 1  # tqdm's monitor
    capsys.readouterr()
    minimize(bowl, BOX, max_evals=50)
    assert not capsys.readouterr().err


@pytest.mark.parametrize("method", [None, GBest(10)])
def test_a_noisy_value_is_estimated_without_bias(method):
    errors = []
    for seed in range(40):
        noise = np.random.default_rng(seed)
        f = Fragile(lambda x, noise=noise: bowl(x) + noise.normal())
        result = minimize(f, BOX, method=method, noisy=True, max_evals=600, rng=seed)
        assert result.nfev == len(f.points) == 600
        assert f.points[-30:] == [result.x.tolist()] * 30
        errors.append((result.fun - bowl(result.x)) / result.fun_error)
    assert abs(np.mean(errors)) < 0.6
    assert 0.6 < np.std(errors) < 1.5


def test_a_noisy_run_is_honest_however_it_ends():
    noise = np.random.default_rng(0)
    for limit in dict(max_iter=20), dict(max_evals=9), dict(max_evals=900, target=-1):
        result = minimize(lambda x: noise.normal(), BOX, noisy=True, rng=0, **limit)
        assert result.fun_error > 0
    guessed = dict(x0=[[0, 0, 0]] * 9, max_evals=8, noisy=True, batch=True)
    assert minimize(lambda x: noise.normal(size=len(x)), BOX, **guessed).fun_error > 0
    cut = minimize(lambda x: noise.normal(), BOX, noisy=True, callback=lambda result: True)
    assert "luckiest" in cut.message


def test_many_workers_get_points_on_a_small_budget():
    assert len(Swarm(BOX, max_evals=200, n_workers=32).ask()) >= 32
