"""For each sparse row, the leaf of a forest of sparse centres whose path is nearest.

A row walks its columns' postings, which gives its product with every centre at once. So it costs
those postings and the centres. Of equal sums the lower leaf is nearer.
"""

from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    ROWS_PER_CHUNK = 64


cdef class PathSearch(Job):
    """The centres come a level at a time, so a parent is before its children."""

    cdef const Py_ssize_t[::1] starts, columns, posted, centres, parents
    cdef const double[::1] values, postings, masses
    cdef Py_ssize_t first_leaf
    cdef double[:, :, ::1] scratch
    cdef Py_ssize_t[::1] leaves
    cdef double[::1] squares

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t row, first = chunk * ROWS_PER_CHUNK
        for row in range(first, min(first + ROWS_PER_CHUNK, self.leaves.shape[0])):
            self.place(row, &self.scratch[worker, 0, 0], &self.scratch[worker, 1, 0])
        return 0

    cdef inline void place(self, Py_ssize_t row, double* own, double* sums) noexcept nogil:
        """`own` is each centre's square less the row's mass; `sums` those along its path."""
        cdef Py_ssize_t at, entry, column, n = self.masses.shape[0], best = self.first_leaf
        cdef double value, mass = 0
        for at in range(n):
            own[at] = self.masses[at]
        for entry in range(self.starts[row], self.starts[row + 1]):
            value, column = self.values[entry], self.columns[entry]
            mass += value * value
            if column >= 0:
                for at in range(self.posted[column], self.posted[column + 1]):
                    own[self.centres[at]] -= 2 * value * self.postings[at]
        for at in range(n):
            sums[at] = own[at] + (sums[self.parents[at]] if self.parents[at] >= 0 else 0)
        for at in range(best, n):
            if sums[at] < sums[best]:
                best = at
        self.leaves[row], self.squares[row] = best - self.first_leaf, max(mass + own[best], 0)


def nearest_paths(postings, masses, parents, Py_ssize_t n_leaves, rows, columns, ThreadPool pool):
    """Each row's leaf, and its squared distance to that. `postings` has a row for each column of
    the centres, and `columns` says which of those each entry of the rows is in, or -1."""
    cdef PathSearch job = PathSearch()
    result = index_zeros(len(rows)), np.empty(len(rows))
    job.posted, job.centres, job.postings = postings.starts, postings.columns, postings.values
    job.masses, job.parents, job.first_leaf = masses, parents, len(masses) - n_leaves
    job.starts, job.columns, job.values = rows.starts, columns, rows.values
    job.scratch = np.empty((pool.size, 2, len(masses) + 8))
    job.leaves, job.squares = result
    pool.run_stage("neighbors", job, chunks_of(len(rows), ROWS_PER_CHUNK))
    return result
