"""Cluster maps, tanglegrams, scores and support: what they show, and that all of it can be read."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import covey
from covey._utils.colours import UNASSIGNED, palette
from covey.plot import clustermap, tanglegram

from samples import blobs, polars_cases, texts


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


def study(n, dims=12):
    """A table with gaps and awkward names, and annotations for its rows and its columns."""
    rng, tail = np.random.default_rng(0), " of a very long name, as genes and titles have"
    rows = [f"$x^{i}$" + tail * (i % 7 == 0) for i in range(n)]
    columns = [f"_{j} $\\bad$" + tail * (j == 3) for j in range(dims)]
    table = pd.DataFrame(np.where(np.eye(n, dims), np.nan, blobs(n, dims, 5)), rows, columns)
    kinds = [None, *(f"_kind ${i % 15}$" for i in range(n - 1))]
    by_row = pd.DataFrame({"$kind$": kinds, "length": rng.uniform(0, 3e6, n)}, rows)
    days = pd.date_range("2024-01-01", periods=dims)
    by_column = pd.DataFrame({"treated": np.arange(dims) < 5, "day of the visit": days}, columns)
    return table, by_row, by_column


def drawn_texts(figure, dpi, monkeypatch):
    """Each text that is drawn, with its box."""
    found, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            found[text] = Text.get_window_extent(text, renderer)

    figure.set_dpi(dpi)
    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.canvas.draw()
    return [(text.get_text(), box) for text, box in found.items()]


@pytest.fixture
def readable(monkeypatch):
    def check(figure, tables=()):
        """Returns the texts. None leaves the figure, or lies on another or on one of the tables."""
        for dpi in (100, 250):
            found = drawn_texts(figure, dpi, monkeypatch)
            for words, box in found:
                assert figure.bbox.padded(1).count_contains(box.corners()) == 4, words
                assert not any(box.overlaps(ax.bbox) for ax in tables), words
            for (first, a), (second, b) in itertools.combinations(found, 2):
                assert not a.padded(-1).overlaps(b.padded(-1)), (first, second)
        return [words for words, _ in found]

    return check


def pixel(ax, x, y):
    ax.figure.canvas.draw()
    across, up = ax.transData.transform((x, y))
    return np.asarray(ax.figure.canvas.buffer_rgba())[::-1][int(up), int(across), :3] / 255


def ticks(axis):
    names = [text.get_text() for text in axis.get_ticklabels()]
    return dict(zip(names, axis.get_ticklocs(), strict=True))


def legends(figure):
    return {
        legend.get_title().get_text(): {
            text.get_text(): patch.get_facecolor()[:3]
            for text, patch in zip(legend.get_texts(), legend.get_patches(), strict=True)
        }
        for legend in figure.legends
    }


@pytest.mark.parametrize("n", [10, 60, 2000])
@pytest.mark.parametrize("figsize", [None, (8, 6)])
def test_all_of_a_cluster_map_can_be_read(n, figsize, readable):
    table, by_row, by_column = study(n)
    annotations = {"row_annotations": by_row, "column_annotations": by_column}
    drawn = clustermap(table, scale="rows", split=(7, 3), figsize=figsize, **annotations)
    shown = set(readable(drawn.figure, [drawn.ax]))
    assert shown >= {*by_row, *by_column, *by_row["$kind$"].dropna(), "z-score", "missing"}
    assert shown >= {"True", "False", "2024-01-01", "2024-01-12"}
    assert {words.split()[0] for words in shown} >= set("0123456")
    if figsize is None:
        assert shown >= {*table.columns, *(table.index if n < 100 else [])}
    else:
        assert tuple(drawn.figure.get_size_inches()) == figsize


def test_each_cell_and_strip_has_its_rows_colour():
    table, by_row, _ = study(10, 5)
    more = pd.concat([by_row[::-1], pd.DataFrame({"$kind$": ["unused"]}, ["another"])])
    drawn = clustermap(table, split=(3, 2), row_annotations=more["$kind$"], cmap="gray", center=1)
    rows, columns, image = ticks(drawn.ax.yaxis), ticks(drawn.ax.xaxis), drawn.ax.images[0]
    assert list(rows) == list(table.index[drawn.rows.leaves])
    assert list(columns) == list(table.columns[drawn.columns.leaves])
    assert np.mean(image.get_clim()) == pytest.approx(1)
    column, key = table.columns[2], legends(drawn.figure)["$kind$"]
    assert list(key) == [*(f"_kind ${i}$" for i in range(9)), "missing"]
    strip = next(ax for ax in drawn.figure.axes if "$kind$" in ticks(ax.xaxis))
    clusters = drawn.figure.axes[drawn.figure.axes.index(strip) - 1]
    labels = drawn.row_clustering.to_frame().cluster
    for name, place in rows.items():
        value = table.loc[name, column]
        expected = to_rgb(UNASSIGNED) if np.isnan(value) else image.to_rgba(value)[:3]
        assert_allclose(pixel(drawn.ax, columns[column], place), expected, atol=0.01)
        assert_allclose(
            pixel(strip, 0.5, place), key[by_row["$kind$"].fillna("missing")[name]], atol=0.01
        )
        assert_allclose(pixel(clusters, 0.1, place), palette(3)[labels[name]], atol=0.01)
    places, along = np.array(list(rows.values())), labels[list(rows)].to_numpy()
    assert_array_equal(np.diff(places) > 1.01, np.diff(along) != 0)
    gap = np.flatnonzero(np.diff(along))[0]
    assert_allclose(pixel(drawn.ax, columns[column], places[gap : gap + 2].mean()), 1)


def cells(drawn):
    return np.ma.filled(drawn.ax.images[0].get_array(), np.nan)


@pytest.mark.parametrize(("scale", "axis"), [("rows", 1), ("columns", 0)])
def test_z_scores_are_clustered_and_drawn(scale, axis):
    table = study(30)[0]
    scores = stats.zscore(table.to_numpy(), axis, ddof=1, nan_policy="omit")
    drawn = clustermap(table, scale=scale, method="complete", metric="cityblock")
    metric = covey.Metric("cityblock", missing="pairwise")
    assert_allclose(drawn.rows.linkage_matrix, covey.linkage(scores, "complete", metric))
    assert_allclose(drawn.columns.linkage_matrix, covey.linkage(scores.T, "complete", metric))
    assert_allclose(cells(drawn), scores[drawn.rows.leaves][:, drawn.columns.leaves])
    assert sum(drawn.ax.images[0].get_clim()) == 0


def test_a_constant_row_scales_to_0():
    drawn = clustermap([[0.1] * 3, [1, 2, 3]], scale="rows", rows=False, columns=False)
    assert_allclose(cells(drawn), [[0, 0, 0], [-1, 0, 1]], atol=1e-15)
    assert (drawn.rows, drawn.columns, drawn.row_clustering) == (None, None, None)


def test_trees_and_clusters_of_your_own():
    table = study(20)[0].fillna(0)
    tree = covey.agglomerate(table[::-1], "single")
    drawn = clustermap(table, rows=tree, columns=False, split=tree.cut(n_clusters=1))
    assert drawn.rows is tree
    assert_array_equal(cells(drawn), table.loc[tree.names[tree.leaves]])
    groups = covey.Clustering.from_labels(pd.Series([1, -1, 0, 1] * 5, table.index)[::-1])
    drawn = clustermap(table, rows=False, split=groups)
    assert list(ticks(drawn.ax.yaxis))[:6] == [*table.index[2::4], table.index[0]]
    assert list(legends(drawn.figure)["cluster (rows)"]) == ["unassigned (5)", "0 (5)", "1 (10)"]


def test_a_renamed_tree_and_a_table_that_has_lost_rows():
    table = pd.DataFrame(blobs(30, 3))[5:]
    tree, groups = covey.agglomerate(table), covey.agglomerate(table[::-1]).cut(n_clusters=3)
    tree.names, kinds = list(map(chr, range(65, 90))), pd.Series(list("aaaaa") + list("bc" * 13))
    for split in (3, groups):
        drawn = clustermap(
            table[::-1], rows=tree, columns=False, split=split, row_annotations=kinds
        )
        assert_array_equal(cells(drawn)[~np.isnan(cells(drawn)[:, 0])], table.iloc[tree.leaves])
        assert (len(cells(drawn)), list(legends(drawn.figure)[""])) == (27, ["b", "c"])
    image = covey.plot.heatmap(table[::-1], tree).images[0]
    assert_array_equal(image.get_array(), table.iloc[tree.leaves])


def test_no_band_of_a_tall_table_spans_two_clusters_or_is_too_thin_to_see():
    X = np.repeat([[0.0, 0], [50, 50], [9, 9]], [2001, 1, 2000], axis=0)
    drawn = clustermap(X, split=3)
    assert set(cells(drawn)[~np.isnan(cells(drawn))]) == {0, 9, 50}
    drawn.figure.canvas.draw()
    box, pixels = drawn.ax.bbox, np.asarray(drawn.figure.canvas.buffer_rgba())
    line = pixels[:, int(box.x0 + 9)].astype(int)
    assert np.sum(np.abs(line - drawn.ax.images[0].to_rgba(50, bytes=True)).max(axis=1) < 2) >= 3


@pytest.mark.usefixtures("natively")
@pytest.mark.parametrize(
    ("table", "metric"),
    [
        (texts(30, 20), covey.Metric("cosine", zero="far", w=np.arange(1, 21))),
        (covey.Bits(np.packbits(blobs(30, 16) > 0, axis=1)), "tanimoto"),
        *polars_cases(lambda pl: [(pl.DataFrame(blobs(30, 4)), "correlation")]),
    ],
)
def test_other_tables(table, metric):
    dense = table.toarray() if sparse.issparse(table) else np.asarray(table, float)
    drawn = clustermap(table, metric=metric)
    assert_allclose(cells(drawn), dense[drawn.rows.leaves][:, drawn.columns.leaves])
    assert_allclose(drawn.rows.linkage_matrix, covey.linkage(table, "average", metric))


def test_a_mixed_frame_keeps_its_columns(readable):
    frame = pd.DataFrame({"a": [1, 2, None, 9], "b": list("xxyz")})
    notes = {"same": [3] * 4, "none": [None] * 4, "span": pd.to_timedelta([0, 1, 2, 3], "h")}
    drawn = clustermap(frame, metric="gower", row_annotations=notes)
    assert (drawn.rows.n_leaves, drawn.columns) == (4, None)
    assert set(readable(drawn.figure)) >= {"3", "missing", "3:00:00"}


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (3, 300)])
def test_thin_tables(shape, readable):
    pl = pytest.importorskip("polars")
    drawn = clustermap(blobs(*shape), row_annotations=pl.Series("kind", ["a"] * shape[0]))
    assert "kind" in readable(drawn.figure, [drawn.ax])


def test_many_categories_and_very_long_names(readable):
    frame = pd.DataFrame(blobs(60, 3), [f"{i} " + "many words " * 40 for i in range(60)])
    drawn = clustermap(frame, row_annotations={name: list(map(str, range(60))) for name in "ab"})
    readable(drawn.figure, [drawn.ax])
    assert [len(set(key.values())) for key in legends(drawn.figure).values()] == [60, 60]
    assert drawn.figure.get_figwidth() < 14


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"scale": "row"}, ValueError, "did you mean 'rows'"),
        ({"split": (1, 2, 3)}, ValueError, "split must be a pair"),
        ({"split": (2, 2), "columns": False}, ValueError, "the columns have none"),
        ({"split": np.zeros(70)}, TypeError, "wrap labels with Clustering.from_labels"),
        ({"rows": np.eye(4)}, TypeError, "rows must be a Dendrogram"),
        ({"metric": "correlation"}, ValueError, "columns=False; taken as rows, row 2.*constant"),
        ({"row_annotations": [1, 2]}, ValueError, "row_annotations must have 70 rows, not 2"),
        ({"row_annotations": "kind"}, TypeError, "must be a series or a frame"),
        ({"column_annotations": pd.Series([1] * 3, list("abz"))}, ValueError, "lacks 'c'"),
        ({"row_annotations": list(map(str, range(70)))}, ValueError, "70 categories"),
        ({"figsize": (1, 1)}, ValueError, r"figsize=\(1, 1\) has no room"),
    ],
)
def test_errors_leave_no_figure(options, error, message):
    with pytest.raises(error, match=message):
        clustermap(pd.DataFrame(blobs(70, 2), columns=["a", "b"]).assign(c=0.0), **options)
    assert not plt.get_fignums()


def test_colours_stay_apart_for_colour_blind_readers():
    """In CIELAB, under normal sight, protanopia, deuteranopia and tritanopia (Machado, 2009)."""
    sights = [
        np.eye(3),
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ]
    to_xyz = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
    linear = np.where((rgb := palette(20)) > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    for sight in sights:
        x, y, z = np.cbrt(to_xyz @ np.clip(sight @ linear.T, 0, 1))
        assert covey.pdist(np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])).min() > 12


@pytest.mark.parametrize("n", [10, 60, 2000])
def test_a_tanglegram_joins_each_name_to_itself(n, readable):
    table = study(n)[0].fillna(0)
    ax = tanglegram(covey.agglomerate(table), covey.agglomerate(table[::-1], "single"))
    readable(ax.figure)
    left, right = (ticks(panel.yaxis) for panel in ax.child_axes)
    ends = np.array(ax.collections[0].get_segments())[:, :, 1]
    assert len(ends) == min(n, 1500)
    if n < 100:
        assert sorted(ends.tolist()) == sorted([left[name], right[name]] for name in table.index)


def test_equal_trees_untangle(rng):
    table = study(40)[0].fillna(0)
    trees = covey.agglomerate(table), covey.agglomerate(table.iloc[rng.permutation(40)])

    def slopes(**options):
        return np.diff(
            np.array(tanglegram(*trees, **options).collections[0].get_segments())[..., 1]
        )

    assert not slopes().any()
    assert slopes(untangle=False).any()


def test_a_tanglegram_colours_common_subtrees_or_clusters():
    X = [[0], [2], [5], [9], [50], [51], [54]]
    trees = covey.agglomerate(X, "single"), covey.agglomerate(X, "complete")
    for clustering, sizes in ((None, [2, 2, 3]), (trees[0].cut(n_clusters=2), [3, 4])):
        colours = tanglegram(*trees, clustering).collections[0].get_colors()
        assert sorted(np.unique(colours, axis=0, return_counts=True)[1]) == sizes
    assert tanglegram(*[covey.agglomerate([[0]])] * 2).child_axes


@pytest.mark.parametrize("orientation", ["top", "bottom", "left", "right"])
@pytest.mark.parametrize("n", [10, 60])
def test_support_is_written_at_its_merge(n, orientation, readable):
    tree = covey.agglomerate(study(n)[0].fillna(0))
    support = tree.support(20)
    ax = covey.plot.dendrogram(tree, support=support, orientation=orientation)
    assert set(readable(ax.figure)) >= set(tree.names)
    at = int(orientation in ("top", "bottom"))
    merge_at = {height: merge for merge, height in enumerate(tree.linkage_matrix[:, 2])}
    assert len(ax.texts) >= 4
    for text in ax.texts:
        merge = merge_at[text.xy[at]]
        assert text.get_text() == f"{100 * support.au[merge]:.0f}/{100 * support.share[merge]:.0f}"
    dots = sorted(merge_at[height] for height in ax.lines[0].get_xydata()[:, at])
    assert_array_equal(dots, np.flatnonzero(support.au[:-1] >= 0.95))


def test_any_numbers_as_support():
    tree = covey.agglomerate([[0], [3], [10], [14]])
    assert [t.get_text() for t in covey.plot.dendrogram(tree, support=[0.5, np.nan, 1]).texts] == [
        "0.5"
    ]


@pytest.mark.parametrize("layout", [np.asarray, pd.DataFrame])
def test_scores(layout, readable):
    scores = covey.agglomerate(blobs(200, 2, centres=5)).score_cuts([9, 2, 5, 3])
    ax = covey.plot.scores(layout(scores))
    readable(ax.figure)
    for panel, name in zip(
        [ax, *ax.child_axes], ["silhouette", "calinski_harabasz", "height_gap"], strict=True
    ):
        curve, ring = (line.get_xydata().tolist() for line in panel.lines)
        assert curve == sorted(np.column_stack([scores.n_clusters, scores[name]]).tolist())
        assert ring == [max(curve, key=lambda point: point[1])]
    with pytest.raises(TypeError, match="score_cuts"):
        covey.plot.scores(np.eye(3))


def test_no_name_stands_beside_a_mean():
    X = pd.DataFrame(blobs(1600, 3), [f"gene {i}" for i in range(1600)])
    drawn = covey.plot.clustermap(X, figsize=(5, 130))
    ax = covey.plot.heatmap(X, ax=plt.subplots(figsize=(5, 150))[1])
    for axes in (drawn.ax, ax):
        assert axes.images[0].get_array().shape[0] == 1500
        assert not axes.get_yticklabels()
    assert len(covey.plot.clustermap(X[:200], figsize=(5, 20)).ax.get_yticklabels()) == 200


@pytest.mark.parametrize("n", [30, 4500])
def test_unordered_categories_are_painted_as_categories(n):
    shops = np.where(np.arange(n) % 3 == 0, "east", np.where(np.arange(n) < n / 2, "west", "north"))
    X = pd.DataFrame({"price": np.arange(n) / 2, "shop": shops})
    drawn = covey.plot.clustermap(X, metric="gower", rows=False)
    (legend,) = drawn.figure.legends
    assert legend.get_title().get_text() == "shop"
    colours = {
        t.get_text(): h.get_facecolor()
        for t, h in zip(legend.texts, legend.legend_handles, strict=True)
    }
    expected = shops if n == 30 else shops[1::3]  # the commonest of each three
    for ax in (drawn.ax, covey.plot.heatmap(X)):
        numbers, painted = (np.ma.masked_invalid(image.get_array()) for image in ax.images)
        assert numbers.mask[:, 1].all()
        assert not painted[:, 0, 3].any()
        painted = painted / 255 if painted.dtype == np.uint8 else painted
        assert_allclose(painted[:, 1], [colours[shop] for shop in expected], atol=1 / 255)


@pytest.mark.parametrize(
    ("options", "limits"),
    [
        ({"vmin": -2, "vmax": 2}, (-2, 2)),
        ({"vmax": 3}, (-3, 3)),
        ({"vmin": -1, "vmax": 4}, (-1, 4)),
        ({"vmin": 0, "vmax": 5}, (0, 5)),
        ({"center": 2, "vmin": 1}, (1, 3)),
    ],
)
def test_limits_leave_the_centre_its_colour(options, limits):
    image = clustermap(blobs(20, 4), **options).ax.images[0]
    centre, both = options.get("center", 0), plt.get_cmap("RdBu_r")
    assert image.get_clim() == limits
    assert_allclose(image.to_rgba(centre), both(0.5), atol=0.02)
    assert_allclose(image.to_rgba(99), both(1.0), atol=0.02)


def test_limits_with_no_centre():
    X = np.abs(blobs(20, 4))
    assert clustermap(X, vmax=3).ax.images[0].get_clim() == (X.min(), 3)
    image = clustermap(X - 1, vmin=2, vmax=3).ax.images[0]
    assert (image.get_clim(), image.cmap.name) == ((2, 3), "viridis")
    for options in ({"vmin": 1, "vmax": 1}, {"vmin": 999}):
        with pytest.raises(ValueError, match="vmin must be under vmax"):
            clustermap(X, **options)


def test_chosen_colours_of_annotations():
    notes = {
        "sex": list("mfmf"),
        "ill": [True, False] * 2,
        "age": [0, 1, 2, 2],
        "site": list("abca"),
    }
    chosen = {
        "sex": {"f": "red", "m": "#0000ff", "unused": "green"},
        "ill": ["white", "black"],
        "age": ["black", "white"],
        "site": "Set1",
    }
    options = {"rows": False, "columns": False, "row_annotations": notes}
    drawn = clustermap(blobs(4, 3), annotation_colors=chosen, **options)
    strips = {
        ax.get_xticklabels()[0].get_text(): ax for ax in drawn.figure.axes if ax.get_xticklabels()
    }
    wanted = {
        "sex": ["blue", "red", "blue"],
        "ill": ["black", "white", "black"],
        "age": ["black", "0.5", "white"],
        "site": plt.get_cmap("Set1").colors[:3],
    }
    for title, colours in wanted.items():
        found = [pixel(strips[title], 0.5, row) for row in range(3)]
        assert_allclose(found, [to_rgb(colour) for colour in colours], atol=0.01)
    assert drawn.figure.legends[0].get_patches()[0].get_facecolor()[:3] == to_rgb("red")
    for bad, message in (
        ({"gender": {}}, "'gender', which is not in"),
        ({"sex": {"f": "red"}}, "no colour for 'm'"),
        ({"site": ["red"]}, "needs 3 colours"),
    ):
        with pytest.raises(ValueError, match=message):
            clustermap(blobs(4, 3), annotation_colors=bad, **options)


@pytest.mark.parametrize("figsize", [None, (6, 5)])
def test_marked_names_lead_to_their_own_rows(readable, figsize):
    table = pd.DataFrame(blobs(4000, 300), [f"${i}$" for i in range(4000)]).add_prefix("c")
    tree = covey.agglomerate(table)
    places = [0, 1, 2, 3, 2000, 2001, 3999]
    names = list(table.index[tree.leaves[places]])
    options = {"rows": tree, "columns": False, "figsize": figsize}
    drawn = clustermap(table, mark=[*names[::-1], "c7", "c8"], **options)
    words = readable(drawn.figure, [drawn.ax])
    assert [word for word in words if word[0] in "$c"] == ["c7", "c8", *names]
    lines = np.array(drawn.ax.collections[0].get_segments())
    assert_allclose(lines[:, 0, 1], places)
    assert_allclose(lines[:, -1, 1], drawn.ax.get_yticks())
    cells = drawn.ax.images[0].get_array()
    assert all((cells == row).all(axis=1).any() for row in table.loc[names].to_numpy())


def test_bad_marks():
    table = pd.DataFrame(blobs(200, 3))
    with pytest.raises(ValueError, match="mark has 'TP53', which names no row or column"):
        clustermap(table, mark="TP53")
    with pytest.raises(ValueError, match="no room for the 150 names of mark"):
        clustermap(table, mark=range(150), figsize=(5, 5))
    assert plt.get_fignums() == []


@pytest.mark.parametrize("orientation", ["top", "bottom", "left", "right"])
def test_several_cuts_as_strips(readable, orientation):
    tree = covey.agglomerate(blobs(30, 2))
    cuts = [tree.cut(n_clusters=k) for k in (2, 7)]
    for given, titles in (
        (cuts, ["2 clusters", "7 clusters"]),
        (dict(zip(["$a$", "b"], cuts, strict=True)), ["$a$", "b"]),
    ):
        ax = covey.plot.dendrogram(tree, given, orientation=orientation)
        assert {*titles} <= {*readable(ax.figure)}
    flip = 1 if orientation in ("top", "bottom") else -1
    depth = min(ax.get_ylim() if flip > 0 else ax.get_xlim())
    for cut, share in zip(cuts, (0.3, 0.8), strict=True):
        found = [pixel(ax, *(place, share * depth)[::flip]) for place in (0, 15, 29)]
        assert_allclose(found, palette(7)[cut.labels[tree.leaves[[0, 15, 29]]]], atol=0.01)
    assert len(ax.lines) == 2


def test_points_with_gaps():
    X = np.where(np.eye(30, 3), np.nan, blobs(30, 3))
    cut = covey.agglomerate(X, "average", metric=covey.Metric("euclidean", missing="pairwise")).cut(
        n_clusters=2
    )
    filled = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    assert_allclose(
        *(covey.plot.clusters(t, cut).collections[0].get_offsets() for t in (X, filled))
    )
