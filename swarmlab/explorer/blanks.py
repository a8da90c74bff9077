"""Empty figures whose panels are made before they are asked for.

Making Axes is nearly half of the work in a simple picture, and a drawing asks for the same ones
every time. So the next set is made while the browser is busy with the last picture.
"""

from collections.abc import Callable
from io import BytesIO
from typing import Any

from matplotlib.figure import Figure

from swarmlab.explorer.canvas import SteadyLayout

_Request = tuple[str, tuple[Any, ...], dict[str, Any]]


class Blank(Figure):
    """A figure that notes how its panels were asked for, and shows itself without pyplot."""

    request: _Request | None = None
    _waiting: Any = None

    def subplots(self, *arguments: Any, **options: Any) -> Any:
        return self._panels(("subplots", arguments, options))

    def subplot_mosaic(self, *arguments: Any, **options: Any) -> Any:
        return self._panels(("subplot_mosaic", arguments, options))

    def _panels(self, request: _Request) -> Any:
        if self._waiting is not None and repr(request) == repr(self.request):
            panels, self._waiting = self._waiting, None
            return panels
        self.request = None if self.axes else request
        method, arguments, options = request
        return getattr(Figure, method)(self, *arguments, **options)

    def _repr_png_(self) -> bytes:
        png = BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()


class Blanks:
    """Hands out figures of one size to a drawing function."""

    def __init__(self, size: tuple[float, float], dpi: float) -> None:
        self._new = lambda: Blank(figsize=size, dpi=dpi, layout=SteadyLayout())
        self._request: _Request | None = None
        self._spare: Blank | None = None

    def prepare(self) -> None:
        """Make the panels that the last drawing asked for."""
        if self._request and not self._spare:
            spare = self._new()
            spare._waiting = spare._panels(self._request)
            self._spare = spare

    def drawn(self, draw: Callable[[Figure], Any]) -> Figure:
        figure, self._spare = self._spare or self._new(), None
        draw(figure)
        if figure._waiting is not None:  # it wanted other panels this time
            return self.drawn(draw)
        self._request = figure.request
        return figure
