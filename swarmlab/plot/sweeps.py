"""Repeated measurements of several methods along one setting."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D


def sweep(
    ax: Axes, trials: pd.DataFrame, x: str, y: str, styles: Mapping[str, Mapping[str, Any]]
) -> list[Line2D]:
    """Draw the mean of `y` against `x` for each ``method``, in a band from its least to its most.

    `styles` gives the line properties of each method to draw, a colour among them.
    """
    lines = []
    for method, style in styles.items():
        values = trials[trials["method"] == method].groupby(x)[y].agg(["mean", "min", "max"])
        ax.fill_between(
            values.index,
            values["min"],
            values["max"],
            color=style["color"],
            alpha=0.15,
            linewidth=0,
        )
        lines += ax.plot(values.index, values["mean"], label=method, **style)
    return lines
