"""Writing distances out as a condensed or a rectangular matrix, in float64 or float32."""

import numpy as np

from covey._utils.buffers cimport cells_of
from covey._utils.simd cimport chunks_of
from covey._utils.thread_pool cimport Job, ThreadPool

cdef double MIRRORING_COST = 1.5  # of a cell, in the unit of PairwiseDistances.cost


cdef class Fill(Job):
    cdef PairwiseDistances pairs
    cdef char* out
    cdef Py_ssize_t step, stride
    cdef bint condensed, upper, single
    cdef double[:, :, ::1] scratch

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t rows[BLOCK_ROWS]
        cdef Py_ssize_t offsets[BLOCK_ROWS]
        cdef double* parts[BLOCK_ROWS]
        cdef Py_ssize_t count = chunk_rows(chunk, self.step, self.pairs.n_rows, rows)
        cdef Py_ssize_t r, j, first, stop, n = self.pairs.n_columns
        cdef Py_ssize_t start = rows[0] if self.upper else 0
        for r in range(count):
            offsets[r] = condensed_row(n, rows[r]) if self.condensed else rows[r] * self.stride
        while start < n:
            stop = min(n, start - start % self.pairs.column_step + self.pairs.column_step)
            if self.upper and start <= rows[count - 1]:
                stop = min(stop, rows[count - 1] + 1)
            for r in range(count):
                if self.single:
                    parts[r] = &self.scratch[worker, r, 0]
                else:
                    parts[r] = <double*>self.out + (offsets[r] + start)
            if self.upper:
                self.pairs.upper_block(rows, count, start, stop, parts)
            else:
                self.pairs.block(rows, count, start, stop, parts)
            if self.single:
                for r in range(count):
                    first = max(start, rows[r] + 1) if self.upper else start
                    for j in range(first, stop):
                        (<float*>self.out)[offsets[r] + j] = <float>parts[r][j - start]
            start = stop
        return 0


ctypedef fused real:
    float
    double


cdef void mirror_rows(
    real* matrix, Py_ssize_t stride, Py_ssize_t first, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t i, j, block
    for block in range(chunks_of(stop, 8)):
        for i in range(first, stop):
            for j in range(8 * block, min(8 * block + 8, i)):
                matrix[i * stride + j] = matrix[j * stride + i]
    for i in range(first, stop):
        matrix[i * stride + i] = 0


cdef class Mirror(Job):
    cdef Cells square
    cdef Py_ssize_t n

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t first = chunk * BLOCK_ROWS, stop = min(first + BLOCK_ROWS, self.n)
        if self.square.is_single:
            mirror_rows(<float*>self.square.data, self.square.stride, first, stop)
        else:
            mirror_rows(<double*>self.square.data, self.square.stride, first, stop)
        return 0


def fill(PairwiseDistances pairs, out, ThreadPool pool, bint symmetric=False):
    """Fill `out`, whose rows are contiguous: condensed if it is 1-D.

    `symmetric` promises symmetry and a zero diagonal, so that costly pairs are measured once.
    """
    fill_cells(pairs, cells_of(out), pool, symmetric)
    return out


cdef int fill_cells(PairwiseDistances pairs, Cells out, ThreadPool pool, bint symmetric) except -1:
    cdef Fill job = Fill.__new__(Fill)
    job.pairs, job.step = pairs, pairs.rows_in_chunk()
    job.out, job.stride = <char*>out.data, out.stride
    job.condensed, job.single = out.is_flat, out.is_single
    job.upper = job.condensed or (symmetric and pairs.cost > MIRRORING_COST)
    if job.single:
        job.scratch = np.empty((pool.size, job.step, pairs.column_step))
    pool.run_stage("distances", job, chunks_of(pairs.n_rows, job.step))
    if job.upper and not job.condensed:
        mirror_cells(out, pairs.n_rows, pool)
    return 0


def mirror(square, ThreadPool pool):
    """Copy what is above the diagonal to below it, and make the diagonal 0."""
    mirror_cells(cells_of(square), len(square), pool)


cdef int mirror_cells(Cells square, Py_ssize_t n, ThreadPool pool) except -1:
    cdef Mirror job = Mirror.__new__(Mirror)
    job.square, job.n = square, n
    return pool.run_stage("mirroring", job, chunks_of(n, BLOCK_ROWS))
