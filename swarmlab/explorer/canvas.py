"""Rasterise a series of similar figures quickly.

Most of matplotlib's time goes into layout, ticks and axis labels, which seldom change while a
slider moves. They are worked out once and reused for as long as the next figure would repeat them.
"""

from functools import lru_cache
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Bbox
from PIL import Image


class SteadyLayout(ConstrainedLayoutEngine):
    """Gives a bare image its whole panel, so that the layout holds when its shape changes."""

    def execute(self, fig: Figure) -> Any:
        aspects = {ax: ax.get_aspect() for ax in fig.axes if not ax.axison}
        for ax in aspects:
            ax.set_aspect("auto")
        grids = super().execute(fig)
        for ax, aspect in aspects.items():
            ax.set_aspect(aspect)
        return grids


@lru_cache(maxsize=256)
def _stamp(
    text: str, font: FontProperties, colour: Any, dpi: float, across: float, down: float
) -> tuple[np.ndarray, int]:
    """A line of text as pixels, bottom row first, and the margin left of and below its start."""
    margin = ceil(font.get_size_in_points() * dpi / 72)
    width = RendererAgg(1, 1, dpi).get_text_width_height_descent(text, font, False)[0]
    renderer = RendererAgg(ceil(width) + 2 * margin, 3 * margin, dpi)
    context = renderer.new_gc()
    context.set_foreground(colour)
    renderer.draw_text(context, margin + across, 2 * margin + down, text, font, 0)
    return np.asarray(renderer.buffer_rgba())[::-1].copy(), margin


class _Renderer(RendererAgg):
    """Rasterises each line of plain text once, since titles seldom change."""

    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, *rest: Any, **more: Any
    ) -> None:
        if angle or rest or more.get("ismath") or gc.get_rgb()[3] < 1:
            return super().draw_text(gc, x, y, s, prop, angle, *rest, **more)
        pixels, margin = _stamp(s, prop.copy(), gc.get_rgb(), self.dpi, x % 1, y % 1)
        self.draw_image(gc, x // 1 - margin, self.height - y // 1 - margin, pixels)


class Canvas:
    """Turns figures of one size into images."""

    def __init__(self, width: int, height: int, dpi: float) -> None:
        self._renderer = _Renderer(width, height, dpi)
        self._layout_key: Any = None
        self._positions: list[Bbox] = []
        self._frame_key: Any = None
        self._frames: Any = None

    def render(self, figure: Figure) -> Image.Image:
        """The figure's picture. This uses the figure up."""
        FigureCanvasAgg(figure)
        framed = [ax for ax in figure.axes if _has_plain_frame(ax)]
        ticks = [_ticks(axis) for ax in figure.axes if ax.axison for axis in (ax.xaxis, ax.yaxis)]
        self._lay_out(figure, [max(map(len, labels), default=0) for labels, _ in ticks])

        for ax in framed:
            ax.apply_aspect()
        parts = [part for ax in framed for part in (ax.patch, ax.xaxis, ax.yaxis)]
        key = (
            ticks,
            figure.get_facecolor(),
            [(ax.get_position().bounds, ax.get_facecolor(), ax.get_frame_on()) for ax in framed],
            [part.get_visible() for part in parts],
        )
        if key == self._frame_key:
            self._renderer.restore_region(self._frames)
        else:
            self._renderer.clear()
            for part in [figure.patch, *parts]:
                part.draw(self._renderer)
            self._frames = self._renderer.copy_from_bbox(figure.bbox)
            self._frame_key = key
        for part in [figure.patch, *parts]:
            part.set_visible(False)
        for image in (image for ax in figure.axes for image in ax.images):
            _scale_with_pillow(image)
        figure.draw(self._renderer)
        size = (int(self._renderer.width), int(self._renderer.height))
        return Image.frombuffer("RGBA", size, self._renderer.buffer_rgba()).convert("RGB")

    def _lay_out(self, figure: Figure, tick_widths: list[int]) -> None:
        engine = figure.get_layout_engine()
        key = (tick_widths, [_outline(ax) for ax in figure.axes])
        # A figure's own titles and legends are placed by the engine, so they always need it.
        if engine and (key != self._layout_key or figure.texts or figure.subfigs):
            engine.execute(figure)
            self._positions = [ax.get_position(original=True) for ax in figure.axes]
            self._layout_key = key
        elif engine:
            for ax, position in zip(figure.axes, self._positions, strict=True):
                ax.set_position(position)
        figure.set_layout_engine("none")


def _scale_with_pillow(image: AxesImage) -> None:
    """Where an image is only stretched, let Pillow do it: matplotlib takes five times as long."""
    transform, interpolation = image.get_transform(), image.get_interpolation()
    simple = type(image) is AxesImage and type(image.axes) is Axes and image.get_alpha() is None
    own_transform = transform is image.axes.transData or transform is image.axes.transAxes
    if not (simple and own_transform and transform.is_affine):
        return
    if interpolation not in ("auto", "nearest", "bilinear"):
        return

    def make_image(*_: Any, **__: Any) -> tuple[np.ndarray, int, int, None]:
        left, right, bottom, top = image.get_extent()
        corners = transform.transform([(left, bottom), (right, top)])
        (x0, y0), (x1, y1) = np.rint(corners).astype(int).tolist()
        size = abs(x1 - x0), abs(y1 - y0)
        if not 0 < size[0] * size[1] <= np.prod(image.axes.figure.bbox.size):  # zoomed in
            return AxesImage.make_image(image, *_, **__)  # type: ignore[return-value]
        pixels = image.to_rgba(np.ma.asarray(image.get_array()), bytes=True)
        rows_fall = (image.origin == "upper") == (y1 > y0)
        source = Image.fromarray(pixels[:: -1 if rows_fall else 1, :: 1 if x1 > x0 else -1])
        is_coarse = size[0] > 3 * source.width and size[1] > 3 * source.height
        sharp = interpolation == "nearest" or (interpolation == "auto" and is_coarse)
        method = Image.Resampling.NEAREST if sharp else Image.Resampling.BILINEAR
        return np.array(source.resize(size, method)), min(x0, x1), min(y0, y1), None

    image.make_image = make_image  # type: ignore[method-assign, assignment]


def _has_plain_frame(ax: Axes) -> bool:
    """Whether the axes are an ordinary panel: not a colour bar, an inset, polar or 3-D."""
    in_grid = ax.get_subplotspec() is not None and ax.get_axes_locator() is None
    return type(ax) is Axes and in_grid and ax.axison and ax.get_visible()


def _ticks(axis: Axis) -> tuple[list[str], tuple[Any, ...]]:
    """An axis's tick labels, and everything else that decides how it looks."""
    major, minor = axis.get_majorticklocs(), axis.get_minorticklocs()
    labels = axis.get_major_formatter().format_ticks(list(major))
    return labels, (
        list(major),
        list(minor),
        list(axis.get_view_interval()),
        axis.get_scale(),
        axis.get_major_formatter().get_offset(),
        (axis.label.get_text(), axis.label.get_color()),
        axis.get_tick_params(which="major"),
        axis.get_tick_params(which="minor"),
    )


def _outline(ax: Axes) -> tuple[Any, ...]:
    """What decides how much room a panel needs."""
    titles = [ax.get_title(loc=side) for side in ("left", "center", "right")]
    shape = round(ax.get_data_ratio(), 2) if ax.axison and ax.get_aspect() != "auto" else None
    return (
        ax.get_position(original=True).bounds,
        ax.axison,
        shape,
        [len(text.splitlines()) for text in (*titles, ax.get_xlabel(), ax.get_ylabel())],
    )
