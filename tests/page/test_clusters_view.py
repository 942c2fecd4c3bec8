"""What the reader of a taxonomy's or a clustering's page can do, against Python's answers."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.datasets import load_wine

import covey
from covey._utils.colours import palette

RNG = np.random.default_rng(0)
WORDS = [["cat", "dog", "fox"], ["oak", "elm", "fir"], ["red", "tan", "sky"]]
FAMILY, KIND = np.divmod(RNG.choice(9, 600, p=np.arange(5, 14) / 81), 3)
# The first two families are near each other.
POINTS = np.array([0, 60, 400])[FAMILY, None] + 12 * np.eye(4)[KIND] + RNG.normal(size=(600, 4))
NAMES = pd.Index([f"doc {i}" for i in range(600)])
TEXTS = pd.Series(
    [
        f"The {['animal', 'tree', 'colour'][f]} called {WORDS[f][k]}, no. {i}"
        for i, (f, k) in enumerate(zip(FAMILY, KIND, strict=True))
    ],
    NAMES,
)
X = pd.DataFrame(POINTS, NAMES)
TOPICS = covey.taxonomy(X, (3, 9), outliers=0.02)
KEYWORDS = TOPICS.keywords(TEXTS)
PAGE = covey.explore(TOPICS, text=TEXTS[::-1], title="Topics")


def title(depth, label):
    return ", ".join(KEYWORDS[depth][label][:3])


def test_going_down_and_up_the_levels(read):
    reader, (top, leaves) = read(PAGE), TOPICS.levels
    assert reader.sizes == [*top.sizes, 12]
    assert reader.listed("Clusters", "name") == [*(title(0, k) for k in range(3)), "Unassigned"]
    reader.items("Clusters").nth(1).click()
    children = np.flatnonzero(TOPICS.parents[0] == 1)
    assert reader.heading == title(0, 1)
    assert reader.sizes == sorted(leaves.sizes[children], reverse=True)
    assert reader.listed("Typical", "name") == list(NAMES[top.representatives(5)[1]])

    leaf = children[leaves.sizes[children].argmin()]
    reader.click_at(*reader.written[title(1, leaf)])
    assert f"level 1, cluster {leaf}" in reader.panel.text_content()
    assert reader.tab.locator(".words span").all_text_contents() == KEYWORDS[1][leaf]
    assert reader.listed("Typical", "text") == list(TEXTS.iloc[leaves.representatives(5)[leaf]])
    assert reader.listed("Rows", "name") == list(NAMES[leaves.members(leaf)][:40])
    reader.click("\u2190 Up")
    assert reader.heading == title(0, 1)
    reader.click("All rows")
    reader.items("Clusters").last.click()
    assert reader.listed("Rows", "name") == list(NAMES[top.members(-1)])


def test_the_map_has_like_clusters_near_in_their_colours(read):
    reader, top = read(PAGE), TOPICS.levels[0]
    labels = [np.bincount(top.labels[f == FAMILY] + 1).argmax() - 1 for f in range(3)]
    spots = np.array([reader.written[title(0, label)] for label in labels])
    apart = covey.distance_matrix(covey.Points(spots))
    assert apart[0, 1] < min(apart[0, 2], apart[1, 2])
    for label, (x, y) in zip(labels, spots, strict=True):
        assert_allclose(reader.colour_at(x, y - 30), 0.8 + 0.2 * palette(3)[label], atol=0.01)
    reader.point_at(*spots[0])
    assert reader.tip[:2] == [title(0, labels[0]), f"{top.sizes[labels[0]]} rows"]


def test_the_map_of_places_has_north_at_the_top(read):
    towns = {"Oslo": (60, 11), "Lima": (-12, -77), "Perth": (-32, 116)}
    places = pd.DataFrame(list(towns.values()), columns=["lat", "lon"])
    groups = covey.Clustering.from_labels(list(towns), places, metric="great_circle")
    oslo, lima, perth = map(read(covey.explore(groups)).written.get, towns)
    assert lima[0] < oslo[0] < perth[0]
    assert oslo[1] < min(lima[1], perth[1])


def test_the_columns_that_set_a_cluster_apart(read):
    wines = load_wine(as_frame=True)
    cut = covey.agglomerate(wines.data, metric="seuclidean").cut(n_clusters=3)
    cultivars = wines.target.astype(str).rename("cultivar")
    found = cut.describe(wines.data.join(cultivars)).query("cluster == 0")
    reader = read(covey.explore(cut, row_annotations=cultivars))
    reader.items("Clusters").first.click()
    lines = [line.split("\t") for line in reader.panel.get_by_role("row").all_inner_texts()[1:]]
    words, inside, elsewhere = np.char.strip(np.array(lines)).T
    assert list(words) == ["cultivar: 0", *(f"high {name}" for name in found.column[1:])]
    assert inside[0] == f"{found.inside.iloc[0]:.0%}"
    assert_allclose(inside[1:].astype(float), found.inside[1:], rtol=1e-3)
    assert_allclose(elsewhere[1:].astype(float), found.elsewhere[1:], rtol=1e-3)
    reader.click("Tree")
    assert reader.sizes == list(cut.sizes)
    assert_array_equal(reader.table().cluster, cut.labels)


def test_renaming_and_the_downloads(read):
    reader = read(PAGE)
    reader.items("Clusters").first.click()
    reader.click("Rename")
    reader.press(*"Wrong", "Escape")
    assert reader.heading == title(0, 0)
    reader.click("Rename")
    reader.press(*"Paint / dye", "Enter")
    assert reader.heading == "Paint / dye"
    rows = reader.table("Download rows")
    assert reader.file_name == "Topics-level-0-cluster-0.csv"
    assert_array_equal(rows.row, TOPICS.levels[0].members(0))
    assert_array_equal(rows.text, TEXTS[rows.name])

    labels = reader.table()
    assert_array_equal(labels.name, NAMES)
    assert_array_equal(labels[["level_0", "level_1"]], TOPICS.labels)
    names = np.array(["Paint / dye", title(0, 1), title(0, 2), "Unassigned"])
    assert_array_equal(labels.level_0_name, names[TOPICS.labels[:, 0]])
    reader.click("All rows")
    assert "Paint / dye" in reader.written
    clusters = reader.table("Download clusters")
    assert list(clusters.name[:3]) == list(names[:3])
    assert_array_equal(clusters.parent[3:], TOPICS.parents[0])
    assert_array_equal(clusters["size"][3:], TOPICS.levels[1].sizes)


def test_a_name_is_kept_when_the_reader_clicks_elsewhere(read):
    reader = read(PAGE, "#cluster=0_2")
    reader.click("Rename")
    reader.press(*"Pets")
    assert "Pets" in set(reader.table("Download rows").level_0_name)
    assert reader.heading == "Pets"
    assert reader.button("Pets").is_visible()


def test_searching_and_jumping(read):
    reader, row = read(PAGE), 437
    count = TEXTS.str.contains("elm").sum()
    assert reader.search("ELM") == f"{count + 2} hits"  # with its cluster, and that one's parent
    assert str(np.sum(TEXTS.str.contains("elm") & (TOPICS.labels[:, 0] >= 0))) in reader.written
    reader.items("Hits").nth(1).click()
    assert reader.heading.startswith("elm")
    reader.search(f"no. {row}")
    reader.press("Enter")
    assert f"level 1, cluster {TOPICS.labels[row, 1]}" in reader.panel.text_content()
    assert (
        reader.tab.get_by_label("Chosen row")
        .text_content()
        .startswith(NAMES[row] + TEXTS.iloc[row])
    )
    assert "Try " in reader.search("zebra")


def test_the_link_keeps_the_view_and_the_names(read):
    reader = read(PAGE)
    reader.items("Clusters").first.click()
    reader.items("Clusters").first.click()
    reader.click("Rename")
    reader.press(*"A&b=#%", "Enter")
    again = read(PAGE, reader.link())
    assert again.heading == "A&b=#%"
    assert again.written == reader.written
    reader.tab.go_back()
    reader.settle()
    assert reader.heading == title(0, 0)
    assert reader.listed("Clusters", "name")[0] == "A&b=#%"
    assert read(PAGE, "#cluster=5_x&row=-4&name_9_9=x").heading == "All rows"


def test_everything_by_keyboard(read):
    reader = read(PAGE)
    reader.tab_to(reader.canvas)
    reader.press("ArrowRight", "ArrowRight", "Enter")
    assert reader.heading == title(0, 1)
    reader.press("Backspace")
    assert reader.heading == "All rows"
    reader.tab_to(reader.items("Clusters").first.get_by_role("button"))
    reader.press("Enter", "Tab", "Enter", *"New", "Enter", "Tab", "Tab")
    assert set(reader.table(None).level_0_name) == {"New"}
    reader.press("/", *"doc 77", "Enter")
    assert reader.tab.get_by_label("Chosen row").text_content().startswith("doc 77The")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_narrow_window_and_its_picture(read, scheme):
    reader = read(PAGE, width=340, height=640, color_scheme=scheme)
    for _ in range(2):
        reader.items("Clusters").first.click()
        assert reader.tab.evaluate("document.documentElement.scrollWidth") == 340
    picture = np.array(Image.open(io.BytesIO(reader.download("Save picture"))).convert("RGB"))
    assert (picture[0, 0].min() > 200) == (scheme == "light")
    assert len(np.unique(picture.reshape(-1, 3), axis=0)) > 100


def test_a_heat_map_of_clusters_that_have_no_tree(read):
    reader = read(covey.explore(TOPICS, X[::-1]))
    reader.click("Heat map")
    assert reader.sizes == [*TOPICS.levels[0].sizes, 12]
    reader.items("Clusters").nth(1).click()
    rows = reader.table("Download rows")
    assert sorted(rows.row) == list(TOPICS.levels[0].members(1))
    assert np.all(np.diff(TOPICS.labels[rows.row, 1]) >= 0)
    assert_allclose(rows[list("0123")], X.loc[rows.name], rtol=1e-12)
    assert read(covey.explore(TOPICS, X), reader.link()).heading == reader.heading


def test_both_tabs_have_the_same_names_and_downloads(read):
    cut = covey.agglomerate(X).cut(n_clusters=3)
    reader = read(covey.explore(cut, X), "#cluster=0_1")
    reader.click("Rename")
    reader.press(*"Mine", "Enter")
    labels, rows = reader.table(), reader.table("Download rows")
    reader.click("Tree")
    assert "Mine" in reader.written
    assert reader.table().equals(labels)
    reader.items("Clusters").filter(has_text="Mine").click()
    assert reader.table("Download rows").sort_values("row", ignore_index=True).equals(rows)
    reader.field("Clusters").fill("6")
    assert "Mine" not in reader.written
    assert list(reader.table()) == ["row", "name", "cluster"]
    assert reader.file_name == "Clusters-labels-of-6.csv"


def test_no_two_clusters_have_one_name(read):
    labels = read(covey.explore(covey.agglomerate(POINTS[:, :2]).cut(n_clusters=20))).table()
    assert labels.cluster_name.nunique() == 20
