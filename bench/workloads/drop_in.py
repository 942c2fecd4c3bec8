"""`covey.scipy.hierarchy.linkage` against SciPy's own, whose ties it must match."""

from functools import partial
from pkgutil import resolve_name

import numpy as np
from benchmarks.data import METHODS, blobs, ratings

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
            yield Row(f"{name}-{method}", data, sides, floor, agree=same_merges)
