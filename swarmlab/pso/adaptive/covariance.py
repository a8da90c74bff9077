"""The Gaussian that the swarm learns from its elite: a centre, spreads and correlations.

The covariance is C = S R S, with the spreads on the diagonal of S and the correlations in R = UᵀU.
Vectors are in units of the spreads. A matrix may be larger than they are, and an empty one stands
for the identity.

References
----------
N. Hansen, "The CMA evolution strategy: a tutorial", arXiv:1604.00772, 2016.
Y. Akimoto and N. Hansen, "Diagonal acceleration for covariance matrix adaptation evolution
strategies", Evolutionary Computation 28(3), 2020.
"""

import math

import numpy as np

from swarmlab._utils.jit import inlined, subroutine
from swarmlab._utils.splitmix import normal
from swarmlab.pso.adaptive.parameters import LEAST_PIVOT, LEAST_SHRINKAGE, TINY
from swarmlab.pso.space import INTEGER


@inlined
def _add_scaled(scale: float, source: np.ndarray, destination: np.ndarray) -> None:
    for index in range(len(source)):
        destination[index] += scale * source[index]


@subroutine
def cholesky(correlation: np.ndarray, factor: np.ndarray, d: int) -> float:
    """Find the upper triangle U with UᵀU = R. Gives the least square on its diagonal."""
    least = 1.0
    for i in range(min(d, len(factor))):
        row = factor[i, i:d]
        for j in range(len(row)):
            row[j] = correlation[i, i + j]
        for earlier in range(i):
            _add_scaled(-factor[earlier, i], factor[earlier, i:d], row)
        usable = row[0] > LEAST_PIVOT  # rounding may use up a variable's variance
        pivot = row[0] if usable else LEAST_PIVOT
        scale = 1 / math.sqrt(pivot) if usable else 0.0
        for j in range(len(row)):
            row[j] *= scale
        row[0] = math.sqrt(pivot)
        least = min(least, pivot)
    return least


@inlined
def correlate(factor: np.ndarray, z: np.ndarray) -> None:
    """z ← Uᵀz, which gives independent normal draws the correlations R."""
    for i in range(min(len(z), len(factor)) - 1, -1, -1):
        source, z[i] = z[i], 0.0
        _add_scaled(source, factor[i, i : len(z)], z[i:])


@inlined
def sample(stream: np.record, factor: np.ndarray, z: np.ndarray) -> None:
    """z ← a normal draw with the correlations R."""
    for i in range(len(z)):
        z[i] = normal(stream)
    correlate(factor, z)


@subroutine
def mean_square(factor: np.ndarray, y: np.ndarray, work: np.ndarray) -> float:
    """yᵀR⁻¹y / d: the squared Mahalanobis length per dimension."""
    d, total = len(y), TINY
    for i in range(d):
        work[i] = y[i]
    for i in range(d):
        if len(factor) > 0:
            work[i] /= factor[i, i]
            _add_scaled(-work[i], factor[i, i + 1 : d], work[i + 1 : d])
        total += work[i] ** 2
    return total / d


@subroutine
def update_covariance(
    spreads: np.ndarray,
    correlation: np.ndarray,
    offsets: np.ndarray,
    rates: np.ndarray,
    total: float,
    boost: float,
    work: np.ndarray,
) -> None:
    """C ← S (R + Σ rate y yᵀ) S / (1 + total), over the rows y of `offsets`.

    Then each variance alone grows by (1 + boost Σ rate y²) / (1 + boost total).
    """
    d = len(spreads)
    correlated = min(d, len(correlation))
    for i in range(d):
        work[i] = 0.0
    for row in range(len(rates)):
        y = offsets[row, :d]
        for i in range(d):
            work[i] += rates[row] * y[i] ** 2
        for i in range(correlated):
            _add_scaled(rates[row] * y[i], y[i:], correlation[i, i:d])
    for i in range(d):
        spreads[i] *= math.sqrt(max(1 + boost * work[i], LEAST_SHRINKAGE) / (1 + boost * total))
    for i in range(correlated):
        work[i] = math.sqrt(correlation[i, i])
        spreads[i] *= work[i] / math.sqrt(1 + total)
    for i in range(correlated):
        for j in range(i, d):
            correlation[i, j] /= work[i] * work[j]


def elongation(gaussian: np.ndarray, factor: np.ndarray) -> float:
    """The largest spread over the least conditional one, both as shares of the box."""
    shares = gaussian["spread"] / gaussian["width"]
    conditional = shares * factor.diagonal()[: len(shares)] if len(factor) else shares
    return shares.max(initial=0) / conditional.min(initial=np.inf)


