"""A swarm that is stepped by hand: ask for points, tell it their values."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult

from swarmlab.pso import state as codes
from swarmlab.pso.checks import check_number, check_whole
from swarmlab.pso.compiled import kernels
from swarmlab.pso.engine import MOST_IDLE_STEPS
from swarmlab.pso.history import History
from swarmlab.pso.memory import memory_slots
from swarmlab.pso.methods import LBest, Method
from swarmlab.pso.space import Space
from swarmlab.pso.state import NEVER, NOBODY, RUNNING, State

MOST_COORDINATES = 10**8

_MESSAGES = {
    RUNNING: "The swarm is still running.",
    codes.MAX_EVALS: "Used all the evaluations allowed.",
    codes.MAX_ITER: "Made all the steps allowed.",
    codes.TARGET: "Reached the target.",
    codes.EXHAUSTED: "Evaluated every point: the space is exhausted.",
    codes.IDLE: f"Found no new point to evaluate in {MOST_IDLE_STEPS} steps.",
    codes.MAX_TIME: "Used all the time allowed.",
    codes.CALLBACK: "Stopped by the callback.",
    codes.INTERRUPTED: "Interrupted; this is the best point so far.",
}


def _record(dtype: np.dtype, fields: Mapping[str, Any]) -> np.ndarray:
    record = np.zeros(1, dtype)
    for name, value in fields.items():
        record[name] = value
    return record


@lru_cache(maxsize=16)
def _plan(
    space: Space, method: Method, max_evals: int, max_iter: int, noisy: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int, int, int]:
    """All that does not depend on the seed, worked out once for a series of trials."""
    settings = method._settings(space, max_evals, max_iter)
    capacity = settings["capacity"]
    check_whole("particles times dimensions", capacity * space.n_dimensions, most=MOST_COORDINATES)
    remembers = space.n_points is not None and not noisy
    slots = 0
    if space.n_points is not None and remembers:
        slots = memory_slots(min(space.n_points, max_evals, max_iter * capacity), capacity)
    t_red = settings.get("t_red", NEVER)
    run = {
        "max_evals": max_evals,
        "max_iter": max_iter,
        "size": settings["n_particles"],
        "newborn": NOBODY,
        "space_size": space.n_points if remembers else NEVER,
        "target": math.nan,
        "best_cost": math.inf,
        "best_violation": math.inf,
        "plain": space.plain,
    }
    records = _record(codes.SETTINGS, settings), _record(codes.RUN, run)
    return *records, method._axes(space), capacity, 1 if t_red == NEVER else t_red, slots


def _allocate(space: Space, method: Method, max_evals: int, max_iter: int, noisy: bool) -> State:
    settings, run, axes, capacity, t_red, slots = _plan(space, method, max_evals, max_iter, noisy)
    shape = (capacity, space.n_dimensions)
    return State(
        settings=settings,
        run=run.copy(),
        axes=axes,
        particles=np.zeros(capacity, codes.PARTICLE),
        positions=np.zeros(shape),
        velocities=np.zeros(shape),
        pbests=np.zeros(shape),
        lbests=np.zeros(shape),
        best_position=np.zeros(space.n_dimensions),
        best_point=np.zeros(space.n_dimensions),
        insertions=np.zeros(t_red, codes.INSERTION),
        memory=np.zeros(slots, codes.MEMORY),
        rows=np.zeros(capacity, np.int64),
        points=np.zeros(shape),
        values=np.zeros(capacity),
        violations=np.zeros(capacity),
    )


def as_values(values: Any, count: int) -> np.ndarray:
    """What the objective gave for `count` points, as one number for each."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError("the objective must give one number per point, not sequences") from None
    if array.shape != (count,):
        if array.size != count or array.shape[:1] not in ((count,), ()):
            raise ValueError(
                f"the objective must give one number per point, but for {count} points "
                f"the values have shape {array.shape}"
            )
        array = array.reshape(count)
    if array.dtype.kind not in "fiub":
        for value in array.tolist():
            if not hasattr(value, "__float__"):
                raise TypeError(f"the objective must give a real number, got {value!r}")
    return array


