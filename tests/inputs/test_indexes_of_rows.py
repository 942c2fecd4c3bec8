"""An index that counts 0, 1, 2 is matched by name too, and any index comes back as it was."""

import pickle
from uuid import UUID

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey import estimators

from samples import blobs

FRAME = pd.DataFrame(blobs(12, 3), columns=list("abc"))
SERIES = pd.Series(1.0 + np.arange(12) % 5)
TREE, D = covey.agglomerate(FRAME), pd.DataFrame(covey.distance_matrix(FRAME))
CUT = TREE.cut(n_clusters=3)


def shuffled(table):
    return table.sample(frac=1, random_state=1)


def test_the_mean_of_a_frame_and_sorted_weights():
    X, weights = (
        pd.DataFrame({"x": [0, 1, 10, 12]}),
        pd.Series([1, 1, 1, 3]).sort_values(ascending=False),
    )
    assert covey.scatter(X, weights=weights).means.item() == 47 / 6


def strip(annotations):
    drawn = covey.plot.clustermap(FRAME, row_annotations=annotations)
    plt.close(drawn.figure)
    return np.concatenate(
        [np.ravel(image.get_array()) for ax in drawn.figure.axes for image in ax.images]
    )


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (lambda w: covey.agglomerate(FRAME, weights=w).linkage_matrix, SERIES),
        (lambda w: covey.agglomerate(distances=D, weights=w).linkage_matrix, SERIES),
        (lambda w: covey.affinity_propagation(FRAME, weights=w).net_similarity, SERIES),
        (lambda p: covey.affinity_propagation(FRAME, preference=p).net_similarity, -SERIES),
        (lambda w: covey.birch(FRAME, 3, weights=w).centers, SERIES),
        (lambda w: estimators.Birch().fit(FRAME, sample_weight=w).tree_.features.weights, SERIES),
        (
            lambda w: (
                estimators.AgglomerativeClustering()
                .fit(FRAME, sample_weight=w)
                .dendrogram_.linkage_matrix
            ),
            SERIES,
        ),
        (lambda labels: covey.scatter(FRAME, labels).within, SERIES),
        (lambda labels: covey.Clustering.from_labels(labels, FRAME).to_frame(), SERIES),
        (lambda X: CUT.silhouettes(X=X), FRAME),
        (lambda X: covey.birch(FRAME, 3).silhouettes(X=X), FRAME),
        (lambda M: TREE.cophenetic_correlation(distances=M.loc[:, M.index]), D),
        (lambda M: covey.agglomerate(FRAME, connectivity=M.loc[:, M.index] < 15).cophenetic(), D),
        (lambda X: TREE.compare(covey.agglomerate(X)).robinson_foulds, FRAME),
        (lambda X: covey.agglomerate(X).compare(TREE).cophenetic_correlation, FRAME),
        (lambda X: covey.scatter(X, CUT).within, FRAME),
        (lambda X: covey.scatter(X, weights=SERIES).means, FRAME),
        (strip, SERIES),
    ],
)
def test_the_same_numbers_in_another_order_go_by_name(call, argument):
    assert_allclose(call(shuffled(argument)), call(argument))


def test_what_still_goes_by_position():
    assert TREE.names is CUT.names is None
    weights = shuffled(SERIES)
    expected = covey.scatter(FRAME, weights=weights.to_numpy()).means
    assert_array_equal(covey.scatter(FRAME.to_numpy(), weights=weights).means, expected)
    assert_array_equal(
        covey.scatter(FRAME, weights=weights.set_axis(weights.index + 50)).means, expected
    )


@pytest.mark.parametrize(
    "fit",
    [
        lambda X, metric: estimators.AffinityPropagation(affinity=metric).fit(X).affinity_matrix_,
        lambda X, metric: (
            estimators.AffinityPropagation(affinity=metric).fit(X)._result.net_similarity
        ),
        lambda X, metric: (
            estimators.AgglomerativeClustering(metric=metric).fit(X).dendrogram_.linkage_matrix
        ),
        lambda X, metric: (
            estimators.FeatureAgglomeration(metric=metric).fit(X.T).dendrogram_.linkage_matrix
        ),
    ],
)
def test_an_estimators_w_goes_by_name(fit):
    w = pd.Series({"c": 9.0, "a": 1, "b": 0.1})
    by_name, by_place = (covey.Metric("euclidean", w=values) for values in (w, [1, 0.1, 9]))
    assert_allclose(fit(FRAME, by_name), fit(FRAME, by_place))


