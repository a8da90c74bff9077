from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from swarmlab.datasets import make_bars
from swarmlab.factor import GDCLS, SDD, match_factors

both = pytest.mark.parametrize("model", [SDD(5), GDCLS(5, random_state=0)], ids=repr)


def random_table(shape, density=0.4, seed=0):
    return np.random.default_rng(seed).random(shape) < density


def best_signs(vector):
    order = np.argsort(-np.abs(vector))
    size = np.argmax(np.abs(vector[order]).cumsum() ** 2 / np.arange(1, len(vector) + 1)) + 1
    return np.sign(vector) * np.isin(np.arange(len(vector)), order[:size])


@pytest.mark.parametrize("init", ["threshold", "cyclic", "ones"])
def test_sdd_equals_the_algorithm_on_an_explicit_residual(init):
    data = random_table((150, 70))
    residual, column, terms = data.astype(float), -1, []
    for _ in range(8):
        norms = (residual**2).sum(axis=0)
        column = (column + 1) % 70
        while init == "threshold" and norms[column] < norms.mean():
            column = (column + 1) % 70
        x = best_signs(residual.sum(axis=1) if init == "ones" else residual[:, column])
        gains = [0]
        while len(gains) < 2 or gains[-1] > 1.01 * gains[-2]:
            y = best_signs(x @ residual)
            x = best_signs(residual @ y)
            d = x @ residual @ y / (x @ x * (y @ y))
            gains.append(d * (x @ residual @ y))
        residual -= d * np.outer(x, y)
        terms.append(y)

    model = SDD(8, init=init).fit(data)
    np.testing.assert_array_equal(model.components_, terms)
    np.testing.assert_allclose(data - model.inverse_transform(model.transform(data)), residual)


@pytest.mark.parametrize("seed", range(5))
def test_each_sdd_score_vector_is_the_best_of_all_sign_vectors(seed):
    residual = random_table((6, 9), seed=seed).astype(float)
    model = SDD(4)
    candidates = np.array([x for x in product([-1, 0, 1], repeat=6) if any(x)])
    for scores, y in zip(model.fit_transform(residual).T, model.components_, strict=True):
        best = ((candidates @ residual @ y) ** 2 / (candidates**2).sum(axis=1)).max() / (y @ y)
        assert (np.outer(scores, y) ** 2).sum() == pytest.approx(best)
        residual = residual - np.outer(scores, y)


@pytest.mark.parametrize("init", ["threshold", "cyclic", "ones"])
@pytest.mark.parametrize("data", [np.zeros((3, 4)), np.ones((1, 1)), np.eye(3), np.tri(4)[:, ::-1]])
def test_sdd_reaches_an_exact_fit_and_stops(init, data):
    model = SDD(200, init=init)
    scores = model.fit_transform(data)
    np.testing.assert_allclose(model.inverse_transform(scores), data, atol=1e-4)
    assert model.weights_[-1] == 0


@pytest.mark.parametrize("density", [0.02, 0.4])
def test_gdcls_equals_the_published_updates(density):
    V = random_table((90, 130), density).T.astype(float)
    rng = np.random.default_rng(1)
    W = rng.random((130, 6), np.float32).astype(float)
    H = rng.random((90, 6), np.float32).T.astype(float)
    for _ in range(5):
        W *= V @ H.T / (W @ H @ H.T + 1e-12)
        W /= np.linalg.norm(W, axis=0)
        stacked = np.vstack([W, np.sqrt(0.1) * np.eye(6)]), np.vstack([V, np.zeros((6, 90))])
        H = np.linalg.lstsq(*stacked)[0].clip(0)

    model = GDCLS(6, alpha=0.1, max_iter=5, tol=0, random_state=1)
    np.testing.assert_allclose(model.fit_transform(V.T), H.T, atol=1e-3)
    np.testing.assert_allclose(model.components_, W.T, atol=1e-3)


def test_gdcls_finds_most_bars_and_stops_early():
    bars = make_bars(800, 12, random_state=0)
    model = GDCLS(24, max_iter=500, random_state=0).fit(bars.data)
    assert match_factors(model.components_, bars.components).recovered >= 20
    assert model.n_iter_ < 200


@both
def test_reported_error_is_that_of_the_reconstruction(model):
    data = random_table((70, 66))
    residual = data - model.inverse_transform(model.fit_transform(data))
    assert model.reconstruction_err_ == pytest.approx(np.linalg.norm(residual), rel=1e-4)


@both
def test_every_form_of_input_gives_the_same_scores(model):
    data = random_table((30, 20))
    scores = model.fit_transform(data)
    for form in (pd.DataFrame(data), sparse.coo_array(data), np.asfortranarray(data, int)):
        np.testing.assert_array_equal(model.fit_transform(form), scores)


@both
def test_a_table_of_zeros_has_zero_scores(model):
    assert not model.fit_transform(np.zeros((4, 3))).any()
    assert np.isfinite(model.components_).all()


@both
@pytest.mark.parametrize(("value", "message"), [(2, "holds 2"), (np.nan, "BooleanFactorization")])
def test_bad_cells_are_named(model, value, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[1, 0], [value, 1]])


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (SDD, "n_components", 0),
        (SDD, "n_components", 10**6),
        (SDD, "init", "svd"),
        (SDD, "tol", -1),
        (GDCLS, "max_iter", 0),
        (GDCLS, "alpha", 0),
    ],
)
def test_bad_settings_are_named(kind, name, value):
    with pytest.raises(ValueError, match=name):
        kind(**{name: value}).fit(np.eye(3))
