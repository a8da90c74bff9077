"""The one widget: controls, a computation and its picture."""

import os
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from html import escape
from itertools import count
from pathlib import Path
from threading import Timer
from typing import Any

import ipywidgets as widgets
from IPython import get_ipython
from matplotlib.figure import Figure
from PIL import Image

from swarmlab._utils.progress import Interrupted, unattended
from swarmlab.explorer.controls import Player, Receipt
from swarmlab.explorer.pictures import DPI, Drawing, encoded, labelled
from swarmlab.plot.style import ACCENT
from swarmlab.resources import FILM_TYPE, FRAMES_VARIABLE

_NOTICEABLE_SECONDS = 0.1
_CONTROL_WIDTH = "292px"
# A narrower readout leaves more of a slider to drag. Without its kernel, as in a reopened
# notebook, the explorer keeps its picture and its controls are out of use.
_CSS = """<style>
.swarmlab-explorer .widget-readout {min-width: 46px !important}
.swarmlab-explorer.jupyter-widgets-disconnected :is(.widget-box:first-child, button)
  {pointer-events: none; opacity: 0.5}
.swarmlab-explorer.jupyter-widgets-disconnected::after
  {content: "As last seen. Run the notebook to use the controls."}
.swarmlab-explorer.jupyter-widgets-disconnected::before,
.swarmlab-explorer .jupyter-widgets-disconnected::before {display: none}
</style>"""


