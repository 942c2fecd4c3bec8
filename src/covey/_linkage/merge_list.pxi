"""Linear passes over a list of merges, each given as (slot kept, slot absorbed)."""

import numpy as np

from covey._utils.arrays import index_full, index_range, index_zeros

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from covey._utils.simd cimport prefetch
from covey._utils.union_find cimport find_root

cdef enum:
    LOOKAHEAD = 16
    MERGES_PER_CHECK = 1 << 18  # between two looks for Ctrl-C


def trace_slots(Py_ssize_t n, const Py_ssize_t[::1] kept, const Py_ssize_t[::1] absorbed):
    """For each slot, the slot in which its cluster ends, and the merges that took it there."""
    result = index_range(n), index_zeros(n)
    cdef Py_ssize_t[::1] last = result[0], depth = result[1]
    cdef Py_ssize_t at
    with nogil:
        for at in reversed(range(kept.shape[0])):
            depth[kept[at]] += 1
            last[absorbed[at]], depth[absorbed[at]] = last[kept[at]], depth[kept[at]]
    return result


def raise_parents(
    Py_ssize_t n, const Py_ssize_t[::1] kept, const Py_ssize_t[::1] absorbed, double[::1] heights
):
    """Lift each merge to its children's height, which rounding may have left it just below."""
    cdef double[::1] top = np.zeros(n)
    cdef Py_ssize_t at
    with nogil:
        for at in range(kept.shape[0]):
            heights[at] = top[kept[at]] = max(heights[at], top[kept[at]], top[absorbed[at]])


def link_nearest(const Py_ssize_t[::1] neighbor, const double[::1] cost, double limit):
    """One step of Boruvka's algorithm: every component merges into its nearest.

    Costs fall along each chain of neighbors, and the union keeps the slot at the chain's end.
    That slot's point is joined to any point of the component at or below the cost of that point's
    edges out of it, so in a single-linkage tree it can stand for the end of any later edge.
    """
    cdef Py_ssize_t n = neighbor.shape[0], slot, root, count = 0
    result = index_zeros(n), index_zeros(n), np.empty(n)
    cdef Py_ssize_t[::1] parent = index_range(n), kept = result[0], absorbed = result[1]
    cdef double[::1] costs = result[2]
    with nogil:
        for slot in range(n):
            if neighbor[slot] >= 0 and cost[slot] <= limit:
                root = find_root(&parent[0], neighbor[slot])
                if root != slot:
                    parent[slot] = kept[count] = root
                    absorbed[count], costs[count] = slot, cost[slot]
                    count += 1
    return tuple([array[:count] for array in result])


def linkage_matrix(
    Py_ssize_t n, const Py_ssize_t[::1] first, const Py_ssize_t[::1] second,
    const double[::1] heights, bint keeps_sides=False,
):
    """SciPy's Z for merges in order, each named by any point of its two clusters: the `label` step
    of Müllner (2011).

    The lower child comes first, unless it `keeps_sides`. Clusters that are left over are joined at
    height inf.
    """
    result = np.empty((n - 1, 4))
    cdef double[:, ::1] Z = result
    cdef Py_ssize_t[::1] parent = index_range(n)
    # By root, the cluster's id and size.
    cdef Py_ssize_t[:, ::1] about = index_full(n, 2, fill=1)
    cdef Py_ssize_t at, a, b, count = first.shape[0], leftover = 0
    with nogil:
        for at in range(n):
            about[at, 0] = at
        for at in range(n - 1):
            if (at + 1) % MERGES_PER_CHECK == 0:
                with gil:
                    PyErr_CheckSignals()
            if at + LOOKAHEAD < count:
                a, b = first[at + LOOKAHEAD], second[at + LOOKAHEAD]
                prefetch(&parent[a])
                prefetch(&parent[b])
                prefetch(&about[a, 0])
                prefetch(&about[b, 0])
            if at < count:
                a, b = find_root(&parent[0], first[at]), find_root(&parent[0], second[at])
            else:
                a = b = find_root(&parent[0], 0)
                while b == a:
                    leftover += 1
                    b = find_root(&parent[0], leftover)
            Z[at, 0], Z[at, 1] = about[a, 0], about[b, 0]
            if not keeps_sides:
                Z[at, 0], Z[at, 1] = min(about[a, 0], about[b, 0]), max(about[a, 0], about[b, 0])
            if about[a, 1] < about[b, 1]:
                a, b = b, a
            parent[b], about[a, 0], about[a, 1] = a, n + at, about[a, 1] + about[b, 1]
            Z[at, 2], Z[at, 3] = heights[at] if at < count else INFINITY, about[a, 1]
    return result
