import numpy as np
import pytest
from numpy.testing import assert_array_equal

from swarmlab.datasets import make_bars
from swarmlab.factor import match_factors

BARS = make_bars(1, size=4).components


def test_order_scale_and_sign_do_not_matter():
    rng = np.random.default_rng(0)
    order = rng.permutation(8)
    found = (BARS[order] + rng.uniform(-0.1, 0.1, BARS.shape)) * rng.normal(size=(8, 1))
    match = match_factors(found, BARS)
    assert match.perfect
    assert_array_equal(order[match.partner], np.arange(8))


def test_repeats_unions_and_differences_are_spurious():
    found = [BARS[0], BARS[0], BARS[1] | BARS[5], BARS[2] * 1.0 - BARS[3]]
    match = match_factors(found, BARS)
    assert (match.recovered, match.spurious, match.perfect) == (1, 3, False)


def test_near_misses_count_only_when_allowed():
    found = BARS.copy()
    found[0, 0] = False
    assert match_factors(found, BARS).recovered == 7
    assert match_factors(found, BARS, min_jaccard=0.75).perfect


def test_nothing_found():
    match = match_factors(BARS[:0], BARS)
    assert (match.recovered, match.spurious, set(match.partner)) == (0, 0, {-1})


def test_transposed_factors_are_refused():
    with pytest.raises(ValueError, match="8 features"):
        match_factors(BARS.T, BARS)
