"""Inserting into a CF-tree (Zhang, Ramakrishnan and Livny, 1996). Built for each instruction set.

An item descends to the closest slot of each node, the first among those equal to 12 digits. The
closest entry with room for its weight absorbs it if the union stays within the threshold; else it
becomes an entry (growth.pyx). An insertion is never left half done, and costs the height times the
branching times the dimension.
"""

import numpy as np

from covey._utils.arrays import aligned_empty

from libc.math cimport INFINITY
from libc.stdint cimport int16_t

from covey._birch.descent cimport Form, absorb, add_along, foresee_leaf, route
from covey._birch.nodes cimport Turn, make_room, path_of
from covey._birch.quantized cimport QuantizedMean, quantize, padded_length
from covey._birch.slots cimport D0, Summary
from covey._utils.simd cimport chunks_of, prefetch, prefetch_bytes
from covey._utils.thread_pool cimport ThreadPool

cimport cython


cdef enum Outcome:
    PLACED
    REFUSED

cdef enum Mode:
    WITHIN_BUDGET
    FREELY
    ABSORB_ONLY


cdef inline int place(
    Tree tree, Form form, Summary item, const double* deviations, Mode mode
) except -1 nogil:
    make_room(tree)
    cdef Turn* path = path_of(tree, 0)
    route(tree, form, item, path)
    cdef bint is_absorbed = absorb(tree, form, path[tree.height].node, item, deviations)
    if not is_absorbed and mode != FREELY:
        if mode == ABSORB_ONLY or not tree.has_room(tree.nodes_wanted(path)):
            return REFUSED
    add_along(tree, form, item, path)
    if not is_absorbed:
        tree.add_entry(item, deviations, path)
    return PLACED


cdef inline Py_ssize_t place_rows(
    Tree tree, Form form, const double* rows, const double* weights, Py_ssize_t count
) except -1 nogil:
    """Place rows until the budget refuses one, and return how many that were.

    Each level of a descent waits for the one above. So while no row can be refused, the next is
    routed before this one's leaf is searched. That gives the same tree, as absorbing a row moves
    nothing that a route reads.
    """
    cdef const double* zeros = &tree.zeros[0]
    cdef Turn* path = NULL
    cdef Turn* next_path = NULL
    cdef Py_ssize_t line, row
    cdef Summary item, following = row_summary(tree, form, rows, weights, 0)
    cdef bint is_routed = False
    for row in range(count):
        item, following = following, row_summary(tree, form, rows, weights, min(row + 1, count - 1))
        for line in range(chunks_of(form.dims, 8)):
            prefetch(item.mean + 4 * form.dims + 64 + 8 * line)
        if not is_routed and tree.has_room(tree.height + 2):
            make_room(tree)
            path, next_path, is_routed = path_of(tree, 0), path_of(tree, 1), True
            route(tree, form, item, path)
        if is_routed:
            add_along(tree, form, item, path)
            route(tree, form, following, next_path)
            foresee_leaf(tree, form, next_path[tree.height].node)
            is_routed = absorb(tree, form, path[tree.height].node, item, zeros)
            if not is_routed:
                tree.add_entry(item, zeros, path)
            path, next_path = next_path, path
        elif tree.insert(item, zeros, WITHIN_BUDGET) == REFUSED:
            return row
        tree.n_seen += 1
        tree.total_weight += item.weight
    return count


cdef inline Summary row_summary(
    Tree tree, Form form, const double* rows, const double* weights, Py_ssize_t row
) noexcept nogil:
    """Its quantized mean lasts until the row after next."""
    cdef QuantizedMean quantized = QuantizedMean(
        &tree.quantized_means[row & 1, 0], <int16_t*>&tree.quantized_means[row & 1, 8]
    )
    if form.is_long:
        quantize(rows + row * form.dims, &tree.origin[0], form.dims, quantized)
    return Summary(rows + row * form.dims, 1, weights[row] if weights else 1, 0, quantized)


@cython.final
cdef class Tree(Growing):
    cdef double[::1] zeros
    cdef double[:, ::1] quantized_means

    def __init__(self, settings, Py_ssize_t dims, double threshold):
        Growing.__init__(self, settings, dims, threshold)
        self.zeros = np.zeros(dims)
        self.quantized_means = aligned_empty(2, 8 + padded_length(dims) // 4)

    cdef inline Form form(self, int kind, bint is_long) noexcept nogil:
        return Form(kind, self.dims, self.width, is_long)

    cdef int insert(self, Summary item, const double* deviations, Mode mode) except -1 nogil:
        if self.is_long:
            return place(self, self.form(self.kind, True), item, deviations, mode)
        if self.kind != D0:
            return place(self, self.form(self.kind, False), item, deviations, mode)
        return place(self, self.form(D0, False), item, deviations, mode)

    cdef Py_ssize_t insert_run(
        self, const double* rows, const double* weights, Py_ssize_t count
    ) except -1 nogil:
        if self.is_long:
            return place_rows(self, self.form(self.kind, True), rows, weights, count)
        if self.kind != D0:
            return place_rows(self, self.form(self.kind, False), rows, weights, count)
        if self.dims == 2:
            return place_rows(self, Form(D0, 2, self.width, False), rows, weights, count)
        return place_rows(self, self.form(D0, False), rows, weights, count)

    cdef choose_origin(self, const double[:, ::1] rows):
        if self.is_long and rows.shape[0] and not self.n_entries:
            self.origin = np.array(rows[0])

    def insert_rows(
        self, const double[:, ::1] rows, const double[::1] weights, Py_ssize_t row, ThreadPool pool
    ):
        """Insert from this row on. Returns the first row that the budget has no room for."""
        cdef Py_ssize_t count = 0, placed = 0
        cdef bint is_weighted = weights is not None
        self.choose_origin(rows[row:])
        with nogil:
            while placed == count and row < rows.shape[0]:
                count = min(1 + 4096 // self.dims, rows.shape[0] - row)
                placed = self.insert_run(
                    &rows[row, 0], &weights[row] if is_weighted else NULL, count
                )
                row += placed
                pool.report(pool.done + placed)
        return row

    def insert_features(self, features, bint absorb_only, ThreadPool pool):
        """Insert whatever the budget. Returns which features found no place."""
        cdef const double[::1] weights = features.weights, squares = features.deviations.sum(axis=1)
        cdef const double[:, ::1] means = features.centroids, deviations = features.deviations
        result = np.zeros(len(features), bool)
        cdef unsigned char[::1] refused = result
        cdef Py_ssize_t at, most = self.n_entries + len(features)
        cdef Mode mode = ABSORB_ONLY if absorb_only else FREELY
        cdef Summary item
        self.choose_origin(means)
        if not absorb_only:  # at once, as growing by steps copies the nodes again and again
            self._enlarge(2 * most // self.leaf_capacity, most)
        with nogil:
            for at in range(weights.shape[0]):
                prefetch_bytes(&means[min(at + 1, weights.shape[0] - 1), 0], 8 * self.dims)
                prefetch_bytes(&deviations[at, 0], 8 * self.dims)
                item = row_summary(self, self.form(D0, self.is_long), &means[0, 0], &weights[0], at)
                item.squares = squares[at]
                refused[at] = self.insert(item, &deviations[at, 0], mode) == REFUSED
                if at % 64 == 0:
                    pool.poll()
        return result

    cdef inline bint has_room(self, Py_ssize_t more_nodes) noexcept nogil:
        """In the budget, for one more entry."""
        return self.n_entries + self.n_outliers < self.max_entries and (
            self.max_memory == INFINITY or self.bytes_with(more_nodes, 1) <= self.max_memory
        )
