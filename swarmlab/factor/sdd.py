"""The semidiscrete decomposition of Kolda and O'Leary (2000)."""

from typing import Any, NamedTuple, Self

import numpy as np

from swarmlab._utils.checks import check_number, check_option, check_whole
from swarmlab._utils.inputs import fitting_input, matching_input
from swarmlab._utils.jit import kernel
from swarmlab._utils.progress import progress_bar
from swarmlab.bits import BitMatrix, Words, count, popcount
from swarmlab.factor.base import MAX_COMPONENTS, LinearDecomposition, complete

STARTS = ("threshold", "cyclic", "ones")
_NEGLIGIBLE = 1e-9


class SDD(LinearDecomposition):
    """Semidiscrete decomposition: a sum of terms d·x·yᵀ, with x and y made of -1, 0 and 1.

    Terms are added one at a time. Each is fitted to the residual by alternating between the best
    x for its y and the best y for its x. Nothing is random.

    Parameters
    ----------
    n_components : int
        The number of terms. Those left over once the fit is exact are zero.
    init : {"threshold", "cyclic", "ones"}
        The first y of a term: the next column whose residual is at least the mean of the
        columns', simply the next column, or all columns.
    max_iter : int
        The most alternations for one term.
    tol : float
        A term is finished when an alternation raises its gain by less than this share.

    Attributes
    ----------
    components_ : ndarray of int8, terms x columns
        The vectors y.
    weights_ : ndarray
        The weights d. `transform` returns d·x, whose signs are x.
    reconstruction_err_ : float
        The Frobenius norm of the residual.
    n_iter_ : int
        The most alternations that a term took.

    References
    ----------
    Kolda and O'Leary (2000). Computation and uses of the semidiscrete matrix decomposition.

    Examples
    --------
    >>> model = SDD(n_components=2)
    >>> model.fit_transform([[1, 1, 0], [1, 1, 0], [0, 0, 1]]).tolist()
    [[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]]
    >>> model.components_.tolist()
    [[1, 1, 0], [0, 0, 1]]
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        init: str = "threshold",
        max_iter: int = 100,
        tol: float = 0.01,
    ) -> None:
        self.n_components = n_components
        self.init = init
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: Any, y: Any = None) -> Self:
        """Decompose a binary array, DataFrame or sparse matrix with no missing cells."""
        n_terms = check_whole("n_components", self.n_components, 1, MAX_COMPONENTS)
        check_whole("max_iter", self.max_iter)
        check_number("tol", self.tol, 0)
        check_option("init", self.init, STARTS)
        bits = complete(fitting_input(self, X))
        n_rows, n_columns = bits.shape
        x = np.zeros((n_terms, n_rows), np.int8)
        y = np.zeros((n_terms, n_columns), np.int8)
        d = np.zeros(n_terms)
        by_word, transposed_by_word = _by_word(bits), _by_word(bits.T)
        squared_error = float(count(bits.ones).sum())
        column = -1
        self.n_iter_ = 0
        with progress_bar(n_terms, "SDD", unit="term") as bar:
            for k in range(n_terms):
                if squared_error < _NEGLIGIBLE * n_columns:
                    break
                residual = _Residual(by_word, x[:k], d[:k], y[:k])
                transposed = _Residual(transposed_by_word, y[:k], d[:k], x[:k])
                column, product = self._start(residual, column, squared_error / n_columns)
                x[k], d[k], y[k], gain = self._fit_term(residual, transposed, product)
                squared_error -= gain
                bar.update()
        self.components_, self.weights_ = y, d
        self.reconstruction_err_ = float(np.sqrt(max(squared_error, 0.0)))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The scores d·x of each row, each x chosen in turn to leave the least residual."""
        bits = complete(matching_input(self, X))
        by_word, d, y = _by_word(bits), self.weights_, self.components_
        x = np.zeros((len(d), bits.shape[0]), np.int8)
        for k in np.flatnonzero(d):
            product = _product(by_word, x[:k], d[:k], y[:k], y[k])
            x[k] = np.sign(product) * (2 * np.abs(product) > d[k] * np.count_nonzero(y[k]))
        return x.T * d

    def _start(self, residual: "_Residual", column: int, mean: float) -> tuple[int, np.ndarray]:
        """The last column tried, and the residual times the first y, which is never zero."""
        n_columns = residual.right.shape[1]
        y = np.full(n_columns, self.init == "ones", np.int8)
        wanted = mean * (1 - _NEGLIGIBLE) if self.init == "threshold" else 0.0
        for _ in range(n_columns + 1):
            product = _product(*residual, y) if y.any() else np.zeros(1)
            if np.square(product).sum() > max(wanted, _NEGLIGIBLE**2):
                break
            column = (column + 1) % n_columns
            y[:] = 0
            y[column] = 1
        return column, product

    def _fit_term(
        self, residual: "_Residual", transposed: "_Residual", product: np.ndarray
    ) -> tuple[np.ndarray, float, np.ndarray, float]:
        """Alternate to x, d, y and the fall in squared error. x is last, as in `transform`."""
        x, _, _ = _best_signs(product)
        gain = 0.0
        for iteration in range(1, int(self.max_iter) + 1):
            self.n_iter_ = max(self.n_iter_, iteration)
            y, y_size, _ = _best_signs(_product(*transposed, x))
            x, x_size, total = _best_signs(_product(*residual, y))
            weight = total / (x_size * y_size)
            previous, gain = gain, weight * total
            if gain <= previous * (1 + self.tol):
                break
        return x, weight, y, gain


class _Residual(NamedTuple):
    """The data minus Σ weight·left·rightᵀ, which is never written out."""

    by_word: Words
    left: np.ndarray
    weights: np.ndarray
    right: np.ndarray


def _by_word(bits: BitMatrix) -> Words:
    return np.ascontiguousarray(bits.ones.T)


def _best_signs(product: np.ndarray) -> tuple[np.ndarray, int, float]:
    """The x in {-1, 0, 1} that maximises (x·product)² / |x|², with |x|² and x·product."""
    magnitudes = np.abs(product)
    descending = np.sort(magnitudes)[::-1]
    totals = descending.cumsum()
    last = int((totals * totals / np.arange(1, len(totals) + 1)).argmax())
    # Equal magnitudes are all kept or all left: the gain is convex along a run of them.
    signs = np.sign(product) * (magnitudes >= descending[last])
    return signs.astype(np.int8), last + 1, totals[last]


@kernel
def _product(
    by_word: Words, left: np.ndarray, weights: np.ndarray, right: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    """The residual times a vector of signs: bit counts for the data, less each earlier term."""
    counts = np.zeros(by_word.shape[1], np.int64)
    for word in range(len(by_word)):
        plus = minus = np.uint64(0)
        for bit, sign in enumerate(signs[64 * word : 64 * word + 64]):
            plus |= np.uint64(sign > 0) << np.uint64(bit)
            minus |= np.uint64(sign < 0) << np.uint64(bit)
        if plus | minus:
            for i in range(len(counts)):
                counts[i] += popcount(by_word[word, i] & plus) - popcount(by_word[word, i] & minus)
    product = np.empty(len(counts))
    for i in range(len(counts)):
        product[i] = counts[i]
    for term in range(len(weights)):
        overlap = 0
        for j in range(len(signs)):
            overlap += right[term, j] * signs[j]
        if overlap:
            for i in range(len(product)):
                product[i] -= weights[term] * overlap * left[term, i]
    return product
