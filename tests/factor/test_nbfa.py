from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from swarmlab.bits import pack
from swarmlab.datasets import hide_cells, make_bars
from swarmlab.factor import NBFA, match_factors
from swarmlab.factor.nbfa.couplings import Network

both_dynamics = pytest.mark.parametrize("kind", ["paper", "greedy"])


def printed_couplings(X):
    """Equations 6 to 8."""
    centred = X - X.mean(axis=1, keepdims=True)
    inhibition = centred.sum(axis=0)
    couplings = centred.T @ centred - np.outer(inhibition, inhibition) / len(X)
    np.fill_diagonal(couplings, 0)
    return couplings


def network_of(X):
    return Network(pack(X.T == 1), pack(np.isnan(X.T)), len(X), 5, 20, np.random.default_rng(0))


def unlearn(network, members, mean_coupling):
    return network.unlearn(members, mean_coupling * network.unit)


def couplings_of(network):
    return (network.pairs - network.bias - network.bias[:, np.newaxis]) / network.unit


@pytest.mark.parametrize("missing", [0, 0.2])
def test_couplings_are_the_printed_ones_with_gaps_at_the_column_mean(missing):
    X = hide_cells(make_bars(150, 8, random_state=0).data, missing, 0).astype(float)
    filled = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    assert_allclose(couplings_of(network_of(X)), printed_couplings(filled), atol=1e-3)


def test_unlearning_subtracts_the_centred_outer_product():
    network = network_of(make_bars(150, 8, random_state=0).data.astype(float))
    centred = (np.arange(64) < 8) - 1 / 8
    expected = couplings_of(network) - 3 * np.outer(centred, centred) / (7 / 8) ** 2
    np.fill_diagonal(expected, 0)
    assert unlearn(network, np.arange(8), 3)
    assert_allclose(couplings_of(network), expected, atol=1e-3)


def test_a_set_is_unlearned_exactly_when_that_shrinks_the_couplings():
    rng = np.random.default_rng(0)
    network = network_of(make_bars(150, 8, random_state=0).data.astype(float))
    done = []
    for _ in range(200):
        members = rng.choice(rng.choice([8, 12, 64]), rng.integers(2, 9), replace=False)
        before, strength, share = couplings_of(network), rng.uniform(0, 6), len(members) / 64
        centred = (np.isin(np.arange(64), members) - share) / (1 - share)
        after = before - strength * np.outer(centred, centred) * (1 - np.eye(64))
        done.append(unlearn(network, members, strength))
        assert done[-1] == (np.square(after).sum() < np.square(before).sum())
    assert 10 < sum(done) < 190


@pytest.mark.parametrize("seed", range(3))
def test_a_trial_follows_equations_9_to_11(seed):
    X = make_bars(400, 12, flip=0.1, random_state=seed).data
    couplings = printed_couplings(X)
    first = NBFA(max_size=30, random_state=seed).fit(X).trajectories_[0]
    compared = 0
    for level, k in list(enumerate(first.k))[1:]:
        now = first.active[level - 1]
        states, margin = [now], np.inf
        while len(states) < 2 or not any(np.array_equal(now, s) for s in states[-3:-1]):
            excitation = couplings @ now
            now = excitation >= np.sort(excitation)[-k]
            margin = min(margin, excitation[now].min() - excitation[~now].max())
            states.append(now)
        if margin < 1e-3 or now.sum() > k:
            continue  # a tie, which the equations leave open
        compared += 1
        assert_array_equal(first.active_at(k), now)
        assert first.point_attractor[level] == np.array_equal(now, states[-2])
        assert first.inner_steps[level] == len(states) - 1
        assert first.lyapunov[level] == pytest.approx(excitation[now].mean(), abs=0.01)
        assert first.threshold[level] == pytest.approx(excitation[~now].max(), abs=0.01)
    assert compared > 20


@both_dynamics
def test_exactly_the_bars_on_twenty_seeds(kind):
    for seed in range(20):
        bars = make_bars(random_state=seed)
        model = NBFA(dynamics=kind, random_state=seed).fit(bars.data)
        assert match_factors(model.components_, bars.components).perfect


@both_dynamics
@pytest.mark.parametrize("density", [0, 0.01, 0.3, 1])
def test_no_factors_in_noise(kind, density):
    X = np.random.default_rng(0).random((1600, 1024)) < density
    model = NBFA(dynamics=kind, random_state=0)
    assert model.fit_transform(X).shape == (1600, 0)
    assert not model.inverse_transform(model.transform(X[:3])).any()


@both_dynamics
def test_new_images_are_scored_and_accepted_levels_are_the_factors(kind):
    model = NBFA(dynamics=kind, random_state=0)
    model.fit(sparse.csr_array(make_bars(size=12, flip=0.05, random_state=0).data))
    fresh = make_bars(50, size=12, random_state=1).data
    assert_array_equal(model.inverse_transform(model.transform(fresh)), fresh)
    accepted = [trial.active_at(trial.accepted) for trial in model.trajectories_ if trial.accepted]
    assert_array_equal(accepted, model.components_)


@pytest.mark.parametrize(
    ("settings", "X", "cause"),
    [
        ({"min_size": 9, "max_size": 8}, np.eye(20), "above max_size"),
        ({"min_size": 1}, np.eye(20), "min_size"),
        ({"dynamics": "fast"}, np.eye(20), "dynamics"),
        ({}, 3 * np.eye(20), "column 0 holds 3"),
        ({}, np.zeros((2, 30_000)), "at most 20,000"),
    ],
)
def test_bad_input_is_named(settings, X, cause):
    with pytest.raises(ValueError, match=cause):
        NBFA(**settings).fit(X)


def test_a_table_too_narrow_for_min_size_warns():
    with pytest.warns(UserWarning, match="min_size=5"):
        assert NBFA().fit(np.eye(6)).n_components_ == 0


def test_unlearning_does_not_feed_on_itself():
    """With the tests against chance off, one neuron's couplings once grew until they overflowed."""
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = rng.random((400, 12)) < np.r_[np.full(8, 0.004), np.full(4, 0.06)]
        network = Network(pack(X.T), pack(np.zeros_like(X.T)), 400, 2, 6, rng)
        network.drop_chance_tests()
        before = np.abs(couplings_of(network)).max()
        assert len(list(islice(network.search(True, 10), 1000))) < 1000
        assert np.abs(couplings_of(network)).max() < 2 * before
