"""Passes over a tree, each linear and free of recursion.

Nodes are numbered as in SciPy: the n leaves, then the merges in order. A child's number is below
its parent's, so a pass up or down the numbers is a pass up or down the tree.
"""

import numpy as np

from covey._utils.arrays import index_full, index_range, index_zeros


def read_tree(const double[:, ::1] Z):
    """The children and heights of a linkage matrix, and its first flaw as (row, rule) or None."""
    cdef Py_ssize_t n = Z.shape[0] + 1, merge, side
    result = np.empty((n - 1, 2), np.intp), np.empty(n - 1)
    cdef Py_ssize_t[:, ::1] children = result[0]
    cdef double[::1] heights = result[1]
    cdef unsigned char[::1] is_used = np.zeros(2 * n, np.uint8)
    cdef double child
    for merge in range(n - 1):
        heights[merge] = Z[merge, 2]
        if not heights[merge] >= 0:
            return *result, (merge, "has a height that is negative or NaN")
        for side in range(2):
            child = Z[merge, side]
            if not 0 <= child < n + merge or child != <Py_ssize_t>child:
                return *result, (merge, "joins something that is not yet a cluster")
            children[merge, side] = <Py_ssize_t>child
            if is_used[children[merge, side]]:
                return *result, (merge, "joins a cluster a second time")
            is_used[children[merge, side]] = True
    return *result, None


def is_same_tree(
    const double[:, ::1] Z, const Py_ssize_t[:, ::1] children, const double[::1] heights
):
    """Each use of a tree asks this, and NumPy's comparisons take several times as long."""
    cdef Py_ssize_t merge
    if Z.shape[0] != heights.shape[0]:
        return False
    for merge in range(Z.shape[0]):
        if (
            Z[merge, 0] != children[merge, 0]
            or Z[merge, 1] != children[merge, 1]
            or Z[merge, 2] != heights[merge]
        ):
            return False
    return True


def subtree_max(const Py_ssize_t[:, ::1] children, values):
    """For each merge, the greatest of the merges' values in its subtree."""
    result = np.array(values, np.float64)
    cdef double[::1] greatest = result
    cdef Py_ssize_t n = children.shape[0] + 1, merge, side
    with nogil:
        for merge in range(n - 1):
            for side in range(2):
                if children[merge, side] >= n:
                    greatest[merge] = max(greatest[merge], greatest[children[merge, side] - n])
    return result


def flat_labels(const Py_ssize_t[:, ::1] children, const unsigned char[::1] whole):
    """Label the leaves by the largest subtrees that are `whole`, numbered by first row."""
    cdef Py_ssize_t n = children.shape[0] + 1, merge, leaf, count = 0
    result = index_zeros(n)
    cdef Py_ssize_t[::1] labels = result, top = index_range(2 * n - 1)
    cdef Py_ssize_t[::1] number = index_zeros(2 * n - 1)
    with nogil:
        for merge in reversed(range(n - 1)):
            if whole[merge]:
                top[children[merge, 0]] = top[children[merge, 1]] = top[n + merge]
        for leaf in range(n):
            if not number[top[leaf]]:
                count += 1
                number[top[leaf]] = count
            labels[leaf] = number[top[leaf]] - 1
    return result, count


def leaf_counts(const Py_ssize_t[:, ::1] children):
    """By node."""
    cdef Py_ssize_t n = children.shape[0] + 1, merge
    result = index_full(2 * n - 1, fill=1)
    cdef Py_ssize_t[::1] counts = result
    with nogil:
        for merge in range(n - 1):
            counts[n + merge] = counts[children[merge, 0]] + counts[children[merge, 1]]
    return result


def sum_from_root(const Py_ssize_t[:, ::1] children, const Py_ssize_t[:, :] steps):
    """By node, the sum of `steps` (one for each child of each merge) along the path down to it."""
    cdef Py_ssize_t n = children.shape[0] + 1, merge, side
    result = index_zeros(2 * n - 1)
    cdef Py_ssize_t[::1] sums = result
    with nogil:
        for merge in reversed(range(n - 1)):
            for side in range(2):
                sums[children[merge, side]] = sums[n + merge] + steps[merge, side]
    return result


def midpoints(const Py_ssize_t[:, ::1] children, places):
    """By node: a leaf's place, and for a merge the middle of its children's."""
    cdef Py_ssize_t n = children.shape[0] + 1, merge
    result = np.concatenate([places, np.empty(n - 1)])
    cdef double[::1] x = result
    with nogil:
        for merge in range(n - 1):
            x[n + merge] = (x[children[merge, 0]] + x[children[merge, 1]]) / 2
    return result


def shared_merges(shape, const Py_ssize_t[::1] places, const Py_ssize_t[:, ::1] others):
    """For each merge of the shape, whether one of another tree's first merges has the same leaves.

    The other's leaf i is at places[i] along the shape, where a merge's leaves are a run. No two
    first children end at one place, and no two second children start at one (Day, 1985).
    """
    cdef const Py_ssize_t[:, ::1] children = shape.children
    cdef const Py_ssize_t[::1] starts = shape.starts, counts = shape.counts
    cdef Py_ssize_t n = shape.n, merge, node, a, b, side
    result = np.zeros(2 * n - 1, bool)
    cdef unsigned char[::1] is_shared = result
    cdef Py_ssize_t[:, ::1] by_end = index_zeros(n, 2), spans = index_zeros(2 * n - 1, 3)
    with nogil:
        by_end[0, 1] = 2 * n - 2
        for merge in range(n - 1):
            a, b = children[merge, 0], children[merge, 1]
            if a >= n:
                by_end[starts[b] - 1, 0] = a
            if b >= n:
                by_end[starts[b], 1] = b
        for node in range(n):
            spans[node, 0], spans[node, 1], spans[node, 2] = places[node], places[node], 1
        for merge in range(others.shape[0]):
            a, b = others[merge, 0], others[merge, 1]
            spans[n + merge, 0] = max(spans[a, 0], spans[b, 0])  # the last place
            spans[n + merge, 1] = min(spans[a, 1], spans[b, 1])  # the first
            spans[n + merge, 2] = spans[a, 2] + spans[b, 2]
            for side in range(2):
                node = by_end[spans[n + merge, side], side]
                is_shared[node] |= (
                    starts[node] == spans[n + merge, 1]
                    and starts[node] + counts[node] - 1 == spans[n + merge, 0]
                    and counts[node] == spans[n + merge, 2]
                )
    return result[n:]


def merges_among(const Py_ssize_t[:, ::1] children, const double[::1] heights, leaves):
    """The linkage matrix of these leaves alone, which are numbered by their place in the list."""
    cdef Py_ssize_t n = children.shape[0] + 1, k = len(leaves), made = 0, merge, a, b
    numbers, result = index_full(2 * n - 1, fill=-1), np.empty((k - 1, 4))
    numbers[leaves] = index_range(k)
    cdef Py_ssize_t[::1] number = numbers, sizes = index_full(2 * k - 1, fill=1)
    cdef double[:, ::1] Z = result
    for merge in range(n - 1):
        a, b = number[children[merge, 0]], number[children[merge, 1]]
        number[n + merge] = max(a, b)
        if min(a, b) >= 0:
            number[n + merge], sizes[k + made] = k + made, sizes[a] + sizes[b]
            Z[made, 0], Z[made, 1], Z[made, 2], Z[made, 3] = a, b, heights[merge], sizes[k + made]
            made += 1
    return result


include "newick.pxi"
include "cophenetic.pxi"
include "common_heights.pxi"
include "segments.pxi"
include "branches.pxi"
include "condensed.pxi"
