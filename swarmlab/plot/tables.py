"""A factorised table: its factors by name, its cells reordered, and its errors."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from swarmlab.bits import as_bits, count, unpack
from swarmlab.plot.style import ACCENT, BLACK, BLUE, GREY, SKY, literal

if TYPE_CHECKING:
    import pandas as pd

_CELL_KINDS = {
    "0": "white",
    "1, unexplained": ACCENT,
    "0, in a factor": SKY,
    "1, in a factor": BLACK,
    "missing": "#C8C8C8",
}
_MAX_LINES = 1000
_MAX_LABELS = 45


def loadings(
    ax: Axes, factors: "pd.DataFrame", max_factors: int = 20, max_columns: int = 40
) -> PathCollection:
    """A dot where a column belongs to a factor, from a model's `factors_` table.

    If there are too many, the first factors are drawn, each with its first few columns.
    """
    shown = factors.head(max_factors)
    names = list(dict.fromkeys(name for members in shown["columns"] for name in members))
    by_rank = sorted(
        (pair for members in shown["columns"] for pair in enumerate(members)),
        key=lambda pair: pair[0],
    )
    kept = set(list(dict.fromkeys(name for _, name in by_rank))[:max_columns])
    lines = {name: line for line, name in enumerate(name for name in names if name in kept)}
    dots = [
        (x, lines[name])
        for x, members in enumerate(shown["columns"])
        for name in members
        if name in lines
    ]
    ticks = [f"{index}\n{share:.0%}" for index, share in shown["explained"].items()]
    ax.set_xticks(range(len(shown)), ticks, fontsize=8)
    ax.set_yticks(range(len(lines)), [literal(name) for name in lines], fontsize=8)
    ax.set(xlim=(-0.5, max(len(shown), 1) - 0.5), ylim=(max(len(lines), 1) - 0.5, -0.5))
    ax.set_xlabel(_of("factor, and share of ones explained", len(shown), len(factors)))
    ax.set_ylabel(_of("column", len(lines), len(names)))
    ax.grid(color="#E4E4E4")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    x, y = np.reshape(dots, (-1, 2)).T
    return ax.scatter(x, y, s=36, color=BLACK)


def reordered(ax: Axes, X: Any, scores: Any, components: Any, legend: bool = True) -> AxesImage:
    """The table with its rows and columns grouped by factor, coloured by what is explained.

    Of more than 1,000 rows or columns an evenly spaced sample is drawn.
    """
    bits = as_bits(X)
    scores, components = np.asarray(scores, bool), np.asarray(components, bool)
    if (len(scores), components.shape[1]) != bits.shape:
        raise ValueError(
            f"Scores of shape {scores.shape} and components of shape {components.shape} do not "
            f"make a table of shape {bits.shape}."
        )
    rows = _grouped(scores.T, count(bits.ones))
    columns = _grouped(components, count(bits.T.ones))
    covered = scores[rows] @ components[:, columns].astype(np.float32) > 0
    kinds = unpack(bits.ones[rows], bits.n_columns)[:, columns] + 2 * covered
    if bits.observed is not None:
        kinds[~unpack(bits.observed[rows], bits.n_columns)[:, columns]] = 4

    for axis, order, labels in ((ax.xaxis, columns, bits.columns), (ax.yaxis, rows, bits.index)):
        if labels is None or len(order) > _MAX_LABELS:
            axis.set_ticks([])
        else:
            names = [literal(label, 24) for label in labels[order]]
            axis.set_ticks(range(len(order)), names, fontsize=8)
    ax.tick_params(axis="x", labelrotation=90)
    ax.set_xlabel(_of("columns, by factor", len(columns), bits.n_columns))
    ax.set_ylabel(_of("rows, by factor", len(rows), len(scores)))
    ax.spines[:].set_visible(True)
    if legend:
        present = [list(_CELL_KINDS.items())[kind] for kind in (3, 1, 2, 4) if kind in kinds]
        handles = [Patch(color=colour, label=name) for name, colour in present]
        ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
    image = (255 * to_rgba_array(list(_CELL_KINDS.values()))).round().astype(np.uint8)[kinds]
    return ax.imshow(image, aspect="auto", interpolation="nearest")


def hidden_errors(ax: Axes, trials: "pd.DataFrame") -> list[Line2D]:
    """Errors against the number of factors, from `hidden_cell_errors`.

    Lines are means over the repeats, and the band is their range.
    """
    told = trials[~trials["automatic"]].groupby("k")
    automatic = trials[trials["automatic"]]
    hidden = told["hidden_error"].agg(["mean", "min", "max"])
    baseline = trials["majority_error"].mean()
    lines = [ax.axhline(baseline, color=GREY, linestyle="--", label="hidden, by column majority")]
    if len(hidden):
        ax.fill_between(hidden.index, hidden["min"], hidden["max"], color=ACCENT, alpha=0.15, lw=0)
        lines += ax.plot(hidden["mean"], "o-", color=ACCENT, label="hidden cells")
        lines += ax.plot(told["fit_error"].mean(), "s-", color=BLACK, label="cells seen in the fit")
    if len(automatic):
        point = automatic["k"].mean(), automatic["hidden_error"].mean()
        lines += ax.plot(*point, "*", color=BLUE, markersize=12, label="hidden, automatic fit")
    ax.set(xlabel="number of factors", ylabel="wrong cells")
    # The headroom is for the legend.
    ax.set_ylim(0, 1.3 * ax.get_ylim()[1])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="upper right", ncols=2)
    return lines


def _grouped(memberships: np.ndarray, n_ones: np.ndarray) -> np.ndarray:
    """An order with the first factor's lines first, and so on within each group; thinned out."""
    order = np.lexsort([-n_ones, *np.packbits(~memberships, axis=0)[::-1]])
    return order[np.linspace(0, len(order) - 1, min(len(order), _MAX_LINES)).round().astype(int)]


def _of(label: str, shown: int, total: int) -> str:
    return label if shown == total else f"{label} ({shown:,} of {total:,})"
