"""The condensed tree of Campello, Moulavi and Sander (2013), in one pass up and one down.

Merges at one height that touch are one event, at which a cluster falls into parts. A part that is
too light leaves the cluster. One heavy part carries it on, and two or more are new clusters. So
nothing depends on the order in which ties were merged.
"""

import numpy as np

from covey._utils.arrays import index_zeros

from libc.math cimport INFINITY


def condense(
    const Py_ssize_t[:, ::1] children, const double[::1] heights, const double[::1] weights,
    double least,
):
    """`heights` are by node, and never above the parent's. A part is heavy from the `least` weight.

    Returns by leaf its last cluster and the height at which it leaves that; and by cluster its
    parent, the height of its birth, and its weight. Cluster 0 is the root, and parents come first.
    """
    cdef Py_ssize_t n = children.shape[0] + 1, root = 2 * n - 2, count = 1, merge, side, node, child
    by_node = index_zeros(2 * n - 1), np.array(heights)
    by_cluster = index_zeros(2 * n - 1), np.full(2 * n - 1, INFINITY), np.zeros(2 * n - 1)
    cdef Py_ssize_t[::1] cluster = by_node[0], parents = by_cluster[0]
    cdef double[::1] exits = by_node[1], births = by_cluster[1], totals = by_cluster[2]
    cdef double[::1] weight = np.concatenate([weights, np.zeros(n - 1)])
    # By node: the heavy parts of its event, up to two; and whether it has left its cluster.
    cdef unsigned char[::1] n_heavy = np.zeros(2 * n - 1, np.uint8), has_left = n_heavy.copy()
    with nogil:
        for node in range(n, root + 1):
            for side in range(2):
                child = children[node - n, side]
                weight[node] += weight[child]
                if heights[child] == heights[node]:
                    n_heavy[node] = min(n_heavy[node] + n_heavy[child], 2)
                else:
                    n_heavy[node] = min(n_heavy[node] + (weight[child] >= least), 2)
        totals[0] = weight[root]
        for merge in reversed(range(n - 1)):
            node = n + merge
            for side in range(2):
                child = children[merge, side]
                cluster[child] = cluster[node]
                if has_left[node]:
                    has_left[child], exits[child] = True, exits[node]
                elif heights[child] == heights[node]:
                    n_heavy[child] = n_heavy[node]
                elif weight[child] < least:
                    has_left[child], exits[child] = True, heights[node]
                elif n_heavy[node] > 1:
                    parents[count], births[count] = cluster[node], heights[node]
                    cluster[child], totals[count] = count, weight[child]
                    count += 1
    return (*[of[:n].copy() for of in by_node], *[of[:count].copy() for of in by_cluster])
