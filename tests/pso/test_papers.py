"""The papers' methods against their printed equations."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

from swarmlab.pso import (
    ERPSO,
    Binary,
    GBest,
    Integer,
    LBest,
    Real,
    digit_centre,
    digit_probabilities,
    minimize,
    problems,
)

PAPER = dict(inertia=(0.9, 0.4), acceleration=2, rho="swarm", tied=True, boundary="clip")
F2 = problems.shekel()


def history_of(method, steps, problem=F2, rng=0):
    options = dict(args=problem.args, method=method, max_iter=steps, history=True, rng=rng)
    return minimize(problem.objective, problem.space, **options).history


def splitmix(seed):
    """The generator's published recipe, in Python integers."""
    state = int(np.random.default_rng(seed).bit_generator.random_raw())
    while True:
        state = word = (state + 0x9E3779B97F4A7C15) % 2**64
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        yield word ^ word >> 31


@pytest.mark.parametrize("update", ["sweep", "particle"])
@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("rho", ["swarm", "particle", "dimension"])
@pytest.mark.parametrize("kind", [GBest, LBest])
def test_steps_equal_the_printed_equations(kind, rho, tied, update):
    n, steps, words = 6, 12, splitmix(3)
    settings = PAPER | dict(rho=rho, tied=tied, update=update, acceleration=(2, 1.5), v_max=0.3)
    history = history_of(kind(n, **settings), steps, rng=3)

    def draw():
        own, social = np.array(divmod(next(words), 2**32)) / 2**32
        return np.array([2 * own, 1.5 * (own if tied else social)])

    if rho == "swarm":
        draw()
    x = np.reshape([10 * (next(words) >> 11) / 2**53 for _ in range(2 * n)], (n, 2))
    v, pbest = np.zeros((n, 2)), x.copy()
    for t in range(steps - 1):
        inertia = 0.9 - (0.9 - 0.4) / steps * t
        shared = draw() if rho == "swarm" else None
        known = pbest.copy() if update == "sweep" else pbest
        for i in range(n):
            heard = known if kind is GBest else known[[i - 1, i, (i + 1) % n]]
            if rho == "dimension":
                rho1, rho2 = np.transpose([draw(), draw()])
            else:
                rho1, rho2 = draw() if rho == "particle" else shared
            guide = heard[F2(heard).argmin()]
            v[i] = np.clip(inertia * v[i] + rho1 * (pbest[i] - x[i]) + rho2 * (guide - x[i]), -3, 3)
            x[i] = np.clip(x[i] + v[i], 0, 10)
            if F2(x[i]) < F2(pbest[i]):
                pbest[i] = x[i]
        np.testing.assert_allclose(history.positions[t + 1], x, atol=1e-9)
        np.testing.assert_allclose(history.velocities[t + 1], v, atol=1e-9)
        np.testing.assert_allclose(history.costs[t + 1], F2(x), atol=1e-8)


@pytest.mark.parametrize("boundary", ["clip", "stop", "reflect", "redraw", "none"])
def test_boundary_rules(boundary):
    coasting = GBest(200, inertia=1, acceleration=0, first_velocity="random", boundary=boundary)
    history = history_of(coasting, 2)
    (before, after), (speed, new_speed) = history.positions, history.velocities
    free = before + speed
    out = (free < 0) | (free > 10)
    assert 50 < out.sum() < 350
    np.testing.assert_array_equal(after[~out], free[~out])
    walls = free.clip(0, 10)
    if boundary == "redraw":
        assert stats.kstest(after[out] / 10, "uniform").pvalue > 0.001
    else:
        expected = {"clip": walls, "stop": walls, "reflect": 2 * walls - free, "none": free}
        np.testing.assert_allclose(after, expected[boundary])
    factor = {"stop": 0, "reflect": -1}.get(boundary, 1)
    np.testing.assert_array_equal(new_speed[out], factor * speed[out])


