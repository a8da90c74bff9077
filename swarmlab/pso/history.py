"""What a swarm did at every step, for plots and explorers."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from swarmlab.pso.methods import Method
from swarmlab.pso.space import Space
from swarmlab.pso.state import NOBODY, REAL, State


class Event(NamedTuple):
    """At `step`, the particle with this id was inserted after `parent`, or removed."""

    step: int
    kind: str  # "insert" or "remove"
    particle: int
    parent: int | None


@dataclass(repr=False)
class History:
    """One entry per step, from t = 0, taken after any insertion or removal.

    Attributes
    ----------
    space : Space
    method : Adaptive, GBest, LBest or ERPSO
    positions, velocities : list of ndarray of shape (N(t), n_dimensions)
        In ring order. Positions are the variables' values, with a choice as its index.
    costs, ids : list of ndarray of shape (N(t),)
        A particle keeps its id when the ring changes. A NaN is recorded as infinity.
    best_positions : list of ndarray of shape (n_dimensions,)
    events : list of Event
    best, evaluations, sizes : ndarray
        The best cost so far, the evaluations so far, and N(t).

    Examples
    --------
    >>> from swarmlab.pso import GBest, minimize
    >>> run = minimize(sum, [(0, 1)] * 2, method=GBest(5), max_iter=3, history=True, rng=0)
    >>> run.history.evaluations, run.history.positions[0].shape
    (array([ 5, 10, 15]), (5, 2))
    """

    space: Space
    method: Method
    positions: list[np.ndarray] = field(default_factory=list)
    velocities: list[np.ndarray] = field(default_factory=list)
    costs: list[np.ndarray] = field(default_factory=list)
    ids: list[np.ndarray] = field(default_factory=list)
    best_positions: list[np.ndarray] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    _best: list[float] = field(default_factory=list)
    _evaluations: list[int] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"<History of {len(self)} steps>"

    @property
    def best(self) -> np.ndarray:
        return np.array(self._best)

    @property
    def evaluations(self) -> np.ndarray:
        return np.array(self._evaluations)

    @property
    def sizes(self) -> np.ndarray:
        return np.array([len(ids) for ids in self.ids])

    def _record(self, state: State) -> None:
        run = state.run[0]
        # The budget may end a step before all particles have been placed or evaluated.
        size = run["stop"] if state.settings["adaptive"][0] else min(run["size"], run["next_id"])
        if run["inserted"] != NOBODY:
            self.events.append(Event(len(self), "insert", int(run["inserted"]), int(run["parent"])))
        if run["removed"] != NOBODY:
            self.events.append(Event(len(self), "remove", int(run["removed"]), None))
        positions = state.positions[:size].copy()
        if not self.space.plain:
            axes = state.axes
            np.exp(positions, out=positions, where=axes["log"])
            whole = np.rint(positions).clip(axes["low"], axes["high"])
            positions = np.where(axes["kind"] == REAL, positions, whole)
        self.positions.append(positions)
        self.velocities.append(state.velocities[:size].copy())
        self.costs.append(state.particles["cost"][:size].copy())
        self.ids.append(state.particles["id"][:size].copy())
        self.best_positions.append(state.best_point.copy())
        self._best.append(run["best_cost"])
        self._evaluations.append(run["evaluations"])
