"""Pictures of a swarm's run, from the history of ``minimize(..., history=True)``."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, TransformedBbox

from swarmlab.plot.landscapes import Landscape, landscape
from swarmlab.plot.style import ACCENT, BLACK, BLUE, GREY, ORANGE

if TYPE_CHECKING:
    from swarmlab.pso import History

RED = "#D7191C"
_DECADES = 9  # a logarithmic cost axis shows no more than these


def _coordinates(history: History, t: int, dims: Sequence[int]) -> np.ndarray:
    """Each particle's place in the picture. With one dimension, its height is its cost."""
    positions = history.positions[t][:, dims]
    return positions if len(dims) == 2 else np.column_stack([positions, history.costs[t]])


def _marks(ax: Axes, points: Any, marker: str, size: float, colour: str, **style: Any) -> Line2D:
    style = {"markeredgecolor": "white", "markeredgewidth": 0.6, "zorder": 3, **style}
    x, y = np.reshape(points, (-1, 2)).T
    return ax.plot(x, y, marker, markersize=size, color=colour, **style)[0]


def swarm(
    ax: Axes, history: History, t: int, land: Landscape | None = None, *, memory: int = 10
) -> dict[str, Line2D]:
    """Draw the particles at step `t` on a landscape, and return the artists by label.

    A ring's links are lines and the best point so far is a star. For `memory` steps an inserted
    particle is a diamond, and a cross marks where one was removed.

    Examples
    --------
    >>> from swarmlab.pso import LBest, minimize
    >>> run = minimize(sum, [(0, 1)] * 2, method=LBest(5), max_iter=9, history=True, rng=0)
    >>> list(swarm(Figure().subplots(), run.history, t=3))
    ['ring link', 'particle', 'best so far']
    """
    if not -len(history) <= t < len(history):
        raise ValueError(f"t = {t} is not a step of this run, which has {len(history)}")
    t %= len(history)
    land = land or Landscape(None, history.space)
    landscape(ax, land)
    points = _coordinates(history, t, land.dims)
    artists = {}
    if reach := getattr(history.method, "neighbours", None):
        gaps = np.full_like(points, np.nan)
        offsets = range(1, min(reach, len(points) // 2 + 1) + 1)
        links = np.array([np.hstack([points, np.roll(points, -k, axis=0), gaps]) for k in offsets])
        artists["ring link"] = _marks(ax, links, "-", 0, "#555555", linewidth=0.7, zorder=2)
    artists["particle"] = _marks(ax, points, "o", 6 if len(points) <= 60 else 3.5, BLACK)
    best = [*history.best_positions[t][land.dims], history.best[t]][:2]
    artists["best so far"] = _marks(ax, best, "*", 15, ORANGE, markeredgecolor=BLACK, zorder=2.5)

    recent = [event for event in history.events if t - memory < event.step <= t]
    born = np.isin(history.ids[t], [e.particle for e in recent if e.kind == "insert"])
    if born.any():
        artists["inserted"] = _marks(ax, points[born], "D", 8, ACCENT)
    gone = [
        point
        for event in recent
        if event.kind == "remove"
        for point in _coordinates(history, event.step - 1, land.dims)[
            history.ids[event.step - 1] == event.particle
        ]
    ]
    if gone:
        artists["removed"] = _marks(ax, gone, "X", 10, ACCENT)
    # A margin keeps a particle on a wall whole.
    margin = TransformedBbox(Bbox.unit().padded(0.025), ax.transAxes)
    for label, artist in artists.items():
        artist.set(label=label, clip_box=margin, in_layout=False)
    return artists


def _time_axis(ax: Axes, history: History, t: int | None) -> None:
    ax.set(xlim=(0, max(len(history) - 1, 1)), xlabel="Step t")
    if t is not None:
        ax.axvline(t, color=BLUE, linewidth=1)


def cost_curve(
    ax: Axes, history: History, minimum: float | None = None, t: int | None = None
) -> Line2D:
    """Draw the best cost so far, a known `minimum` as a red line, and a cursor at step `t`.

    A cost that falls by orders of magnitude towards zero gets an axis that is logarithmic down
    to its last decade, and linear from there to zero.
    """
    best = history.best
    (line,) = ax.plot(best, color=BLACK, drawstyle="steps-post", label="best cost so far")
    if minimum is not None:
        ax.axhline(minimum, color=RED, linewidth=1.2, zorder=1.5, label="optimum")
    finite = np.append(best[np.isfinite(best)], [] if minimum is None else minimum)
    if finite.size and 0 <= 1e3 * finite.min() < finite.max():
        top = int(np.ceil(np.log10(finite.max())))
        floor = int(np.log10(max(finite.min(), 10.0 ** (top - _DECADES))) // 3 * 3)
        ax.set_yscale("symlog", linthresh=10.0**floor, linscale=1.5)
        ax.set_yticks([0, *10.0 ** np.arange(floor, top + 1, 3)])
        ax.minorticks_off()
        ax.set_ylim(-0.4 * 10.0**floor, 10.0**top)
    ax.set_ylabel("Best cost")
    _time_axis(ax, history, t)
    return line


def size_curve(ax: Axes, history: History, t: int | None = None) -> Line2D:
    """Draw the number of particles N(t), with a triangle at each insertion and removal."""
    sizes = history.sizes
    (line,) = ax.plot(sizes, color=BLACK, drawstyle="steps-post", linewidth=1, label="N(t)")
    for kind, marker, colour, label in [
        ("insert", "^", ACCENT, "insertion"),
        ("remove", "v", GREY, "removal"),
    ]:
        if steps := [event.step for event in history.events if event.kind == kind]:
            level = sizes.max() * (1.25 if kind == "insert" else 1.1)
            ax.plot(steps, [level] * len(steps), marker, color=colour, markersize=3.5, label=label)
    ax.set(ylim=(0, sizes.max() * 1.35), ylabel="Particles N(t)")
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    _time_axis(ax, history, t)
    return line


def raster(ax: Axes, history: History, t: int | None = None) -> AxesImage:
    """Draw each variable as a column, white at its lower bound and black at its upper.

    The rows are the particles at step `t` or, without `t`, the best point at every step.
    """
    rows = np.array(history.best_positions) if t is None else history.positions[t]
    low, high = history.space.bounds.T
    shares = (rows - low) / np.where(high > low, high - low, 1)
    first = 0 if t is None else 1
    extent = (0.5, len(low) + 0.5, len(rows) + first - 0.5, first - 0.5)
    ax.set(xlabel="Variable", ylabel="Step t" if t is None else "Particle")
    ax.spines[:].set_visible(True)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    return ax.imshow(shares, cmap="gray_r", vmin=0, vmax=1, aspect="auto", extent=extent)


class SwarmScene:
    """A run made ready to be drawn at any step: the swarm on its landscape, cost and N(t).

    Return one from an explorer's `compute`, and give it `SwarmScene.draw` and `SwarmScene.last`.

    Parameters
    ----------
    history : History
    f : callable, optional
        The objective. Without it the landscape is blank.
    minimum : float, optional
        The lowest cost, if it is known.
    note : str
        A title for the cost curve.
    **options
        `dims`, `resolution`, `args` and `batch` of the `Landscape`, which is a slice through the
        best point of the run.

    Examples
    --------
    >>> from swarmlab.explorer import Explorer, Player, slider
    >>> from swarmlab.pso import minimize
    >>> def f(x):
    ...     return abs(x[0] - 1) + x[1] ** 2
    >>> def compute(seed):
    ...     run = minimize(f, [(-5, 5)] * 2, max_evals=500, history=True, rng=seed)
    ...     return SwarmScene(run.history, f)
    >>> explorer = Explorer(
    ...     compute,
    ...     SwarmScene.draw,
    ...     controls={"seed": slider("Seed", 0, 0, 9)},
    ...     view={"t": Player("Step t", SwarmScene.last)},
    ... )
    """

    def __init__(
        self,
        history: History,
        f: Callable[..., Any] | None = None,
        *,
        minimum: float | None = None,
        note: str = "",
        **options: Any,
    ) -> None:
        if not hasattr(history, "positions") or not len(history):
            raise ValueError("give the .history of a run made with minimize(..., history=True)")
        self.history = history
        self.land = Landscape(f, history.space, through=history.best_positions[-1], **options)
        self.minimum = minimum
        self.note = note

    def last(self) -> int:
        """The last step."""
        return len(self.history) - 1

    @staticmethod
    def draw(figure: Figure, scene: SwarmScene, t: int = -1) -> None:
        """Draw step `t` of a scene on an empty figure."""
        history = scene.history
        grid = figure.add_gridspec(2, 2, width_ratios=[2, 3], height_ratios=[3, 2])
        plane, cost, size = (figure.add_subplot(at) for at in (grid[:, 0], grid[0, 1], grid[1, 1]))
        swarm(plane, history, t, scene.land)
        t %= len(history)
        plane.set_title(f"t = {t}, best cost {history.best[t]:.4g}")
        cost_curve(cost, history, scene.minimum, t)
        cost.set(title=scene.note, xlabel="")
        cost.tick_params(labelbottom=False)
        size_curve(size, history, t)
