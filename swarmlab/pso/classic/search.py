"""One of the papers' swarms under way."""

from collections.abc import Callable
from typing import Any

import numpy as np

from swarmlab._utils.checks import check_number, check_whole
from swarmlab.pso.classic.expand_reduce import learn_and_resize
from swarmlab.pso.classic.state import (
    COEFFICIENTS,
    INSERTION,
    NOBODY,
    OPTIONS,
    PARTICLE,
    SETTINGS,
    SWARM,
    State,
)
from swarmlab.pso.classic.topology import learn, listeners
from swarmlab.pso.classic.velocity import propose
from swarmlab.pso.ledger import MOST_COORDINATES
from swarmlab.pso.protocol import CompiledSearch, Event, Particles, Task
from swarmlab.pso.space import NEVER, REAL


def _record(dtype: np.dtype, fields: dict[str, Any]) -> np.ndarray:
    return np.array([tuple(fields.get(name, 0) for name in dtype.names or ())], dtype)


class FixedSwarm(CompiledSearch):
    """`settings` are a method's. Its inertia and accelerations may be functions."""

    kernels = propose, learn

    def __init__(self, task: Task, settings: dict[str, Any], capacity: int) -> None:
        axes, size, share = task.axes, settings["n_particles"], settings["v_max"]
        check_whole("particles times dimensions", capacity * len(axes), most=MOST_COORDINATES)
        self._schedules: dict[str, Callable[[float], float]] = {
            name: settings[name] for name in COEFFICIENTS if callable(settings[name])
        }
        codes = {name: OPTIONS[name].index(settings[name]) for name in OPTIONS.keys() & settings}
        limit = np.inf if share is None else share * (axes["upper"] - axes["lower"])
        guesses = task.guesses[:size]
        positions, velocities, pbests, lbests = np.zeros((4, capacity, len(axes)))
        positions[: len(guesses)] = guesses
        swarm = {"random": task.seed, "n": size, "given": len(guesses), "newborn": NOBODY}
        t_red = settings.get("t_red", NEVER)
        state = State(
            _record(SETTINGS, settings | codes | dict.fromkeys(self._schedules, 0)),
            _record(SWARM, swarm),
            axes,
            np.where(axes["kind"] == REAL, limit, float(settings["discrete_v_max"])),
            np.zeros(capacity, PARTICLE),
            positions,
            velocities,
            pbests,
            lbests,
            listeners(settings.get("neighbours"), size, capacity),
            np.zeros(1 if t_red == NEVER else t_red, INSERTION),
        )
        state.insertions["parent"] = NOBODY
        super().__init__(task, state)

    @property
    def self_contained(self) -> bool:
        return not self._schedules

    def ask(self) -> np.ndarray:
        if self._schedules and self.state.swarm["start"][0] == 0:
            run = self.task.run  # the first move is at 0, as in equation 2
            progress = float(max((run.steps - 1) / run.max_iter, run.evaluations / run.max_evals))
            different = {id(schedule): schedule for schedule in self._schedules.values()}
            values = {key: np.asarray(each(progress)).tolist() for key, each in different.items()}
            for name, schedule in self._schedules.items():
                label = f"{name.rpartition('_')[2]} at progress {progress:g}"
                self.state.settings[name] = check_number(label, values[id(schedule)], least=0)
        return super().ask()

    def particles(self) -> Particles:
        state, step = self.state, int(self.task.ledger.run["steps"][0]) - 1
        size, inserted, parent, removed = state.swarm[["n", "inserted", "parent", "removed"]].item()
        events = Event(step, "insert", inserted, parent), Event(step, "remove", removed, None)
        return Particles(
            state.positions[:size],
            state.velocities[:size],
            state.particles["cost"][:size],
            state.particles["id"][:size],
            tuple(event for event in events if event.particle != NOBODY),
        )

    def recommend(self) -> np.ndarray:
        """The middle of the better half of the pbests, and then those themselves."""
        particles = self.state.particles[: self.state.swarm["n"][0]]
        order = np.lexsort([particles["pbest_cost"], particles["pbest_violation"]])
        elite = self.state.pbests[order[: (len(order) + 1) // 2]]
        return np.vstack([np.sort(elite, axis=0)[len(elite) // 2], elite])


class ResizingSwarm(FixedSwarm):
    kernels = propose, learn_and_resize
