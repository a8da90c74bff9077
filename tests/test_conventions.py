"""scikit-learn's own checks on the clusterers and the linear decompositions."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from swarmlab import bits
from swarmlab.cluster import Hierarchical, TwoStep, base, two_step
from swarmlab.factor import GDCLS, SDD, linear

NOT_FOR_BINARY_INPUT = {
    "check_dtype_object": "a cell that is no number is a ValueError that names its column",
}


def thresholded_bits(X):
    """The checks feed real numbers; make the finite ones binary on their way in."""
    values = X.toarray() if sparse.issparse(X) else np.asarray(X)
    if values.dtype.kind in "iuf":
        values = np.where(np.isfinite(values), values > 0.6, values)
    return bits.as_bits(values)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [Hierarchical(), TwoStep(), SDD(), GDCLS()],
    expected_failed_checks=lambda estimator: NOT_FOR_BINARY_INPUT,
)
def test_estimator_checks(estimator, check, monkeypatch):
    for module in (base, two_step, linear):
        monkeypatch.setattr(module, "as_bits", thresholded_bits)
    check(estimator)
