"""The ring of Miyagawa & Saito: who hears from whom, and how it expands and reduces."""

import numpy as np

from swarmlab.pso.draws import uniform
from swarmlab.pso.motion import random_coordinate
from swarmlab.pso.state import (
    EQUATION,
    NOBODY,
    PROSE,
    REAL,
    State,
    better,
    copy,
    copy_particle,
    inlined,
    kernel,
)


@inlined
def enlist(run: np.record, particle: np.record) -> None:
    """Make a row a new particle, which knows nothing yet."""
    particle.id = run.next_id
    run.next_id += 1
    particle.counter = 0
    particle.cost = np.nan
    particle.pbest_cost = particle.pbest_violation = np.inf
    particle.lbest_cost = particle.lbest_violation = np.inf


@inlined
def report(state: State, row: int) -> None:
    """Step 5: tell a particle's neighbours what it has found."""
    settings = state.settings[0]
    size = state.run[0].size
    particle = state.particles[row]
    if not settings.resizes and better(
        particle.pbest_cost, particle.pbest_violation, particle.cost, particle.violation
    ):
        return  # the same neighbours have heard of its pbest
    position = state.pbests[row] if settings.share_pbest else state.positions[row]
    cost = particle.pbest_cost if settings.share_pbest else particle.cost
    violation = particle.pbest_violation if settings.share_pbest else particle.violation
    reach = min(settings.neighbours, size // 2)
    for offset in range(-reach, reach + 1):
        if offset == 0 and not settings.include_self:
            continue
        other = row + offset
        if other < 0:
            other += size
        elif other >= size:
            other -= size
        listener = state.particles[other]
        if better(cost, violation, listener.lbest_cost, listener.lbest_violation):
            listener.lbest_cost = cost
            listener.lbest_violation = violation
            copy(position, state.lbests[other])


@inlined
def count_stagnation(settings: np.record, particle: np.record) -> None:
    """Equation 4, for a particle whose pbest has yet to take in its new cost."""
    improvement = particle.pbest_cost - particle.cost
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
def _resize(state: State, change: int) -> None:
    run = state.run[0]
    run.size += change
    if state.settings[0].share_pbest:  # the neighbours have changed: hear them afresh
        for row in range(run.size):
            particle = state.particles[row]
            particle.lbest_cost = particle.lbest_violation = np.inf


@kernel
def _insert_after(state: State, parent: int) -> None:
    settings = state.settings[0]
    run = state.run[0]
    child = parent + 1
    for row in range(run.size, child, -1):
        copy_particle(state, row - 1, row)
    enlist(run, state.particles[child])
    for dimension in range(len(state.axes)):
        axis = state.axes[dimension]
        if settings.birth_anywhere or axis.kind != REAL:
            position = random_coordinate(run, axis)
        else:
            radius = settings.birth_radius * (axis.upper - axis.lower)
            offset = radius * (2 * uniform(run) - 1)
            position = state.positions[parent, dimension] + offset  # equation 5
            position = min(max(position, axis.lower), axis.upper)
        state.positions[child, dimension] = position
        state.velocities[child, dimension] = 0.0
    _resize(state, 1)
    for row in range(run.size):
        state.particles[row].counter = 0
    run.newborn = child
    run.inserted = state.particles[child].id
    run.parent = state.particles[parent].id


@inlined
def expand(state: State) -> bool:
    """Step 3: insert a particle after the first trapped one, if there is one."""
    run = state.run[0]
    if run.size == len(state.particles):
        return False
    for row in range(run.size):
        if state.particles[row].counter > state.settings[0].t_int:
            _insert_after(state, row)
            return True
    return False


@kernel
def _remove_trapped(state: State, parent_id: int) -> None:
    run = state.run[0]
    trapped = 0
    for row in range(run.size):
        if state.settings[0].remove_parent and state.particles[row].id == parent_id:
            trapped = row
            break
        if state.particles[row].counter > state.particles[trapped].counter:
            trapped = row
    run.removed = state.particles[trapped].id
    for row in range(trapped, run.size - 1):
        copy_particle(state, row + 1, row)
    _resize(state, -1)


@inlined
def reduce(state: State) -> None:
    """Step 4: remove a particle if the insertion `t_red` steps ago has not changed gbest."""
    settings = state.settings[0]
    run = state.run[0]
    # There are `t_red` records, so this step's is the one written `t_red` steps ago.
    insertion = state.insertions[run.steps % len(state.insertions)]
    if (
        run.steps >= settings.t_red
        and insertion.parent != NOBODY
        and insertion.best_cost - run.best_cost <= settings.unchanged_within
        and insertion.best_violation == run.best_violation
        and run.size > settings.n_particles
    ):
        _remove_trapped(state, insertion.parent)
    insertion.parent = run.parent
    insertion.best_cost = run.best_cost
    insertion.best_violation = run.best_violation
