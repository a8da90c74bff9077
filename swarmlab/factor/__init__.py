"""Factorisations of binary tables, as scikit-learn transformers."""

from swarmlab.factor.matching import Match, binarize_factors, match_factors

__all__ = ["Match", "binarize_factors", "match_factors"]
