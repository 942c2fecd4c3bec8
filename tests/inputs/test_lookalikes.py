"""A table that looks like something other than points is refused, and `Points` gets past that."""

import dask.array as da
import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial import distance
from sklearn import cluster

import covey
from covey import Bits, Points, estimators

from samples import blobs, fingerprints

X = blobs(12, 5)
D, NAMES = covey.distance_matrix(X), list("abcdefghijkl")
MATRICES = {
    "distances": D,
    "float16": D.astype(np.float16),
    "correlations": np.corrcoef(X),
    "one triangle": np.tril(D) + 2e-16 * np.eye(12),
    "a triangle of correlations": np.triu(np.corrcoef(X)),
    "adjacency": np.median(D) > D,
    "columns in another order": pd.DataFrame(D, NAMES, NAMES).iloc[:, ::-1],
    "graph": covey.proximity_graph(X, k=3),
    "graph with loops": covey.proximity_graph(X, k=3) + sparse.eye(12),
}


def lazy(table):
    if isinstance(table, Points):
        return Points(lazy(table.table))
    if isinstance(table, pd.DataFrame):
        return dd.from_pandas(table, npartitions=2, sort=False)
    return da.from_array(sparse.csr_matrix(table) if sparse.issparse(table) else table, (6, -1))


CLUSTERING = {
    "agglomerate": lambda T: covey.agglomerate(T).linkage_matrix,
    "linkage": covey.linkage,
    "affinity_propagation": lambda T: covey.affinity_propagation(T).labels,
    "preference_range": covey.preference_range,
    "proximity_graph": lambda T: covey.proximity_graph(T, k=2).data,
    "birch": lambda T: covey.birch(T, 3).labels,
    "CFTree": lambda T: covey.CFTree().insert(T).cluster(3).radii,
    "from_labels": lambda T: covey.Clustering.from_labels([0, 1] * 6, T).silhouettes(),
    "from_linkage": lambda T: (
        covey.Dendrogram.from_linkage(covey.linkage(X), X=T).score_cuts(3).silhouette
    ),
    "silhouettes": lambda T: covey.Clustering.from_labels([0, 1] * 6).silhouettes(X=T),
    "agglomerate on Dask": lambda T: covey.distributed.agglomerate(lazy(T)).linkage_matrix,
    "graph on Dask": lambda T: covey.distributed.proximity_graph(lazy(T), k=2).data,
}


def with_a_column_of_zeros(table):
    """The same points, in a table that is not square."""
    cells = table.toarray() if sparse.issparse(table) else np.asarray(table)
    return np.column_stack([cells, np.zeros(len(cells))])


@pytest.mark.parametrize("call", CLUSTERING)
@pytest.mark.parametrize("matrix", MATRICES)
def test_a_matrix_is_not_taken_for_points(matrix, call):
    table, call = MATRICES[matrix], CLUSTERING[call]
    with pytest.raises(ValueError, match=r"distances=X.*similarities=X.*covey\.Points\(X\)"):
        call(table)
    assert_allclose(call(Points(table)), call(with_a_column_of_zeros(table)))


@pytest.mark.parametrize(
    "table", [blobs(5, 5), np.eye(5), np.ones((3, 3)), np.tri(5), [[1, 2], [2, 1]], [[0]]]
)
def test_other_squares_are_points(table):
    assert_array_equal(covey.linkage(table), covey.linkage(with_a_column_of_zeros(table)))


def test_a_cluster_map_takes_correlations_as_they_are_and_matrices_by_name():
    R = pd.DataFrame(np.corrcoef(X), NAMES, NAMES)
    drawn = covey.plot.clustermap(R)
    assert_array_equal(drawn.rows.linkage_matrix, covey.linkage(Points(R), "average"))
    for given in ({"similarities": R}, {"distances": 1 - R}, {"distances": covey.pdist(X)}):
        drawn = covey.plot.clustermap(**given, split=3)
        expected = covey.agglomerate(**given, method="average")
        assert drawn.columns is drawn.rows
        assert_array_equal(drawn.rows.linkage_matrix, expected.linkage_matrix)
        assert_array_equal(drawn.column_clustering.labels, expected.cut(n_clusters=3).labels)
    cells = np.ma.compressed(drawn.ax.images[0].get_array())
    assert_allclose(cells, D[np.ix_(expected.leaves, expected.leaves)].ravel())
    drawn = covey.plot.clustermap(X, similarities=R)
    assert_allclose(drawn.rows.linkage_matrix, hierarchy.linkage(X, "average", "correlation"))
    assert drawn.columns.n_leaves == 5
    plt.close("all")


