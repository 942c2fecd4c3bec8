"""Thresholds, sparse graphs and connectivity. Most rows race covey itself on an easier task."""

from functools import partial
from pkgutil import resolve_name

import numpy as np
from benchmarks.data import blobs
from datasets import glosses

from .embeddings import first_glosses, product_row
from .row import Row, call, nothing


def beside_itself(name, data, side, peer_name, peer, floor, **options):
    sides = {"covey": side, f"covey, {peer_name}": peer}
    return Row(name, data, sides, floor, summary=nothing, agree=None, **options)


def threshold_rows():
    for method in ("average", "complete"):
        side = call("covey:agglomerate", method, metric="cosine", max_height=0.1)
        yield product_row(f"threshold-{method}", glosses, side, 5, 25)
    for method in ("single", "complete", "average"):
        whole = call("covey:agglomerate", method, metric="cosine")
        for height in (0.6, 1.0):
            side = call("covey:agglomerate", method, metric="cosine", max_height=height)
            name, data = f"threshold-{height}-{method}", partial(first_glosses, 20_000)
            yield beside_itself(name, data, side, "whole", whole, 0.83)


def of_graph(graph):
    return resolve_name("covey:agglomerate")(distances=graph, method="average", absent="skip")


def higra_row():
    def graphs():
        X = first_glosses(30_000)
        graph = resolve_name("covey:proximity_graph")(X, metric="cosine", k=15, symmetric=True)
        return graph, resolve_name("scipy.sparse:triu")(graph)

    def by_higra(data):
        higra, edges = resolve_name("higra"), data[1]
        graph = higra.UndirectedGraph(edges.shape[0])
        graph.add_edges(edges.row, edges.col)
        return higra.binary_partition_tree_average_linkage(graph, edges.data)[1][edges.shape[0] :]

    sides = {"covey": lambda data: of_graph(data[0]).linkage_matrix[:, 2], "higra": by_higra}
    return Row("graph-average", graphs, sides, 20, 100, summary=lambda heights, _: np.sort(heights))


def near_pairs(n):
    return resolve_name("covey:proximity_graph")(blobs(n, 3), k=25)


def random_pairs(n):
    """Clusters then share few neighbors, so merges hardly shrink the graph."""
    rows = np.arange(n, dtype=np.int32)[:, None]
    others = np.random.default_rng(0).integers(n, size=(n, 15), dtype=np.int32)
    lengths = (rows * others + rows + others).view(np.uint32) * np.float32(2**-32)
    return resolve_name("covey:neighbor_graph")(others, lengths)


def star(n):
    ends = np.zeros(n - 1, int), np.arange(1, n)
    lengths = np.random.default_rng(0).random(n - 1)
    return resolve_name("scipy.sparse:coo_array")((lengths, ends), shape=(n, n))


def graph_rows():
    yield higra_row()
    for name, graph in (("near", near_pairs), ("random", random_pairs), ("star", star)):
        yield beside_itself(
            f"graph-scaling-{name}",
            lambda graph=graph: (graph(10**6), graph(10**5)),
            lambda data: of_graph(data[0]),
            "a tenth",
            lambda data: of_graph(data[1]),
            0.05,
            max_gb=2,
        )


def connectivity_rows():
    def images():
        rng, side = np.random.default_rng(0), 316
        noise = rng.random((side * side, 1))
        graph = resolve_name("sklearn.feature_extraction.image:grid_to_graph")(side, side)
        return graph, noise, noise * (rng.random(noise.shape) < 0.2)

    def ward(which, data):
        return resolve_name("covey:agglomerate")(data[which], connectivity=data[0])

    yield beside_itself(
        "connectivity-zeros", images, partial(ward, 2), "noise", partial(ward, 1), 0.5
    )

    def neighbors():
        X = first_glosses(10_000)
        return X, resolve_name("covey:proximity_graph")(X, k=15)

    def linked(method, is_connected, data):
        graph = data[1] if is_connected else None
        return resolve_name("covey:agglomerate")(data[0], method, connectivity=graph)

    for method in ("single", "complete"):
        connected, free = (partial(linked, method, is_connected) for is_connected in (True, False))
        yield beside_itself(
            f"connectivity-{method}", neighbors, connected, "unconnected", free, 0.5
        )
