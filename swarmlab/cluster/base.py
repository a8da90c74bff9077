"""What the two clusterers share: checked input and the numbering of clusters."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import validate_data

from swarmlab.bits import BitMatrix, as_bits


class BinaryClusterer(ClusterMixin, BaseEstimator):
    """A clusterer of binary rows, which may be sparse or have missing cells."""

    n_clusters: int

    def _fit_input(self, X: Any) -> BitMatrix:
        check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1)
        bits = as_bits(X)
        if self.n_clusters > bits.shape[0]:
            raise ValueError(
                f"n_clusters={self.n_clusters} is more than the rows to cluster "
                f"(n_samples={bits.shape[0]}). To cluster the columns, pass X.T."
            )
        validate_data(self, X, skip_check_array=True)
        return bits

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


def renumber(labels: np.ndarray) -> tuple[NDArray[np.intp], np.ndarray]:
    """Labels 0, 1, ... in order of first appearance, and the old label of each new one."""
    old, first, position = np.unique(labels, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order)[position], old[order]