DAYS = pd.date_range("2020-03-25", periods=12)[np.r_[1, 0, 2:12]]
INDEXES = {
    "named": pd.Index(list("abcdefghijkl"), name="sample"),
    "counting": pd.RangeIndex(12, name="row"),
    "integers": pd.Index(np.arange(12, dtype=np.int32) * 3),
    "nullable": pd.Index([*range(11), None], dtype="Int64"),
    "levels": pd.MultiIndex.from_product([["x", "y"], DAYS[:6]], names=["shop", "day"]),
    "tuples": pd.Index([("a", i) for i in range(12)], tupleize_cols=False),
    "periods": pd.period_range("2020Q1", periods=12, freq="Q", name="quarter"),
    "UUIDs": pd.Index([UUID(int=i) for i in range(12)]),
    "zoned": DAYS.tz_localize("Europe/Paris"),
    "nanoseconds": DAYS + pd.Timedelta(1),
    "durations": DAYS - DAYS[0],
    "intervals": pd.interval_range(0, 12, closed="left"),
    "categories": pd.CategoricalIndex(list("abcdefghijkl"), list("zlkjihgfedcba"), ordered=True),
}
RESULTS = {
    "cut": lambda X: covey.agglomerate(X).cut(n_clusters=3),
    "matrix": lambda X: covey.agglomerate(
        distances=D.set_axis(X.index).set_axis(X.index, axis=1)
    ).cut(n_clusters=3),
    "affinity": covey.affinity_propagation,
    "birch": lambda X: covey.birch(X, 3),
    "labels": lambda X: covey.Clustering.from_labels(SERIES.set_axis(X.index)),
    "estimator": lambda X: estimators.AgglomerativeClustering().fit(X).clustering_,
}


@pytest.mark.parametrize("result", RESULTS)
@pytest.mark.parametrize("index", INDEXES)
def test_the_same_index_comes_back(index, result, tmp_path):
    X = FRAME.set_axis(INDEXES[index])
    (made := RESULTS[result](X)).save(tmp_path / "file")
    for found in (made, covey.load(tmp_path / "file"), pickle.loads(pickle.dumps(made))):
        frame = found.to_frame(medoid=False)
        pd.testing.assert_index_equal(frame.index, X.index, exact="equiv")
        assert_array_equal(X.join(frame)["cluster"], made.labels)


def test_an_assigned_index_comes_back(tmp_path):
    tree = covey.agglomerate(FRAME.to_numpy())
    tree.names = INDEXES["levels"]
    tree.save(tmp_path / "file")
    assert covey.load(tmp_path / "file").cut(n_clusters=2).to_frame().index.identical(tree.names)


def test_batches_keep_their_names_and_weights():
    X = FRAME.set_axis(INDEXES["named"])
    weights = SERIES.set_axis(X.index)
    lazy = dd.from_pandas(X.assign(w=weights), npartitions=2)
    for result in (
        covey.birch([(X[:5], weights[:5][::-1]), (X[5:], weights[5:])], 3),
        covey.distributed.birch(lazy[list("abc")], 3, weights=lazy["w"]),
    ):
        expected = covey.Clustering.from_labels(np.asarray(result.labels), X, weights=weights)
        for found in (result, pickle.loads(pickle.dumps(result))):
            assert_allclose(found.silhouettes(X=X[::-1]), expected.silhouettes())
            frame = found.to_frame(X=X)
            assert (list(frame.index), frame.index.name) == (list(X.index), "sample")
    assert covey.birch([FRAME, FRAME], 3).to_frame(medoid=False).index.equals(pd.RangeIndex(24))
