"""How often BooleanFactorization finds planted factors with its defaults, and how it scales."""

import argparse
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.harness import best_time, peak_megabytes
from swarmlab.datasets import hide_cells, make_bars, make_factors
from swarmlab.factor import BooleanFactorization, match_factors
from swarmlab.study import run_study

PROBLEMS = {
    "Clean bars": make_bars,
    "Bars, 30% flipped": partial(make_bars, flip=0.3),
    "Bars, 35% flipped": partial(make_bars, flip=0.35),
    "Bars, 200 images": partial(make_bars, 200),
    "Bars, 58 of 64 in an image": partial(make_bars, p=58 / 64),
    "Bars, 30% of cells missing": make_bars,
    "40 factors of 5 to 80 columns": make_factors,
    "Pure noise": partial(make_bars, flip=0.5),
}


def trial(seed, problem):
    planted = PROBLEMS[problem](random_state=seed)
    table = hide_cells(planted.data, 0.3, seed + 1) if "missing" in problem else planted.data
    found = BooleanFactorization(random_state=seed).fit(table).components_
    match = match_factors(found, planted.components)
    right = not len(found) if problem == "Pure noise" else match.perfect
    return {"right": right, "exact": match.recovered, "other": match.spurious}


def baskets(seed, n_rows=100_000, n_columns=10_000, n_factors=100):
    """A sparse table of about 0.5% ones, and its factors."""
    draw = partial(sparse.random_array, rng=np.random.default_rng(seed), format="csr")
    factors = draw((n_factors, n_columns), density=0.002)
    return draw((n_rows, n_factors), density=0.025) @ factors > 0, factors.toarray() > 0


def large_tables(seed):
    for n_rows in (10_000, 30_000, 100_000):
        bars = make_bars(n_rows, flip=0.1, random_state=seed)
        yield f"{n_rows:,} x 1,024 bars, 10% flipped", bars.data, bars.components
    table, factors = baskets(seed)
    yield f"100,000 x 10,000 sparse, {table.mean():.2%} ones", table, factors


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recovery", description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    seed = parser.parse_args().seed

    print("| Data | Wholly right | Exact factors, mean | Others, mean |\n|---|---|---|---|")
    for name, runs in run_study(trial, {"problem": PROBLEMS}, 20, seed=seed).groupby("problem"):
        means = f"{runs['exact'].mean():.1f} | {runs['other'].mean():.1f}"
        print(f"| {name} | {runs['right'].sum()} of {len(runs)} | {means} |")

    print("\n| Data | Seconds | Extra memory, MB | Factors |\n|---|---|---|---|")
    for name, table, factors in large_tables(seed):
        fit = partial(BooleanFactorization(random_state=seed).fit, table)
        seconds, model = best_time(fit)
        match = match_factors(model.components_, factors)
        found = f"{match.recovered} of {len(factors)}, {match.spurious} others"
        print(f"| {name} | {seconds:.2f} | {peak_megabytes(fit):.0f} | {found} |")


if __name__ == "__main__":
    main()
