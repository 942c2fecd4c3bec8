"""Many equal rows pass their messages as one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import covey

from reference.affinity import messages_after, with_diagonal
from samples import blobs, fingerprints, packed

propagate = covey.affinity_propagation


def repeated(n, rng):
    """Row numbers of which 60% are the same, and some more come twice."""
    return np.where(rng.random(n) < 0.6, 3, rng.integers(n, size=n))


def distinct(rows):
    _, first, counts = np.unique(rows, return_index=True, return_counts=True)
    return np.sort(first), counts[np.argsort(first)]


def test_the_cliff_converges_within_a_small_budget(rng):
    X = blobs(4000, 3, centres=50)[repeated(4000, rng)]
    result = propagate(X, max_memory=2e7)
    assert result.converged
    assert -result.preference == pytest.approx(np.median(covey.pdist(X, "sqeuclidean")), rel=1e-12)


def with_gaps(X):
    return np.where(np.arange(X.size).reshape(X.shape) % 7 == 0, np.nan, X)


@pytest.mark.parametrize("algorithm", ["matrix", "low_memory"])
@pytest.mark.parametrize(
    ("table", "metric"),
    [
        (blobs(300, 4), "sqeuclidean"),
        (sparse.csr_array(blobs(300, 4)), "cosine"),
        (packed(fingerprints(300, 200)), "jaccard"),
        (with_gaps(blobs(300, 4)), covey.Metric("euclidean", missing="pairwise")),
        (blobs(300, 4), lambda u, v: np.abs(u - v).sum()),
    ],
    ids=["dense", "sparse", "bits", "gaps", "function"],
)
def test_they_go_on_as_one_row_with_their_weight(table, metric, algorithm, rng):
    rows = repeated(300, rng)
    first, counts = distinct(rows)
    options = {"metric": metric, "algorithm": algorithm, "quantile": 0.2}
    result = propagate(table[rows], weights=np.full(300, 2), **options)
    options |= {"quantile": None, "preference": result.preference}
    n_distinct = propagate(table[rows[first]], weights=2 * counts, **options)
    assert result.n_iter == n_distinct.n_iter
    assert_array_equal(result.exemplars, first[n_distinct.exemplars])
    assert result.net_similarity == pytest.approx(n_distinct.net_similarity)


def test_a_pool_has_its_greatest_preference(rng):
    X = np.repeat([[0.0], [1], [3]], 5, axis=0)
    result = propagate(X, preference=np.where(np.arange(15) == 12, -1, -1000))
    assert_array_equal(result.exemplars, [12])


@pytest.mark.filterwarnings("ignore::covey.ConvergenceWarning")
@pytest.mark.parametrize("algorithm", ["matrix", "low_memory"])
def test_pooled_rows_share_their_messages_and_a_few_copies_keep_the_textbooks(algorithm, rng):
    X, options = blobs(40, 2), {"preference": -9, "max_iter": 9, "keep_messages": True}
    S = -covey.distance_matrix(X, "sqeuclidean")
    many, few = np.append(np.arange(40), [3] * 30), np.append(np.arange(40), [3, 3, 8])
    r = messages_after(9, with_diagonal(S, -9, np.bincount(many)), 0.9)[0]
    found = propagate(X[many], algorithm=algorithm, **options).responsibility
    assert_allclose(found, r[np.ix_(many, many)], atol=1e-10)
    r = messages_after(9, with_diagonal(S[np.ix_(few, few)], -9), 0.9)[0]
    assert_allclose(propagate(X[few], algorithm=algorithm, **options).responsibility, r, atol=1e-10)


def test_an_error_names_the_users_rows():
    X = np.vstack([np.ones((20, 2)), [[1, np.nan], [np.nan, 1]]])
    with pytest.raises(ValueError, match=r"rows 2[01] and 2[01] have no column"):
        propagate(X, metric=covey.Metric("euclidean", missing="pairwise"), preference=-1)
