"""Plots in one style. Each takes an Axes and data, draws, and returns its artists."""

from swarmlab.plot.clusters import cluster_map as cluster_map
from swarmlab.plot.clusters import dendrogram as dendrogram
from swarmlab.plot.images import tiles as tiles
from swarmlab.plot.landscapes import Landscape as Landscape
from swarmlab.plot.landscapes import landscape as landscape
from swarmlab.plot.style import ACCENT as ACCENT
from swarmlab.plot.style import BLACK as BLACK
from swarmlab.plot.style import BLUE as BLUE
from swarmlab.plot.style import COLOURS as COLOURS
from swarmlab.plot.style import GREEN as GREEN
from swarmlab.plot.style import GREY as GREY
from swarmlab.plot.style import ORANGE as ORANGE
from swarmlab.plot.style import PURPLE as PURPLE
from swarmlab.plot.style import SKY as SKY
from swarmlab.plot.style import STYLE as STYLE
from swarmlab.plot.style import literal as literal
from swarmlab.plot.swarms import SwarmScene as SwarmScene
from swarmlab.plot.swarms import cost_curve as cost_curve
from swarmlab.plot.swarms import raster as raster
from swarmlab.plot.swarms import size_curve as size_curve
from swarmlab.plot.swarms import swarm as swarm
from swarmlab.plot.tables import hidden_errors as hidden_errors
from swarmlab.plot.tables import loadings as loadings
from swarmlab.plot.tables import reordered as reordered
