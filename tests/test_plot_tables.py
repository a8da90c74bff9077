import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse

from swarmlab import plot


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
