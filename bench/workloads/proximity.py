"""Distances and neighbors."""

from functools import partial
from pkgutil import resolve_name

import numpy as np
from benchmarks.data import blobs, gaussian

from .row import Row, call


def some_distances(result, X):
    rows, columns = np.sort(np.random.default_rng(0).integers(len(X), size=(2, 10_000)), axis=0)
    rows, columns = rows[rows < columns], columns[rows < columns]
    if result.ndim == 2:
        return result[rows, columns]
    return result[rows * (2 * len(X) - rows - 3) // 2 - 1 + columns]


def pdist_row(name, data, metric, peers, *targets, **params):
    by_sklearn = partial(call, "sklearn.metrics:pairwise_distances", metric=metric)
    sides = {
        "covey": call("covey:pdist", metric, **params),
        "SciPy": call("scipy.spatial.distance:pdist", metric, **params),
        "scikit-learn": by_sklearn(n_jobs=-1),
        # Where BLAS has threads of its own, jobs can slow it down.
        "scikit-learn, one job": by_sklearn(),
    }
    sides = {side: run for side, run in sides.items() if side.startswith(("covey", *peers))}
    return Row(
        f"pdist-{name}-{metric}{params.get('p', '')}", data, sides, *targets, summary=some_distances
    )


def distance_rows():
    for metric in ("euclidean", "cityblock", "chebyshev", "cosine"):
        yield pdist_row("8d", partial(blobs, 8000, 8), metric, ["SciPy"], 3, 8)
    for metric in ("euclidean", "cityblock", "chebyshev", "cosine"):
        yield pdist_row("64d", partial(blobs, 8000, 64), metric, ["SciPy", "scikit-learn"], 4, 15)
    for metric in ("euclidean", "cosine"):
        yield pdist_row("768d", partial(blobs, 3000, 768), metric, ["scikit-learn"], 1, 2)
    data = partial(blobs, 2000, 32)
    yield pdist_row("32d", data, "mahalanobis", ["SciPy"], 30, 100)
    yield pdist_row("32d", data, "minkowski", ["SciPy"], 30, 100, p=3)
    yield pdist_row("32d", data, "minkowski", ["SciPy"], 4, 15, p=2.5)


def neighbor_rows():
    """Each side returns the ten distances of each point, in any order."""

    def by_scipy(X):
        return resolve_name("scipy.spatial:KDTree")(X).query(X, 11, workers=-1)[0][:, 1:]

    def by_sklearn(X):
        search = resolve_name("sklearn.neighbors:NearestNeighbors")(n_neighbors=10, n_jobs=-1)
        return search.fit(X).kneighbors_graph(mode="distance").data

    def summary(distances, X):
        return np.sort(distances.reshape(-1, 10))

    graph = call("covey:proximity_graph", k=10)
    sides = {"covey": lambda X: graph(X).data, "SciPy": by_scipy, "scikit-learn": by_sklearn}
    for shape in ((200_000, 3), (30_000, 64)):
        yield Row(f"neighbors-{shape[1]}d", partial(blobs, *shape), sides, summary=summary)
    # SciPy's kd-tree cannot prune on one Gaussian, and is far the slower peer there.
    sides = {side: sides[side] for side in ("covey", "scikit-learn")}
    yield Row("neighbors-gaussian", partial(gaussian, 30_000, 64), sides, summary=summary)
