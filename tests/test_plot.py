import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy

import covey

from samples import blobs, deep_chain

NAMES = ["$x^$", "a b", "it's", "(c), [d]", r"\frac{", "_hidden"]
FRAME = pd.DataFrame(blobs(6, 2), index=NAMES, columns=["$\\bad$", "50%"])


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


def rendered(ax):
    ax.figure.savefig(io.BytesIO(), format="png", dpi=40)
    return ax


def lines(ax):
    return next(c for c in ax.collections if isinstance(c, LineCollection))


def texts(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


@pytest.mark.parametrize("orientation", ["top", "bottom", "left", "right"])
def test_dendrogram_has_scipys_geometry_and_literal_names(orientation):
    tree = covey.agglomerate(FRAME)
    groups = tree.cut(n_clusters=3)
    ax = rendered(covey.plot.dendrogram(tree, groups, orientation=orientation))
    is_upright = orientation in ("top", "bottom")
    assert texts(ax.xaxis if is_upright else ax.yaxis) == [NAMES[row] for row in tree.leaves]
    corners = np.array(lines(ax).get_segments())[:, :2, :: 1 if is_upright else -1].reshape(-1, 2)
    theirs = hierarchy.dendrogram(tree.linkage_matrix, no_plot=True)
    expected = np.column_stack([(np.ravel(theirs["icoord"]) - 5) / 10, np.ravel(theirs["dcoord"])])
    assert_allclose(sorted(corners.tolist()), sorted(expected.tolist()))
    level = ax.lines[0].get_xydata()[0, int(is_upright)]
    assert_array_equal(tree.cut(height=level).labels, groups.labels)


def test_each_cluster_has_its_colour():
    tree = covey.agglomerate(blobs(300, 2))
    ax = plt.subplots()[1]
    assert covey.plot.dendrogram(tree, tree.cut(n_clusters=14), ax=ax) is ax
    assert len(np.unique(lines(ax).get_colors(), axis=0)) == 15


def test_large_and_deep_trees_are_folded():
    for tree in (covey.agglomerate(blobs(20_000, 2)), deep_chain(100_000)):
        ax = rendered(covey.plot.dendrogram(tree, tree.cut(n_clusters=4)))
        assert 100 < len(lines(ax).get_segments()) < 15_000


def test_merges_that_never_happen_and_one_point():
    ax = rendered(covey.plot.dendrogram(covey.agglomerate([[0], [10], [99]], max_height=20)))
    assert (ax.get_yticks()[-1], texts(ax.yaxis)[-1]) == (11, "never")
    single = covey.agglomerate([[0]])
    assert texts(rendered(covey.plot.dendrogram(single, single.cut(n_clusters=1))).xaxis) == ["0"]


def test_heatmap_follows_the_trees_by_name():
    rows, columns = covey.agglomerate(FRAME), covey.agglomerate(FRAME.T)
    ax = rendered(covey.plot.heatmap(FRAME[::-1], rows=rows, columns=columns))
    ordered = FRAME.iloc[rows.leaves, columns.leaves]
    assert_array_equal(ax.images[0].get_array(), ordered)
    assert (texts(ax.yaxis), texts(ax.xaxis)) == (list(ordered.index), list(ordered.columns))
    with pytest.raises(ValueError, match="6 rows, but their tree has 2"):
        covey.plot.heatmap(FRAME, rows=columns)


def test_a_tall_heatmap_is_averaged():
    X = blobs(3000, 3)
    assert_allclose(covey.plot.heatmap(X).images[0].get_array(), (X[::2] + X[1::2]) / 2)


@pytest.mark.parametrize("dims", [1, 2, 5])
def test_clusters_marks_the_exemplars(dims):
    X = blobs(80, dims)
    result = covey.affinity_propagation(X)
    points, marks = (c.get_offsets() for c in rendered(covey.plot.clusters(X, result)).collections)
    assert (len(points), len(marks)) == (80, result.n_clusters)
    if dims == 2:
        assert_array_equal(marks, X[result.exemplars])


def test_clusters_has_literal_titles_and_checks_the_rows():
    groups = covey.agglomerate(FRAME).cut(n_clusters=3, min_size=2)
    assert rendered(covey.plot.clusters(FRAME, groups)).get_xlabel() == "$\\bad$"
    with pytest.raises(ValueError, match="6 rows"):
        covey.plot.clusters(FRAME[:3], groups)


@pytest.mark.parametrize("columns", [["a", "b"], ["b", "a"], ["b"]])
def test_centres_follow_the_columns_drawn(columns):
    frame = pd.DataFrame({"a": [0, 0, 9, 9], "b": [7, 5, 0, 2]})
    ax = covey.plot.clusters(frame[columns], covey.birch(frame, 2), linewidth=1)
    expected = pd.DataFrame({"a": [0, 9], "b": [6, 1]})[columns]
    assert_allclose(ax.collections[1].get_offsets()[:, : len(columns)], expected)


@pytest.mark.parametrize(("vmin", "extend"), [(0, "neither"), (4, "both")])
def test_the_colour_bar_shows_clipping(vmin, extend):
    assert covey.plot.heatmap([[1, 10], [5, 9]], vmin=vmin).images[0].colorbar.extend == extend
