"""Every run ends, and its result is true. A process of its own lets a timeout catch any hang.

`python -m tests.pso.test_termination 20000` tries that many spaces.
"""

import subprocess
import sys

import numba
import numpy as np

from swarmlab.pso import (
    ERPSO,
    Adaptive,
    Binary,
    Choice,
    GBest,
    Integer,
    LBest,
    Real,
    Space,
    minimize,
)


@numba.njit
def landscape(x, kind):
    total = 0.0
    for value in x:
        total += abs(value - 1.0)
    return (total, 0.0, np.floor(total / 3), np.nan if total > 3 else total, -np.inf, np.nan)[kind]


def random_variable(rng):
    low = np.int8(rng.integers(-100, 100))
    return [
        Integer(low, np.int8(low + rng.integers(6))),
        Integer(1, int(rng.choice([1, 7, 200, 2**53])), log=True),
        Binary(int(rng.integers(1, 4))),
        Choice(range(rng.integers(1, 5))),
        Real(low, low),
        Real(low, low + rng.choice([1e-13, 1, 1e100])),
        Real(1e-9, 1e9, log=True),
    ][rng.integers(7)]


def check(seed):
    rng = np.random.default_rng(seed)
    space = Space([random_variable(rng) for _ in range(rng.integers(1, 4))])
    size, update = int(rng.integers(1, 9)), str(rng.choice(["sweep", "particle"]))
    method = [
        Adaptive(),
        Adaptive(),
        GBest(size, update=update, sigma=rng.choice([0, 0.3])),
        LBest(size, neighbours=int(rng.integers(1, 6)), include_self=bool(rng.integers(2))),
        ERPSO(size, t_int=int(rng.integers(3)), t_red=2, max_particles=12, update=update),
    ][rng.integers(5)]
    limit, budget = str(rng.choice(["max_evals", "max_iter"])), int(rng.choice([1, 2, 9, 150]))
    kind, paired, seen = int(rng.integers(6)), rng.random() < 0.2, []

    def f(x):
        seen.append(tuple(x))
        value = landscape(x.astype(float), kind)
        return (value, [x[0] - 2]) if paired else value

    options = {"method": method, limit: budget, "rng": seed}
    result = minimize(f, space, n_constraints=int(paired), **options)
    points = np.array(seen, float)
    assert result.nfev == len(seen)
    assert {"max_evals": result.nfev, "max_iter": result.nit}[limit] <= budget
    assert ((space.bounds[:, 0] <= points) & (points <= space.bounds[:, 1])).all()
    value = landscape(result.x.astype(float), kind)
    assert result.fun == (np.inf if np.isnan(value) else value)
    if space.n_points:
        assert len(set(seen)) == len(seen)
        assert ("exhausted" in result.message) == (len(seen) == space.n_points)
    if space.dtype == float and not paired:
        np.testing.assert_equal(
            dict(minimize(landscape, space, args=kind, **options)), dict(result)
        )


def exhaust():
    """More points than the memory was once trusted with, and some that a log scale hides."""
    for space in Space([Integer(1, 400)] * 2), Space(Integer(1, 3000, log=True)):
        result = minimize(landscape, space, args=0, max_evals=200_000, rng=0)
        assert (result.nfev, result.fun) == (space.n_points, 0)
    assert "time" in minimize(landscape, [Integer(1, 4000)] * 2, args=1, max_time=0.2).message


def test_runs_on_random_small_spaces_end_with_a_true_result():
    subprocess.run([sys.executable, __file__, "400"], check=True, timeout=600)


if __name__ == "__main__":
    for seed in range(int(sys.argv[1])):
        try:
            check(seed)
        except Exception as error:
            error.add_note(f"with seed {seed}")
            raise
    exhaust()
