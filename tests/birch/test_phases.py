"""Phases 3 and 4, and all four together."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score

import covey
from covey import CFTree
from covey._birch import phases

from samples import METHODS, blobs, grid, labelled_blobs, same_partition

X, TRUTH = labelled_blobs(6000, 6)


def test_with_no_threshold_phase_3_is_exact_ward():
    points = blobs(1500, 3)
    tree = CFTree(max_entries=None).insert(points)
    entry_of_row = covey.cdist(points, tree.features.centroids).argmin(axis=1)
    for k in (2, 9, 200):
        expected = hierarchy.fcluster(hierarchy.linkage(points, "ward"), k, "maxclust")
        assert same_partition(tree.cluster(k).entry_labels[entry_of_row], expected)


@pytest.mark.parametrize(
    ("method", "kind", "scale"), [("ward", "D4", 2**0.5), ("average", "D2", 1)]
)
def test_full_features_merge_by_their_distance(method, kind, scale):
    tree = CFTree(max_entries=30).insert(X)
    live, heights = list(tree.features), []
    while len(live) > 1:
        a, b = min(
            itertools.combinations(live, 2), key=lambda pair: pair[0].distance(pair[1], kind)
        )
        heights.append(a.distance(b, kind) * scale)
        live = [feature for feature in live if feature not in (a, b)] + [a + b]
    result = tree.cluster(1, method=method)
    assert_allclose(result.dendrogram.linkage_matrix[:, 2], heights)
    assert_allclose([result.radii[0], *result.centers[0]], [live[0].radius, *X.mean(axis=0)])


def test_phase_3_counts_weight(rng):
    points = np.vstack([rng.normal(size=(1000, 2)), [[0, 60], [1, 60], [0, 61]]])
    points[:500, 0] += 20
    labels = covey.birch(points, 2, threshold=3).labels
    assert_array_equal(labels[:1000], np.repeat([labels[0], 1 - labels[0]], 500))
    unweighted = covey.birch(points, 2, threshold=3, treat_as="centroids").labels
    assert len(set(unweighted[:1000])) == 1


@pytest.mark.parametrize(
    "method",
    [
        *METHODS,
        "affinity",
        covey.LanceWilliams.flexible(-0.25),
        KMeans(5, n_init=9, random_state=0),
        AgglomerativeClustering(5),
    ],
    ids=str,
)
def test_every_method_finds_clear_blobs(method):
    assert (
        adjusted_rand_score(TRUTH, covey.birch(X, 5, method=method, max_entries=300).labels) > 0.99
    )


def test_a_clusterer_may_skip_numbers_and_leave_entries_out():
    class BySign:
        def fit_predict(self, centroids):
            return np.select([centroids[:, 0] < -1, centroids[:, 0] > 1], [7, 3], -1)

    result = CFTree().insert([[-9], [-7], [0], [4]]).cluster(None, method=BySign())
    assert_array_equal(result.entry_labels, [1, 1, -1, 0])
    assert_array_equal(result.centers, [[4], [-8]])


def test_no_count():
    tree = CFTree(max_entries=100).insert(X)
    result = tree.cluster(None)
    assert_allclose(result.centers, tree.features.centroids)
    assert not hasattr(result, "labels")
    assert 5 <= tree.cluster(None, method="affinity").n_clusters <= len(tree.features)
    with pytest.raises(ValueError, match="at most"):
        tree.cluster(101)
    with pytest.raises(ValueError, match="treat_as"):
        tree.cluster(2, method="single", treat_as="features")


@pytest.mark.parametrize(("scale", "shift"), [(1, 1.7e9), (0.01, 0), (100, 0)])
def test_units_and_offsets_change_nothing(scale, shift):
    assert same_partition(covey.birch(X * scale + shift, 5).labels, covey.birch(X, 5).labels)


def test_refine_is_lloyds_iteration(rng):
    points, weights = rng.random((9000, 2)), rng.integers(1, 4, 9000)
    start = CFTree(max_entries=40).insert(points).cluster(7)
    centres = start.centers
    for _ in range(2):
        labels = covey.cdist(points, centres).argmin(axis=1)
        spread = covey.scatter(points, labels, weights=weights)
        centres = spread.means
    one, seven = (start.refine(points, passes=2, weights=weights, n_jobs=n) for n in (1, 7))
    assert_array_equal(one.centers, seven.centers)
    assert_allclose(one.centers, centres)
    assert_allclose(one.radii**2, np.trace(spread.per_cluster, axis1=1, axis2=2) / spread.sizes)
    assert_array_equal(one.labels, covey.cdist(points, centres).argmin(axis=1))
    assert_array_equal(one.labels, one.predict(points))


@pytest.mark.parametrize("k", [7, 300])
def test_copies_of_a_point_share_a_label(k, rng):
    points, which = grid(30), rng.integers(900, size=20_000)
    labels = covey.birch(points[which], k, refine_passes=0).labels
    assert len(set(zip(which, labels, strict=True))) == len(set(which))


def test_outliers():
    points = np.vstack([X, X[:5] + 30])
    result = CFTree().insert(X).cluster(5).refine(points, outlier_factor=3)
    assert_array_equal(result.members(-1), range(6000, 6005))
    assert_array_equal(result.outlier_score(points) > 3, result.predict(points) == -1)


def test_tables_memory_maps_and_batches_agree(tmp_path, monkeypatch, rng):
    weights, single = rng.integers(1, 5, len(X)), X.astype(np.float32)
    expected = covey.birch(single.astype(float), 5, weights=weights)
    monkeypatch.setattr("covey._clusters.batches._CELLS_PER_BLOCK", 5000)
    np.save(tmp_path / "X.npy", single)
    batches = list(zip(np.split(single, 4), np.split(weights, 4), strict=True))
    for result in (
        covey.birch(np.load(tmp_path / "X.npy", mmap_mode="r"), 5, weights=weights),
        covey.birch(single.tolist(), 5, weights=weights),
        covey.birch(pd.DataFrame(single), 5, weights=pd.Series(weights)),
        covey.birch(batches, 5),
        covey.birch(dict(enumerate(batches)).values(), 5),
    ):
        assert_array_equal(result.labels, expected.labels)
        assert_allclose(result.centers, expected.centers)
    assert list(covey.birch(pd.DataFrame(X[:2], index=["a", "b"]), 1).names) == ["a", "b"]


@pytest.mark.parametrize("passes", [0, 1, 3])
@pytest.mark.parametrize("k", [1, 4, 19])
@pytest.mark.parametrize(
    "points", [blobs(20, 1), blobs(512, 9) + 1e9, grid(12), grid(5).repeat(2, axis=0)]
)
def test_few_rows_in_one_call_equal_the_phases_in_turn(points, k, passes):
    expected = CFTree().insert(points).cluster(k).refine(points, passes=passes)
    actual = covey.birch(points, k, refine_passes=passes)
    for name in ("labels", "entry_labels", "centers", "radii", "weights"):
        assert_array_equal(getattr(actual, name), getattr(expected, name), name)
    assert_array_equal(actual.dendrogram.linkage_matrix, expected.dendrogram.linkage_matrix)
    assert_array_equal(actual.predict(points), actual.labels)


def test_features_are_in_the_order_of_their_first_rows():
    assert_array_equal(CFTree().insert(X[:1500]).features.centroids, X[:1500])


def test_a_bad_row_is_counted_across_batches():
    with pytest.raises(ValueError, match="row 4000, column 0"):
        covey.birch(np.split(np.where(np.arange(6000)[:, None] == 4000, np.nan, X), 4), 5)


def test_a_one_shot_iterator_is_refused_unread():
    batches = iter(np.split(X, 4))
    with pytest.raises(TypeError, match="one-shot"):
        covey.birch(batches, 5)
    assert len(list(batches)) == 4


@pytest.mark.parametrize(
    ("name", "floor"), [("birch1", 0.97), ("birch2", 0.995), ("a3", 0.96), ("d31", 0.94)]
)
@pytest.mark.parametrize("order", ["given", "sorted", "shuffled"])
def test_quality_on_public_data(public, name, floor, order, rng):
    data = public(f"data/sipu_{name}")
    points, truth = data["X"], data["y"]
    rows = {
        "given": slice(None),
        "sorted": points[:, 0].argsort(),
        "shuffled": rng.permutation(len(truth)),
    }[order]
    points, truth, merged = points[rows], truth[rows], CFTree()
    assert adjusted_rand_score(truth, covey.birch(points, truth.max()).labels) >= floor
    for shard in np.array_split(points, 16):
        merged.merge(CFTree().insert(shard))
    assert adjusted_rand_score(truth, merged.cluster(truth.max()).refine(points).labels) >= floor


@pytest.mark.parametrize("n_clusters", [None, 3])
def test_phase_2_comes_before_a_clusterer(n_clusters, monkeypatch):
    monkeypatch.setattr(phases, "_MAX_FOR_PHASE_3", 100)
    result = covey.birch(X[:1000], n_clusters, method=AgglomerativeClustering(3))
    assert len(result.entry_labels) <= 100


def test_a_heavy_row_is_named_by_its_place_in_all_the_batches():
    batches = [(X[:10], np.ones(10)), (X[10:13], [1, 9, 1])]
    with pytest.raises(ValueError, match="row 11 has a weight above max_entry_weight=5"):
        covey.birch(batches, 2, max_entry_weight=5)
