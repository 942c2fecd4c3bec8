"""The estimator for taxonomies, as scikit-learn, BERTopic and Toponymy use it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

import covey
from covey.estimators import Taxonomy

from samples import blobs

X = blobs(400, 5, centres=9)
WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]


@parametrize_with_checks(
    [Taxonomy()],
    expected_failed_checks=lambda _: dict.fromkeys(
        WEIGHT_CHECKS, "the usual levels go by the rows"
    ),
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_what_bertopic_asks_of_it():
    model = Taxonomy((3, 9), metric="cosine", outliers=0.1).fit(X.astype(np.float32), y=None)
    expected = covey.taxonomy(X.astype(np.float32), (3, 9), metric="cosine", outliers=0.1)
    assert_array_equal(model.labels_, expected.labels[:, -1])
    assert_array_equal(model.predict(X.astype(np.float32)), model.labels_)
    assert_array_equal(model.probabilities_ > 0, model.labels_ >= 0)
    assert model.probabilities_.max() <= 1
    assert model.labels_.flags.writeable


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_row_at_one_radius_has_the_usual_probability(metric):
    model = Taxonomy(1, metric=metric).fit([[1, 3], [3, 1]])
    assert_allclose(model.probabilities_, np.exp(-0.5))
    assert_array_equal(Taxonomy(2, metric="euclidean").fit([[1, 3], [3, 1]]).probabilities_, 1)


def test_partial_fit_keeps_the_ids():
    model = Taxonomy((3, 9))
    first = model.partial_fit(X).labels_
    assert model.partial_fit(np.vstack([X[:50], blobs(40, 5, centres=1) + 99])) is model
    assert_array_equal(model.labels_, [*first[:50], *[9] * 40])
    assert model.probabilities_.shape == (90,)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="4 features"):
        model.partial_fit(X[:, :4])
    assert pickle.dumps(model) == before
    assert_array_equal(model.fit(X).labels_, first)


def test_its_layers_and_tree_are_as_evocs():
    model = Taxonomy((2, 5, 11), outliers=0.1).fit(X)
    layers, tree = model.cluster_layers_, model.cluster_tree_
    assert [layer.max() + 1 for layer in layers] == [11, 5, 2]
    assert tree.pop((3, 0)) == [(2, 0), (2, 1)]
    assert len(tree) == 7
    for (layer, cluster), children in tree.items():
        below = np.isin(layers[layer - 1], [child for _, child in children])
        assert_array_equal(below, layers[layer] == cluster)
        assert {depth for depth, _ in children} == {layer - 1}


def test_a_row_of_no_weight_is_predicted():
    weights = np.arange(400) % 3
    model = Taxonomy(4).fit(X, sample_weight=weights)
    expected = covey.taxonomy(X[weights > 0], 4, weights=weights[weights > 0])
    assert_array_equal(model.labels_, expected.predict(X)[:, 0])


def test_places_go_by_their_columns_names():
    places = pd.DataFrame({"lon": [179, -179, 120, 121], "lat": [0, 0, 50, 50]})
    assert_array_equal(Taxonomy(2, metric="great_circle").fit_predict(places), [0, 0, 1, 1])


def test_its_pickle_holds_no_row():
    pickled = pickle.dumps(Taxonomy(4).fit(X))
    assert not any(row.tobytes() in pickled for row in X)
