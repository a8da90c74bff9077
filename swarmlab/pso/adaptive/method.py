"""The default method's settings, and its swarm under way."""

import math
from dataclasses import dataclass

import numpy as np

from swarmlab._utils.checks import check_number, check_option, check_whole
from swarmlab._utils.splitmix import uniform
from swarmlab.pso.adaptive import parameters, step
from swarmlab.pso.adaptive import state as records
from swarmlab.pso.adaptive.covariance import elongation
from swarmlab.pso.adaptive.grouping import Grouping
from swarmlab.pso.adaptive.parameters import LEAST_SIZE, Constants
from swarmlab.pso.adaptive.restarts import Plan, Restarts, gbest
from swarmlab.pso.adaptive.sqp import Refined
from swarmlab.pso.adaptive.state import AXES, GLOBAL, GUESSES, LOCAL, RADII, State, score
from swarmlab.pso.adaptive.update import scatter
from swarmlab.pso.ledger import MOST_COORDINATES
from swarmlab.pso.protocol import CompiledSearch, Particles, Results, Task
from swarmlab.pso.space import REAL

_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Adaptive:
    """The default: a swarm that learns the shape of the landscape, and restarts when it is done.

    A particle keeps some of its velocity, is pulled to its own pbest and to a goal among the best
    pbests, and takes a normal draw with the covariance in which those lie::

        v = inertia * v + ρ₁ * (pbest - x) + ρ₂ * (goal - x) + turbulence * draw

    docs/default-swarm.md describes the whole method, and what it has been measured on.

    Parameters
    ----------
    n_particles : int, optional
        The size of the first swarm. By default it comes from the dimension and the budget.
    inertia : float
    cognitive, social : float
        The means of ρ₁ and ρ₂.
    turbulence : float
        The usual size of the draw, relative to the spread of the best pbests.
    rotate : bool, optional
        Whether to learn correlations between variables, at a cost per point that grows with the
        square of their number. By default, up to 100 reals and integers. The limit is 2,000.
    restarts : bool
        Whether a swarm that has converged is followed by new ones, in all the variables and in
        groups of them that do not interact.

    References
    ----------
    N. Hansen, "The CMA evolution strategy: a tutorial", arXiv:1604.00772, 2016.

    Examples
    --------
    >>> from swarmlab.pso import minimize, problems
    >>> valley = problems.rosenbrock(5)
    >>> minimize(valley.objective, valley.space, method=Adaptive(30), rng=0).fun < 1e-12
    True
    """

    n_particles: int | None = None
    inertia: float = 0.15
    cognitive: float = 0.24
    social: float = 0.94
    turbulence: float = 0.86
    rotate: bool | None = None
    restarts: bool = True

    def __post_init__(self) -> None:
        if self.n_particles is not None:
            n_particles = check_whole("n_particles", self.n_particles, LEAST_SIZE)
            object.__setattr__(self, "n_particles", n_particles)
        for name in "inertia", "cognitive", "social", "turbulence":
            check_number(name, getattr(self, name), least=0)
        check_option("rotate", self.rotate, (None, True, False))
        check_option("restarts", self.restarts, (True, False))

    def __call__(self, task: Task) -> "AdaptiveSwarm | Refined":
        swarm = AdaptiveSwarm(task, self, Constants())
        return Refined(swarm, task) if Refined.suits(task) else swarm