MEASURING = CLUSTERING | {
    "pdist": covey.pdist,
    "cdist": lambda T: covey.cdist(T, T),
    "gower": lambda T: covey.pdist(T, "gower"),
    "scatter": lambda T: covey.scatter(T).total,
    "feature": lambda T: covey.ClusteringFeature.from_points(T).radius,
    "batches": lambda T: covey.birch([T, T], 3).labels,
    "birch on Dask": lambda T: covey.distributed.birch(lazy(T), 3).radii,
}
FRAME = pd.DataFrame(X).add_prefix("x")


@pytest.mark.parametrize("call", MEASURING)
def test_a_column_of_ids_decides_nothing(call):
    table, call = FRAME.assign(customer_id=np.arange(12) * 100), MEASURING[call]
    with pytest.raises(ValueError, match=r"column 'customer_id' of X.*covey\.Points\(X\)"):
        call(table)
    assert_allclose(call(Points(table)), call(table.to_numpy()))


@pytest.mark.parametrize("scale", [None, "columns"])
def test_a_column_of_ids_in_a_cluster_map(scale):
    with pytest.raises(ValueError, match="column 'id' of X"):
        covey.plot.clustermap(FRAME.assign(id=range(12)), scale=scale)


@pytest.mark.parametrize(
    "name", ["id", "ID", "index", "Unnamed: 0", "user_id", "PassengerId", "Order ID", "level_0", ""]
)
def test_names_of_ids(name):
    with pytest.raises(ValueError, match=f"column '{name}' of X looks like the rows' ids"):
        covey.pdist(FRAME.assign(**{name: np.arange(12.0)[::-1]}))


def test_ids_that_floats_cannot_tell_apart():
    with pytest.raises(ValueError, match="column 'tweet_id'"):
        covey.pdist(FRAME.assign(tweet_id=2**60 + np.arange(12)))


def test_columns_that_are_no_ids_or_do_not_count():
    for name, cells in (
        ("acid", range(12)),
        ("level_1", range(12)),
        ("shop_id", [0, 1] * 6),
        ("index", X[:, 0]),
    ):
        table = FRAME.assign(**{name: cells})
        assert_array_equal(covey.pdist(table), covey.pdist(table.to_numpy()))
    table = FRAME.assign(id=range(12))
    assert_array_equal(covey.pdist(table, w=[1, 1, 1, 1, 1, 0]), covey.pdist(X))
    towns = table.rename(columns={"x0": "lat", "x1": "lon"})
    assert_array_equal(covey.pdist(towns, "great_circle"), covey.pdist(X[:, :2], "great_circle"))


def less_128(packed):
    return (packed.astype(np.int16) - 128).astype(np.int8)


@pytest.mark.parametrize("metric", ["jaccard", "hamming", "tanimoto", "dice"])
@pytest.mark.parametrize("form", [np.asarray, less_128])
@pytest.mark.parametrize(
    ("n", "width", "share"), [(50, 1024, 0.03), (50, 8, 0.5), (9, 20, 0.3), (2, 3, 0.6)]
)
def test_packed_bits_are_not_taken_for_numbers(n, width, share, form, metric):
    table = fingerprints(n, width, share) if n > 2 else np.array([[1, 1, 0], [0, 1, 1]], bool)
    packed = form(np.packbits(table, axis=1))
    if form is less_128 and metric == "tanimoto":
        metric = "jaccard"
    for call in (covey.pdist, lambda T, metric: covey.linkage(T, "average", metric)):
        with pytest.raises(ValueError, match=r"covey\.Bits\(X\).*covey\.Points\(X\)"):
            call(packed, metric)
        assert_array_equal(call(Bits(packed, width), metric), call(table, metric))
        assert_array_equal(call(Points(packed), metric), call(packed.astype(float), metric))


