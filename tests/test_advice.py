"""Each message that advises a call is right: the call is made, and gives what was wanted."""

import pickle
import re

import dask.array as da
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy

import covey
from covey import Clustering, Dendrogram, Metric, agglomerate
from covey._distance.metrics.table import OTHER_NAMES

from samples import blobs, edit_distance, fingerprints, polars_cases

X, NAMES = blobs(12, 4), list("abcdefghijkl")
FRAME = pd.DataFrame(X, NAMES, list("wxyz"))
D, S = covey.distance_matrix(X), covey.cosine_similarity(X)
GRAPH, TREE = covey.proximity_graph(X, k=4), agglomerate(X)
FLEXIBLE = covey.LanceWilliams.flexible(-0.25)
CUT, OF_MATRIX = TREE.cut(n_clusters=3), agglomerate(distances=D)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def advised(call, pattern, **names):
    """The value of the code in its message that the pattern's group finds."""
    with pytest.raises((ValueError, TypeError, AttributeError), match=pattern) as caught:
        call()
    code = re.search(pattern, str(caught.value))[1]
    return eval(
        code,
        {"covey": covey, "np": np, "scipy": scipy, "pandas": pd, "Clustering": Clustering} | names,
    )


def Z_of(**arguments):
    return agglomerate(**{"method": "average"} | arguments).linkage_matrix


@pytest.mark.parametrize(("argument", "M"), [("distances", D), ("similarities", S)])
def test_a_matrix_as_points(argument, M):
    pattern = rf"(covey\.[\w.]+\({argument}=X[^)]*\))"
    for call in (covey.linkage, agglomerate):
        tree = advised(lambda call=call: call(M, "complete"), pattern, X=M)
        assert_array_equal(tree.linkage_matrix, Z_of(method="complete", **{argument: M}))
    method = covey.LanceWilliams.flexible(0)
    assert advised(lambda: agglomerate(M, method), pattern, X=M, method=method).method == "flexible"
    assert advised(lambda: covey.birch(M, 2), pattern, X=M).n_leaves == 12
    assert advised(lambda: covey.affinity_propagation(M), pattern, X=M).converged
    assert advised(lambda: covey.proximity_graph(M), pattern, X=M).nnz == 12 * 11
    drawn = advised(lambda: covey.plot.clustermap(D), pattern, X=M)
    assert_array_equal(drawn.rows.linkage_matrix, Z_of(**{argument: M}))
    pattern = r"distances=(X) to each" if argument == "distances" else r"distances=(1 - X)"
    given = advised(lambda: Clustering.from_labels(CUT.labels, M), pattern, X=M)
    expected = CUT.silhouettes(X=X, metric="euclidean" if argument == "distances" else "cosine")
    assert_allclose(Clustering.from_labels(CUT.labels).silhouettes(distances=given), expected)


def test_a_series_of_pairs_as_points():
    pairs = pd.DataFrame(D, NAMES, NAMES).stack()
    tree = advised(lambda: agglomerate(pairs), "Call (.*) or covey", X=pairs)
    assert_array_equal(tree.linkage_matrix, OF_MATRIX.linkage_matrix)


AS_READ = pd.DataFrame(D, NAMES, NAMES).reset_index(names="Unnamed: 0")


@pytest.mark.parametrize(
    "table",
    [
        AS_READ,
        AS_READ[::-1].reset_index(drop=True),
        pa.table(AS_READ),
        pa.table(AS_READ[::-1].reset_index(drop=True)),
        *polars_cases(lambda pl: [pl.from_pandas(AS_READ), pl.from_pandas(AS_READ[::-1])]),
    ],
    ids=lambda table: type(table).__module__,
)
def test_a_matrix_with_its_names_as_the_first_column(table):
    whole = agglomerate(distances=pd.DataFrame(D, NAMES, NAMES))
    given = advised(lambda: agglomerate(distances=table), "Pass (.*)", distances=table)
    trees = [agglomerate(distances=given)]
    trees += [advised(lambda: agglomerate(table), r"Call (.*) or covey", X=table)]
    for tree in trees:
        assert whole.compare(tree).cophenetic_correlation == pytest.approx(1)


