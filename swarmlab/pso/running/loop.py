"""The compiled loop, for a compiled method when nothing must happen between evaluations.

It gets the objective as a first-class function, so one cached copy serves all objectives of the
same types. It gets a method's kernels in that way too, unless it has them built in.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from time import perf_counter
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted

from swarmlab._utils.jit import inlined, lean_kernel
from swarmlab.pso.classic.expand_reduce import learn_and_resize
from swarmlab.pso.classic.search import FixedSwarm, ResizingSwarm
from swarmlab.pso.classic.topology import learn
from swarmlab.pso.classic.velocity import propose
from swarmlab.pso.engine import Engine
from swarmlab.pso.ledger import RUNNING, Ledger, admit, end_step, record
from swarmlab.pso.outcomes import as_rows
from swarmlab.pso.protocol import CompiledSearch

_GLANCE_SECONDS = 0.25
_LOOPS: dict[tuple, Any] = {}


@inlined
def _advance(
    propose: Any,
    learn: Any,
    state: Any,
    ledger: Ledger,
    objective: Any,
    x: np.ndarray,
    args: tuple,
    pause: int,
) -> int:
    """Run on from wherever the last call stopped. Gives 0 at the end, or when Python is needed.

    With no objective, it stops at each batch for Python to fill in the values, and gives their
    number. With one, it stops once there have been `pause` evaluations, and gives their number.
    Constants are cast, or numba would compile the ledger's kernels again for their literal values.
    """
    run = ledger.run[0]
    while run.status == RUNNING:  # ends: each step spends the budget, or counts as idle
        if run.count == 0:
            start, stop = propose(state, ledger.run, ledger.best_position)
            if start == stop:
                break
            admit(ledger, state.positions[start:stop], np.int64(0))
            if objective is None and run.count > 0:
                return run.count
        if objective is not None:
            for index in range(run.count):
                if ledger.evaluated[index]:
                    continue
                for dimension in range(len(x)):
                    x[dimension] = ledger.points[index, dimension]
                ledger.values[index] = objective(x, args)
                ledger.evaluated[index] = True
                if run.evaluations + index + 1 >= pause:
                    return run.evaluations + index + 1
        record(ledger, np.bool_(True))
        size = learn(state, ledger.run, ledger.costs, ledger.violations)
        if size:
            end_step(ledger.run, size)
    return 0


def _steps(
    state: Any, ledger: Ledger, f: Any, x: Any, args: tuple, pause: Any, propose: Any, learn: Any
) -> Iterator[int]:
    """A generator keeps its arguments in machine code: passing them would take 60 µs a call."""
    while True:  # the caller stops it
        yield _advance(propose, learn, state, ledger, f, x, args, pause[0])


def _fixed(state: Any, ledger: Ledger, f: Any, x: Any, args: tuple, pause: Any) -> Iterator[int]:
    while True:
        yield _advance(propose, learn, state, ledger, f, x, args, pause[0])


def _resizing(state: Any, ledger: Ledger, f: Any, x: Any, args: tuple, pause: Any) -> Iterator[int]:
    while True:
        yield _advance(propose, learn_and_resize, state, ledger, f, x, args, pause[0])


# The papers' trials are short and many. They take half the time with their kernels inlined, since
# a call copies every array's description.
_BUILT_IN: dict[type, Any] = {FixedSwarm: _fixed, ResizingSwarm: _resizing}


@lru_cache(maxsize=64)
def _with_fixed_types(f: Any, dtype: np.dtype, arg_types: tuple) -> Any:
    """`f` as a function of `(x, args)` that gives a float, or None if it cannot be one."""
    signature = types.float64(numba.from_dtype(dtype)[::1], types.Tuple(arg_types))
    try:
        return numba.njit(signature)(lambda x, args: f(x, *args))
    except numba.TypingError:
        return None


def _compile(search: CompiledSearch, dtype: np.dtype, arg_types: tuple | None) -> Any:
    """The search's generator, which is for batches if there are no `arg_types`."""
    state, ledger = numba.typeof(search.state), numba.typeof(search.task.ledger)
    runs, floats = numba.typeof(search.task.ledger.run), types.float64[::1]
    x, args = numba.from_dtype(dtype)[::1], types.Tuple(arg_types or ())
    f = types.none if arg_types is None else types.FunctionType(types.float64(x, args))
    signature: tuple = state, ledger, f, x, args, types.int64[::1]
    if type(search) not in _BUILT_IN:
        rows = types.UniTuple(types.int64, 2)
        calls = rows(state, runs, floats), types.int64(state, runs, floats, floats)
        signature += tuple(map(types.FunctionType, calls))
    steps = _BUILT_IN.get(type(search), _steps)
    return lean_kernel(steps, [signature], nogil=arg_types is not None)


