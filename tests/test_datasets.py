import numpy as np
import pytest
from numpy.testing import assert_array_equal

from swarmlab.datasets import hide_cells, make_bars, make_factors


def test_bars_are_the_or_of_rows_and_columns():
    bars = make_bars(random_state=0)
    images = bars.scores[:, :32, None] | bars.scores[:, None, 32:]
    assert_array_equal(bars.data, images.reshape(1600, -1))
    assert_array_equal(bars.data, bars.scores @ bars.components)
    assert bars.scores.sum(axis=1).mean() == pytest.approx(10, abs=0.3)


def test_noise_has_the_stated_rates():
    clean = make_bars(random_state=1).data
    flipped = make_bars(flip=0.2, random_state=1).data
    thinned = make_bars(keep=0.7, random_state=1).data
    assert (clean != flipped).mean() == pytest.approx(0.2, abs=0.005)
    assert thinned[clean].mean() == pytest.approx(0.7, abs=0.005)
    assert not thinned[~clean].any()
    assert np.isnan(hide_cells(clean, 0.3, random_state=1)).mean() == pytest.approx(0.3, abs=0.005)


def test_planted_factors_span_their_ranges():
    planted = make_factors(3000, 50, 60, size=(2, 4), p=(0.1, 0.5), random_state=0)
    assert set(planted.components.sum(axis=1)) == {2, 3, 4}
    frequency = planted.scores.mean(axis=0)
    assert 0.07 < frequency.min() < 0.15 < 0.45 < frequency.max() < 0.54
    assert_array_equal(planted.data, planted.scores @ planted.components)


@pytest.mark.parametrize(
    ("make", "settings", "cause"),
    [
        (make_bars, {"size": 1}, "size"),
        (make_bars, {"n_samples": 2.5}, "n_samples"),
        (make_bars, {"flip": 1.5}, "flip"),
        (make_bars, {"p": float("nan")}, "p must"),
        (make_bars, {"size": 10**4}, "limit"),
        (make_factors, {"size": (9, 3)}, "low <= high"),
        (make_factors, {"n_features": 10}, "does not fit"),
    ],
)
def test_impossible_settings_are_named(make, settings, cause):
    with pytest.raises(ValueError, match=cause):
        make(**settings)
