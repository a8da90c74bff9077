"""A run in progress: it stands between a method and whatever evaluates the points."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from swarmlab._utils.checks import check_number, check_whole
from swarmlab.pso import ledger as accounts
from swarmlab.pso.adaptive.method import Adaptive
from swarmlab.pso.classic.methods import GBest
from swarmlab.pso.constraints import Constraints
from swarmlab.pso.endings import Enumeration, Reevaluation, reserve_for_noise
from swarmlab.pso.history import History
from swarmlab.pso.ledger import FINISHED, IDLE, MOST_IDLE_STEPS, RUNNING, Ledger, with_room
from swarmlab.pso.outcomes import Result, violation
from swarmlab.pso.protocol import CompiledSearch, Method, Particles, Results, Task
from swarmlab.pso.space import NEVER, Space

_MESSAGES = {
    RUNNING: "The swarm is still running.",
    accounts.MAX_EVALS: "Used all the evaluations allowed.",
    accounts.MAX_ITER: "Made all the steps allowed.",
    accounts.TARGET: "Reached the target.",
    accounts.EXHAUSTED: "Evaluated every point: the space is exhausted.",
    IDLE: f"Found no new point to evaluate in {MOST_IDLE_STEPS} steps.",
    accounts.MAX_TIME: "Used all the time allowed.",
    accounts.CALLBACK: "Stopped by the callback.",
    accounts.INTERRUPTED: "Interrupted; this is the best point so far.",
    accounts.FAILED: "Stopped by an exception; this is the best point so far.",
    FINISHED: "The method has no more points to propose.",
}
_CUT_SHORT = accounts.CALLBACK, accounts.INTERRUPTED, accounts.FAILED
_MOST_ENUMERATED = 2**20
_MOST_EMPTY_BATCHES = 10**6
_RESTART_POINTS = 10


class Engine:
    """Each batch goes: `propose`, `check` the constraints, `note` the outcomes, `absorb` them.

    The parameters are those of `minimize`. Points are numbered from 0 within the open batch.
    """

    def __init__(
        self,
        space: Any,
        *,
        method: Method | None = None,
        x0: Any = None,
        constraints: Any = (),
        n_constraints: int = 0,
        equality_tolerance: float = 1e-6,
        repair: bool = True,
        max_evals: int | None = None,
        max_iter: int | None = None,
        target: float | None = None,
        noisy: bool = False,
        remember: bool = True,
        history: bool = False,
        n_workers: int = 1,
        seed: int,
    ) -> None:
        self.space = space = space if isinstance(space, Space) else Space(space)
        self.method: Any = Adaptive() if method is None else method
        if not callable(self.method) or (
            isinstance(method, type) and issubclass(method, GBest | Adaptive)
        ):
            raise TypeError(
                "method must be settings such as GBest() or ERPSO(), or a class of your own; "
                f"got {method!r}"
            )
        if max_evals is None and max_iter is None:
            max_evals = min(2000 * space.n_dimensions, 200_000)
        self.max_evals = None if max_evals is None else check_whole("max_evals", max_evals)
        self.max_iter = None if max_iter is None else check_whole("max_iter", max_iter)
        self.target = math.nan if target is None else check_number("target", target)
        self.constraints = None
        if constraints:
            check_number("equality_tolerance", equality_tolerance, least=0)
            self.constraints = Constraints(constraints, space, equality_tolerance, repair)
        self.history = History(space, self.method) if history else None
        self.failures: list[str] = []

        axes = space.axes
        if not space.continuous and getattr(self.method, "even_integers", False):
            axes = space.even_axes
        reserve = reserve_for_noise(self.max_evals) if noisy and self.max_evals else 0
        ledger = accounts.open_ledger(
            axes,
            max_evals=(self.max_evals or NEVER) - reserve,
            max_iter=self.max_iter or NEVER,
            target=self.target,
            n_points=(space.n_points or 0) if remember and not noisy else 0,
            plain=space.plain,
        )
        n_constraints = check_whole("n_constraints", n_constraints, least=0)
        no_guesses = np.empty((0, len(axes)))
        workers = check_whole("n_workers", n_workers)
        self.task = Task(space, ledger, seed, no_guesses, bool(noisy), n_constraints, workers)
        self._guessed = no_guesses if x0 is None else space.encode_all(x0)
        self._known: Results | None = None  # the results of the first guesses, on a restart
        self._asked = 0  # rows of the open batch that the search is waiting for
        self._checked = 0
        self._constraint_values = np.empty((0, n_constraints))  # for each point of the batch
        self._best_constraints = np.full(n_constraints, np.nan)
        self._search_ended = RUNNING  # and why, once a noisy run has begun to re-evaluate
        self._start()

    @property
    def ledger(self) -> Ledger:
        return self.task.ledger

    @property
    def status(self) -> int:
        return self.task.ledger.run["status"][0]

    @property
    def count(self) -> int:
        """The number of points in the open batch, or 0."""
        return self.task.ledger.run["count"].item()

    @property
    def guessing(self) -> bool:
        """Whether first guesses have yet to be proposed."""
        return len(self._guessed) > 0

    def _start(self) -> None:
        if self.guessing:
            self.task = replace(self.task, guesses=self.task.positions_of(self._guessed))
        self.search: Any = self.method(self.task)
        if not (hasattr(self.search, "ask") and hasattr(self.search, "tell")):
            raise TypeError(f"a method must give an object with ask and tell, got {self.search!r}")
        if isinstance(self.search, CompiledSearch):
            self.task.ledger = with_room(self.ledger, len(self.search.state.positions))

    def restart(self, points: np.ndarray, rows: np.ndarray, excesses: np.ndarray) -> None:
        """Start the method again from the best of these points, whose outcomes are in `rows`."""
        usable = np.flatnonzero((rows[:, 0] < np.inf) & (excesses < np.inf))
        usable = usable[np.lexsort([rows[usable, 0], excesses[usable]])][: 10 * _RESTART_POINTS]
        firsts = np.sort(np.unique(points[usable], axis=0, return_index=True)[1])
        best = usable[firsts][:_RESTART_POINTS]
        self._guessed = points[best]
        positions = self.task.positions_of(self._guessed)
        self._known = Results(positions, rows[best, 0], excesses[best], rows[best, 1:])
        self.task = replace(self.task, guesses=positions, seed=self.task.seed ^ len(points))
        self._asked = 0
        self._start()

    def recall(self, points: np.ndarray, rows: np.ndarray, steps: int) -> None:
        """Take on what an earlier run evaluated in so many steps, and restart from there."""
        excesses = violation(rows[:, 1:])
        if self.constraints:
            excesses += self.constraints.violations(points)
        run = self.ledger.run
        max_evals, run["max_evals"] = self.task.max_evals, NEVER
        for start in range(0, len(points), 1024):
            part = slice(start, start + 1024)
            self._admit(self.task.positions_of(points[part]), 0)
            new = start + self.ledger.rows[: self.count]
            self.ledger.points[: len(new)] = points[new]
            self.note(slice(len(new)), rows[new])
            self.ledger.excesses[: len(new)] = excesses[new]
            self._record(complete=True)
        run[["max_evals", "evaluations", "steps"]] = max_evals, len(points), steps
        if self.status == RUNNING and len(points) >= max_evals:
            run["status"] = accounts.MAX_EVALS
        elif self.status == RUNNING and steps >= self.task.max_iter:
            run["status"] = accounts.MAX_ITER
        self.restart(points, rows, excesses)

    def _goes_on(self) -> bool:
        """Whether there is a search to ask, which may be one of `endings`."""
        task, run, status = self.task, self.ledger.run, self.status
        if status == RUNNING:
            return True
        if status == IDLE and getattr(self.search, "exhaustive", False):
            if not 0 < run["n_points"][0] <= _MOST_ENUMERATED:
                return False
            if not isinstance(self.search, Enumeration):
                self.search = Enumeration(task)
            run[["status", "idle_steps"]] = RUNNING, 0
            return True
        if not task.noisy or self._search_ended or status in _CUT_SHORT:
            return False
        spent = int(task.run.evaluations)
        budget = min(max(reserve_for_noise(spent), 2), (self.max_evals or NEVER) - spent)
        if status == accounts.MAX_EVALS:
            budget = (self.max_evals or 0) - spent
        if budget <= 0 or task.run.best_cost == np.inf:
            return False
        self._search_ended, self._guessed, self._known = status, self._guessed[:0], None
        self.search = Reevaluation(self._candidates(), budget)
        run[["status", "max_evals", "target"]] = RUNNING, spent + budget, math.nan
        return True

    def _candidates(self) -> np.ndarray:
        """What the method recommends, the luckiest point, and the best of the last batch."""
        ledger, size = self.ledger, self.task.run.length
        latest = ledger.positions[np.lexsort([ledger.costs[:size], ledger.violations[:size]])]
        advised: Any = (
            np.atleast_2d(self.search.recommend()) if hasattr(self.search, "recommend") else []
        )
        trusted = 0 if self.constraints or self.task.n_constraints else 1  # else maybe infeasible
        others = np.clip([*advised, *latest], self.task.lower, self.task.upper)
        return np.insert(others, min(trusted, len(advised)), ledger.best_position, axis=0)

    def _ask(self) -> np.ndarray:
        if isinstance(self.search, CompiledSearch):
            return self.search.ask()
        positions = np.array(self.search.ask(), float)
        if not positions.size:
            return positions.reshape(0, self.space.n_dimensions)
        if positions.ndim != 2 or positions.shape[1] != self.space.n_dimensions:
            raise ValueError(
                f"a method's ask must give rows of {self.space.n_dimensions} coordinates, "
                f"got shape {positions.shape}"
            )
        if np.isnan(positions).any():
            raise ValueError("a method's ask gave NaN for a coordinate")
        return np.ascontiguousarray(positions.clip(self.task.lower, self.task.upper))

    def _admit(self, positions: np.ndarray, known: int) -> None:
        self.task.ledger = ledger = with_room(self.task.ledger, len(positions))
        self._checked = 0
        count = accounts.admit(ledger, positions, known)
        if self.task.n_constraints:
            self._constraint_values = np.full((count, self.task.n_constraints), np.nan)
        ledger.excesses[:count] = 0

    def adopt(
        self, positions: np.ndarray, points: np.ndarray, excesses: np.ndarray, awaited: bool
    ) -> None:
        """Open a batch that was proposed before this engine was made, and maybe checked.

        The search is told of it only if it is `awaited`.
        """
        self._admit(positions, 0)
        self.ledger.points[: len(points)] = points
        self.ledger.excesses[: len(excesses)] = excesses
        self._checked, self._asked = len(excesses), len(positions) * awaited

    def propose(self) -> int:
        """Open a batch unless one is open. Gives its number of points, which is 0 at the end."""
        for _ in range(_MOST_EMPTY_BATCHES):
            if (count := self.count) or not self._goes_on():
                return count
            positions = self._ask()
            self._asked = len(positions)
            if self.guessing:
                positions = np.vstack([self.task.guesses, positions[len(self._guessed) :]])
            elif not self._asked:
                self.ledger.run["status"] = FINISHED
                continue
            self._admit(positions, len(self._guessed) if self._known else 0)
            if self.guessing:  # exactly as they were given, even on a log scale
                rows = self.ledger.rows[: self.count]
                given = rows[rows < len(self._guessed)]
                self.ledger.points[: len(given)] = self._guessed[given]
                self._guessed = self._guessed[:0]
            if not self.count:
                self.absorb()
        self.stop(IDLE)
        return 0

    def check(self, stop: int, deadline: float = math.inf) -> None:
        """Apply the constraints to the points before `stop`. Repair is given up at `deadline`."""
        ledger = self.ledger
        while self.constraints and self._checked < stop:
            index = self._checked
            point, ledger.excesses[index] = self.constraints.apply(ledger.points[index], deadline)
            moved = point != ledger.points[index]
            if moved.any():
                ledger.positions[ledger.rows[index], moved] = self.task.positions_of(point)[moved]
                ledger.points[index] = point
            self._checked += 1

    def points(self, which: Any) -> Any:
        """Some points of the open batch, as the objective sees them."""
        return self.space.decode(self.ledger.points[which])

    def note(self, which: Any, rows: np.ndarray | str) -> None:
        """Keep the outcomes of some points: what `as_rows` gives, or else why they failed."""
        ledger = self.task.ledger
        if isinstance(rows, str):
            self.failures += [rows] * len(which)
            self._checked = max(self._checked, which[-1] + 1)
            rows = np.full((len(which), 1 + self.task.n_constraints), np.nan)
        ledger.values[which] = rows[:, 0]
        if self.task.n_constraints:
            self._constraint_values[which] = rows[:, 1:]
            ledger.excesses[which] += violation(rows[:, 1:])
        ledger.evaluated[which] = True

    def _record(self, complete: bool) -> np.ndarray:
        """Close the batch, and give the constraint values of each of its positions."""
        ledger, count = self.task.ledger, self.count
        values = np.empty((ledger.run["length"].item(), self.task.n_constraints))
        if not self.task.n_constraints:
            accounts.record(ledger, complete)
            return values
        before = ledger.run["evaluations"].item()
        accounts.record(ledger, complete)
        values[:] = np.nan
        values[ledger.rows[:count]] = self._constraint_values
        if (place := ledger.run["best_evaluation"].item() - before) > 0:
            evaluated = self._constraint_values[ledger.evaluated[:count]]
            self._best_constraints = evaluated[place - 1].copy()
        return values

    def absorb(self, complete: bool = True) -> bool:
        """Close the batch and tell the search. Says whether that ends a step."""
        ledger, asked = self.task.ledger, self._asked
        constraints = self._record(complete)
        size = len(constraints)
        arrays = ledger.positions[:size], ledger.costs[:size], ledger.violations[:size], constraints
        if self._known and asked:
            for array, known in zip(arrays, self._known, strict=True):
                array[: len(known)] = known
            self._known = None
        self._asked = 0
        if asked:
            told = self.search.tell(Results(*[array[:asked].copy() for array in arrays]))
            size = size if told is None else told
        if size:
            accounts.end_step(ledger.run, size)
        if size and self.history is not None:
            own = asked and hasattr(self.search, "particles") and self.search.particles()
            ids = np.arange(len(constraints))
            self.history.append(own or Particles(arrays[0], None, arrays[1], ids), ledger)
        return size > 0

    def stop(self, status: int) -> None:
        """End the search, keeping every outcome that has been noted."""
        run, count = self.ledger.run, self.count
        if self.status == RUNNING:
            run["status"] = status
        if self.ledger.evaluated[:count].any():
            self.absorb(complete=False)
        run["count"] = 0

    def result(self) -> Result:
        """The best point so far, as `minimize` returns it."""
        ledger = self.ledger
        run = dict(zip(accounts.RUN.names or (), ledger.run.item(), strict=True))
        status, point = run["status"], ledger.best_point
        cost, excess, constraints = run["best_cost"], run["best_violation"], self._best_constraints
        if self._search_ended and status not in (RUNNING, *_CUT_SHORT):
            status = self._search_ended
        message = _MESSAGES[status]
        extras: dict[str, Any] = {}
        if self.task.noisy:
            draws = self.search.draws if self._search_ended else np.empty(0)
            extras["fun_error"] = math.nan
            if len(draws):
                point, means = ledger.points[0], draws[0] + (draws - draws[0]).mean(axis=0)
                cost, constraints = float(means[0]), means[1:]
                excess = float(violation(constraints))
                if self.constraints:
                    excess += float(ledger.excesses[0] - violation(draws[0, 1:]))
            else:
                message += " fun is the luckiest draw, as x has not been evaluated again."
            if len(draws) > 1:
                extras["fun_error"] = float(draws[:, 0].std(ddof=1)) / math.sqrt(len(draws))

        shortfall = ""
        if cost == math.inf:
            shortfall = " No point has given a finite value."
        elif excess > 0:
            shortfall = " No feasible point has been found: x violates the constraints the least."
        elif cost > self.target:
            shortfall = " The target has not been reached."
        if self.failures:
            message += f" {len(self.failures):,} failed, the last with {self.failures[-1]}."
            extras["nfail"] = len(self.failures)
        if self.constraints or self.task.n_constraints:
            extras["constr_violation"] = excess
        if self.task.n_constraints:
            extras["constr"] = constraints.copy()
        if self.constraints:
            extras["constr_nfev"] = self.constraints.calls
        if self.history is not None:
            extras["history"] = self.history
        return Result(
            x=self.space.decode(point[None])[0] if run["evaluations"] else None,
            fun=cost,
            nfev=run["evaluations"],
            nit=run["steps"],
            success=not shortfall and status not in (accounts.INTERRUPTED, accounts.FAILED),
            message=message + shortfall,
            nfev_best=run["best_evaluation"],
            mean_size=run["total_size"] / run["steps"] if run["steps"] else float(run["length"]),
            **extras,
        )
