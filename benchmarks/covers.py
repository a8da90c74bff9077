"""The fewest wrong cells for a number of factors, and the fewest factors with no wrong cell.

`python -m benchmarks covers --data FOLDER` times the roles beside GreConD, and
`python -m benchmarks.covers FOLDER` sets the errors beside the published ones.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from swarmlab.factor import BooleanFactorization

# The fewest wrong cells in the result tables of Kovács, Günlük and Hauser, by number of factors.
PUBLISHED_ERRORS = {
    "zoo": {2: 271, 5: 126, 10: 39},
    "heart": {2: 1185, 5: 737, 10: 419},
    "lymp": {2: 1184, 5: 982, 10: 728},
    "votes_w_missing": {2: 1246, 5: 779, 10: 240},
}

Factors = tuple[np.ndarray, np.ndarray]  # scores and components


def factorise(table: np.ndarray, k: int | str, seed: int) -> Factors:
    model = BooleanFactorization(k, random_state=seed)
    return model.fit_transform(table), model.components_


def n_wrong(table: np.ndarray, factors: Factors) -> int:
    return int(((factors[0].astype(np.float32) @ factors[1] > 0) == 1 - table).sum())


def published(data: Path) -> Iterator[tuple[str, str, np.ndarray, int, int]]:
    """The folder, the name, the table, the number of factors and the fewest published errors."""
    for name, errors in PUBLISHED_ERRORS.items():
        table = np.loadtxt(data / "matrices" / f"{name}.txt")
        yield from (("matrices", name, table, *case) for case in errors.items())
    for name, k, errors, _ in pd.read_csv(data / "undercover" / "published.csv").to_numpy():
        path = data / "undercover" / f"{name}.csv.gz"
        table = pd.read_csv(path, header=None, skip_blank_lines=False).to_numpy(float)
        yield "undercover", name, table, k, errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder of public data; see docs/benchmarks.md")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    factorise(np.random.default_rng(0).random((30, 10)) < 0.5, 3, 0)  # loads or compiles kernels
    print("| folder | table | k | published | wrong | seconds |\n|---|---|---|---|---|---|")
    results = []
    for folder, name, table, k, errors in published(options.data):
        start = time.process_time()
        factors = factorise(table, k, options.seed)
        seconds, wrong = time.process_time() - start, n_wrong(table, factors)
        print(f"| {folder} | {name} | {k} | {errors} | {wrong} | {seconds:.2f} |", flush=True)
        results.append((folder, 1, wrong <= errors, wrong < errors, seconds))
    columns = ["folder", "cases", "at or below", "below", "seconds"]
    print(pd.DataFrame(results, columns=columns).groupby("folder").sum().round(1))


if __name__ == "__main__":
    main()
