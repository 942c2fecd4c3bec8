"""Distances between groups of points: the least, greatest or mean distance of their members.

A group's rows are reduced to one with vector operations, and only that row is scattered to the
columns' groups. No matrix of the points is stored. Built for each instruction set.
"""

from covey._utils.arrays import group_rows

from libc.stdlib cimport free

from covey._distance.pairwise cimport BLOCK_ROWS, PairwiseDistances, chunk_rows
from covey._distance.reduction cimport GREATEST, LEAST, MEAN, neutral, reduced
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport chunks_of
from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    # The groups in a block, and the member rows measured together; or BLOCK_ROWS of each, where
    # that spares packing the columns.
    GROUPS = 16
    BATCH = 32
    GATHERED = 256  # columns' members that are measured together
    SIDE = 32  # of the squares that are folded over the diagonal


cdef inline void fold(
    int reduction, double* total, const double* values, double share, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(count):
        total[j] = reduced(reduction, total[j], values[j], share)


cdef class GroupDistances(PairwiseDistances):
    """Points in no group are left out.

    Blocks span all the columns, unless those are the rows again, and sorted by group.
    """

    cdef PairwiseDistances pairs
    cdef ThreadPool pool
    cdef int reduction
    cdef Py_ssize_t batch
    cdef bint above_diagonal
    cdef const Py_ssize_t[::1] members, starts, column_labels
    cdef const double[::1] row_shares, column_shares

    def __init__(self, PairwiseDistances pairs, rows, columns, int reduction, ThreadPool pool):
        self.pairs, self.pool, self.reduction = pairs, pool, reduction
        self.members, self.starts = group_rows(rows.labels, rows.n_groups)
        self.row_shares = rows.shares
        self.column_labels, self.column_shares = columns.labels, columns.shares
        self.describe(rows.n_groups, columns.n_groups, pairs.magnitude, 1)
        self.row_step, self.column_step, self.batch = GROUPS, columns.n_groups, BATCH
        if pairs.packs_columns:
            self.row_step = self.batch = BLOCK_ROWS

    cdef Py_ssize_t rows_in_chunk(self) noexcept nogil:
        return max(1, min(self.row_step, self.n_rows // GROUPS))

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef Py_ssize_t g, j, width = self.pairs.column_step, first = 0, end = self.pairs.n_columns
        cdef double* by_label[BLOCK_ROWS]
        if stop - start < self.n_columns:
            first, end = self.starts[start], self.starts[stop]
        cdef double* scratch = <double*>allocate((count + self.batch) * (width + 8), sizeof(double))
        for g in range(count):
            by_label[g] = out[g] - start
            for j in range(stop - start):
                out[g][j] = neutral(self.reduction)
        try:
            while first < end:
                start, stop = first, min(end, first - first % width + width)
                first = stop
                if self.reduction == LEAST:
                    reduce_columns(self, LEAST, rows, count, start, stop, scratch, by_label)
                elif self.reduction == GREATEST:
                    reduce_columns(self, GREATEST, rows, count, start, stop, scratch, by_label)
                else:
                    reduce_columns(self, MEAN, rows, count, start, stop, scratch, by_label)
                self.pool.poll()
        finally:
            free(scratch)
        return 0


cdef class ListedGroupDistances(PairwiseDistances):
    """Among one grouping, for a reader that lists the groups that it wants."""

    cdef PairwiseDistances pairs
    cdef int reduction
    cdef const Py_ssize_t[::1] members, starts
    cdef const double[::1] shares

    def __init__(self, PairwiseDistances pairs, grouping, int reduction):
        self.pairs, self.reduction, self.shares = pairs, reduction, grouping.shares
        self.members, self.starts = group_rows(grouping.labels, grouping.n_groups)
        self.describe(grouping.n_groups, grouping.n_groups, pairs.magnitude, pairs.cost)

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        cdef Py_ssize_t points[GATHERED]
        cdef Py_ssize_t owners[GATHERED]
        cdef Py_ssize_t r, c, at, width
        for r in range(count):
            width = 0
            for c in range(n_columns):
                out[r][c] = neutral(self.reduction)
                for at in range(self.starts[columns[c]], self.starts[columns[c] + 1]):
                    points[width], owners[width], width = self.members[at], c, width + 1
                    if width == GATHERED:
                        self.reduce_into(rows[r], points, owners, width, out[r])
                        width = 0
            self.reduce_into(rows[r], points, owners, width, out[r])
        return 0

    cdef int reduce_into(
        self, Py_ssize_t group, const Py_ssize_t* points, const Py_ssize_t* owners,
        Py_ssize_t width, double* out,
    ) except -1 nogil:
        """The distances from a group's members to these points, each into its owner's cell."""
        cdef double values[GROUPS * GATHERED]
        cdef double* parts[GROUPS]
        cdef Py_ssize_t r, c, height, at = self.starts[group], stop = self.starts[group + 1]
        for r in range(GROUPS):
            parts[r] = values + r * GATHERED
        while width and at < stop:
            height = min(GROUPS, stop - at)
            self.pairs.cells(&self.members[at], height, points, width, parts)
            for r in range(height):
                for c in range(width):
                    out[owners[c]] = reduced(
                        self.reduction, out[owners[c]], parts[r][c],
                        self.shares[self.members[at + r]] * self.shares[points[c]],
                    )
            at += height
        return 0


cdef struct Batch:  # member rows, with the totals that they go to
    Py_ssize_t count
    Py_ssize_t rows[BLOCK_ROWS]
    double* totals[BLOCK_ROWS]
    double* parts[BLOCK_ROWS]


cdef inline Py_ssize_t skipped(
    GroupDistances self, Py_ssize_t row, Py_ssize_t start
) noexcept nogil:
    return max(row + 1 - start, 0) if self.above_diagonal else 0


cdef inline int fold_batch(
    GroupDistances self, int reduction, Batch* batch, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    cdef Py_ssize_t r, skip
    if batch.count:
        self.pairs.block(batch.rows, batch.count, start, stop, batch.parts)
    for r in range(batch.count):
        skip = skipped(self, batch.rows[r], start)
        fold(
            reduction, batch.totals[r] + skip, batch.parts[r] + skip,
            self.row_shares[batch.rows[r]], stop - start - skip,
        )
    batch.count = 0
    return 0


cdef inline int reduce_columns(
    GroupDistances self, int reduction, const Py_ssize_t* groups, Py_ssize_t count,
    Py_ssize_t start,
    Py_ssize_t stop, double* scratch, double** out,
) except -1 nogil:
    cdef Py_ssize_t stride = self.pairs.column_step + 8, width = stop - start
    cdef Batch batch
    cdef double* totals[BLOCK_ROWS]
    cdef double* parts[BLOCK_ROWS]
    cdef bint touched[BLOCK_ROWS]
    cdef Py_ssize_t g, at, j, row, skip, label, queued
    cdef const Py_ssize_t* labels = &self.column_labels[start]
    cdef const double* shares = &self.column_shares[start]
    cdef double* total
    cdef double share
    batch.count = 0
    for at in range(self.batch):
        batch.parts[at] = scratch + (count + at) * stride

    for g in range(count):
        total, touched[g] = scratch + g * stride, False
        for at in range(self.starts[groups[g]], self.starts[groups[g] + 1]):
            row = self.members[at]
            skip = skipped(self, row, start)
            if skip >= width:
                break
            if not touched[g]:
                touched[g] = True
                for j in range(width):
                    total[j] = neutral(reduction)
            if skip and not self.pairs.packs_columns:
                fold_batch(self, reduction, &batch, start, stop)  # so that sums go in row order
                self.pairs.block(&row, 1, row + 1, stop, batch.parts)
                fold(reduction, total + skip, batch.parts[0], self.row_shares[row], width - skip)
                continue
            batch.rows[batch.count], batch.totals[batch.count] = row, total
            batch.count += 1
            if batch.count == self.batch:
                fold_batch(self, reduction, &batch, start, stop)
                if at - self.starts[groups[g]] > BATCH:
                    self.pool.poll()
    fold_batch(self, reduction, &batch, start, stop)

    # Groups innermost: neighboring columns often share a label, and would wait for each other.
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

    cdef GroupDistances groups
    cdef double[:, :] matrix
    cdef bint combining

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t rows[BLOCK_ROWS]
        cdef double* parts[BLOCK_ROWS]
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


def contract(
    PairwiseDistances pairs, grouping, int reduction, double[:, :] matrix, ThreadPool pool
):
    """Fill in the distances between groups, reading each symmetric pair once."""
    cdef Contraction job = Contraction()
    job.groups, job.matrix = GroupDistances(pairs, grouping, grouping, reduction, pool), matrix
    job.groups.above_diagonal = True
    pool.run_stage("distances", job, chunks_of(grouping.n_groups, job.groups.rows_in_chunk()))
    job.combining = True
    pool.run_stage("mirroring", job, chunks_of(grouping.n_groups, SIDE))
