import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse

from swarmlab import plot
from swarmlab.cluster import Hierarchical


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()


def labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_loadings_mark_members_and_keep_names_as_text(ax):
    factors = pd.DataFrame({"columns": [["$a^^$", "b"], ["b", 3]], "explained": [0.5, 0.25]})
    dots = plot.loadings(ax, factors)
    assert dots.get_offsets().tolist() == [[0, 0], [0, 1], [1, 1], [1, 2]]
    assert labels(ax.yaxis) == [r"\$a^^\$", "b", "3"]


def test_loadings_share_the_lines_between_large_factors(ax):
    factors = pd.DataFrame({"columns": [range(100), range(100, 200)], "explained": 0.5})
    plot.loadings(ax, factors, max_columns=4)
    assert labels(ax.yaxis) == ["0", "1", "100", "101"]
    assert "4 of 200" in ax.get_ylabel()


def test_reordered_puts_the_factor_first_and_tells_cells_apart(ax):
    table = pd.DataFrame({"a": [1, None, 0], "b": [0, 1, 0]}, index=["x", "y", "z"])
    image = plot.reordered(ax, table, [[0], [1], [1]], [[0, 1]]).get_array()
    assert (labels(ax.xaxis), labels(ax.yaxis)) == (["b", "a"], ["y", "z", "x"])
    assert image[0, 0, :3].tolist() == [0, 0, 0]
    assert len(np.unique(image.reshape(-1, 4), axis=0)) == 5


def test_reordered_samples_a_large_table_without_factors(ax):
    image = plot.reordered(ax, sparse.eye_array(3000), np.zeros((3000, 0)), np.zeros((0, 3000)))
    assert image.get_array().shape[:2] == (1000, 1000)
    assert "1,000 of 3,000" in ax.get_ylabel()


def test_hidden_errors_average_the_repeats(ax):
    trials = pd.DataFrame(
        {"k": [1, 1, 2], "automatic": [False, False, True], "hidden_error": [0.2, 0.4, 0.1]}
    ).assign(fit_error=0.0, majority_error=0.5)
    heights = [line.get_ydata()[0] for line in plot.hidden_errors(ax, trials)]
    assert heights == pytest.approx([0.5, 0.3, 0.0, 0.1])


def test_the_log_loss_is_drawn_against_its_own_baseline(ax):
    trials = pd.DataFrame({"k": [1, 2], "automatic": [False, True], "hidden_log_loss": [0.6, 0.4]})
    lines = plot.hidden_errors(ax, trials.assign(baseline_log_loss=0.7), log_loss=True)
    assert [line.get_ydata()[0] for line in lines] == [0.7, 0.6, 0.4]


def test_loadings_keep_the_strongest_columns_and_size_their_dots(ax):
    factor = {"columns": ["ale", "tea", "whole milk"], "strengths": [0.1, 0.4, 0.8], "explained": 1}
    dots = plot.loadings(ax, pd.DataFrame([factor]), max_columns=2)
    assert labels(ax.yaxis) == ["whole milk", "tea"]
    assert dots.get_sizes()[0] == 2 * dots.get_sizes()[1]


def test_profiles_show_the_columns_that_differ_most(ax):
    centres = [[0.5, 0.1, 0.9, np.nan], [0.5, 0.8, 0.0, np.nan]]
    image = plot.profiles(ax, centres, [0, 1, 1], ["same", "b", "a", "unseen"], max_columns=2)
    assert (labels(ax.yaxis), labels(ax.xaxis)) == (["a", "b"], ["1\n1", "2\n2"])
    assert image.get_array().tolist() == [[0.9, 0.0], [0.1, 0.8]]


PARTS = ["Car", "Cart", "Bus", "Train, regional", "Train, express"]


@pytest.mark.parametrize(
    "pattern",
    [
        "Which of these ways to travel did you use last month? [{}]",
        "{}: how often did you use this way to travel last month?",
        "In the course of last month, did you take the {} to get to your place of work?",
        "survey_2021_block_a_question_{}_answer_given_by_the_parent",
    ],
)
def test_shortened_labels_keep_the_part_that_differs(pattern):
    short = plot.shortened([*map(pattern.format, PARTS), "age"])
    assert all(part in label for part, label in zip([*PARTS, "age"], short, strict=True))
    assert max(map(len, short)) <= 32


@pytest.mark.parametrize("width", [8, 24, 32])
def test_labels_that_differ_stay_different_and_equal_ones_equal(width):
    rng = np.random.default_rng(0)
    words = ["a ", "long_", "牛" * 15, "somewhat ", "x"]
    names = ["".join(rng.choice(words, rng.integers(12))).strip() for _ in range(300)]
    short = plot.shortened(names, width)
    assert len(set(short)) == len(set(names)) == len(set(zip(names, short, strict=True)))
    assert max(map(len, short)) <= width


def test_every_figure_tells_long_names_apart():
    names = [f"Which of these ways to travel did you use last month? [{part}]" for part in PARTS]
    table = pd.DataFrame(np.eye(5), columns=names)
    first, second, third = Figure().subplots(3)
    plot.loadings(first, pd.DataFrame([{"columns": names, "explained": 1}]))
    plot.reordered(second, table, np.eye(5), np.eye(5))
    plot.dendrogram(third, Hierarchical().fit(table).linkage_matrix_, names=names)
    for axis in (first.yaxis, second.xaxis, third.yaxis):
        assert set(labels(axis)) == {f"…[{part}]" for part in PARTS}
