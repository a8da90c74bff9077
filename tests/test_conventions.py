"""scikit-learn's own checks on every estimator."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from swarmlab import bits
from swarmlab.cluster import Hierarchical, TwoStep, base, two_step
from swarmlab.factor import GDCLS, NBFA, SDD, BooleanFactorization, linear
from swarmlab.factor import base as boolean_base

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
@pytest.mark.filterwarnings("ignore:No factor can be found")
@parametrize_with_checks(
    [
        Hierarchical(),
        TwoStep(),
        SDD(),
        GDCLS(),
        NBFA(min_size=2),
        BooleanFactorization(),
        BooleanFactorization(2, effort=0.01),
    ],
    expected_failed_checks=lambda estimator: NOT_FOR_BINARY_INPUT,
)
def test_estimator_checks(estimator, check, monkeypatch):
    for module in (base, two_step, linear, boolean_base):
        monkeypatch.setattr(module, "as_bits", thresholded_bits)
    check(estimator)
