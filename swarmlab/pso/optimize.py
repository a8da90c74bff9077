"""`minimize`: run a swarm on an objective until something says stop."""

import math
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from os import PathLike
from time import perf_counter
from typing import Any

from scipy.optimize import OptimizeResult

from swarmlab._utils.checks import check_number, check_option, check_whole
from swarmlab._utils.progress import Interrupted, shows_progress
from swarmlab.pso.engine import Engine
from swarmlab.pso.ledger import CALLBACK, FAILED, INTERRUPTED, MAX_TIME
from swarmlab.pso.protocol import Method, draw_seed
from swarmlab.pso.running.bar import watching
from swarmlab.pso.running.checkpoint import Checkpoint
from swarmlab.pso.running.evaluation import Evaluator, count_workers
from swarmlab.pso.running.loop import Loop
from swarmlab.pso.space import Space

_SEARCH_TIME = 0.88  # the share of `max_time` after which a noisy run begins to re-evaluate


def _after_step(engine: Engine, callback: Callable[[OptimizeResult], Any] | None) -> None:
    try:
        if callback is not None and callback(engine.result()):
            engine.stop(CALLBACK)
    except StopIteration:
        engine.stop(CALLBACK)


def _run(
    engine: Engine, evaluator: Evaluator, loop: Any, after_step: Callable, deadline: float
) -> None:
    """Go on until the run is over or the time is up. A compiled `loop` does all that it can."""
    looped = False
    while True:
        if looped := not looped and loop and loop.ready:
            loop.run(deadline)
        elif not engine.propose():
            return
        elif evaluator.evaluate(engine, deadline) and engine.absorb():
            after_step(engine)
        if perf_counter() >= deadline:
            engine.stop(MAX_TIME)
            return


