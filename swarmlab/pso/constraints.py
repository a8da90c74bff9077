"""scipy's constraint objects: how far a point violates them, and how to repair it."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint, nnls

from swarmlab._utils.checks import check_option
from swarmlab.pso.space import Space

_NEWTON_STEPS = 20
_OVERSHOOT = 0.01  # a repair aims this share of the violation inside an inequality


class _Rule(NamedTuple):
    """`lower <= function(x, *args) <= upper`. A linear rule sees a row of floats instead of x."""

    function: Callable[..., Any]
    args: tuple
    lower: np.ndarray
    upper: np.ndarray
    linear: bool


class _TimeIsUp(Exception):
    pass


def _rule(constraint: Any, space: Space) -> _Rule:
    function: Callable[..., Any]
    args = ()
    if np.any(getattr(constraint, "keep_feasible", False)):
        raise ValueError(
            "keep_feasible cannot be promised, since repair may fail. Leave it out, and let the "
            "objective return NaN where it must not run"
        )
    if isinstance(constraint, Mapping):
        check_option("a constraint's type", constraint.get("type"), ("eq", "ineq"))
        function, args = constraint["fun"], tuple(constraint.get("args", ()))
        limits = 0, (0 if constraint["type"] == "eq" else np.inf)
    elif isinstance(constraint, NonlinearConstraint):
        function, limits = constraint.fun, (constraint.lb, constraint.ub)
    elif isinstance(constraint, LinearConstraint):
        if constraint.A.shape[1] != space.n_dimensions:
            raise ValueError(
                f"a LinearConstraint has {constraint.A.shape[1]} columns "
                f"for {space.n_dimensions} dimensions"
            )
        function, limits = constraint.A.dot, (constraint.lb, constraint.ub)
    elif isinstance(constraint, Bounds):
        function, limits = np.asarray, (constraint.lb, constraint.ub)
    else:
        raise TypeError(
            "a constraint must be scipy's NonlinearConstraint, LinearConstraint or Bounds, "
            f"or a dict with 'type' and 'fun'; got {constraint!r}"
        )
    lower, upper = np.broadcast_arrays(*(np.ravel(limit).astype(float) for limit in limits))
    if not (lower <= upper).all():
        raise ValueError(f"a constraint has reversed bounds: {lower} is not below {upper}")
    linear = isinstance(constraint, LinearConstraint | Bounds)
    return _Rule(function, args, lower.copy(), upper.copy(), linear)


def shortest_step(normals: np.ndarray, needs: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The shortest step with `normals @ step >= needs` and its multipliers, if there is one.

    This is Lawson & Hanson's reduction to non-negative least squares.
    """
    scale = needs.max(initial=0)
    if scale == 0:
        return np.zeros(normals.shape[1]), np.zeros(len(needs))
    matrix = np.vstack([normals.T, np.maximum(needs / scale, -1e6)])
    goal = np.zeros(len(matrix))
    goal[-1] = 1
    weights = nnls(matrix, goal, maxiter=100 * len(needs))[0]
    residual = matrix @ weights - goal
    if not residual[-1] < -1e-10:
        return None
    return -scale * residual[:-1] / residual[-1], -scale * weights / residual[-1]