class AdaptiveSwarm(CompiledSearch):
    """`Adaptive` under way. The constants are an argument so that they can be tuned.

    Kernels make a swarm's steps. What happens between swarms is rare, and is left to Python.
    """

    kernels = step.propose, step.learn

    def __init__(self, task: Task, method: Adaptive, constants: Constants) -> None:
        self.exhaustive, self._constants = method.restarts, constants
        self._restarts = Restarts(task, constants, method.n_particles)
        self._grouping: Grouping | None = None
        self._next_id = 0
        space, d = task.space, len(task.space.ordered)
        if method.rotate:
            check_whole("with rotate=True, the reals and integers", d, 0, parameters.MOST_ROTATED)
        correlated = d * (d <= constants.rotated if method.rotate is None else method.rotate)
        grown = min(constants.largest_size, task.max_evals // constants.least_steps)
        grown = min(grown, constants.largest_swarm // space.n_dimensions) * method.restarts
        n = self._restarts.first_swarm(d)[0]
        rows = int(max(n, grown, 2 * LEAST_SIZE, len(task.guesses), task.n_workers))
        check_whole("particles times dimensions", rows * space.n_dimensions, most=MOST_COORDINATES)

        coefficients = method.inertia, method.cognitive, method.social, method.turbulence
        settings = *constants, *coefficients, len(space.unordered), method.restarts, task.noisy
        arrays = (
            np.array([settings], records.SETTINGS),
            np.zeros(1, records.SWARM),
            task.axes,
            space.unordered,
            np.tile(np.append(task.lower, np.inf), (2, 1)),
            np.zeros(rows, records.PARTICLE),
            *np.zeros((3, rows, space.n_dimensions)),
            np.zeros((2, rows), np.int64),
            np.zeros(d, records.GAUSSIAN),
            *np.zeros((2, correlated, correlated)),
            np.zeros((2 * rows + 2, d)),
            np.zeros(2 * rows + 2),
        )
        super().__init__(task, State._make(arrays))
        # Noise hides what adds up, and discrete variables often interact in threes or more.
        groupable = method.restarts and not (task.noisy or len(space.unordered) or space.n_points)
        n_pairs = d * (d + 1) // 2 if groupable and 1 < d <= constants.grouped else 0
        self.state.swarm[["random", "n_pairs"]] = task.seed, n_pairs

    @property
    def self_contained(self) -> bool:
        return self._restarts.plan.phase >= GLOBAL and not self._grouping

    def ask(self) -> np.ndarray:
        if not self._grouping and len(positions := super().ask()):
            return positions
        state, swarm = self.state, self.state.swarm[0]
        if step.grouping_is_due(state.settings[0], swarm, self.task.run):
            self._grouping, swarm.n_pairs = self._test_pairs(), 0
        if self._grouping:
            return self._grouping.ask(swarm.final_n)
        ranking, scores = state.rankings[0, : swarm.n], state.particles["pbest_score"]
        shape = elongation(state.gaussian[: swarm.d], state.factor)
        self._start(self._restarts.follow(ranking, state.pbests, scores, shape))
        self.rows = slice(0, swarm.n)
        return state.positions[self.rows]

    def tell(self, results: Results) -> int:
        if not self._grouping:
            return super().tell(results)
        self._grouping.tell(list(map(score, results.costs.tolist(), results.violations.tolist())))
        if not len(self._grouping.pairs):
            labels, self._grouping = self._grouping.labels, None
            if len(set(labels)) > 1:
                self._restarts.divide(labels)
                self.state.swarm["over"] = True
        return len(results.costs)

    def _test_pairs(self) -> Grouping:
        """Each real will move by a random share of the box, and each integer by half of it."""
        dimensions, (origin, base) = self.task.space.ordered, gbest(self.task)
        axes, swarm = self.task.axes[dimensions], self.state.swarm[0]
        shares = [uniform(swarm) if kind == REAL else 0.5 for kind in axes["kind"]]
        width = axes["upper"] - axes["lower"]
        moved = origin[dimensions] + width * shares
        moved = np.where(moved <= axes["upper"], moved, np.maximum(moved - width, axes["lower"]))
        self.rows = slice(0, 0)
        return Grouping(origin, base, dimensions, moved)

    def _start(self, plan: Plan) -> None:
        """Make new particles, which know nothing yet, and a round Gaussian at rest."""
        state, near = self.state, plan.phase in (RADII, LOCAL)
        n = plan.first_n = min(plan.first_n, len(state.particles))
        fresh = {"n": n, "steps": 0, "stalled_steps": 0, "step_size": 1.0, "independence": 1.0}
        fresh |= {"best_record": np.inf, "median_record": np.inf, "d": plan.d}
        fresh |= {"pull": self._constants.first_pull, "crossover": self._constants.first_crossover}
        for name, value in (vars(plan) | fresh).items():
            if name in state.swarm.dtype.fields:
                state.swarm[name] = value

        gaussian, axes = state.gaussian[: plan.d], state.axes[plan.group.dimensions]
        lower, upper, width = axes["lower"], axes["upper"], axes["upper"] - axes["lower"]
        centre = plan.centre.position[plan.group.dimensions] if near else lower + width / 2
        fields = plan.group.dimensions, lower, upper, width, centre, 0, 0, plan.radius * width
        for name, value in zip(records.GAUSSIAN.names or (), fields, strict=True):
            gaussian[name] = value
        state.correlation[:] = state.factor[:] = np.eye(len(state.factor))
        if state.estimates[0, -1] < state.estimates[1, -1]:
            state.estimates[1] = state.estimates[0]

        particles = state.particles[:n]
        particles["id"], self._next_id = self._next_id + np.arange(n), self._next_id + n
        particles["age"], particles["pbest_score"], state.velocities[:n] = 0, np.inf, 0
        if near:  # the first particle remembers the centre
            state.pbests[0], particles["pbest_score"][0] = plan.centre
        self._place(plan, gaussian, state.positions[:n])

    def _place(self, plan: Plan, gaussian: np.ndarray, positions: np.ndarray) -> None:
        state, restarts, n = self.state, self._restarts, len(positions)
        positions[:] = plan.centre.position
        if plan.phase == AXES:  # one variable changes, to values that fill its range evenly
            turn, i = np.divmod(restarts.axis_draws + np.arange(n), plan.d)
            each, shares = gaussian[i], (turn * _GOLDEN + i / plan.d) % 1
            positions[np.arange(n), each["dimension"]] = each["lower"] + shares * each["width"]
            restarts.axis_draws += n
            return
        given = self.task.guesses[: n * (plan.phase == GUESSES)]
        positions[: len(given)], others = given, positions[len(given) :]
        radii = restarts.radii(n) if plan.phase in (RADII, LOCAL) else np.empty(0)
        scatter(state.swarm, gaussian, state.axes, state.unordered, others, radii, state.offsets[0])

    def particles(self) -> Particles | None:
        if not self.rows.stop:  # pairs of variables were tested
            return None
        state, rows = self.state, self.rows
        costs, ids = state.particles["cost"][rows], state.particles["id"][rows]
        return Particles(state.positions[rows], state.velocities[rows], costs, ids)

    def recommend(self) -> np.ndarray:
        """The averaged centres of the last swarm and of the best before it, the better first."""
        estimates = self.state.estimates[np.argsort(self.state.estimates[:, -1])]
        return estimates[estimates[:, -1] < np.inf, :-1]
