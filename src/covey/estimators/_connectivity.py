"""The linkage estimator's graph, made connected as scikit-learn makes it."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from covey._distance.pairwise import PairwiseDistances
from covey._distance.scans import nearest_column
from covey._inputs.graphs import as_connectivity, as_csr_array
from covey._utils.arrays import Indices, group_rows, least_in_groups
from covey._utils.thread_pool import ThreadPool
from covey._utils.warn import warn
from covey.estimators._sample import Sample


def _bridges(
    pairs: PairwiseDistances, rows: Indices, components: Indices, pool: ThreadPool
) -> Indices:
    """The closest pair of rows between each two components."""
    count = int(components.max()) + 1
    (members, starts), bridges = group_rows(components, count), []
    for component in range(1, count):
        earlier = members[: starts[component]]
        own = members[starts[component] : starts[component + 1]]
        places, distances = nearest_column(pairs, rows[earlier], rows[own], pool)
        best = least_in_groups(distances, components[earlier], component)
        bridges.append(np.column_stack([earlier[best], own[places[best]]]))
    return np.concatenate(bridges)


def connected_graph(connectivity: Any, sample: Sample, rows: Indices) -> tuple[Any, int]:
    """The graph among these rows, and how many components it had."""
    if connectivity is None:
        return None, 1
    if sample.is_graph:
        raise ValueError("a sparse precomputed X is a graph already, and takes no connectivity")
    n = len(sample)
    given = connectivity(sample.X) if callable(connectivity) else connectivity
    edges = as_connectivity(given, n, sample.names, zeros_are_edges=False)
    graph = as_csr_array(edges, np.ones(len(edges.columns)))[rows][:, rows]
    count, components = connected_components(graph, directed=False)
    if count > 1:
        warn(
            f"the number of connected components of the connectivity matrix is {count} > 1. "
            "Completing it to avoid stopping the tree early: each two join by their closest rows"
        )
        with ThreadPool(sample.n_jobs) as pool:
            bridges = _bridges(sample.pairs(pool), rows, components.astype(np.intp), pool)
        graph = graph + sparse.csr_array((np.ones(len(bridges)), bridges.T), shape=graph.shape)
    return graph, count
