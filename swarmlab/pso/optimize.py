"""`minimize`: run a swarm on an objective until something says stop."""

from collections.abc import Callable
from typing import Any

from numba.extending import is_jitted
from scipy.optimize import OptimizeResult

from swarmlab.pso.compiled import compiled_run
from swarmlab.pso.methods import Method
from swarmlab.pso.swarm import Swarm


def minimize(
    f: Callable[..., Any],
    space: Any,
    *,
    method: Method | None = None,
    args: tuple = (),
    max_evals: int | None = None,
    max_iter: int | None = None,
    target: float | None = None,
    x0: Any = None,
    batch: bool = False,
    noisy: bool = False,
    history: bool = False,
    rng: Any = None,
) -> OptimizeResult:
    """Find the lowest value of `f` with a particle swarm."""
    swarm = Swarm(
        space,
        method=method,
        max_evals=max_evals,
        max_iter=max_iter,
        target=target,
        x0=x0,
        noisy=noisy,
        history=history,
        rng=rng,
    )
    space = swarm.space
    if is_jitted(f) and not (batch or history or space.named or space.dtype.hasobject):
        run = compiled_run(swarm._state, f, space.dtype, args)
        if run:
            run(2**62)
            return swarm.result
    while not swarm.done:
        points = swarm.ask()
        swarm.tell(f(points, *args) if batch else [f(x, *args) for x in points])
    return swarm.result
