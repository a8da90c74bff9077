"""Test problems, each with a jitted objective, its space and its known minimum.

Examples
--------
>>> from swarmlab.pso import minimize
>>> problem = rastrigin(2)
>>> result = minimize(problem.objective, problem.space, args=problem.args, rng=0)
>>> result.fun - problem.minimum < 1e-6
True
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic, overload
from numpy.typing import ArrayLike

from swarmlab._utils.checks import check_whole
from swarmlab._utils.jit import kernel
from swarmlab.pso.space import Binary, Integer, Real, Space
from swarmlab.resources import DATA

# α, β and γ of Miyagawa & Saito's equation 7, one row for each foxhole.
FOXHOLES = np.loadtxt(DATA / "shekel.csv", delimiter=",", skiprows=1)
_ALPHA, _BETA, _GAMMA = FOXHOLES.T.copy()
GOLDBERG_SCORES = (0.9, 0.6, 0.3, 1.0)
TERNARY_STAND_IN = (0.9, 0.75, 0.6, 0.45, 0.3, 0.15, 1.0)

_objective = kernel(error_model="numpy")


@dataclass(frozen=True, eq=False)
class Problem:
    """`objective(x, *args)` is lowest over `space` at `argmin`, where it is `minimum`.

    Calling a problem evaluates it at every point along the last axis of an array.
    """

    name: str
    objective: Any
    space: Space
    minimum: float
    argmin: np.ndarray
    args: tuple = ()

    def __call__(self, points: ArrayLike) -> np.ndarray:
        points = np.ascontiguousarray(points, self.space.dtype)
        if points.shape[-1] != self.space.n_dimensions:
            raise ValueError(f"{self.name} takes points of {self.space.n_dimensions} dimensions")
        values = [self.objective(x, *self.args) for x in points.reshape(-1, points.shape[-1])]
        return np.reshape(values, points.shape[:-1])[()]


@_objective
def _sphere(x: np.ndarray) -> float:
    total = 0.0
    for value in x:
        total += value * value
    return total


def _room_for_depths() -> np.ndarray:
    return np.empty(len(_GAMMA))


@overload(_room_for_depths, inline="always")
def _room_on_the_stack() -> Any:
    """In a kernel, an allocation would take as long as the rest of f2."""

    def allocate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(values[0].type, len(_GAMMA))

    like: Any = intrinsic(lambda typing, value: (types.CPointer(value)(value), allocate))
    return lambda: carray(like(0.0), len(_GAMMA))


@_objective
def _shekel(x: np.ndarray) -> float:
    # The divisions take most of a trial's time. Apart from the sum, they are vectorised.
    depths = _room_for_depths()
    for hole in range(len(_GAMMA)):
        across = x[0] - _ALPHA[hole]
        up = x[1] - _BETA[hole]
        depths[hole] = 1 / (across * across + up * up + _GAMMA[hole])
    total = 0.0
    for hole in range(len(_GAMMA)):
        total -= depths[hole]
    return total


@_objective
def _rastrigin(x: np.ndarray) -> float:
    total = 0.0
    for value in x:
        total += value * value + 10 * (1 - math.cos(2 * math.pi * value))
    return total


@_objective
def _rosenbrock(x: np.ndarray) -> float:
    total = 0.0
    for index in range(len(x) - 1):
        total += 100 * (x[index + 1] - x[index] ** 2) ** 2 + (1 - x[index]) ** 2
    return total


@_objective
def _ackley(x: np.ndarray) -> float:
    ripples = 0.0
    for value in x:
        ripples += math.cos(2 * math.pi * value)
    funnel = math.exp(-0.2 * math.sqrt(_sphere(x) / len(x)))
    return 20 * (1 - funnel) + (math.e - math.exp(ripples / len(x)))


@_objective
def _griewank(x: np.ndarray) -> float:
    product = 1.0
    for index in range(len(x)):
        product *= math.cos(x[index] / math.sqrt(index + 1))
    return _sphere(x) / 4000 + (1 - product)


@_objective
def _onemax(x: np.ndarray) -> float:
    total = 0.0
    for bit in x:
        total -= bit
    return total


@_objective
def _triples(x: np.ndarray, scores: np.ndarray) -> float:
    total = 0.0
    for start in range(0, len(x), 3):
        total -= scores[int(x[start]) + int(x[start + 1]) + int(x[start + 2])]
    return total


def _box(name: str, objective: Callable, n: int, radius: float, best: float = 0.0) -> Problem:
    space = Space(Real(-radius, radius, size=n))
    return Problem(name, objective, space, 0.0, np.full(space.n_dimensions, best))


def sphere(n_dimensions: int = 2) -> Problem:
    """The sum of squares on [−50, 50]. In two dimensions it is Miyagawa & Saito's f₁."""
    return _box("sphere", _sphere, n_dimensions, 50)


