"""The changed import and the patch, against the libraries whose results they must match."""

from functools import partial
from pkgutil import resolve_name

import numpy as np
from benchmarks.data import METHODS, blobs, ratings

from .embeddings import first_glosses
from .row import Row, call


def same_merges(ours, theirs):
    return np.array_equal(ours[:, :2], theirs[:, :2]) and np.allclose(ours, theirs, 1e-10, 0)


def distances_of(make, n, dims):
    return resolve_name("scipy.spatial.distance:pdist")(make(n, dims))


def drop_in_rows():
    inputs = {
        "scipy-untied": (partial(blobs, 15_000, 16), 3),
        "scipy-tied": (partial(ratings, 15_000, 16), 1),
        "scipy-50-untied": (partial(blobs, 50, 8), 0.7),
        "scipy-50-tied": (partial(ratings, 50, 8), 0.7),
        "scipy-50-matrix": (partial(distances_of, blobs, 50, 8), 0.7),
    }
    for name, (data, floor) in inputs.items():
        for method in METHODS:
            sides = {
                "covey": call("covey.scipy.hierarchy:linkage", method),
                "SciPy": call("scipy.cluster.hierarchy:linkage", method),
            }
            least = 3 if name == "scipy-tied" and method in ("centroid", "median") else floor
            yield Row(f"{name}-{method}", data, sides, least, agree=same_merges)


def fit_predict(name, options, X):
    return resolve_name(f"sklearn.cluster:{name}")(**options).fit_predict(X)


def patched(side, X):
    with resolve_name("covey:patch")():
        return side(X)


def patch_rows():
    embeddings, agglomerative = partial(first_glosses, 10_000), "AgglomerativeClustering"
    calls = {
        "ward": (embeddings, agglomerative, {"n_clusters": 50}),
        "single": (embeddings, agglomerative, {"n_clusters": 50, "linkage": "single"}),
        "dbscan": (partial(first_glosses, 30_000), "DBSCAN", {"eps": 0.2, "metric": "cosine"}),
        "hdbscan": (partial(blobs, 30_000, 8), "HDBSCAN", {"min_cluster_size": 15}),
        "affinity": (partial(blobs, 3000, 8), "AffinityPropagation", {"damping": 0.9}),
    }
    for row, (data, name, options) in calls.items():
        theirs = partial(fit_predict, name, options)
        sides = {"covey": partial(patched, theirs), "scikit-learn": theirs}
        yield Row(f"patch-{row}", data, sides, agree=np.array_equal)
