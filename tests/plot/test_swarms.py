"""The swarm plots show what a history holds, for any space and method."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from scipy import stats

from swarmlab import plot
from swarmlab.explorer import Explorer, Player, slider
from swarmlab.pso import (
    Binary,
    Choice,
    Integer,
    Real,
    Space,
    digit_probabilities,
    minimize,
    miyagawa,
)


@pytest.fixture(scope="module")
def history():
    return miyagawa.run(0, "f2", "ERPSO", history=True).history


def test_particles_and_ring_links_are_those_of_the_step(history):
    artists = plot.swarm(Figure().subplots(), history, 400)
    points = history.positions[400]
    np.testing.assert_array_equal(artists["particle"].get_xydata(), points)
    links = artists["ring link"].get_xydata().reshape(-1, 3, 2)
    np.testing.assert_array_equal(links[:, 0], points)
    np.testing.assert_array_equal(links[:, 1], [*points[1:], points[0]])


@pytest.mark.parametrize("neighbours", [None, ((1,), (2,), (0,))])
def test_only_a_ring_has_links(neighbours):
    run = miyagawa.run(
        0, "f1", "lbest", t_max=5, history=True, n_particles=3, neighbours=neighbours
    )
    assert "ring link" not in plot.swarm(Figure().subplots(), run.history, 2)


@pytest.mark.parametrize(
    ("kind", "label", "lag"), [("insert", "inserted", 0), ("remove", "removed", 1)]
)
def test_events_are_marked_where_and_when_they_happen(history, kind, label, lag):
    event = next(event for event in history.events if event.kind == kind)
    assert label not in plot.swarm(Figure().subplots(), history, event.step - 1)
    mark = plot.swarm(Figure().subplots(), history, event.step)[label]
    step = event.step - lag
    place = history.positions[step][history.ids[step] == event.particle]
    np.testing.assert_array_equal(mark.get_xydata(), place)


def test_a_landscape_is_a_slice_through_the_given_point():
    space = Space({"a": Integer(0, 1), "b": (0, 1), "c": Real(1, 1e4, log=True)})
    land = plot.Landscape(
        lambda x: 10 * x["a"] + x["b"] + np.log10(x["c"]), space, ("c", "a"), [0, 0.25, 1], 2
    )
    np.testing.assert_allclose(land.values, [[1.25, 3.25], [11.25, 13.25]])
    with pytest.raises(ValueError, match="no dimension 'd'"):
        plot.Landscape(None, space, ("a", "d"))


def test_a_landscape_calls_its_objective_as_minimize_does():
    space = Space([Integer(0, 2), Integer(0, 1)])
    land = plot.Landscape(lambda x, weights: x @ weights, space, args=([1, 10],))
    batched = plot.Landscape(lambda x, k: x[:, 0] + k * x[:, 1], space, args=(10,), batch=True)
    assert land.values.tolist() == batched.values.tolist() == [[0, 1, 2], [10, 11, 12]]


def test_the_lowest_cell_is_drawn_darkest_at_its_place():
    land = plot.Landscape(lambda x: (x[0] - 8) ** 2 + (x[1] + 3) ** 2, Space([(0, 10), (-5, 5)]))
    figure = Figure()
    ax = figure.subplots()
    plot.landscape(ax, land)
    figure.draw_without_rendering()
    assert ax.axis() == (0, 10, -5, 5)
    (image,) = ax.images
    shades = image.to_rgba(image.get_array()).sum(axis=2)
    row, column = (int(share * len(land.values)) for share in (0.2, 0.8))
    assert shades[row, column] == shades.min() < shades.max()
    assert image.origin == "lower"


@pytest.mark.parametrize("offset", [0, -12, 1e6])
def test_a_colour_bar_spans_the_costs_and_tells_its_ticks_apart(offset):
    land = plot.Landscape(lambda x: offset + x @ x, Space([(-1, 1)] * 2))
    ax = Figure().subplots()
    plot.landscape(ax, land)
    bar = ax.images[0].colorbar
    ticks = [float(label.get_text().replace("−", "-")) for label in bar.ax.get_yticklabels()]
    assert (np.diff(ticks) > 0).all()
    assert [ticks[0], ticks[-1]] == pytest.approx([land.values.min(), land.values.max()], abs=0.06)


def test_particles_outside_the_box_are_counted():
    history = miyagawa.run(0, "f2", "lbest", boundary="none", history=True).history
    notes = []
    for t in (0, 100):
        ax = Figure().subplots()
        plot.swarm(ax, history, t)
        notes.append(ax.texts[0].get_text())
    outside = (abs(history.positions[100] - 5) > 5).any(axis=1).sum()
    assert notes == ["", f"Outside the box: {outside} of 9"]


def test_a_scene_moved_to_a_step_equals_one_drawn_there(history):
    def pixels(first, then):
        canvas = FigureCanvasAgg(Figure((8.8, 3.6), layout="constrained"))
        plot.SwarmScene.draw(canvas.figure, scene, first)(then)
        canvas.draw()
        return np.array(canvas.buffer_rgba())

    scene = plot.SwarmScene(history, miyagawa.FUNCTIONS["f2"].objective, resolution=20)
    step = history.events[-1].step
    np.testing.assert_array_equal(pixels(0, step), pixels(step, step))
    assert (pixels(0, 0) != pixels(step, step)).any()


def test_published_rates_get_the_interval_of_their_own_trials():
    rates = pd.DataFrame({"success": [0.5], "success_low": [0.4], "success_high": [0.6]})
    ax = Figure().subplots()
    plot.rate_dots(ax, ["a"], rates, [0.375], trials=1000)
    wilson = stats.binomtest(375, 1000).proportion_ci(method="wilson")
    np.testing.assert_allclose(ax.collections[1].get_segments()[0][:, 0] / 100, wilson)


@pytest.mark.parametrize(
    ("space", "f"),
    [
        ([(-1, 1)], lambda x: x[0] ** 2),
        ([(-1, 1), (2, 2), (0, 5)], lambda x: np.nan if x[0] < 0 else x.sum()),
        ([(0, 1)] * 2, lambda x: np.nan),
        ([(0, 1)] * 2, lambda x: 0.0),
        (Binary(12), sum),
        (
            {"$a^$": Choice(["$\\x$", "_b"]), "_c": Real(1e-3, 1e3, log=True), "d": Binary(2)},
            lambda x: x["_c"] + len(x["$a^$"]),
        ),
    ],
)
def test_any_run_of_the_default_method_can_be_drawn(space, f):
    history = minimize(f, space, max_evals=200, history=True, rng=0).history
    figure = Figure(layout="constrained")
    plot.SwarmScene.draw(figure, plot.SwarmScene(history, f, resolution=10))
    figure.draw_without_rendering()
    _, cost, size = figure.axes
    np.testing.assert_array_equal(cost.lines[0].get_ydata(), history.best)
    np.testing.assert_array_equal(size.lines[0].get_ydata(), history.sizes)
    shares = plot.raster(Figure().subplots(), history, 0).get_array()
    assert shares.shape == history.positions[0].shape
    assert 0 <= shares.min() <= shares.max() <= 1


def test_a_run_without_history_is_refused():
    with pytest.raises(ValueError, match="history=True"):
        plot.SwarmScene(minimize(sum, [(0, 1)], max_evals=10))


def test_a_scene_plays_in_an_explorer_and_saves_as_a_gif(history, tmp_path):
    explorer = Explorer(
        lambda seed: plot.SwarmScene(history),
        plot.SwarmScene.draw,
        {"seed": slider("Seed", 0, 0, 9)},
        {"t": Player("Step", plot.SwarmScene.last)},
    )
    assert explorer.controls["t"].max == miyagawa.T_MAX - 1
    explorer.save_gif(tmp_path / "run.gif", frames=3)
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 3


def test_a_specification_curve_keeps_each_reading_with_its_choices():
    rates = pd.DataFrame({"new": [0.9, 0.1, 0.5], "old": [0.2, 0.6, 0.5]})
    choices = pd.DataFrame({"wall": pd.Categorical(["clip", "clip", "stop"])})
    top, middle, bottom = plot.specification_curve(Figure(), rates, choices, {"new": 1, "old": 0})
    np.testing.assert_allclose(top.lines[0].get_ydata(), [10, 50, 90])
    np.testing.assert_allclose(middle.lines[1].get_ydata(), [-50, 0, 70])
    assert [list(line.get_xdata()) for line in bottom.lines] == [[1, 3], [2]]


def test_the_drawn_areas_are_the_digits_probabilities():
    ax = Figure().subplots()
    plot.digit_areas(ax, centre=0.9, deviation=0.8, n_values=3)
    areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in ax.lines]
    np.testing.assert_allclose(areas, digit_probabilities(0.9, 3, sigma=0.4), atol=1e-3)
