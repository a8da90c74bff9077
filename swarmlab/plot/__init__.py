"""Plots in one style. Each takes an Axes and data, draws, and returns its artists."""

from swarmlab.plot.clusters import cluster_map, dendrogram
from swarmlab.plot.digits import digit_areas, digit_bars
from swarmlab.plot.images import signed_key, tiles
from swarmlab.plot.labels import shortened
from swarmlab.plot.landscapes import Landscape, landscape
from swarmlab.plot.rates import rate_curve, rate_dots, specification_curve
from swarmlab.plot.recall import recall_contrast, recall_excitation
from swarmlab.plot.style import (
    ACCENT,
    BLACK,
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    SKY,
    STYLE,
    literal,
)
from swarmlab.plot.swarms import SwarmScene, cost_curve, raster, size_curve, swarm
from swarmlab.plot.sweeps import sweep
from swarmlab.plot.tables import hidden_errors, loadings, profiles, reordered

__all__ = [
    "ACCENT",
    "BLACK",
    "BLUE",
    "COLOURS",
    "GREEN",
    "GREY",
    "ORANGE",
    "PURPLE",
    "SKY",
    "STYLE",
    "Landscape",
    "SwarmScene",
    "cluster_map",
    "cost_curve",
    "dendrogram",
    "digit_areas",
    "digit_bars",
    "hidden_errors",
    "landscape",
    "literal",
    "loadings",
    "profiles",
    "raster",
    "rate_curve",
    "rate_dots",
    "recall_contrast",
    "recall_excitation",
    "reordered",
    "shortened",
    "signed_key",
    "size_curve",
    "specification_curve",
    "swarm",
    "sweep",
    "tiles",
]
