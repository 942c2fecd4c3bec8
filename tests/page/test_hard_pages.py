"""Awkward text, odd trees, results that are too large, and notebooks."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey._page import cells, clusters, rows, tree

from samples import AWKWARD_TEXTS, blobs

N = len(AWKWARD_TEXTS)
FORMULAS = ("=", "+", "-", "@", "\t", "\r", " =")


def guarded(text):
    return "'" * text.startswith(FORMULAS) + text


def test_users_text_stays_text_beside_a_tree(read):
    table = pd.DataFrame(blobs(N, N), AWKWARD_TEXTS, AWKWARD_TEXTS)
    notes = dict.fromkeys(AWKWARD_TEXTS[:3], AWKWARD_TEXTS)
    options = {"row_annotations": notes, "column_annotations": notes, "text": AWKWARD_TEXTS}
    result = covey.agglomerate(table)
    page = covey.explore(result, table, title="</title>" + AWKWARD_TEXTS[1], **options)
    assert "<img" not in page.html
    reader = read(page, "#count=1")
    assert (
        reader.tab.title()
        == reader.tab.locator("h1").text_content()
        == "</title>" + AWKWARD_TEXTS[1]
    )
    assert {"</script>", "=1+1", "$x$"} <= {*reader.written}
    reader.items("Clusters").first.click()
    in_order = [AWKWARD_TEXTS[row] for row in result.leaves]
    assert reader.listed("Rows", "name") == [text[:300] for text in in_order]
    head, *lines = reader.cells("Download rows")
    assert head[4:] == list(map(guarded, [*notes, *AWKWARD_TEXTS]))
    for line, text in zip(lines, in_order, strict=True):
        assert line[1] == line[3] == line[4] == guarded(text)
        assert_array_equal(np.array(line[7:], float), table.loc[text])
    reader.canvas.focus()
    for text in in_order:
        reader.press("ArrowDown" if text != in_order[0] else "Home", "ArrowRight")
        assert reader.heading == text
    reader.search("<img onerror")
    assert reader.listed("Hits", "name")[-1] == AWKWARD_TEXTS[1]
    reader.download("Save picture")
    assert reader.tab.locator("img").count() == 0
    assert reader.tab.evaluate("document.documentElement.scrollWidth") == 1200


def test_users_text_stays_text_in_clusters(read):
    groups = covey.Clustering.from_labels(AWKWARD_TEXTS, blobs(N, 3))
    reader = read(covey.explore(groups, text=AWKWARD_TEXTS), width=360)
    assert reader.listed("Clusters", "name") == list(groups.classes)
    assert [line[2] for line in reader.cells("Download labels")[1:]] == [
        *map(guarded, AWKWARD_TEXTS)
    ]
    for label, name in enumerate(groups.classes):
        reader.items("Clusters").nth(label).click()
        assert reader.heading == name
        assert reader.tab.evaluate("document.documentElement.scrollWidth") == 360
        reader.click("\u2190 Up")
    reader.items("Clusters").first.click()
    reader.click("Rename")
    reader.tab.get_by_label("New name").fill("=<img src=x onerror=alert(1)>")
    reader.press("Enter")
    reader.click("\u2190 Up")
    assert reader.cells("Download clusters")[1][4] == "'=<img src=x onerror=alert(1)>"
    assert reader.tab.locator("img").count() == 0


def test_a_chain_of_100_000_leaves(read):
    X = np.cumsum(np.linspace(1, 2, 100_000))[:, None]
    chain = covey.agglomerate(X, "single")
    reader = read(covey.explore(chain, X))
    reader.field("Clusters").fill("50000")
    assert_array_equal(reader.table().cluster, chain.cut(n_clusters=50_000).labels)
    reader.search("17")
    reader.press("Enter", "w", "f")
    assert "18 rows, folded" in reader.written
    reader.scroll_at(100, 300, 2)


@pytest.mark.parametrize("is_stopped", [False, True])
def test_merges_at_inf(read, is_stopped):
    X = blobs(60, 2, centres=4)
    whole = covey.agglomerate(X, "single", max_height=(top := 1.5))
    whole = whole if is_stopped else covey.Dendrogram.from_linkage(whole.linkage_matrix)
    apart = whole.cut(height=np.inf)
    reader = read(covey.explore(whole))
    assert "never" in reader.written
    reader.field("Clusters").fill(str(apart.n_clusters - 1))
    assert f"from {apart.n_clusters} to 60" in reader.panel.text_content()
    reader.drag(reader.written["\u2039 cut \u203a"], (0, 8))
    assert (float(reader.field("Cut at height").input_value()) == top) == is_stopped
    assert_array_equal(reader.table().cluster, apart.labels)
    reader.items("Clusters").first.click()
    reader.click("Wider branch")
    assert "never joined" in reader.readout[0]


@pytest.mark.parametrize(
    "X", [[[1.0]], [[1.0, np.nan]] * 2, [[0.0]] * 5], ids=["one", "gaps", "equal"]
)
def test_the_smallest_and_the_flattest_trees(read, X):
    result = covey.agglomerate(X, "average", metric=covey.Metric("euclidean", missing="pairwise"))
    reader = read(covey.explore(result.cut(n_clusters=1), X, scale="columns"))
    assert reader.sizes == [len(X)]
    reader.click("Tree")
    reader.canvas.focus()
    reader.press("ArrowDown", *"+wf0][-", "Enter")
    reader.drag(reader.written["\u2039 cut \u203a"], (90, 8))
    assert "Row 0" in reader.written
    assert_array_equal(reader.table().cluster, 0)


def test_clusters_of_which_none_has_a_row(read):
    X = blobs(30, 3)
    reader = read(covey.explore(covey.dbscan(X, 1e-6), X, text=["a b"] * 30))
    assert reader.listed("Clusters", "name") == ["Unassigned"]
    assert "No row is in a cluster" in reader.tab.locator("main").first.text_content()
    reader.click("Heat map")
    assert reader.sizes == [30]
    later = covey.taxonomy(X, (2, 4)).update(X[:1])
    reader = read(covey.explore(later, text=["one row"]))
    assert reader.sizes == [1, 0]
    reader.items("Clusters").last.click()
    assert set(reader.sizes) == {0}


def test_a_tree_too_large_for_its_page(read, monkeypatch):
    for module, name, most in (
        (rows, "MAX_ROWS", 500),
        (tree, "_MAX_MERGES", 99),
        (cells, "_MAX_CELLS", 3000),
    ):
        monkeypatch.setattr(module, name, most)
    result = covey.agglomerate(X := blobs(4000, 3))
    reader = read(covey.explore(result, X, row_annotations={"first": X[:, 0]}))
    for words in ("100 branches", "means, each of 4 rows", "sample of 500 of the 4,000 rows"):
        assert words in reader.notes
    for count in (3, 100):
        reader.field("Clusters").fill(str(count))
        cut, labels = result.cut(n_clusters=count), reader.table()
        assert reader.sizes == sorted(cut.sizes, reverse=True)[:40]
        assert_array_equal(labels.cluster, cut.labels[labels.row])
    assert (len(labels), reader.file_name) == (500, "Heat-map-labels-of-100-sample.csv")
    reader.drag(reader.written["\u2039 cut \u203a"], (400, 8))
    assert reader.field("Clusters").input_value() == "100"
    row = labels.row[7]
    reader.search(str(row))
    reader.press("Enter", "ArrowRight")
    start = np.flatnonzero(result.leaves == row)[0] // 4 * 4
    mean = X[result.leaves[start : start + 4], 0].mean()
    assert reader.readout[:2] == [f"Row {row}", f"0: {mean:.7g} (mean of 4 rows)"]
    assert reader.readout[-1] == f"first: {X[row, 0]:.7g}"
    reader.press("w", "w")
    assert list(reader.table("Download rows")) == ["row", "cluster", "first"]


def test_a_table_too_wide_for_its_page(read, monkeypatch):
    monkeypatch.setattr(cells, "_MAX_CELLS", 200)
    monkeypatch.setattr(cells, "_KEPT_COLUMNS", 20)
    result = covey.agglomerate(X := blobs(20, 60))
    reader = read(covey.explore(result, X, scale="rows"))
    assert "2 rows by 3 columns" in reader.notes
    reader.canvas.focus()
    reader.press("Home")
    scores = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, ddof=1, keepdims=True)
    value, _, note = reader.readout[1].partition(": ")[2].partition(" ")
    assert_allclose(float(value), scores[result.leaves[:2], :3].mean(), rtol=1e-6)
    assert note == "(mean z-score of 2 rows by 3 columns)"
    assert reader.search("59") == "1 hit"


def test_texts_and_clusters_too_many_for_their_page(read, monkeypatch, rng):
    monkeypatch.setattr(rows, "_PAGE_BYTES", 0)
    monkeypatch.setattr(rows, "_LEAST_TEXT_BYTES", 8000)
    monkeypatch.setattr(clusters, "_MAX_LISTED", 6)
    texts = [f"text {rng.integers(10**15)}" for _ in range(2999)] + ["long " * 999]
    topics = covey.taxonomy(blobs(3000, 3), (2, 10))
    reader = read(covey.explore(topics, text=texts))
    for words in ("6 largest of 10 clusters", "texts of a sample", "cut to 1,000 characters"):
        assert words in reader.notes
    assert_array_equal(reader.table()[["level_0", "level_1"]], topics.labels)
    held = reader.table("Download rows").dropna()[lambda table: table.row < 2999]
    assert 300 < len(held) < 1200
    assert list(held.text) == [texts[row] for row in held.row]
    reader.items("Clusters").first.click()
    assert len(reader.listed("Typical", "text")) == 5
    assert "A sample of" in reader.panel.text_content()
    assert "only a sample" in reader.search("absent")


def test_twice_in_one_notebook(read):
    X = blobs(50, 3)
    trees = [covey.agglomerate(X, method) for method in ("ward", "single")]
    frames = "".join(covey.explore(one, X)._repr_html_() for one in trees)
    reader = read(f"<!doctype html><style>button {{ display: none }}</style>{frames}")
    for at, count in enumerate((4, 9)):
        reader.frame = reader.tab.frame_locator("iframe").nth(at)
        reader.field("Clusters").fill(str(count))
    for at, count in enumerate((4, 9)):
        reader.frame = reader.tab.frame_locator("iframe").nth(at)
        assert_array_equal(reader.table().cluster, trees[at].cut(n_clusters=count).labels)
        assert not reader.button("Copy link").is_visible()
    assert reader.link() == ""


def test_a_file_that_was_damaged_says_so(browser):
    page = covey.explore(covey.agglomerate([[0], [1]])).html
    tab = browser.new_page()
    tab.set_content(page.replace('octet-stream">', 'octet-stream">AAAA'))
    tab.get_by_text("could not be opened").wait_for()
    assert "incomplete" in tab.locator("header").text_content()
