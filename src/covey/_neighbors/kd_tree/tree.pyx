"""A kd-tree (Bentley, 1975) with a tight box around each node. packets.pyx searches it.

A node splits at the middle of its widest side, judged on a sample: that isolates clusters and
outliers better than a median does, and the sample keeps the sides from being very uneven. Building
takes n log n. Boxes come from the points themselves, so a poor split costs time, never correctness.
"""

import numpy as np

from covey._utils.arrays import index_range, index_zeros

from libc.math cimport INFINITY
from libc.stdlib cimport free
from libc.string cimport memcpy

from covey._utils.scratch cimport allocate
from covey._utils.thread_pool cimport counter_add, counter_get, counter_set

cdef enum:
    SAMPLE = 16
    SUBTREE_POINTS = 4096  # about the size of a thread's task
    HALVING_DEPTH = 64  # from here on nodes are halved, which bounds the depth


cdef class KdTree(Job):
    """A copy of the given rows of `source`, each with its row number as its id and its tag."""

    def __init__(self, const double[:, ::1] source, ThreadPool pool, rows=None, leaf_size=None):
        self.source, self.pool, self.dims = source, pool, source.shape[1]
        self.rows = index_range(source.shape[0]) if rows is None else rows.copy()
        n = self.n = self.rows.shape[0]
        self.leaf_size = leaf_size or (24 if self.dims <= 4 else 64)
        max_nodes = 2 * (n // (self.leaf_size // 8)) + 1
        self.nodes = <Node*>allocate(max_nodes, sizeof(Node))
        self.boxes, self.points = np.empty((max_nodes, 2 * self.dims)), np.empty((n, self.dims))
        self.spare = self.leaf_of = np.empty(n, np.intp)
        self.nodes[0] = Node(0, 0, 0, n, 0, MIXED, 0, 0)
        counter_set(&self.allocated, 1)

        # Level by level while the nodes are large, and then a whole subtree at a time.
        self.frontier = index_zeros(1)
        while not self.finishing:
            self.finishing = n >> self.depth < SUBTREE_POINTS or self.depth >= 8
            first = counter_get(&self.allocated)
            with nogil:
                pool.run(self, self.frontier.shape[0])
            self.frontier = np.arange(first, counter_get(&self.allocated), dtype=np.intp)
            self.depth += 1
        self.n_nodes = counter_get(&self.allocated)
        self.source = self.spare = self.frontier = None

        cdef Py_ssize_t node, k, left
        for node in reversed(range(self.n_nodes)):
            left = self.nodes[node].child
            if left:
                for k in range(self.dims):
                    self.boxes[node, k] = min(self.boxes[left, k], self.boxes[left + 1, k])
                for k in range(self.dims, 2 * self.dims):
                    self.boxes[node, k] = max(self.boxes[left, k], self.boxes[left + 1, k])
        self.set_ids(self.order)

    def __dealloc__(self):
        free(self.nodes)

    @property
    def order(self):
        """The source's row at each place."""
        return np.asarray(self.rows)

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t stack[MAX_DEPTH]
        cdef Py_ssize_t depths[MAX_DEPTH]
        cdef Py_ssize_t node, depth, size = 1
        stack[0], depths[0] = self.frontier[chunk], self.depth
        while size:
            size -= 1
            node, depth = stack[size], depths[size]
            if not self._split(node, depth):
                self._fill_leaf(node)
            elif self.finishing:
                stack[size], stack[size + 1] = self.nodes[node].child + 1, self.nodes[node].child
                depths[size] = depths[size + 1] = depth + 1
                size += 2
                if self.nodes[node].stop - self.nodes[node].start > SUBTREE_POINTS:
                    self.pool.poll()
        return 0

    cdef bint _split(self, Py_ssize_t node, Py_ssize_t depth) noexcept nogil:
        """The partition is stable, so equal points stay in the order of their ids."""
        cdef Py_ssize_t start = self.nodes[node].start, size = self.nodes[node].stop - start
        cdef Py_ssize_t dims = self.dims, at, k, row, child, axis = 0, n_left = size // 2
        if size <= self.leaf_size:
            return False
        cdef Py_ssize_t* rows = &self.rows[start]
        cdef Py_ssize_t* right = &self.spare[start]
        cdef const double* source = &self.source[0, 0]
        cdef double* low = &self.boxes[node, 0]
        cdef double* high = low + dims
        empty_box(low, dims)
        for at in range(SAMPLE):
            enclose(low, source + rows[(2 * at + 1) * size // (2 * SAMPLE)] * dims, dims)
        for k in range(dims):
            if high[k] - low[k] > high[axis] - low[axis]:
                axis = k

        cdef double middle = 0.5 * low[axis] + 0.5 * high[axis]
        if low[axis] < high[axis] and depth < HALVING_DEPTH:
            middle = middle if middle < high[axis] else low[axis]
            n_left = 0
            for at in range(size):
                row = rows[at]
                rows[n_left] = right[at - n_left] = row
                n_left += source[row * dims + axis] <= middle
            memcpy(rows + n_left, right, (size - n_left) * sizeof(Py_ssize_t))
            n_left = min(max(n_left, self.leaf_size // 8), size - self.leaf_size // 8)

        child = self.nodes[node].child = counter_add(&self.allocated, 2)
        self.nodes[child] = Node(0, node, start, start + n_left, 0, MIXED, 0, 0)
        self.nodes[child + 1] = Node(0, node, start + n_left, start + size, 0, MIXED, 0, 0)
        return True

    cdef void _fill_leaf(self, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t place, k, dims = self.dims
        empty_box(&self.boxes[node, 0], dims)
        for place in range(self.nodes[node].start, self.nodes[node].stop):
            for k in range(dims):
                self.points[place, k] = self.source[self.rows[place], k]
            enclose(&self.boxes[node, 0], &self.points[place, 0], dims)
            self.leaf_of[place] = node

    def set_ids(self, ids):
        """Name the points by place. Searches answer with ids, and break ties toward the lower."""
        cdef Py_ssize_t at, place
        cdef Node* node
        cdef Node* left
        self.ids = self.tags = ids.astype(np.float64)
        for at in reversed(range(self.n_nodes)):
            node = &self.nodes[at]
            if node.child:
                left = &self.nodes[node.child]
                node.least_id = min(left[0].least_id, left[1].least_id)
            else:
                node.least_id = INFINITY
                for place in range(node.start, node.stop):
                    node.least_id = min(node.least_id, self.ids[place])

    def set_weights(self, lightness, spread):
        """Make the cost of a pair d^2 / (the sum of its lightness) + (the sum of its spread)."""
        cdef Py_ssize_t at, place
        cdef Node* node
        cdef Node* parent
        self.lightness, self.spread, self.has_weights = lightness, spread, True
        for at in range(self.n_nodes):
            self.nodes[at].max_lightness, self.nodes[at].min_spread = 0, INFINITY
        for at in reversed(range(self.n_nodes)):
            node, parent = &self.nodes[at], &self.nodes[self.nodes[at].parent]
            if not node.child:
                for place in range(node.start, node.stop):
                    node.max_lightness = max(node.max_lightness, self.lightness[place])
                    node.min_spread = min(node.min_spread, self.spread[place])
            parent.max_lightness = max(parent.max_lightness, node.max_lightness)
            parent.min_spread = min(parent.min_spread, node.min_spread)

    cdef void summarise_tags(self) noexcept nogil:
        """Call after writing tags. A point never finds one with its own tag."""
        cdef Py_ssize_t at, place
        cdef Node* node
        cdef bint same
        for at in reversed(range(self.n_nodes)):
            node = &self.nodes[at]
            if node.tag != MIXED:  # tags only ever merge
                node.tag = self.tags[node.start]
                continue
            if node.child:
                same = self.nodes[node.child].tag == self.nodes[node.child + 1].tag != MIXED
            else:
                same = True
                for place in range(node.start, node.stop):
                    same &= self.tags[place] == self.tags[node.start]
            node.tag = self.tags[node.start] if same else MIXED

    cdef void move(self, Py_ssize_t place) noexcept nogil:
        """Call after rewriting a point, its id or its weights: its nodes grow to cover it."""
        cdef Py_ssize_t k, at = self.leaf_of[place], dims = self.dims
        cdef const double* point = &self.points[place, 0]
        cdef double* box
        cdef Node* node
        cdef bint covered
        while True:
            node, box = &self.nodes[at], &self.boxes[at, 0]
            covered = (
                (node.least_id <= self.ids[place])
                & (node.max_lightness >= self.lightness[place])
                & (node.min_spread <= self.spread[place])
            )
            for k in range(dims):
                covered &= (box[k] <= point[k]) & (point[k] <= box[dims + k])
            if covered:
                return
            enclose(box, point, dims)
            node.least_id = min(node.least_id, self.ids[place])
            node.max_lightness = max(node.max_lightness, self.lightness[place])
            node.min_spread = min(node.min_spread, self.spread[place])
            if at == 0:
                return
            at = node.parent

    cdef void remove(self, Py_ssize_t place) noexcept nogil:
        self.points[place, 0] = INFINITY


cdef inline void empty_box(double* box, Py_ssize_t dims) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(dims):
        box[k], box[dims + k] = INFINITY, -INFINITY


cdef inline void enclose(double* box, const double* point, Py_ssize_t dims) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(dims):
        box[k], box[dims + k] = min(box[k], point[k]), max(box[dims + k], point[k])


include "search.pxi"
include "components.pxi"
include "dynamic.pxi"