class Constraints:
    """A list of constraints on a space. An equality holds when it is within `tolerance`."""

    calls = 0  # the points at which the user's functions have been called

    def __init__(self, constraints: Any, space: Space, tolerance: float, repair: bool) -> None:
        listed = constraints if isinstance(constraints, list | tuple) else [constraints]
        self._rules = [_rule(constraint, space) for constraint in listed]
        self._space = space
        self._tolerance = tolerance
        self._reals = space.reals
        self._low, self._high = space.bounds[self._reals].T
        self._repairs = repair and len(self._reals) > 0
        # The bounds of all values in a row, known once the functions have been called.
        self._lower = self._upper = self._slack = np.empty(0)
        self._jacobian = np.empty((0, 0))

    @property
    def functions(self) -> list[Any]:
        """The user's functions and their arguments."""
        return [part for rule in self._rules for part in (rule.function, rule.args)]

    def _values(self, point: np.ndarray, deadline: float = math.inf) -> np.ndarray:
        """The values of all constraints, in one row."""
        if perf_counter() >= deadline:
            raise _TimeIsUp
        self.calls += not all(rule.linear for rule in self._rules)
        parts = []
        for rule in self._rules:
            x = point if rule.linear else self._space.decode(point[None])[0]
            part = np.array(rule.function(x, *rule.args))  # a copy: the function may reuse its own
            if part.dtype.kind not in "fiu":
                raise TypeError(f"a constraint must give numbers, got {part.tolist()!r}")
            parts.append(part.ravel())
        if not len(self._lower):
            self._spread_bounds([len(part) for part in parts])
        return np.concatenate(parts, dtype=float)

    def _spread_bounds(self, lengths: list[int]) -> None:
        bounds = []
        for rule, length in zip(self._rules, lengths, strict=True):
            if len(rule.lower) not in (1, length):
                raise ValueError(f"a constraint gave {length} values for {len(rule.lower)} bounds")
            bounds.append(np.broadcast_to([rule.lower, rule.upper], (2, length)))
        self._lower, self._upper = np.hstack(bounds)
        self._slack = self._tolerance * (self._lower == self._upper)

    def _excess(self, values: np.ndarray, leniency: float = 1.0) -> np.ndarray:
        """How far each value is outside its bounds."""
        slack = leniency * self._slack
        nearest = np.minimum(np.maximum(values, self._lower - slack), self._upper + slack)
        return abs(np.subtract(values, nearest, np.zeros(values.shape), where=values != nearest))

    def violations(self, points: np.ndarray) -> np.ndarray:
        """The summed violation of each point as it stands."""
        return np.array([self._excess(self._values(point)).sum() for point in points])

    def apply(self, point: np.ndarray, deadline: float) -> tuple[np.ndarray, float]:
        """The point, repaired as far as possible by the deadline, and its summed violation."""
        point, values = point.copy(), self._values(point)
        if self._repairs:
            with suppress(_TimeIsUp):
                self._repair(point, values, deadline)
        return point, self._excess(values).sum()

    def _linearise(self, point: np.ndarray, values: np.ndarray, deadline: float) -> None:
        """Take the Jacobian by finite differences, per width of the box, stepping inwards."""
        shares = np.where(2 * point[self._reals] < self._low + self._high, 1e-7, -1e-7)
        nudged = np.tile(point, (len(shares), 1))
        nudged[np.arange(len(shares)), self._reals] += shares * (self._high - self._low)
        slopes = np.array([self._values(x, deadline) - values for x in nudged]).T / shares
        self._jacobian = np.nan_to_num(slopes, posinf=0, neginf=0)

    def _newton_step(self, point: np.ndarray, values: np.ndarray) -> np.ndarray | None:
        """The real variables' nearest values, in the box, that meet the linearised constraints."""
        needs = np.concatenate([self._lower - values, values - self._upper])
        half_band = np.tile(self._upper - self._lower, 2) / 2
        needs += np.minimum(_OVERSHOOT * np.maximum(needs, 0), half_band)
        needs -= np.tile(self._slack, 2) / 1000
        normals = np.concatenate([self._jacobian, -self._jacobian])
        lengths = np.sqrt((normals**2).sum(axis=1))
        useful = (needs > -np.inf) & (lengths > 0)
        normals, needs = normals[useful] / lengths[useful, None], needs[useful] / lengths[useful]

        start, width = point[self._reals], self._high - self._low
        walled = np.zeros(len(start), bool)
        while needs.max(initial=0) > 0 and (solution := shortest_step(normals, needs)):
            wanted = start + width * solution[0]
            allowed = np.minimum(np.maximum(wanted, self._low), self._high)
            crossed = np.flatnonzero((allowed != wanted) & ~walled)
            if not len(crossed):
                return allowed
            walled[crossed] = True  # a wall joins the constraints once it is in the way
            inwards = np.sign(allowed - wanted)[crossed]
            walls = np.zeros((len(crossed), len(start)))
            walls[np.arange(len(crossed)), crossed] = inwards
            normals = np.concatenate([normals, walls])
            needs = np.concatenate([needs, inwards * ((allowed - start) / width)[crossed]])
        return None

    def _repair(self, point: np.ndarray, values: np.ndarray, deadline: float) -> None:
        """Newton's method, in place. The Jacobian is kept between points while it serves."""
        error = self._excess(values, leniency=0.01).sum()
        stale = not self._jacobian.size
        for _ in range(_NEWTON_STEPS):
            if error == 0 or not np.isfinite(values).all():
                break
            fresh, stale = stale, True
            if fresh:
                self._linearise(point, values, deadline)
            reals = self._newton_step(point, values)
            shares = () if reals is None else (1, 0.3, 0.1) if fresh else (1,)
            for share in shares:
                moved = point.copy()
                moved[self._reals] = reals + (1 - share) * (point[self._reals] - reals)
                new_values = self._values(moved, deadline)
                new_error = self._excess(new_values, leniency=0.01).sum()
                if new_error < error:
                    stale = new_error > error / 4
                    point[:], values[:], error = moved, new_values, new_error
                    break
            else:
                if fresh:
                    break