@pytest.mark.parametrize(
    "point",
    [
        X[0],
        list(X[0]),
        FRAME.iloc[0][::-1],
        FRAME.iloc[0][::-1].to_dict(),
        xr.DataArray(FRAME.iloc[0][::-1]),
        pa.array(X[0]),
        *polars_cases(lambda pl: [pl.Series(X[0])]),
    ],
)
def test_one_point(point):
    for result in (
        agglomerate(FRAME).cut(n_clusters=3),
        covey.affinity_propagation(FRAME),
        covey.birch(FRAME, 3),
    ):
        call = lambda result=result: result.predict(point)  # noqa: E731
        table = advised(call, "for one point, pass (.*)", X=point, X_new=point)
        assert_array_equal(result.predict(table), result.labels[:1])


@pytest.mark.parametrize("metric", ["euclidean", "great_circle"])
def test_one_point_of_xarray_keeps_its_names(metric):
    places = pd.DataFrame({"lat": [10.0, 11, 50, 51], "lon": [50.0, 51, 10, 11]})
    point = xr.DataArray(places.iloc[0][::-1])
    cut = agglomerate(places, "average", metric=metric).cut(n_clusters=2)
    table = advised(lambda: cut.predict(point), "for one point, pass (.*)", X_new=point)
    assert_array_equal(cut.predict(table), cut.labels[:1])
    table = advised(lambda: covey.cdist(places, point, metric), "for one point, pass (.*)", Y=point)
    assert covey.cdist(places, table, metric)[0, 0] == 0


def test_one_column_or_one_point_of_unknown_width():
    column = advised(lambda: agglomerate([0, 1, 5]), "pass (.*), and", X=[0, 1, 5])
    assert_array_equal(covey.pdist(column), [1, 5, 4])
    assert covey.cdist(advised(lambda: covey.cdist(X[0], X), r"(\[X\])", X=X[0]), X)[0, 0] == 0
    by_matrix = covey.affinity_propagation(distances=D)
    row = advised(lambda: by_matrix.predict(D[0]), "pass (.*)", X_new=D[0])
    assert by_matrix.predict(row) == by_matrix.labels[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pearson", "correlation"),
        ("Pearsons", "correlation"),
        ("maximum", "chebyshev"),
        ("nan_euclidean", "euclidean"),
    ],
)
def test_other_libraries_metrics(name, expected):
    metric = advised(lambda: covey.pdist(X, name), "the equal here is metric=(.*)")
    assert_allclose(covey.pdist(X, metric), covey.pdist(X, expected))
    if name == "nan_euclidean":
        assert_allclose(covey.pdist([[0, 0], [np.nan, 3]], metric), 18**0.5)


def test_every_equal_name_exists():
    for name in OTHER_NAMES:
        covey.pdist(
            np.abs(X), advised(lambda name=name: covey.pdist(X, name), "here is metric=(.*)")
        )
    with pytest.raises(ValueError, match=r"unknown metric 'kendall'; choose from [^?]*$"):
        covey.pdist(X, "kendall")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ward.D2", "ward"),
        ("upgma", "average"),
        ("mcquitty", "weighted"),
        ("WPGMA", "weighted"),
        ("upgmc", "centroid"),
        ("wpgmc", "median"),
    ],
)
def test_other_libraries_methods(name, expected):
    for call in (lambda: agglomerate(X, name), lambda: covey.birch(X, 2, method=name)):
        assert advised(call, "the equal here is method=(.*)") == expected


def test_wards_recurrence_on_plain_distances():
    method = advised(lambda: agglomerate(X, "ward.D"), "the equal here is method=(.*)")
    of_roots = hierarchy.ward(np.sqrt(covey.pdist(X)))
    assert_allclose(covey.linkage(X, method), of_roots ** [1, 1, 2, 1])


@pytest.mark.parametrize("triangle", [np.tril, np.triu])
def test_a_triangle_whose_zeros_could_be_values(triangle):
    pattern = r"pass (\w+ \+ \w+\.T)"
    whole = advised(lambda: Z_of(similarities=triangle(S)), pattern, similarities=triangle(S))
    assert_array_equal(Z_of(similarities=whole), Z_of(similarities=S))
    for call in (covey.affinity_propagation, covey.proximity_graph):
        whole = advised(
            lambda call=call: call(distances=triangle(D)), pattern, distances=triangle(D)
        )
        assert_array_equal(whole, D)
    both_ways = covey.proximity_graph(X, k=4, symmetric=True).toarray()
    for dense in (triangle(both_ways), GRAPH.toarray()):
        graph = advised(
            lambda d=dense: Z_of(distances=d), r"(scipy\.sparse\.\w+\(\w+\))", distances=dense
        )
        assert_array_equal(
            Z_of(distances=graph, absent="skip"), Z_of(distances=GRAPH, absent="skip")
        )


