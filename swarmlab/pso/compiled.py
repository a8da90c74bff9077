"""The way from Python into the kernels, and the loop that runs a jitted objective."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.types.function_type import CompileResultWAP

from swarmlab.pso import engine
from swarmlab.pso.state import State


class Kernels(NamedTuple):
    """`propose` and `absorb`, without the search for a signature that would cost more than they.

    Nothing checks their argument, so it must be a `State` as `Swarm` allocates it.
    """

    state_type: Any
    propose: Callable[[State], int]
    absorb: Callable[[State], int]


_loaded: list[Kernels] = []


def kernels(state: State) -> Kernels:
    if not _loaded:  # every state has the same type
        signature = (numba.typeof(state),)
        propose = engine.propose.compile(signature)
        absorb = engine.absorb.compile(signature)
        _loaded.append(Kernels(signature[0], propose, absorb))
    return _loaded[0]


@numba.njit(cache=True, nogil=True)
def _drive(
    state: State, propose: Any, absorb: Any, objective: Any, x: np.ndarray, args: Any, pause: int
) -> bool:
    """Run until `pause` evaluations have been made, and say whether there is more to do.

    The kernels come as pointers, like the objective. So this loop is all that is compiled for a
    new type of `args`, and one cached copy serves every objective of the same signature.
    """
    run = state.run[0]
    while run.evaluations < pause:
        count = propose(state)
        if count < 0:
            return False
        for index in range(count):
            for dimension in range(len(x)):
                x[dimension] = state.points[index, dimension]
            state.values[index] = objective(x, *args)
        absorb(state)
    return True


@lru_cache(maxsize=64)
def _driver(state_type: Any, objective: Any, dtype: np.dtype, arg_types: tuple) -> Any:
    x_type = numba.from_dtype(dtype)[::1]
    call = numba.typeof(objective).get_call_type(objective.typingctx, (x_type, *arg_types), {})
    if (
        call is None
        or len(call.args) != 1 + len(arg_types)
        or not isinstance(call.return_type, numba.types.Number | numba.types.Boolean)
    ):
        return None
    propose = CompileResultWAP(engine.propose.overloads[(state_type,)])
    absorb = CompileResultWAP(engine.absorb.overloads[(state_type,)])
    pointers = [numba.typeof(propose), numba.typeof(absorb), numba.types.FunctionType(call)]
    signature = (state_type, *pointers, x_type, numba.types.Tuple(arg_types), numba.int64)
    return _drive.compile(signature), propose, absorb


def compiled_run(
    state: State, objective: Any, dtype: np.dtype, args: tuple
) -> Callable[[int], bool] | None:
    """A function that runs the swarm up to a number of evaluations without leaving machine code.

    None if the objective cannot be called through a pointer, as when it leaves a default unset.
    """
    arg_types = tuple(map(numba.typeof, args))
    driver = _driver(kernels(state).state_type, objective, dtype, arg_types)
    if driver is None:
        return None
    drive, propose, absorb = driver
    x = np.empty(len(state.axes), dtype)
    return lambda pause: drive(state, propose, absorb, objective, x, args, pause)
