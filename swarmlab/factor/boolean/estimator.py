"""Boolean matrix factorisation of a user's own table."""

import math
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from swarmlab._utils.checks import check_number, check_option, check_whole
from swarmlab._utils.inputs import fitting_input, matching_input
from swarmlab.bits import Cells, Table, as_bits, as_cells, as_table
from swarmlab.factor.base import MAX_FACTORS, BooleanDecomposition
from swarmlab.factor.boolean.description import shortest_description
from swarmlab.factor.boolean.fewest_errors import fewest_errors
from swarmlab.factor.boolean.noisy_or import NoisyOr, PosteriorScorer
from swarmlab.factor.boolean.structure import Graded, graded_factors, with_row_sizes
from swarmlab.factor.boolean.summary import counted_model, covering, fits_uniformly, measures
from swarmlab.factor.scoring import Scorer

if TYPE_CHECKING:
    import pandas as pd


MAX_PROBABILITIES = 5 * 10**8
_PACKED_CELLS = 2 * 10**8  # more are packed only if one in a thousand is 1 or missing


class BooleanFactorization(BooleanDecomposition):
    """Write a binary table as the OR of a few factors: sets of columns that occur together.

    Takes arrays, DataFrames and scipy sparse matrices. NaN and NA are unobserved: they cost
    nothing in the fit, and `cell_probabilities` predicts them.

    Parameters
    ----------
    n_components : int, "exact" or None
        With None, keep the factors that shorten the description of the table, allowing for
        noise and for rows of different sizes. With a number, up to 1,000, find that many factors
        with the fewest wrong cells; a factor is left empty only if it cannot lessen them. With
        "exact", leave no cell wrong, with the fewest factors that the search can find.
    false_one_cost : float
        With a number of factors: what a 0 that is reconstructed as 1 costs, where a missed 1
        costs 1. From 0.001 to 1,000, or `math.inf` to forbid false ones.
    effort : float
        Scales the length of the search. It is counted in work, not in time, so a seed gives
        the same factors on any machine.
    random_state : int, Generator or None

    Attributes
    ----------
    components_ : ndarray of bool, factors x columns
        Ordered so that each explains as many as possible of the ones that those before it left.
    n_components_ : int
    loadings_ : ndarray of float, factors x columns
        The probability that a factor turns a column on: a member's strength. In the graded
        model, columns that are too weak to be members may have a small one.
    model_ : {"uniform", "graded", "fewest errors"}
        What was fitted. The automatic fit is "uniform", with equally strong members and one
        background rate a column, unless the table contradicts that. "graded" has a strength for
        each member, and a background that grows with the size of the row.
    constant_columns_ : ndarray of bool
        The columns whose observed cells never vary. The automatic fit puts them in no factor,
        and `inverse_transform` fills in their value.
    column_names_ : Index or None
        By which the columns of later DataFrames are matched.
    factors_ : DataFrame
        One row a factor: its `columns` by name, their `strengths` and their number (`size`), the
        rows that use it (`support`), the share of its cells that are 1 (`precision`), the share
        of the ones that it is the first to cover (`explained`), their running total
        (`cumulative`), and the wrong cells left by it and those before it (`errors`).
    n_errors_ : int
        Observed cells that the reconstruction gets wrong.
    n_false_ones_, n_missed_ones_ : int
        Those of them that are 0 in the table, and those that are 1.
    description_length_ : float
        Bits needed for the factors and for the table given them; lower is better. The graded
        model sums over the scores where the others state them, so its figure is not comparable.

    References
    ----------
    Šingliar and Hauskrecht (2006). Noisy-OR component analysis and its application to link
    analysis. Journal of Machine Learning Research 7, 2189-2213.

    Examples
    --------
    >>> import pandas as pd
    >>> baskets = pd.DataFrame(
    ...     [[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 0, 0]] * 20,
    ...     columns=["tea", "milk", "gin", "tonic"],
    ... )
    >>> model = BooleanFactorization(random_state=0).fit(baskets)
    >>> model.factors_[["columns", "support", "explained"]].values.tolist()
    [[['tea', 'milk'], 60, 0.6], [['gin', 'tonic'], 40, 0.4]]
    >>> row = pd.DataFrame([[0, 0, 1, None]], columns=baskets.columns)
    >>> model.inverse_transform(model.transform(row)).tolist()
    [[False, False, True, True]]
    """

    _model: NoisyOr | None
    _scorer: Scorer | PosteriorScorer

    def __init__(
        self,
        n_components: int | str | None = None,
        *,
        false_one_cost: float = 1.0,
        effort: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.false_one_cost = false_one_cost
        self.effort = effort
        self.random_state = random_state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_labels" in state:  # fitted by version 0.1.0
            labels = state.pop("_labels")
            state["column_names_"] = None if isinstance(labels, np.ndarray) else labels
            state["model_"] = "uniform" if state["n_components"] is None else "fewest errors"
            state |= {"_kept": np.arange(len(labels)), "_filled": np.zeros(len(labels), bool)}
            state["_model"] = None
        super().__setstate__({"false_one_cost": 1.0, **state})

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the factors of a binary array, DataFrame or sparse matrix."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.bool_]:
        """Find the factors, and return the same scores as `transform(X)` would."""
        return self._fit(X)

    def transform(self, X: Any) -> NDArray[np.bool_]:
        """Which factors each row uses, judged by its observed cells alone.

        A DataFrame's columns are matched by name. In a table that `read_binary` made from
        baskets, an item that never occurs is false, and one that the fit did not see is ignored.
        """
        table = self._kept_of(matching_input(self, X, as_table))
        if isinstance(self._scorer, Scorer):
            return self._scorer(as_bits(table))
        return self._scorer(table)

    def inverse_transform(self, scores: Any) -> NDArray[np.bool_]:
        """The Boolean product of `scores` and `components_`, and the columns that are always 1."""
        product = super().inverse_transform(scores)
        product[:, self._filled] = True
        return product

    def cell_probabilities(self, X: Any) -> NDArray[np.float64]:
        """The probability that each cell is 1, given what its row shows of the factors.

        For a missing cell that is a prediction. For an observed one it is the chance of a 1 if
        the cell were drawn again. The result has the fitted columns, and at most 5 x 10⁸ cells.
        """
        table, model = matching_input(self, X, as_table), self._noisy_or()
        if table.shape[0] * table.shape[1] > MAX_PROBABILITIES:
            raise ValueError(
                f"That is over {MAX_PROBABILITIES:,} cells. Pass fewer rows at a time."
            )
        probabilities = np.tile(self._rates, (table.shape[0], 1))
        probabilities[:, self._kept] = model.probabilities(self._kept_of(table))
        return probabilities

    @property
    def loadings_(self) -> NDArray[np.float64]:
        """The probability that each factor turns each column on."""
        factors, loadings = self._noisy_or().factors, np.zeros(self.components_.shape)
        for line, key in zip(loadings, self._scorer.order, strict=True):
            line[self._kept[factors[key].columns]] = factors[key].loadings
        return loadings

    @property
    def factors_(self) -> "pd.DataFrame":
        """The table of factors."""
        import pandas as pd

        check_is_fitted(self, "components_")
        labels = (
            np.arange(self.n_features_in_) if self.column_names_ is None else self.column_names_
        )
        lists = {"columns": [labels[members].tolist() for members in self.components_]}
        if self._model:
            factors = (self._model.factors[key] for key in self._scorer.order)
            lists["strengths"] = [
                factor.loadings[members[self._kept[factor.columns]]].tolist()
                for factor, members in zip(factors, self.components_, strict=True)
            ]
        table = {name: pd.Series(values, dtype=object) for name, values in lists.items()}
        return pd.DataFrame(table | self._measures).rename_axis("factor")

    def _noisy_or(self) -> NoisyOr:
        check_is_fitted(self, "components_")
        if self._model is None:
            raise AttributeError("Version 0.1.0 stored no probabilities. Fit this model again.")
        return self._model

    def _kept_of(self, table: Table) -> Table:
        return table if len(self._kept) == table.shape[1] else table.take(self._kept)

    def _fit(self, X: Any) -> NDArray[np.bool_]:
        k = None
        if isinstance(self.n_components, str):
            check_option("n_components", self.n_components, ["exact"])
        elif self.n_components is not None:
            k = check_whole("n_components", self.n_components, 1, MAX_FACTORS)
        if self.false_one_cost != math.inf:
            check_number("false_one_cost", self.false_one_cost, 0.001, 1000)
        if self.n_components is None and self.false_one_cost != 1:
            raise ValueError("false_one_cost needs a number of factors: give n_components too.")
        check_number("effort", self.effort, 1e-9)
        table = fitting_input(self, X, as_table)
        rng = np.random.default_rng(self.random_state)

        n_rows, (ones, observed) = table.shape[0], table.column_counts()
        packable = max(_PACKED_CELLS, 1000 * int((ones + n_rows - observed).sum())) // n_rows
        self.constant_columns_ = (ones == 0) | (ones == observed)
        self._rates = (ones + 0.5) / (observed + 1)
        self._filled = self.constant_columns_ & (ones > 0) & (self.n_components is None)
        found: Scorer | Graded
        if self.n_components is None:
            self._kept = np.flatnonzero(~self.constant_columns_)
            packed = len(self._kept) <= packable
            table = (as_bits if packed else as_cells)(self._kept_of(table))
            found = _simplest_fit(table, rng, self.effort)
            self.model_ = "graded" if isinstance(found, Graded) else "uniform"
        else:
            if k is None and np.count_nonzero(ones) > packable:
                raise ValueError(
                    f'"exact" takes at most {packable:,} columns with a 1 in a table so long and '
                    "sparse. Drop rare columns, or give a number of factors."
                )
            self._kept = np.sort(np.argsort(-ones, kind="stable")[:packable])
            table = as_bits(self._kept_of(table))
            found = fewest_errors(table, k, rng, self.effort, self.false_one_cost)
            self.model_ = "fewest errors"
        scores = self._describe(table, found, int(ones[~self._filled].sum()))
        if self.n_components is None and self.n_components_ == MAX_FACTORS:
            warnings.warn(f"Stopped at the limit of {MAX_FACTORS:,} factors.", stacklevel=3)
        return scores

    def _describe(self, table: Table, found: Scorer | Graded, n_ones: int) -> NDArray[np.bool_]:
        """Order and measure the factors, and return the scores."""
        if isinstance(found, Graded):
            keys = np.flatnonzero([len(members) > 1 for members in found.members])
            components = np.zeros((len(keys), table.shape[1]), bool)
            for line, key in zip(components, keys, strict=True):
                line[found.members[key]] = True
            self._scorer = PosteriorScorer(found.model, keys)
            scores = self._scorer(table)
            rows, columns = np.flatnonzero(scores.any(axis=1)), components.any(axis=0)
            covered = table.take(np.flatnonzero(columns)).take_rows(rows)
            search = covering(as_bits(covered), components[:, columns], scores[rows])
            self._model, length = found.model, found.length + found.background_length
        else:
            bits, self._scorer, components = as_bits(table), found, found.components
            scores = found(bits)
            search = covering(bits, components, scores)
            self._model, length = counted_model(search), search.cost

        order, self._measures = measures(search, n_ones)
        self._scorer = replace(self._scorer, order=self._scorer.order[order])
        self.components_ = np.zeros((len(order), self.n_features_in_), bool)
        self.components_[:, self._kept] = components[order]
        self.description_length_ = float(length) / math.log(2)
        self.n_false_ones_ = int(search.cover.misses.sum())
        self.n_missed_ones_ = n_ones - int(search.cover.hits.sum())
        self.n_errors_ = self.n_false_ones_ + self.n_missed_ones_
        return scores.take(order, axis=1)


def _simplest_fit(table: Table, rng: np.random.Generator, effort: float) -> Scorer | Graded:
    """The uniform model if it has factors and the table bears it out, or else the graded one."""
    if isinstance(table, Cells):
        return graded_factors(table, [with_row_sizes(table)], rng, effort)
    search = shortest_description(table, rng, effort)
    fits = fits_uniformly(search)
    if not search.n_wrong or (fits and search.n_factors):
        return search.scorer()
    cells, counted = as_cells(table), counted_model(search)
    nothing, n_ones = with_row_sizes(cells), search.n_ones.sum()
    if solid := 10 * search.n_wrong < min(n_ones, search.n_zeros.sum()):
        starts = [counted, nothing]  # activity classes would swallow such solid blocks
    elif 2 * search.n_wrong < n_ones:
        starts = [with_row_sizes(cells, counted), nothing]
    else:
        starts = [nothing, with_row_sizes(cells, counted)][: 1 + bool(search.n_factors)]
    graded = graded_factors(cells, starts, rng, effort)
    # Summing over the scores should shorten the description. If not, the inference has gone astray.
    astray = solid and graded.length > search.cost
    return search.scorer() if astray or (fits and not graded.members) else graded
