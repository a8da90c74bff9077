"""How a particle moves.

Equation numbers are Miyagawa & Saito's, or Osadciw & Veeramachaneni's where marked "chapter".
"""

import numpy as np

from swarmlab._utils.jit import inlined, lean_kernel
from swarmlab._utils.splitmix import ahead, halves, random_word, scramble, uniform
from swarmlab.pso.classic.digits import draw_digit
from swarmlab.pso.classic.state import (
    BY_PARTICLE,
    FREE,
    NOBODY,
    PER_DIMENSION,
    PER_PARTICLE,
    PER_SWARM,
    RANDOM,
    REDRAW,
    REFLECT,
    STOP,
    State,
    reset_particle,
)
from swarmlab.pso.space import REAL


@inlined
def random_coordinate(swarm: np.record, axis: np.record) -> float:
    if axis.kind == REAL:
        return axis.lower + uniform(swarm) * (axis.upper - axis.lower)
    return axis.low + int(uniform(swarm) * (axis.high - axis.low + 1))


@inlined
def clip(value: float, lower: float, upper: float) -> float:
    return lower if value < lower else upper if value > upper else value


@inlined
def _rho(word: np.uint64, tied: bool) -> tuple[float, float]:
    """ρ₁ and ρ₂, as shares of their upper limits."""
    own, social = halves(word)
    return own, own if tied else social


@inlined
def _scatter(state: State, row: int) -> None:
    """Step 1: give a particle its first position, unless the user has, and its first velocity."""
    swarm = state.swarm[0]
    reset_particle(swarm, state.particles[row])
    for dimension in range(len(state.axes)):
        axis = state.axes[dimension]
        if row >= swarm.given:
            state.positions[row, dimension] = random_coordinate(swarm, axis)
        if state.settings[0].first_velocity == RANDOM:
            reach = state.v_max[dimension]
            if axis.kind == REAL and reach > axis.upper - axis.lower:
                reach = axis.upper - axis.lower
            state.velocities[row, dimension] = reach * (2 * uniform(swarm) - 1)


@inlined
def _accelerate(
    swarm: np.record,
    settings: np.record,
    real: bool,
    velocity: np.ndarray,
    position: np.ndarray,
    pbest: np.ndarray,
    guide: np.ndarray,
    dimensions: range,
) -> None:
    """Step 6, for dimensions of one kind. Without branches or shared state, it is vectorised."""
    inertia = swarm.inertia if real else settings.discrete_inertia
    cognitive = settings.cognitive if real else settings.discrete_acceleration
    social = settings.social if real else settings.discrete_acceleration
    per_dimension, tied = settings.rho == PER_DIMENSION, settings.tied
    rho_own, rho_social, counter = swarm.rho_own, swarm.rho_social, swarm.random
    for d in dimensions:
        own, other = rho_own, rho_social
        if per_dimension:
            counter = ahead(counter, 1)
            own, other = _rho(scramble(counter), tied)
        own_pull = own * (pbest[d] - position[d])
        social_pull = other * (guide[d] - position[d])
        # Equations 1 and 6, and the chapter's equation 1.
        velocity[d] = inertia * velocity[d] + (cognitive * own_pull + social * social_pull)
    swarm.random = counter


@inlined
def _confine(
    swarm: np.record, axis: np.record, rule: int, position: float, velocity: float
) -> tuple[float, float]:
    """The position and velocity of a particle that has left the box."""
    if rule == FREE:
        return position, velocity
    if rule == REDRAW:
        return random_coordinate(swarm, axis), velocity
    if rule == REFLECT:
        wall = axis.lower if position < axis.lower else axis.upper
        position, velocity = 2 * wall - position, -velocity
    return clip(position, axis.lower, axis.upper), 0.0 if rule == STOP else velocity


@lean_kernel(error_model="numpy", forceinline=True)
def propose(state: State, runs: np.ndarray, gbest: np.ndarray) -> tuple[int, int]:
    """Move the particles whose turn it is, and give their rows."""
    settings, swarm, run = state.settings[0], state.swarm[0], runs[0]
    if swarm.newborn != NOBODY:
        swarm.start, swarm.stop = swarm.newborn, swarm.newborn + 1
        return swarm.start, swarm.stop
    if swarm.start == 0:
        swarm.inserted = swarm.parent = swarm.removed = NOBODY
        by_steps, by_evaluations = (run.steps - 1) / run.max_iter, run.evaluations / run.max_evals
        progress = by_steps if by_steps > by_evaluations else by_evaluations
        fall = settings.first_inertia - settings.last_inertia
        swarm.inertia = settings.first_inertia - fall * progress  # equation 2
        if settings.rho == PER_SWARM:
            swarm.rho_own, swarm.rho_social = _rho(random_word(swarm), settings.tied)
    first_step = swarm.next_id == 0
    one_by_one = settings.update == BY_PARTICLE and not first_step
    swarm.stop = swarm.start + 1 if one_by_one else swarm.n

    # A position rule that draws numbers does so between one dimension's ρ and the next's.
    together = len(gbest) if run.plain and settings.boundary != REDRAW else 1
    for row in range(swarm.start, swarm.stop):
        if first_step:
            _scatter(state, row)
            continue
        if settings.rho == PER_PARTICLE:
            swarm.rho_own, swarm.rho_social = _rho(random_word(swarm), settings.tied)
        position, velocity, pbest = state.positions[row], state.velocities[row], state.pbests[row]
        guide = state.lbests[row] if len(state.listeners) else gbest
        first = 0
        while first < len(gbest):  # ends: `together` is at least 1
            real = state.axes[first].kind == REAL
            dimensions = range(np.uint64(first), np.uint64(first + together))
            _accelerate(swarm, settings, real, velocity, position, pbest, guide, dimensions)
            for d in dimensions:  # step 7
                axis = state.axes[d]
                v = clip(velocity[d], -state.v_max[d], state.v_max[d])
                x = position[d] + v if real else draw_digit(swarm, settings, axis, v)
                if not axis.lower <= x <= axis.upper:
                    x, v = _confine(swarm, axis, settings.boundary, x, v)
                position[d], velocity[d] = x, v
            first += together
    return swarm.start, swarm.stop
