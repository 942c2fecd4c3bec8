"""One table, as each kind of frame and array and with its columns in two orders, has one result."""

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import covey
from covey import estimators

from samples import blobs, polars_cases, run_python

# Eighths, which every type of float holds.
X = np.round(blobs(40, 3, centres=4) * 8) / 8 + np.arange(40)[:, None] / 1024
TABLE = pd.DataFrame(X, columns=["a", "b", "c"])
LABELS = np.arange(40) % 3

FRAMES = {
    "pandas": lambda frame: frame,
    "pandas, on Arrow": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "pyarrow": pa.table,
    "pyarrow, in chunks": lambda f: pa.concat_tables([pa.table(f)[:1], pa.table(f)[1:]]),
    "pyarrow's batch": lambda frame: pa.RecordBatch.from_pandas(frame),
    "Dask": lambda frame: dd.from_pandas(frame, npartitions=2),
    "Points": covey.Points,
    **dict(
        polars_cases(
            lambda pl: [
                ("polars", pl.from_pandas),
                ("polars, lazy", lambda frame: pl.from_pandas(frame).lazy()),
            ]
        )
    ),
}
NAMED = FRAMES | {
    "pandas, nullable": lambda frame: frame.astype("Float64"),
    "pandas, of objects": lambda frame: frame.astype(object),
    "xarray": xr.DataArray,
    "xarray's dataset": xr.Dataset,
}
PLAIN = {
    "array": lambda frame: frame.to_numpy(),
    "float32, by columns": lambda frame: np.asfortranarray(frame, np.float32),
    "strided": lambda frame: np.repeat(frame.to_numpy(), 2, axis=1)[:, ::2],
    "big-endian": lambda frame: frame.to_numpy().astype(">f8"),
    "masked": lambda frame: np.ma.array(frame.to_numpy()),
    "lists": lambda frame: frame.to_numpy().tolist(),
    "sparse": lambda frame: sparse.coo_array(frame.to_numpy()),
    "series of lists": lambda frame: pd.Series(frame.to_numpy().tolist()),
    "column of arrays": lambda frame: pd.DataFrame({"vector": list(frame.to_numpy(np.float32))}),
    "Arrow's lists": lambda frame: pa.table({"vector": frame.to_numpy().tolist()}),
    "Arrow's array": lambda frame: pa.array(frame.to_numpy().tolist()),
    **dict(
        polars_cases(
            lambda pl: [
                ("polars' lists", lambda frame: pl.Series(frame.to_numpy().tolist())),
                ("polars' arrays", lambda frame: pl.DataFrame({"vector": frame.to_numpy()})),
            ]
        )
    ),
}
KINDS = NAMED | PLAIN
ORDERS = pytest.mark.parametrize("order", ["abc", "cab"])


def drawn_rows(drawn):
    plt.close(drawn.figure)
    return drawn.rows.linkage_matrix


def extent(ax):
    plt.close(ax.figure)
    if ax.images:
        return np.sort(ax.images[0].get_array(), axis=1)
    return covey.pdist(np.asarray(ax.collections[0].get_offsets()))


CUT = covey.agglomerate(X).cut(n_clusters=4)
CALLS = {
    "pdist": covey.pdist,
    "cdist": lambda T: covey.cdist(T, T, "cityblock"),
    "distance_matrix": lambda T: covey.distance_matrix(T, "seuclidean"),
    "similarity_matrix": covey.similarity_matrix,
    "cosine_similarity": covey.cosine_similarity,
    "gower": lambda T: covey.pdist(T, "gower"),
    "proximity_graph": lambda T: covey.proximity_graph(T, k=3).toarray(),
    "cluster_distance": lambda T: covey.cluster_distance(T, T, "average"),
    "scatter": lambda T: covey.scatter(T, LABELS).within_trace,
    "linkage": lambda T: covey.linkage(T, "average"),
    "agglomerate": lambda T: covey.agglomerate(T).linkage_matrix,
    "from_linkage": lambda T: covey.Dendrogram.from_linkage(
        covey.linkage(X), X=T
    ).cophenetic_correlation(),
    "from_labels": lambda T: covey.Clustering.from_labels(LABELS, T).silhouettes(),
    "medoids": lambda T: covey.Clustering.from_labels(LABELS).medoids(X=T),
    "affinity_propagation": lambda T: covey.affinity_propagation(T).exemplars,
    "preference_range": covey.preference_range,
    "birch": lambda T: covey.birch(T, 4).labels,
    "birch of batches": lambda T: covey.birch([(T, np.full(40, 2)), T], 4).labels,
    "CFTree": lambda T: covey.CFTree(threshold=1).insert(T).features.radii,
    "ClusteringFeature": lambda T: covey.ClusteringFeature.from_points(T).radius,
    "AgglomerativeClustering": lambda T: estimators.AgglomerativeClustering(4).fit_predict(T),
    "AffinityPropagation": lambda T: estimators.AffinityPropagation().fit(T).predict(T),
    "Birch": lambda T: estimators.Birch(n_clusters=4).fit(T).predict(T),
    "FeatureAgglomeration": lambda T: np.sort(estimators.FeatureAgglomeration().fit_transform(T)),
}
PICTURES = {
    "clustermap": lambda T: drawn_rows(covey.plot.clustermap(T)),
    "heatmap": lambda T: extent(covey.plot.heatmap(T)),
    "clusters": lambda T: extent(covey.plot.clusters(T, CUT)),
}
EXPECTED = {}


def assert_one_result(calls, table):
    for name, call in calls.items():
        expected = EXPECTED[name] = EXPECTED[name] if name in EXPECTED else call(X)
        assert_allclose(call(table), expected, rtol=1e-6, atol=1e-12, err_msg=name)


