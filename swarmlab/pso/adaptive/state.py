"""The arrays that hold the default method's present swarm. The kernels change them in place."""

from typing import NamedTuple

import numpy as np

from swarmlab._utils.jit import inlined
from swarmlab.pso.adaptive.parameters import INFEASIBLE, Constants
from swarmlab.pso.space import record_type

# What the particles are doing. Those before GLOBAL last one step each.
UNSTARTED, GUESSES, SAMPLE, RADII, AXES, GLOBAL, LOCAL, DIFFERENTIAL = range(8)

SETTINGS = record_type(
    **dict.fromkeys([*Constants._fields, "inertia", "cognitive", "social", "turbulence"], float),
    n_unordered=int,
    restarts=bool,
    noisy=bool,
)

SWARM = record_type(
    random=np.uint64,
    n_pairs=int,  # of variables, that have yet to be tested for interaction
    # From its `Plan`.
    phase=int,
    d=int,
    first_n=int,
    final_n=int,
    began=int,
    allowance=float,
    to_beat=float,
    greed=float,
    polishing=bool,
    # Its progress.
    n=int,  # particles
    steps=int,
    stalled_steps=int,
    best_record=float,  # of the pbests' scores
    median_record=float,
    judged=bool,  # whether the rankings and `over` follow from the last results
    over=bool,
    # What it has learned.
    elite_bar=float,  # the score that the last moves had to beat
    step_size=float,
    independence=float,  # the least share of a variable's variance that the others leave
    pull=float,  # the means of F and CR
    crossover=float,
)

PARTICLE = record_type(
    id=int,
    cost=float,
    score=float,
    pbest_score=float,
    age=int,  # of the pbest
    gain=float,  # of the last move over the pbest before it
    pull=float,
    crossover=float,
)

# The swarm's distribution along one variable that it moves. `drift` is the centre's last move.
GAUSSIAN = record_type(
    dimension=int,
    **dict.fromkeys(["lower", "upper", "width", "centre", "drift", "path", "spread"], float),
)


class State(NamedTuple):
    """Particles are rows. The matrices are empty if the swarm does not learn rotations."""

    settings: np.ndarray
    swarm: np.ndarray
    axes: np.ndarray
    unordered: np.ndarray  # the dimensions of the bits and choices
    estimates: np.ndarray  # under noise, a position and its score: this swarm's, the best before
    particles: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray
    pbests: np.ndarray
    rankings: np.ndarray  # rows by their pbests, and by their last moves; the best first
    gaussian: np.ndarray
    correlation: np.ndarray  # its upper triangle
    factor: np.ndarray
    offsets: np.ndarray  # room to work in, for the covariance update and the draws
    rates: np.ndarray


@inlined
def score(cost: float, violation: float) -> float:
    """One number to compare. Any feasible point beats any other, and NaN is the worst."""
    if violation > 0:
        return INFEASIBLE * max(1e50 * violation, 1.0)
    return np.inf if np.isnan(cost) else cost


@inlined
def evaluations_left(run: np.record, n: int) -> float:
    return min(float(run.max_evals - run.evaluations), float(run.max_iter - run.steps) * n)
