"""NBFA and BooleanFactorization beside scikit-learn's NMF, which is told the number of factors."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Case
from benchmarks.speed.linear import SIZES, components, nmf
from swarmlab.datasets import Planted, make_bars, make_factors
from swarmlab.factor import NBFA, BooleanFactorization, match_factors


def recovered(true: np.ndarray, found: np.ndarray) -> str:
    match = match_factors(found, true)
    return f"{match.recovered} of {len(true)}, {match.spurious} spurious"


def planted_case(feature: str, model: object, planted: Planted) -> Case:
    n_rows, n_columns = planted.data.shape
    return Case(
        feature,
        f"{n_rows:,} x {n_columns:,}",
        partial(components, model, planted.data),
        {"NMF": lambda: nmf(planted.data.astype(np.float32), len(planted.components))},
        partial(recovered, planted.components),
    )


def cases(seed: int, data: Path | None) -> Iterator[Case]:
    automatic = BooleanFactorization(random_state=seed)
    for n_images, side in SIZES:
        contenders = [
            ("NBFA, paper's dynamics", NBFA(random_state=seed), 0.0),
            ("NBFA, greedy", NBFA(dynamics="greedy", random_state=seed), 0.0),
            ("BooleanFactorization, clean bars", automatic, 0.0),
            ("BooleanFactorization, 20% flips", automatic, 0.2),
        ]
        for feature, model, flip in contenders:
            bars = make_bars(n_images, side, flip=flip, random_state=seed)
            yield planted_case(feature, model, bars)
    bars = make_bars(flip=0.35, random_state=seed)
    yield planted_case("BooleanFactorization, 35% flips", automatic, bars)
    planted = make_factors(random_state=seed)
    yield planted_case("BooleanFactorization, planted factors", automatic, planted)
