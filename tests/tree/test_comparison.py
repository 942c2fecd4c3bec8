import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

import covey

from reference.explaining import leaf_sets
from samples import METHODS, blobs

X = blobs(300, 3)


def assert_compares(first, second):
    both, n = first.compare(second), first.n_leaves
    heights = [hierarchy.cophenet(tree.linkage_matrix) for tree in (first, second)]
    varies = all(np.ptp(values) for values in heights)
    expected = np.corrcoef(heights)[0, 1] if varies else np.nan
    assert_allclose(both.cophenetic_correlation, expected, atol=1e-12)
    ours, theirs = (set(leaf_sets(tree.linkage_matrix)) for tree in (first, second))
    assert both.robinson_foulds == len(ours ^ theirs)
    for count in {1, 2, n // 2, n}:
        cuts = (tree.cut(n_clusters=count).labels for tree in (first, second))
        assert_allclose(both.adjusted_rand(count), adjusted_rand_score(*cuts), atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_trees_of_two_methods(method):
    assert_compares(covey.agglomerate(X, method), covey.agglomerate(X[:, :2], "single"))
    assert_compares(covey.agglomerate(X, "ward"), covey.agglomerate(X, method))


@st.composite
def trees(draw, n):
    """Of any shape, with ties and inversions."""
    sizes, rows = dict.fromkeys(range(n), 1), []
    for node in range(n, 2 * n - 1):
        pair = draw(st.permutations(list(sizes)))[:2]
        sizes[node] = sum(map(sizes.pop, pair))
        rows.append([*pair, draw(st.integers(0, 5)), sizes[node]])
    return covey.Dendrogram.from_linkage(rows)


@given(st.integers(2, 14).flatmap(lambda n: st.tuples(trees(n), trees(n))))
def test_any_two_trees(pair):
    assert_compares(*pair)


def test_leaves_are_matched_by_name(rng):
    frame = pd.DataFrame(X, [f"row {i}" for i in range(300)])
    tree = covey.agglomerate(frame)
    plain = tree.compare(covey.agglomerate(frame, "average"))
    moved = tree.compare(covey.agglomerate(frame.iloc[rng.permutation(300)], "average"))
    assert_allclose(moved.cophenetic_correlation, plain.cophenetic_correlation)
    assert moved.robinson_foulds == plain.robinson_foulds
    assert moved.adjusted_rand(60) == plain.adjusted_rand(60) < 1


def test_heights_far_from_0_or_of_any_size():
    first, second = covey.agglomerate(X), covey.agglomerate(X, "average")
    expected = first.compare(second).cophenetic_correlation
    first.linkage_matrix[:, 2] += 1e7
    second.linkage_matrix[:, 2] *= 1e300
    assert_allclose(first.compare(second).cophenetic_correlation, expected, rtol=1e-8)


def test_a_long_chain_against_itself():
    tree = covey.agglomerate(np.arange(50_000.0)[:, None] ** 2, "single")
    both = tree.compare(tree)
    assert_allclose(both.cophenetic_correlation, 1, rtol=1e-12)
    assert (both.robinson_foulds, both.adjusted_rand(25_000)) == (0, 1)


def test_large_trees_on_any_threads():
    points = blobs(5000, 2)
    first, second = covey.agglomerate(points), covey.agglomerate(points, "centroid")
    found = {first.compare(second, n_jobs=n_jobs).cophenetic_correlation for n_jobs in (1, 2, 9)}
    assert len(found) == 1
    assert_allclose(found.pop(), first.cophenetic_correlation(distances=second.cophenetic()))


def test_merges_that_were_never_made_are_no_sets():
    whole = covey.agglomerate(X)
    stopped = covey.Dendrogram.from_linkage(covey.agglomerate(X, max_height=9).linkage_matrix)
    never = np.isinf(stopped.linkage_matrix[:, 2]).sum()
    for both in (whole.compare(stopped), stopped.compare(whole)):
        assert both.robinson_foulds == never - 1
        assert np.isnan(both.cophenetic_correlation)
        with pytest.raises(ValueError, match=f"n_clusters must be at least {never + 1}"):
            both.adjusted_rand(2)


def test_one_leaf():
    both = covey.agglomerate([[0]]).compare(covey.agglomerate([[1]]))
    assert (both.robinson_foulds, both.adjusted_rand(1)) == (0, 1)


def test_errors():
    tree = covey.agglomerate(pd.DataFrame(X[:3], list("abc")))
    with pytest.raises(ValueError, match="other has 4 leaves, not 3"):
        tree.compare(covey.agglomerate(X[:4]))
    with pytest.raises(ValueError, match=r"other must have the leaves.*lacks 'c'"):
        tree.compare(covey.agglomerate(pd.DataFrame(X[:3], list("abd"))))
    with pytest.raises(TypeError, match="other must be a Dendrogram"):
        tree.compare(tree.linkage_matrix)
