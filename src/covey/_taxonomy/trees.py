"""The Ward trees from which a taxonomy's clusters start."""

import numpy as np

from covey._data.moments import AnyRows, dataset_of
from covey._distance.metrics.table import EUCLIDEAN
from covey._linkage.build import build_linkage
from covey._linkage.methods import METHODS
from covey._linkage.params import LinkageParams
from covey._neighbors.recall import Recall
from covey._utils.arrays import Floats, Indices, group_rows, index_range, index_zeros, run_starts
from covey._utils.graph_walks import spanning_edges
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

# Lloyd's iteration moves the clusters anyway, so a larger tree need not be exact.
_MAX_EXACT, _RECALL = 50_000, 0.9
# Trees of fewer rows each take one thread.
_MIN_SHARED = 2000


def ward_tree(rows: AnyRows, weights: Floats, pool: ThreadPool) -> Floats:
    """SciPy's linkage matrix, but for each height h the squares that the merge adds, h^2 / 2."""
    recall = Recall.for_tree(_RECALL) if len(rows) > _MAX_EXACT else None
    params = LinkageParams(
        METHODS["ward"], len(rows), Budget.of(None), pool, weights, recall=recall
    )
    Z = build_linkage(params, dataset_of(rows, formula=EUCLIDEAN))
    Z[:, 2] = Z[:, 2] ** 2 / 2
    return Z


def split(
    rows: AnyRows, weights: Floats, labels: Indices, n_splits: int, least: float, pool: ThreadPool
) -> Indices:
    """For each row, its part after that many splits of the groups with these labels.

    Each group has a tree, and the costliest merges of all are undone, so a loose group gets more
    parts than a tight one. A merge that costs `least` or less is never undone.
    """
    members, starts = group_rows(labels, int(labels.max()) + 1)
    groups = [group for group in np.split(members, starts[1:-1]) if len(group) > 1]

    def tree_of(group: Indices, pool: ThreadPool) -> Floats:
        return ward_tree(rows.take(group, axis=0), weights[group], pool)

    groups.sort(key=len, reverse=True)
    n_large = sum(len(group) >= _MIN_SHARED for group in groups)
    trees = [pool.unseen(tree_of, group, pool) for group in groups[:n_large]]
    trees += pool.side_by_side("splitting", tree_of, groups[n_large:])
    # As one forest, whose nodes are the rows and then all the merges.
    firsts = len(labels) + run_starts(np.array([len(Z) for Z in trees], np.intp))
    children = [index_zeros(0, 2)]
    for group, Z, first in zip(groups, trees, firsts, strict=False):
        children.append(np.append(group, first + index_range(len(Z)))[Z[:, :2].astype(np.intp)])
    costs = np.concatenate([np.empty(0), *(Z[:, 2] for Z in trees)])
    n_kept = max(len(costs) - n_splits, int(np.count_nonzero(costs <= least)))
    kept = np.argsort(costs, kind="stable")[:n_kept]
    edges = np.concatenate(children)[kept].ravel(), np.repeat(len(labels) + kept, 2)
    parts = spanning_edges(int(firsts[-1]), *edges)[1][: len(labels)]
    return np.unique(parts, return_inverse=True)[1]
