"""Sequential quadratic programming by ask and tell, on finite differences that all get counted.

A swarm is slow to follow active constraints, and almost never meets an equality. Where one call
gives the value and the constraints, the default method therefore takes turns with this local one.

References
----------
J. Nocedal and S. J. Wright, "Numerical Optimization", 2nd edition, 2006, chapter 18.
C. L. Lawson and R. J. Hanson, "Solving Least Squares Problems", 1974, chapter 23.
"""

from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from swarmlab._utils.threads import one_thread
from swarmlab.pso.adaptive.parameters import (
    DIFFERENCE,
    FEW_WORKERS,
    FIRST_STEP,
    LEAST_LOCAL_SHARE,
    LOCAL_SHARE,
    MARGIN,
    MOST_BACKTRACKS,
    MOST_VARIABLES,
    SHORTEST_STEP,
    USUAL_STEPS,
)
from swarmlab.pso.constraints import shortest_step
from swarmlab.pso.protocol import Results, Task


def _neighbours(x: np.ndarray) -> np.ndarray:
    """The points of a finite difference along each axis, towards the middle of the box."""
    return x + np.diag(np.where(x < 0.5, DIFFERENCE, -DIFFERENCE))


def damped_bfgs(hessian: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """Procedure 18.2: the gradient's change is blended so that the matrix stays positive."""
    expected = hessian @ step
    curvature, found = step @ expected, step @ change
    if found < 0.2 * curvature:
        theta = 0.8 * curvature / (curvature - found)
        change = theta * change + (1 - theta) * expected
    return (
        hessian
        - np.outer(expected, expected) / curvature
        + np.outer(change, change) / (step @ change)
    )


def quadratic_step(
    hessian: np.ndarray, gradient: np.ndarray, normals: np.ndarray, needs: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The minimum of the quadratic with `normals @ step >= needs`, and its multipliers, if any."""
    factor = np.linalg.cholesky(hessian)
    shift = solve_triangular(factor, gradient, lower=True)
    rows = solve_triangular(factor, normals.T, lower=True).T
    lengths = np.linalg.norm(rows, axis=1)
    solution = shortest_step(rows / lengths[:, None], (needs + rows @ shift) / lengths)
    if solution is None:
        return None
    step = solve_triangular(factor.T, solution[0] - shift)
    multipliers = solution[1] / lengths
    active = multipliers > 0  # the change of variables costs digits, which this wins back
    if active.any():
        step += np.linalg.lstsq(normals[active], (needs - normals @ step)[active])[0]
    return step, multipliers


class LocalSearch:
    """One descent from `x` in the unit box. `values` are the cost and the constraints there.

    An equality is written as `abs(h) - tolerance`, and shows itself when its slope reverses. It
    is then marked as `folded`, and no step aims much deeper into it than `depths`, the deepest
    that it has been seen. So it is followed, and not leapt over. Descents share both arrays.
    """

    def __init__(
        self, x: np.ndarray, values: np.ndarray, depths: np.ndarray, folded: np.ndarray, eager: bool
    ) -> None:
        self.x, self.values, self.depths, self.folded = x, values, depths, folded
        self.finished = self.converged = False
        self._eager = eager  # whether a step's slopes are asked for before it is known to be good
        self._direction: Any = None  # None while the slopes are wanted
        self._last: Any = None  # the step taken, and the slopes and multipliers before it
        self._hessian: Any = None
        self._weights = np.zeros(len(depths))
        self._steps_left = 100 + 5 * len(x)
        self._backtracks = self._stalls = self._resets = 0

    def ask(self) -> np.ndarray:
        if self._direction is None:
            return _neighbours(self.x)
        trial = np.clip(self.x + self._length * self._direction, 0, 1)
        return np.vstack([trial, _neighbours(trial)]) if self._eager else trial[None]

    def tell(self, values: np.ndarray) -> None:
        if self._direction is not None:
            self._judge(self.ask()[0], values[0])
            values = values[1:]
        if self._direction is None and len(values) and not self.finished:
            self._steps_left -= 1
            self.finished = not (self._steps_left and np.isfinite(values).all())
            if not self.finished:
                self._slopes = (values - self.values).T / (_neighbours(self.x).diagonal() - self.x)
                self._learn_curvature()
                self._aim()

    def _learn_curvature(self) -> None:
        if self._last is None:
            size = np.linalg.norm(self._slopes[0]) or 1.0
            self._hessian = np.eye(len(self.x)) * size / FIRST_STEP
            return
        step, before, multipliers = self._last
        mirrored = (before * self._slopes).sum(axis=1) < 0  # as `abs(h)` is where h changes sign
        mirrored[0] = False
        self.folded |= mirrored[1:]
        change = np.where(mirrored[:, None], -self._slopes, self._slopes) - before
        change = np.append(1, multipliers) @ change
        # Less curvature than expected along the step suggests less in other directions too.
        scale = np.clip(step @ change / (step @ self._hessian @ step), 0.5, 1)
        self._hessian = damped_bfgs(scale * self._hessian, step, change)

    def _aim(self) -> None:
        """Choose the direction, and the weights of the violations in the merit (section 18.3)."""
        gradient, jacobian, limits = self._slopes[0], self._slopes[1:], self.values[1:]
        sizes = np.linalg.norm(jacobian, axis=1)
        live, walls = sizes > 0, np.eye(len(self.x))
        folded = live & self.folded
        normals = np.vstack([-jacobian[live], jacobian[folded], walls, -walls])
        floors = -np.maximum(4 * self.depths, 1e-7 * sizes) - limits
        wanted = limits + MARGIN * sizes
        for share in 1, 0.5, 0.1, 0.01, 0:  # of the violations, if they cannot all be undone
            ceilings = np.minimum(wanted, share * wanted)
            needs = np.concatenate([ceilings[live], floors[folded], -self.x, self.x - 1])
            try:
                solution = quadratic_step(self._hessian, gradient, normals, needs)
            except (ValueError, RuntimeError):  # rounding has spoilt the Hessian
                break
            if solution is not None:
                self._direction, both = solution
                self._multipliers = np.zeros(len(limits))
                self._multipliers[live] = both[: live.sum()]
                self._multipliers[folded] -= both[live.sum() : live.sum() + folded.sum()]
                needed = 1.1 * abs(self._multipliers)
                self._weights = np.maximum(needed, (self._weights + needed) / 2)
                linear = self.values + self._slopes @ self._direction
                self._gain = self._merit(self.values) - self._merit(linear)
                self._length, self._backtracks = 1.0, 0
                if abs(self._direction).max() < SHORTEST_STEP and not (share and limits.max() > 0):
                    self._finish()
                return
        self._reset()

    def _merit(self, values: np.ndarray) -> float:
        return values[0] + self._weights @ np.maximum(values[1:], 0)

    def _judge(self, x: np.ndarray, values: np.ndarray) -> None:
        """Take the step if it gains a tenth of what was predicted, and else shorten it."""
        usable = np.isfinite(values).all()
        gained = self._merit(self.values) - self._merit(values) if usable else -np.inf
        predicted, rounding = self._length * self._gain, 1e-14 * abs(self.values[0])
        if gained >= 0.1 * max(predicted, 0) - rounding and (x != self.x).any():
            self._last = x - self.x, self._slopes, self._multipliers
            self.x, self.values, self._direction = x, values, None
            self._stalls = self._stalls + 1 if gained <= 1e-11 * abs(values[0]) else 0
            if self._stalls >= (2 if values[1:].max() <= 0 else 5):
                self._finish()
        elif self._backtracks < MOST_BACKTRACKS and predicted > 0:
            self._backtracks += 1
            self._length *= np.clip(predicted / (2 * (predicted - gained)), 0.1, 0.5)
        else:
            self._reset()

    def _reset(self) -> None:
        """Forget the curvature and try again, unless that has been tried."""
        if self._last is None or self._resets == 2:
            self._finish()
            return
        self._last, self._resets = None, self._resets + 1
        self._learn_curvature()
        self._aim()

    def _finish(self) -> None:
        self.finished, self.converged = True, bool(self.values[1:].max() <= 0)


class Refined:
    """A swarm that takes turns with local searches over the real variables.

    They start in turn from the best point of its latest step and from a random point. With workers
    to spare, several run side by side.
    """

    def __init__(self, swarm: Any, task: Task) -> None:
        self._swarm, self._task, self._reals = swarm, task, task.space.reals
        self._lower = task.lower[self._reals]
        self._width = task.upper[self._reals] - self._lower
        self._depths = np.zeros(task.n_constraints)
        self._folded = np.zeros(task.n_constraints, bool)
        per_step = len(self._reals) + 1
        self._eager = task.n_workers >= max(per_step, FEW_WORKERS + 1)
        most = min(task.n_workers, task.max_evals // USUAL_STEPS) // per_step
        self._at_once = max(most, 1) if self._eager else 1
        # Each with the position that it began at, for the variables that it keeps.
        self._descents: list[tuple[LocalSearch, np.ndarray]] = []
        self._sampling = False  # whether the next points are random ones, to start from
        self._particles: Any = None
        self._starts = self._by_swarm = self._by_local = 0
        self._share = LOCAL_SHARE

    @staticmethod
    def suits(task: Task) -> bool:
        """Not with noise, nor if the budget would give many workers only a few rounds."""
        if task.noisy or not task.n_constraints:
            return False
        affordable = 0 < len(task.space.reals) <= min(MOST_VARIABLES, task.max_evals // 8)
        hurried = FEW_WORKERS < task.n_workers > task.max_evals / USUAL_STEPS
        return affordable and not hurried

    def _positions(self, points: np.ndarray, origin: np.ndarray) -> np.ndarray:
        positions = np.tile(origin, (len(points), 1))
        positions[:, self._reals] = self._lower + self._width * points
        return positions

    def ask(self) -> np.ndarray:
        if self._descents:
            return np.vstack([self._positions(d.ask(), origin) for d, origin in self._descents])
        if self._sampling:
            points = self._task.rng.random((self._at_once, len(self._reals)))
            return self._positions(points, self._task.best_position)
        return self._swarm.ask()

    def tell(self, results: Results) -> None:
        values = np.column_stack([results.costs, results.constraints])
        usable = np.isfinite(values).all(axis=1)
        np.maximum(self._depths, -values[usable, 1:].min(axis=0, initial=0), out=self._depths)
        self._particles = None
        if self._descents or self._sampling:
            self._by_local += len(values)
        if self._descents:
            self._descend(values)
            return
        if not self._sampling:
            self._by_swarm += len(values)
            self._swarm.tell(results)
            self._particles = self._swarm.particles()
            if self._by_local > self._share * (self._by_local + self._by_swarm):
                return
            self._starts += 1
            if self._starts % 2 == 0:
                self._sampling = True
                return
        self._sampling = False
        order = np.lexsort([results.costs, results.violations])
        for row in order[usable[order]][: self._at_once]:
            x = np.clip((results.positions[row, self._reals] - self._lower) / self._width, 0, 1)
            descent = LocalSearch(x, values[row], self._depths, self._folded, self._eager)
            self._descents.append((descent, results.positions[row]))

    def _descend(self, values: np.ndarray) -> None:
        for descent, _ in self._descents:
            own, values = np.split(values, [len(descent.ask())])
            with one_thread(), np.errstate(all="ignore"):
                descent.tell(own)
            if descent.finished:
                lower = max(LOCAL_SHARE * self._share, LEAST_LOCAL_SHARE)
                self._share = LOCAL_SHARE if descent.converged else lower
        self._descents = [pair for pair in self._descents if not pair[0].finished]

    def particles(self) -> Any:
        return self._particles
