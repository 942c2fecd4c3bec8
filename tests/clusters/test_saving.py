import os
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import covey
from covey import Metric

from samples import blobs, texts

X, NEW = blobs(80, 5, centres=4), 4 * np.random.default_rng(1).normal(size=(300, 5))
WORDS = texts(120, 60)


@pytest.fixture
def reloaded(tmp_path):
    def save_and_load(item, **options):
        item.save(tmp_path / "file", **options)
        return covey.load(tmp_path / "file")

    return save_and_load


def assert_predicts_alike(slim, cut, new):
    assert_array_equal(slim.labels, cut.labels)
    assert_array_equal(slim.predict(new), cut.predict(new))
    limits = np.append(np.geomspace(1e-3, 1e3, 40), np.linspace(0.8, 1.2, 20))
    found = [[result.predict(new, max_distance=d) for d in limits] for result in (slim, cut)]
    assert_array_equal(*found)
    assert any(0 < np.mean(labels < 0) < 1 for labels in found[0])


WITH_CENTRES = [
    *((method, "euclidean") for method in ("ward", "centroid", "median")),
    *(("ward", name) for name in ("seuclidean", "mahalanobis", "chord")),
    ("centroid", Metric("chord", center=True, zero="far")),
    *(("average", name) for name in ("sqeuclidean", "cosine", "correlation", "spearman")),
    ("weighted", "cosine"),
]


@pytest.mark.parametrize(("method", "metric"), WITH_CENTRES, ids=str)
@pytest.mark.parametrize("kind", ["dense", "sparse", "sparse, then dense", "dense, then sparse"])
@pytest.mark.usefixtures("natively")
def test_centres_alone_predict_the_same(reloaded, method, metric, kind):
    table, new = (X, NEW) if kind == "dense" else (WORDS[:100], WORDS[100:] + WORDS[:20])
    table = table.toarray() if kind == "dense, then sparse" else table
    new = new.toarray() if kind == "sparse, then dense" else new
    if metric == "mahalanobis":
        metric = Metric(metric, cov=np.eye(table.shape[1]) + 0.3)
    if metric == "seuclidean":
        metric = Metric(metric, V=1 + np.arange(table.shape[1]))
    tree = covey.agglomerate(
        table, method, metric=metric, weights=1 + np.arange(table.shape[0]) % 3
    )
    cut = tree.cut(n_clusters=9, min_size=2, predict="linkage")
    assert_predicts_alike(reloaded(cut, points=False), cut, new)


@pytest.mark.parametrize("metric", ["euclidean", "chord"])
def test_a_cut_without_points_is_small(reloaded, tmp_path, metric):
    points = blobs(6000, 384).astype(np.float32)
    cut = covey.agglomerate(points, metric=metric).cut(n_clusters=200, predict="linkage")
    slim = reloaded(cut, points=False)
    assert (tmp_path / "file").stat().st_size < 200 * 384 * 8 + 2 * 6000
    assert_array_equal(slim.predict(points + 1), cut.predict(points + 1))
    assert_array_equal(slim.medoids(X=points), cut.medoids())


def test_what_a_cut_without_points_has(reloaded):
    cut = covey.agglomerate(X, weights=1 + np.arange(80) % 3).cut(n_clusters=4, predict="linkage")
    slim = reloaded(reloaded(cut, points=False), points=False)
    assert_allclose(slim.centers, cut.centers, rtol=1e-13)
    assert_array_equal(slim.silhouettes(X=X), cut.silhouettes())
    assert (type(slim), slim.height) == (covey.TreeClustering, cut.height)
    with pytest.raises(ValueError, match="saved with points=False"):
        slim.stability(X=X)
    with pytest.raises(ValueError, match="keeps no points"):
        slim.medoids()
    for other in (covey.agglomerate(X, "median"), covey.agglomerate(X, metric="chord")):
        assert not hasattr(
            reloaded(other.cut(n_clusters=4, predict="linkage"), points=False), "centers"
        )
    none = reloaded(covey.agglomerate(X).cut(height=0, min_size=2, predict="linkage"), points=False)
    assert_array_equal(none.predict(NEW), -1)


def test_exemplars_and_centres_without_points(reloaded):
    for result in (covey.affinity_propagation(X, keep_messages=True), covey.birch(X, 4)):
        slim = reloaded(result, points=False)
        assert_predicts_alike(slim, result, NEW)
        assert getattr(slim, "criterion", None) is getattr(slim, "dendrogram", None) is None


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (covey.agglomerate(X, "complete"), "complete linkage under euclidean has no centres"),
        (covey.agglomerate(X, "average"), "average linkage under euclidean has no centres"),
        (covey.agglomerate(X, "single", metric="cosine"), "single linkage under cosine has no"),
        (covey.agglomerate(distances=covey.pdist(X)), "cannot predict: the tree has no points"),
        (
            covey.agglomerate(
                np.where(np.eye(80, 5), np.nan, X),
                "average",
                metric=Metric("cosine", missing="pairwise"),
            ),
            "rows with gaps have no centres",
        ),
    ],
)
def test_cuts_that_need_their_points(tmp_path, tree, message):
    with pytest.raises(ValueError, match=f"points=False.*{message}.*use points=True"):
        tree.cut(n_clusters=3, predict="linkage").save(tmp_path / "file", points=False)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("points", [X, ["a", "bc", "def"]])
