"""Clusters that people keep: taxonomies, refining, and placing new rows."""

from pkgutil import resolve_name

import numpy as np
from datasets import diamonds, glosses, lines, sentences

from .recall import LINES_GB
from .row import Row, call

N_NEW, N_JUDGED = 100_000, 1000


def taxonomy_row(data, runs):
    def by_evoc(X):
        return resolve_name("evoc:EVoC")().fit(X).cluster_layers_

    def counts_of(result, X):
        layers = result if isinstance(result, list) else list(result.labels.T[::-1])
        return layers[0].max() + 1, max(np.mean(layer >= 0) for layer in layers)

    return Row(
        f"taxonomy-{data.__name__}",
        data,
        {"covey": call("covey:taxonomy", metric="cosine"), "EVoC": by_evoc},
        2,
        8,
        summary=counts_of,
        agree=None,
        runs=runs,
        remark=lambda ours, theirs: (
            f"{ours[0]:,} leaves; the peer has {theirs[0]:,}, and keeps at most {theirs[1]:.0%}"
        ),
        compiled=("EVoC",),
    )


def stream_row():
    build = call("covey:taxonomy", metric="cosine")
    return Row(
        "taxonomy-stream",
        lines,
        {"covey": build, "covey, the first million": lambda X: build(X[: 10**6])},
        1 / 12,
        summary=lambda topics, X: topics.levels[-1].n_clusters,
        agree=None,
        remark="{:,} leaves against {:,}".format,
        runs=1,
        max_gb=2 + LINES_GB,
    )


def refine_row():
    def data():
        cut = resolve_name("covey:agglomerate")(X := glosses()).cut(n_clusters=1000)
        return X, cut, cut.centers.astype(np.float32)

    def by_sklearn(data):
        X, _, centres = data
        return (
            resolve_name("sklearn.cluster:KMeans")(len(centres), init=centres, tol=0).fit(X).labels_
        )

    def by_faiss(data):
        X, _, centres = data
        means = resolve_name("faiss:Kmeans")(X.shape[1], len(centres), niter=300)
        means.train(X, init_centroids=centres)  # which stops once the cost no longer changes
        return means.assign(X)[1]

    def cost(labels, data):
        return resolve_name("covey:scatter")(data[0], labels).within_trace

    sides = {
        "covey": lambda data: data[1].refine().labels,
        "scikit-learn": by_sklearn,
        "faiss": by_faiss,
    }
    return Row(
        "refine",
        data,
        sides,
        3,
        10,
        summary=cost,
        agree=lambda ours, theirs: ours <= theirs * (1 + 1e-4),
        remark="costs {:,.1f} and {:,.1f}".format,
    )


def medoids_row():
    def data():
        table = diamonds().sample(15_000, random_state=0)
        cut = resolve_name("covey:agglomerate")(table, metric="gower").cut(n_clusters=20)
        return table, cut, cut.medoids()

    def by_fasterpam(data):
        table, _, medoids = data
        matrix = resolve_name("covey:distance_matrix")(table, "gower")
        return resolve_name("kmedoids:fasterpam")(matrix, medoids.copy(), random_state=0).loss

    return Row(
        "medoids",
        data,
        {"covey": lambda data: -data[1].refine().net_similarity, "kmedoids": by_fasterpam},
        1,
        3,
        agree=lambda ours, theirs: ours <= theirs * 1.01,
        remark="costs {:,.1f} and {:,.1f}".format,
    )


def predict_row(name, count, floor):
    def data():
        X, levels = sentences(), (16, 80, 400, 2000, 10_000)
        topics = resolve_name("covey:taxonomy")(X[:200_000], levels, metric="cosine")
        index = resolve_name("faiss:IndexFlatIP")(X.shape[1])
        index.add(topics.levels[-1].centers.astype(np.float32))
        return topics, index, X[-count:].copy()

    def share_right(leaves, data):
        """Of some rows, those whose leaf has the greatest sum of cosines along its path."""
        topics, _, new = data
        sums = new[:N_JUDGED] @ topics.levels[0].centers.T
        for level, parents in zip(topics.levels[1:], topics.parents, strict=True):
            sums = sums[:, parents] + new[:N_JUDGED] @ level.centers.T
        return np.mean(sums.argmax(axis=1) == leaves[:N_JUDGED])

    sides = {
        "covey": lambda data: data[0].predict(data[2])[:, -1],
        "faiss": lambda data: data[1].search(data[2], 1)[1][:, 0],
    }
    return Row(name, data, sides, floor, 10, share_right, agree=lambda ours, theirs: ours == 1)


def taxonomy_rows():
    yield taxonomy_row(glosses, 3)
    yield taxonomy_row(sentences, 1)
    yield stream_row()
    yield refine_row()
    yield medoids_row()
    yield predict_row("predict-many", N_NEW, 3)
    yield predict_row("predict-one", 1, 1)
