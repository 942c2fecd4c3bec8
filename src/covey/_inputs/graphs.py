"""Between a user's sparse or adjacency matrix and a Graph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._inputs.labelled import labelled
from covey._inputs.matrices import by_row_and_column
from covey._inputs.rounding import largest_finite, rounding_in
from covey._inputs.sparse import checked_sparse, each_pair_once, is_sparse, summed_entries
from covey._inputs.tables import as_floats, as_numbers
from covey._utils.arrays import Floats, Mask, Names, Table, contiguous, index_range
from covey._utils.graph import Graph


def as_connectivity(
    connectivity: Table, n: int, names: Names | None, *, zeros_are_edges: bool = True
) -> Graph:
    """The pairs that a sparse matrix stores, or where a dense one is not 0: each once, from its
    lower row, with no length."""
    given = labelled(connectivity)
    read = checked_sparse if is_sparse(given.values) else as_numbers
    matrix: Table = read(given.values, "connectivity")
    if matrix.shape != (n, n):
        raise ValueError(f"connectivity must be of shape {(n, n)}, not {matrix.shape}")
    if not is_sparse(matrix):
        if np.isnan(matrix.min()):
            raise ValueError("connectivity holds a NaN or masked cell; write 0 for no edge")
        places = by_row_and_column(matrix, given, names, "connectivity")[0].nonzero()
    elif zeros_are_edges:
        stored = matrix.tocoo()
        places = stored.row, stored.col
    else:
        places = summed_entries(matrix).nonzero()
    rows, columns = (contiguous(ends, np.intp) for ends in places)
    return Graph.of_pairs(rows, columns, np.zeros(len(rows)), n)


def stored_distances(matrix: Table, kind: str, argument: str, is_square: bool) -> Graph:
    """The stored entries that allow a pair, zeros included, with similarities negated.

    A square matrix is of some points among themselves, so its diagonal is left out.
    """
    checked = checked_sparse(matrix, argument)
    if is_square and not (checked.ndim == 2 and 0 < checked.shape[0] == checked.shape[1]):
        raise ValueError(f"{argument} must be square and not empty, not of shape {checked.shape}")
    rows = each_pair_once(checked, argument)
    values = as_floats(rows.data, argument).copy()
    edges = Graph(
        rows.indptr.astype(np.intp),
        rows.indices.astype(np.intp),
        values if kind == "distances" else 0.0 - values,
        rows.shape[1],
    )
    if is_square:
        edges = edges.where(edges.rows != edges.columns)
    distances, least = edges.distances, -float(np.finfo(np.float64).max)
    if kind == "distances":
        least = -rounding_in(distances, largest_finite(distances))
    bad = ~(distances >= least)
    if bad.any():
        at = bad.argmax()
        row, column = edges.rows[at], edges.columns[at]
        raise ValueError(
            f"{argument} holds {rows[row, column]} at row {row}, column {column}; NaN, a negative "
            "distance and a similarity of inf are not allowed"
        )
    if kind == "distances":
        np.maximum(distances, 0, out=distances)
    return edges.where(distances < np.inf)


def _refuse_any_neighbor(is_bad: Mask, lists: NDArray[Any], rule: str) -> None:
    if is_bad.any():
        row, place = np.argwhere(is_bad)[0]
        raise ValueError(f"neighbor {place} of row {row} has {lists[row, place]}, but {rule}")


def as_neighbor_lists(indices: Table, values: Table) -> Graph:
    """Without loops and repeats, and with the values, whatever they mean, as its distances."""
    columns, cells = as_numbers(indices, "indices"), as_floats(values, "values")
    if columns.dtype.kind not in "iu" and columns.size:
        raise TypeError(
            f"indices must be integers, not {columns.dtype}; they come first here, though faiss "
            "and scikit-learn return them second"
        )
    if columns.ndim != 2 or columns.shape != cells.shape:
        raise ValueError(
            "indices and values must be of one shape, (rows, neighbors), not "
            f"{columns.shape} and {cells.shape}"
        )
    n, columns = len(columns), columns.astype(np.intp)
    is_beyond, is_unknown = (columns < -1) | (columns >= n), np.isnan(cells) & (columns >= 0)
    _refuse_any_neighbor(is_beyond, columns, f"an index is -1, or one of the {n} rows")
    _refuse_any_neighbor(is_unknown, cells, "a neighbor needs a value; give it the index -1")
    order = np.argsort(columns, axis=1, kind="stable")
    columns, cells = (np.take_along_axis(lists, order, axis=1) for lists in (columns, cells))
    columns[(np.diff(columns, axis=1, prepend=-1) == 0) | (columns == index_range(n)[:, None])] = -1
    return Graph.of_lists(columns, cells, n)


def as_csr_array(graph: Graph, values: Floats) -> Table:
    """SciPy's matrix, with these values on the edges."""
    from scipy.sparse import csr_array

    # Most of SciPy's graph routines and scikit-learn take 32-bit indices only.
    index = np.int32 if max(graph.n_columns, len(values)) < 2**31 else np.int64
    arrays = values, graph.columns.astype(index), graph.starts.astype(index)
    matrix = csr_array(arrays, (graph.n_rows, graph.n_columns))
    matrix.sort_indices()
    return matrix
