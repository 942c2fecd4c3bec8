"""What a page holds and leaves out, with no browser."""

import pickle
import stat
import sys
import webbrowser
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import dask.array as da
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import covey
from covey._page import cells, sampling

from samples import blobs, content_of, run_python

X = blobs(90, 4, centres=3)
FRAME = pd.DataFrame(X, [f"row {i}" for i in range(90)], list("abcd"))
TREE = covey.agglomerate(FRAME)


def listed(page, depth=0):
    return content_of(page)["clusters"]["levels"][depth]["listed"]


def test_it_holds_no_cells_unless_they_are_given():
    for result in (TREE, TREE.cut(n_clusters=3)):
        assert content_of(covey.explore(result))["figure"]["cells"] is None
    assert content_of(covey.explore(covey.taxonomy(X, 3)))["figure"] is None


def test_it_holds_no_category_that_it_cannot_show():
    grades = pd.Categorical(["low", "high"] * 45, ["low", "secret 1", "high"], ordered=True)
    table = FRAME.assign(grade=grades, kind=pd.Categorical(["x"] * 90, ["x", "secret 2"]))
    notes = pd.Series(["a"] * 90 + ["secret 3"], [*FRAME.index, "secret 4"])
    page = covey.explore(TREE.cut(n_clusters=3), table, row_annotations=notes)
    assert "high" in str(content_of(page))
    assert "secret" not in str(content_of(page))


def test_tables_and_texts_are_matched_by_name():
    texts = pd.Series(FRAME.index, FRAME.index) + " says"
    shuffled = FRAME.sample(frac=1, random_state=0)
    options = {"text": texts[shuffled.index], "row_annotations": shuffled.a}
    content = content_of(covey.explore(TREE, shuffled, **options))
    assert_array_equal(content["figure"]["cells"]["values"], X[TREE.leaves].ravel())
    assert content["rows"]["texts"]["text"] == list(texts)
    assert_array_equal(content["rows"]["fields"][0]["values"], FRAME.a)
    named_by_table = covey.explore(covey.agglomerate(X), FRAME, **options)
    assert_equal(content_of(named_by_table), content)


def test_a_renamed_result_answers_to_both_its_names():
    tree = covey.agglomerate(FRAME)
    tree.names = new = [f"new {row}" for row in range(90)]
    for notes in (FRAME.a, FRAME.a.set_axis(new)):
        rows = content_of(covey.explore(tree, FRAME[::-1], row_annotations=notes[::-1]))["rows"]
        assert rows["names"]["text"] == new
        assert_array_equal(rows["fields"][0]["values"], FRAME.a)


@pytest.mark.parametrize("table", [FRAME.mask(np.eye(90, 4) > 0), FRAME.assign(kind="x")])
def test_bare_labels_have_typical_rows_by_any_table(table):
    groups = covey.Clustering.from_labels(TREE.cut(n_clusters=3).labels)
    assert [len(about["typical"]) for about in listed(covey.explore(groups, table))] == [5] * 3


def test_each_trait_says_something_once():
    labels = np.arange(90) % 3
    table = pd.DataFrame({"mail": FRAME.index, "size": np.array([*"SML"])[labels]})
    table["lat"] = 59.91 + labels / 1e4
    page = covey.explore(covey.Clustering.from_labels(labels), table, row_annotations=table["size"])
    traits = [[*trait.values()][:3] for trait in listed(page)[0]["traits"]]
    assert traits == [["size: S", "100%", "0%"], ["low lat", "59.91", "59.91015"]]


def test_a_cluster_map_whose_tree_has_the_rows_in_another_order():
    drawn = covey.plot.clustermap(FRAME[::-1], rows=TREE, split=3, row_annotations=FRAME.a)
    plt.close(drawn.figure)
    for _ in range(2):  # as a page must not change the figure
        options = {"row_annotations": FRAME.b, "column_annotations": FRAME.mean()}
        content = content_of(covey.explore(drawn, **options))
        assert content["rows"]["names"]["text"] == list(FRAME.index)
        assert_array_equal([field["values"] for field in content["rows"]["fields"]], X.T[:2])
        assert len(content["figure"]["columns"]["fields"]) == 1
    wanted = X[TREE.leaves][:, drawn.columns.leaves]
    assert_array_equal(content["figure"]["cells"]["values"], wanted.ravel())


@pytest.mark.parametrize("notes", [FRAME.a, FRAME.a > 0], ids=["numbers", "categories"])
@pytest.mark.parametrize("split", [None, 3, (2, 4)])
def test_strips_that_join_a_cluster_map_have_other_colours(notes, split):
    drawn = covey.plot.clustermap(FRAME, split=split, row_annotations=notes)
    plt.close(drawn.figure)
    old, new = content_of(covey.explore(drawn, row_annotations=notes))["rows"]["fields"]
    assert set(old["colouring"]["colours"]).isdisjoint(new["colouring"]["colours"])


def reloaded(result, folder):
    result.save(folder / "slim.npz", points=False)
    return covey.load(folder / "slim.npz")


