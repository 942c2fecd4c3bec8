"""The optimal leaf order of Bar-Joseph, Gifford and Jaakkola (2001), in n^3 time and 16 n^2 bytes.

Let L(u, w) be the shortest path through the subtree where leaves u and w meet that starts at u and
ends at w. With m the other end of u's half, and k that of w's,

    L(u, w) = min over k of (min over m of L(u, m) + d(m, k)) + L(k, w),

two min-plus products for each merge. Leaves are named by their place, so that a subtree is a range.
Of equal paths the first found is kept. Built for each instruction set.
"""

import numpy as np

from covey._distance.pairwise import SubsetDistances, fill
from covey._utils.arrays import index_zeros

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY

from covey._distance.pairwise cimport PairwiseDistances
from covey._utils.simd cimport (
    LANES, PANEL, PANEL_ROWS, VECS, chunks_of, v_load, v_min, v_splat, v_store, vec,
)
from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    BAND = 16  # rows in a chunk


cdef struct Span:
    Py_ssize_t start
    Py_ssize_t stop


cdef void min_plus(
    const double* a, const double* b, double* out, Py_ssize_t stride, Py_ssize_t n_rows,
    Span inner, Span columns,
) noexcept nogil:
    """out[r, j] = min over i of a[r, i] + b[i, j]. Reads, but never writes, past the columns."""
    cdef vec least[PANEL_ROWS * VECS]
    cdef double cells[PANEL]
    cdef Py_ssize_t panel, group, first, i, j, r, v
    cdef vec x
    for panel in range(chunks_of(columns.stop - columns.start, PANEL)):
        first = columns.start + panel * PANEL
        for group in range(chunks_of(n_rows, PANEL_ROWS)):
            for v in range(PANEL_ROWS * VECS):
                least[v] = v_splat(INFINITY)
            for i in range(inner.start, inner.stop):
                for r in range(PANEL_ROWS):
                    x = v_splat(a[min(group * PANEL_ROWS + r, n_rows - 1) * stride + i])
                    for v in range(VECS):
                        least[r * VECS + v] = v_min(
                            least[r * VECS + v], x + v_load(b + i * stride + first + v * LANES)
                        )
            for r in range(PANEL_ROWS):
                for v in range(VECS):
                    v_store(cells + v * LANES, least[r * VECS + v])
                if group * PANEL_ROWS + r < n_rows:
                    for j in range(min(PANEL, columns.stop - first)):
                        out[(group * PANEL_ROWS + r) * stride + first + j] = cells[j]


cdef class Paths(Job):
    cdef const Py_ssize_t[:, ::1] children
    cdef const Py_ssize_t[::1] starts, counts
    cdef Py_ssize_t n
    cdef double[:, ::1] distances, lengths
    cdef double[:, :, ::1] halfway
    cdef Span rows, inner  # the u and the m under way
    cdef Py_ssize_t right

    cdef inline Span span(self, Py_ssize_t node) noexcept nogil:
        return Span(self.starts[node], self.starts[node] + self.counts[node])

    cdef inline Span half(self, Py_ssize_t node, int side) noexcept nogil:
        """Both halves of a leaf are the leaf."""
        return self.span(self.children[node - self.n, side] if node >= self.n else node)

    cdef inline Span far_half(self, Py_ssize_t node, Py_ssize_t leaf) noexcept nogil:
        return self.half(node, leaf < self.half(node, 0).stop)

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t first = self.rows.start + chunk * BAND, stride = self.lengths.shape[1], u, w
        cdef Py_ssize_t count = min(BAND, self.rows.stop - first)
        cdef double* lengths = &self.lengths[0, 0]
        cdef double* halfway = &self.halfway[worker, 0, 0]
        cdef Span right = self.span(self.right)
        cdef int side
        cdef double* band = lengths + first * stride
        min_plus(band, &self.distances[0, 0], halfway, stride, count, self.inner, right)
        for side in range(1 + (self.right >= self.n)):
            min_plus(
                halfway, lengths, band, stride, count,
                self.half(self.right, side), self.half(self.right, 1 - side),
            )
        for w in range(right.start, right.stop):
            for u in range(first, first + count):
                lengths[w * stride + u] = lengths[u * stride + w]
        return 0

    cdef int measure(self, ThreadPool pool) except -1 nogil:
        cdef Py_ssize_t merge, left
        cdef int side
        for merge in range(self.n - 1):
            left, self.right = self.children[merge, 0], self.children[merge, 1]
            for side in range(1 + (left >= self.n)):
                self.rows, self.inner = self.half(left, side), self.half(left, 1 - side)
                pool.run(self, chunks_of(self.rows.stop - self.rows.start, BAND))
            pool.report(merge + 1)
        return 0

    cdef Span best_join(self, Span ms, Span ks, Py_ssize_t u, Py_ssize_t w) noexcept nogil:
        """The best (m, k) between the ends u and w, or with u = -1 the best two ends."""
        cdef Span best = Span(ms.start, ks.start)
        cdef double length, least = INFINITY
        cdef Py_ssize_t m, k
        for m in range(ms.start, ms.stop):
            for k in range(ks.start, ks.stop):
                if u < 0:
                    length = self.lengths[m, k]
                else:
                    length = self.lengths[u, m] + self.distances[m, k] + self.lengths[w, k]
                if length < least:
                    least, best = length, Span(m, k)
        return best


def optimal_flips(shape, PairwiseDistances pairs, ThreadPool pool):
    """Which merges should swap their children."""
    cdef Paths paths = Paths()
    cdef Py_ssize_t n = shape.n, merge, left, right, u, w, stride = n + PANEL
    cdef Span join
    result = np.zeros(n - 1, bool)
    if n < 3:
        return result
    distances = np.zeros((n, stride))
    fill(SubsetDistances(pairs, shape.leaves, shape.leaves), distances[:, :n], pool, symmetric=True)
    # Pairs that are infinitely far apart count as very far, so that the rest still matters.
    longest = distances.max(where=distances < np.inf, initial=0)
    np.minimum(distances, min(float(longest) * n + 1, DBL_MAX / n), out=distances)
    paths.n, paths.children = n, shape.children
    paths.starts, paths.counts = shape.starts, shape.counts
    paths.distances, paths.lengths = distances, np.zeros((n, stride))
    paths.halfway = np.empty((pool.size, BAND, stride))
    cdef unsigned char[::1] flips = result
    cdef Py_ssize_t[:, ::1] ends = index_zeros(2 * n - 1, 2)  # by node: its first and last leaf
    pool.stage("ordering", n - 1)
    with nogil:
        paths.measure(pool)
        join = paths.best_join(paths.half(2 * n - 2, 0), paths.half(2 * n - 2, 1), -1, -1)
        ends[2 * n - 2, 0], ends[2 * n - 2, 1] = join.start, join.stop
        for merge in reversed(range(n - 1)):
            u, w = ends[n + merge, 0], ends[n + merge, 1]
            flips[merge] = u > w
            left = paths.children[merge, flips[merge]]
            right = paths.children[merge, 1 - flips[merge]]
            join = paths.best_join(paths.far_half(left, u), paths.far_half(right, w), u, w)
            ends[left, 0], ends[left, 1] = u, join.start
            ends[right, 0], ends[right, 1] = join.stop, w
            pool.poll()
    return result
