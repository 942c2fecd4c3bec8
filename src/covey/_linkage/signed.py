"""Linkage of dissimilarities that may be negative, which scikit-learn allows."""

import math

from covey._data.precomputed import PrecomputedDataset
from covey._inputs.matrices import as_matrix
from covey._inputs.weights import as_weights
from covey._linkage.engines.matrix import clusters_on_pairs
from covey._linkage.merging import linkage_matrix
from covey._linkage.methods import METHODS
from covey._linkage.params import LinkageParams
from covey._linkage.stores.graph import ConnectedStore
from covey._linkage.ties import scipys_linkage
from covey._utils.arrays import Floats, Table
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

# Adding a constant to every distance adds it to every height, so these have a meaning below 0.
SIGNED_METHODS = ("single", "complete", "average", "weighted")


def signed_linkage(
    condensed: Table,
    method: str,
    weights: Floats | None,
    connectivity: Graph | None,
    ties: str,
    n_jobs: int | None,
) -> Floats:
    """The linkage matrix, by the engines that need no shift to 0, which would round."""
    with ThreadPool(n_jobs) as pool:
        matrix = as_matrix(condensed, "distances", pool)
        weights = as_weights(weights, matrix.n, None)
        params = LinkageParams(METHODS[method], matrix.n, Budget.of(None), pool, weights)
        dataset = PrecomputedDataset.of(matrix, is_symmetric=True)
        if ties == "scipy":
            return scipys_linkage(params, None, dataset.pairs).Z
        clusters, costs = clusters_on_pairs(params, dataset)
        costs.least = -math.inf
        store = clusters if connectivity is None else ConnectedStore(clusters, connectivity)
        return linkage_matrix(matrix.n, *params.merge_by_heap(store, costs))
