"""Every kind of point at every entry point, against the dense float64 table.

Places, mixed frames and objects have no such table, so theirs is a column of row numbers under a
function that looks the pair up in an oracle's matrix.
"""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics.pairwise import haversine_distances

import covey
from covey import Metric
from covey.estimators import AffinityPropagation, AgglomerativeClustering

from reference import density, explaining, refining
from reference import distances as reference
from reference.linkage import check_by_replay
from samples import METHODS, content_of, edit_distance, fingerprints, packed, polars_cases, texts

pytestmark = pytest.mark.usefixtures("natively")
N, NEW = 70, 20
RNG = np.random.default_rng(0)


@dataclass
class Kind:
    table: Any  # of N + NEW rows
    metric: Any
    dense: np.ndarray
    dense_metric: Any

    def rows(self, start, stop):
        return getattr(self.table, "iloc", self.table)[start:stop]

    @property
    def X(self):
        return self.rows(0, N)

    @property
    def new(self):
        return self.rows(N, N + NEW)

    @cached_property
    def D(self):
        return covey.distance_matrix(self.dense[:N], self.dense_metric)

    @property
    def is_euclidean(self):
        return getattr(self.metric, "name", self.metric) in ("euclidean", "chord", "mahalanobis")

    def dense_tree(self, tree):
        """The same merges, so that what follows does not depend on ties."""
        options = {"X": self.dense[:N], "metric": self.dense_metric, "method": tree.method}
        return covey.Dendrogram.from_linkage(tree.linkage_matrix, **options)


def numeric(table, metric):
    dense = table.toarray() if sparse.issparse(table) else np.asarray(table, float)
    return Kind(table, metric, dense, metric)


def looked_up(table, metric, square):
    numbers = np.arange(N + NEW, dtype=float)[:, None]
    return Kind(table, metric, numbers, lambda u, v: square[int(u[0]), int(v[0])])


def mixed_kinds():
    size, day = RNG.normal(size=N + NEW), RNG.integers(1000, size=N + NEW)
    size[:2], day[:2] = (-9, 9), (0, 1000)  # so that new rows add nothing to the ranges
    size[RNG.integers(2, N + NEW, 9)] = np.nan
    colour = RNG.choice(["red", "green", "blue", None], N + NEW).tolist()
    is_open = (RNG.random(N + NEW) < 0.4).tolist()
    square = reference.gower(
        [size, day.astype(float), colour, is_open], [1, 2, 3, 1], asymmetric=[3]
    )
    days = np.datetime64("2020-01-01") + day.astype("m8[D]")
    cells = {"size": size, "day": days, "colour": colour, "open": is_open}
    metric = Metric("gower", w=[1, 2, 3, 1], asymmetric=["open"])
    return {
        "pandas": looked_up(pd.DataFrame(cells), metric, square),
        **dict(
            polars_cases(lambda pl: [("polars", looked_up(pl.DataFrame(cells), metric, square))])
        ),
        "no gaps": looked_up(
            pd.DataFrame({"day": days, "open": is_open}),
            "gower",
            reference.gower([day.astype(float), is_open]),
        ),
    }


def jittered_edits(a, b):
    return edit_distance(a, b) + abs(sum(map(ord, a)) ** 0.5 - sum(map(ord, b)) ** 0.5) / 99


