"""NBFA and BooleanFactorization beside scikit-learn's NMF, which is told the number of factors."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Case
from benchmarks.linear import SIZES, components, nmf
from swarmlab.datasets import Planted, make_bars, make_factors
from swarmlab.factor import NBFA, BooleanFactorization, binarize_factors, match_factors

# The fewest wrong cells in the result tables of Kovács, Günlük and Hauser, by number of factors.
PUBLISHED_ERRORS = {
    "zoo": {2: 271, 5: 126, 10: 39},
    "heart": {2: 1185, 5: 737, 10: 419},
    "lymp": {2: 1184, 5: 982, 10: 728},
    "votes_w_missing": {2: 1246, 5: 779, 10: 240},
}


def recovered(true: np.ndarray, found: np.ndarray) -> str:
    match = match_factors(found, true)
    return f"{match.recovered} of {len(true)}, {match.spurious} spurious"


def planted_case(feature: str, model: object, planted: Planted, target: float | None) -> Case:
    n_rows, n_columns = planted.data.shape
    return Case(
        feature,
        f"{n_rows:,} x {n_columns:,}",
        partial(components, model, planted.data),
        {"NMF": lambda: nmf(planted.data.astype(np.float32), len(planted.components))},
        {"NMF": target} if target else {},
        partial(recovered, planted.components),
    )


def reconstruct(table: np.ndarray, k: int, seed: int) -> np.ndarray:
    model = BooleanFactorization(k, random_state=seed)
    return model.inverse_transform(model.fit_transform(table))


def rounded_nmf(table: np.ndarray, k: int) -> np.ndarray:
    """NMF's factors made binary; a row takes each one of whose cells it holds more than half."""
    filled = np.nan_to_num(table)
    factors = binarize_factors(nmf(filled, k))
    return (2 * filled @ factors.T > factors.sum(axis=1)) @ factors


def wrong_cells(table: np.ndarray, published: int, predicted: np.ndarray) -> str:
    return f"{(predicted == 1 - table).sum()} wrong (published: {published})"


def cases(seed: int, data: Path | None) -> Iterator[Case]:
    automatic = BooleanFactorization(random_state=seed)
    for n_images, side in SIZES:
        contenders = [
            ("NBFA, paper's dynamics", NBFA(random_state=seed), 0.0, 2),
            ("NBFA, greedy", NBFA(dynamics="greedy", random_state=seed), 0.0, 40),
            ("BooleanFactorization, clean bars", automatic, 0.0, 10),
            ("BooleanFactorization, 20% flips", automatic, 0.2, 4),
        ]
        for feature, model, flip, target in contenders:
            bars = make_bars(n_images, side, flip=flip, random_state=seed)
            yield planted_case(feature, model, bars, target if side == 32 else 1)
    bars = make_bars(flip=0.35, random_state=seed)
    yield planted_case("BooleanFactorization, 35% flips", automatic, bars, None)
    planted = make_factors(random_state=seed)
    yield planted_case("BooleanFactorization, planted factors", automatic, planted, None)

    for name, errors in PUBLISHED_ERRORS.items() if data else ():
        table = np.loadtxt(data / "matrices" / f"{name}.txt")
        for k, published in errors.items():
            yield Case(
                f"BooleanFactorization, told k = {k}",
                f"{name}, {table.shape[0]} x {table.shape[1]}",
                partial(reconstruct, table, k, seed),
                {"NMF, rounded": partial(rounded_nmf, table, k)},
                quality=partial(wrong_cells, table, published),
            )
