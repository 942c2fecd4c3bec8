"""A stated recall: beside the exact call, beside PyNNDescent, and on ten million rows."""

from functools import partial
from pkgutil import resolve_name

import numpy as np
from datasets import glosses, images, lines, sentences

from .row import Row, call

K, N_JUDGED = 15, 2000
# About the smallest `n_neighbors` with which PyNNDescent reaches each recall.
DESCENT_NEIGHBORS = {0.9: 18, 0.97: 30}
LINES_GB = 5.12


def recall_of(neighbors, X):
    """Against an exact search of some rows, which have length 1."""
    found = 0
    for rows in np.array_split(np.random.default_rng(7).choice(len(X), N_JUDGED, False), 20):
        products = X[rows] @ X.T
        products[np.arange(len(rows)), rows] = -np.inf
        least = np.partition(products, -K, axis=1)[:, -K, None] - 1e-6  # as this is float32
        found += np.count_nonzero(np.take_along_axis(products, neighbors[rows], 1) >= least)
    return found / (N_JUDGED * K)


def graph_row(recall):
    def by_covey(X):
        return resolve_name("covey:proximity_graph")(X, k=K, recall=recall).indices.reshape(-1, K)

    def by_descent(X):
        index = resolve_name("pynndescent:NNDescent")(X, n_neighbors=DESCENT_NEIGHBORS[recall])
        return index.neighbor_graph[0][:, 1 : K + 1]

    return Row(
        f"recall-graph-{recall}",
        sentences,
        {"covey": by_covey, "PyNNDescent": by_descent},
        1.5,
        5,
        summary=recall_of,
        agree=lambda ours, theirs: ours >= recall - 0.01,
        remark="recall {:.3f}, and the peer's {:.3f}".format,
        runs=1,
        compiled=("PyNNDescent",),
    )


def sums_of_squares(tree, X):
    """The tree's recall, and those of four cuts."""
    csr_array, X = resolve_name("scipy.sparse:csr_array"), X.astype(np.float32, copy=False)
    total, sums = np.einsum("ij,ij->i", X, X).sum(dtype=float), []
    for count in (20, 200, 2000, len(X) // 10):
        labels = tree.cut(n_clusters=count).labels
        added = csr_array((np.ones(len(X), np.float32), (labels, np.arange(len(X))))) @ X
        sums.append(total - (np.einsum("ij,ij->i", added, added) / np.bincount(labels)).sum())
    return tree.recall, np.array(sums)


def sum_of_heights(tree, X):
    return tree.recall, tree.linkage_matrix[:, 2].sum(keepdims=True)


def count_of_merges(tree, X):
    return tree.recall, np.isfinite(tree.linkage_matrix[:, 2]).sum(keepdims=True)


def tree_row(name, data, summary, floor, aim, recall=0.9, most=np.inf, **options):
    """Its summary's figures may exceed the exact tree's by the share `most`."""

    def agree(ours, exact):
        return ours[0] >= recall - 0.01 and (ours[1] <= (1 + most) * exact[1]).all()

    def remark(ours, exact):
        return f"recall {ours[0]:.3f}, " + " ".join(f"{x:+.2%}" for x in ours[1] / exact[1] - 1)

    tree = partial(call, "covey:agglomerate", **options)
    sides, kept = {"covey": tree(recall=recall), "covey, exact": tree()}, ("covey, exact",)
    return Row(name, data, sides, floor, aim, summary, agree, runs=1, remark=remark, kept=kept)


def recall_rows():
    yield from map(graph_row, DESCENT_NEIGHBORS)
    yield tree_row("recall-ward", sentences, sums_of_squares, 8, 20, most=0.01)
    for method in ("single", "average"):
        options = {"method": method, "metric": "cosine"}
        yield tree_row(f"recall-{method}", sentences, sum_of_heights, 8, 20, **options)
    options = {"method": "complete", "metric": "cosine", "max_height": 0.1}
    yield tree_row("recall-duplicates", sentences, count_of_merges, 4, 15, 0.99, **options)
    for data in (glosses, images):
        yield tree_row(f"recall-{data.__name__}", data, sums_of_squares, 1, 0, most=0.01)

    ward = call("covey:agglomerate", recall=0.9)
    yield Row(
        "ten-million",
        lines,
        {"covey": ward, "covey, the first million": lambda X: ward(X[: 10**6])},
        1 / 15,
        summary=lambda tree, X: tree.recall,
        agree=lambda ours, theirs: ours >= 0.89,
        remark=lambda ours, theirs: f"recall {ours:.3f}",
        runs=1,
        max_gb=10 + LINES_GB,
    )
