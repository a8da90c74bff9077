"""Labelled controls. Any other ipywidgets control with a `value` works in an explorer too."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets as widgets
from numpy import format_float_positional


def slider(
    label: str, value: float, low: float, high: float, step: float | None = None
) -> widgets.IntSlider | widgets.FloatSlider:
    """A slider from `low` to `high`: over whole numbers if all its numbers are ints."""
    if not low <= value <= high:
        raise ValueError(f"{label}: the value {value} is not between {low} and {high}")
    common = {"description": label, "value": value, "min": low, "max": high}
    if all(isinstance(number, int) for number in (value, low, high, step or 1)):
        return widgets.IntSlider(step=step or 1, **common)
    step = step or (high - low) / 100
    decimals = len(format_float_positional(step, 2, fractional=False).partition(".")[2])
    return widgets.FloatSlider(step=step, readout_format=f".{decimals}f", **common)


def choice(
    label: str, value: Any, options: Iterable[Any] | Mapping[str, Any], *, slide: bool = False
) -> widgets.Dropdown | widgets.SelectionSlider:
    """A menu, or with `slide` a slider, over values or over ``{shown text: value}``.

    No value may be None, which ipywidgets reads as nothing chosen.
    """
    options = list(options.items() if isinstance(options, Mapping) else options)
    kind = widgets.SelectionSlider if slide else widgets.Dropdown
    return kind(description=label, value=value, options=options)


class Player(widgets.IntSlider):
    """A slider through the steps of a result, with a play button.

    It runs from 0 to ``last(result)`` and starts at `value`. Playing advances `stride` steps at a
    time.
    """

    def __init__(
        self, label: str, last: Callable[[Any], int], value: int = 0, stride: int = 1
    ) -> None:
        super().__init__(description=label, value=value, max=value)
        self.last = last
        self.button = widgets.Play(value=value, max=value, step=stride, interval=100)
        self.button.show_repeat = False
        widgets.jslink((self, "value"), (self.button, "value"))

    def fit(self, result: Any) -> None:
        """Make the range that of `result`."""
        self.max = self.button.max = int(self.last(result))
