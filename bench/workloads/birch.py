"""BIRCH."""

from functools import partial
from pkgutil import resolve_name

import numpy as np
from benchmarks.data import blobs
from datasets import glosses

from .embeddings import FOR_FAISS
from .row import Row, call, no_greater


def birch_sides(k):
    def by_betula(X):
        return resolve_name("betula_cluster:Betula")(k, method="ward").fit_predict(X)

    return {
        "covey": lambda X: resolve_name("covey:birch")(X, k).labels,
        "betula-cluster": by_betula,
    }


def birch_rows():
    def weight_held(tree, X):
        return (
            tree.total_weight
            if hasattr(tree, "total_weight")
            else sum(entry.size for entry in tree.leaf_clusters)
        )

    def sum_of_squares(labels, X):
        return resolve_name("covey:scatter")(X, labels).within_trace

    for shape in ((1_000_000, 2), (300_000, 16)):
        sides = {
            "covey": lambda X: resolve_name("covey:CFTree")().insert(X),
            "betulars": call("betulars:Betula", maxleaves=2000),
        }
        yield Row(
            f"cf-tree-{shape[1]}d", partial(blobs, *shape), sides, 1.5, 4, summary=weight_held
        )
        # The clusters differ, so ours must be at least as tight.
        sides = birch_sides(50)
        yield Row(
            f"birch-{shape[1]}d",
            partial(blobs, *shape),
            sides,
            1.5,
            4,
            summary=sum_of_squares,
            agree=no_greater,
        )
    yield cosine_row()


def cosine_row():
    def by_faiss(X):
        model = resolve_name("faiss:Kmeans")(X.shape[1], 200, spherical=True)
        model.train(X)
        return model.index.search(X, 1)[1][:, 0]

    def mean_cosine(labels, X):
        sums = [X[labels == label].sum(axis=0, dtype=float) for label in range(200)]
        return np.linalg.norm(sums, axis=1).sum() / len(X)

    sides = {
        "covey": lambda X: resolve_name("covey:birch")(X, 200, metric="cosine").labels,
        "faiss": by_faiss,
    }
    return Row(
        "birch-embeddings",
        glosses,
        sides,
        1,
        3,
        summary=mean_cosine,
        agree=lambda ours, theirs: ours >= 0.99 * theirs,
        environment=FOR_FAISS,
    )
