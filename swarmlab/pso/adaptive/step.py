"""One step of a swarm: rank the particles, see whether it has ended, adapt, move and learn."""

import math

import numpy as np

from swarmlab._utils.jit import inlined, lean_kernel, subroutine
from swarmlab._utils.splitmix import below
from swarmlab.pso.adaptive import covariance, update
from swarmlab.pso.adaptive.parameters import AGREEMENT, INFEASIBLE, LEAST_SPREAD, PROGRESS
from swarmlab.pso.adaptive.state import DIFFERENTIAL, GLOBAL, State, evaluations_left, score
from swarmlab.pso.ledger import copy


@inlined
def beats(score: float, other: float) -> bool:
    """Whether a score is the better by more than rounding."""
    return score + PROGRESS * abs(score) < other


@inlined
def _precedes(particle: np.record, other: np.record, by_pbest: bool) -> bool:
    """Of two equal pbests the younger leads, so that a swarm drifts along a plateau."""
    if not by_pbest:
        return particle.score < other.score
    if particle.pbest_score == other.pbest_score:
        return particle.age < other.age
    return particle.pbest_score < other.pbest_score


@subroutine
def rank(particles: np.ndarray, rankings: np.ndarray) -> None:
    """Sort the rows by their pbests and by their last moves, with Shell's method."""
    for which in range(2):
        order = rankings[which]
        for row in range(len(particles)):
            order[row] = row
        for gap in (701, 301, 132, 57, 23, 10, 4, 1):
            for start in range(gap, len(particles)):
                row, place = order[start], start
                while place >= gap and _precedes(
                    particles[row], particles[order[place - gap]], which == 0
                ):
                    order[place] = order[place - gap]
                    place -= gap
                order[place] = row


