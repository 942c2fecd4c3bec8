import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from mpl_toolkits.axes_grid1 import ImageGrid
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy.cluster import hierarchy

import covey
from covey._utils.colours import palette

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


def by_place(points):
    """What each point is drawn with, sorted by where it lies."""
    order = np.argsort(points.get_offsets()[:, 0])
    looks = (
        points.get_sizes(),
        points.get_linewidths(),
        points.get_facecolors(),
        points.get_edgecolors(),
    )
    return [np.resize(look, (len(order), *np.shape(look)[1:]))[order] for look in looks]


def test_options_stay_with_their_points():
    X, ramp = np.column_stack([np.arange(40), np.arange(40) % 2 * 9]), np.linspace(0.1, 1, 40)
    greys = [str(level) for level in ramp]
    groups = covey.agglomerate(X).cut(n_clusters=3)
    ax = covey.plot.clusters(X, groups, s=ramp * 50, lw=ramp, alpha=ramp, edgecolors=greys)
    sizes, widths, faces, edges = by_place(rendered(ax).collections[0])
    assert_allclose([sizes / 50, widths, faces[:, 3], edges[:, 0]], [ramp] * 4)


def test_one_colour_is_not_taken_for_three_values():
    X = [[0, 0], [1, 0], [9, 0]]
    ax = covey.plot.clusters(X, covey.agglomerate(X).cut(n_clusters=2), edgecolors=(1, 0.5, 0))
    assert_array_equal(ax.collections[0].get_edgecolors(), [[1, 0.5, 0, 1]])


def test_a_clustering_and_sizes_follow_the_rows_by_name():
    result, sizes = covey.affinity_propagation(FRAME), pd.Series(range(1, 7), index=NAMES)
    same, turned = (covey.plot.clusters(X, result, s=sizes) for X in (FRAME, FRAME[::-1]))
    assert_equal(by_place(turned.collections[0]), by_place(same.collections[0]))
    assert_array_equal(turned.collections[1].get_offsets(), same.collections[1].get_offsets())
    tree, other = (covey.agglomerate(X) for X in (FRAME, FRAME[::-1]))
    colours = lines(covey.plot.dendrogram(tree, other.cut(n_clusters=2))).get_colors()
    assert np.count_nonzero(np.ptp(colours[:, :3], axis=1) == 0) <= 2  # only the root is in ink


@pytest.mark.parametrize("way", ["upper", "lower", "lower by default"])
def test_each_label_and_leaf_stays_with_its_row(way):
    frame = pd.DataFrame({"x": [0, 9, 1, 5]}, index=list("abcd"))
    options = {} if way == "lower by default" else {"origin": way}
    with plt.rc_context({"image.origin": "lower"}):
        ax = covey.plot.heatmap(frame, covey.agglomerate(frame), cmap="gray", **options)
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1]
    for place, name in enumerate(texts(ax.yaxis)):
        x, y = ax.transData.transform((0, place))
        assert pixels[int(y), int(x), 0] == pytest.approx(frame.x[name] / 9 * 255, abs=2)
        assert ax.child_axes[0].transData.transform((0, place))[1] == pytest.approx(y)
    assert ax.yaxis_inverted() == (way == "upper")


@pytest.mark.parametrize(
    ("options", "limits"),
    [
        ({"cmap": "RdBu_r"}, (-3, 3)),
        ({"cmap": plt.get_cmap("coolwarm"), "vmax": None}, (-3, 3)),
        ({"vmax": 2}, (-3, 2)),
        ({"cmap": "turbo"}, (-1, 3)),
        ({"cmap": "RdBu_r", "vmin": -1, "vmax": 2}, (-1, 2)),
        ({"cmap": "viridis"}, (-1, 3)),
    ],
)
def test_a_diverging_map_is_centred_on_zero(options, limits):
    assert covey.plot.heatmap([[-1, 3], [0, 3]], **options).images[0].get_clim() == limits


@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
@pytest.mark.parametrize("panels", [1, 2])
def test_the_trees_and_the_colour_bar_stay_in_their_panel(layout, panels):
    figure, axes = plt.subplots(1, panels, layout=layout, squeeze=False)
    trees = covey.agglomerate(FRAME), covey.agglomerate(FRAME.T)
    ax = covey.plot.heatmap(FRAME, *trees, ax=axes[0, -1])
    figure.canvas.draw()
    assert len(ax.child_axes) == 3
    for box in (child.get_tightbbox() for child in ax.child_axes):
        assert all(figure.bbox.contains(*corner) for corner in box.corners())
        assert not any(box.overlaps(other.bbox) for other in axes[0, :-1])


def test_heatmaps_in_a_grid_that_places_its_own_axes():
    figure = plt.figure()
    left, right = (
        covey.plot.heatmap(FRAME, ax=ax) for ax in ImageGrid(figure, 111, (1, 2), aspect=False)
    )
    figure.canvas.draw()
    assert left.bbox.x1 < right.child_axes[0].bbox.x0


@pytest.mark.parametrize("scale", [1, 1000])
def test_a_condensed_branch_is_as_wide_as_its_rows(scale):
    X = np.vstack([blobs(300, 2), blobs(100, 2) * scale])
    result = covey.hdbscan(X, 15)
    ax = rendered(covey.plot.condensed_tree(result))
    assert ax.get_yscale() == ("log" if scale > 1 else "linear")
    outlines, colours = ax.collections[0].get_paths(), ax.collections[0].get_facecolors()[:, :3]
    widths = np.array([np.ptp(outline.vertices[:, 0]) for outline in outlines])
    assert_allclose(widths[0], 400)
    for size, colour in zip(result.sizes, palette(result.n_clusters), strict=False):
        assert_allclose(widths[(colours == colour).all(axis=1)].max(), size)
    assert {text.get_text() for text in ax.texts} <= set(map(str, range(result.n_clusters)))
    assert ax.texts


def test_a_condensed_tree_of_noise_of_copies_and_of_parts_that_never_join():
    graph = covey.proximity_graph(blobs(100, 2), radius=1.5)
    for result in (
        covey.hdbscan(blobs(40, 2), 30),
        covey.hdbscan(np.repeat(blobs(9, 2), 7, axis=0)),
        covey.hdbscan(distances=graph, absent=np.inf),
    ):
        ax = rendered(covey.plot.condensed_tree(result))
        assert all(np.isfinite(path.vertices).all() for path in ax.collections[0].get_paths())
    with pytest.raises(TypeError, match="hdbscan"):
        covey.plot.condensed_tree(covey.dbscan(blobs(40, 2), 1))
