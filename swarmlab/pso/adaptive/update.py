"""How a particle is placed, and how it moves: x is its position, and v its velocity.

`swarm` is also the stream of random numbers.

References
----------
D. Brockhoff, A. Auger, N. Hansen, D. V. Arnold and T. Hohm, "Mirrored sampling and sequential
selection for evolution strategies", PPSN XI, 2010.
J. Zhang and A. C. Sanderson, "JADE: adaptive differential evolution with optional external
archive", IEEE Transactions on Evolutionary Computation 13(5), 2009.
"""

import numpy as np

from swarmlab._utils.jit import inlined, lean_kernel, subroutine
from swarmlab._utils.splitmix import below, normal, uniform, uniform_pair
from swarmlab.pso.adaptive.parameters import LEAST_PULL


@inlined
def _inside(each: np.record, value: float) -> float:
    return min(max(value, each.lower), each.upper)


@lean_kernel(error_model="numpy")
def scatter(
    swarms: np.ndarray,
    gaussian: np.ndarray,
    axes: np.ndarray,
    unordered: np.ndarray,
    positions: np.ndarray,
    radii: np.ndarray,
    draw: np.ndarray,
) -> None:
    """Move positions by mirrored normal draws of these radii or, with none, all over the box."""
    swarm, near = swarms[0], len(radii) > 0
    for row in range(len(positions)):
        for i in range(len(gaussian)):
            each = gaussian[i]
            if near:
                draw[i] = -draw[i] if row % 2 else normal(swarm)
                value = each.centre + radii[row] * each.width * draw[i]
            else:
                value = each.lower + uniform(swarm) * each.width
            positions[row, each.dimension] = _inside(each, value)
        for k in unordered:
            if not near or uniform(swarm) < 2 * radii[row]:
                positions[row, k] = below(swarm, axes[k].high + 1)


@inlined
def _return_to_box(gaussian: np.ndarray, correlation: np.ndarray, x: np.ndarray) -> None:
    """Correlated variables come back with one that has crossed a wall, to stay in the valley."""
    for _ in range(2):
        for i in range(min(len(gaussian), len(correlation))):
            each, value = gaussian[i], x[gaussian[i].dimension]
            if not each.lower <= value <= each.upper:
                excess = (value - _inside(each, value)) / each.spread
                for j in range(len(gaussian)):
                    along = correlation[min(i, j), max(i, j)] * gaussian[j].spread
                    x[gaussian[j].dimension] -= excess * along
    for each in gaussian:
        x[each.dimension] = _inside(each, x[each.dimension])


@inlined
def move_gaussian(
    settings: np.record,
    swarm: np.record,
    gaussian: np.ndarray,
    correlation: np.ndarray,
    x: np.ndarray,
    v: np.ndarray,
    pbest: np.ndarray,
    guide: np.ndarray,
    turbulence: float,
    draw: np.ndarray,
) -> None:
    """v ← inertia v + ρ₁ (pbest − x) + ρ₂ (goal − x) + turbulence draw, and x ← x + v.

    One ρ serves all axes, so the pulls do not depend on rotation.
    """
    own, social = uniform_pair(swarm)
    rho_own = settings.cognitive * (1 + settings.rho_range * (2 * own - 1))
    rho_social = settings.social * (1 + settings.rho_range * (2 * social - 1))
    momentum = 1 - swarm.greed
    for i in range(len(gaussian)):
        each, k = gaussian[i], gaussian[i].dimension
        goal = each.centre + settings.guidance * (guide[k] - each.centre)
        goal += momentum * settings.anticipation * each.drift
        before = x[k]
        x[k] += (
            momentum * settings.inertia * v[k]
            + rho_own * (pbest[k] - before)
            + rho_social * (goal - before)
            + turbulence * each.spread * draw[i]
        )
        v[k] = -before
    _return_to_box(gaussian, correlation, x)
    for each in gaussian:
        v[each.dimension] += x[each.dimension]


@subroutine
def adapt_differential(swarm: np.record, particles: np.ndarray, rate: float) -> None:
    """F and CR follow the Lehmer means of the last moves', weighted by their gains."""
    pulls = pull_squares = crossovers = crossover_squares = 0.0
    for particle in particles:
        pulls += particle.gain * particle.pull
        pull_squares += particle.gain * (particle.pull * particle.pull)
        crossovers += particle.gain * particle.crossover
        crossover_squares += particle.gain * (particle.crossover * particle.crossover)
    if pulls > 0 and crossovers > 0:
        swarm.pull += rate * (pull_squares / pulls - swarm.pull)
        swarm.crossover += rate * (crossover_squares / crossovers - swarm.crossover)


@inlined
def draw_rates(swarm: np.record, particle: np.record, deviation: float) -> None:
    """Give a particle an F and a CR near the swarm's."""
    particle.pull = min(max(swarm.pull + deviation * normal(swarm), LEAST_PULL), 1.0)
    particle.crossover = min(max(swarm.crossover + deviation * normal(swarm), 0.0), 1.0)


@subroutine
def move_differential(
    swarm: np.record,
    gaussian: np.ndarray,
    particle: np.record,
    x: np.ndarray,
    v: np.ndarray,
    pbests: np.ndarray,
    row: int,
    guide: np.ndarray,
) -> None:
    """x ← pbest + F (guide − pbest) + F (a − b) on a share CR of the axes, for random pbests."""
    a = below(swarm, swarm.n)
    b = (a + 1 + below(swarm, swarm.n - 1)) % swarm.n
    certain = below(swarm, swarm.d)
    for i in range(len(gaussian)):
        each, k = gaussian[i], gaussian[i].dimension
        value = own = pbests[row, k]
        if i == certain or uniform(swarm) < particle.crossover:
            value += particle.pull * (guide[k] - own + pbests[a, k] - pbests[b, k])
            if not each.lower <= value <= each.upper:  # halfway to the wall
                value = own + (_inside(each, value) - own) / 2
        v[k], x[k] = value - x[k], value


@subroutine
def move_unordered(
    settings: np.record,
    swarm: np.record,
    axes: np.ndarray,
    unordered: np.ndarray,
    x: np.ndarray,
    pbests: np.ndarray,
    row: int,
    elite: np.ndarray,
    swaps: bool,
    lost: bool,
) -> None:
    """Bits and choices come from the particle's pbest or from elite ones, and a few mutate.

    Constraints often limit a count. So a particle whose last move was infeasible `swaps` two values
    instead, and a swarm that is `lost`, with no feasible point, may give one value to many.
    """
    chance = 0.0 if swaps else settings.mutations / (len(axes) + 2)
    share, level = uniform_pair(swarm)
    share = 2 * share - 1 if lost else 0.0
    for k in unordered:
        options = axes[k].high + 1
        luck, loyalty = uniform_pair(swarm)
        x[k] = pbests[row if loyalty < settings.loyalty else elite[below(swarm, len(elite))], k]
        if luck < share:
            x[k] = int(level * options)
        elif luck < chance:
            x[k] = (x[k] + 1 + below(swarm, options - 1)) % options
    i = unordered[below(swarm, len(unordered))]
    for _ in range(len(unordered) * swaps):
        j = unordered[below(swarm, len(unordered))]
        if x[i] != x[j] and axes[i].high == axes[j].high:
            x[i], x[j] = x[j], x[i]
            break
