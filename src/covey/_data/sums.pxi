"""The running sums of groups of rows, from which their means and squared deviations follow.

A group's sums are dims + 2 numbers: by column its rows' deviations from the first of them, then
their squares, and their weight. Each group adds its rows in order, so neither the threads nor the
ends of the blocks change a bit.
"""

from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    MIN_SHARED_DIMS = 48  # threads that take turns at shorter rows are no quicker than one
    CELLS_PER_POLL = 1 << 22


cdef class Summing(Job):
    """A chunk takes the groups with its remainder."""

    cdef ThreadPool pool
    cdef Vectors rows
    cdef const Py_ssize_t[::1] labels
    cdef const double* weights
    cdef double[:, ::1] firsts, sums, scratch
    cdef Py_ssize_t n_chunks

    cdef inline Py_ssize_t own_from(self, Py_ssize_t i, Py_ssize_t chunk) noexcept nogil:
        while i < self.rows.n and (
            self.labels[i] < 0 or (self.n_chunks > 1 and self.labels[i] % self.n_chunks != chunk)
        ):
            i += 1
        return i

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t i, k, cells = 0, dims = self.rows.dims, following = self.own_from(0, chunk)
        cdef const double* row
        cdef double* first
        cdef double* sums
        cdef double weight
        while following < self.rows.n:
            i, following = following, self.own_from(following + 1, chunk)
            if dims >= MIN_SHARED_DIMS and following < self.rows.n:
                self.rows.foresee(following)
            row = self.rows.read(i, &self.scratch[worker, 0])
            first, sums = &self.firsts[self.labels[i], 0], &self.sums[self.labels[i], 0]
            if not sums[dims + 1]:
                memcpy(first, row, dims * sizeof(double))
            weight = self.weights[i] if self.weights else 1
            sums[dims] += weight * square_between(row, first, dims)
            sums[dims + 1] += weight
            for k in range(dims):
                sums[k] += weight * (row[k] - first[k])
            cells += dims
            if cells > CELLS_PER_POLL:
                cells = self.pool.poll()
        return 0


def add_to_sums(firsts, sums, rows, labels, const double[::1] weights, ThreadPool pool):
    """Label -1 is left out."""
    cdef Summing job = Summing()
    job.pool, job.rows, job.labels = pool, as_vectors(rows), labels
    job.weights = &weights[0] if weights is not None and len(rows) else NULL
    is_shared = job.rows.dims >= MIN_SHARED_DIMS and len(rows) * job.rows.dims > 1 << 16
    job.firsts, job.sums, job.n_chunks = firsts, sums, pool.size if is_shared else 1
    job.scratch = np.empty((pool.size, job.rows.dims + 8))
    with nogil:
        pool.run(job, job.n_chunks)


def moments_from_sums(const double[:, ::1] firsts, const double[:, ::1] sums):
    """The groups' weights, means and squared deviations from those."""
    cdef Py_ssize_t at, k, count = firsts.shape[0], dims = firsts.shape[1]
    result = np.empty(count), np.empty((count, dims)), np.empty(count)
    cdef double[::1] weights = result[0], squares = result[2]
    cdef double[:, ::1] means = result[1]
    cdef double shift, square
    for at in range(count):
        weights[at], square = sums[at, dims + 1], 0
        for k in range(dims):
            shift = sums[at, k] / weights[at] if weights[at] else 0
            means[at, k], square = firsts[at, k] + shift, square + shift * shift
        squares[at] = max(sums[at, dims] - weights[at] * square, 0.0)
    return result
