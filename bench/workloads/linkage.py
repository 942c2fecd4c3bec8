"""Linkage, and what is asked of its trees."""

from functools import partial
from pkgutil import resolve_name

import numpy as np
from benchmarks.data import METHODS, blobs, duplicates, gaussian, grid, growing_gaps, image

from .row import Row, call, memory_row, no_greater


def condensed(n, dims):
    return resolve_name("scipy.spatial.distance:pdist")(blobs(n, dims))


def linkage_row(name, data, method, peer, *targets, **options):
    sides = {
        "covey": call("covey:linkage", method, **options),
        "fastcluster": call(f"fastcluster:{peer}", method, **options),
    }
    return Row(f"{name}-{method}", data, sides, *targets)


def linkage_rows():
    for method in METHODS:
        yield linkage_row("linkage-matrix", partial(condensed, 15_000, 16), method, "linkage", 3, 8)
    for method in ("complete", "average", "weighted"):
        yield linkage_row("linkage-16d", partial(blobs, 15_000, 16), method, "linkage", 6, 20)
    yield linkage_row("linkage-2d", partial(blobs, 40_000, 2), "ward", "linkage_vector", 60, 200)
    yield linkage_row("linkage-32d", partial(blobs, 30_000, 32), "ward", "linkage_vector", 10, 200)
    for method in ("centroid", "median"):
        yield linkage_row("linkage-2d", partial(blobs, 40_000, 2), method, "linkage_vector", 20, 60)

    sides = {"covey": call("covey:linkage", "single"), "quitefastmst": spanning_tree}
    yield Row("linkage-million-single", partial(blobs, 1_000_000, 2), sides, 1, 3, summary=heights)
    yield Row("linkage-64d-single", partial(blobs, 20_000, 64), sides, 4, 15, summary=heights)


def spanning_tree(X):
    return resolve_name("quitefastmst:mst_euclid")(X)[0]


def heights(result, data):
    return np.sort(result[:, 2] if result.ndim == 2 else result)


def hard_rows():
    """Against the quicker of fastcluster's routines. Tied trees may differ, but not at first.

    Copies tie only at height 0, where their order changes no later height.
    """
    inputs = {
        "gaussian": (partial(gaussian, 6000, 128), False),
        "duplicates": (partial(duplicates, 10_000, 8), False),
        "grid": (partial(grid, 100), True),
        "line": (partial(growing_gaps, 10_000), True),
        "100": (partial(blobs, 100, 8), False),
    }
    for name, (data, has_ties) in inputs.items():
        for method in METHODS:
            sides = {
                "covey": call("covey:linkage", method),
                "fastcluster": call("fastcluster:linkage", method),
            }
            if method not in ("complete", "average", "weighted"):
                sides["fastcluster, vector"] = call("fastcluster:linkage_vector", method)
            count = 1 if has_ties and method != "single" else None
            yield Row(
                f"hard-{name}-{method}",
                data,
                sides,
                summary=lambda Z, X, count=count: heights(Z, X)[:count],
            )


def small_call_rows():
    def spelled_out(X, method):
        options = {"metric": "euclidean", "algorithm": "auto", "max_memory": 1e9, "n_jobs": 2}
        return resolve_name("covey:agglomerate")(X, method, **options).linkage_matrix

    for n in (50, 100, 500):
        data = partial(blobs, n, 8)
        for method in METHODS:
            yield linkage_row(
                f"small-{n}-matrix", partial(condensed, n, 8), method, "linkage", 0.7, 1.5
            )
        for method in ("single", "complete", "average", "weighted"):
            yield linkage_row(
                f"small-{n}-cosine", data, method, "linkage", 0.7, 1.5, metric="cosine"
            )
        for method in METHODS:
            sides = {
                "covey": partial(spelled_out, method=method),
                "fastcluster": call("fastcluster:linkage", method),
            }
            yield Row(f"small-{n}-options-{method}", data, sides, 0.7, 1.5)


def image_row():
    def pixels():
        return image(512), resolve_name("sklearn.feature_extraction.image:grid_to_graph")(512, 512)

    def by_covey(data):
        return resolve_name("covey:agglomerate")(data[0], connectivity=data[1]).linkage_matrix

    def by_sklearn(data):
        ward_tree = resolve_name("sklearn.cluster:ward_tree")
        return ward_tree(data[0], connectivity=data[1], return_distance=True)[-1]

    return Row(
        "connectivity-image",
        pixels,
        {"covey": by_covey, "scikit-learn": by_sklearn},
        5,
        summary=heights,
    )


def tree_rows():
    def tree_of(X, method):
        return resolve_name("covey:linkage")(X, method), X

    def path_length(Z, data):
        path = data[1][resolve_name("scipy.cluster.hierarchy:leaves_list")(Z)]
        return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()

    def wrapped(Z, **options):
        return resolve_name("covey:Dendrogram").from_linkage(Z, **options)

    sides = {
        "covey": lambda data: wrapped(data[0], X=data[1]).optimally_ordered().linkage_matrix,
        "SciPy": lambda data: resolve_name("scipy.cluster.hierarchy:optimal_leaf_ordering")(*data),
    }
    # SciPy's order is not always optimal, so ours must be no longer.
    yield Row(
        "leaf-order",
        lambda: tree_of(blobs(2000, 8), "average"),
        sides,
        5,
        summary=path_length,
        agree=no_greater,
    )
    sides = {
        "covey": lambda Z: wrapped(Z).cut(n_clusters=50).labels,
        "SciPy": call("scipy.cluster.hierarchy:fcluster", 50, "maxclust"),
    }
    yield Row(
        "cut",
        lambda: tree_of(blobs(1_000_000, 2), "ward")[0],
        sides,
        summary=lambda labels, Z: np.sort(np.unique(labels, return_counts=True)[1]),
    )
    yield memory_row(
        "cut-dynamic",
        partial(blobs, 100_000, 8),
        lambda X: resolve_name("covey:agglomerate")(X).cut_dynamic(),
        max_gb=1,
    )
