"""What the reader of a tree's page can do, against Python's answers."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import covey
from covey._page import cells
from covey._utils.colours import palette

from samples import blobs, tied

N = 300
GENES = pd.DataFrame(blobs(N, 6), [f"gene {i}" for i in range(N)], [f"day {j}" for j in range(6)])
KINDS = pd.Series(np.array(["up", "down", "flat"])[np.arange(N) % 3], GENES.index, name="kind")
TREE = covey.agglomerate(GENES)
IN_ORDER = GENES.index[TREE.leaves]
PAGE = covey.explore(TREE, GENES[::-1], row_annotations=KINDS[::-1], title="Genes")


def genes_shown(reader):
    return [text for text in reader.written if text.startswith("gene")]


def largest_first(cut):
    return sorted(cut.sizes, reverse=True)[:40]


def spot_of(reader, row, column):
    return reader.written[column][0], reader.written[row][1]


@pytest.mark.parametrize(
    ("X", "method"),
    [(GENES, "ward"), (tied(200, 3), "single"), (tied(200, 3), "average"), (GENES, "centroid")],
    ids=["plain", "ties", "ties and copies", "inversions"],
)
def test_a_typed_count_or_height_gives_pythons_cut(read, X, method):
    tree = covey.agglomerate(X, method)
    reader, heights = read(covey.explore(tree)), tree.linkage_matrix[:, 2]
    for count in (1, 2, 7, 61, len(X)):
        reader.field("Clusters").fill(str(count))
        cut = tree.cut(n_clusters=count)
        assert reader.sizes == largest_first(cut)
        assert_array_equal(reader.table().cluster, cut.labels)
        if shown := reader.field("Cut at height").input_value():
            assert_array_equal(tree.cut(height=float(shown)).labels, cut.labels)
    for height in (0, heights[-20], np.nextafter(heights[-20], 0), 2 * heights.max()):
        reader.field("Cut at height").fill(repr(float(height)))
        cut = tree.cut(height=height)
        assert reader.field("Clusters").input_value() == str(cut.n_clusters)
        assert_array_equal(reader.table().cluster, cut.labels)


def test_a_count_that_the_tree_lacks_changes_nothing_and_says_so(read):
    reader = read(PAGE)
    sizes = reader.sizes
    for count in ("0", "301", "2.5"):
        reader.field("Clusters").fill(count)
        assert "from 1 to 300" in reader.panel.text_content()
        assert reader.sizes == sizes


def test_dragging_the_cut(read):
    reader = read(PAGE)
    assert reader.sizes == largest_first(TREE.cut(n_clusters=5))  # which are the blobs
    counts, (_, y) = [], reader.written["\u2039 cut \u203a"]
    for x in (20, reader.written["0"][0] - 4):
        reader.drag(reader.written["\u2039 cut \u203a"], (x, y))
        cut = TREE.cut(height=float(reader.field("Cut at height").input_value()))
        assert reader.sizes == largest_first(cut)
        assert_array_equal(reader.table().cluster, cut.labels)
        counts.append(cut.n_clusters)
    assert counts[0] < 5 < counts[1]
    reader.click("Reset the cut")
    assert len(reader.sizes) == 5


def test_zooming_from_the_whole_to_one_leaf_and_moving(read):
    reader = read(PAGE)
    assert genes_shown(reader) == []
    reader.scroll_at(500, 300, -2)
    names = genes_shown(reader)
    first = IN_ORDER.get_loc(names[0])
    assert 15 < len(names) < 22
    assert names == list(IN_ORDER[first : first + len(names)])
    reader.drag(*(spot_of(reader, names[at], "day 1") for at in (8, 3)))
    assert genes_shown(reader)[0] == names[5]
    reader.click_at(*spot_of(reader, names[9], "day 1"))
    for _ in range(6):
        reader.click("Zoom in")
    assert genes_shown(reader) == [names[9]]
    reader.click("Show all")
    assert "all rows" in reader.tab.locator(".range").text_content()


def test_pinching(read):
    reader = read(PAGE, has_touch=True)
    session = reader.tab.context.new_cdp_session(reader.tab)
    for kind, reach in (("touchStart", 20), ("touchMove", 100), ("touchMove", 200)):
        points = [{"x": 500, "y": 400 + sign * reach} for sign in (-1, 1)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    reader.settle()
    assert 29 <= len(genes_shown(reader)) <= 31


@pytest.mark.parametrize("scale", [None, "rows", "columns"])
def test_the_cells_and_strips_move_with_the_tree_in_the_figures_colours(read, scale):
    options = {"scale": scale, "row_annotations": KINDS}
    drawn = covey.plot.clustermap(GENES, rows=TREE, columns=False, split=5, **options)
    plt.close(drawn.figure)
    image, labels = drawn.ax.images[0], drawn.row_clustering.labels
    axis = {"rows": 1, "columns": 0}.get(scale)
    values = GENES if scale is None else GENES.sub(GENES.mean(axis=axis), axis=1 - axis)
    values = values if scale is None else values.div(GENES.std(axis=axis), axis=1 - axis)
    for page in (covey.explore(drawn), covey.explore(TREE, GENES, **options)):
        reader = read(page, "#rows=100_120")
        for name in IN_ORDER[[100, 107, 119]]:
            for day in ("day 0", "day 5"):
                theirs = image.to_rgba(values.loc[name, day])[:3]
                assert_allclose(reader.colour_at(*spot_of(reader, name, day)), theirs, atol=0.02)
            left, y = reader.written["0"][0], reader.written[name][1]
            kind = 5 + ["down", "flat", "up"].index(KINDS[name])
            assert_allclose(
                reader.colour_at(left + 8, y), palette(5)[labels[GENES.index == name][0]]
            )
            assert_allclose(reader.colour_at(left + 22, y), palette(8)[kind])


def test_a_pixel_of_many_rows_is_their_mean(read):
    X = np.column_stack([np.arange(20_000) % 2, np.zeros(20_000)])
    reader = read(covey.explore(covey.Clustering.from_labels(np.zeros(len(X))), X), "#view=1")
    middle = plt.get_cmap("viridis")(0.5)[:3]
    assert_allclose(reader.colour_at(reader.written["0"][0], 200), middle, atol=0.04)
    assert "as means" in reader.tab.locator(".range").text_content()


def test_every_cluster_has_the_figures_colour(read):
    reader = read(PAGE, "#count=40")
    swatches = reader.items("Clusters").locator(".swatch")
    colours = swatches.evaluate_all("all => all.map((one) => one.style.background.match(/\\d+/g))")
    labels = [int(name.split()[1]) for name in reader.listed("Clusters", "name")]
    assert_allclose(np.array(colours, float), 255 * palette(40)[labels], atol=0.5)


def test_reading_a_cell(read):
    reader = read(covey.explore(TREE, GENES, scale="columns", row_annotations=KINDS), "#rows=40_60")
    name, scores = IN_ORDER[47], (GENES - GENES.mean()) / GENES.std()
    reader.point_at(*spot_of(reader, name, "day 4"))
    cell = f"day 4: {GENES.loc[name, 'day 4']:.7g} (z-score {scores.loc[name, 'day 4']:.3g})"
    label = TREE.cut(n_clusters=5).labels[GENES.index.get_loc(name)]
    assert reader.tip == [name, cell, f"Cluster {label}", f"kind: {KINDS[name]}"]
    reader.click_at(*spot_of(reader, name, "day 4"))
    assert reader.readout[:2] == [name, cell]
    assert reader.heading == name
    assert reader.items("Values").last.text_content() == f"day 5{GENES.loc[name, 'day 5']:.7g}"


def test_the_cells_of_a_mixed_table_are_the_users_own(read):
    table = pd.DataFrame(
        {
            "size": [1e6, np.nan, 3.5],
            "city": ["Oslo", None, "Lima"],
            "grade": pd.Categorical(["low", "high", "low"], ["low", "unused", "high"], True),
            "day": pd.to_datetime(["2024-01-02 00:00", "1999-12-31 23:30", None]),
        }
    )
    reader = read(covey.explore(covey.agglomerate(table, "average", metric="gower"), table))
    reader.field("Clusters").fill("1")
    reader.items("Clusters").first.click()
    assert sorted(reader.cells("Download rows")[1:]) == [
        ["0", "0", "1000000", "Oslo", "low", "2024-01-02"],
        ["1", "0", "", "", "high", "1999-12-31 23:30:00"],
        ["2", "0", "3.5", "Lima", "low", ""],
    ]
    reader.point_at(*spot_of(reader, "Row 1", "city"))
    assert reader.tip[:2] == ["Row 1", "city: missing"]


def test_a_cluster_map_has_its_columns_tree_and_annotations(read):
    wide = pd.DataFrame(blobs(400, 30).T, columns=[f"c{j}" for j in range(400)])
    doses = pd.Series(np.arange(400.0), wide.columns, name="dose")
    drawn = covey.plot.clustermap(wide, split=(2, 5), column_annotations=doses)
    plt.close(drawn.figure)
    wanted, wide[:] = wide.copy(), 0  # which the figure's table must not follow
    reader = read(covey.explore(drawn))
    reader.scroll_at(*reader.written["400 columns; scroll here to zoom in"], -2)
    names = [text for text in reader.written if text in wide.columns]
    in_order = list(wide.columns[drawn.columns.leaves])
    assert 22 < len(names) < 28
    assert names == in_order[in_order.index(names[0]) :][: len(names)]
    reader.search("c399")
    reader.press("Enter")
    row = drawn.rows.leaves[0]
    assert reader.readout[:2] == [f"Row {row}", f"c399: {wanted.c399[row]:.7g}"]
    label = drawn.column_clustering.labels[399]
    assert reader.readout[-2:] == [f"column cluster: {label}", "dose: 399"]
    assert "c399" in reader.written


def test_clusters_that_are_no_cut_by_count(read):
    labels = np.where(np.arange(N) % 10, np.arange(N) % 3, -1)
    drawn = covey.plot.clustermap(GENES, rows=TREE, split=covey.Clustering.from_labels(labels))
    plt.close(drawn.figure)
    reader = read(covey.explore(drawn))
    assert reader.sizes == [90, 90, 90, 30]
    reader.field("Clusters").fill("3")
    assert_array_equal(reader.table().cluster, TREE.cut(n_clusters=3).labels)
    reader.click("Reset the cut")
    assert_array_equal(reader.table().cluster, labels)
    reader.items("Clusters").last.click()
    assert sorted(reader.table("Download rows").row) == list(range(0, N, 10))


def test_folding_a_branch(read):
    reader, cut = read(PAGE), TREE.cut(n_clusters=5)
    for label in range(4):
        reader.click_at(reader.written["0"][0] - 12, reader.written[f"Cluster {label}"][1])
        assert reader.heading == "Branch"
        while not reader.readout[0].startswith(f"{cut.sizes[label]} rows"):
            reader.click("Wider branch")
        reader.click("Fold")
        assert f"{cut.sizes[label]} rows, folded" in reader.written
    reader.click("Zoom in")
    reader.click("Show all")
    written = reader.written
    assert not {f"Cluster {label}" for label in range(4)} & {*written}
    y = written[f"{cut.sizes[3]} rows, folded"][1]
    values = GENES.to_numpy()
    reach = np.quantile(abs(values), 0.99)
    mean = plt.get_cmap("RdBu_r")(0.5 + values[cut.labels == 3, 2].mean() / reach / 2)[:3]
    assert_allclose(reader.colour_at(written["day 2"][0], y), mean, atol=0.02)
    assert_array_equal(reader.table().cluster, cut.labels)
    reader.click("Unfold")
    assert "Cluster 3" in reader.written
    reader.search(GENES.index[cut.members(0)[0]])
    reader.press("Enter")
    assert len(genes_shown(reader)) > 14  # as a hit opens its fold


def test_searching(read):
    texts = pd.Series([f"Binds protein P{i % 7} (weakly?)" for i in range(N)], GENES.index)
    reader = read(covey.explore(TREE, text=texts[::-1]))
    assert reader.search("GENE 2") == "111 hits"
    assert reader.listed("Hits", "name")[0] == "gene 2"
    assert reader.search("p3 (weakly?") == "43 hits"
    reader.items("Hits").nth(2).click()
    assert reader.heading == "gene 17"
    assert "gene 17" in genes_shown(reader)
    assert 14 < len(genes_shown(reader)) < 31
    assert reader.search("kinase").startswith("Nothing matches \u201ckinase\u201d. Try ")


def test_listing_and_downloading_a_cluster(read):
    reader, cut = read(PAGE), TREE.cut(n_clusters=5)
    reader.items("Clusters").filter(has_text="Cluster 2").click()
    names = [name for name in IN_ORDER if name in GENES.index[cut.members(2)]]
    assert reader.listed("Rows", "name") == names[:40]
    reader.panel.get_by_role("button", name="Show more").click()
    assert reader.listed("Rows", "name") == names
    table = reader.table("Download rows").set_index("name")
    assert reader.file_name == "Genes-cluster-2.csv"
    assert list(table.index) == list(GENES.index[table.row]) == names
    assert set(table.cluster) == {2}
    assert_array_equal(table.kind, KINDS[names])
    assert_allclose(table[GENES.columns], GENES.loc[names], rtol=1e-12)


def test_saving_the_picture(read):
    reader = read(PAGE, "#rows=10_30")
    picture = Image.open(io.BytesIO(reader.download("Save picture"))).convert("RGB")
    assert reader.file_name == "Genes-picture.png"
    for name in IN_ORDER[10:30:6]:
        x, y = spot_of(reader, name, "day 3")
        saved = picture.getpixel((2 * (x + 20), 2 * (y + 72)))
        assert_allclose(np.array(saved) / 255, reader.colour_at(x, y))


def test_returning_by_the_link(read):
    reader = read(PAGE, permissions=["clipboard-read", "clipboard-write"])
    reader.field("Clusters").fill("9")
    reader.items("Clusters").first.click()
    reader.click("Fold")
    reader.search("gene 11")
    reader.scroll_at(500, 300, -1)
    reader.click("Copy link")
    reader.tab.get_by_text("Copied.").wait_for()
    link = reader.link()
    assert reader.tab.evaluate("navigator.clipboard.readText()").endswith(link)
    again = read(PAGE, link)
    assert list(again.written) == list(reader.written)
    assert_allclose(*([*one.written.values()] for one in (again, reader)), atol=0.01)
    assert again.panel.text_content() == reader.panel.text_content()
    assert again.link() == link
    again.tab.evaluate("location.hash = '#count=2'")
    again.settle()
    assert again.sizes == largest_first(TREE.cut(n_clusters=2))


def test_a_damaged_link_opens_a_sound_view(read):
    link = "#view=7&count=1e9&rows=500_-3&columns=x&folds=5_2_0_999_7&selected=1.5_3&label=999"
    reader = read(PAGE, link)
    assert reader.field("Clusters").input_value() == str(N)
    assert len(genes_shown(reader)) in (1, 2)


def test_everything_by_keyboard(read):
    reader = read(PAGE)
    reader.tab_to(reader.canvas)
    reader.press("]", "]", "[")
    assert reader.sizes == largest_first(TREE.cut(n_clusters=6))
    reader.press("ArrowDown", "End", "ArrowUp", "ArrowRight", "ArrowRight", "ArrowLeft")
    assert reader.readout[:2] == [IN_ORDER[-2], f"day 1: {GENES.loc[IN_ORDER[-2], 'day 1']:.7g}"]
    reader.press(*"+" * 9)
    assert genes_shown(reader) == [IN_ORDER[-2]]
    reader.press("0", "w", "w", "Enter")
    branch = genes_shown(reader)
    assert reader.listed("Rows", "name") == branch == list(IN_ORDER[-len(branch) :])
    reader.press("f")
    assert f"{len(branch)} rows, folded" in reader.written
    reader.tab_to(reader.button("Download rows"))
    assert list(reader.table(None).name) == branch
    reader.press("/", *"gene 25", "Enter")
    assert reader.heading == "gene 25"
    reader.press("/", "ArrowDown", "ArrowDown", "Enter")
    assert reader.heading == "gene 250"
    reader.press("Escape")
    reader.tab_to(reader.items("Clusters").first.get_by_role("button"))
    reader.press("Enter")
    assert reader.heading.startswith("Cluster ")
    reader.tab_to(reader.button("Save picture"), "Shift+Tab")
    assert reader.download(None).startswith(b"\x89PNG")
    reader.tab_to(reader.button("Help"))
    reader.press("Enter")
    assert reader.tab.get_by_text("Fold it away").is_visible()


def test_a_narrow_window(read):
    reader = read(PAGE, width=340, height=640)
    reader.search("gene 123")
    assert reader.tab.evaluate("document.documentElement.scrollWidth") == 340
    reader.press("Enter")
    assert "gene 123" in reader.written
    reader.field("Clusters").fill("3")
    assert_array_equal(reader.table().cluster, TREE.cut(n_clusters=3).labels)
    assert reader.tab.evaluate("document.documentElement.scrollWidth") == 340


def test_light_and_dark(read):
    reader = read(PAGE, color_scheme="dark")
    assert reader.colour_at(700, 2).max() < 0.2
    reader.click("Light")
    assert reader.colour_at(700, 2).min() == 1
    reader.click("Dark")
    assert reader.colour_at(700, 2).max() < 0.2


def test_annotations_are_searched_and_read_as_the_user_has_them(read):
    notes = pd.DataFrame(
        {
            "strand": np.where(np.arange(N) % 2, "+", "-"),
            "day": pd.date_range("2024-03-01", periods=N, tz="Asia/Tokyo"),
            "wait": pd.to_timedelta(np.arange(N) + 25, "h"),
            "lat": np.linspace(59.9101, 59.9149, N),
            **{f"note {k}": np.arange(N) + k for k in range(9)},
            "kind": KINDS,
        },
        GENES.index,
    )
    reader = read(covey.explore(TREE, GENES, row_annotations=notes))
    assert reader.search("fla") == "100 hits"
    assert "lat: 59.9101, 59.9149" in reader.tab.get_by_role("img").get_attribute("aria-label")
    reader.search("gene 0")
    reader.press("Enter")
    assert reader.readout[2:5] == ["strand: -", "day: 2024-03-01", "wait: 1 day, 01:00:00"]
    reader.point_at(*spot_of(reader, "gene 0", "note 7"))
    assert reader.tip[-1] == "note 7: 7"
    reader.press("w")
    rows = reader.table("Download rows")
    assert_array_equal(rows.strand, notes.strand[rows.name])


@pytest.mark.parametrize("kind", ["whole", "float32"])
def test_many_cells_and_negative_names_come_back_whole(read, monkeypatch, rng, kind):
    monkeypatch.setattr(cells, "_MAX_FLOAT64_CELLS", 0)
    values = rng.integers(2**24, size=(30, 4)) if kind == "whole" else blobs(30, 4).astype(kind)
    table = pd.DataFrame(values, np.arange(30) - 3, list("abcd"))
    reader = read(covey.explore(covey.agglomerate(table), table), "#selected=0_30")
    rows = reader.table("Download rows").set_index("name")
    assert_array_equal(rows[table.columns].astype(values.dtype), table.loc[rows.index])
    assert reader.notes == ""
