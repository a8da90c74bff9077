from io import BytesIO

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from swarmlab.explorer import Explorer, Player, choice, slider
from swarmlab.plot import STYLE


def draw(figure, values, t, scale):
    left, right = figure.subplots(1, 2)
    left.plot(values)
    left.plot(t, values[t], "o", label=f"step {t}")
    left.set(yscale=scale, xlabel="Step", title=f"t = {t}")
    left.legend()
    figure.colorbar(right.imshow(np.outer(values, values) * (t + 1) % 7))


@pytest.fixture
def calls():
    return []


@pytest.fixture
def explorer(calls):
    def compute(n, power):
        if n < 2:
            raise ValueError("<n> is too small")
        calls.append(n)
        return (1 + np.arange(n)) ** power

    controls = {"n": slider("Points", 8, 1, 20), "power": slider("Power", 1.0, 0.0, 3.0, 0.1)}
    view = {
        "t": Player("Step", lambda values: len(values) - 1, value=6),
        "scale": choice("Scale", "linear", ["linear", "log"]),
    }
    return Explorer(compute, draw, controls, view)


def shown(explorer):
    return np.asarray(Image.open(BytesIO(explorer.image.value)), dtype=int)


def share_differing(explorer):
    """Of the pixels shown, from the figure of the call shown as matplotlib alone draws it."""
    figure = eval(explorer.call)
    with mpl.rc_context(STYLE):
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
    plain = np.asarray(canvas.buffer_rgba(), dtype=int)[..., :3]
    return (np.abs(shown(explorer) - plain) > 8).mean()


@pytest.mark.parametrize("changes", [{}, {"t": 2}, {"scale": "log"}, {"n": 20, "power": 3.0}])
def test_the_call_shown_gives_the_picture_shown(explorer, changes):
    for name, value in changes.items():
        explorer.controls[name].value = value
    assert share_differing(explorer) < 0.005


@pytest.mark.parametrize("origin", ["upper", "lower"])
@pytest.mark.parametrize(
    "limits", [{}, {"xlim": (2.5, -0.5)}, {"ylim": (-1, 2)}, {"xlim": (0.49, 0.51)}]
)
def test_images_keep_their_place_and_orientation(origin, limits):
    def draw(figure, _):
        ax = figure.subplots()
        ax.imshow([[0, 1, 2], [3, np.nan, 5]], origin=origin, aspect="auto")
        ax.set(**limits)

    assert share_differing(Explorer(lambda: None, draw, {})) < 0.005


def test_panels_made_ahead_never_show_in_a_picture_that_wants_others():
    def draw(figure, n, t):
        for ax in figure.subplots(1, n, squeeze=False)[0] if n < 3 else [figure.gca()]:
            ax.plot([t, n])

    explorer = Explorer(lambda n: n, draw, {"n": slider("n", 2, 0, 3)}, {"t": slider("t", 0, 0, 1)})
    for name, value in [("t", 1), ("n", 1), ("n", 2), ("n", 3), ("n", 1)]:
        explorer._prepare()
        explorer.controls[name].value = value
        assert share_differing(explorer) < 0.001


def test_scrubbing_redraws_without_computing(explorer, calls):
    before = shown(explorer)
    explorer.controls["t"].value = 3
    assert (shown(explorer) != before).any()
    explorer.controls["t"].value = 6
    assert (shown(explorer) == before).all()
    assert calls == [8]


def test_the_player_follows_the_result_and_reset_computes_once(explorer, calls):
    explorer.controls["n"].value = 3
    explorer.controls["power"].value = 0.1 + 0.2
    assert explorer.call == "explorer.figure(n=3, power=0.3, t=2, scale='linear')"
    explorer.reset()
    assert explorer.settings == {"n": 8, "power": 1.0, "t": 6, "scale": "linear"}
    assert calls == [8, 3, 3, 8]


def test_an_impossible_setting_shows_its_message_and_the_next_works(explorer):
    explorer.controls["n"].value = 1
    assert "&lt;n&gt; is too small" in explorer.status.value
    explorer.controls["n"].value = 9
    assert "n=9" in explorer.status.value
    assert explorer.image.layout.visibility is None


def test_static_viewers_get_the_picture(explorer):
    bundle = explorer._repr_mimebundle_()
    assert Image.open(BytesIO(bundle["image/png"])).size == (880, 360)
    assert bundle["text/plain"] == explorer.call


def test_a_run_is_saved_as_a_gif(explorer, tmp_path):
    explorer.save_gif(tmp_path / "run.gif", frames=4)
    with Image.open(tmp_path / "run.gif") as gif:
        assert (gif.format, gif.n_frames) == ("GIF", 4)


def test_an_unknown_setting_is_named(explorer):
    with pytest.raises(TypeError, match="'size'"):
        explorer.figure(size=3)