def minimize(
    f: Callable[..., Any],
    space: Any,
    *,
    method: Method | None = None,
    args: tuple = (),
    x0: Any = None,
    constraints: Any = (),
    n_constraints: int = 0,
    equality_tolerance: float = 1e-6,
    repair: bool = True,
    max_evals: int | None = None,
    max_iter: int | None = None,
    max_time: float | None = None,
    target: float | None = None,
    callback: Callable[[OptimizeResult], Any] | None = None,
    batch: bool = False,
    n_jobs: int | None = None,
    errors: str = "raise",
    checkpoint: str | PathLike | None = None,
    noisy: bool = False,
    remember: bool = True,
    history: bool = False,
    progress: bool | None = None,
    rng: Any = None,
) -> OptimizeResult:
    """Find the lowest value of `f` with a particle swarm.

    Parameters
    ----------
    f : callable
        `f(x, *args)` gives a number. NaN and +inf are the worst there are. A function compiled
        with `numba.njit` runs without returning to Python, unless the space is a dict or has a
        `Choice`, or something must happen between evaluations, as with constraints or a history.
    space : list, dict, variable, scipy.optimize.Bounds or Space
        `(low, high)` pairs, `Real`, `Integer`, `Binary` and `Choice` variables. With a dict, `x`
        is a dict. Otherwise it is an array.
    method : Adaptive, GBest, LBest, ERPSO or a class of your own, default Adaptive()
        Your class gets a `Task`, and has `ask` and `tell`.
    args : tuple
    x0 : point or list of points, optional
        First guesses, which are evaluated before any other point.
    constraints : constraint or list of them
        scipy's `NonlinearConstraint`, `LinearConstraint`, `Bounds` or dicts. Their functions get
        one `x` at a time. A feasible point beats any other, but `f` may see infeasible ones.
    n_constraints : int
        With this, `f` gives a pair: its value and so many constraint values, which must all be at
        most 0. Use it when one simulation gives both, since every call then counts.
    equality_tolerance : float
    repair : bool
        Whether to move an infeasible point's real variables to the feasible region before `f`
        sees it. That takes several calls of `constraints`, which `max_evals` does not count.
    max_evals : int, optional
        Never exceeded. With no limit of any kind, it is 2,000 per dimension, up to 200,000.
    max_iter : int, optional
        Steps of the whole swarm. Evaluating the first positions is one.
    max_time : float, optional
        Seconds. A call of `f` or of a constraint that has begun is finished.
    target : float, optional
        Stop after the batch of points in which a feasible one is this low.
    callback : callable, optional
        Gets the result so far after each step. Return True or raise StopIteration to stop.
    batch : bool
        Whether `f` takes many points (rows, or a list of dicts) and gives a value for each.
    n_jobs : int, optional
        Evaluate each step's points on this many joblib workers. The result is the same, unless
        the default method enlarges its swarm to fill them.
    errors : {"raise", "worst"}
        An exception from `f` or a constraint either arrives as it is, with the result so far in
        its attribute `result`, or makes that point the worst there is.
    checkpoint : path, optional
        A text file that records each evaluation as it finishes. The same call then goes on from
        the file and repeats none of them.
    noisy : bool
        Whether `f` may give another value at the same point. A tenth of the budget, up to 1,000
        evaluations, then goes to choosing `x` among the best points and to a fresh mean for `fun`.
    remember : bool
        Whether a space without real variables evaluates each point only once, unless `noisy`.
    history : bool
        Whether to keep every step, as a `History`.
    progress : bool, optional
        Whether a long run shows a bar. By default it does in a terminal or a live notebook.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    scipy.optimize.OptimizeResult
        `x`, `fun`, `nfev`, `nit`, `success` and `message`; `nfev_best`, the evaluation that found
        `x`; and `mean_size`, the mean number of particles. `success` is false if `x` is infeasible,
        no value was finite, the target was missed or the run was interrupted. Ctrl-C returns the
        best so far, with a warning. Where they apply, there are also `constr_violation`; `constr`,
        the `n_constraints` values at `x`; `constr_nfev`, the points at which `constraints` were
        called; `nfail`, the evaluations that raised; `fun_error`, the standard error of a noisy
        `fun`; and `history`.

    Examples
    --------
    >>> from swarmlab.pso import Choice, Integer
    >>> minimize(lambda x: (x[0] - 1) ** 2 + abs(x[1] - 2), [(-5, 5)] * 2, rng=0).x.round(6)
    array([1., 2.])
    >>> space = {"legs": Integer(1, 9), "pet": Choice(["gecko", "cat"])}
    >>> result = minimize(lambda x: abs(x["legs"] - 4) + len(x["pet"]), space, rng=0)
    >>> result.x, result.nfev
    ({'legs': 4, 'pet': 'cat'}, 18)
    """
    if not callable(f):
        raise TypeError(f"the objective must be a function, got {f!r}")
    check_option("errors", errors, ("raise", "worst"))
    seconds = math.inf if max_time is None else check_number("max_time", max_time, least=0)
    endless = max_time is not None and max_evals is None and max_iter is None
    args = args if isinstance(args, tuple) else (args,)
    n_jobs = None if n_jobs in (None, 1) else check_whole("n_jobs", n_jobs, least=-math.inf)
    start = partial(
        Engine,
        space if isinstance(space, Space) else Space(space),
        method=method,
        x0=x0,
        constraints=constraints,
        n_constraints=n_constraints,
        equality_tolerance=equality_tolerance,
        repair=repair,
        max_evals=2**53 if endless else max_evals,
        max_iter=max_iter,
        target=target,
        noisy=noisy,
        remember=remember,
        history=history,
        n_workers=count_workers(n_jobs),
    )
    engine = start(seed=draw_seed(rng))
    evaluator = Evaluator(f, args, batch, tolerant=errors == "worst")
    after_step = partial(_after_step, callback=callback)
    loop = None
    if callback is None and checkpoint is None and n_jobs is None and errors == "raise":
        loop = Loop.of(engine, f, args, batch)

    started = perf_counter()
    with ExitStack() as stack:
        if checkpoint is not None:
            evaluator.checkpoint = log = stack.enter_context(Checkpoint(checkpoint))
            engine = log.resume(engine, start, f, args, evaluator.value_at, rng is None, after_step)
            started = perf_counter()
        if n_jobs is not None:
            stack.enter_context(evaluator.on_workers(n_jobs))
        if shows_progress(progress):
            stack.enter_context(watching(engine, None if endless else engine.max_evals))
        try:
            if noisy:
                _run(engine, evaluator, loop, after_step, started + _SEARCH_TIME * seconds)
            _run(engine, evaluator, None if noisy else loop, after_step, started + seconds)
        except KeyboardInterrupt:
            if loop and not batch and perf_counter() < started + 1:
                raise  # next to nothing is lost, and the user means to stop a loop of such runs
            engine.stop(INTERRUPTED)
            warnings.warn("interrupted: returning the best point so far", Interrupted, stacklevel=2)
        except BaseException as error:
            with suppress(Exception):  # it may be the method itself that fails
                engine.stop(FAILED)
            vars(error)["result"] = engine.result()
            raise
    return engine.result()