class Explorer(widgets.VBox):
    """A picture that follows its controls.

    Parameters
    ----------
    compute : callable
        ``compute(**controls)`` does the slow work and returns any result.
    draw : callable
        ``draw(figure, result, **view)`` draws on an empty matplotlib figure. To play faster, it may
        return a function ``update(step)`` that moves its artists to another step of the `Player`.
    controls : dict of widgets
        Moving one of these computes and draws.
    view : dict of widgets, optional
        Moving one of these only draws.
    size : (float, float)
        The figure's width and height, in inches of 100 pixels.
    reset : str
        The text on the reset button.
    reset_to : dict, optional
        Values that the button restores. Other controls go back to their first values.

    Examples
    --------
    >>> from swarmlab.explorer import slider
    >>> def powers(n):
    ...     return [x**n for x in range(10)]
    >>> def draw(figure, values):
    ...     figure.subplots().plot(values)
    >>> explorer = Explorer(powers, draw, {"n": slider("Exponent", 2, 1, 5)})
    >>> explorer.controls["n"].value = 3
    >>> explorer.call
    'explorer.figure(n=3)'
    """

    def __init__(
        self,
        compute: Callable[..., Any],
        draw: Callable[..., Any],
        controls: Mapping[str, widgets.ValueWidget],
        view: Mapping[str, widgets.ValueWidget] | None = None,
        *,
        size: tuple[float, float] = (8.8, 3.6),
        reset: str = "Reset",
        reset_to: Mapping[str, Any] | None = None,
    ) -> None:
        self.compute = compute
        self.draw = draw
        self.size = size
        self.view = dict(view or {})
        if shared := set(controls) & set(self.view):
            raise ValueError(f"{min(shared)!r} is in both controls and view")
        self.controls = {**controls, **self.view}
        self._players = {n: c for n, c in self.controls.items() if isinstance(c, Player)}
        self._player_name = next(iter(self._players), "")
        self._defaults = self._after_reset = self._with(reset_to or {})
        self._computed: tuple[dict[str, Any], Any] | None = None
        self._shown: tuple[dict[str, Any], Drawing] | None = None
        self._name = "explorer"
        self._holding = False

        self.image = widgets.Image(format="png", layout={"max_width": "100%"})
        self.status = widgets.HTML(layout={"flex": "1"})
        self._receipt = Receipt(self._reset_if_moved)
        buttons = [
            _button(reset, "undo", self.reset),
            _button("Save", "image", lambda: self._save(self.save_picture, ".png")),
        ]
        if self._players:
            buttons.append(_button("Save GIF", "film", lambda: self._save(self.save_gif, ".gif")))
        rows = [self._labelled(name, control) for name, control in self.controls.items()]
        super().__init__(
            [
                widgets.Box(rows, layout={"flex_flow": "row wrap"}),
                widgets.Box([self.image], layout={"align_items": "flex-start"}),
                widgets.HBox([*buttons, self.status, widgets.HTML(_CSS), self._receipt]),
            ]
        )
        self.add_class("swarmlab-explorer")
        self._refresh(strict=True)
        # The browser keeps one change in flight and merges those made meanwhile, so working
        # inside the observer is what lets a fast drag end on its last value with no backlog.
        for control in self.controls.values():
            control.observe(self._changed, "value")

    @property
    def settings(self) -> dict[str, Any]:
        """The value of every control."""
        values = {name: control.value for name, control in self.controls.items()}
        # A slider at 0.3 arrives as 0.30000000000000004.
        return {n: float(f"{v:.12g}") if isinstance(v, float) else v for n, v in values.items()}

    @property
    def call(self) -> str:
        """The Python that makes the current picture."""
        return self._call(self.settings)

    def figure(self, **settings: Any) -> Figure:
        """The picture as a matplotlib figure; settings not named are as the controls stand."""
        return self._drawing(self._with(settings)).figure

    def reset(self) -> None:
        """Stop playing, and put every control back."""
        with self._hold():
            for name, player in self._players.items():
                player.button.playing = False
                player.max = max(self._defaults[name], player.max)
            for name, value in self._defaults.items():
                self.controls[name].value = value
        self._receipt.request()  # the browser may still hold changes from before the click
        self._changed()
        self._after_reset = self.settings

    def save_picture(self, path: str | Path) -> None:
        """Save the picture at 200 dpi, with the settings below it."""
        drawing = self._drawing(self.settings)
        drawing.figure.set_dpi(2 * DPI)
        labelled(drawing.pixels(), self.call, 2 * DPI).save(path, dpi=(2 * DPI, 2 * DPI))

    def save_gif(self, path: str | Path, *, frames: int = 100, fps: float = 10) -> None:
        """Save at most `frames` steps of the player as an animation, with the settings below."""
        if not self._players:
            raise ValueError("only an explorer with a Player can be saved as a GIF")
        first, *rest = (
            labelled(picture, self._call(self.settings | {self._player_name: step}))
            for step, picture in self._frames(frames)
        )
        first.save(path, "GIF", save_all=True, append_images=rest, duration=1000 / fps, loop=0)

    def _labelled(self, name: str, control: widgets.ValueWidget) -> widgets.Widget:
        control.description = control.description or name
        control.style.description_width = "108px"
        control.layout.width = _CONTROL_WIDTH
        if not isinstance(control, Player):
            return control
        control.layout.flex = "1"
        return widgets.HBox([control, control.button], layout={"width": "884px"})

    def _call(self, settings: Mapping[str, Any]) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
        return f"{self._name}.figure({arguments})"

    def _with(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        if unknown := changes.keys() - self.controls.keys():
            raise TypeError(f"no control is named {min(unknown)!r}; use {', '.join(self.controls)}")
        return {**self.settings, **changes}

    def _result(self, settings: Mapping[str, Any]) -> Any:
        inputs = {name: value for name, value in settings.items() if name not in self.view}
        if self._computed is None or self._computed[0] != inputs:
            try:
                with warnings.catch_warnings(action="error", category=Interrupted):
                    self._computed = inputs, self.compute(**inputs)
            except Interrupted:  # half a run is no result
                raise KeyboardInterrupt from None
        return self._computed[1]

    def _drawing(self, settings: Mapping[str, Any]) -> Drawing:
        result, view = self._result(settings), {name: settings[name] for name in self.view}
        step = view.get(self._player_name)
        return Drawing(lambda figure: self.draw(figure, result, **view), self.size, step)

    def _picture(self, settings: dict[str, Any]) -> Image.Image:
        """The pixels. If only the step has changed, a drawing that can be updated is reused."""
        others = settings | {self._player_name: None} if self._player_name in self.view else {}
        shown, self._shown = self._shown, None  # an error may leave a drawing half updated
        if shown and shown[0] == others and shown[1].update:
            drawing = shown[1]
            drawing.move_to(settings[self._player_name])
        else:
            drawing = self._drawing(settings)
        self._shown = others, drawing
        return drawing.pixels()

    def _frames(self, most: int) -> Iterator[tuple[int, Image.Image]]:
        """Evenly spaced steps of the player, each with its picture."""
        last = self._players[self._player_name].last(self._result(self.settings))
        for step in sorted({round(frame * last / max(most - 1, 1)) for frame in range(most)}):
            yield step, self._picture(self.settings | {self._player_name: step})

    @contextmanager
    def _hold(self) -> Iterator[None]:
        """Move controls without a refresh for each."""
        self._holding = True
        try:
            yield
        finally:
            self._holding = False

    @contextmanager
    def _working(self, doing: str, strict: bool = False) -> Iterator[None]:
        """Say so if the work lasts long enough to notice, and say why if it does not finish."""
        timer = Timer(_NOTICEABLE_SECONDS, self._say, [f"<b>{doing}…</b>"])
        timer.start()
        try:
            try:
                yield
            finally:
                timer.cancel()
                timer.join()
        except (Exception, KeyboardInterrupt) as error:
            message = str(error) or repr(error)
            if isinstance(error, KeyboardInterrupt):
                message = "Interrupted. Move a control to go on."
            self._say(f'<b style="color:{ACCENT}">{escape(message)}</b>')
            if strict:
                raise

    def _changed(self, _: Any = None) -> None:
        if not self._holding:
            self._refresh(strict=unattended())

    def _reset_if_moved(self) -> None:
        if self.settings != self._after_reset:
            self.reset()

    def _refresh(self, strict: bool) -> None:
        """Bring the picture up to date. An error is shown in its place, and raised if `strict`."""
        png = None
        with self._working("Computing", strict):
            result = self._result(self.settings)
            with self._hold():
                for player in self._players.values():
                    player.fit(result)
            png = encoded(self._picture(self.settings), "PNG", compress_level=1)
        self.image.layout.visibility = None if png else "hidden"
        if png:
            self.image.value = png
            self._say_call()

    def _save(self, save: Callable[[Path], None], ending: str) -> None:
        """Save under a new name, in the notebook's folder."""
        paths = (Path(f"{self._name}-{number}{ending}") for number in count(1))
        path = next(path for path in paths if not path.exists())
        with self._working("Saving"):
            save(path)
        if path.exists():
            self._say(f"Saved as <code>{escape(path.name)}</code>, beside the notebook.")

    def _say(self, html: str) -> None:
        self.status.value = (
            f'<div style="line-height:1.3;padding:5px;min-height:2.6em">{html}</div>'
        )

    def _say_call(self) -> None:
        self._say(f"<code>{escape(self.call)}</code>")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """The live widget for a person at a kernel, and its picture for every other viewer."""
        variables = getattr(get_ipython(), "user_ns", {})
        names = (name for name, value in variables.items() if value is self and name[0] != "_")
        self._name = next(names, self._name)
        self._say_call()
        bundle = {} if unattended() else super()._repr_mimebundle_(**options)
        bundle |= {"image/png": bytes(self.image.value), "text/plain": self.call}
        if self._players and (frames := int(os.environ.get(FRAMES_VARIABLE, 0))):
            bundle[FILM_TYPE] = {
                "label": self._players[self._player_name].description,
                "frames": [
                    (step, b64encode(encoded(picture, "WEBP", quality=70, method=1)).decode())
                    for step, picture in self._frames(frames)
                ],
            }
        return bundle


def _button(text: str, icon: str, action: Callable[[], None]) -> widgets.Button:
    button = widgets.Button(description=text, icon=icon, layout={"width": "auto", "flex": "none"})
    button.on_click(lambda _: action())
    return button
