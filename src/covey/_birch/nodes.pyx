"""The storage of a CF-tree, and its form as plain arrays. growth.pyx changes its shape.

Every leaf is `height` levels below the root, and each slot of an inner node sums its child. As
plain arrays the nodes are listed level by level, so that they need no links: the children of one
level's slots are the next level's nodes, in order.
"""

import numpy as np

from covey._birch.features import Features
from covey._birch.settings import DISTANCES
from covey._utils.arrays import aligned_empty, index_full, index_range, index_zeros

from libc.string cimport memcpy

from covey._birch.slots cimport (
    EXTRA_ROWS, LINK, LONG_DIMS, SQUARES, WEIGHT, Summary, link_of, requantize, slot_cells,
    summary_of, vacate,
)
from covey._utils.simd cimport chunks_of


cdef class Nodes:
    def __init__(self, settings, Py_ssize_t dims, double threshold):
        self.settings, self.dims, self.origin = settings, dims, np.zeros(dims)
        self.kind = DISTANCES.index(settings.distance)
        self.by_diameter = settings.absorb == "diameter"
        self.branching, self.leaf_capacity = settings.branching, settings.leaf_capacity
        self.max_entries, self.max_memory = settings.max_entries, settings.max_memory
        self.max_entry_weight = settings.max_entry_weight
        # A node holds one slot too many just before it splits.
        self.width, self.is_long = max(self.branching, self.leaf_capacity) + 1, dims >= LONG_DIMS
        if not self.is_long:
            self.width = chunks_of(self.width, 8) * 8
        self.set_threshold(threshold)
        self.costs = aligned_empty(2, 4 * self.width)
        self.outliers = Features.none(dims)
        self.cells = np.empty((0, slot_cells(dims, self.is_long) * self.width))
        self.deviations = np.empty((0, dims))
        self.counts = self.spare = index_zeros(0)
        self._enlarge(4, 64)
        self.root = self.new_node()

    def set_threshold(self, double threshold):
        self.threshold, self.threshold_squared = threshold, min(threshold * threshold, 1.7e308)

    @property
    def outliers(self):
        return self._outliers

    @outliers.setter
    def outliers(self, features):
        self._outliers, self.n_outliers = features, len(features)

    @property
    def nbytes(self):
        return self.bytes_with(0, 0)

    cdef double bytes_with(self, Py_ssize_t more_nodes, Py_ssize_t more_entries) noexcept nogil:
        return 8.0 * (
            (self.n_nodes - self.n_spare + more_nodes) * (self.cells.shape[1] + 2)
            + (self.n_entries + more_entries) * self.dims
            + self.n_outliers * (2 * self.dims + 1)
        )

    cdef int _enlarge(self, Py_ssize_t n_nodes, Py_ssize_t n_entries) except -1 with gil:
        n_nodes = max(n_nodes, self.cells.shape[0])
        cells = aligned_empty(n_nodes, self.cells.shape[1])
        deviations = np.empty((max(n_entries, self.deviations.shape[0]), self.dims))
        counts, spare = index_zeros(n_nodes), index_zeros(n_nodes)
        paths = index_zeros(2, 2 * n_nodes)
        for new, old in ((cells, self.cells), (counts, self.counts), (spare, self.spare)):
            new[:self.n_nodes] = np.asarray(old)[:self.n_nodes]
        deviations[:self.n_entries] = np.asarray(self.deviations)[:self.n_entries]
        self.cells, self.deviations = cells, deviations
        self.counts, self.spare, self.paths = counts, spare, paths
        return 0

    cdef Py_ssize_t new_node(self) noexcept nogil:
        cdef Py_ssize_t node = self.n_nodes
        if self.n_spare:
            self.n_spare -= 1
            node = self.spare[self.n_spare]
        else:
            self.n_nodes += 1
        self.counts[node] = 0
        vacate(slots_of(self, node), 0)
        return node

    def _table(self):
        """By node and lane, the slot's mean and what follows it."""
        cells, count = np.asarray(self.cells), self.dims + EXTRA_ROWS
        if self.is_long:
            return cells.reshape(len(cells), self.width, -1)[:, :, :count]
        return cells.reshape(-1, count, self.width).swapaxes(1, 2)

    def _levels(self):
        """For each level from the root down, its nodes, and the places of their slots."""
        nodes, levels = index_full(1, fill=self.root), []
        for _level in range(self.height + 1):
            sizes = np.take(self.counts, nodes)
            owners, lanes = np.nonzero(index_range(self.width) < sizes[:, None])
            levels.append((nodes, (nodes[owners], lanes)))
            nodes = self._links(nodes[owners], lanes)
        return levels

    def _links(self, nodes, lanes):
        return self._table()[nodes, lanes, self.dims + LINK].astype(np.intp)

    def _features(self, const Py_ssize_t[:] nodes, const Py_ssize_t[:] lanes, Py_ssize_t spare=0):
        cdef Py_ssize_t at, k, count = nodes.shape[0] + spare
        shape = count, self.dims
        result = Features(np.empty(count), np.empty(shape), np.empty(shape))
        cdef double[::1] weights = result.weights
        cdef double[:, ::1] means = result.centroids, deviations = result.deviations
        cdef Summary entry
        cdef const double* own
        for at in range(nodes.shape[0]):
            entry = summary_of(slots_of(self, nodes[at]), lanes[at])
            own = &self.deviations[link_of(slots_of(self, nodes[at]), lanes[at]), 0]
            weights[at] = entry.weight
            memcpy(&deviations[at, 0], own, self.dims * sizeof(double))
            for k in range(self.dims):
                means[at, k] = entry.mean[k * entry.stride]
        return result

    def entries(self, *others):
        """The leaves' features, from left to right, and then any others."""
        more = Features.joined(Features.none(self.dims), *others)
        features = self._features(*self._levels()[self.height][1], len(more))
        features.weights[self.n_entries:] = more.weights
        features.centroids[self.n_entries:] = more.centroids
        features.deviations[self.n_entries:] = more.deviations
        return features

    def entries_by_age(self):
        """The same, oldest first."""
        nodes, lanes = self._levels()[self.height][1]
        order = np.argsort(self._links(nodes, lanes))
        return self._features(nodes[order], lanes[order])

    def to_arrays(self):
        nodes, places = zip(*self._levels())
        table = np.concatenate([self._table()[level] for level in places])
        numbers = self._links(*places[self.height])
        return {
            "node_sizes": np.take(self.counts, np.concatenate(nodes)).astype(np.int64),
            "weights": table[:, self.dims + WEIGHT].copy(),
            "means": table[:, :self.dims].copy(),
            "squares": table[:, self.dims + SQUARES].copy(),
            "deviations": np.take(self.deviations, numbers, axis=0),
            "entry_numbers": numbers.astype(np.int64),
        }

    def restore(self, Py_ssize_t height, node_sizes, weights, means, squares, deviations, numbers):
        """Fill an empty tree from arrays that storage.py has checked."""
        cdef Py_ssize_t _node, n_nodes = len(node_sizes), n_entries = len(deviations)
        self._enlarge(n_nodes + height + 2, n_entries + 1)
        for _node in range(1, n_nodes):
            self.new_node()
        self.height, self.n_entries = height, n_entries
        np.asarray(self.counts)[:n_nodes] = node_sizes
        np.asarray(self.deviations)[numbers] = deviations
        links = np.concatenate([np.arange(1, n_nodes), numbers])
        owners, lanes = np.nonzero(index_range(self.width) < node_sizes[:, None])
        self._table()[owners, lanes] = np.column_stack([means, weights, squares, links])
        self.origin = means[0].copy() if len(means) else self.origin
        if self.is_long:
            for node, lane in zip(owners.tolist(), lanes.tolist()):
                requantize(slots_of(self, node), lane)
