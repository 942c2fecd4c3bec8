"""A result keeps its index between calls, and one row is placed as it would be among many."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey._neighbors.index import NeighborIndex

from samples import blobs, embeddings, fingerprints, packed, texts, tied

N = 3000
LONG = embeddings(N + 600, 100)
MIXED = pd.DataFrame(blobs(N + 600, 2)).assign(kind=np.array(list("abc"))[np.arange(N + 600) % 3])
# With whether an index is kept for them.
KINDS = {
    "plane": (blobs(N + 600, 2), "euclidean", True),
    "tied": (tied(N + 600, 3), "cityblock", True),
    "places": (blobs(N + 600, 2), "great_circle", True),
    "long": (LONG.astype(np.float32), "cosine", True),
    "long copies": (LONG[np.arange(N + 600) % 700], "euclidean", True),
    "folded": (LONG, covey.Metric("correlation", absolute=True), True),
    "bits": (packed(fingerprints(N + 600, 166)), "tanimoto", True),
    "mixed": (MIXED, "gower", True),
    "sparse": (texts(N + 600, 2000), "cosine", False),
    "wide sparse": (texts(N + 600, 10**5), "cosine", False),
    "canberra": (LONG[:, :9], "canberra", False),
}


@pytest.mark.parametrize(("table", "metric", "is_indexed"), KINDS.values(), ids=KINDS)
def test_a_few_rows_at_a_time(table, metric, is_indexed, monkeypatch):
    rows, built, kept = getattr(table, "iloc", table), [], NeighborIndex._kept
    result = covey.Clustering.from_labels(np.arange(N) % 50, rows[:N], metric=metric)
    labels, heights = result.predict(rows[N - 9 :], return_distance=True)
    monkeypatch.setattr(
        NeighborIndex,
        "_kept",
        lambda index, name, build: kept(index, name, lambda: built.append(name) or build()),
    )

    def check(start, count=1, result=result):
        part = slice(start, start + count)
        found = result.predict(rows[N - 9 :][part], return_distance=True)
        assert_array_equal(found[0], labels[part])
        assert_allclose(found[1], heights[part], rtol=1e-12)

    check(0)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(check, range(1, 30)))
    check(30, 99)
    assert len(built) == is_indexed
    for twin in (copy.deepcopy(result), pickle.loads(pickle.dumps(result))):
        check(40, result=twin)


def test_a_row_that_needs_another_scale_or_has_a_gap():
    X, metric = blobs(400, 3), covey.Metric("euclidean", missing="pairwise")
    result = covey.Clustering.from_labels(range(400), X, metric=metric, method="single")
    assert result.predict(X[7:8]) == 7
    assert result.predict([[np.nan, *X[7, 1:]]]) == 7
    assert_allclose(result.predict([[1e200, 0, 0]], return_distance=True)[1], 1e200)


@pytest.mark.parametrize(
    "make",
    [
        lambda X: covey.agglomerate(X).cut(n_clusters=4),
        lambda X: covey.agglomerate(X, "average").cut(n_clusters=4, predict="linkage"),
        lambda X: covey.affinity_propagation(X, n_clusters=4),
        lambda X: covey.birch(X, 4, metric="cosine"),
    ],
)
def test_the_distance_is_what_max_distance_limits(make):
    result, new = make(blobs(200, 3)), blobs(50, 3, seed=1)
    labels, distances = result.predict(new, return_distance=True)
    assert_array_equal(labels, result.predict(new))
    limit = np.sort(distances)[20]
    near, same = result.predict(new, max_distance=limit, return_distance=True)
    assert_array_equal(near, np.where(distances <= limit, labels, -1))
    assert_array_equal(same, distances)
    assert [part.shape for part in result.predict(new[:0], return_distance=True)] == [(0,)] * 2