def test_an_asymmetric_matrix(rng):
    noisy = D * rng.uniform(0.9, 1.1, D.shape)
    mean = advised(lambda: Z_of(distances=noisy), "pass (.*)", distances=noisy)
    assert_array_equal(Z_of(distances=mean), Z_of(distances=(noisy + noisy.T) / 2))
    holed = np.where(np.triu(rng.random(D.shape) < 0.5), 0, D)
    whole = advised(lambda: Z_of(distances=holed), r"pass (np.where.*?\)),", distances=holed)
    assert_array_equal(Z_of(distances=whole), Z_of(distances=D))


@pytest.mark.parametrize("argument", ["distances", "similarities"])
def test_a_graph_from_a_search_in_eight_bits(argument, rng):
    rows = np.vstack([X, X[:2]])
    exact = covey.proximity_graph(
        **{
            argument: covey.distance_matrix(rows)
            if argument == "distances"
            else covey.cosine_similarity(rows)
        },
        k=4,
    )
    rough = exact.copy()
    rough.data *= rng.uniform(1, 1.003, rough.nnz)
    call, given = lambda: Z_of(**{argument: rough}, absent="skip"), {argument: rough}
    if argument == "similarities":
        advised(call, "call (.*)", **given)
    mended = advised(call, "pass (covey.*)", **given)
    heights = (Z_of(**{argument: graph}, absent="skip")[:, 2] for graph in (mended, exact))
    assert_allclose(*heights, rtol=0.01, atol=0.004)


def test_ids_and_packed_bits():
    table = FRAME.assign(id=range(12))
    indexed = advised(lambda: agglomerate(table), r"use (X\.set_index.*?\))", X=table)
    assert_array_equal(Z_of(X=indexed), Z_of(X=X))
    bits = fingerprints(12, 100, 0.3)
    packed, cut = (
        np.packbits(bits, axis=1),
        agglomerate(bits, "single", metric="dice").cut(n_clusters=4),
    )
    given = advised(lambda: cut.predict(packed), "pass (.*)", X_new=packed)
    assert_array_equal(cut.predict(given), cut.labels)
    given = advised(lambda: covey.pdist(packed, "dice"), r"Pass (.*?\))", X=packed)
    assert_array_equal(covey.pdist(given, "dice"), covey.pdist(bits, "dice"))


def test_a_stopped_tree():
    tree, whole = agglomerate(X, max_height=CUT.height), TREE
    kept = advised(tree.cut_longest_branch, r"(cut\(height=np.inf\))", cut=tree.cut)
    assert_array_equal(kept.labels, CUT.labels)
    counts = advised(tree.score_cuts, r"pass n_clusters=(range.*?\))")
    assert_allclose(tree.score_cuts(counts).tolist(), whole.score_cuts(counts).tolist())
    options = {"min_size": 2, "cut_height": advised(tree.cut_dynamic, r"pass cut_height=([\d.]+)")}
    assert_array_equal(*(t.cut_dynamic(**options).labels for t in (tree, whole)))


def test_results_that_cannot_predict_so():
    pattern = r"use (Clustering\.from_labels.*)"
    centers, rows = X[:3], [0, 5, 7]
    other = advised(
        lambda: setattr(CUT, "centers", centers), pattern, centers=centers, metric="euclidean"
    )
    assert_array_equal(other.predict(X), covey.cdist(X, centers).argmin(axis=1))
    result = covey.affinity_propagation(X, metric="cosine")
    other = advised(
        lambda: setattr(result, "exemplars", rows), pattern, X=X, rows=rows, metric="cosine"
    )
    assert_array_equal(other.predict(X), S[:, rows].argmax(axis=1))
    cut = agglomerate(X, covey.LanceWilliams.flexible(0)).cut(n_clusters=3)
    other = advised(
        lambda: cut.predict(X, max_distance=1), pattern, cut=cut, X=X, metric="euclidean"
    )
    assert_array_equal(other.predict(X, max_distance=1), cut.labels)
    model = pickle.loads(pickle.dumps(covey.estimators.AgglomerativeClustering(3).fit(X)))
    other = advised(lambda: model.clustering_.predict(X), pattern, model=model, X=X)
    assert_array_equal(other.predict(X), model.labels_)
    result = OF_MATRIX.cut(n_clusters=3)
    assert_allclose(advised(lambda: result.centers, pattern, result=result, X=X), CUT.centers)


