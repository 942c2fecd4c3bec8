"""HDBSCAN and DBSCAN."""

from functools import partial
from pkgutil import resolve_name

import numpy as np
from benchmarks.data import blobs
from datasets import glosses, places

from .embeddings import first_glosses, product
from .kinds import EARTH
from .row import Row, call, nothing

MIN_SIZE = 15


def fit(path, prepare=np.asarray, **options):
    return lambda X: resolve_name(path)(**options).fit(prepare(X))


def heights(result, X):
    """Tied merges may make other clusters, but never other heights."""
    if hasattr(result, "tree"):
        return result.tree.linkage_matrix[:, 2]
    if hasattr(result, "_single_linkage_tree_"):
        return result._single_linkage_tree_["value"]
    return result._single_linkage_tree[:, 2]


def as_float32(ours, theirs):
    return np.allclose(ours, theirs, rtol=1e-4, atol=1e-5)


def hdbscan_rows():
    # These two packages do not count a row among its own min_samples.
    sizes = {"min_cluster_size": MIN_SIZE, "min_samples": MIN_SIZE - 1}
    sides = {
        "covey": call("covey:hdbscan", MIN_SIZE),
        "fast_hdbscan": fit("fast_hdbscan:HDBSCAN", **sizes),
    }
    plane = partial(blobs, 10**6, 2)
    yield Row("hdbscan-plane", plane, sides, 3, 8, heights, as_float32, compiled=("fast_hdbscan",))
    ours, brute = call("covey:hdbscan", MIN_SIZE, metric="cosine"), {"algorithm": "brute"}
    sides = {
        "covey": ours,
        "scikit-learn": fit(
            "sklearn.cluster:HDBSCAN", min_cluster_size=MIN_SIZE, metric="cosine", **brute
        ),
        "hdbscan": fit(
            "hdbscan:HDBSCAN", np.float64, metric="cosine", algorithm="generic", **sizes
        ),
    }
    few = partial(first_glosses, 20_000)
    # On more threads, OpenBLAS crashes in the peers' product of this size.
    alone = {"OPENBLAS_NUM_THREADS": "1"}
    yield Row("hdbscan-embeddings", few, sides, 8, 25, heights, as_float32, environment=alone)
    sides = {"covey": ours, "the product": product}
    yield Row("hdbscan-large", glosses, sides, 1.5, 4, nothing, None, max_gb=1)


def cores_and_noise(result, X):
    """A border row may be in either of two clusters."""
    if hasattr(result, "core_rows"):
        return result.core_rows, result.labels[result.core_rows], result.labels < 0
    cores = result.core_sample_indices_
    return cores, result.labels_[cores], result.labels_ < 0


def dbscan_row(data, ours, prepare, **options):
    sides = {
        "covey": ours,
        "scikit-learn": fit("sklearn.cluster:DBSCAN", prepare, n_jobs=-1, **options),
    }
    return Row(
        f"dbscan-{data.__name__}",
        data,
        sides,
        5,
        20,
        cores_and_noise,
        lambda ours, theirs: all(map(np.array_equal, ours, theirs)),
        is_leaner=True,
    )


def density_rows():
    yield from hdbscan_rows()
    towns = call("covey:dbscan", 25, metric="great_circle")
    yield dbscan_row(places, towns, np.radians, eps=25 / EARTH, metric="haversine")
    texts = call("covey:dbscan", 0.2, metric="cosine")
    yield dbscan_row(glosses, texts, np.asarray, eps=0.2, metric="cosine")
