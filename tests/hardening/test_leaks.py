"""The bytes of each kind of file and pickle hold no rows and no texts that they should not."""

import pickle
import zipfile

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey import estimators
from covey.estimators import _agglomerative

from samples import blobs, polars_cases

X = blobs(300, 4) + 100
STREETS = [f"{number} Hidden Street" for number in range(100, 400)]
PEOPLE = pd.DataFrame(X, columns=list("abcd")).assign(street=STREETS)


def pickled(item):
    return pickle.dumps(item)


@pytest.fixture
def saved(tmp_path):
    def contents(item, **options):
        item.save(tmp_path / "file", **options)
        with zipfile.ZipFile(tmp_path / "file") as archive:
            return b"".join(map(archive.read, archive.namelist()))

    return contents


def rows_in(data):
    """Those with over half of their cells there, in whatever layout and as either type of float.

    A single cell may be a column's least value, which a fitted metric keeps.
    """
    found = [
        [cell.tobytes() in data or np.float32(cell).tobytes() in data for cell in row] for row in X
    ]
    return set(np.flatnonzero(np.mean(found, axis=1) > 0.5))


def streets_in(data):
    return {row for row, street in enumerate(STREETS) if street.encode() in data}


def test_the_search_finds_what_is_there(saved):
    cut = covey.agglomerate(PEOPLE, "average", metric="gower").cut(n_clusters=3)
    for data in (
        saved(cut),
        pickled(cut),
        saved(covey.agglomerate(PEOPLE, "single", metric="gower")),
    ):
        assert rows_in(data) == streets_in(data) == set(range(300))


@pytest.mark.parametrize("dtype", [object, "category", pd.CategoricalDtype(STREETS, ordered=True)])
@pytest.mark.parametrize("metric", ["gower", "hamming"])
def test_affinity_without_points_holds_its_exemplars(metric, dtype, saved, tmp_path):
    people = PEOPLE.astype({"street": dtype}).assign(group=np.arange(300) % 5)
    result = covey.affinity_propagation(people, metric=metric, n_clusters=5)
    data, slim = saved(result, points=False), covey.load(tmp_path / "file")
    assert streets_in(data) == streets_in(pickled(slim)) == set(result.exemplars)
    assert rows_in(data) <= set(result.exemplars)
    if metric == "hamming":  # whose labels are written as text
        assert {i for i, row in enumerate(X) if repr(float(row[0])).encode() in data} == set(
            result.exemplars
        )
    assert_array_equal(slim.predict(people), result.labels)
    assert_allclose(slim.silhouettes(X=people), result.silhouettes())


@pytest.mark.parametrize(
    "make",
    [
        lambda: covey.agglomerate(X).cut(n_clusters=3, predict="linkage"),
        lambda: covey.agglomerate(X, metric="seuclidean").cut(n_clusters=3, predict="linkage"),
        lambda: covey.Clustering.from_labels([0, 1] * 150, X, method="ward", predict="linkage"),
        lambda: covey.birch(X, 3),
    ],
)
def test_centres_hold_no_row(make, saved):
    assert not rows_in(saved(make(), points=False))


BIRCH = {
    "few rows": lambda: covey.birch(X, 3),
    "a tree": lambda: covey.birch(X, 3, max_entries=200),
    "batches": lambda: covey.birch([X[:100], X[100:]], 3, method="centroid"),
    "phase 3": lambda: covey.CFTree().insert(X).cluster(3),
    "Dask array": lambda: covey.distributed.birch(da.from_array(X, (100, 4)), 3),
    "Dask frame": lambda: covey.distributed.birch(dd.from_pandas(pd.DataFrame(X), 3), 3),
}


@pytest.mark.parametrize("kind", BIRCH)
def test_birch_holds_no_row(kind, saved, tmp_path):
    result = BIRCH[kind]()
    assert rows_in(saved(result)) == rows_in(pickled(result)) == set()
    for opened in (covey.load(tmp_path / "file"), pickle.loads(pickled(result))):
        assert_array_equal(opened.predict(X), result.predict(X))
        assert_array_equal(opened.dendrogram.linkage_matrix, result.dendrogram.linkage_matrix)
    assert kind == "phase 3" or type(opened.labels) is type(result.labels)
    assert len(result.dendrogram.cut(n_clusters=2).predict(X)) == 300


