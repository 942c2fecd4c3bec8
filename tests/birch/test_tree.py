"""Features, and phases 1 and 2."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from covey import CFTree, ClusteringFeature

from reference import birch as reference
from samples import blobs, interrupted, tied

KINDS = ["D0", "D1", "D2", "D3", "D4"]


def arrays(tree):
    return tree.__getstate__()


def check(tree, X, weights=None):
    reference.check_invariants(arrays(tree), X, np.ones(len(X)) if weights is None else weights)


def test_the_textbook_feature():
    points = np.array([[3, 4], [2, 6], [4, 5], [4, 7], [3, 8]])
    parts = [ClusteringFeature.from_points(part) for part in (points[:2], points[2:])]
    in_tree = CFTree(threshold=9).insert(points).features[0]
    for feature in (
        ClusteringFeature.from_points(points),
        parts[0] + parts[1],
        sum(parts),
        in_tree,
    ):
        assert feature.n == 5
        assert_allclose([feature.linear_sum, feature.square_sum], [[16, 30], [54, 190]])
        assert_allclose([feature.radius, feature.diameter], [1.6, 6.4**0.5])


@pytest.mark.parametrize("kind", KINDS)
@given(seed=st.integers(0, 10**6), r=st.integers(1, 9), s=st.integers(1, 9))
def test_distances_equal_brute_force(kind, seed, r, s):
    A, B = np.split(blobs(r + s, 3, seed=seed), [r])
    actual = ClusteringFeature.from_points(A).distance(ClusteringFeature.from_points(B), kind)
    assert actual == pytest.approx(reference.distance(A, B, kind))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("shape", "threshold", "least"), [((300, 3), 1.3, 50), ((150, 200), 13.8, 30)]
)
def test_a_point_goes_to_the_closest_entry_by_the_trees_distance(kind, shape, threshold, least):
    tree, n_absorbed = CFTree(distance=kind, threshold=threshold), 0
    for row in blobs(*shape, centres=2):
        before, point = tree.features, ClusteringFeature.from_points([row])
        after = tree.insert([row]).features
        if len(after) == len(before) <= 32:
            closest = np.argmin([point.distance(entry, kind) for entry in before])
            assert_array_equal(np.flatnonzero(after.weights != before.weights), [closest])
            n_absorbed += 1
    assert n_absorbed > least


options = st.fixed_dictionaries(
    {
        "max_entries": st.sampled_from([None, 1, 2, 25, 150]),
        "max_memory": st.sampled_from([None, None, 20_000]),
        "threshold": st.sampled_from([0, 0.5]),
        "branching": st.sampled_from([2, 3, 8, 32, 70]),
        "leaf_capacity": st.sampled_from([2, 5, 32]),
        "distance": st.sampled_from(KINDS),
        "absorb": st.sampled_from(["radius", "diameter"]),
        "outlier_fraction": st.sampled_from([None, 0.25, 1]),
    }
)


@st.composite
def weighted_rows(draw):
    seed, n, dims = draw(st.integers(0, 10**6)), draw(st.integers(2, 700)), draw(st.integers(1, 5))
    X = draw(st.sampled_from([blobs, tied]))(n, dims, seed=seed)
    weights = np.random.default_rng(seed).uniform(1, draw(st.sampled_from([1, 9])), n)
    return (np.sort(X, axis=0) if draw(st.booleans()) else X), weights


@given(options, weighted_rows(), st.integers(1, 30))
def test_invariants_hold_through_inserting_merging_and_condensing(options, rows, most):
    (X, weights), half = rows, len(rows[0]) // 2
    tree = CFTree(**options).insert(X[:half], weights[:half])
    check(tree, X[:half], weights[:half])
    other = CFTree(**options).insert(X[half:], weights[half:])
    before = arrays(other)
    check(tree.merge(other), X, weights)
    assert_equal(arrays(other), before)
    assert tree._state.nodes.nbytes <= (options["max_memory"] or np.inf)
    check(tree.condense(most), X, weights)
    assert len(tree.features) <= most


@given(options, weighted_rows(), st.integers(1, 300))
def test_batches_and_pickling_change_no_bit(options, rows, size):
    (X, weights), tree = rows, CFTree(**options)
    for start in range(0, len(X), max(size, len(X) // 12)):
        part = slice(start, start + max(size, len(X) // 12))
        tree = pickle.loads(pickle.dumps(tree)).insert(X[part], weights[part])
    assert_equal(arrays(tree), arrays(CFTree(**options).insert(X, weights)))


def test_the_checker_notices_a_wrong_sum():
    X = blobs(500, 2)
    damaged = arrays(CFTree().insert(X))
    damaged["means"][0] += 1e-6
    with pytest.raises(AssertionError):
        reference.check_invariants(damaged, X, np.ones(500))


@pytest.mark.parametrize("dims", [2, 30])
def test_rebuilds_do_not_overshoot(dims):
    X, tree, counts = blobs(20_000, dims), CFTree(max_entries=300), []
    for batch in np.split(X, 100):
        counts.append(len(tree.insert(batch).features))
    assert 120 < min(counts[2:]) <= max(counts) <= 300
    assert 60 <= len(tree.condense(100).features) <= 100
    assert CFTree(max_entries=None, threshold=0.1).insert(X).threshold == 0.1


@pytest.mark.parametrize("dims", [60, 128])
def test_entries_as_wide_as_all_the_data_do_not_all_merge(dims):
    for seed in range(16):
        X = np.abs(np.random.default_rng(seed).normal(size=(36_000, dims)) * 20).astype(np.int8)
        tree = CFTree(max_entries=200).insert(X, weights := np.arange(len(X)) % 3 + 1)
        assert len(tree.features) >= 50
    check(tree, X.astype(float), weights)


def test_max_entry_weight():
    X = blobs(2000, 2)
    check(CFTree(max_entries=200, max_entry_weight=40).insert(X), X)
    assert len(CFTree(max_entry_weight=10).insert(np.ones((100, 2))).features) == 10
    tree = CFTree(max_entries=20, max_entry_weight=10)
    with pytest.raises(ValueError, match="max_entry_weight=10"):
        tree.insert(X)
    check(tree, X[: tree.n_seen])


def test_outliers_are_set_aside_and_taken_back(rng):
    noise = rng.uniform(50, 500, (15, 2))
    X = np.vstack([noise, blobs(5000, 2)])
    tree = CFTree(max_entries=100, outlier_fraction=0.25).insert(X)
    assert {*map(tuple, noise)} <= {*map(tuple, tree.outliers.centroids)}
    X = np.vstack([X, later := noise[0] + rng.normal(0, 2, (5000, 2))])
    assert tuple(noise[0]) not in {*map(tuple, tree.insert(later).outliers.centroids)}
    check(tree.condense(30, min_weight=20), X)
    assert tree.features.weights.min() >= 20


@pytest.mark.parametrize(("n", "capacity"), [(10, 32), (10, 3), (100, 32), (1500, 32)])
def test_repeated_rows_make_one_entry_each(n, capacity):
    rows = np.tile(blobs(n, 8, centres=1).astype(np.float32) * 1000, (50, 1))
    tree = CFTree(branching=capacity, leaf_capacity=capacity).insert(rows)
    check(tree, rows.astype(float))
    assert tree.threshold == 0
    assert_array_equal(tree.features.weights, [50] * n)


@pytest.mark.parametrize(
    ("batch", "weights", "message"),
    [
        (np.vstack([blobs(3000, 2), [0, np.nan]]), None, "row 3000, column 1"),
        (
            np.append(np.ones(5_000_001, np.float32), np.float32("inf")).reshape(-1, 2),
            None,
            "row 2500000, column 1",
        ),
        (blobs(5, 3), None, "3 columns"),
        (pd.DataFrame(blobs(5, 2), columns=["a", "z"]), None, "must have the columns"),
        (blobs(2, 2), [1, 0.5], "at least 1"),
        (blobs(2, 2), [1, 1e6], "max_entry_weight"),
        (blobs(2, 2) * 1e200, None, "rescale"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_or_empty_batch_changes_nothing(batch, weights, message):
    tree = CFTree(max_entry_weight=999).insert(pd.DataFrame(blobs(99, 2), columns=["a", "b"]))
    before = arrays(tree.insert(np.empty((0, 2))).insert([]))
    with pytest.raises(ValueError, match=message):
        tree.insert(batch, weights)
    assert_equal(arrays(tree), before)


def test_columns_are_matched_by_name():
    frame = pd.DataFrame(blobs(200, 2), columns=["a", "b"])
    tree = CFTree().insert(frame[:50]).insert(frame[50:99][["b", "a"]])
    check(tree.merge(CFTree(threshold=1).insert(frame[99:][["b", "a"]])), frame.values)


def test_names_that_are_saved_as_text_still_match():
    frame = pd.DataFrame(blobs(99, 2), columns=pd.date_range("2020", periods=2))
    tree = pickle.loads(pickle.dumps(CFTree().insert(frame[:50])))
    check(tree.insert(frame.iloc[50:, ::-1]), frame.values)


def test_after_ctrl_c_n_seen_says_where_to_resume():
    X, tree = blobs(1_500_000, 8), CFTree(distance="D3")
    interrupted(lambda: tree.insert(X), when=lambda: tree.n_seen > 10_000)
    assert 0 < tree.n_seen < len(X)
    check(tree, X[: tree.n_seen])
    assert_equal(arrays(tree.insert(X[tree.n_seen :])), arrays(CFTree(distance="D3").insert(X)))


def test_threads_may_share_a_tree():
    X, tree = blobs(200_000, 3), CFTree(max_entries=300)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda batch: copy.copy(tree.insert(batch)), np.split(X, 50)))
    check(tree, X)
