"""The one loop of every method: `propose` points, evaluate them, `absorb` the results."""

import math

import numpy as np

from swarmlab.pso.flight import PBEST_LIFE
from swarmlab.pso.memory import make_room, remember
from swarmlab.pso.motion import begin_step, move, scatter
from swarmlab.pso.restarts import steer
from swarmlab.pso.ring import count_stagnation, enlist, expand, reduce, report
from swarmlab.pso.state import (
    EXHAUSTED,
    IDLE,
    MAX_EVALS,
    MAX_ITER,
    NOBODY,
    REAL,
    RUNNING,
    TARGET,
    State,
    better,
    copy,
    inlined,
    kernel,
)

MOST_IDLE_STEPS = 200


@inlined
def _decode(state: State, position: np.ndarray, point: np.ndarray) -> None:
    """Turn coordinates into the values that the objective sees."""
    if state.run[0].plain:
        copy(position, point)
        return
    for dimension in range(len(point)):
        axis = state.axes[dimension]
        value = position[dimension]
        if axis.log:  # exp(log(x)) may miss x, but a wall should be met exactly
            value = (
                0.0 if value <= axis.lower else np.inf if value >= axis.upper else math.exp(value)
            )
        if axis.kind != REAL:
            value = np.rint(value)
        if axis.log or axis.kind != REAL:
            value = min(max(value, axis.low), axis.high)
        point[dimension] = value


@kernel
def propose(state: State) -> int:
    """Move the particles whose turn it is, and put their points in `state.points`.

    Returns how many there are: 0 if all are in the memory, and -1 once the run is over.
    """
    settings = state.settings[0]
    run = state.run[0]
    if run.status != RUNNING:
        return -1
    if run.newborn != NOBODY:
        run.start = run.newborn
        run.stop = run.start + 1
    else:
        if run.start == 0:
            run.inserted = run.parent = run.removed = NOBODY
            if settings.adaptive:
                steer(state)
            else:
                begin_step(state)
        run.stop = run.start + 1 if settings.one_by_one and run.steps > 0 else run.size
    remembers = len(state.memory) > 0
    if remembers:
        make_room(state)

    count = 0
    for row in range(run.start, run.stop):
        if run.newborn == NOBODY and not settings.adaptive:
            if run.steps == 0:
                enlist(run, state.particles[row])
                scatter(state, row)
            else:
                move(state, row)
        _decode(state, state.positions[row], state.points[count])
        if remembers and not remember(state, row, state.points[count]):
            continue
        state.rows[count] = row
        count += 1
        if run.evaluations + count == run.max_evals:
            run.stop = row + 1
            break
    run.count = count
    return count


@inlined
def _take_results(state: State) -> None:
    """Hand each evaluated particle its result, and update gbest."""
    run = state.run[0]
    for index in range(run.count):
        row = state.rows[index]
        particle = state.particles[row]
        cost = state.values[index]
        violation = state.violations[index]
        if not (cost < np.inf and violation < np.inf):  # NaN is the worst there is
            cost = violation = np.inf
        particle.cost = cost
        particle.violation = violation
        if len(state.memory) > 0:
            state.memory[particle.slot].cost = cost
            state.memory[particle.slot].violation = violation
        run.evaluations += 1
        if run.evaluations == 1 or better(cost, violation, run.best_cost, run.best_violation):
            run.best_cost = cost
            run.best_violation = violation
            run.best_evaluation = run.evaluations
            copy(state.positions[row], state.best_position)
            copy(state.points[index], state.best_point)


@inlined
def _update_pbest(state: State, row: int) -> None:
    """Step 2."""
    settings = state.settings[0]
    particle = state.particles[row]
    if len(state.memory) > 0:
        particle.cost = state.memory[particle.slot].cost
        particle.violation = state.memory[particle.slot].violation
    if settings.resizes:
        count_stagnation(settings, particle)
    replace = particle.pbest_cost == np.inf or better(
        particle.cost, particle.violation, particle.pbest_cost, particle.pbest_violation
    )
    if settings.adaptive:  # its particles drift along plateaus, and forget an old pbest
        level = (
            particle.cost == particle.pbest_cost and particle.violation == particle.pbest_violation
        )
        replace = replace or level or particle.counter >= PBEST_LIFE
        particle.counter = 0 if replace else particle.counter + 1
    if replace:
        particle.pbest_cost = particle.cost
        particle.pbest_violation = particle.violation
        copy(state.positions[row], state.pbests[row])
    if settings.neighbours > 0 and particle.lbest_cost == np.inf:  # until it hears of better
        copy(state.positions[row], state.lbests[row])


@inlined
def _status(run: np.record, restarts: bool) -> int:
    if run.best_violation == 0 and run.best_cost <= run.target:
        return TARGET
    if run.remembered == run.space_size:
        return EXHAUSTED
    if run.evaluations >= run.max_evals:
        return MAX_EVALS
    if run.steps >= run.max_iter:
        return MAX_ITER
    if run.idle_steps >= MOST_IDLE_STEPS and not restarts:
        return IDLE
    return RUNNING


@kernel
def absorb(state: State) -> int:
    """Learn from `state.values` and `state.violations`. Returns 1 if that ends a step, else 0."""
    settings = state.settings[0]
    run = state.run[0]
    _take_results(state)
    for row in range(run.start, run.stop):
        _update_pbest(state, row)
    if run.status == RUNNING:
        run.status = _status(run, settings.restarts)

    if run.status == RUNNING and run.newborn == NOBODY:
        if run.stop < run.size:
            if settings.neighbours > 0:
                report(state, run.start)
            run.start = run.stop
            return 0
        if settings.resizes and expand(state):
            return 0

    if run.status == RUNNING:
        if settings.resizes:
            reduce(state)
        if settings.neighbours > 0:
            for row in range(run.size):
                report(state, row)
    run.start = 0
    run.newborn = NOBODY
    run.steps += 1
    run.total_size += run.size
    run.idle_steps = run.idle_steps + 1 if run.evaluations == run.evaluations_before_step else 0
    run.evaluations_before_step = run.evaluations
    if run.status == RUNNING:
        run.status = _status(run, settings.restarts)
    return 1
