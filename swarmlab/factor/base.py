"""What the Boolean estimators share: checked input, the scorer and the Boolean product."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from swarmlab.bits import BitMatrix, as_bits, unpack
from swarmlab.factor.scoring import Scorer, boolean_product


class BooleanDecomposition(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transformer that writes each binary row as the OR of some of its components."""

    components_: NDArray[np.bool_]
    _scorer: Scorer

    def transform(self, X: Any) -> NDArray[np.bool_]:
        """Which factors each row uses, judged by its observed cells alone."""
        check_is_fitted(self)
        return self._scorer(self._input(X, fitting=False))

    def inverse_transform(self, scores: Any) -> NDArray[np.bool_]:
        """The Boolean product of `scores` and `components_`: a value for every cell."""
        check_is_fitted(self)
        shape = np.shape(scores)
        if shape[1:] != (len(self.components_),):
            raise ValueError(
                f"Expected one score for each of the {len(self.components_)} factors in every "
                f"row, got shape {shape}."
            )
        if 0 in shape:
            return np.zeros((shape[0], self.n_features_in_), bool)
        bits = as_bits(scores)
        if bits.observed is not None:
            raise ValueError("The scores must be 0 or 1, but some are missing.")
        product = boolean_product(unpack(bits.ones, bits.n_columns), self.components_)
        return unpack(product, self.n_features_in_)

    def _input(self, X: Any, *, fitting: bool) -> BitMatrix:
        bits = as_bits(X)
        validate_data(self, X, skip_check_array=True, reset=fitting)
        return bits

    @property
    def n_components_(self) -> int:
        """The number of factors."""
        return len(self.components_)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = []
        return tags
