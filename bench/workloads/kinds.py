"""Sparse text, fingerprints, places and a mixed table. Most rows race a search that does less."""

from functools import partial
from pkgutil import resolve_name

import numpy as np
from datasets import diamonds, molecules, places, words

from .embeddings import FLOOR_SHARE
from .row import Row, call, memory_row, nothing

EARTH = 6371.0088
# A peer is asked for one more, as it finds each row itself.
K = 16


def racing(name, data, side, peer, floor, aim, **options):
    return Row(name, data, {"covey": side} | peer, floor, aim, nothing, None, **options)


def top_products(X, threshold=None):
    search = resolve_name("sparse_dot_topn:sp_matmul_topn")
    return search(
        X, X.T.tocsr(), K + 1, threshold=threshold, n_threads=resolve_name("os:cpu_count")()
    )


def summed_similarity(graph, X):
    """Of each row to its nearest. The peer's graph holds similarities, and each row's own."""
    sums = np.asarray(graph.sum(axis=1)).ravel()
    return sums - 1 if graph.diagonal().any() else K - sums


def text_rows():
    peer = {"sparse_dot_topn": top_products}
    graph = call("covey:proximity_graph", metric="cosine", k=K)
    yield Row("text-graph", words, {"covey": graph} | peer, 1.5, 8, summed_similarity)
    low = call("covey:agglomerate", "average", metric="cosine", max_height=0.3)
    yield racing(
        "text-threshold",
        words,
        low,
        {"sparse_dot_topn": partial(top_products, threshold=0.7)},
        4,
        40,
    )
    whole = call("covey:agglomerate", "average", metric="cosine")
    yield racing("text-average", words, whole, peer, 0.25, 1, max_gb=1.5)


def bits(n):
    return resolve_name("covey:Bits")(molecules()[:n].copy())


def by_faiss(X):
    return resolve_name("faiss:knn_hamming")(X.packed, X.packed, K + 1)


def fingerprint_rows():
    some, peer = partial(bits, 50_000), {"faiss": by_faiss}
    graph = call("covey:proximity_graph", metric="tanimoto", k=K)
    series = call("covey:agglomerate", "complete", metric="tanimoto", max_height=0.4)
    yield racing("fingerprints-graph", some, graph, peer, 3 * FLOOR_SHARE, 20)
    yield racing("fingerprints-threshold", some, series, peer, 3 * FLOOR_SHARE, 20)
    yield memory_row("fingerprints-200k", partial(bits, 200_000), series, max_gb=1)


def place_row():
    def by_ball_tree(X):
        X = np.radians(X)
        tree = resolve_name("sklearn.neighbors:BallTree")(X, metric="haversine")
        return tree.query_radius(X, 25 / EARTH, return_distance=True)

    towns = call("covey:agglomerate", "complete", metric="great_circle", max_height=25)
    return racing("places-threshold", places, towns, {"scikit-learn": by_ball_tree}, 1, 5)


def mixed_row():
    def tables():
        frame = diamonds().sample(15_000, random_state=0)
        codes = frame.apply(lambda c: c if c.dtype.kind in "if" else c.astype("category").cat.codes)
        return frame, ((codes - codes.min()) / (codes.max() - codes.min())).to_numpy(float)

    def tree(which, metric):
        return lambda data: resolve_name("covey:agglomerate")(data[which], "average", metric=metric)

    peer = {"covey, cityblock": tree(1, "cityblock")}
    return racing("mixed-average", tables, tree(0, "gower"), peer, 0.4, 1)


def kind_rows():
    yield from (*text_rows(), *fingerprint_rows(), place_row(), mixed_row())
