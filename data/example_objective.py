"""An example for the `optimize` report."""

import math


def cost(point):
    """A rippled bowl whose lowest value is 0, at x = 1, y = -2, teeth = 7 and a ribbed finish."""
    x, y = point["x"] - 1, point["y"] + 2
    ripples = 2 - math.cos(3 * x) - math.cos(3 * y)
    finish = {"plain": 0.5, "ribbed": 0.0, "dimpled": 0.2}[point["finish"]]
    return (x * x + x * y + y * y) / 4 + ripples + abs(point["teeth"] - 7) / 4 + finish
