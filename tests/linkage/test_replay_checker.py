"""The checker that the other tests rely on must accept legal trees and reject wrong ones."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from reference.linkage import check_by_replay, naive_linkage
from samples import METHODS, blobs

LINE = squareform(pdist([[0], [1], [2], [10]]))


@pytest.mark.parametrize("method", METHODS)
def test_the_reference_agrees_with_scipy(method):
    condensed = pdist(blobs(40, 3))
    Z = hierarchy.linkage(condensed, method)
    np.testing.assert_allclose(naive_linkage(squareform(condensed), method), Z)
    check_by_replay(Z, squareform(condensed), method)


def test_either_side_of_a_tie_passes():
    for first, second in (([0, 1], [2, 4]), ([1, 2], [0, 4])):
        Z = np.array([[*first, 1, 2], [*second, 2, 3], [3, 5, 10, 4]])
        check_by_replay(Z, LINE, "complete")


@pytest.mark.parametrize(
    ("Z", "complaint"),
    [
        ([[0, 2, 2, 2], [1, 4, 1, 3], [3, 5, 10, 4]], "not a closest pair"),
        ([[0, 1, 1, 2], [2, 4, 2.000001, 3], [3, 5, 10, 4]], "wrong height"),
        ([[0, 1, 1, 2], [2, 4, 2, 3], [3, 5, np.inf, 4]], "wrong height"),
        ([[0, 1, 1, 2], [2, 4, 2, 2], [3, 5, 10, 4]], "wrong size"),
        ([[0, 1, 1, 2], [1, 2, 1, 2], [3, 5, 10, 4]], "not there"),
    ],
)
def test_wrong_trees_fail(Z, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_by_replay(np.array(Z), LINE, "complete")


def test_a_tree_of_another_method_fails():
    condensed = pdist(blobs(40, 3))
    with pytest.raises(AssertionError):
        check_by_replay(hierarchy.linkage(condensed, "weighted"), squareform(condensed), "average")
