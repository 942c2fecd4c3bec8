"""Affinity propagation."""

from dataclasses import replace
from functools import partial
from pkgutil import resolve_name

import numpy as np
from benchmarks.data import blobs
from datasets import glosses

from .embeddings import first_glosses, product_row
from .row import Row, call, memory_row


def similarities(n, dims):
    return -resolve_name("scipy.spatial.distance:cdist")(*[blobs(n, dims)] * 2, "sqeuclidean")


STEADY = {"damping": 0.9, "max_iter": 1000, "convergence_iter": 100}


def by_covey(**options):
    return resolve_name("covey:affinity_propagation")(**options).exemplars


def by_estimator(path, X, **options):
    return resolve_name(path)(**STEADY, **options).fit(X).cluster_centers_indices_


def by_sklearn(S):
    """With covey's preference: scikit-learn's own median would include the diagonal."""
    preference = np.median(S[np.triu_indices(len(S), 1)])
    path = "sklearn.cluster:AffinityPropagation"
    return by_estimator(path, S, affinity="precomputed", preference=preference, random_state=0)


def affinity_rows():
    sides = {
        "covey": lambda S: by_covey(similarities=S, algorithm="matrix"),
        "scikit-learn": by_sklearn,
    }
    yield Row("affinity-matrix", partial(similarities, 3000, 8), sides, 5, 10)
    data = partial(blobs, 3000, 8)
    sides = {
        "covey": lambda X: by_covey(X=X),
        "scikit-learn": lambda X: by_sklearn(
            -resolve_name("sklearn.metrics:euclidean_distances")(X, squared=True)
        ),
    }
    yield Row("affinity-sklearn", data, sides, 30, 100)
    sides = {
        "covey": sides["covey"],
        "naffprop": partial(by_estimator, "naffprop:AffinityPropagation", random_state=0),
    }
    yield Row("affinity-naffprop", data, sides, 20, 100)

    side = call("covey:affinity_propagation", metric="cosine")
    row = product_row("affinity-embeddings", partial(first_glosses, 30_000), side, 0.25, 1)
    yield replace(row, floor=0.25)  # on any instruction set
    yield memory_row("affinity-all-embeddings", glosses, side, max_gb=3)

    for name, data, options in (
        ("blobs", partial(blobs, 3000, 2, centres=3), {"preference": "min"}),
        ("small", partial(blobs, 100, 8), {}),
    ):
        sides = {
            "covey": lambda X, options=options: by_covey(X=X, **options),
            "covey, dense": lambda X, options=options: by_covey(X=X, algorithm="matrix", **options),
        }
        yield Row(f"affinity-engines-{name}", data, sides, 1 / 1.2)