def test_a_function_is_not_saved(tmp_path, points):
    tree = covey.agglomerate(points, "single", metric=lambda a, b: abs(len(a) - len(b)))
    for item in (tree, tree.cut(n_clusters=2)):
        with pytest.raises(ValueError, match=r"metric is a Python function.*pickle"):
            item.save(tmp_path / "file")
    assert not os.listdir(tmp_path)


def test_names_of_any_type(reloaded):
    kept = ["é\n$\ud800", 2**70, 0.5, np.inf, None, True, ("a", (1, 2)), b"\0\xff", np.int8(3)]
    kept += [date(2020, 1, 2), datetime(2020, 1, 2, 3, tzinfo=UTC), pd.Timestamp("2021-03-04")]
    kept += [Decimal("0.1"), pd.Interval(0, 1), pd.Timestamp(1)]
    tree = covey.agglomerate(X[:18])
    tree.names = [*kept, pd.NaT, pd.NA, os]
    for item in (tree, tree.cut(n_clusters=2)):
        assert list(reloaded(item).names) == [*kept, None, None, str(os)]


def test_categories_of_any_type(reloaded):
    frame = pd.DataFrame(
        {
            "band": pd.cut(X[:, 0], 4),
            "pair": [(round(x), "a") for x in X[:, 1] / 5],
            "day": pd.to_datetime(X[:, 2].round(), unit="D"),
            "span": pd.to_timedelta(X[:, 3], unit="h"),
        }
    )
    cut = covey.agglomerate(frame, "single", metric="gower").cut(n_clusters=9)
    assert_array_equal(reloaded(cut).predict(frame[::-1], max_distance=1e-9), cut.labels[::-1])


def test_parameters_of_any_type(reloaded):
    frame = pd.DataFrame(X, columns=list("abcde"))
    for metric in (
        Metric("euclidean", w=pd.Series(range(5), list("edcba"))),
        Metric("mahalanobis", cov=frame.cov()),
        Metric("segmental", dims={"a", "c"}),
        Metric("minkowski", p=np.float32(3), w=range(1, 6)),
    ):
        cut = covey.agglomerate(frame, "average", metric=metric).cut(n_clusters=5)
        assert_array_equal(reloaded(cut).predict(NEW), cut.predict(NEW))


def test_edits_are_saved_and_can_go_on(reloaded):
    cut = covey.agglomerate(X).cut(n_clusters=3)
    cut.labels[cut.labels == 2], cut.note = 0, {"by": ["a", 1]}
    again = reloaded(cut)
    assert (set(again.predict(NEW)), again.note) == ({0, 1}, cut.note)
    again.labels[:] = 1
    assert set(again.predict(NEW)) == {1}


def test_what_could_not_be_loaded_is_not_saved(tmp_path):
    tree = covey.agglomerate(X)
    tree.names = ["a"]
    with pytest.raises(ValueError, match="a name for each of 80 rows"):
        tree.save(tmp_path / "file")


def test_a_loaded_tree_can_be_built_again(reloaded):
    chain = sparse.eye(80, k=1) + sparse.eye(80, k=2) + sparse.eye(80, k=3)
    tree = covey.agglomerate(X, covey.LanceWilliams.flexible(-0.5), connectivity=chain)
    assert_array_equal(reloaded(tree).support(3).au, tree.support(3).au)
    cut = tree.cut_dynamic(min_size=5, deep_split=np.True_, min_gap=0.1)
    assert_array_equal(reloaded(cut).stability(5), cut.stability(5))


def test_lazy_labels_are_computed(reloaded):
    import dask.array as da

    result = covey.distributed.birch(da.from_array(X, chunks=(40, 5)), 4)
    assert_array_equal(reloaded(result).labels, result.labels.compute(), strict=True)


def test_a_cf_tree_loads_too(reloaded):
    tree = covey.CFTree(max_entries=9).insert(X)
    assert_allclose(reloaded(tree).features.centroids, tree.features.centroids)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError("disk full")

    covey.agglomerate(X[:3]).save(tmp_path / "file")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="disk full"):
        covey.agglomerate(X).save(tmp_path / "file")
    assert (covey.load(tmp_path / "file").n_leaves, os.listdir(tmp_path)) == (3, ["file"])


def test_mistakes(tmp_path):
    tree = covey.agglomerate(X)
    with pytest.raises(FileNotFoundError, match=r"nowhere\W+file'$"):
        tree.save(tmp_path / "nowhere" / "file")
    tree.save(tmp_path / "file")
    with pytest.raises(ValueError, match=r"not a saved CFTree.*covey\.load"):
        covey.CFTree.load(tmp_path / "file")
    tree.note = tree.support(1)
    with pytest.raises(TypeError, match="a Support has no form in a file"):
        tree.save(tmp_path / "file")
