"""Controls around a computation and its picture, for Jupyter."""

from swarmlab.explorer.controls import Player, choice, slider
from swarmlab.explorer.widget import Explorer

__all__ = ["Explorer", "Player", "choice", "slider"]
