"""Which swarm follows the one that has ended.

A GLOBAL swarm starts all over the box, each larger than the last, and finds the bottom of a rugged
funnel. If it ends long and thin, a DIFFERENTIAL one follows, which keeps searching the flat
directions while it descends the steep ones. A LOCAL swarm starts at the best of a random SAMPLE,
or at a first guess or gbest with the best of several RADII. A new gbest has its AXES searched.

References
----------
A. Auger and N. Hansen, "A restart CMA evolution strategy with increasing population size", IEEE
Congress on Evolutionary Computation, 2005.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from swarmlab.pso.adaptive.parameters import LEAST_SIZE, Constants
from swarmlab.pso.adaptive.state import (
    AXES,
    DIFFERENTIAL,
    GLOBAL,
    GUESSES,
    LOCAL,
    RADII,
    SAMPLE,
    UNSTARTED,
    evaluations_left,
    score,
)
from swarmlab.pso.adaptive.step import beats
from swarmlab.pso.protocol import Task


class Point(NamedTuple):
    position: np.ndarray
    score: float


@dataclass
class Group:
    """Variables that are searched together, with their `share` of the evaluations."""

    dimensions: np.ndarray
    share: float = 1.0
    spent: int = 0  # evaluations
    spent_locally: int = 0
    spent_first: int = 0
    next_n: float = 0.0  # of a global swarm
    ill_conditioned: bool = False
    unpolished: bool = False


@dataclass
class Plan:
    """A swarm that shrinks from `first_n` particles to `final_n` as it spends its `allowance`."""

    group: Group
    centre: Point
    radius: float  # its first spread, as a share of the box
    phase: int = UNSTARTED
    first_n: int = 0
    final_n: int = 0
    greed: float = 0.0
    began: int = 0  # the evaluations before it
    allowance: float = 0.0
    to_beat: float = math.inf  # gbest's score then
    sampled: bool = False  # whether it began with a sample
    polishing: bool = False  # or at gbest

    @property
    def d(self) -> int:
        return len(self.group.dimensions)


def gbest(task: Task) -> Point:
    run = task.run  # before the first step, the position is no point of the box
    position = task.best_position.clip(task.lower, task.upper)
    return Point(position, score(float(run.best_cost), float(run.best_violation)))


class Restarts:
    """The series of swarms on one task. Its first group is the whole space."""

    def __init__(self, task: Task, constants: Constants, n_particles: int | None) -> None:
        self._task, self._constants, self._n_particles = task, constants, n_particles
        self._groups = [Group(task.space.ordered)]
        self._n_ordered, self._n_unordered = len(task.space.ordered), len(task.space.unordered)
        self._workers = task.n_workers if task.n_workers > LEAST_SIZE else 1  # few change nothing
        self._guesses: list[Point] = []  # those that have not been used, the best first
        self._axis_draws_due, self._axis_share = 0.0, 1.0
        self.axis_draws = 0
        self.plan = Plan(self._groups[0], gbest(task), constants.wide_radius)

    def first_swarm(self, d: int) -> tuple[int, float]:
        """The size and the greed of a first swarm in d of the reals and integers."""
        c, budget, noisy = self._constants, self._task.max_evals, self._task.noisy
        horizon = min(budget, c.horizon * (self._n_ordered + self._n_unordered))
        scarce = 0.0 if noisy else c.scarce_budget * d * self._n_ordered
        greed = scarce / (scarce + max(horizon, 1))
        n = 2.5 + c.size_per_dimension * math.sqrt(d + c.unordered_weight * self._n_unordered)
        n = min(n, 2 + c.size_per_budget * math.sqrt(budget))
        n = min(max(n, noisy * c.noisy_size * math.sqrt(horizon)), c.largest_first_size)
        n += greed * min(4 + 3 * math.log(d + 1) - n, 0.0)  # towards the size of Hansen (2016)
        rounds = math.ceil(max(int(n), LEAST_SIZE) / self._workers)
        return self._n_particles or rounds * self._workers, greed

    def divide(self, labels: np.ndarray) -> None:
        """Search apart the variables whose labels differ, each group for a share by its size."""
        whole = self._groups[0]
        whole.share = self._constants.whole_share
        shares = np.bincount(labels, np.full(len(labels), 1 / len(labels)))
        self._groups += [Group(whole.dimensions[labels == k], shares[k]) for k in sorted({*labels})]

    def radii(self, n: int) -> np.ndarray:
        """How far each of n particles is scattered. RADII try them in pairs, the widest last."""
        c, plan = self._constants, self.plan
        ratio = max(c.radius_ratio, c.least_radius ** (2 / n)) if plan.phase == RADII else 1.0
        return np.array([plan.radius * ratio ** ((n - 1) // 2 - row // 2) for row in range(n)])

    def follow(
        self, ranking: np.ndarray, pbests: np.ndarray, scores: np.ndarray, elongation: float
    ) -> Plan:
        """The next swarm, after one whose rows rank so, and whose Gaussian is so long and thin."""
        c, plan = self._constants, self.plan
        if plan.phase == GUESSES:
            rows = ranking[ranking < len(self._task.guesses)]
            self._guesses = list(map(Point, pbests[rows], scores[rows]))
        elif plan.phase >= AXES:
            self._review(scores[ranking[0]])
        if plan.phase == GLOBAL and plan.d >= LEAST_SIZE:
            plan.group.ill_conditioned = elongation > c.ill_conditioned

        if plan.phase in (SAMPLE, RADII):
            plan.radius = self.radii(len(ranking))[ranking[0]] if plan.phase == RADII else 0.0
            if plan.phase == SAMPLE or self._task.noisy:  # where a small radius may win by luck
                plan.radius = max(plan.radius, c.local_radius)
            plan.phase, plan.centre = LOCAL, Point(pbests[ranking[0]].copy(), scores[ranking[0]])
        else:
            self.plan = self._open()
            self.plan.phase = self._choose_phase(first=plan.phase == UNSTARTED)
        self.plan.first_n = int(self._size())
        return self.plan

    def _review(self, best: float) -> None:
        """Record what a swarm has spent, and what is to follow if it has improved gbest."""
        plan, group, record = self.plan, self.plan.group, gbest(self._task).score
        spent = int(self._task.run.evaluations) - plan.began
        group.spent += spent
        group.spent_locally += spent * plan.sampled
        if plan.phase == GLOBAL and group.spent_first == 0:
            group.spent_first = group.spent
        if plan.polishing or self._task.noisy or not beats(record, plan.to_beat):
            return
        unconverged = plan.phase in (AXES, DIFFERENTIAL) or spent > plan.allowance
        group.unpolished = unconverged or beats(record, best)
        self._groups[0].unpolished |= group is not self._groups[0]  # in case groups do interact
        if plan.d > 1 and len(self._groups) == 1:  # each search of the axes in vain halves the next
            self._axis_share = 1.0 if plan.phase == AXES else self._axis_share / 2
            draws = self._constants.axis_draws * plan.d * min(2 * self._axis_share, 1.0)
            self._axis_draws_due = self.axis_draws + min(draws, plan.allowance / 10)

    def _open(self) -> Plan:
        """A plan, as yet with no phase, for the group that has spent the least for its share."""
        c, run, best = self._constants, self._task.run, gbest(self._task)
        group = min(self._groups, key=lambda group: (group.spent + 1) / group.share)
        plan = Plan(group, best, c.wide_radius, began=int(run.evaluations), to_beat=best.score)
        plan.final_n, plan.greed = self.first_swarm(plan.d)
        plan.allowance = min(c.overdraft * group.share, 1.0) * evaluations_left(run, plan.final_n)
        return plan

    def _choose_phase(self, first: bool) -> int:
        c, task, plan, group = self._constants, self._task, self.plan, self.plan.group
        if first and len(task.guesses):
            return GUESSES
        if task.run.idle_steps >= c.idle_steps:
            self._axis_draws_due = 0.0
        if self.axis_draws < self._axis_draws_due and group is self._groups[0]:
            return AXES
        if group.unpolished:
            group.unpolished, plan.polishing = False, True
            return RADII
        if guess := self._next_guess():
            plan.centre = guess
            return RADII
        if task.noisy or group.spent_first == 0:
            return GLOBAL
        if group.ill_conditioned:
            group.ill_conditioned = False
            return DIFFERENTIAL
        share = c.local_share / max(plan.d + self._n_unordered, 1) ** 1.5
        others = group.spent - group.spent_locally - c.local_delay * group.spent_first
        plan.sampled = group.spent_locally < share * others
        return SAMPLE if plan.sampled else GLOBAL

    def _next_guess(self) -> Point | None:
        """The best that is left. But for the first, it must be affordable and apart from gbest."""
        c, task, plan = self._constants, self._task, self.plan
        is_first = len(self._guesses) == len(task.guesses)
        affordable = c.guess_time * evaluations_left(task.run, plan.final_n) > plan.began
        while self._guesses and (is_first or affordable):
            guess = self._guesses.pop(0)
            distances = abs(guess.position - plan.centre.position)
            if is_first or (distances > c.guess_distance * (task.upper - task.lower)).any():
                return guess
        return None

    def _size(self) -> float:
        """How many particles the plan's phase starts with."""
        c, plan, group = self._constants, self.plan, self.plan.group
        n, root = float(plan.final_n), math.sqrt(max(plan.d + self._n_unordered, 1))
        least = max(LEAST_SIZE, self._workers)
        if plan.phase == GUESSES:
            n = max(len(self._task.guesses), self._workers)
        elif plan.phase == SAMPLE:
            n, plan.final_n = n * c.sample_size, max(int(n * c.local_size), least)
        elif plan.phase == RADII:
            n = max(n, 2 * LEAST_SIZE)
        elif plan.phase == GLOBAL:
            n = max(n, min(group.next_n, plan.allowance / (c.steps_needed * root)))
            group.next_n = n * (c.growth if group.next_n else c.first_growth)
        elif plan.phase == DIFFERENTIAL:
            plan.allowance, plan.final_n = min(plan.allowance, c.horizon * plan.d), least
            n = max(n, plan.allowance / (c.differential_steps * root))
        return n