@ORDERS
@pytest.mark.parametrize("kind", KINDS)
def test_every_entry_point(kind, order):
    assert_one_result(CALLS, KINDS[kind](TABLE[list(order)]))


@pytest.mark.parametrize("kind", KINDS)
def test_every_picture(kind):
    assert_one_result(PICTURES, KINDS[kind](TABLE[list("cab")]))


@ORDERS
@pytest.mark.parametrize("kind", NAMED)
def test_names_of_columns_are_matched(kind, order):
    fitted, new = NAMED[kind](TABLE), NAMED[kind](TABLE[list(order)])
    for result in (
        covey.agglomerate(fitted).cut(n_clusters=4),
        covey.affinity_propagation(fitted),
        covey.birch(fitted, 4),
    ):
        assert_array_equal(result.predict(new), result.labels)
        assert_allclose(result.silhouettes(X=new), result.silhouettes(X=X))
    assert_array_equal(covey.cdist(fitted, new), covey.cdist(X, X))
    assert len(covey.CFTree().insert(fitted).insert(new).features) == 40
    for w in ({"c": 3, "a": 1, "b": 2}, pd.Series({"c": 3, "a": 1, "b": 2})):
        assert_allclose(covey.pdist(new, w=w), covey.pdist(X, w=[1, 2, 3]))


@pytest.mark.parametrize("kind", NAMED)
def test_an_estimator_never_takes_other_columns_by_position(kind):
    model = estimators.Birch(n_clusters=4).fit(NAMED[kind](TABLE))
    with pytest.raises(ValueError, match="same order"):
        model.predict(NAMED[kind](TABLE[list("cab")]))


@ORDERS
def test_a_frame_on_dask(order):
    lazy = dd.from_pandas(TABLE[list(order)], npartitions=3)
    assert_allclose(covey.distributed.agglomerate(lazy).linkage_matrix, CALLS["agglomerate"](X))
    graph = covey.distributed.proximity_graph(lazy, k=3)
    assert_allclose(graph.toarray(), CALLS["proximity_graph"](X))
    assert_array_equal(covey.distributed.birch(lazy, 4).predict(TABLE), CALLS["birch"](X))


@pytest.mark.parametrize("columns", [["lat", "lon"], ["lon", "lat"]])
@pytest.mark.parametrize("kind", NAMED)
def test_places(kind, columns):
    towns = pd.DataFrame({"lat": [48.8566, 51.5074], "lon": [2.3522, -0.1278]})
    assert covey.pdist(NAMED[kind](towns[columns]), "great_circle").round(2) == 343.56


def test_places_on_dask_beside_other_columns():
    towns = pd.DataFrame({"n": [1, 1], "lon": [2.3522, -0.1278], "lat": [48.8566, 51.5074]})
    graph = covey.distributed.proximity_graph(dd.from_pandas(towns, 2), metric="great_circle", k=1)
    assert_array_equal(graph.data.round(2), 343.56)


MIXED = pd.DataFrame(
    {
        "size": pd.Categorical(["small", "huge", "large", None], ["small", "large", "huge"], True),
        "shop": pd.Categorical(["x", "y", "z", "x"]),
        "town": ["a", None, "b", "a"],
        "price": [1.0, 5, np.nan, 3],
        "count": pd.array([1, None, 3, 5], "Int64"),
        "is_new": pd.array([True, False, None, True], "boolean"),
        "day": pd.to_datetime(["2020-01-01", "2020-01-05", "2020-01-02", None], utc=True),
    }
)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("kind", FRAMES)
def test_a_mixed_frame(kind, step):
    table = FRAMES[kind](MIXED.iloc[:, ::step])
    if kind.startswith("polars"):  # where an order is an Enum
        pl = pytest.importorskip("polars")
        table = table.with_columns(
            pl.col("size").cast(str).cast(pl.Enum(["small", "large", "huge"]))
        )
    expected = [5 / 5, (0.5 + 1 + 1 + 0.5 + 0.25) / 5, (0.5 + 1) / 5, 2.25 / 3, 2.5 / 3, 2.5 / 3]
    assert_allclose(covey.pdist(table, "gower"), expected)
    cut = covey.agglomerate(MIXED, "complete", metric="gower").cut(n_clusters=3)
    assert_array_equal(cut.predict(table), cut.labels)


@pytest.mark.parametrize("kind", ["pandas", "pyarrow", "Dask", "xarray", "Points"])
def test_the_index_names_the_rows(kind):
    named = TABLE.set_axis(pd.Index([f"row {i:02}" for i in range(40)], name="sample"))
    cut = covey.agglomerate(NAMED[kind](named)).cut(n_clusters=4)
    assert list(cut.to_frame().index) == list(named.index)
    assert cut.to_frame().index.name == "sample"
    assert_array_equal(cut.labels, CUT.labels)


@pytest.mark.parametrize("kind", [kind for kind in PLAIN if "arrays" in kind])
def test_a_column_of_arrays_keeps_their_type(kind):
    tree = covey.agglomerate(PLAIN[kind](TABLE.astype(np.float32)))
    assert tree._observations.points.values.dtype == np.float32


def test_columns_whose_names_repeat():
    assert_array_equal(covey.pdist(TABLE.set_axis(list("aab"), axis=1)), covey.pdist(X))


def test_arrays_need_no_library_of_frames():
    code = "import sys, covey; covey.linkage([[0], [1]]); covey.birch([[0], [1]], 1); "
    assert run_python(code + "print('narwhals' in sys.modules)").stdout.strip() == "False"
