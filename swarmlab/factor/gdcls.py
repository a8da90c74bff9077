"""GD-CLS, the non-negative factorisation of Shahnaz, Berry, Pauca and Plemmons (2006)."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from swarmlab._utils.checks import check_number, check_whole
from swarmlab._utils.inputs import fitting_input, matching_input
from swarmlab._utils.jit import kernel
from swarmlab._utils.progress import progress_bar
from swarmlab._utils.threads import one_thread
from swarmlab.bits import BitMatrix, as_cells, count
from swarmlab.factor.base import MAX_COMPONENTS, LinearDecomposition, complete

# Keeps divisions defined, and decaying entries out of the slow subnormal range.
_FLOOR = 1e-12
_SPARSE_BELOW = 0.03


class GDCLS(LinearDecomposition):
    """Non-negative factorisation by gradient descent with constrained least squares.

    Each iteration gives the components one multiplicative update and unit length, then solves a
    ridge regression for the scores and sets the negative ones to zero.

    Parameters
    ----------
    n_components : int
    alpha : float
        The ridge penalty λ on the scores; above 0.
    max_iter : int
    tol : float
        Stop once the squared error has changed by less than this share in three iterations
        running. With 0, all `max_iter` iterations are made.
    random_state : int, Generator or None
        Seeds the uniform random start.

    Attributes
    ----------
    components_ : ndarray of float32, components x columns
    reconstruction_err_ : float
        The Frobenius norm of the residual.
    n_iter_ : int

    References
    ----------
    Shahnaz, Berry, Pauca and Plemmons (2006). Document clustering using nonnegative matrix
    factorization. Information Processing and Management 42, 373-386.

    Examples
    --------
    >>> model = GDCLS(n_components=2, random_state=0)
    >>> scores = model.fit_transform([[1, 1, 0], [0, 0, 1], [1, 1, 1]])
    >>> (model.inverse_transform(scores) > 0.5).astype(int).tolist()
    [[1, 1, 0], [0, 0, 1], [1, 1, 1]]
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        alpha: float = 0.01,
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @one_thread()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Factorise a binary array, DataFrame or sparse matrix with no missing cells."""
        k = check_whole("n_components", self.n_components, 1, MAX_COMPONENTS)
        check_whole("max_iter", self.max_iter)
        check_number("tol", self.tol, 0)
        check_number("alpha", self.alpha, _FLOOR)
        bits = complete(fitting_input(self, X))
        data_times, transposed_times = _multiplier(bits), _multiplier(bits.T)
        n_ones = count(bits.ones).sum()
        rng = np.random.default_rng(self.random_state)
        basis = rng.random((bits.n_columns, k), np.float32)
        scores = rng.random((bits.shape[0], k), np.float32)
        numerator, denominator = transposed_times(scores), basis @ (scores.T @ scores)
        error, n_settled = np.inf, 0
        with progress_bar(self.max_iter, "GD-CLS") as bar:
            for iteration in range(1, int(self.max_iter) + 1):
                self.n_iter_ = iteration
                basis = np.maximum(basis * numerator / (denominator + _FLOOR), _FLOOR)
                basis /= np.sqrt(np.einsum("ij,ij->j", basis, basis))
                scores = _clipped_ridge(data_times, basis, self.alpha)
                numerator, denominator = transposed_times(scores), basis @ (scores.T @ scores)
                previous = error
                error = n_ones + (basis * (denominator - 2 * numerator)).sum(dtype=float)
                n_settled = n_settled + 1 if abs(previous - error) < self.tol * error else 0
                if n_settled == 3:
                    break
                bar.update()
        self.components_ = basis.T
        self.reconstruction_err_ = float(np.sqrt(max(error, 0.0)))
        return self

    @one_thread()
    def transform(self, X: Any) -> np.ndarray:
        """The non-negative scores of each row."""
        data_times = _multiplier(complete(matching_input(self, X)))
        return _clipped_ridge(data_times, self.components_.T, self.alpha).astype(float)


def _clipped_ridge(data_times: Callable, basis: np.ndarray, alpha: float) -> np.ndarray:
    """Minimise |row - basis @ scores|² + α |scores|² for every row, then clip at zero."""
    gram = basis.T @ basis + alpha * np.eye(basis.shape[1])
    scores = data_times(basis @ np.linalg.inv(gram).astype(np.float32))
    return np.maximum(scores, 0, out=scores)


def _multiplier(bits: BitMatrix) -> Callable[[np.ndarray], np.ndarray]:
    """A function that multiplies the data by a dense matrix, in the way that suits its density."""
    n_rows, n_columns = bits.shape
    if count(bits.ones).sum() >= _SPARSE_BELOW * n_rows * n_columns:
        return partial(_packed_times, bits.ones.view(np.uint8))
    return as_cells(bits).ones.tocsr().astype(np.float32).dot


@kernel
def _packed_times(octets: np.ndarray, dense: np.ndarray) -> np.ndarray:
    """Packed rows times a dense matrix, by the method of the Four Russians.

    Eight bits select one of 256 sums of eight dense rows. Tabling those sums first turns eight
    multiplications into one look-up; four tables are in use at a time.
    """
    width = dense.shape[1]
    result = np.zeros((len(octets), width), np.float32)
    sums = np.zeros((4, 256, width), np.float32)
    for start in range(0, octets.shape[1], 4):
        for offset in range(min(32, len(dense) - 8 * start)):
            table, bit = sums[offset // 8], 1 << offset % 8
            addend = dense[8 * start + offset]
            for lower in range(bit):
                without, including = table[lower], table[lower + bit]
                for k in range(width):
                    including[k] = without[k] + addend[k]
        for row in range(len(octets)):
            a, b = octets[row, start], octets[row, start + 1]
            c, d = octets[row, start + 2], octets[row, start + 3]
            for k in range(width):
                result[row, k] += (sums[0, a, k] + sums[1, b, k]) + (sums[2, c, k] + sums[3, d, k])
    return result
