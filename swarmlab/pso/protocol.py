"""What a method is: it is started on a `Task`, proposes positions, and is told their `Results`.

Examples
--------
A class with these three members is a method. This one is a random search.

>>> class Blind:
...     def __init__(self, task):
...         self.task = task
...     def ask(self):
...         return self.task.rng.uniform(self.task.lower, self.task.upper, (50, 2))
...     def tell(self, results):
...         pass
>>> from swarmlab.pso import minimize
>>> minimize(sum, [(0, 1)] * 2, method=Blind, max_evals=1000, rng=0).fun < 0.1
True
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from swarmlab.pso.ledger import Ledger
from swarmlab.pso.space import Space

_INFEASIBLE = 1e150  # above any cost, and small enough to square


def _writable(arrays: Any) -> Any:
    """Copies of a named tuple's arrays, since joblib may unpickle them as read-only."""
    return type(arrays)(*map(np.array, arrays))


def draw_seed(rng: Any) -> int:
    """The one word that decides a run, from anything that `numpy.random.default_rng` takes."""
    return int(np.random.default_rng(rng).bit_generator.random_raw())


@dataclass(eq=False)
class Task:
    """What a method is started on. It must change none of it, except by drawing from `rng`.

    A method searches the box from `lower` to `upper`, whatever the variables are. A position
    outside it is clipped, a log scale is undone, and integers, bits and choices are rounded.

    Attributes
    ----------
    lower, upper : ndarray of shape (n_dimensions,)
    rng : numpy.random.Generator
        The method's only source of chance, so that a run can be repeated and resumed.
    seed : int
        The seed of `rng`, for a method with a generator of its own.
    progress : float
        The share of `max_evals` or `max_iter` that has been used.
    max_evals, max_iter : int
        The budget; 2**62 stands for no limit.
    guesses : ndarray of shape (n_guesses, n_dimensions)
        The positions of `x0`, or the best known when a run is resumed. They replace the first
        positions that the method proposes.
    noisy : bool
    n_constraints, n_workers : int
        How many constraint values the objective gives, and how many points it takes at once.
    space : Space
    axes : ndarray of records
        Each dimension's `kind`, `log`, `lower` and `upper`, and its values' `low` and `high`.
    run : record
        Where the run stands: `evaluations`, `steps`, `idle_steps`, `best_cost`, `best_violation`.
    best_position : ndarray of shape (n_dimensions,)
    """

    space: Space
    ledger: Ledger
    seed: int
    guesses: np.ndarray
    noisy: bool
    n_constraints: int
    n_workers: int

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, ledger=_writable(state["ledger"]))

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @property
    def axes(self) -> np.ndarray:
        return self.ledger.axes

    @property
    def lower(self) -> np.ndarray:
        return self.axes["lower"].copy()

    @property
    def upper(self) -> np.ndarray:
        return self.axes["upper"].copy()

    @property
    def run(self) -> np.record:
        return self.ledger.run[0]

    @property
    def max_evals(self) -> int:
        return int(self.ledger.run["max_evals"][0])

    @property
    def max_iter(self) -> int:
        return int(self.ledger.run["max_iter"][0])

    @property
    def progress(self) -> float:
        return float(max(self.run.steps / self.max_iter, self.run.evaluations / self.max_evals))

    @property
    def best_position(self) -> np.ndarray:
        return self.ledger.best_position.copy()

    def positions_of(self, points: np.ndarray) -> np.ndarray:
        """Where in the box these rows of values lie."""
        return np.log(points, out=np.array(points, float), where=self.axes["log"])


class Results(NamedTuple):
    """What became of the positions of one `ask`, with a row for each.

    Attributes
    ----------
    positions : ndarray of shape (n, n_dimensions)
        As they were evaluated: after clipping, repair, and putting in the first guesses.
    costs, violations : ndarray of shape (n,)
        Both are infinite where the objective failed, and NaN where the run ended first. A point
        that was visited before has the results that it had then.
    constraints : ndarray of shape (n, n_constraints)
        The values that the objective gave, and NaN for a point that was visited before.
    scores : ndarray of shape (n,)
        One number to compare: the cost of a feasible point, and else a huge one that grows with
        the violation. It is never NaN.
    """

    positions: np.ndarray
    costs: np.ndarray
    violations: np.ndarray
    constraints: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        penalties = _INFEASIBLE * (1 + np.log1p(self.violations))
        scores = np.where(self.violations > 0, penalties, self.costs)
        return np.where(np.isnan(self.costs), np.inf, scores)


class Event(NamedTuple):
    """At `step`, the particle with this id was inserted after `parent`, or removed."""

    step: int
    kind: str  # "insert" or "remove"
    particle: int
    parent: int | None


class Particles(NamedTuple):
    """A swarm at the end of a step, for its `History`. A NaN cost marks an unfinished move."""

    positions: np.ndarray
    velocities: np.ndarray | None  # None stands for the moves since the last step
    costs: np.ndarray
    ids: np.ndarray
    events: tuple[Event, ...] = ()


class Search(Protocol):
    """A method under way. It owns its state, and can be pickled if its swarm is to be.

    It may also have `particles()`, which gives `Particles` to the history in place of the last
    results; `recommend()`, which gives the positions to try again at the end of a noisy run, the
    most trusted first; and `exhaustive = True`, to have the rest of a discrete space evaluated
    when it finds no new point.
    """

    def ask(self) -> ArrayLike:
        """The positions to evaluate next, as rows. None at all end the run."""

    def tell(self, results: Results) -> int | None:
        """Learn their results. That ends a step, unless this returns 0.

        Another number is the size of a swarm that has moved over several calls of `ask`.
        """


Method = Callable[[Task], Search]


class CompiledSearch:
    """A search whose `ask` and `tell` are kernels, so a jitted objective stays in machine code.

    `state` is a named tuple of arrays, with `positions` among them. With `run` an array of one
    record, `propose(state, run, best_position)` gives the start and stop of the rows to evaluate,
    and `learn(state, run, costs, violations)` gives what `tell` does. Positions are not clipped.
    If `propose` gives no rows, `ask` must deal with that step in Python.
    """

    kernels: ClassVar[tuple[Any, Any]]  # propose and learn

    def __init__(self, task: Task, state: Any) -> None:
        self.task = task
        self.state = state
        self.rows = slice(0, 0)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, state=_writable(state["state"]))

    @property
    def self_contained(self) -> bool:
        """Whether the kernels alone can make the next step."""
        return True

    def ask(self) -> np.ndarray:
        ledger = self.task.ledger
        self.rows = slice(*self.kernels[0](self.state, ledger.run, ledger.best_position))
        return self.state.positions[self.rows]

    def tell(self, results: Results) -> int:
        self.state.positions[self.rows] = results.positions
        return self.kernels[1](self.state, self.task.ledger.run, results.costs, results.violations)
