"""Factorisations of binary tables, as scikit-learn transformers."""

from swarmlab.factor.gdcls import GDCLS
from swarmlab.factor.matching import Match, binarize_factors, match_factors
from swarmlab.factor.sdd import SDD

__all__ = ["GDCLS", "SDD", "Match", "binarize_factors", "match_factors"]