RESULTS = {
    "hdbscan": lambda _: covey.hdbscan(X, 10),
    "dbscan": lambda _: covey.dbscan(X, 1.5),
    "exemplars": lambda _: covey.affinity_propagation(X, n_clusters=3),
    "birch": lambda _: covey.birch(X, 3),
    "on dask": lambda _: covey.distributed.birch(da.from_array(X, (30, 4)), 3),
    "of a matrix": lambda _: covey.agglomerate(distances=covey.pdist(X)).cut(n_clusters=3),
    "bare labels": lambda _: covey.Clustering.from_labels(np.arange(90) % 4 - 1),
    "weighted": lambda _: covey.agglomerate(X, weights=1 + np.arange(90) % 5).cut(n_clusters=3),
    "a level": lambda _: covey.taxonomy(X, (2, 5)).levels[1],
    "with no points": lambda folder: reloaded(covey.taxonomy(X, 3), folder).levels[0],
    "a cut with no points": lambda folder: reloaded(TREE.cut(n_clusters=3).refine(), folder),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_kind_of_clustering(name, tmp_path):
    result, texts = (
        RESULTS[name](tmp_path),
        [f"w{row % 7} v{round(X[row, 0])}" for row in range(90)],
    )
    content = content_of(covey.explore(result, text=texts))["clusters"]
    assert_array_equal(content["leaves"], np.asarray(result.labels))
    assert_array_equal(content["levels"][0]["sizes"], result.sizes)
    abouts = content["levels"][0]["listed"]
    assert [about["keywords"] for about in abouts] == result.keywords(texts)
    assert (abouts[0]["position"] is None) == (name in ("of a matrix", "bare labels"))
    typical = [about["typical"][0] for about in listed(covey.explore(result, X))]
    assert typical == list(getattr(result, "exemplars", result.medoids(X=X)))


def test_typical_rows_of_a_large_cluster_are_the_best_of_a_sample(monkeypatch):
    monkeypatch.setattr(sampling, "_LEVEL_PAIRS", 3 * 200**2)
    monkeypatch.setattr(sampling, "_ROWS_AT_ONCE", 300)
    points = blobs(6000, 2, centres=3)
    cut = covey.agglomerate(points).cut(n_clusters=3)
    for about, ranked in zip(listed(covey.explore(cut)), cut.representatives(200), strict=True):
        assert len(about["typical"]) == 5
        assert set(about["typical"]) <= set(ranked)


@pytest.mark.parametrize(
    ("table", "is_rounded"),
    [
        (X, True),
        (X + 1e9, False),
        (X * 1e200, False),
        (X * 1e-200, False),
        (np.round(X * 1e8), False),
    ],
)
def test_many_cells_are_float32_where_that_loses_nothing_to_see(table, is_rounded, monkeypatch):
    monkeypatch.setattr(cells, "_MAX_FLOAT64_CELLS", 10)
    for scale in (None, "columns"):
        content = content_of(covey.explore(TREE, table, scale=scale))
        values = content["figure"]["cells"]["values"]
        assert (values.dtype == np.float32) == ("rounded" in str(content["notes"])) == is_rounded
        assert_allclose(values, table[TREE.leaves].ravel(), rtol=1e-7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": X[:5]}, "X is for 5 points, not 90"),
        ({"X": FRAME.rename({"row 3": "other"})}, "lacks 'row 3'"),
        ({"X": X, "scale": "row"}, "unknown scale"),
        ({"text": ["a"]}, "text is for 1 points"),
        ({"text": list(range(90))}, "must be strings"),
        ({"row_annotations": [1, 2]}, "row_annotations must have 90 rows"),
        ({"column_annotations": [1, 2, 3, 4]}, "pass its table as X"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        covey.explore(TREE, **options)


def test_text_that_no_file_can_hold_is_replaced():
    page = covey.explore(covey.agglomerate(X[:3]), text=["a\0b", "\ud800", None], title="\udc80")
    assert content_of(page)["rows"]["texts"]["text"] == ["a\ufffdb", "?", ""]
    assert b"<title>?</title>" in page.html.encode()


def test_it_is_the_same_on_any_threads_and_after_pickling():
    topics = covey.taxonomy(blobs(3000, 8), (3, 12))
    page = covey.explore(topics, n_jobs=1)
    assert page.html == covey.explore(pickle.loads(pickle.dumps(topics)), n_jobs=3).html
    assert repr(page).endswith(" kB)")


def test_show_opens_a_private_file(monkeypatch, tmp_path):
    opened, page = [], covey.explore(TREE)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.append(url) or len(opened) == 1)
    page.show()
    path = Path(url2pathname(urlparse(opened[0]).path))
    assert path.read_text("utf-8") == page.html
    assert sys.platform == "win32" or stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    with pytest.warns(RuntimeWarning, match="no browser"):
        page.show()


def test_it_imports_no_extra():
    run_python(
        "import covey, sys\n"
        "X = [[0, 1], [1, 1], [9, 9]]\n"
        "covey.explore(covey.agglomerate(X).cut(n_clusters=2), X, row_annotations=list('aab'))\n"
        "assert not {'matplotlib', 'pandas', 'scipy'} & {*sys.modules}"
    )
