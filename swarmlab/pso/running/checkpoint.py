"""A text file of every finished evaluation, from which the same call goes on.

The file holds no state of the method. A run follows from its seed and its outcomes, so resuming is
running it again with the outcomes read from the file. If the method now proposes other points, as
it may with another budget, version or machine, it is restarted from the best of the recorded ones.
Each line is one JSON object:

    {"format": "swarmlab checkpoint", "version": 1, "space": ..., "seed": ..., ...}
    {"n": 1, "step": 0, "x": [0.5, 2.0], "f": 1.5, "g": [-0.1]}     or "error" for "f" and "g"
    {"restart": true}       all the evaluations above were taken on, and the method restarted
    {"objective": "..."}    the function was edited, and still gave a recorded value
"""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from swarmlab.pso.engine import Engine
from swarmlab.pso.ledger import RUNNING
from swarmlab.pso.running.fingerprint import describe, fingerprint
from swarmlab.pso.space import Choice

_FORMAT, _VERSION = "swarmlab checkpoint", 1
_OPENING = json.dumps({"format": _FORMAT})[:-1].encode()
_SYNC_SECONDS = 1


def _problem(engine: Engine) -> dict[str, Any]:
    space = [
        [
            str(name),
            type(variable).__name__,
            variable.size,
            describe(variable.options) if isinstance(variable, Choice) else None,
            *(float(getattr(variable, field, 0)) for field in ("low", "high", "log")),
        ]
        for name, variable in engine.space.variables.items()
    ]
    method = describe(getattr(engine.method, "func", engine.method))
    return {"space": space, "n_constraints": engine.task.n_constraints, "method": method}


def _rows(records: list[dict], n_constraints: int) -> np.ndarray:
    failed = [np.nan] * n_constraints
    return np.array([[record.get("f", np.nan), *record.get("g", failed)] for record in records])


def _replay(engine: Engine, records: list[dict], after_step: Callable[[Engine], None]) -> bool:
    """Run on recorded outcomes for as long as they last, and say whether all were used."""
    left = {record["n"]: record for record in records}
    while left and (count := engine.propose()):
        first = int(engine.task.run.evaluations) + 1
        for index in range(count):
            if record := left.pop(first + index, None):
                try:
                    engine.check(index + 1)
                except Exception:
                    if "error" not in record:
                        raise
                if engine.ledger.points[index].tolist() != record["x"]:
                    return False
                engine.note(
                    [index], record.get("error") or _rows([record], engine.task.n_constraints)
                )
        if not engine.ledger.evaluated[:count].all():
            break
        if engine.absorb():
            after_step(engine)
    return not left


class Checkpoint:
    """Nothing is written until `resume` has found that the file is this problem's."""

    def __init__(self, path: str | os.PathLike) -> None:
        self._path = Path(path).expanduser()
        self._file: Any = None
        self._synced = monotonic()

    def __enter__(self) -> "Checkpoint":
        return self

    def __exit__(self, *_: Any) -> None:
        if self._file:
            self._file.close()

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(f"{self._path} {reason}. It is left as it is: name another checkpoint")

    def _read(self) -> tuple[list[dict], int]:
        """The whole lines, and their length in bytes. A crash may have torn the last one."""
        content = self._path.read_bytes() if self._path.exists() else b""
        if content[: len(_OPENING)] != _OPENING[: len(content)]:
            raise self._refusal("is not a swarmlab checkpoint")
        whole = content[: content.rfind(b"\n") + 1]
        try:
            return [json.loads(line) for line in whole.splitlines() if line], len(whole)
        except ValueError:
            raise self._refusal("has a damaged line before its last") from None

    def resume(
        self,
        engine: Engine,
        start: Callable[..., Engine],
        f: Callable[..., Any],
        args: tuple,
        value_at: Callable[[Engine, np.ndarray], Any],
        any_seed: bool,
        after_step: Callable[[Engine], None],
    ) -> Engine:
        """An engine that stands where the file ends. `start(seed=...)` makes one like `engine`."""
        objective = {"objective": fingerprint(f, args)}
        ours = {
            "format": _FORMAT,
            "version": _VERSION,
            **_problem(engine),
            "seed": engine.task.seed,
        }
        lines, length = self._read()
        news = [] if lines else [ours | objective]
        header = (lines or news)[0]
        for name, value in ours.items():
            if header.get(name) != value and not (name == "seed" and any_seed):
                raise self._refusal(f"was written with another {name}")
        records = [line for line in lines if "n" in line]
        if (
            records
            and [line for line in lines if "objective" in line][-1]["objective"]
            != objective["objective"]
        ):
            self._check_objective(engine, records, value_at)
            news.append(objective)

        restarts = [number for number, line in enumerate(lines) if "restart" in line]
        earlier = [line for line in lines[: max(restarts, default=0)] if "n" in line]
        engine = self._recall(start(seed=header["seed"]), earlier)
        if not _replay(engine, records[len(earlier) :], after_step):
            engine = self._recall(start(seed=header["seed"]), records)
            if engine.status == RUNNING or engine.task.noisy:
                news.append({"restart": True})

        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self._path.open("ab")
        self._file.truncate(length)
        self._append(news)
        return engine

    def _check_objective(self, engine: Engine, records: list[dict], value_at: Callable) -> None:
        """A mended function may go on, and another may not. One call at the best point tells."""
        rows = _rows(records, engine.task.n_constraints)
        if engine.task.noisy or np.isnan(rows[:, 0]).all():
            return
        best = np.nanargmin(rows[:, 0])
        evaluate = partial(value_at, engine, np.array(records[best]["x"]))
        now = evaluate()
        if not isinstance(now, str) and np.allclose(now, rows[best], 1e-6, 0, equal_nan=True):
            return
        # A function that does not even repeat itself cannot be told from another.
        if describe(now) == describe(evaluate()):
            raise self._refusal("was written with another objective, or other args")

    def _recall(self, engine: Engine, records: list[dict]) -> Engine:
        if records:
            points = np.array([record["x"] for record in records])
            steps = max(record["step"] for record in records) + 1
            engine.recall(points, _rows(records, engine.task.n_constraints), steps)
            engine.failures += [record["error"] for record in records if "error" in record]
        return engine

    def write(self, engine: Engine, which: list[int], outcome: np.ndarray | str) -> None:
        """Record the outcomes of some points of the open batch."""
        run, lines = engine.task.run, []
        for place, index in enumerate(which):
            line = {"n": int(run.evaluations) + index + 1, "step": int(run.steps)}
            values: dict[str, Any] = {"x": engine.ledger.points[index].tolist()}
            if isinstance(outcome, str):
                values["error"] = outcome
            else:
                values["f"], *constraints = outcome[place].tolist()
                values |= {"g": constraints} if constraints else {}
            lines.append(line | values)
        self._append(lines)

    def _append(self, lines: list[dict]) -> None:
        """Flushing outlasts a killed process, and syncing a power cut."""
        self._file.write("".join(json.dumps(line) + "\n" for line in lines).encode())
        self._file.flush()
        if monotonic() >= self._synced + _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = monotonic()