@pytest.mark.parametrize(
    "reading",
    [
        {},
        {"counter": "equation", "epsilon": 0.1, "t_int": 10, "t_red": 4},
        {"counter": "equation_updated", "t_int": 10},
        {"consecutive": True, "remove": "counter"},
        {"t_int": 5, "t_red": 17, "unchanged": "epsilon", "lbest": "pbest"},
        {"t_red": None, "birth_radius": 0.1, "update": "particle"},
    ],
)
def test_insertions_and_removals_follow_the_counters(reading):
    method = ERPSO(3, **PAPER | reading)
    history = history_of(method, 400, rng=1)
    ring, pbest, counter, pending, expected = [0, 1, 2], {}, {}, {}, []
    for t in range(399):
        cost = dict(zip(history.ids[t], history.costs[t], strict=True))
        for particle in ring:
            if particle not in cost:  # removed at this step, so its last cost is not on record
                continue
            gain = pbest.get(particle, np.inf) - cost[particle]
            measure = {"prose": gain, "equation": abs(gain), "equation_updated": max(-gain, 0)}
            stagnant = measure[method.counter] < method.epsilon
            kept = 0 if method.consecutive and not stagnant else counter.get(particle, 0)
            counter[particle] = kept + stagnant
            pbest[particle] = min(pbest.get(particle, np.inf), cost[particle])
        events = {event.kind: event for event in history.events if event.step == t}
        gone = events["remove"].particle if "remove" in events else None
        trapped = [p for p in ring if counter.get(p, 0) > method.t_int]
        if "insert" in events:
            child, parent = events["insert"].particle, events["insert"].parent
            assert parent in (gone, *trapped[:1])
            ring.insert(ring.index(parent) + 1, child)
            counter = dict.fromkeys(ring, 0)
            pbest[child] = cost.get(child, np.inf)
            pending[t + (method.t_red or 1000)] = parent, history.best[t]
            if parent != gone and child != gone:
                where = dict(zip(history.ids[t], history.positions[t], strict=True))
                assert abs(where[child] - where[parent]).max() <= 10 * method.birth_radius
        else:
            assert not trapped
        parent, best = pending.get(t, (None, np.inf))
        tolerance = method.epsilon if method.unchanged == "epsilon" else 0
        if best - history.best[t] <= tolerance and len(ring) > 3:
            expected.append(t)
            assert gone == parent or parent not in ring or method.remove == "counter"
            ring.remove(gone)
        assert ring == list(history.ids[t])
    assert expected == [e.step for e in history.events if e.kind == "remove" and e.step < 399]
    assert len(history.events) > 3
    assert bool(expected) == bool(method.t_red)


def test_a_particle_born_away_is_far_from_its_parent_and_inside_the_box():
    history = history_of(ERPSO(3, t_int=1, t_red=None, birth="away"), 300)
    offsets = []
    for step, _, child, parent in history.events:
        where = dict(zip(history.ids[step], history.positions[step], strict=True))
        assert ((where[child] >= 0) & (where[child] <= 10)).all()
        offsets += list(where[child] - where[parent])
    assert np.abs(offsets).min() >= 2.5
    assert stats.kstest(np.mod(offsets, 10), stats.uniform(2.5, 5).cdf).pvalue > 0.001


def test_a_ring_that_never_expands_is_lbest():
    plain, idle = (history_of(m, 60) for m in (LBest(5, **PAPER), ERPSO(5, t_int=99, **PAPER)))
    np.testing.assert_array_equal(plain.positions, idle.positions)


def test_a_ring_that_reaches_everyone_is_gbest():
    everyone = history_of(GBest(7), 40).positions
    for neighbours in (3, None):
        np.testing.assert_array_equal(
            history_of(LBest(7, neighbours=neighbours), 40).positions, everyone
        )


def test_a_particle_that_ignores_itself_follows_a_neighbour():
    method = LBest(5, inertia=0, acceleration=(0, 1), rho="particle", include_self=False)
    history = history_of(method, 2)
    start, costs = history.positions[0], history.costs[0]
    for i, velocity in enumerate(history.velocities[1]):
        towards = start[min(i - 1, (i + 1) % 5, key=costs.__getitem__)] - start[i]
        assert velocity[0] / towards[0] == pytest.approx(velocity[1] / towards[1])