def test_bits_from_a_column_of_arrays():
    table = fingerprints(12, 64, 0.3)
    series = pd.Series(list(np.packbits(table, axis=1)), NAMES)
    for packed in (series, series.to_frame()):
        with pytest.raises(ValueError, match=r"covey\.Bits\(X\)"):
            covey.pdist(packed, "tanimoto")
        assert_array_equal(np.asarray(Bits(packed)), table)
        assert list(Bits(packed).names) == NAMES


def test_ordinary_bytes_are_numbers(rng):
    table = fingerprints(50, 99, 0.2)
    letters = rng.choice(np.frombuffer(b"ACGT", np.uint8), (50, 99))
    for cells in (
        table,
        table * 255,
        rng.poisson(3, (50, 99)),
        rng.integers(100, size=(50, 9)),
        letters,
    ):
        assert_array_equal(
            covey.pdist(cells.astype(np.uint8), "hamming"), distance.pdist(cells, "hamming")
        )
    genotypes = rng.integers(-1, 3, (50, 99), np.int8)
    assert_array_equal(covey.pdist(genotypes, "hamming"), distance.pdist(genotypes, "hamming"))
    pixels = rng.integers(256, size=(50, 99), dtype=np.uint8)
    assert_allclose(covey.pdist(pixels), distance.pdist(pixels))


@pytest.mark.parametrize("form", [np.asarray, less_128])
@pytest.mark.parametrize(("order", "other"), [("little", "big"), ("big", "little")])
def test_either_order_of_bits(order, other, form):
    table = fingerprints(30, 167, 0.3)
    packed = form(np.packbits(table, axis=1, bitorder=order))
    bits = Bits(packed, 167, bitorder=order)
    assert_array_equal(np.asarray(bits[3:]), table[3:])
    assert_array_equal(
        covey.cdist(bits, table, "tanimoto"), distance.cdist(table, table, "jaccard")
    )
    with pytest.raises(ValueError, match=f"past n_bits=167.*bitorder='{order}'"):
        Bits(packed, 167, bitorder=other)
    assert_array_equal(np.asarray(Bits(packed, 164, bitorder=order)), table[:, :164])


@pytest.mark.parametrize(
    ("table", "metric"),
    [
        (np.corrcoef(X), "euclidean"),
        (FRAME.assign(id=range(12)), "euclidean"),
        (np.packbits(fingerprints(12, 256), axis=1), "hamming"),
        (pd.DataFrame(X[:, :2] / 20, columns=["x", "y"]), "haversine"),
    ],
)
def test_the_drop_ins_take_what_their_peers_take(table, metric):
    options = {"n_clusters": 3, "metric": metric, "linkage": "single"}
    ours, theirs = (m.AgglomerativeClustering(**options).fit(table) for m in (estimators, cluster))
    assert_array_equal(ours.labels_, theirs.labels_)
    assert len(estimators.Birch(n_clusters=None).fit(table).transform(table)) == 12
    assert len(estimators.AffinityPropagation(damping=0.9).fit(table).predict(table)) == 12
    assert estimators.FeatureAgglomeration().fit_transform(table).shape == (12, 2)
    if metric != "haversine":
        assert_allclose(
            *(m.linkage(table, "average", metric) for m in (covey.scipy.hierarchy, hierarchy))
        )


def test_the_linkage_estimator_warns_of_distances_as_its_peer_does():
    with pytest.warns(UserWarning, match="metric='precomputed'"):
        labels = estimators.AgglomerativeClustering(3).fit_predict(D)
    assert_array_equal(labels, estimators.AgglomerativeClustering(3).fit_predict(Points(D)))
    with pytest.raises(ValueError, match="column 'id' of X"):
        estimators.AgglomerativeClustering(metric="gower", linkage="average").fit(
            FRAME.assign(id=range(12))
        )