WORDS, BITS = texts(N + NEW, 60), fingerprints(N + NEW, 166, 0.3)
SIGNED = WORDS.multiply(RNG.choice([-1, 1], WORDS.shape)).tocsr()
EMPTIED = sparse.csr_array(WORDS.multiply((np.arange(N + NEW) % 30 != 5)[:, None]))
PLACES = np.column_stack([RNG.uniform(-90, 90, N + NEW), RNG.uniform(-180, 180, N + NEW)])
ANGLES = haversine_distances(np.radians(PLACES))
STRINGS = ["".join(RNG.choice(list("abcdxyz"), RNG.integers(3, 9))) for _ in range(N + NEW)]
KINDS = {
    "sparse cosine": numeric(WORDS, "cosine"),
    "sparse with empty rows": numeric(EMPTIED, Metric("cosine", zero="far")),
    "sparse euclidean": numeric(SIGNED, "euclidean"),
    "sparse centred chord": numeric(WORDS, Metric("chord", center=True, w=RNG.uniform(1, 3, 60))),
    "sparse cityblock": numeric(sparse.csc_matrix(SIGNED), "cityblock"),
    "sparse chebyshev": numeric(SIGNED, "chebyshev"),
    "sparse dice": numeric(WORDS, Metric("dice", w=RNG.uniform(1, 3, 60))),
    "sparse mahalanobis": numeric(WORDS, Metric("mahalanobis", cov=np.eye(60) + 0.3)),
    "sparse function": numeric(WORDS, lambda u, v: np.abs(u - v).sum()),
    "packed tanimoto": numeric(packed(BITS), "tanimoto"),
    "packed russellrao": numeric(packed(BITS), "russellrao"),
    "packed euclidean": numeric(packed(BITS), "euclidean"),
    "boolean hamming": numeric(BITS, "hamming"),
    "great circle": looked_up(
        pd.DataFrame({"LON": PLACES[:, 1], "name": STRINGS, "Lat": PLACES[:, 0]}),
        "great_circle",
        6371.0088 * ANGLES,
    ),
    "haversine": looked_up(np.radians(PLACES), "haversine", ANGLES),
    **mixed_kinds(),
    "strings": looked_up(
        STRINGS,
        jittered_edits,
        np.array([[jittered_edits(a, b) for b in STRINGS] for a in STRINGS]),
    ),
}


@pytest.fixture(params=KINDS.values(), ids=KINDS)
def kind(request):
    return request.param


def close(ours, theirs):
    assert_allclose(ours, theirs, rtol=1e-11, atol=1e-14)


def methods_of(kind):
    return METHODS if kind.is_euclidean else METHODS[:4]


def test_distances(kind):
    close(covey.distance_matrix(kind.X, kind.metric), kind.D)
    close(covey.pdist(kind.X, kind.metric), squareform(kind.D))
    close(covey.similarity_matrix(kind.X, kind.metric, scale=999), np.exp(-kind.D / 999))
    between = covey.cdist(kind.dense[N:], kind.dense[:N], kind.dense_metric)
    close(covey.cdist(kind.new, kind.X, kind.metric), between)
    for method, reduce in (("nearest", np.min), ("farthest", np.max), ("average", np.mean)):
        close(covey.cluster_distance(kind.new, kind.X, method, metric=kind.metric), reduce(between))
    if kind.dense.shape[1] > 1:
        ours = covey.cluster_distance(kind.new, kind.X, "mean", metric=kind.metric)
        close(
            ours, covey.cluster_distance(kind.dense[N:], kind.dense[:N], "mean", metric=kind.metric)
        )


def test_refining(kind):
    start = covey.agglomerate(kind.X, "complete", metric=kind.metric).cut(n_clusters=4)
    result = start.refine()
    assert_array_equal(result.predict(kind.X), result.labels)
    if isinstance(result, covey.ExemplarClustering):
        cost = refining.medoid_cost(kind.D, result.exemplars)
        assert cost <= refining.least_cost_after_a_swap(kind.D, result.exemplars) * (1 + 1e-11)
        return
    topics = covey.taxonomy(kind.X, (2, 5), metric=kind.metric)
    assert_array_equal(topics.predict(kind.X), topics.labels)
    assert_array_equal((later := topics.update(kind.new)).predict(kind.new), later.labels)
    if kind.dense.shape[1] > 1:
        dense = covey.Clustering.from_labels(start.labels, kind.dense[:N], metric=kind.metric)
        assert_array_equal(result.labels, dense.refine().labels)


def test_graphs(kind):
    D = kind.D + np.diag(np.full(N, np.inf))
    nearest = covey.proximity_graph(kind.X, metric=kind.metric, k=5).tocoo()
    close(np.sort(nearest.data.reshape(N, 5)), np.sort(D)[:, :5])
    close(nearest.data, D[nearest.row, nearest.col])
    radius = np.quantile(squareform(kind.D), 0.1) * (1 + 1e-9)
    within = covey.proximity_graph(kind.X, metric=kind.metric, radius=radius).tocoo()
    assert_array_equal(np.sort(within.row * N + within.col), np.flatnonzero(radius >= D))