def cut_of(table, metric, method="average"):
    return agglomerate(table, method, metric=metric).cut(n_clusters=2)


WORDS, MIXED = ["cat", "cut", "door", "doors"], FRAME.assign(kind=list("pq") * 6)
SINGULAR, LARGE, ZERO = np.column_stack([X, X[:, 0]]), blobs(3000, 2), np.vstack([X, 0 * X[0]])
GAPS, Z = np.where(np.eye(12, 4), np.nan, X), TREE.linkage_matrix
UNSIZED = da.from_array(X, 6)[da.from_array(X[:, 0] < 99, 6)]
FUNCTION = agglomerate(X, "average", metric=covey.scipy.distance.euclidean.__call__)
AP, SINGLE = covey.affinity_propagation, {"method": "single"}
RENAMED = agglomerate(FRAME.rename(index=str.upper)).cut(n_clusters=3)


# The call, what its message advises, and that advice followed.
def with_colours(labels):
    colours = {"k": {0: "red", 1: "green", 2: "blue"}}
    return covey.plot.clustermap(X, row_annotations={"k": labels}, annotation_colors=colours)


IN_WORDS = [
    (
        lambda: covey.taxonomy(X, 3, metric="cityblock"),
        r"cut one tree of agglomerate several times, and for tight ones, refine\(\) a cut",
        lambda: agglomerate(X, "complete", metric="cityblock").cut(n_clusters=3).refine(),
    ),
    (
        lambda: CUT.ids_like(CUT.labels),
        r"Clustering.from_labels\(labels\)",
        lambda: CUT.ids_like(Clustering.from_labels(CUT.labels)),
    ),
    (
        lambda: OF_MATRIX.cut(n_clusters=3).describe(),
        r"as in describe\(X\)",
        lambda: OF_MATRIX.cut(n_clusters=3).describe(X),
    ),
    (
        lambda: agglomerate(FRAME).cut(n_clusters=3).ids_like(RENAMED),
        r"previous = Clustering.from_labels\(previous.predict\(X\)\), with ids=previous.classes",
        lambda: (
            agglomerate(FRAME)
            .cut(n_clusters=3)
            .ids_like(previous := Clustering.from_labels(RENAMED.predict(FRAME)), previous.classes)
        ),
    ),
    (
        lambda: CUT.save("f", points=False),
        r'points=True.*predict="linkage".*refine\(\)',
        lambda: (
            CUT.save("f"),
            TREE.cut(n_clusters=3, predict="linkage").save("f", points=False),
            CUT.refine().save("f", points=False),
        ),
    ),
    (
        lambda: FUNCTION.save("f"),
        "use pickle, or a named metric",
        lambda: agglomerate(X, "average").save("f"),
    ),
    (
        lambda: agglomerate(FRAME).cut(n_clusters=2).predict(FRAME.add_prefix("_")),
        r"\.to_numpy\(\)",
        lambda: agglomerate(FRAME).cut(n_clusters=2).predict(FRAME.add_prefix("_").to_numpy()),
    ),
    (
        lambda: covey.pdist(GAPS),
        r"Metric\(name, missing='pairwise'\)",
        lambda: covey.pdist(GAPS, Metric("euclidean", missing="pairwise")),
    ),
    (
        lambda: covey.pdist(MIXED),
        "'gower' or 'hamming'",
        lambda: [covey.pdist(MIXED, name) for name in ("gower", "hamming")],
    ),
    (
        lambda: covey.pdist(ZERO, "cosine"),
        r"Metric\('cosine', zero='far'\)",
        lambda: covey.pdist(ZERO, Metric("cosine", zero="far")),
    ),
    (
        lambda: covey.pdist(SINGULAR, "mahalanobis"),
        "singular='subspace'",
        lambda: covey.pdist(SINGULAR, "mahalanobis", singular="subspace"),
    ),
    (
        lambda: covey.pdist(X[:1], "seuclidean"),
        "or the metric's parameters",
        lambda: covey.pdist(X[:1], "seuclidean", V=[1] * 4),
    ),
    (
        lambda: covey.pdist([[40, 2], [50, 3]], "haversine"),
        "metric='great_circle', or np.radians",
        lambda: (
            covey.pdist([[40, 2], [50, 3]], "great_circle"),
            covey.pdist(np.radians([[40, 2], [50, 3]]), "haversine"),
        ),
    ),
    (
        lambda: covey.pdist(LARGE, max_memory=2e7),
        "dtype=np.float32, a memory map as out=, or proximity_graph",
        lambda: (
            covey.pdist(LARGE, dtype=np.float32, max_memory=2e7),
            covey.proximity_graph(LARGE, k=3, max_memory=2e7),
            covey.pdist(
                LARGE, out=np.memmap("m", float, "w+", shape=3000 * 2999 // 2), max_memory=2e7
            ),
        ),
    ),
    (
        lambda: covey.proximity_graph(LARGE, max_memory=2e7),
        "set a smaller k, or a radius",
        lambda: covey.proximity_graph(LARGE, radius=0.1, max_memory=2e7),
    ),
    (
        lambda: covey.cluster_distance(MIXED, MIXED, "mean", metric="gower"),
        "'nearest', 'farthest' or 'average'",
        lambda: [
            covey.cluster_distance(MIXED, MIXED, way, metric="gower")
            for way in ("nearest", "farthest", "average")
        ],
    ),
    (
        lambda: agglomerate(X, metric="precomputed"),
        "pass that as distances=",
        lambda: agglomerate(distances=D),
    ),
    (
        lambda: agglomerate(X, metric="cosine"),
        r"metric='chord'.*or method=LanceWilliams.flexible\(-0.25\)",
        lambda: (agglomerate(X, metric="chord"), agglomerate(X, FLEXIBLE, metric="cosine")),
    ),
    (
        lambda: agglomerate(X, "flexible"),
        r"method=covey.LanceWilliams.flexible\(-0.25\)",
        lambda: agglomerate(X, FLEXIBLE),
    ),
    (
        lambda: agglomerate(X, FLEXIBLE).cut(n_clusters=3, predict="linkage").predict(X),
        "predict='nearest'",
        lambda: agglomerate(X, FLEXIBLE).cut(n_clusters=3, predict="nearest").predict(X),
    ),
    (
        lambda: agglomerate(X, metric="correlation"),
        r"metric=Metric\('chord', center=True\)",
        lambda: agglomerate(X, metric=Metric("chord", center=True)),
    ),
    (
        lambda: agglomerate(distances=S),
        "as similarities=, or subtract it from 1",
        lambda: (agglomerate(similarities=S), agglomerate(distances=1 - S)),
    ),
    (
        lambda: agglomerate(distances=GRAPH),
        "points as X, with the graph as connectivity=",
        lambda: agglomerate(X, connectivity=GRAPH),
    ),
    (
        lambda: Z_of(distances=GRAPH),
        "absent='skip'.*their value as absent=",
        lambda: [Z_of(distances=GRAPH, absent=a) for a in ("skip", 99)],
    ),
    (
        lambda: Z_of(distances=GRAPH, absent=0.1),
        "or pass absent='skip'",
        lambda: Z_of(distances=GRAPH, absent="skip"),
    ),
    (
        lambda: agglomerate(X, covey.LanceWilliams.flexible(-0.25), ties="scipy"),
        "use ties='any'",
        lambda: agglomerate(X, covey.LanceWilliams.flexible(-0.25), ties="any"),
    ),
    (
        lambda: agglomerate(X, weights=[2] * 12, ties="scipy"),
        "use ties='any'",
        lambda: agglomerate(X, weights=[2] * 12, ties="any"),
    ),
    (
        lambda: agglomerate(LARGE.round(), ties="scipy", max_memory=5e6),
        "pass ties='any'",
        lambda: agglomerate(LARGE.round(), ties="any", max_memory=5e6),
    ),
    (
        lambda: agglomerate(LARGE, algorithm="matrix", max_memory=5e6),
        "algorithm='auto'",
        lambda: agglomerate(LARGE, algorithm="auto", max_memory=5e6),
    ),
    (
        lambda: agglomerate(LARGE).cophenetic(max_memory=5e6),
        "use cophenetic_correlation",
        lambda: agglomerate(LARGE).cophenetic_correlation(),
    ),
    (lambda: OF_MATRIX.score_cuts(), "pass distances=", lambda: OF_MATRIX.score_cuts(distances=D)),
    (
        lambda: OF_MATRIX.cut(n_clusters=2).to_frame(),
        r"X=, or their distances=; to_frame\(medoid=False\)",
        lambda: [
            OF_MATRIX.cut(n_clusters=2).to_frame(**way)
            for way in ({"X": X}, {"distances": D}, {"medoid": False})
        ],
    ),
    (
        lambda: OF_MATRIX.support(2),
        "give Dendrogram.from_linkage its X and method",
        lambda: Dendrogram.from_linkage(Z, X=X, method="ward").support(2),
    ),
    (
        lambda: Dendrogram.from_linkage(Z, X=X).cut(n_clusters=2).stability(2),
        "give Dendrogram.from_linkage its method",
        lambda: Dendrogram.from_linkage(Z, X=X, method="ward").cut(n_clusters=2).stability(2),
    ),
    (
        lambda: TREE.compare(Z),
        "wrap a matrix with Dendrogram.from_linkage",
        lambda: TREE.compare(Dendrogram.from_linkage(Z)),
    ),
    (
        lambda: covey.plot.dendrogram(Z),
        "wrap a matrix with Dendrogram.from_linkage",
        lambda: covey.plot.dendrogram(Dendrogram.from_linkage(Z)),
    ),
    (
        lambda: agglomerate(X, max_height=CUT.height).compare(TREE).robinson_foulds,
        "use adjusted_rand",
        lambda: agglomerate(X, max_height=CUT.height).compare(TREE).adjusted_rand(3),
    ),
    *(
        (
            lambda t=table, m=metric: agglomerate(t, "average", metric=m).support(2),
            r"use a cut's stability\(\)",
            lambda t=table, m=metric: cut_of(t, m).stability(2),
        )
        for table, metric in (
            (X[:, :1], "euclidean"),
            (X[:, :2], "great_circle"),
            (WORDS, edit_distance),
            (X, "mahalanobis"),
        )
    ),
    (
        lambda: (
            agglomerate(distances=GRAPH, **SINGLE)
            .cut_dynamic(min_size=2, distances=D)
            .stability(2, distances=GRAPH)
        ),
        "pass a dense matrix as distances=",
        lambda: (
            agglomerate(distances=GRAPH, **SINGLE)
            .cut_dynamic(min_size=2, distances=D)
            .stability(2, distances=D)
        ),
    ),
    (
        lambda: cut_of(MIXED, "gower").centers,
        r"use medoids\(\)",
        lambda: cut_of(MIXED, "gower").medoids(),
    ),
    (
        lambda: AP(LARGE, algorithm="matrix", max_memory=5e7),
        "use algorithm='auto'",
        lambda: AP(LARGE, algorithm="auto", max_memory=5e7),
    ),
    (
        lambda: AP(LARGE, max_memory=1e6),
        r"birch\(method='affinity'\)",
        lambda: covey.birch(LARGE, 5, method="affinity", max_entries=100),
    ),
    (
        lambda: covey.birch(iter([X]), 2),
        "a list of batches.*CFTree.insert",
        lambda: (covey.birch([X], 2), covey.CFTree().insert(X)),
    ),
    (
        lambda: covey.birch([X], 2, weights=[1] * 12),
        r"tuple \(batch, weights\)",
        lambda: covey.birch([(X, [1] * 12)], 2),
    ),
    (
        lambda: covey.birch(ZERO, 2, metric="cosine"),
        "use metric='euclidean'",
        lambda: covey.birch(ZERO, 2, metric="euclidean"),
    ),
    (
        lambda: covey.birch(X, 9, max_entries=4),
        "raise max_entries",
        lambda: covey.birch(X, 9, max_entries=12),
    ),
    (
        lambda: covey.birch(UNSIZED, 2),
        r"X.compute_chunk_sizes\(\) first, or pass it to covey.distributed.birch",
        lambda: (
            covey.distributed.birch(UNSIZED, 2),
            covey.birch(UNSIZED.copy().compute_chunk_sizes(), 2),
        ),
    ),
    (
        lambda: covey.distributed.birch(UNSIZED, 2, weights=np.ones(12)),
        r"call compute_chunk_sizes\(\)",
        lambda: covey.distributed.birch(
            UNSIZED.copy().compute_chunk_sizes(), 2, weights=np.ones(12)
        ),
    ),
    (
        lambda: covey.CFTree().insert(X).cluster(2).labels,
        r"after refine\(X\)",
        lambda: covey.CFTree().insert(X).cluster(2).refine(X).labels,
    ),
    (
        lambda: covey.plot.clustermap(X * [1, 1, 1, 0], metric="cosine"),
        "pass columns=False",
        lambda: covey.plot.clustermap(X * [1, 1, 1, 0], metric="cosine", columns=False),
    ),
    (
        lambda: covey.plot.clustermap(X, split=CUT.labels),
        "wrap labels with Clustering.from_labels",
        lambda: covey.plot.clustermap(X, split=Clustering.from_labels(CUT.labels)),
    ),
    (
        lambda: covey.plot.clustermap(MIXED, metric="gower", scale="columns"),
        "leave it out",
        lambda: covey.plot.clustermap(MIXED, metric="gower"),
    ),
    (
        lambda: covey.plot.clusters(X, CUT.labels),
        r"tree.cut\(n_clusters=3\)",
        lambda: covey.plot.clusters(X, TREE.cut(n_clusters=3)),
    ),
    (
        lambda: covey.explore(CUT.labels),
        "wrap labels with Clustering.from_labels",
        lambda: covey.explore(Clustering.from_labels(CUT.labels)),
    ),
    (
        lambda: covey.explore(TREE.linkage_matrix),
        "linkage matrix with Dendrogram.from_linkage",
        lambda: covey.explore(Dendrogram.from_linkage(TREE.linkage_matrix)),
    ),
    (
        lambda: covey.explore(TREE, scale="rows"),
        "pass its table as X",
        lambda: covey.explore(TREE, X, scale="rows"),
    ),
    (
        lambda: covey.explore(covey.plot.clustermap(X), X),
        "leave out X and scale",
        lambda: covey.explore(covey.plot.clustermap(X)),
    ),
    (
        lambda: covey.plot.convergence(covey.affinity_propagation(X)),
        "history=True",
        lambda: covey.plot.convergence(covey.affinity_propagation(X, history=True)),
    ),
    (
        lambda: with_colours(CUT.labels),
        r"make it text with .astype\(str\)",
        lambda: with_colours(CUT.labels.astype(str)),
    ),
]


@pytest.mark.parametrize(
    ("call", "advice", "followed"), IN_WORDS, ids=[case[1] for case in IN_WORDS]
)
def test_advice_in_words(call, advice, followed):
    with pytest.raises((ValueError, TypeError, MemoryError, AttributeError), match=advice):
        call()
    followed()


@pytest.mark.parametrize("argument", ["distances", "similarities"])
def test_a_graph_with_too_few_neighbors(argument):
    matrix = {argument: D if argument == "distances" else S}
    given = {argument: covey.proximity_graph(**matrix, k=2)}
    k = advised(lambda: covey.hdbscan(**given), r"Store k=(\d+)")
    cores = covey.hdbscan(**{argument: covey.proximity_graph(**matrix, k=k)}).tree.core_distances
    assert_allclose(cores, covey.hdbscan(**matrix).tree.core_distances)
    absent = advised(lambda: covey.hdbscan(**given), r"absent=(\S+)")
    result = covey.hdbscan(**given, absent=absent)
    assert set(result.labels[result.tree.core_distances == np.inf]) == {-1}
    radius = 99 if argument == "distances" else -1
    assert advised(lambda: covey.dbscan(**given, radius=radius), r"Store k=(\d+)") == k


def test_hclust_of_clusters_that_never_join():
    stopped = agglomerate(X, max_height=float(np.median(TREE.linkage_matrix[:, 2])))
    top = advised(stopped.to_hclust, r"infinite_height=(\S+)")
    assert stopped.to_hclust(infinite_height=top)["height"][-1] == top


def test_a_matrix_as_points_of_density():
    found = advised(lambda: covey.hdbscan(D), r"Call (.*?\)) or", X=D)
    assert_array_equal(found.labels, covey.hdbscan(X).labels)
    found = advised(lambda: covey.dbscan(D, 14), r"Call (.*?\)) or", X=D, radius=14)
    assert_array_equal(found.labels, covey.dbscan(X, 14).labels)
