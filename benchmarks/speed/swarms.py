"""Swarms beside pygmo: the same method, sizes and numpy objective."""

from collections.abc import Iterator

import numpy as np
import pygmo

from benchmarks.harness import Case
from swarmlab.pso import GBest, LBest, Swarm, minimize, problems

ALPHA, BETA, GAMMA = problems.FOXHOLES.T.copy()
# Inertia-weight PSO, with a draw for each dimension, a velocity limit and a stop at the walls.
INERTIA, ACCELERATION, V_MAX = 0.7298, 1.49618, 0.5


def shekel(x):
    return -(1 / ((x[:, :1] - ALPHA) ** 2 + (x[:, 1:] - BETA) ** 2 + GAMMA)).sum(axis=1)


def rastrigin(x):
    return (x * x + 10 * (1 - np.cos(2 * np.pi * x))).sum(axis=1)


def sphere(x):
    return np.einsum("ij,ij->i", x, x)


class BatchProblem:
    def __init__(self, objective, bounds):
        self.objective, self.bounds = objective, bounds

    def batch_fitness(self, flat):
        return self.objective(flat.reshape(-1, len(self.bounds)))

    def fitness(self, x):
        return self.objective(x[None])

    def get_bounds(self):
        return tuple(self.bounds.T)


def with_pygmo(objective, bounds, size, steps, ring, seed):
    algorithm = pygmo.pso_gen(
        gen=steps - 1,
        omega=INERTIA,
        eta1=ACCELERATION,
        eta2=ACCELERATION,
        max_vel=V_MAX,
        variant=1,
        neighb_type=2 if ring else 1,
        neighb_param=2,
        seed=seed,
    )
    evaluator = pygmo.bfe(pygmo.member_bfe())
    algorithm.set_bfe(evaluator)
    population = pygmo.population(BatchProblem(objective, bounds), size, b=evaluator, seed=seed)
    return pygmo.algorithm(algorithm).evolve(population).champion_f[0]


def case(objective, problem, size, steps, ring, seed, *, jitted=False):
    bounds = problem.space.bounds
    method = (LBest if ring else GBest)(
        size, INERTIA, ACCELERATION, boundary="stop", first_velocity="random", v_max=V_MAX
    )
    options = {"method": method, "max_iter": steps, "rng": seed, "progress": False}
    # The cosine's time depends on its argument, so the objective is timed on a real run's points.
    swarm = Swarm(bounds, method=method, max_iter=steps, rng=seed)
    visited = []
    for step in range(0 if jitted else steps):
        points = swarm.ask()
        swarm.tell(objective(points))
        visited.append(points if step % (1 + points.size // 1000) == 0 else visited[-1])

    def ours():
        f = problem.objective if jitted else objective
        return minimize(f, problem.space, batch=not jitted, **options).fun

    def objective_alone():
        for points in visited:
            objective(points)

    return Case(
        "Swarm, jitted objective" if jitted else "Swarm, time outside a Python objective",
        f"{problem.name} {len(bounds)}-D, {size:,} x {steps:,}, {'ring' if ring else 'gbest'}",
        ours,
        {"pygmo": lambda: with_pygmo(objective, bounds, size, steps, ring, seed)},
        quality=lambda cost: f"cost {cost:.4g}",
        shared=None if jitted else objective_alone,
    )


def cases(seed, data) -> Iterator[Case]:
    yield case(sphere, problems.sphere(2), 10, 50, False, seed)
    yield case(shekel, problems.shekel(), 9, 750, True, seed)
    yield case(rastrigin, problems.rastrigin(30), 50, 1000, False, seed)
    yield case(sphere, problems.sphere(100), 1000, 200, False, seed)
    yield case(shekel, problems.shekel(), 9, 750, True, seed, jitted=True)
    yield case(shekel, problems.shekel(), 9, 7500, True, seed, jitted=True)