@pytest.mark.parametrize("algorithm", ["auto", "matrix", "low_memory"])
def test_linkage(kind, algorithm):
    weights, chain = RNG.integers(1, 4, N), np.eye(N, k=1) + np.eye(N, k=7)
    height, how = (
        np.quantile(kind.D, 0.2) * (1 + 1e-6),
        {"metric": kind.metric, "algorithm": algorithm},
    )
    for method in methods_of(kind):
        for options, oracle in (
            ({}, {}),
            ({"weights": weights, "max_height": height},) * 2,
            ({"connectivity": chain}, {"adjacent": chain + chain.T > 0}),
        ):
            Z = covey.agglomerate(kind.X, method, **how, **options).linkage_matrix
            check_by_replay(Z, kind.D, method, **oracle)
    check_by_replay(covey.linkage(kind.X, "average", kind.metric), kind.D, "average")


def test_what_is_asked_of_a_tree(kind):
    for method in methods_of(kind):
        tree = covey.agglomerate(kind.X, method, metric=kind.metric)
        if getattr(kind.metric, "__name__", "") != "<lambda>":
            tree = pickle.loads(pickle.dumps(tree))
        twin = kind.dense_tree(tree)
        ours, theirs = tree.cut(n_clusters=5), twin.cut(n_clusters=5)
        assert np.mean(ours.predict(kind.new) == theirs.predict(kind.dense[N:])) >= 0.9  # some tie
    close(tree.cophenetic_correlation(), twin.cophenetic_correlation())
    assert_array_equal(tree.cut_dynamic(min_size=4).labels, twin.cut_dynamic(min_size=4).labels)
    ours = tree.score_cuts([2, 6])
    theirs = twin.score_cuts([2, 6], distances=kind.D if kind.dense.shape[1] == 1 else None)
    close(ours.tolist(), theirs.tolist())
    paths = (t.optimally_ordered().leaves for t in (tree, twin))
    close(*(kind.D[leaves[1:], leaves[:-1]].sum() for leaves in paths))


def test_what_is_asked_of_a_clustering(kind, tmp_path):
    cut = covey.agglomerate(kind.X, "single", metric=kind.metric).cut(max_size=20)
    labelled = covey.Clustering.from_labels(np.arange(N) % 4 - 1, kind.X, metric=kind.metric)
    exemplars = covey.affinity_propagation(kind.X, metric=kind.metric, n_clusters=3, max_iter=5000)
    for result in (cut, labelled, exemplars):
        if not callable(kind.metric):
            result.save(tmp_path / "result")
            predicted, result = result.predict(kind.new), covey.load(tmp_path / "result")
            assert_array_equal(result.predict(kind.new), predicted)
        ranked = explaining.ranked_members(kind.D, result.labels)
        for source in ({}, {"X": kind.X}):
            assert_array_equal(result.medoids(**source), [rows[0] for rows in ranked])
        close(result.silhouettes() + 1, explaining.silhouettes(kind.D, result.labels) + 1)
    twin = kind.dense_tree(tree := covey.agglomerate(kind.X, "single", metric=kind.metric))
    height = np.median(tree.linkage_matrix[:, 2]) * (1 + 1e-6)
    close(*(t.cut(height=height).stability(3) for t in (tree, twin)))


def test_threads_share_the_points_and_a_new_tree(kind):
    def grow():
        return covey.agglomerate(kind.X, "average", metric=kind.metric)

    def ask(tree, cut):
        return [
            cut.predict(kind.new),
            cut.silhouettes(),
            cut.medoids(),
            cut.stability(2),
            tree.cut_dynamic(min_size=4).labels,
            tree.optimally_ordered().leaves,
            covey.proximity_graph(kind.X, metric=kind.metric, k=3).indices,
            grow().linkage_matrix,
        ]

    shared, own = ((tree, tree.cut(n_clusters=4)) for tree in (grow(), grow()))
    with ThreadPoolExecutor(4) as pool:
        assert_equal(list(pool.map(lambda _: ask(*shared), range(4))), [ask(*own)] * 4)