@subroutine
def _move_centre(
    gaussian: np.ndarray,
    pbests: np.ndarray,
    elite: np.ndarray,
    positions: np.ndarray,
    worst: np.ndarray,
    weights: np.ndarray,
    repulsion: float,
) -> float:
    """m ← m + Σ w (pbest − m) + repulsion Σ (1/n − w) (x − m), and the path follows.

    The pbests come best first and the positions worst first. This sets the `weights` w, which are
    0 past the elite, and gives their effective number μ.
    """
    n, total, squares = len(worst), 0.0, 0.0
    for rank in range(n):
        weights[rank] = math.log((len(elite) + 0.5) / (rank + 1)) if rank < len(elite) else 0.0
        total += weights[rank]
    for each in gaussian:
        each.drift = 0.0
    for rank in range(n):
        w = weights[rank] = weights[rank] / total
        squares += w * w
        good, bad = elite[min(rank, len(elite) - 1)], worst[rank]
        for each in gaussian:
            each.drift += w * (pbests[good, each.dimension] - each.centre)
            each.drift += repulsion * (1 / n - w) * (positions[bad, each.dimension] - each.centre)
    mu, fade = 1 / squares, 4 / (len(gaussian) + 4)
    for each in gaussian:
        each.centre += each.drift
        each.path = (1 - fade) * each.path + math.sqrt(fade * (2 - fade) * mu) * each.drift
    return mu


@subroutine
def _measure(gaussian: np.ndarray, position: np.ndarray, lag: float, y: np.ndarray) -> None:
    """y ← a position's offset from where the centre was, `lag` of its last move ago."""
    for i in range(len(gaussian)):
        each = gaussian[i]
        y[i] = (position[each.dimension] - each.centre + lag * each.drift) / each.spread


@subroutine
def adapt(
    settings: np.record,
    swarm: np.record,
    gaussian: np.ndarray,
    correlation: np.ndarray,
    factor: np.ndarray,
    particles: np.ndarray,
    pbests: np.ndarray,
    elite: np.ndarray,
    positions: np.ndarray,
    worst: np.ndarray,
    offsets: np.ndarray,
    rates: np.ndarray,
) -> None:
    """Fit the Gaussian to the pbests of the rows `elite`, and away from the moves of the `worst`.

    The forms of the rates are those of Hansen (2016), table 1.
    """
    d, work = len(gaussian), offsets[-1]
    repulsion = settings.repulsion + settings.greedy_repulsion * swarm.greed
    mu = _move_centre(gaussian, pbests, elite, positions, worst, rates, repulsion)
    elite_rate = min(settings.most_rate, settings.elite_rate * mu / ((d + 2) * (d + 2) + mu))
    worst_rate = min(settings.worst_rate * elite_rate, settings.most_worst_rate / d)

    count, total, scatter = len(elite), -worst_rate, 0.0
    for rank in range(len(elite)):  # offsets count by their direction, whatever their length
        weight, y = rates[rank], offsets[count, :d]
        _measure(gaussian, pbests[elite[rank]], settings.lag, y)
        square = mean_square(factor, y, work)
        scatter += weight * min(square, settings.outlier)
        if particles[elite[rank]].age == 0:  # each pbest teaches once
            rates[count] = elite_rate * weight / square
            count, total = count + 1, total + elite_rate * weight
        y = offsets[rank, :d]
        _measure(gaussian, positions[worst[rank]], 1.0, y)
        rates[rank] = -worst_rate * weight / mean_square(factor, y, work)
    y = offsets[count, :d]
    for i in range(d):
        y[i] = gaussian[i].path / gaussian[i].spread
    square = mean_square(factor, y, work)
    path_rate = settings.path_rate / ((d + 1.3) ** 2 + mu)
    rates[count] = path_rate / max(1.0, square / settings.long_path)
    total += rates[count] * square

    # Spreads can be learned much faster than correlations, but only while those are weak.
    boost = settings.axis_rate * d * swarm.independence**settings.independence_power
    boost = min(boost, settings.most_rate / elite_rate)
    spreads = gaussian["spread"]
    update_covariance(spreads, correlation, offsets, rates[: count + 1], total, boost, work)
    swarm.independence = cholesky(correlation, factor, d)

    scale = max(scatter, settings.least_scatter) ** (settings.scale_rate / 2)
    scale *= swarm.step_size ** (settings.greedy_transfer * swarm.greed)
    for each in gaussian:  # all grow alike, to at most half the box
        scale = min(scale, each.width / 2 / each.spread)
    for each in gaussian:
        each.spread, each.path = each.spread * scale, each.path * scale


@subroutine
def keep_integers_moving(gaussian: np.ndarray, axes: np.ndarray, integer_spread: float) -> None:
    """An integer keeps a chance to change, and no spread falls to 0."""
    for each in gaussian:
        axis, least = axes[each.dimension], TINY * each.width
        if axis.kind == INTEGER:
            least = integer_spread * (math.exp(-each.centre) if axis.log else 1.0)
        each.spread = max(each.spread, least)
