"""How a particle moves in the papers' methods.

Equation numbers are Miyagawa & Saito's, or Osadciw & Veeramachaneni's where marked "chapter".
"""

import math

import numpy as np

from swarmlab.pso.draws import below, normal, uniform, uniform_pair
from swarmlab.pso.state import (
    BIT,
    FREE,
    PER_DIMENSION,
    PER_PARTICLE,
    PER_SWARM,
    REAL,
    REDRAW,
    REFLECT,
    STOP,
    State,
    inlined,
)


@inlined
def random_coordinate(run: np.record, axis: np.record) -> float:
    if axis.kind == REAL:
        return axis.lower + uniform(run) * (axis.upper - axis.lower)
    return axis.lower + below(run, axis.upper - axis.lower + 1)


@inlined
def scatter(state: State, row: int) -> None:
    """Step 1: give a particle its first position, unless the user has, and its first velocity."""
    run = state.run[0]
    for dimension in range(len(state.axes)):
        axis = state.axes[dimension]
        if row >= run.given:
            state.positions[row, dimension] = random_coordinate(run, axis)
        velocity = 0.0
        if state.settings[0].random_velocity:
            reach = min(axis.limit, axis.upper - axis.lower) if axis.kind == REAL else axis.limit
            velocity = reach * (2 * uniform(run) - 1)
        state.velocities[row, dimension] = velocity


@inlined
def draw_rho(run: np.record, tied: bool) -> tuple[float, float]:
    """ρ₁ and ρ₂, as shares of their upper limits."""
    own, social = uniform_pair(run)
    return own, own if tied else social


@inlined
def begin_step(state: State) -> None:
    settings = state.settings[0]
    run = state.run[0]
    progress = max((run.steps - 1) / run.max_iter, run.evaluations / run.max_evals)
    fall = settings.first_inertia - settings.last_inertia
    run.inertia = settings.first_inertia - fall * progress  # equation 2
    if settings.rho == PER_SWARM:
        run.rho_own, run.rho_social = draw_rho(run, settings.tied)


@inlined
def confine(
    run: np.record, axis: np.record, rule: int, position: float, velocity: float
) -> tuple[float, float]:
    """The position and velocity of a particle that has left the box."""
    if rule == FREE:
        return position, velocity
    if rule == REDRAW:
        return random_coordinate(run, axis), velocity
    if rule == REFLECT:
        wall = axis.lower if position < axis.lower else axis.upper
        position = 2 * wall - position
        velocity = -velocity
    if rule == STOP:
        velocity = 0.0
    return min(max(position, axis.lower), axis.upper), velocity


@inlined
def draw_digit(run: np.record, settings: np.record, axis: np.record, velocity: float) -> float:
    """The chapter's position rule for a bit or a digit."""
    sigmoid = 1 / (1 + math.exp(-velocity))  # chapter, equation 3
    if axis.kind == BIT:
        return 1.0 if uniform(run) < sigmoid else 0.0  # chapter, equation 4
    highest = axis.upper - axis.lower
    centre = (highest + settings.numerator_excess) * sigmoid  # chapter, equation 5
    drawn = centre + settings.sigma * highest * normal(run)  # chapter, equation 6
    return axis.lower + min(max(np.rint(drawn), 0.0), highest)  # chapter, equations 7 and 8


@inlined
def move(state: State, row: int) -> None:
    """Steps 6 and 7: change a particle's velocity, then its position."""
    settings = state.settings[0]
    run = state.run[0]
    guide = state.best_position if settings.neighbours == 0 else state.lbests[row]
    rho_own = run.rho_own
    rho_social = run.rho_social
    if settings.rho == PER_PARTICLE:
        rho_own, rho_social = draw_rho(run, settings.tied)

    for dimension in range(len(state.axes)):
        axis = state.axes[dimension]
        if settings.rho == PER_DIMENSION:
            rho_own, rho_social = draw_rho(run, settings.tied)
        position = state.positions[row, dimension]
        velocity = state.velocities[row, dimension]
        own_pull = rho_own * (state.pbests[row, dimension] - position)
        social_pull = rho_social * (guide[dimension] - position)
        if axis.kind == REAL:
            pull = settings.cognitive * own_pull + settings.social * social_pull
            velocity = run.inertia * velocity + pull  # equations 1 and 6
            velocity = min(max(velocity, -axis.limit), axis.limit)
            position += velocity
            if not axis.lower <= position <= axis.upper:
                position, velocity = confine(run, axis, settings.boundary, position, velocity)
        else:
            pull = settings.discrete_acceleration * (own_pull + social_pull)
            velocity = settings.discrete_inertia * velocity + pull  # chapter, equation 1
            velocity = min(max(velocity, -axis.limit), axis.limit)
            position = draw_digit(run, settings, axis, velocity)
        state.positions[row, dimension] = position
        state.velocities[row, dimension] = velocity