def test_affinity_propagation(kind):
    preference = -1.7 * kind.D.max()  # as the median is a tie among sparse rows
    ours = covey.affinity_propagation(kind.X, metric=kind.metric, preference=preference)
    theirs = covey.affinity_propagation(
        kind.dense[:N], metric=kind.dense_metric, preference=preference
    )
    close(ours.net_similarity, theirs.net_similarity)
    to_new = covey.cdist(kind.dense[N:], kind.dense[ours.exemplars], kind.dense_metric)
    close(to_new[np.arange(NEW), ours.predict(kind.new)], to_new.min(axis=1))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_estimators(kind):
    weights, kept = (np.arange(N) < N - 5).astype(float), kind.D[:-5, :-5]
    model = AgglomerativeClustering(4, metric=kind.metric, linkage="single")
    check_by_replay(model.fit(kind.X).dendrogram_.linkage_matrix, kind.D, "single")
    check_by_replay(
        model.fit(kind.X, sample_weight=weights).dendrogram_.linkage_matrix, kept, "single"
    )
    to_cluster = np.where(model.labels_[-5:, None] == model.labels_[:-5], kind.D[-5:, :-5], np.inf)
    close(to_cluster.min(axis=1), kind.D[-5:, :-5].min(axis=1))
    assert len(model.clustering_.predict(kind.new)) == NEW

    model = AffinityPropagation(affinity=kind.metric, damping=0.9).fit(
        kind.X, sample_weight=weights
    )
    D = covey.cdist(
        kind.dense[N - 5 :], kind.dense[model.cluster_centers_indices_], kind.dense_metric
    )
    labels = np.append(model.labels_[-5:], model.predict(kind.new))
    close(D[np.arange(len(D)), labels], D.min(axis=1))


def test_plots(kind):
    tree = covey.agglomerate(kind.X, "average", metric=kind.metric)
    cut = tree.cut(n_clusters=3)
    drawn = covey.plot.clusters(kind.X, cut).collections[0].get_offsets()
    assert drawn.shape == (N, 2)
    assert np.ptp(drawn, axis=0).all()
    if kind.dense.shape[1] > 1:
        dense = covey.plot.clusters(kind.dense[:N], cut).collections[0].get_offsets()
        assert_allclose(np.abs(drawn), np.abs(dense), atol=1e-8)
    if not isinstance(kind.X, list):
        image = covey.plot.heatmap(kind.X, tree).images[0].get_array()
        assert image.shape == kind.X.shape
        if kind.dense.shape[1] > 1:
            close(image, kind.dense[tree.leaves])
    plt.close("all")


def test_pages(kind):
    cut = covey.agglomerate(kind.X, "average", metric=kind.metric).cut(n_clusters=3)
    table = None if isinstance(kind.X, list) else kind.X
    content = content_of(covey.explore(cut, table))
    listed = content["clusters"]["levels"][0]["listed"]
    assert_equal([about["typical"] for about in listed], [*map(list, cut.representatives(5))])
    assert np.ptp([about["position"] for about in listed], axis=0).max() == 1
    if kind.dense.shape[1] > 1:
        close(content["figure"]["cells"]["values"], kind.dense[cut.tree.leaves].ravel())


def test_density(kind, tmp_path):
    weights, D = RNG.integers(1, 3, N), kind.D.round(12)
    repeated = np.repeat(np.arange(N), weights)
    R = density.reachability((D * (1 - np.eye(N)))[np.ix_(repeated, repeated)], 4)
    firsts = np.cumsum(weights) - 1
    R, cores = R[np.ix_(firsts, firsts)] * (1 - np.eye(N)), R.diagonal()[firsts]
    how, radius = {"metric": kind.metric, "min_samples": 4, "weights": weights}, np.median(cores)
    found, flat = covey.hdbscan(kind.X, 4, **how), covey.dbscan(kind.X, radius + 1e-9, **how)
    assert_allclose(found.tree.core_distances, cores, atol=1e-11)
    assert_allclose(found.tree.cophenetic(), cophenet(linkage(squareform(R))), atol=1e-11)
    density.check_dbscan(flat.labels, flat.core_rows, D, radius + 1e-9, 4, weights)
    for result in (found, flat):
        assert_array_equal(result.predict(kind.X), result.labels)
        if not callable(kind.metric):
            result.save(tmp_path / "result")
            loaded = covey.load(tmp_path / "result")
            assert_array_equal(loaded.predict(kind.new), result.predict(kind.new))
