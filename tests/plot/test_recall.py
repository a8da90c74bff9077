import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from swarmlab import plot
from swarmlab.datasets import make_bars
from swarmlab.factor import NBFA


def test_recall_plots_ring_the_bar_and_nothing_in_a_failed_trial():
    trials = NBFA(random_state=0).fit(make_bars(size=16, random_state=0).data).trajectories_
    found = next(trial for trial in trials if trial.accepted)
    lyapunov, threshold = plot.recall_excitation(Figure().subplots(), found)
    k = lyapunov.get_xdata()
    contrast = lyapunov.get_ydata() / (k - 1) - threshold.get_ydata() / k
    curve, _, ring = plot.recall_contrast(Figure().subplots(), found)
    assert np.allclose(curve.get_ydata(), contrast)
    assert list(ring.get_xdata()) == [16]
    assert len(plot.recall_contrast(Figure().subplots(), trials[-1])[-1].get_xdata()) == 0


def test_sweep_draws_each_method_s_mean_and_range():
    trials = pd.DataFrame({"method": list("aaaab"), "x": [2, 2, 1, 1, 1], "y": [0, 4, 5, 7, 99]})
    ax = Figure().subplots()
    (line,) = plot.sweep(ax, trials, "x", "y", {"a": {"color": "black"}})
    assert line.get_xydata().tolist() == [[1, 6], [2, 2]]
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {0, 4, 5, 7}
