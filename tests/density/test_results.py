"""The results of HDBSCAN and DBSCAN predict, explain themselves and save."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import covey

from reference import density as reference
from samples import blobs, embeddings

X = blobs(400, 2)
NEW = np.vstack([blobs(60, 2) + 0.7, np.random.default_rng(1).uniform(-15, 15, (60, 2))])
FRAME = pd.DataFrame(X, [f"row {i}" for i in range(400)], ["x", "y"])


def joining_heights(X, new, min_samples, weights):
    """By new row and old row."""
    D = covey.distance_matrix(np.repeat(X, weights, axis=0))
    cores = reference.core_distances(D, min_samples)[np.cumsum(weights) - 1]
    to_rows = covey.cdist(new, X)
    with_itself = np.column_stack([np.zeros(len(new)), np.repeat(to_rows, weights, axis=1)])
    own = np.sort(with_itself)[:, min_samples - 1]
    return np.maximum(to_rows, np.maximum.outer(own, cores))


@pytest.mark.parametrize("min_samples", [1, 2, 7, 40])
@pytest.mark.parametrize("most", [1, 3])
@pytest.mark.parametrize(("X", "new"), [(X, NEW), np.split(embeddings(460, 100), [400])])
def test_a_new_row_joins_at_its_mutual_reachability(X, new, min_samples, most, rng):
    weights = rng.integers(1, most + 1, len(X))
    heights = joining_heights(X, new, min_samples, weights)
    how = {"min_samples": min_samples, "weights": weights if most > 1 else None}
    tree = covey.agglomerate(X, "single", **how)
    level = np.median(tree.linkage_matrix[:, 2])
    cut, by_linkage = (tree.cut(height=level, min_size=2, predict=way) for way in (None, "linkage"))

    def height_in(labels):
        is_inside = (cut.labels == labels[:, None]) & (cut.labels >= 0)
        return heights.min(axis=1, where=is_inside, initial=np.inf)

    expected = cut.labels[covey.cdist(new, X).argmin(axis=1)]
    assert_array_equal(cut.predict(new), expected)
    assert_allclose(cut.predict(new, return_distance=True)[1], height_in(expected))
    limited = np.where(height_in(expected) <= level * 1.001, expected, -1)
    assert_array_equal(cut.predict(new, max_distance=level * 1.001), limited)
    labels, least = by_linkage.predict(new, return_distance=True)
    assert_allclose(least, heights[:, cut.labels >= 0].min(axis=1))
    assert_allclose(least, height_in(labels))


def test_hdbscan_gives_noise_to_a_row_that_would_join_above_its_clusters_birth():
    result, ones = covey.hdbscan(X, 15), np.ones(len(X), int)
    R = reference.reachability(covey.distance_matrix(X), 15)
    births = {c.rows.tobytes(): c.birth for c in reference.hierarchy(R, 15).all()}
    nearest = result.labels[covey.cdist(NEW, X).argmin(axis=1)]
    expected = [
        label
        if label >= 0 and row[own := result.members(label)].min() < births[own.tobytes()]
        else -1
        for label, row in zip(nearest, joining_heights(X, NEW, 15, ones), strict=True)
    ]
    assert min(np.count_nonzero(nearest != expected), np.sum(np.array(expected) >= 0)) > 10
    assert_array_equal(result.predict(NEW), expected)
    assert [result.predict(row[None])[0] for row in NEW] == expected


def test_dbscan_places_a_row_by_the_nearest_core_row():
    result = covey.dbscan(X, 0.6)
    to_cores = covey.cdist(NEW, X[result.core_rows])
    nearest, least = result.labels[result.core_rows[to_cores.argmin(axis=1)]], to_cores.min(axis=1)
    labels, distances = result.predict(NEW, return_distance=True)
    assert_array_equal(labels, np.where(least <= 0.6, nearest, -1))
    assert_allclose(distances, least)
    assert_array_equal(result.predict(NEW, max_distance=0.2), np.where(least <= 0.2, nearest, -1))


def answers(result):
    found = [
        *(result.labels, result.names, result.sizes, result.centers, result.medoids()),
        *(result.representatives(2), result.silhouettes(), result.ids_like(result)),
        *(result.to_frame(silhouette=True).to_csv(), result.describe().to_csv()),
        *(result.keywords(FRAME.index.tolist()), result.refine().labels, repr(result)),
        result.predict(pd.DataFrame(NEW[:, ::-1], columns=["y", "x"]), return_distance=True),
        result.predict(NEW[:0]),
    ]
    if isinstance(result, covey.DensityClustering):
        return [*found, result.core_rows]
    scores = result.probabilities, result.persistence, result.outlier_scores, result.stability(2)
    return [*found, *scores, result.tree.cut_persistent(9, method="leaf").labels]


@pytest.mark.parametrize(
    ("call", "has_clusters"),
    [
        (lambda X: covey.hdbscan(X, 15), True),
        (lambda X: covey.hdbscan(X, 15, weights=1 + np.arange(400) % 3), True),
        (lambda X: covey.hdbscan(X, 300), False),
        (lambda X: covey.dbscan(X, 0.6), True),
        (lambda X: covey.dbscan(X, 0), False),
        (lambda X: covey.dbscan(X, 0, metric="cityblock"), False),
    ],
)
def test_every_method_works_and_is_saved(call, has_clusters, tmp_path):
    (result := call(FRAME)).save(tmp_path / "result")
    assert (result.n_clusters > 0) == has_clusters
    assert_array_equal(result.names, FRAME.index)
    for other in (covey.load(tmp_path / "result"), pickle.loads(pickle.dumps(result))):
        assert type(other) is type(result)
        assert_equal(answers(other), answers(result))
    plt.close(covey.plot.clusters(FRAME, result).figure)
    if not has_clusters:
        assert np.isnan(result.silhouettes()).all()
        assert_array_equal(result.refine().labels, -1)
        assert_array_equal(result.predict(NEW), -1)


def test_a_cuts_tree_is_the_one_that_was_cut():
    weights = 1 + np.arange(400) % 3
    tree = covey.agglomerate(FRAME, "single", min_samples=6, weights=weights)
    again = covey.hdbscan(FRAME, 20, min_samples=6, weights=weights).tree
    for name in ("linkage_matrix", "names", "core_distances", "method"):
        assert_equal(getattr(again, name), getattr(tree, name))
    assert_equal(answers(again.cut_persistent(7)), answers(tree.cut_persistent(7)))
    assert covey.agglomerate(X).cut(n_clusters=2).tree.core_distances is None


def test_the_tree_of_an_estimators_cut_has_the_rows_that_have_weight():
    model = covey.estimators.AgglomerativeClustering().fit(FRAME, sample_weight=np.arange(400) % 2)
    tree = model.clustering_.tree
    assert_array_equal(tree.names, FRAME.index[1::2])
    assert_array_equal(*(t.cut(n_clusters=9).predict(NEW) for t in (tree, model.dendrogram_)))


def test_resamples_have_core_distances_of_their_own():
    result = covey.hdbscan(X, 15, weights=1 + np.arange(400) % 20)
    assert_array_equal(result.stability(2, fraction=1), 1)
    assert np.nanmax(covey.hdbscan(X, 15).stability(9, fraction=0.02)) == 0  # too few for a core
    pairs = np.array([[0], [1], [10], [12], [100]]) * np.ones(12)
    assert covey.agglomerate(pairs, "single", min_samples=3).support(5).share[2] == 1
    assert covey.estimate(X, "single", min_samples=100).seconds > 0


def test_a_result_keeps_its_own_points():
    rows = X.copy()
    for result in (covey.hdbscan(rows), covey.dbscan(rows, 0.6)):
        rows[:] = 0
        assert_array_equal(result.predict(X), result.labels)


@pytest.mark.parametrize("X", [X[:1], np.ones((9, 2))])
def test_rows_that_are_all_one(X):
    assert covey.dbscan(X, 0, min_samples=1).sizes.tolist() == [len(X)]
    assert covey.hdbscan(X, min_samples=1).n_clusters == 0
    single = covey.hdbscan(X, min_samples=1, weights=np.full(len(X), 5), allow_single=True)
    assert_equal(
        [single.labels, single.probabilities, single.outlier_scores],
        np.outer([0, 1, 0], np.ones(len(X))),
    )
    plt.close(covey.plot.condensed_tree(single).figure)
