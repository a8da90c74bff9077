"""Who hears from whom, and how a particle's pbest and lbest follow from what is found."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from swarmlab._utils.checks import check_whole
from swarmlab._utils.jit import inlined, lean_kernel
from swarmlab.pso.classic.state import PBEST, State
from swarmlab.pso.ledger import RUNNING, better, copy


def von_neumann(particle: int, n_particles: int) -> list[int]:
    """A neighbourhood for `LBest`: the four nearest on a torus that is as square as can be.

    Examples
    --------
    >>> von_neumann(5, 12)
    [4, 6, 1, 9]

    References
    ----------
    J. Kennedy and R. Mendes, "Population structure and particle swarm performance", CEC 2002.
    """
    height = max(n for n in range(1, math.isqrt(n_particles) + 1) if n_particles % n == 0)
    width = n_particles // height
    beside = [particle - particle % width + (particle + step) % width for step in (-1, 1)]
    return beside + [(particle + step) % n_particles for step in (-width, width)]


def listeners(neighbours: Any, n_particles: int, capacity: int) -> np.ndarray:
    """`LBest.neighbours` as `State.listeners`. Rows are padded with 0, the particle itself."""
    if neighbours is None:
        return np.zeros((0, 0), np.int64)
    if isinstance(neighbours, int):
        reach = min(neighbours, capacity // 2)
        return np.arange(-reach, reach + 1)[None]
    heard: Callable[[int, int], Iterable[int]] = neighbours
    offsets: list[list[int]] = [[0] for _ in range(n_particles)]
    for row in range(n_particles):
        given = heard(row, n_particles) if callable(neighbours) else neighbours[row]
        speakers: Any = list(given) if np.iterable(given) else [given]
        if len(speakers) == n_particles > 2 and set(speakers) <= {0, 1}:
            raise ValueError("neighbours must list particles by number; it is no adjacency matrix")
        for speaker in speakers:
            speaker = check_whole(f"a neighbour of particle {row}", speaker, 0, n_particles - 1)
            offsets[speaker].append(row - speaker)
    width = max(map(len, offsets))
    return np.array([row + [0] * (width - len(row)) for row in offsets], np.int64)


@inlined
def update_pbest(state: State, row: int, cost: float, violation: float) -> None:
    """Step 2."""
    particle = state.particles[row]
    particle.cost, particle.violation = cost, violation
    if particle.pbest_cost == np.inf or better(
        cost, violation, particle.pbest_cost, particle.pbest_violation
    ):
        particle.pbest_cost, particle.pbest_violation = cost, violation
        copy(state.positions[row], state.pbests[row])
    if len(state.listeners) and particle.lbest_cost == np.inf:  # until it hears of better
        copy(state.positions[row], state.lbests[row])


@inlined
def report(state: State, row: int) -> None:
    """Step 5: tell a particle's listeners what it has found."""
    settings, size, particle = state.settings[0], state.swarm[0].n, state.particles[row]
    share_pbest = settings.lbest == PBEST
    position = state.pbests[row] if share_pbest else state.positions[row]
    cost = particle.pbest_cost if share_pbest else particle.cost
    violation = particle.pbest_violation if share_pbest else particle.violation
    offsets = state.listeners[row if len(state.listeners) > 1 else 0]
    for index in range(len(offsets)):
        offset = offsets[index]
        if not -size < offset < size or (offset == 0 and not settings.include_self):
            continue
        other = row + offset
        other += size if other < 0 else -size if other >= size else 0
        listener = state.particles[other]
        if better(cost, violation, listener.lbest_cost, listener.lbest_violation):
            listener.lbest_cost, listener.lbest_violation = cost, violation
            copy(position, state.lbests[other])


@lean_kernel(error_model="numpy", forceinline=True)
def learn(state: State, runs: np.ndarray, costs: np.ndarray, violations: np.ndarray) -> int:
    """Update the bests. Gives the swarm's size if that ends a step, and else 0."""
    swarm = state.swarm[0]
    for row in range(swarm.start, swarm.stop):
        update_pbest(state, row, costs[row - swarm.start], violations[row - swarm.start])
    for row in range(swarm.start, swarm.stop):
        particle = state.particles[row]
        if len(state.listeners) and not better(  # else the same listeners have heard of better
            particle.pbest_cost, particle.pbest_violation, particle.cost, particle.violation
        ):
            report(state, row)
    swarm.start = swarm.stop if swarm.stop < swarm.n and runs[0].status == RUNNING else 0
    return 0 if swarm.start else swarm.n
