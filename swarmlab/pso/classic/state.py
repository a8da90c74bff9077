"""The arrays that hold one of the papers' swarms. Kernels change them in place."""

from typing import NamedTuple

import numpy as np

from swarmlab._utils.jit import inlined
from swarmlab.pso.space import record_type

# The settings that have named options. A kernel knows an option by its place here.
OPTIONS = {
    "rho": ("swarm", "particle", "dimension"),
    "boundary": ("clip", "stop", "reflect", "redraw", "none"),
    "first_velocity": ("zero", "random"),
    "update": ("sweep", "particle"),
    "numerator": ("M-1", "M"),
    "lbest": ("reported", "pbest"),
    "counter": ("prose", "equation", "equation_updated"),
    "birth": ("near", "away", "anywhere"),
    "unchanged": ("exact", "epsilon"),
    "remove": ("parent", "counter"),
}
PER_SWARM, PER_PARTICLE, PER_DIMENSION = range(3)
CLIP, STOP, REFLECT, REDRAW, FREE = range(5)
PROSE, EQUATION, EQUATION_UPDATED = range(3)
NEAR, AWAY, ANYWHERE = range(3)
RANDOM = BY_PARTICLE = PBEST = WITHIN_EPSILON = BY_COUNTER = 1  # the second of two options
NOBODY = -1
COEFFICIENTS = "first_inertia", "last_inertia", "cognitive", "social"  # each may follow a schedule

# A method's settings, as `methods` documents them.
SETTINGS = record_type(
    **dict.fromkeys([*OPTIONS, "n_particles", "t_int", "t_red"], int),
    **dict.fromkeys(["tied", "include_self", "consecutive"], bool),
    **dict.fromkeys(COEFFICIENTS, float),
    **dict.fromkeys(["discrete_inertia", "discrete_acceleration", "sigma"], float),
    **dict.fromkeys(["epsilon", "birth_radius"], float),
)

SWARM = record_type(
    random=np.uint64,
    n=int,  # particles
    given=int,  # first positions that the user chose
    next_id=int,
    start=int,  # the particles `start:stop` are being evaluated
    stop=int,
    newborn=int,  # the row of a particle that has yet to be evaluated
    inertia=float,
    rho_own=float,
    rho_social=float,
    inserted=int,  # the ids that the latest step touched
    parent=int,
    removed=int,
)

PARTICLE = record_type(
    id=int,
    counter=int,  # steps of stagnation
    cost=float,
    violation=float,
    pbest_cost=float,
    pbest_violation=float,
    lbest_cost=float,
    lbest_violation=float,
)

# An insertion, kept until it is time to ask whether it helped.
INSERTION = record_type(parent=int, best_cost=float, best_violation=float)


class State(NamedTuple):
    """Particles are rows, in ring order."""

    settings: np.ndarray
    swarm: np.ndarray
    axes: np.ndarray
    v_max: np.ndarray
    particles: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray
    pbests: np.ndarray
    lbests: np.ndarray
    # How many rows on from a particle its listeners are: for each particle, or once for all.
    # With no rows, everyone follows gbest.
    listeners: np.ndarray
    insertions: np.ndarray


@inlined
def reset_particle(swarm: np.record, particle: np.record) -> None:
    """Make a row a new particle, which knows nothing yet."""
    particle.id = swarm.next_id
    swarm.next_id += 1
    particle.counter = 0
    particle.cost = np.nan
    particle.pbest_cost = particle.pbest_violation = np.inf
    particle.lbest_cost = particle.lbest_violation = np.inf