class Swarm:
    """A swarm whose points you evaluate yourself. It can be pickled at any moment.

    The parameters are those of `minimize`.

    Examples
    --------
    >>> swarm = Swarm([(-5, 5)] * 2, max_evals=2000, rng=0)
    >>> while not swarm.done:
    ...     points = swarm.ask()
    ...     swarm.tell([(x - 1) ** 2 + y**2 for x, y in points])
    >>> abs(swarm.result.x).round(2)
    array([1., 0.])
    """

    def __init__(
        self,
        space: Any,
        *,
        method: Method | None = None,
        max_evals: int | None = None,
        max_iter: int | None = None,
        target: float | None = None,
        x0: Any = None,
        noisy: bool = False,
        history: bool = False,
        rng: Any = None,
    ) -> None:
        self.space = space if isinstance(space, Space) else Space(space)
        self.method = LBest() if method is None else method
        if not isinstance(self.method, Method):
            raise TypeError(f"method must be settings such as GBest() or ERPSO(), got {method!r}")
        if max_evals is None and max_iter is None:
            max_evals = min(2000 * self.space.n_dimensions, 200_000)
        self.max_evals = None if max_evals is None else check_whole("max_evals", max_evals)
        self.max_iter = None if max_iter is None else check_whole("max_iter", max_iter)
        self._state = _allocate(
            self.space, self.method, self.max_evals or NEVER, self.max_iter or NEVER, bool(noisy)
        )
        self._state.run["random"] = np.random.default_rng(rng).bit_generator.random_raw()
        if target is not None:
            check_number("target", target)
            self._state.run["target"] = target
        if x0 is not None:
            self._place(self.space.encode(x0), 0)
            self._state.run["given"] = 1
        self.history = History(self.space) if history else None
        self._asked = 0

    def _place(self, point: np.ndarray, row: int) -> None:
        position = self._state.positions[row]
        position[:] = point
        np.log(position, out=position, where=self._state.axes["log"])

    def _propose(self) -> int:
        """Open a proposal unless one is open. Returns its length, which is 0 only at the end."""
        while not self._asked:
            count = kernels(self._state).propose(self._state)
            if count < 0:
                break
            if count == 0:
                self._absorb()
            self._asked = count
        return self._asked

    def _absorb(self) -> bool:
        """Close the proposal, and say whether that ends a step."""
        self._asked = 0
        stepped = kernels(self._state).absorb(self._state)
        if stepped and self.history is not None:
            self.history._record(self._state)
        return bool(stepped)

    def _stop(self, status: int, values: Any = ()) -> None:
        """End the run, keeping the values of the first points of the open proposal."""
        state = self._state
        if state.run["status"][0] != RUNNING:
            return
        state.run["status"] = status
        count = len(values)
        if self._asked and count:
            state.values[:count] = as_values(values, count)
            state.run["count"] = count
            state.run["stop"] = state.rows[count - 1] + 1
            self._absorb()
        self._asked = 0

    @property
    def done(self) -> bool:
        """Whether the run is over, so that there is nothing more to ask."""
        return self._propose() == 0

    def ask(self) -> Any:
        """The points to evaluate next: the rows of an array, or a list of dicts.

        Their number varies, and is 0 once the run is over. Until `tell`, they stay the same.
        """
        return self.space.decode(self._state.points[: self._propose()])

    def tell(self, values: ArrayLike) -> None:
        """Give the objective's value at each point of the last `ask`, in order."""
        if not self._asked:
            raise RuntimeError("no points are waiting for values: call ask(), unless swarm.done")
        self._state.values[: self._asked] = as_values(values, self._asked)
        self._absorb()

    @property
    def result(self) -> OptimizeResult:
        """The best point so far, as `minimize` returns it."""
        run = dict(zip(codes.RUN.names or (), self._state.run.item(), strict=True))
        message = _MESSAGES[run["status"]]
        success = run["status"] != codes.INTERRUPTED
        if run["best_cost"] == math.inf:
            success = False
            message += " No point has given a finite value."
        elif run["best_cost"] > run["target"]:
            success = False
            message += " The target has not been reached."
        result = OptimizeResult(
            x=self.space.decode(self._state.best_point[None])[0] if run["evaluations"] else None,
            fun=run["best_cost"],
            nfev=run["evaluations"],
            nit=run["steps"],
            success=success,
            message=message,
            nfev_best=run["best_evaluation"],
            mean_size=run["total_size"] / run["steps"] if run["steps"] else float(run["size"]),
        )
        if self.history is not None:
            result.history = self.history
        return result
