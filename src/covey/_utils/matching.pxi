"""The heaviest matching of a sparse bipartite graph, by shortest augmenting paths.

Each row in turn searches for a free column by Dijkstra's algorithm, on costs that potentials keep
from being negative (Jonker and Volgenant, 1987). A row may also stay single, as if it had a column
of its own at the weight 0. A search ends at the first way out, so it seldom leaves its
neighborhood, and the whole takes nearly linear time if the rows come in a random order.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from covey._utils.nearest_list cimport is_nearer, sift_in


cdef class Matcher:
    cdef const Py_ssize_t[::1] starts, columns
    cdef const double[::1] weights
    # A pair's slack is the two potentials less its weight: never negative, and 0 if it is matched.
    cdef double[::1] of_rows, of_columns
    cdef Py_ssize_t[::1] column_of, row_of
    # For a search. By column: its distance, and the row before it; and those that were reached.
    cdef double[::1] distances
    cdef Py_ssize_t[::1] before, reached, queued
    # A heap of the negated (distance, turn), so that equal distances go breadth first.
    cdef double[::1] keys
    cdef Py_ssize_t[::1] turns
    cdef Py_ssize_t n_reached, n_queued, n_turns
    # The nearest way out: that row takes that free column, or with -1 stays single.
    cdef double way_out
    cdef Py_ssize_t last_row, last_column

    cdef void queue(self, Py_ssize_t column, double distance) noexcept:
        cdef Py_ssize_t at = self.n_queued, turn = -self.n_turns
        cdef Py_ssize_t above = (at - 1) // 2
        while at and is_nearer(self.keys[above], self.turns[above], -distance, turn):
            self.keys[at], self.turns[at] = self.keys[above], self.turns[above]
            at, above = above, (above - 1) // 2
        self.keys[at], self.turns[at], self.queued[-turn] = -distance, turn, column
        self.n_queued, self.n_turns = self.n_queued + 1, self.n_turns + 1

    cdef void leave(self, Py_ssize_t row, double so_far) noexcept:
        cdef Py_ssize_t at, column
        cdef double distance = so_far + max(self.of_rows[row], 0)
        if distance < self.way_out:
            self.way_out, self.last_row, self.last_column = distance, row, -1
        for at in range(self.starts[row], self.starts[row + 1]):
            column = self.columns[at]
            distance = self.of_rows[row] + self.of_columns[column] - self.weights[at]
            distance = so_far + max(distance, 0)
            if distance >= min(self.way_out, self.distances[column]):
                continue
            if self.row_of[column] < 0:
                self.way_out, self.last_row, self.last_column = distance, row, column
                continue
            if self.distances[column] == INFINITY:
                self.reached[self.n_reached] = column
                self.n_reached += 1
            self.distances[column], self.before[column] = distance, row
            self.queue(column, distance)

    cdef void add(self, Py_ssize_t first) noexcept:
        cdef Py_ssize_t at, row, column, freed
        cdef double distance
        for at in range(self.starts[first], self.starts[first + 1]):
            self.of_rows[first] = max(self.of_rows[first], self.weights[at])
        self.way_out, self.n_reached, self.n_queued, self.n_turns = INFINITY, 0, 0, 0
        self.leave(first, 0)
        while self.n_queued and -self.keys[0] < self.way_out:
            distance, column = -self.keys[0], self.queued[-self.turns[0]]
            self.n_queued = at = self.n_queued - 1
            sift_in(&self.keys[0], &self.turns[0], at, self.keys[at], self.turns[at])
            if distance == self.distances[column]:
                self.leave(self.row_of[column], distance)
        self.of_rows[first] -= self.way_out
        for at in range(self.n_reached):
            column = self.reached[at]
            distance = max(self.way_out - self.distances[column], 0)
            self.of_columns[column] += distance
            self.of_rows[self.row_of[column]] -= distance
            self.distances[column] = INFINITY
        row, column = self.last_row, self.last_column
        while True:
            freed, self.column_of[row] = self.column_of[row], column
            if column >= 0:
                self.row_of[column] = row
            if row == first:
                break
            row, column = self.before[freed], freed


def heaviest_matching(starts, columns, weights, Py_ssize_t n_columns):
    """Each row's column, or -1. The edges are in CSR form, and their weights are positive."""
    cdef Matcher matcher = Matcher()
    cdef Py_ssize_t turn, n = len(starts) - 1
    cdef const Py_ssize_t[::1] order = np.random.default_rng(0).permutation(index_range(n))
    matcher.starts, matcher.columns, matcher.weights = starts, columns, weights
    matcher.of_rows, matcher.of_columns = np.zeros(n), np.zeros(n_columns)
    matcher.column_of = result = index_full(n, fill=-1)
    matcher.row_of, matcher.distances = index_full(n_columns, fill=-1), np.full(n_columns, np.inf)
    matcher.before, matcher.reached = index_zeros(2, n_columns)
    matcher.queued, matcher.turns = index_zeros(2, len(columns))
    matcher.keys = np.empty(len(columns))
    for turn in range(n):
        PyErr_CheckSignals()
        matcher.add(order[turn])
    return result
