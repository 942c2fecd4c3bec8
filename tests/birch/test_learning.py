"""The paper's triple, and a printed tree."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import covey
from covey import ClusteringFeature

from samples import blobs

A, B = np.split(blobs(12, 3), [5])


@pytest.mark.parametrize("axis", [0, None], ids=["by column", "one number"])
def test_a_triple_is_the_feature_of_its_points(axis):
    feature = ClusteringFeature.from_sums(5, A.sum(axis=0), np.sum(A**2, axis))
    same, other = ClusteringFeature.from_points(A), ClusteringFeature.from_points(B)
    assert_allclose([feature.radius, feature.diameter], [same.radius, same.diameter])
    for kind in ("D0", "D1", "D2", "D3", "D4"):
        assert_allclose(feature.distance(other, kind), same.distance(other, kind))
    for union in (feature + other, other + feature):
        assert_allclose(union.linear_sum, np.vstack([A, B]).sum(axis=0))
        assert_allclose(union.square_sum, np.sum(np.vstack([A, B]) ** 2, axis))
        assert np.ndim(union.square_sum) == (axis is not None)


def test_sums_of_equal_points_may_be_rounded():
    assert ClusteringFeature.from_sums(3, 0.1 + 0.1 + 0.1, 3 * 0.01).radius == 0


@pytest.mark.parametrize(
    ("triple", "message"),
    [
        ((0, [1], [1]), "n must be"),
        ((2, [4, 4], [9, 7]), "no points have these sums"),
        ((2, [4, 4], 15), "no points have these sums"),
        ((2, [1, 2], [9, 9, 9]), "a sum for each column"),
        ((2, [1, np.nan], 9), "finite"),
    ],
)
def test_impossible_sums(triple, message):
    with pytest.raises(ValueError, match=message):
        ClusteringFeature.from_sums(*triple)


def test_a_printed_tree_has_each_entry_under_its_sum():
    tree = covey.CFTree(threshold=0.5, branching=3, leaf_capacity=3).insert(blobs(40, 2))
    head, *lines = str(tree).splitlines()
    assert head == repr(tree)
    parts = [re.match(r"( +)(\w+): n=(\d+), centroid=\((\S+),", line).groups() for line in lines]
    depths, kinds, weights, means = map(np.array, zip(*parts, strict=True))
    depths, weights, means = np.char.str_len(depths), weights.astype(int), means.astype(float)
    assert set(kinds) == {"node", "leaf", "entry"}
    assert sorted(weights[kinds == "entry"]) == sorted(tree.features.weights)
    for at in np.flatnonzero(kinds != "entry"):
        end = at + 1 + np.argmax(np.append(depths[at + 1 :], 0) <= depths[at])
        own = at + np.flatnonzero(depths[at:end] == depths[at] + 2)
        assert weights[own].sum() == weights[at]
        assert_allclose(np.average(means[own], weights=weights[own]), means[at], atol=0.01)


def test_printing_outliers_and_large_or_empty_trees():
    tree = covey.CFTree(threshold=1).insert([[0], [0], [0], [50]]).condense(5, min_weight=2)
    assert str(tree).splitlines()[1:] == [
        "  entry: n=3, centroid=(0), radius=0",
        "  outlier: n=1, centroid=(50), radius=0",
    ]
    for tree in (covey.CFTree(), covey.CFTree().insert(blobs(51, 2))):
        assert str(tree) == repr(tree)
