"""Factorisations of binary tables, as scikit-learn transformers."""

from swarmlab.factor.boolean import BooleanFactorization
from swarmlab.factor.gdcls import GDCLS
from swarmlab.factor.matching import Match, binarize_factors, match_factors
from swarmlab.factor.nbfa import NBFA
from swarmlab.factor.network import Trajectory
from swarmlab.factor.sdd import SDD
from swarmlab.factor.validation import hidden_cell_errors

__all__ = [
    "GDCLS",
    "NBFA",
    "SDD",
    "BooleanFactorization",
    "Match",
    "Trajectory",
    "binarize_factors",
    "hidden_cell_errors",
    "match_factors",
]
