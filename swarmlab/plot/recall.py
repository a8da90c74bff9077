"""One trial of the NBFA network, level by level."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from swarmlab.plot.style import ACCENT, BLACK, BLUE, GREY

if TYPE_CHECKING:
    from swarmlab.factor import Trajectory


def recall_excitation(ax: Axes, trial: "Trajectory") -> list[Line2D]:
    """Draw the Lyapunov function λ and the threshold T against the activity level."""
    lines = ax.plot(trial.k, trial.lyapunov, color=BLACK, label="λ, active neurons")
    lines += ax.plot(trial.k, trial.threshold, "--", color=BLUE, label="T, best outsider")
    ax.set(xlabel="Active neurons k", ylabel="Excitation")
    return lines


def recall_contrast(ax: Axes, trial: "Trajectory") -> list[Line2D]:
    """Draw R against the activity level, with dots at point attractors and a ring at the factor."""
    still = trial.point_attractor
    chosen = trial.k == trial.candidate
    lines = ax.plot(trial.k, trial.contrast, color=GREY, linewidth=1)
    lines += ax.plot(
        trial.k[still], trial.contrast[still], ".", color=BLACK, label="point attractor"
    )
    lines += ax.plot(
        trial.k[chosen],
        trial.contrast[chosen],
        "o",
        color=ACCENT,
        fillstyle="none",
        markersize=10,
        markeredgewidth=1.5,
        label="factor",
    )
    ax.set(xlabel="Active neurons k", ylabel="Contrast R")
    return lines
