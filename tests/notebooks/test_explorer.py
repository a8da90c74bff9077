from io import BytesIO

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from swarmlab.explorer import Explorer, Player, choice, slider
from swarmlab.pso import minimize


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


def shows_its_call(explorer):
    """Whether the pixels shown are those of the call shown, as matplotlib alone draws it."""
    canvas = FigureCanvasAgg(eval(explorer.call))
    canvas.draw()
    return np.array_equal(shown(explorer), np.asarray(canvas.buffer_rgba())[..., :3])


def test_the_call_shown_gives_the_picture_shown(explorer):
    for changes in [{}, {"t": 2}, {"scale": "log"}, {"n": 20, "power": 3.0}]:
        for name, value in changes.items():
            explorer.controls[name].value = value
        assert shows_its_call(explorer)


def test_playing_updates_the_artists_and_gives_the_picture_of_a_new_drawing():
    drawn = []

    def draw(figure, n, t, grid):
        ax = figure.subplots()
        image = ax.imshow(np.eye(n))
        ax.grid(grid)
        drawn.append(figure)

        def update(step):
            image.set_array(np.roll(np.eye(n), step))
            ax.set_title("Step" + "\n." * step)

        update(t)
        return update

    view = {"t": Player("t", lambda n: n, value=1), "grid": choice("Grid", True, [True, False])}
    explorer = Explorer(lambda n: n, draw, {"n": slider("n", 4, 2, 9)}, view)
    for name, value, n_drawn in [("t", 3, 0), ("t", 0, 0), ("grid", False, 1), ("n", 5, 1)]:
        drawn.clear()
        explorer.controls[name].value = value
        assert len(drawn) == n_drawn
        assert shows_its_call(explorer)


@pytest.mark.parametrize("inside_minimize", [False, True])
def test_an_interrupt_is_said_and_leaves_no_result(inside_minimize):
    stops = [KeyboardInterrupt]

    def cost(x):
        if x[0] > 1 and stops:
            raise stops.pop()
        return x[0]

    def compute(high):
        return minimize(cost, [(0, high)], max_evals=50, rng=0) if inside_minimize else cost([high])

    explorer = Explorer(compute, lambda figure, _: None, {"high": slider("High", 1, 1, 9)})
    explorer.controls["high"].value = 9
    assert "Interrupted" in explorer.status.value
    assert explorer.image.layout.visibility == "hidden"
    explorer.draw = lambda figure, result: stops.append(result)
    explorer.figure()
    assert stops[0].nfev == 50 if inside_minimize else stops == [9]


def test_reset_can_lead_elsewhere_than_to_the_start():
    controls = {"flip": slider("Flip", 0.4, 0.0, 0.5), "n": slider("n", 2, 1, 3)}
    explorer = Explorer(dict, lambda figure, _: None, controls, reset_to={"flip": 0.0})
    assert explorer.settings == {"flip": 0.4, "n": 2}
    explorer.controls["n"].value = 3
    explorer.reset()
    assert explorer.settings == {"flip": 0.0, "n": 2}


def test_the_buttons_save_labelled_files_and_replace_none(explorer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "explorer-1.png").write_text("mine")
    for button in explorer.children[-1].children[1:3]:
        button.click()
    assert "explorer-1.gif" in explorer.status.value
    assert (tmp_path / "explorer-1.png").read_text() == "mine"
    for name, height in [("explorer-2.png", 720), ("explorer-1.gif", 360)]:
        with Image.open(name) as saved:
            assert np.asarray(saved.convert("L"))[height:].min() < 128  # the line of settings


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
