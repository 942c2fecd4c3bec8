"""The engine for merges that are restricted to a graph."""

import numpy as np

from covey._core.arrays import Indices, Names, Table
from covey._core.names import by_row_and_column
from covey._core.sparse import checked_sparse, is_sparse, summed_entries
from covey._core.tables import as_numbers
from covey._hierarchy.centres import Centres
from covey._hierarchy.clusters import Clusters
from covey._hierarchy.connected import Connected
from covey._hierarchy.geometric import centre_costs, has_centres, without_offset
from covey._hierarchy.matrix import clusters_on_pairs
from covey._hierarchy.members import Members
from covey._hierarchy.task import Costs, Merges, Source, Task, pairs_of
from covey._proximity.grouping import Grouping
from covey._proximity.space import Space


def as_edges(
    connectivity: Table, n: int, names: Names | None, *, zeros_are_edges: bool = True
) -> Indices:
    """The distinct pairs that a sparse matrix stores, or where a dense one is not 0."""
    read = checked_sparse if is_sparse(connectivity) else as_numbers
    matrix: Table = read(connectivity, "connectivity")
    if matrix.shape != (n, n):
        raise ValueError(f"connectivity must be of shape {(n, n)}, not {matrix.shape}")
    if not is_sparse(matrix):
        if np.isnan(matrix.min()):
            raise ValueError("connectivity holds a NaN or masked cell; write 0 for no edge")
        places = by_row_and_column(matrix, connectivity, names, "connectivity")[0].nonzero()
    elif zeros_are_edges:
        stored = matrix.tocoo()
        places = stored.row, stored.col
    else:
        places = summed_entries(matrix).nonzero()
    ends = np.stack(places).astype(np.intp)
    low, high = ends.min(axis=0), ends.max(axis=0)
    keys = np.sort((low * n + high)[low < high])
    return np.stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], n), axis=1)


def by_connectivity(task: Task, source: Source, edges: Indices) -> Merges:
    method, matrix_wanted = task.method, task.algorithm == "matrix"
    inner: Clusters
    if isinstance(source, Space) and has_centres(method, source) and not matrix_wanted:
        costs = centre_costs(source)
        inner = Centres(method.update, task.sizes, task.team, without_offset(source).copy())
    elif method.reduction is not None and not matrix_wanted:
        costs = Costs()
        inner = Members(
            method, task.sizes, task.team, pairs_of(source), Grouping.singletons(task.n)
        )
    else:
        pairs = pairs_of(source)
        costs = Costs.within_range(method.squared, pairs.magnitude)
        inner = clusters_on_pairs(task, pairs, costs)
    return task.merge_by_heap(Connected(inner, edges), costs)
