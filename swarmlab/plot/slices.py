"""An objective along one or two of its variables."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from swarmlab.plot.style import ACCENT, literal
from swarmlab.pso import Choice, Real, Space


def landscape_slice(
    ax: Axes,
    objective: Callable[[Any], float],
    space: Space,
    point: Any,
    labels: Sequence[str],
    n_points: int = 41,
) -> Artist:
    """Draw `objective` over the one or two dimensions in `labels`, with the rest at `point`."""
    centre = space.encode(point)
    dimensions = [space.labels.index(label) for label in labels]
    variables = [v for v in space.variables.values() for _ in range(v.size or 1)]
    grids = [
        _grid(axis, variables[d], space.bounds[d], n_points)
        for axis, d in zip((ax.xaxis, ax.yaxis), dimensions, strict=False)
    ]
    mesh = np.stack(np.meshgrid(*grids), axis=-1)
    points = np.tile(centre, (mesh[..., 0].size, 1))
    points[:, dimensions] = mesh.reshape(len(points), -1)
    values = np.reshape([objective(x) for x in space.decode(points)], mesh.shape[:-1])
    values[~np.isfinite(values)] = np.nan

    ax.set_xlabel(literal(labels[0]))
    artist: Artist
    if len(labels) == 1:
        (artist,) = ax.plot(grids[0], values, ".-")
        ax.set_ylabel("Objective")
        marked = centre[dimensions[0]], objective(point)
    else:
        artist = ax.pcolormesh(*grids, values, shading="nearest", rasterized=True)
        ax.set_ylabel(literal(labels[1]))
        for axis, grid in zip(("xlim", "ylim"), grids, strict=True):
            if grid.dtype == float:
                ax.set(**{axis: grid[[0, -1]]})
        marked = centre[dimensions[0]], centre[dimensions[1]]
    ax.plot(*marked, "*", color=ACCENT, markersize=15, markeredgecolor="white", clip_on=False)
    return artist


def _grid(axis: Axis, variable: Any, bounds: np.ndarray, n_points: int) -> np.ndarray:
    """Values of a variable to try. The axis gets the scale and ticks that suit it."""
    log = getattr(variable, "log", False)
    values = (np.geomspace if log else np.linspace)(bounds[0], bounds[1], n_points)
    if log:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    if isinstance(variable, Real):
        return values
    whole = np.unique(np.rint(values).astype(int))
    if isinstance(variable, Choice):
        axis.set_ticks(whole, [literal(variable.options[index]) for index in whole])
    elif not log:
        axis.set_major_locator(MaxNLocator(integer=True))
    return whole
