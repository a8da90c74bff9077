import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from swarmlab.bits import as_bits, cooccurrence, count, pack, unpack

FORMS = {
    "array": np.asarray,
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "list": lambda X: X.tolist(),
    "masked": lambda X: np.ma.array(np.nan_to_num(X, nan=7).astype(int), mask=np.isnan(X)),
    "none": lambda X: np.where(np.isnan(X), None, X),
    "frame": pd.DataFrame,
    "boolean": lambda X: pd.DataFrame(X).astype("boolean"),
    "mixed": lambda X: pd.DataFrame(X).astype({0: "Int8"}),
    "category": lambda X: pd.DataFrame(X).astype("category"),
    "objects with NA": lambda X: pd.DataFrame(X).astype("boolean").astype(object),
    "sparse frame": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    "sparse frame of gaps": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, np.nan)),
    "csr": sparse.csr_array,
    "csc": sparse.csc_matrix,
    "coo": sparse.coo_array,
}


def dense(bits):
    observed = unpack(bits.observed_words(), bits.n_columns)
    return np.where(observed, unpack(bits.ones, bits.n_columns), np.nan)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("shape", [(1, 1), (64, 3), (70, 129)])
def test_every_form_gives_the_same_table(form, missing, shape):
    X = np.random.default_rng(0).choice([0, 1, np.nan], shape, p=[0.6 - missing, 0.4, missing])
    bits = as_bits(FORMS[form](X))
    assert_array_equal(dense(bits), X)
    assert_array_equal(dense(bits.T), X.T)
    assert_array_equal(count(bits.ones), (X == 1).sum(axis=1))
    assert (bits.observed is None) == (not np.isnan(X).any())


def test_a_gap_in_a_late_chunk_leaves_the_other_rows_observed():
    X = np.ones((3000, 200))
    X[1500, 7] = np.nan
    assert_array_equal(dense(as_bits(X)), X)


@pytest.mark.parametrize("form", ["array", "fortran", "frame", "mixed", "sparse frame", "csc"])
@pytest.mark.parametrize("value", [2.0, -1.0, 0.5, np.inf])
def test_a_bad_value_is_named_with_its_place(form, value):
    X = np.zeros((4, 3))
    X[3, 1] = value
    with pytest.raises(ValueError, match=f"column 1 holds {value} in row 3"):
        as_bits(FORMS[form](X))


def test_labels_are_kept_and_used_in_errors():
    frame = pd.DataFrame({"fur": [True, False], "legs": ["four", "two"]}, index=["cat", "hen"])
    with pytest.raises(ValueError, match="column 'legs' holds 'four' in row 'cat'"):
        as_bits(frame)
    assert list(as_bits(frame[["fur"]]).T.columns) == ["cat", "hen"]


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([0, 1], "2D"),
        (np.zeros((0, 3)), "0 sample"),
        (np.zeros((3, 0)), "0 feature"),
        (sparse.coo_array((10**6, 10**6)), "limit"),
        (sparse.csr_array(([1, 1], [0, 0], [0, 2]), shape=(1, 1)), "holds 2"),
    ],
)
def test_impossible_tables_are_refused(X, cause):
    with pytest.raises(ValueError, match=cause):
        as_bits(X)


def test_sparse_input_gets_no_dense_copy():
    X = sparse.eye_array(8000, dtype=bool, format="csr")
    as_bits(X[:2])
    tracemalloc.start()
    bits = as_bits(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count(bits.ones).sum() == 8000
    assert peak < 8000**2 / 6


@pytest.mark.parametrize(("n_rows", "n_columns"), [(3, 1), (1100, 70), (9, 2500)])
def test_cooccurrence_equals_the_matrix_product(n_rows, n_columns):
    X = np.random.default_rng(1).random((n_rows, n_columns)) < 0.4
    product = X.astype(float) @ X.T
    assert_array_equal(unpack(pack(X), n_columns), X)
    assert_array_equal(cooccurrence(pack(X)), product)
    assert_array_equal(cooccurrence(pack(X[:2]), pack(X)), product[:2])


def test_pandas_is_not_imported():
    code = "import sys, swarmlab.bits as b; b.as_bits([[None]]); sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_cooccurrence_of_a_large_sparse_table():
    X = sparse.random_array((1500, 4000), density=0.005, rng=0).astype(bool).tocsr()
    words = as_bits(X).ones
    assert_array_equal(cooccurrence(words[:1400], words), (X[:1400].astype(int) @ X.T).toarray())