def test_the_ring_stops_growing_at_max_particles():
    assert history_of(ERPSO(3, t_int=0, t_red=None, max_particles=8), 60).sizes.max() == 8


def coasting_digits(space, **settings):
    """Velocities that never change, and the positions drawn from them."""
    method = GBest(100, discrete_acceleration=0, first_velocity="random", **settings)
    run = minimize(lambda x: 0, space, method=method, max_iter=41, history=True, rng=0)
    return np.array(run.history.velocities[1:]), np.array(run.history.positions[1:])


@pytest.mark.parametrize(
    ("m", "sigma", "numerator"), [(3, 0.4, "M-1"), (6, 0.1, "M"), (6, 0.05, "M-1")]
)
def test_digit_frequencies_match_equations_9_to_13(m, sigma, numerator):
    velocities, digits = coasting_digits(
        Integer(0, m - 1, size=10), sigma=sigma, numerator=numerator
    )
    probabilities = digit_probabilities(digit_centre(velocities, m, numerator), m, sigma)
    for part in (velocities < 0, velocities > 0):
        expected = probabilities[part].sum(axis=0)
        counts = np.bincount(digits[part].astype(int), minlength=m)
        assert (abs(counts - expected) < 4 * np.sqrt(expected) + 1).all()


def test_digit_probabilities_are_gaussian_areas():
    gaussian = stats.norm(0.9, 0.8 * 2)
    areas = [gaussian.cdf(0.5), gaussian.cdf(1.5) - gaussian.cdf(0.5), gaussian.sf(1.5)]
    np.testing.assert_allclose(digit_probabilities(0.9, 3, 0.8), areas)
    np.testing.assert_array_equal(digit_probabilities(0.9, 3, 0), [0, 1, 0])


def test_bits_follow_the_sigmoid():
    velocities, bits = coasting_digits(Binary(10))
    for low, high in pairwise(range(-4, 5, 2)):
        part = (low < velocities) & (velocities < high)
        assert bits[part].mean() == pytest.approx(expit(velocities[part]).mean(), abs=0.02)


@pytest.mark.parametrize("method", [GBest(), LBest(update="particle"), ERPSO()])
def test_the_chapters_rules_solve_a_mixed_problem(method):
    space = {"x": Real(-5, 5), "digits": Integer(2, 5, size=3), "bits": Binary(6)}

    def cost(p):
        return (p["x"] - 1) ** 2 + abs(p["digits"] - [2, 4, 5]).sum() + (~p["bits"]).sum()

    assert minimize(cost, space, method=method, max_evals=4000, rng=0).fun < 1e-3


@pytest.mark.parametrize(
    "problem",
    [
        *(make(3) for make in (problems.sphere, problems.rastrigin, problems.rosenbrock)),
        *(make(3) for make in (problems.ackley, problems.griewank, problems.onemax)),
        problems.shekel(),
        problems.goldberg(6),
        problems.ternary(6),
        problems.ternary(3, [0, 1, 2, 9, 4, 5, 6]),
    ],
    ids=lambda problem: problem.name,
)
def test_problems_have_their_stated_minimum(problem):
    low, high = problem.space.bounds.T
    points = np.random.default_rng(0).uniform(low, high, (3000, len(low)))
    points = points if problem.space.continuous else points.round()
    assert problem(problem.argmin) == pytest.approx(problem.minimum, abs=1e-12)
    assert problem(points).min() >= problem.minimum


def test_problems_equal_independent_formulas():
    x = np.array([0.3, -1.2, 2.0])
    assert problems.rosenbrock(3)(x) == pytest.approx(optimize.rosen(x))
    assert problems.goldberg(9)([0, 0, 0, 1, 0, 1, 1, 1, 1]) == pytest.approx(-(0.9 + 0.3 + 1))
    polished = optimize.minimize(F2, [8.02, 9.14], method="Nelder-Mead", tol=1e-12)
    assert F2.minimum == pytest.approx(polished.fun, abs=1e-9)
    assert round(F2.minimum, 2) == -12.12
