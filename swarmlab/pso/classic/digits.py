"""Osadciw & Veeramachaneni's rule for bits and digits, and the probabilities behind it."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr

from swarmlab._utils.checks import check_number, check_option, check_whole
from swarmlab._utils.jit import inlined
from swarmlab._utils.splitmix import normal, uniform
from swarmlab.pso.classic.state import OPTIONS
from swarmlab.pso.space import BIT


@inlined
def draw_digit(swarm: np.record, settings: np.record, axis: np.record, velocity: float) -> float:
    """The position that a velocity leads to."""
    sigmoid = 1 / (1 + math.exp(-velocity))  # equation 3
    if axis.kind == BIT:
        return 1.0 if uniform(swarm) < sigmoid else 0.0  # equation 4
    highest = axis.high - axis.low
    centre = (highest + settings.numerator) * sigmoid  # equation 5; the options are M − 1 and M
    drawn = np.rint(centre + settings.sigma * highest * normal(swarm))  # equations 6 and 7
    return axis.low + (0.0 if drawn < 0 else highest if drawn > highest else drawn)  # equation 8


def digit_centre(velocity: ArrayLike, n_values: int, numerator: str = "M-1") -> np.ndarray:
    """S, the mean of the draw that a velocity leads to, for M = `n_values` (equation 5).

    Examples
    --------
    >>> float(digit_centre(0.0, 3))
    1.0
    """
    check_option("numerator", numerator, OPTIONS["numerator"])
    return (check_whole("n_values", n_values, least=2) - (numerator == "M-1")) * expit(velocity)


def digit_probabilities(centre: ArrayLike, n_values: int, sigma: float) -> np.ndarray:
    """The probability of each digit 0, ..., M − 1, along a new last axis (equations 9-13).

    A digit has the mass within 0.5 of it, under a Gaussian of mean S = `centre` and deviation
    σ(M − 1). The end digits also take the tails.

    Examples
    --------
    >>> digit_probabilities(0.9, 3, sigma=0.4).round(3)
    array([0.309, 0.465, 0.227])
    """
    n_values = check_whole("n_values", n_values, least=2)
    check_number("sigma", sigma, least=0)
    distances = np.arange(n_values - 1) + 0.5 - np.asarray(centre, float)[..., None]
    below = ndtr(distances / (sigma * (n_values - 1))) if sigma else np.heaviside(distances, 0.5)
    return np.diff(below, prepend=0.0, append=1.0)
