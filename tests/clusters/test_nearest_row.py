"""A cut predicts by its nearest row, and so agrees with its own labels and with other cuts."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, load_wine

import covey
from covey import Metric

from samples import METHODS, blobs, edit_distance, embeddings, fingerprints, packed, texts

WINE = load_wine().data
CUTS = [
    lambda tree: tree.cut(n_clusters=7),
    lambda tree: tree.cut(n_clusters=40, min_size=4),
    lambda tree: tree.cut(max_size=9),
    lambda tree: tree.cut_longest_branch(),
    lambda tree: tree.cut_dynamic(min_size=8, pam=False),
]


def test_four_rows():
    X = [[0], [3], [5], [9.5]]
    cut = covey.agglomerate(X, "complete").cut(n_clusters=2)
    assert_array_equal(cut.predict(X), [0, 0, 0, 1])


@pytest.mark.parametrize("method", [*METHODS, covey.LanceWilliams.flexible(-0.25)], ids=str)
def test_the_rows_get_their_labels_and_new_ones_those_of_the_nearest(method):
    tree, new = covey.agglomerate(WINE[:150], method, weights=1 + np.arange(150) % 3), WINE[150:]
    nearest = covey.cdist(new, WINE[:150]).argmin(axis=1)
    for cut in (make(tree) for make in CUTS):
        assert_array_equal(cut.predict(WINE[:150]), cut.labels)
        assert_array_equal(cut.predict(new), cut.labels[nearest])


def with_gaps(X):
    X = np.array(X, float)
    X[:, 1:][np.random.default_rng(0).random((len(X), X.shape[1] - 1)) < 0.5] = np.nan
    return np.unique(np.nan_to_num(X, nan=-9), axis=0)


GAPS = np.where((cells := with_gaps(fingerprints(80, 5, 0.5))) == -9, np.nan, cells)
BITS = np.unique(fingerprints(80, 9, 0.5), axis=0)
KINDS = {
    "digits": (load_digits().data, "euclidean"),
    "embeddings": (embeddings(3000, 64).astype(np.float32), "cosine"),
    "text": (texts(300, 200) + sparse.eye(300, 200), Metric("cosine", zero="far")),
    "bits": (packed(BITS), "tanimoto"),
    "russellrao": (BITS, "russellrao"),
    "gaps": (GAPS, Metric("euclidean", missing="pairwise")),
    "mixed": (pd.DataFrame(GAPS).astype({2: "category"}), "gower"),
    "places": (blobs(80, 2), "great_circle"),
    "words": ([f"{i:b}" for i in range(40)], edit_distance),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_point(kind):
    X, metric = KINDS[kind]
    cut = covey.agglomerate(X, "complete", metric=metric).cut(n_clusters=12, min_size=3)
    assert_array_equal(cut.predict(X), cut.labels)
    again = covey.Clustering.from_labels(cut.labels, X, metric=metric)
    assert_array_equal(again.predict(X), cut.labels)


def test_two_cuts_never_disagree():
    tree, new = covey.agglomerate(WINE, "complete"), WINE * 1.03
    coarse, fine = tree.cut(n_clusters=3), tree.cut(n_clusters=30)
    parents = coarse.labels[np.unique(fine.labels, return_index=True)[1]]
    assert_array_equal(parents[fine.predict(new)], coarse.predict(new))


def test_the_estimators_cut_with_rows_of_weight_0():
    model = covey.estimators.AgglomerativeClustering(5, linkage="complete")
    model.fit(WINE, sample_weight=np.arange(178) % 3)
    assert_array_equal(model.clustering_.predict(WINE), model.labels_)


def test_an_unknown_way_to_predict():
    with pytest.raises(ValueError, match="unknown predict 'centre'"):
        covey.agglomerate(WINE).cut(n_clusters=2, predict="centre")


@pytest.mark.parametrize(
    "result", [covey.agglomerate(WINE).cut(n_clusters=3), covey.affinity_propagation(WINE)]
)
def test_what_predict_would_ignore_cannot_be_assigned(result):
    with pytest.raises(AttributeError, match="cannot be assigned"):
        result.centers = result.centers[::-1]
    if hasattr(result, "exemplars"):
        with pytest.raises(AttributeError, match="cannot be assigned"):
            result.exemplars = result.exemplars[::-1]
        with pytest.raises(ValueError, match="read-only"):
            result.exemplars[0] = 1
