"""GD-CLS and SDD on the bars, beside scikit-learn's NMF."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from benchmarks.harness import Case
from swarmlab.datasets import make_bars
from swarmlab.factor import GDCLS, SDD, match_factors

SIZES = [(200, 8), (1600, 32), (16_000, 32)]


def components(model: Any, images: np.ndarray) -> np.ndarray:
    return model.fit(images).components_


def nmf(images: np.ndarray, n_components: int) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return components(NMF(n_components, init="nndsvd", random_state=0), images)


def bars_found(bars: np.ndarray, found: np.ndarray) -> str:
    return f"{match_factors(found, bars).recovered} of {len(bars)} bars"


def cases(seed: int, data: Path | None) -> Iterator[Case]:
    for n_images, side in SIZES:
        bars, n_bars = make_bars(n_images, side, random_state=seed), 2 * side
        for name, model in {"GD-CLS": GDCLS(n_bars, random_state=seed), "SDD": SDD(n_bars)}.items():
            yield Case(
                name,
                f"{n_images:,} images x {side * side:,} pixels",
                partial(components, model, bars.data),
                {"NMF": partial(nmf, bars.data.astype(np.float32), n_bars)},
                partial(bars_found, bars.components),
            )
