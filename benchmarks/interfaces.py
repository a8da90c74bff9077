"""What a user waits for: the command line, a first call in a new process, and a study.

A new process is timed beside a bare interpreter, and its memory is not seen.
"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Case
from swarmlab.pso import miyagawa
from swarmlab.study import run_study

FIRST_CALLS = {
    "minimize": "from swarmlab.pso import minimize; minimize(lambda x: x @ x, [(-5, 5)] * 5)",
    "fit": "from swarmlab.datasets import make_bars; "
    "from swarmlab.factor import BooleanFactorization; "
    "BooleanFactorization().fit(make_bars().data)",
}


def cases(seed: int, data: Path | None) -> Iterator[Case]:
    def process(*command: str | Path) -> partial:
        return partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)

    bare = {"bare Python": process(sys.executable, "-c", "")}
    command = Path(sys.executable).with_name("swarmlab")
    yield Case("swarmlab --help", "new process", process(command, "--help"), bare)
    for name, code in FIRST_CALLS.items():
        yield Case(f"first {name}", "new process", process(sys.executable, "-c", code), bare)

    grid = {"function": ["f1", "f2"], "method": ["lbest", "ERPSO"]}
    for n_trials, targets in [(1000, {}), (10_000, {"1 worker": 1.7})]:
        study = partial(run_study, miyagawa.trial, grid, n_trials, seed=seed, progress=False)
        yield Case(
            "study on 2 workers",
            f"{4 * n_trials:,} Table 1 trials",
            partial(study, n_jobs=2),
            {"1 worker": study},
            targets,
            lambda trials: f"{trials['success'].sum():,} solved",
        )