@pytest.mark.parametrize(
    "make",
    [
        lambda: covey.agglomerate(distances=covey.pdist(X)),
        lambda: covey.affinity_propagation(distances=covey.pdist(X)),
        lambda: covey.agglomerate(X).compare(covey.agglomerate(X, "single")),
        lambda: covey.agglomerate(X).support(2),
        lambda: covey.agglomerate(X).cut(n_clusters=3).dendrogram,
        lambda: covey.CFTree(threshold=50).insert(X),
        lambda: covey.ClusteringFeature.from_points(X),
    ],
)
def test_summaries_hold_no_row(make, saved):
    item = make()
    assert not rows_in(pickled(item))
    assert not (hasattr(item, "save") and rows_in(saved(item)))


def test_a_scatter_holds_no_row_nor_its_distance_from_the_mean():
    result = covey.scatter(X, np.arange(300) % 3)
    assert len(pickled(result)) < X.nbytes / 2
    assert_allclose(pickle.loads(pickled(result)).per_cluster, result.per_cluster)


@pytest.mark.parametrize(
    ("model", "table", "weights"),
    [
        (estimators.AgglomerativeClustering(3), X, None),
        (estimators.AgglomerativeClustering(3, linkage="single"), X, None),
        (estimators.AgglomerativeClustering(3), X, np.arange(300) % 3),
        (estimators.AgglomerativeClustering(3, metric="gower", linkage="average"), PEOPLE, None),
        (estimators.AgglomerativeClustering(None, distance_threshold=5), X, None),
        (estimators.FeatureAgglomeration(), X, None),
        (estimators.Birch(threshold=50, n_clusters=None), X, None),
    ],
)
def test_a_pickled_estimator_holds_no_row(model, table, weights, monkeypatch):
    monkeypatch.setattr(_agglomerative, "_WHOLE_TREE_ROWS", 0)
    model.fit(table, **({} if weights is None else {"sample_weight": weights}))
    data = pickled(model)
    assert rows_in(data) == streets_in(data) == set()
    assert_array_equal(pickle.loads(data).labels_, model.labels_)
    if isinstance(model, estimators.AgglomerativeClustering):
        assert_array_equal(pickle.loads(data).children_, model.children_)
        assert model.dendrogram_.score_cuts(2).silhouette > 0  # it has lost nothing itself


def test_an_estimators_cache_holds_no_row(tmp_path):
    for _ in range(2):
        model = estimators.AgglomerativeClustering(3, memory=str(tmp_path)).fit(X)
        assert_array_equal(model.clustering_.predict(X), model.labels_)
    (cached,) = tmp_path.rglob("output.pkl")
    assert not rows_in(cached.read_bytes())


@pytest.mark.parametrize(
    ("table", "metric"),
    [
        (X, "euclidean"),
        (PEOPLE, "gower"),
        (PEOPLE.astype({"street": "category"}), "gower"),
        (PEOPLE.astype({"street": pd.CategoricalDtype(STREETS, ordered=True)}), "gower"),
        (pa.table(PEOPLE.astype({"street": "category"})), "gower"),
        *polars_cases(
            lambda pl: [(pl.from_pandas(PEOPLE).cast({"street": pl.Enum(STREETS)}), "gower")]
        ),
    ],
)
def test_pickled_affinity_propagation_holds_its_exemplars(table, metric):
    model = estimators.AffinityPropagation(affinity=metric, damping=0.9).fit(table)
    opened = pickle.loads(data := pickled(model))
    assert streets_in(data) <= rows_in(data) == set(model.cluster_centers_indices_)
    assert_array_equal(opened.predict(table), model.labels_)
    assert_array_equal(opened.affinity_matrix_, model.affinity_matrix_)
