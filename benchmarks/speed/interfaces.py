"""What a user waits for: the command line, a first call in a new process, and a study.

A first call is timed as a whole process, beside one that runs scikit-learn's NMF. Its memory is not
seen.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Case
from swarmlab.pso import miyagawa
from swarmlab.study import run_study

BARS = "from swarmlab.datasets import make_bars; X = make_bars(random_state=0).data; "
NMF = BARS + "from sklearn.decomposition import NMF; NMF(64).fit(X.astype('float32'))"
SWARM = "from swarmlab.pso import *; minimize(lambda x: x @ x, [(-5, 5)] * 5, method={}())"
FIRST_CALLS = {
    "fit": BARS + "from swarmlab.factor import BooleanFactorization as B; B().fit(X)",
    "ring swarm": SWARM.format("LBest"),
    "default swarm": SWARM.format("Adaptive"),
}


def process(*command: str | Path, cold: bool = False) -> None:
    with TemporaryDirectory() as empty:
        environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
        subprocess.run(command, check=True, capture_output=True, env=environment)


def cases(seed: int, data: Path | None) -> Iterator[Case]:
    python = partial(process, sys.executable, "-c")
    helping = partial(process, Path(sys.executable).with_name("swarmlab"), "--help")
    yield Case("swarmlab --help", "new process", helping, {"bare Python": partial(python, "")})
    for name, code in FIRST_CALLS.items():
        for size, cold in [("compiling", True), ("kernels cached", False)]:
            call = partial(python, code, cold=cold)
            yield Case(f"first {name}", size, call, {"NMF": partial(python, NMF)})

    grid = {"function": ["f1", "f2"], "method": ["lbest", "ERPSO"]}
    for n_trials in (1000, 5000):
        study = partial(run_study, miyagawa.trial, grid, n_trials, seed=seed, progress=False)
        yield Case(
            "study on 2 workers",
            f"{4 * n_trials:,} Table 1 trials",
            partial(study, n_jobs=2),
            {"1 worker": study},
            lambda trials: f"{trials['success'].sum():,} solved",
        )
