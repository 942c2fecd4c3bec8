"""Distances between groups of points: the least, greatest or mean distance of their members.

A group's rows are reduced to one with vector operations, and only that row is scattered to the
columns' groups. No matrix of the points is stored. Built for each instruction set.
"""

from covey._core.arrays import group_rows

from libc.stdlib cimport free

from covey._core.scratch cimport allocate
from covey._core.simd cimport chunks_of
from covey._core.team cimport Job, Team
from covey._pairs.pairs cimport Pairs, chunk_rows
from covey._pairs.reduction cimport GREATEST, LEAST, MEAN, neutral, reduced

cdef enum:
    GROUPS = 16  # in one block
    BATCH = 32  # member rows measured together; at least GROUPS
    SIDE = 32  # of the squares that are folded over the diagonal


cdef inline void fold(
    int reduction, double* total, const double* values, double share, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(count):
        total[j] = reduced(reduction, total[j], values[j], share)


cdef class GroupPairs(Pairs):
    """Blocks span all the columns. Points in no group are left out."""

    cdef Pairs pairs
    cdef Team team
    cdef int reduction
    cdef bint above_diagonal
    cdef const Py_ssize_t[::1] members, starts, column_labels
    cdef const double[::1] row_shares, column_shares

    def __init__(self, Pairs pairs, rows, columns, int reduction, Team team):
        self.pairs, self.team, self.reduction = pairs, team, reduction
        self.members, self.starts = group_rows(rows.labels, rows.n_groups)
        self.row_shares = rows.shares
        self.column_labels, self.column_shares = columns.labels, columns.shares
        self.describe(rows.n_groups, columns.n_groups, pairs.magnitude, 1)
        self.row_step, self.column_step = GROUPS, columns.n_groups

    cdef Py_ssize_t rows_in_chunk(self) noexcept nogil:
        return max(1, min(GROUPS, self.n_rows // GROUPS))

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef Py_ssize_t g, j, step, width = self.pairs.column_step, n = self.pairs.n_columns
        cdef double* scratch = <double*>allocate((GROUPS + BATCH) * (width + 8), sizeof(double))
        for g in range(count):
            for j in range(self.n_columns):
                out[g][j] = neutral(self.reduction)
        try:
            for step in range(chunks_of(n, width)):
                start, stop = step * width, min(n, (step + 1) * width)
                if self.reduction == LEAST:
                    reduce_columns(self, LEAST, rows, count, start, stop, scratch, out)
                elif self.reduction == GREATEST:
                    reduce_columns(self, GREATEST, rows, count, start, stop, scratch, out)
                else:
                    reduce_columns(self, MEAN, rows, count, start, stop, scratch, out)
                self.team.poll()
        finally:
            free(scratch)
        return 0


cdef inline int reduce_columns(
    GroupPairs self, int reduction, const Py_ssize_t* groups, Py_ssize_t count, Py_ssize_t start,
    Py_ssize_t stop, double* scratch, double** out,
) except -1 nogil:
    cdef Py_ssize_t stride = self.pairs.column_step + 8, width = stop - start
    cdef Py_ssize_t rows[BATCH]
    cdef double* totals[BATCH]
    cdef double* parts[BATCH]
    cdef bint touched[GROUPS]
    cdef Py_ssize_t g, at, r, j, row, skip, label, queued = 0
    cdef const Py_ssize_t* labels = &self.column_labels[start]
    cdef const double* shares = &self.column_shares[start]
    cdef double* total
    cdef double share
    for r in range(BATCH):
        parts[r] = scratch + (GROUPS + r) * stride

    for g in range(count):
        total, touched[g] = scratch + g * stride, False
        for at in range(self.starts[groups[g]], self.starts[groups[g] + 1]):
            row = self.members[at]
            skip = row + 1 - start if self.above_diagonal else 0
            if skip >= width:
                break
            if not touched[g]:
                touched[g] = True
                for j in range(width):
                    total[j] = neutral(reduction)
            if skip > 0:
                self.pairs.block(&row, 1, row + 1, stop, parts)
                fold(reduction, total + skip, parts[0], self.row_shares[row], width - skip)
                continue
            rows[queued], totals[queued] = row, total
            queued += 1
            if queued == BATCH:
                self.pairs.block(rows, queued, start, stop, parts)
                for r in range(queued):
                    fold(reduction, totals[r], parts[r], self.row_shares[rows[r]], width)
                queued = 0
                if at - self.starts[groups[g]] > BATCH:
                    self.team.poll()
    if queued:
        self.pairs.block(rows, queued, start, stop, parts)
    for r in range(queued):
        fold(reduction, totals[r], parts[r], self.row_shares[rows[r]], width)

    # Groups innermost: neighbouring columns often share a label, and would wait for each other.
    queued = 0
    for g in range(count):
        totals[queued], parts[queued] = scratch + g * stride, out[g]
        queued += touched[g]
    for j in range(width):
        label, share = labels[j], shares[j]
        if label >= 0:
            for g in range(queued):
                parts[g][label] = reduced(reduction, parts[g][label], totals[g][j], share)
    return 0


cdef class Contraction(Job):
    """First each group takes the pairs whose lower row it holds; then the halves are combined."""

    cdef GroupPairs groups
    cdef double[:, :] matrix
    cdef bint combining

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t rows[GROUPS]
        cdef double* parts[GROUPS]
        cdef Py_ssize_t count, i, j, square, n = self.groups.n_rows
        cdef double value
        if not self.combining:
            count = chunk_rows(chunk, self.groups.rows_in_chunk(), n, rows)
            for i in range(count):
                parts[i] = &self.matrix[rows[i], 0]
            return self.groups.block(rows, count, 0, n, parts)
        for i in range(chunk * SIDE, min((chunk + 1) * SIDE, n)):
            self.matrix[i, i] = 0
        for square in range(chunk + 1):
            for i in range(chunk * SIDE, min((chunk + 1) * SIDE, n)):
                for j in range(square * SIDE, min((square + 1) * SIDE, i)):
                    value = reduced(self.groups.reduction, self.matrix[i, j], self.matrix[j, i], 1)
                    self.matrix[i, j] = self.matrix[j, i] = value
        return 0


def contract(Pairs pairs, grouping, int reduction, double[:, :] matrix, Team team):
    """Fill in the distances between groups, reading each symmetric pair once."""
    cdef Contraction job = Contraction()
    job.groups, job.matrix = GroupPairs(pairs, grouping, grouping, reduction, team), matrix
    job.groups.above_diagonal = True
    team.run_stage("distances", job, chunks_of(grouping.n_groups, job.groups.rows_in_chunk()))
    job.combining = True
    team.run_stage("mirroring", job, chunks_of(grouping.n_groups, SIDE))
