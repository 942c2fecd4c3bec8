"""Passes over the edges of a graph: its components, an order, each pair once, and a matching."""

import numpy as np

from covey._utils.arrays import index_full, index_range, index_zeros

from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t, int64_t

from covey._utils.union_find cimport find_root

ctypedef fused index:
    int32_t
    int64_t


def spanning_edges(Py_ssize_t n, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns):
    """The edges that join two components, taken in order, and the first row of each row's."""
    result = index_zeros(n), index_range(n)
    cdef Py_ssize_t[::1] joining = result[0], parent = result[1]
    cdef Py_ssize_t at, a, b, count = 0
    with nogil:
        for at in range(rows.shape[0]):
            a, b = find_root(&parent[0], rows[at]), find_root(&parent[0], columns[at])
            if a != b:
                parent[max(a, b)], joining[count] = min(a, b), at
                count += 1
        for at in range(n):
            parent[at] = parent[parent[at]]
    return result[0][:count], result[1]


def breadth_first(Py_ssize_t n, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns):
    """The rows of an undirected graph, a component at a time."""
    result = index_zeros(n)
    cdef Py_ssize_t at, row, end, other, m = rows.shape[0], done = 0, count = 0
    # For each row a linked list of its edges' ends, numbered 2 e from the row and 2 e + 1 back.
    cdef Py_ssize_t[::1] order = result, first = index_full(n, fill=-1), after = index_zeros(2 * m)
    cdef unsigned char[::1] is_seen = np.zeros(n, np.uint8)
    with nogil:
        for end in range(2 * m):
            row = columns[end // 2] if end % 2 else rows[end // 2]
            after[end], first[row] = first[row], end
        for at in range(n):
            if not is_seen[at]:
                is_seen[at], order[count], count = True, at, count + 1
            while done < count:
                end, done = first[order[done]], done + 1
                while end >= 0:
                    other, end = rows[end // 2] if end % 2 else columns[end // 2], after[end]
                    if not is_seen[other]:
                        is_seen[other], order[count], count = True, other, count + 1
    return result


def pairs_once(
    Py_ssize_t n, const index[::1] rows, const index[::1] columns, const double[::1] values,
    (double, double, double) forgiven,
):
    """A graph's arrays, with each pair once, from its lower row, in order, and with no loops; and a
    pair with two values that `differ` by more than is forgiven, or None.

    A pair keeps its first value. This is a counting sort by the higher row, and then by the lower.
    """
    cdef Py_ssize_t at, low, high, first, start = 0, count = 0, m = rows.shape[0]
    cdef Py_ssize_t[::1] ends = index_zeros(n + 2), starts = index_zeros(n + 2)
    cdef Py_ssize_t[::1] seen = index_full(n, fill=-1)
    cdef index[::1] lows = np.empty_like(rows)
    cdef double[::1] held = np.empty(m)
    cdef (Py_ssize_t, Py_ssize_t) unequal = (-1, -1)
    with nogil:
        for at in range(m):
            ends[max(rows[at], columns[at]) + 2] += 1
        accumulate(ends)
        for at in range(m):
            high = max(rows[at], columns[at]) + 1
            lows[ends[high]], held[ends[high]] = min(rows[at], columns[at]), values[at]
            ends[high] += 1
        for high in range(n):
            for at in range(start, ends[high + 1]):
                low, first = lows[at], seen[lows[at]]
                if first < ends[high] and low != high:
                    seen[low], lows[count], held[count] = count, low, held[at]
                    starts[low + 2] += 1
                    count += 1
                elif low != high and differ(held[first], held[at], forgiven):
                    unequal = (low, high) if unequal[0] < 0 else unequal
            start, ends[high + 1] = ends[high + 1], count
        accumulate(starts)
    result = np.asarray(starts)[:n + 1], np.empty(count, np.intp), np.empty(count)
    cdef Py_ssize_t[::1] highs = result[1]
    cdef double[::1] distances = result[2]
    with nogil:
        for high in range(n):
            for at in range(ends[high], ends[high + 1]):
                low = lows[at] + 1
                highs[starts[low]], distances[starts[low]] = high, held[at]
                starts[low] += 1
    return result, None if unequal[0] < 0 else unequal


cdef void accumulate(Py_ssize_t[::1] counts) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(1, counts.shape[0]):
        counts[at] += counts[at - 1]


cdef inline bint differ(double a, double b, (double, double, double) forgiven) noexcept nogil:
    """By more than a slack and a share of the lesser, and as squares by more than root²."""
    cdef double slack, share, root, gap = fabs(a - b)
    slack, share, root = forgiven
    a, b = fabs(a), fabs(b)
    return gap > slack + share * min(a, b) and sqrt(gap) * sqrt(a + b) > root


include "matching.pxi"
