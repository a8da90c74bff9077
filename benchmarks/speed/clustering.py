"""Similarity and clustering of the pixels of bar images."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import simsimd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from benchmarks.harness import Case
from benchmarks.speed.linear import SIZES, nmf
from swarmlab.cluster import Hierarchical, TwoStep, similarity
from swarmlab.datasets import make_bars

SCIPY_METRIC = {"jaccard": "jaccard", "ochiai": "cosine"}


def by_blas(rows: np.ndarray, metric: str) -> np.ndarray:
    values = rows.astype(np.float32)
    shared = values @ values.T
    sizes = shared.diagonal().copy()
    if metric == "jaccard":
        return shared / (sizes[:, None] + sizes - shared)
    return shared / np.sqrt(sizes[:, None] * sizes)


def by_simsimd(rows: np.ndarray, metric: str) -> np.ndarray:
    """SimSIMD has Jaccard on packed bits; its nearest to Ochiai is the cosine of bytes."""
    if metric == "jaccard":
        packed = np.packbits(rows, axis=1)
        return 1 - np.asarray(simsimd.cdist(packed, packed, metric="jaccard", dtype="bin8"))
    return 1 - np.asarray(simsimd.cdist(rows.view(np.int8), rows.view(np.int8), metric="cosine"))


def by_scipy(rows: np.ndarray, metric: str) -> np.ndarray:
    return 1 - squareform(pdist(rows, SCIPY_METRIC[metric]))


def scipy_clusters(rows: np.ndarray, n_clusters: int) -> np.ndarray:
    merges = hierarchy.linkage(pdist(rows, "jaccard"), "average")
    return hierarchy.fcluster(merges, n_clusters, "maxclust")


def nmf_clusters(images: np.ndarray, n_bars: int) -> np.ndarray:
    return nmf(images, n_bars).argmax(axis=0)


def inside_bars(bars: np.ndarray, labels: np.ndarray) -> str:
    clusters = np.unique(labels)
    inside = sum(bars[:, labels == cluster].all(axis=1).any() for cluster in clusters)
    return f"{inside} of {len(clusters)} clusters inside a bar"


def cases(seed: int, data: Path | None) -> Iterator[Case]:
    for n_images, side in SIZES:
        bars = make_bars(n_images, side, random_state=seed)
        pixels, n_bars = np.ascontiguousarray(bars.data.T), 2 * side
        size = f"{side * side:,} pixels x {n_images:,} images"
        for metric in SCIPY_METRIC:
            peers = {"float32 BLAS": by_blas, "SimSIMD": by_simsimd, "scipy": by_scipy}
            yield Case(
                metric.title(),
                size,
                partial(similarity, pixels, metric),
                {name: partial(peer, pixels, metric) for name, peer in peers.items()},
                lambda result: f"mean {result.mean():.4f}",
            )
        yield Case(
            "Hierarchical",
            size,
            partial(Hierarchical(n_bars).fit_predict, pixels),
            {"scipy": partial(scipy_clusters, pixels, n_bars)},
            partial(inside_bars, bars.components),
        )
        yield Case(
            "Two-step",
            size,
            partial(TwoStep(n_bars).fit_predict, pixels),
            {"NMF": partial(nmf_clusters, bars.data.astype(np.float32), n_bars)},
            partial(inside_bars, bars.components),
        )
