"""What is asked of a result: silhouettes, support, and the comparison of two trees."""

from functools import partial
from pkgutil import resolve_name

import numpy as np
from benchmarks.data import blobs, gaussian

from .embeddings import first_glosses
from .row import Row, memory_row

N_RESAMPLES = 1000


def labelled_glosses():
    X = first_glosses(30_000)
    return X, resolve_name("covey:agglomerate")(X).cut(n_clusters=200).labels


def silhouette_row(metric):
    def by_covey(data):
        from_labels = resolve_name("covey:Clustering").from_labels
        return from_labels(data[1], data[0], metric=metric).silhouettes()

    def by_sklearn(data, n_jobs=None):
        return resolve_name("sklearn.metrics:silhouette_samples")(
            *data, metric=metric, n_jobs=n_jobs
        )

    sides = {
        "covey": by_covey,
        "scikit-learn": by_sklearn,
        "scikit-learn, all jobs": partial(by_sklearn, n_jobs=-1),
    }
    agree = partial(np.allclose, atol=1e-5)  # scikit-learn works in float32
    return Row(f"silhouettes-{metric}", labelled_glosses, sides, agree=agree, max_gb=0.5)


def profiles():
    """Eight faint groups."""
    return gaussian(200, 1000) + 0.3 * gaussian(208, 1000)[200:][np.arange(200) % 8]


def leaf_sets(Z):
    """For each merge, as the bits of a number."""
    sets = [1 << leaf for leaf in range(len(Z) + 1)]
    for first, second in Z[:, :2].astype(int).tolist():
        sets.append(sets[first] | sets[second])
    return sets[len(Z) + 1 :]


def support_row(metric):
    def by_covey(X):
        return (
            resolve_name("covey:agglomerate")(X, "average", metric=metric)
            .support(N_RESAMPLES)
            .share
        )

    def by_scipy(X):
        linkage, rng = resolve_name("scipy.cluster.hierarchy:linkage"), np.random.default_rng(0)
        sets, counts = leaf_sets(linkage(X, "average", metric)), np.zeros((15, len(X) - 1))
        for tenths in np.repeat(range(5, 15), N_RESAMPLES):
            drawn = X.take(rng.integers(X.shape[1], size=X.shape[1] * tenths // 10), axis=1)
            found = set(leaf_sets(linkage(drawn, "average", metric)))
            counts[tenths] += [leaves in found for leaves in sets]
        return counts[10] / N_RESAMPLES

    sides, agree = {"covey": by_covey, "SciPy": by_scipy}, partial(np.allclose, atol=0.08)
    return Row(f"support-{metric}", profiles, sides, 10, agree=agree, runs=1)


def two_trees(are_related):
    agglomerate, X = resolve_name("covey:agglomerate"), blobs(1_000_000, 2)
    return agglomerate(X), agglomerate(X, "single") if are_related else agglomerate(X[::-1])


def compared(trees):
    return trees[0].compare(trees[1]).adjusted_rand(50)


def explaining_rows():
    yield from map(silhouette_row, ("euclidean", "cosine"))
    yield from map(support_row, ("euclidean", "correlation"))
    yield memory_row("compare-related", partial(two_trees, True), compared, max_gb=1)
    yield memory_row("compare-unrelated", partial(two_trees, False), compared, max_gb=1)
