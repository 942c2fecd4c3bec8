"""What each row would lose with another exemplar, as PairwiseDistances."""

from covey._distance.pairwise cimport PairwiseDistances


cdef class ClippedDistances(PairwiseDistances):
    """clip(weights[i] * d(i, k), low[i], high[i]) - offset[i], and 0 on the diagonal."""

    cdef PairwiseDistances pairs
    cdef const double[::1] weights, low, high, offset

    def __init__(self, PairwiseDistances pairs, weights, low, high, offset):
        self.describe(pairs.n_rows, pairs.n_columns, pairs.magnitude, pairs.cost)
        self.pairs, self.weights = pairs, weights
        self.low, self.high, self.offset = low, high, offset

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef Py_ssize_t r, i, j
        cdef double weight, low, high, offset
        cdef double* row
        self.pairs.block(rows, count, start, stop, out)
        for r in range(count):
            i, row = rows[r], out[r]
            weight, low, high, offset = self.weights[i], self.low[i], self.high[i], self.offset[i]
            for j in range(stop - start):
                row[j] = min(max(weight * row[j], low), high) - offset
            if start <= i < stop:
                row[i - start] = 0
        return 0
