"""Problems and helpers that the tests of swarms share."""

import numpy as np
import pytest

from swarmlab.pso import (
    ERPSO,
    Adaptive,
    Binary,
    Choice,
    GBest,
    Integer,
    LBest,
    Real,
)

BOX = [(-5, 5)] * 3
METHODS = [Adaptive(), GBest(7), LBest(7, update="particle"), ERPSO(3, t_int=2, t_red=3)]
every_method = pytest.mark.parametrize("method", METHODS, ids=lambda m: type(m).__name__)
MIXED = {
    "rate": Real(1e-4, 1e2, log=True),
    "depth": Integer(1, 9),
    "kernel": Choice(["rbf", None, (1, 2)]),
    "flag": Binary(),
    "use": Binary(4),
    "shift": Real(-1, 1, size=2),
}


def bowl(x):
    return float(((x - 1) ** 2).sum())


def mixed_cost(p):
    discrete = abs(p["depth"] - 7) + (p["kernel"] != (1, 2)) + p["flag"] + (~p["use"]).sum()
    return discrete + np.log10(p["rate"] * 100) ** 2 + (p["shift"] ** 2).sum()


def recording(f):
    def recorded(x):
        recorded.points.append(x.copy())
        return f(x)

    recorded.points = []
    return recorded


def same(first, second):
    np.testing.assert_equal(dict(first), dict(second))