def shekel() -> Problem:
    """Miyagawa & Saito's f₂: thirty foxholes on [0, 10]², of which one is much the deepest."""
    argmin = np.array([8.0240653, 9.1465340])
    return Problem("Shekel", _shekel, Space(Real(0, 10, size=2)), _shekel(argmin), argmin)


def rastrigin(n_dimensions: int = 2) -> Problem:
    """A bowl with a local minimum near every whole point of [−5.12, 5.12]."""
    return _box("Rastrigin", _rastrigin, n_dimensions, 5.12)


def rosenbrock(n_dimensions: int = 2) -> Problem:
    """A narrow curved valley on [−5, 5]."""
    return _box("Rosenbrock", _rosenbrock, check_whole("n_dimensions", n_dimensions, 2), 5, 1.0)


def ackley(n_dimensions: int = 2) -> Problem:
    """A rippled plain on [−32.768, 32.768], with one funnel."""
    return _box("Ackley", _ackley, n_dimensions, 32.768)


def griewank(n_dimensions: int = 2) -> Problem:
    """A wide bowl on [−600, 600], with fine ripples."""
    return _box("Griewank", _griewank, n_dimensions, 600)


def onemax(n_bits: int = 100) -> Problem:
    """Minus the number of ones."""
    return Problem("OneMax", _onemax, Space(Binary(n_bits)), -float(n_bits), np.ones(n_bits, bool))


def _by_triples(name: str, space: Space, scores: Sequence[float]) -> Problem:
    highest = int(space.bounds[0, 1])
    table = np.array(scores, float)
    if space.n_dimensions % 3:
        raise ValueError(f"{name} needs a multiple of 3 variables, got {space.n_dimensions}")
    if table.shape != (3 * highest + 1,):
        raise ValueError(f"{name} needs one score for each sum from 0 to {3 * highest}")
    triple = np.clip(table.argmax() - highest * np.arange(3), 0, highest)
    argmin = np.tile(triple, space.n_dimensions // 3).astype(space.dtype)
    return Problem(name, _triples, space, _triples(argmin, table), argmin, (table,))


def goldberg(n_bits: int = 30, scores: Sequence[float] = GOLDBERG_SCORES) -> Problem:
    """Goldberg's deceptive order-three problem: minus the summed `scores[ones in a triple]`."""
    return _by_triples("Goldberg's order three", Space(Binary(n_bits)), scores)


def ternary(n_digits: int = 30, scores: Sequence[float] = TERNARY_STAND_IN) -> Problem:
    """Minus the summed `scores[sum of a triple]` of ternary digits.

    This is the form of the Sastry-Veeramachaneni-Osadciw function. The default scores are a
    stand-in, deceptive like Goldberg's: they are not the chapter's.
    """
    name = "ternary (stand-in)" if tuple(scores) == TERNARY_STAND_IN else "ternary"
    return _by_triples(name, Space(Integer(0, 2, size=n_digits)), scores)
