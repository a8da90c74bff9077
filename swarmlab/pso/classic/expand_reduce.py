"""How Miyagawa & Saito's ring expands when a particle is trapped, and reduces again."""

import numpy as np

from swarmlab._utils.jit import inlined, lean_kernel
from swarmlab._utils.splitmix import uniform
from swarmlab.pso.classic.state import (
    ANYWHERE,
    AWAY,
    BY_COUNTER,
    EQUATION,
    NOBODY,
    PBEST,
    PROSE,
    WITHIN_EPSILON,
    State,
    reset_particle,
)
from swarmlab.pso.classic.topology import report, update_pbest
from swarmlab.pso.classic.velocity import clip, random_coordinate
from swarmlab.pso.ledger import RUNNING, copy
from swarmlab.pso.space import REAL


@inlined
def _count_stagnation(settings: np.record, particle: np.record, cost: float) -> None:
    """Equation 4, for a particle whose pbest has yet to take in its new cost."""
    improvement = particle.pbest_cost - cost
    if settings.counter == PROSE:
        stagnant = improvement < settings.epsilon
    elif settings.counter == EQUATION:
        stagnant = abs(improvement) < settings.epsilon
    else:
        stagnant = -improvement < settings.epsilon
    if stagnant:
        particle.counter += 1
    elif settings.consecutive:
        particle.counter = 0


@inlined
def _copy_particle(state: State, source: int, destination: int) -> None:
    state.particles[destination] = state.particles[source]
    for vectors in state.positions, state.velocities, state.pbests, state.lbests:
        copy(vectors[source], vectors[destination])


@inlined
def _resize(state: State, change: int) -> None:
    swarm = state.swarm[0]
    swarm.n += change
    if state.settings[0].lbest == PBEST:  # the neighbours have changed: hear them afresh
        for row in range(swarm.n):
            particle = state.particles[row]
            particle.lbest_cost = particle.lbest_violation = np.inf


@inlined
def _birth(settings: np.record, swarm: np.record, axis: np.record, trap: float) -> float:
    """Equation 5, for one coordinate of a new particle."""
    if settings.birth == ANYWHERE or axis.kind != REAL:
        return random_coordinate(swarm, axis)
    width = axis.upper - axis.lower
    if settings.birth == AWAY and width > 0:  # what passes one wall comes in at the other
        return axis.lower + (trap - axis.lower + width * (0.25 + 0.5 * uniform(swarm))) % width
    offset = settings.birth_radius * width * (2 * uniform(swarm) - 1)
    return clip(trap + offset, axis.lower, axis.upper)


@inlined
def _insert_after(state: State, parent: int) -> None:
    settings, swarm = state.settings[0], state.swarm[0]
    child = parent + 1
    for row in range(swarm.n, child, -1):
        _copy_particle(state, row - 1, row)
    reset_particle(swarm, state.particles[child])
    for dimension in range(len(state.axes)):
        trap = state.positions[parent, dimension]
        state.positions[child, dimension] = _birth(settings, swarm, state.axes[dimension], trap)
        state.velocities[child, dimension] = 0.0
    _resize(state, 1)
    for row in range(swarm.n):
        state.particles[row].counter = 0
    swarm.newborn = child
    swarm.inserted, swarm.parent = state.particles[child].id, state.particles[parent].id


@inlined
def _first_trapped(particles: np.ndarray, size: int, t_int: int) -> int:
    for row in range(size):
        if particles[row].counter > t_int:
            return row
    return NOBODY


@inlined
def _remove_trapped(state: State, parent_id: int) -> None:
    swarm = state.swarm[0]
    trapped = 0
    for row in range(swarm.n):
        if state.settings[0].remove != BY_COUNTER and state.particles[row].id == parent_id:
            trapped = row
            break
        if state.particles[row].counter > state.particles[trapped].counter:
            trapped = row
    swarm.removed = state.particles[trapped].id
    for row in range(trapped, swarm.n - 1):
        _copy_particle(state, row + 1, row)
    _resize(state, -1)


@inlined
def _reduce(state: State, run: np.record) -> None:
    """Step 4: remove a particle if the insertion `t_red` steps ago has not changed gbest."""
    settings, swarm = state.settings[0], state.swarm[0]
    # There are `t_red` records, so this step's is the one written `t_red` steps ago.
    insertion = state.insertions[run.steps % len(state.insertions)]
    unchanged_within = settings.epsilon if settings.unchanged == WITHIN_EPSILON else 0.0
    if (
        run.steps >= settings.t_red
        and insertion.parent != NOBODY
        and insertion.best_cost - run.best_cost <= unchanged_within
        and insertion.best_violation == run.best_violation
        and swarm.n > settings.n_particles
    ):
        _remove_trapped(state, insertion.parent)
    insertion.parent = swarm.parent
    insertion.best_cost, insertion.best_violation = run.best_cost, run.best_violation


@lean_kernel(error_model="numpy", forceinline=True)
def learn_and_resize(
    state: State, runs: np.ndarray, costs: np.ndarray, violations: np.ndarray
) -> int:
    """Steps 2 to 5. Gives the swarm's size if that ends a step, and else 0."""
    settings, swarm, run = state.settings[0], state.swarm[0], runs[0]
    for row in range(swarm.start, swarm.stop):
        _count_stagnation(settings, state.particles[row], costs[row - swarm.start])
        update_pbest(state, row, costs[row - swarm.start], violations[row - swarm.start])
    running = run.status == RUNNING
    midway = running and swarm.newborn == NOBODY and swarm.stop < swarm.n
    if running and not midway:
        if swarm.newborn == NOBODY and swarm.n < len(state.particles):
            trapped = _first_trapped(state.particles, swarm.n, settings.t_int)
            if trapped != NOBODY:
                _insert_after(state, trapped)  # step 3
                return 0
        _reduce(state, run)
    if len(state.listeners):
        for row in range(swarm.start if midway else 0, swarm.stop if midway else swarm.n):
            report(state, row)
    swarm.start, swarm.newborn = swarm.stop if midway else 0, NOBODY
    return 0 if midway else swarm.n