@subroutine
def _is_over(
    settings: np.record,
    swarm: np.record,
    run: np.record,
    particles: np.ndarray,
    ranking: np.ndarray,
    gaussian: np.ndarray,
) -> bool:
    """Whether the swarm has stalled, has converged, or cannot hope to beat an earlier one."""
    best, median = particles[ranking[0]].pbest_score, particles[ranking[swarm.n // 2]].pbest_score
    gap = particles[ranking[swarm.n * 3 // 4]].pbest_score - best
    progressed = best < swarm.best_record or median < swarm.median_record
    swarm.stalled_steps = 0 if progressed else swarm.stalled_steps + 1
    swarm.best_record = min(swarm.best_record, best)
    swarm.median_record = min(swarm.median_record, median)
    patience = 10 + settings.patience * (swarm.d + settings.n_unordered) / swarm.n
    if (
        swarm.stalled_steps > patience * (settings.noisy_patience if settings.noisy else 1.0)
        or run.idle_steps >= settings.idle_steps
        or run.evaluations - swarm.began > swarm.allowance
        or (swarm.polishing and swarm.steps > patience and not beats(best, swarm.to_beat))
    ):
        return True
    if swarm.d == 0:  # equal costs are a plateau to cross
        return False
    converged = gap <= AGREEMENT * abs(best) and not progressed
    if converged or swarm.phase == DIFFERENTIAL:
        return converged
    collapsed = settings.n_unordered == 0
    for each in gaussian:
        collapsed &= each.spread <= max(2e-16 * abs(each.centre), LEAST_SPREAD * each.width)
    return collapsed or gap < settings.hopeless * (swarm.best_record - swarm.to_beat)


@inlined
def grouping_is_due(settings: np.record, swarm: np.record, run: np.record) -> bool:
    budget = run.evaluations + evaluations_left(run, swarm.n)
    waited = swarm.over or run.evaluations > settings.grouping_time * budget
    affordable = 0 < swarm.n_pairs <= min(settings.grouping_cost * budget, float(run.evaluations))
    return swarm.phase == GLOBAL and waited and affordable and budget >= settings.grouping_budget


@subroutine
def _average(
    estimate: np.ndarray, gaussian: np.ndarray, leader: np.ndarray, median: float, steps: int
) -> None:
    """Under noise, the centre's average over the last steps is better than any one point.

    The estimate ends in a score. What the Gaussian does not move is taken from the best pbest.
    """
    rate, i = 4 / (steps + 4), 0
    for k in range(len(leader)):
        if i < len(gaussian) and gaussian[i].dimension == k:
            estimate[k] += rate * (gaussian[i].centre - estimate[k])
            i += 1
        else:
            estimate[k] = leader[k]
    median, known = min(median, INFEASIBLE), estimate[-1] < INFEASIBLE
    estimate[-1] = (1 - rate) * estimate[-1] + rate * median if known else median


@subroutine
def _adapt_step_size(settings: np.record, swarm: np.record, particles: np.ndarray) -> None:
    """Longer steps while many moves reach the elite, and shorter ones while few do."""
    successes = 0
    for particle in particles:
        successes += particle.score < swarm.elite_bar
    wanted = settings.success_rate + settings.greedy_success_rate * swarm.greed
    swarm.step_size **= 1 - settings.success_decay
    swarm.step_size *= math.exp(settings.success_gain * (successes / swarm.n - wanted))


@lean_kernel(error_model="numpy")
def propose(state: State, runs: np.ndarray, gbest: np.ndarray) -> tuple[int, int]:
    """Move the particles and give their rows, or give none if a restart or grouping is due."""
    settings, swarm, run = state.settings[0], state.swarm[0], runs[0]
    particles, positions, pbests = state.particles[: swarm.n], state.positions, state.pbests
    gaussian, best, latest = state.gaussian[: swarm.d], state.rankings[0], state.rankings[1]
    if not swarm.judged:
        rank(particles, state.rankings)
        swarm.judged, swarm.over = True, swarm.phase < GLOBAL
        if settings.noisy and not swarm.over:
            median = particles[latest[swarm.n // 2]].score
            _average(state.estimates[0], gaussian, pbests[best[0]], median, swarm.steps)
        if settings.restarts and not swarm.over:
            swarm.over = _is_over(settings, swarm, run, particles, best, gaussian)
    if swarm.over or grouping_is_due(settings, swarm, run):
        return 0, 0

    differential, spent = swarm.phase == DIFFERENTIAL, run.evaluations - swarm.began
    used = spent / min(swarm.allowance, spent + evaluations_left(run, swarm.n))
    if differential and swarm.steps > 0:
        update.adapt_differential(swarm, particles, settings.differential_rate)
    if swarm.n > swarm.final_n + (swarm.first_n - swarm.final_n) * (1 - used) + 0.5:
        swarm.n -= 1  # the worst leaves, so that a large swarm converges in time
        particles[best[swarm.n]] = particles[swarm.n]
        for vectors in positions, state.velocities, pbests:
            copy(vectors[swarm.n], vectors[best[swarm.n]])
        particles = particles[: swarm.n]
        rank(particles, state.rankings)
    share = settings.differential_elite if differential else settings.elite
    elite = best[: max(2, int(share * swarm.n + 0.5))]

    if not differential and swarm.d > 0:
        if swarm.steps > 0:
            _adapt_step_size(settings, swarm, particles)
        swarm.elite_bar = particles[elite[-1]].pbest_score
        worst = latest[swarm.n - 1 :: -1]
        covariance.adapt(
            settings, swarm, gaussian, state.correlation, state.factor,
            particles, pbests, elite, positions, worst, state.offsets, state.rates,
        )  # fmt: skip
        covariance.keep_integers_moving(gaussian, state.axes, settings.integer_spread)

    turbulence = settings.turbulence * swarm.step_size * (1 - settings.final_cooling * used**4)
    draw, lost = state.offsets[0, : swarm.d], particles[best[0]].pbest_score >= INFEASIBLE
    for row in range(swarm.n):
        x, v, guide = positions[row], state.velocities[row], pbests[elite[below(swarm, len(elite))]]
        if differential:
            update.draw_rates(swarm, particles[row], settings.differential_deviation)
            update.move_differential(swarm, gaussian, particles[row], x, v, pbests, row, guide)
        else:
            mirrored = row % 2 and swarm.greed < settings.mirrored_greed
            if not mirrored:
                covariance.sample(swarm, state.factor, draw)
            scale = -turbulence if mirrored else turbulence
            update.move_gaussian(
                settings, swarm, gaussian, state.correlation, x, v, pbests[row], guide, scale, draw
            )
        if len(state.unordered) > 0:
            swaps = particles[row].score >= INFEASIBLE > particles[row].pbest_score
            update.move_unordered(
                settings, swarm, state.axes, state.unordered, x, pbests, row, elite, swaps, lost
            )
    swarm.steps += 1
    return np.int64(0), swarm.n  # type: ignore[return-value]


@lean_kernel(error_model="numpy")
def learn(state: State, runs: np.ndarray, costs: np.ndarray, violations: np.ndarray) -> int:
    """Update the pbests. An equal move replaces one, and a Gaussian swarm forgets an old one."""
    swarm = state.swarm[0]
    life = np.inf if swarm.phase == DIFFERENTIAL else state.settings[0].pbest_life
    for row in range(swarm.n):
        particle = state.particles[row]
        particle.cost, particle.score = costs[row], score(costs[row], violations[row])
        particle.gain = 0.0
        if particle.score < particle.pbest_score:
            particle.gain = min(particle.pbest_score - particle.score, INFEASIBLE)
        particle.age += 1
        if particle.score <= particle.pbest_score or particle.age > life:
            particle.age, particle.pbest_score = 0, particle.score
            copy(state.positions[row], state.pbests[row])
    swarm.judged = False
    return swarm.n
