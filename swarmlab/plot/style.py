"""The one style: black and an accent first, then Okabe and Ito's colour-blind safe palette."""

from typing import Any

from cycler import cycler

BLACK = "#000000"
ACCENT = "#D55E00"
BLUE = "#0072B2"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#8C8C8C"
COLOURS = [BLACK, ACCENT, BLUE, GREEN, ORANGE, PURPLE, SKY, GREY]

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.linewidth": 0.8,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.titley": 1.0,
    "figure.constrained_layout.use": True,
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.figsize": (7.0, 3.6),
    "figure.titlesize": 11,
    "font.family": "DejaVu Sans",
    "font.size": 10,
    "image.cmap": "cividis",
    "image.interpolation": "nearest",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
}


def literal(label: object, width: int = 32) -> str:
    """A user's label as text that matplotlib draws as typed, cut to `width` characters."""
    text = " ".join(str(label).split())
    if len(text) > width:
        text = text[: width - 1] + "…"
    # A legend skips labels that start with an underscore; the word joiner has no width.
    return ("\u2060" if text.startswith("_") else "") + text.replace("$", r"\$")
