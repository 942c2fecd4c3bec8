"""Scan: a job that shows every pair to a visitor, a stretch of a row at a time, storing none."""

from covey._utils.arrays import aligned_empty

from libc.math cimport INFINITY

from covey._utils.simd cimport chunks_of

cdef enum:
    PADDING = 8  # the widest vector


cdef class Scan(Job):
    """Pairs outside `part` show as inf, as do the cells after a stretch, up to a whole vector.

    Pairs near the diagonal come first, which spares a search many updates on sorted data.
    """

    cdef int prepare(self, PairwiseDistances pairs, Part part, ThreadPool pool) except -1:
        self.pairs, self.part, self.pool = pairs, part, pool
        self.step = min(pairs.rows_in_chunk(), max(pairs.n_rows, 1))
        self.n_chunks = chunks_of(pairs.n_rows, self.step)
        width = chunks_of(min(pairs.column_step, pairs.n_columns), PADDING) * PADDING + PADDING
        self.buffer = aligned_empty(pool.size, self.step, width)
        return 0

    cdef int visit(
        self, Py_ssize_t chunk, Py_ssize_t worker, Py_ssize_t row, Py_ssize_t start,
        const double* values, Py_ssize_t count,
    ) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t block = self.n_chunks - 1 - chunk
        cdef Py_ssize_t rows[BLOCK_ROWS]
        cdef double* parts[BLOCK_ROWS]
        cdef Py_ssize_t count = chunk_rows(block, self.step, self.pairs.n_rows, rows)
        cdef Py_ssize_t n = self.pairs.n_columns, width = self.pairs.column_step
        cdef Py_ssize_t n_steps = chunks_of(n, width), first = block * self.step // width
        cdef Py_ssize_t turn, r, j, start, stop, hidden_from
        cdef bint above = self.part == ABOVE_DIAGONAL
        cdef Py_ssize_t n_turns = n_steps - first if above else n_steps
        for r in range(count):
            parts[r] = &self.buffer[worker, r, 0]
        for turn in range(n_turns):
            start = (first + turn) % n_steps * width
            stop = min(start + width, n)
            if above:
                start = max(start, block * self.step)
                self.pairs.upper_block(rows, count, start, stop, parts)
            else:
                self.pairs.block(rows, count, start, stop, parts)
            for r in reversed(range(count)):
                if self.part != ALL and rows[r] >= start:
                    hidden_from = start if above else rows[r]
                    for j in range(hidden_from, min(rows[r] + 1, stop)):
                        parts[r][j - start] = INFINITY
                for j in range(PADDING):
                    parts[r][stop - start + j] = INFINITY
                self.visit(chunk, worker, rows[r], start, parts[r], stop - start)
            self.pool.poll()
        return 0
