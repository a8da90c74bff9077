"""Particle swarms over continuous, binary, discrete and mixed spaces."""

from swarmlab.pso.digits import digit_centre, digit_probabilities
from swarmlab.pso.history import Event, History
from swarmlab.pso.methods import ERPSO, Adaptive, GBest, LBest
from swarmlab.pso.optimize import minimize
from swarmlab.pso.space import Binary, Choice, Integer, Real, Space
from swarmlab.pso.swarm import Swarm

__all__ = [
    "ERPSO",
    "Adaptive",
    "Binary",
    "Choice",
    "Event",
    "GBest",
    "History",
    "Integer",
    "LBest",
    "Real",
    "Space",
    "Swarm",
    "digit_centre",
    "digit_probabilities",
    "minimize",
]
