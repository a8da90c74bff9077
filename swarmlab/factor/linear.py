"""What the linear decompositions share: checked input, and data ≈ scores @ components."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from swarmlab.bits import BitMatrix, as_bits

MAX_COMPONENTS = 5_000


class LinearDecomposition(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transformer that writes each complete binary row as a weighted sum of components."""

    n_components: int
    max_iter: int
    tol: float
    components_: np.ndarray

    def inverse_transform(self, scores: Any) -> np.ndarray:
        """The real-valued approximation `scores @ components_`."""
        check_is_fitted(self)
        scores = check_array(scores)
        if scores.shape[1] != len(self.components_):
            raise ValueError(
                f"Expected one score for each of the {len(self.components_)} components, "
                f"got {scores.shape[1]} columns."
            )
        return scores @ self.components_

    def _input(self, X: Any, *, fitting: bool) -> BitMatrix:
        if fitting:
            check_scalar(
                self.n_components, "n_components", Integral, min_val=1, max_val=MAX_COMPONENTS
            )
            check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
            if not 0 <= self.tol < np.inf:
                raise ValueError(f"tol must be finite and at least 0, got {self.tol!r}.")
        else:
            check_is_fitted(self)
        bits = as_bits(X)
        if bits.observed is not None:
            raise ValueError(
                f"{type(self).__name__} needs every cell, but some are missing (NaN). "
                "BooleanFactorization accepts missing cells."
            )
        validate_data(self, X, skip_check_array=True, reset=fitting)
        return bits

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
