import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from swarmlab import plot
from swarmlab.cluster import Hierarchical


def brackets(lines):
    """The corners of every merge drawn, as merges x 4 x (distance, place)."""
    return np.vstack([line.get_xydata().reshape(-1, 5, 2)[:, :4] for line in lines])


def test_dendrogram_has_scipys_geometry_and_leaf_order():
    merges = hierarchy.linkage(np.random.default_rng(0).random((20, 3)), "average")
    ax = Figure().subplots()
    drawn = brackets(plot.dendrogram(ax, merges, names=range(20)))
    tree = hierarchy.dendrogram(merges, no_plot=True)
    expected = np.dstack([tree["dcoord"], (np.array(tree["icoord"]) - 5) / 10])
    np.testing.assert_allclose(drawn, expected[expected[:, 1, 0].argsort()])
    assert np.argsort(ax.get_yticks()).tolist() == tree["leaves"]


def test_dendrogram_colours_the_clusters_below_the_cut():
    model = Hierarchical(3).fit(np.eye(3).repeat([2, 3, 4], axis=0))
    *branches, cut = plot.dendrogram(Figure().subplots(), model.linkage_matrix_, n_clusters=3)
    assert sorted(len(brackets([line])) for line in branches[:3]) == [1, 2, 3]
    assert cut.get_xdata()[0] == 0.5


def test_dendrogram_draws_names_as_typed_and_long_chains():
    ax = Figure().subplots()
    plot.dendrogram(ax, Hierarchical().fit(np.eye(2)).linkage_matrix_, 2, [r"$\frac$", "a_b"])
    ax.figure.draw_without_rendering()
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"\$\frac\$", "a_b"]
    chain = hierarchy.linkage(np.arange(3000.0)[:, None] ** 2, "single")
    assert len(brackets(plot.dendrogram(Figure().subplots(), chain))) == 2999
    with pytest.raises(ValueError, match="1 names were given for 3000"):
        plot.dendrogram(ax, chain, names=["a"])


def test_cluster_map_shows_shape_by_hue_and_borders_between_clusters():
    ax = Figure().subplots()
    red, _, blue, _ = plot.cluster_map(ax, [[0, 0, 0], [1, 2, 2], [1, 2, 2]]).get_array().T
    assert np.sign(blue - red).T.tolist() == [[1, 1, 1], [-1, 0, 0], [-1, 0, 0]]
    assert [len(line.get_xdata()) // 3 for line in ax.lines] == [2, 3]


def test_the_legend_of_a_cluster_map_explains_its_shades():
    ax = Figure().subplots()
    plot.cluster_map(ax, [[0, 0], [1, 1]])
    assert "Shades" in ax.get_legend().get_title().get_text()


def test_signed_tiles_have_the_shades_of_their_key():
    ax = Figure().subplots()
    sheet = plot.tiles(ax, [[0, 2, 2, 0]], signed=True).get_array()
    key = plot.signed_key(ax).mappable
    np.testing.assert_array_equal(sheet[1, 1:3], key.to_rgba(np.array([0, 1]), bytes=True))
