"""Similarity and clustering of binary rows. To cluster columns, such as pixels, pass `X.T`."""

from swarmlab.cluster.hierarchical import Hierarchical
from swarmlab.cluster.measures import similarity
from swarmlab.cluster.two_step import TwoStep

__all__ = ["Hierarchical", "TwoStep", "similarity"]