class Loop:
    """Runs an engine's search in machine code. It has the objective jitted, or in batches."""

    def __init__(self, engine: Engine, f: Any, args: tuple, arg_types: tuple | None) -> None:
        self._engine, self._f, self._args, self._arg_types = engine, f, args, arg_types
        self._x = np.empty(engine.space.n_dimensions, engine.space.dtype)
        self._key = type(engine.search), self._x.dtype, arg_types
        self._pause = np.zeros(1, np.int64)
        self._ledger: Ledger | None = None  # the one that `_steps` has

    @classmethod
    def of(cls, engine: Engine, f: Any, args: tuple, batch: bool) -> "Loop | None":
        """None if Python has work between the evaluations."""
        search, space = engine.search, engine.space
        if not (
            isinstance(search, CompiledSearch)
            and is_jitted(search.kernels[0])
            and (batch or is_jitted(f))
            and space.numeric
            and not (engine.constraints or engine.task.n_constraints or engine.history is not None)
        ):
            return None
        if batch:
            return cls(engine, f, args, None)
        arg_types = tuple(map(numba.typeof, args))
        # Only these can be held without counting references, which a generator would never release.
        plain = all(isinstance(t, types.Number | types.Boolean | types.Array) for t in arg_types)
        objective = _with_fixed_types(f, space.dtype, arg_types) if plain else None
        return objective and cls(engine, objective, args, arg_types)

    @property
    def ready(self) -> bool:
        """Python deals with first guesses, and makes each kernel's first call.

        If the loop made it, numba would compile and cache the kernel a second time.
        """
        search = self._engine.search
        if self._engine.guessing or not getattr(search, "self_contained", False):
            return False
        return self._key in _LOOPS or all(each.signatures for each in search.kernels)

    def run(self, deadline: float) -> None:
        """Go on until the run ends, the time is up, or the method needs Python."""
        search, in_batches = self._engine.search, self._arg_types is None
        if self._key not in _LOOPS:
            _LOOPS[self._key] = _compile(search, self._x.dtype, self._arg_types)
        if self._ledger is not self._engine.ledger:
            self._ledger, steps = self._engine.ledger, _LOOPS[self._key]
            f, args = (None, ()) if in_batches else (self._f, self._args)
            kernels = () if type(search) in _BUILT_IN else search.kernels
            self._steps = steps(search.state, self._ledger, f, self._x, args, self._pause, *kernels)
        if in_batches:
            self._run_batches(self._ledger, deadline)
        else:
            self._run_jitted(deadline)

    def _run_jitted(self, deadline: float) -> None:
        """Come up from machine code now and then, for the clock and for Ctrl-C."""
        self._pause[0], first, started = 0, 0, perf_counter()
        while done := next(self._steps):  # a `for` would swallow the objective's StopIteration
            now, first = perf_counter(), first or done
            if now >= deadline:
                return
            rate = (done - first + 1) / max(now - started, 1e-6)
            self._pause[0] = done + int(rate * min(_GLANCE_SECONDS, deadline - now))

    def _run_batches(self, ledger: Ledger, deadline: float) -> None:
        """Nothing here is spare: a small swarm's step takes under a microsecond."""
        f, args, dtype = self._f, self._args, self._x.dtype
        floats, length, timed = ledger.values.dtype, 0, deadline < np.inf
        for count in takewhile(bool, self._steps):
            if count != length:
                length, shape = count, (count,)
                points, results = ledger.points[:count], ledger.values[:count]
            x = points.copy() if dtype is floats else points.astype(dtype)
            values = f(x, *args) if args else f(x)
            is_array = type(values) is np.ndarray
            if not (is_array and values.dtype is floats and values.shape == shape):
                values = as_rows(values, count, 0)[:, 0]
            results[...] = values
            if timed and perf_counter() >= deadline:
                ledger.evaluated[:count] = True
                return
