"""ByteRows: points at one byte a feature, from which a tile estimates their costs.

The bytes suit every tile, and each sum has a fixed order, so they are the same on any CPU.
"""

import numpy as np

from covey._utils.arrays import aligned_empty

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int8_t

from covey._neighbors.quantized.tile cimport WIDTH_STEP
from covey._utils.simd cimport chunks_of, largest_size
from covey._utils.thread_pool cimport Job, ThreadPool
from covey._utils.vectors cimport Vectors, as_vectors

cdef enum:
    GRAIN = 256  # points in a chunk
    ABOUT_BYTES = 32
    # What tiles/avx2.h allows: the largest byte, and the length of a run in a block of features.
    MAX_BYTE = 90
    MAX_RUN = 178
    RUN_BLOCK = 64

# Bytes cannot rank a pair whose square is under this many times the sum of their errors.
TIGHT = 36
cdef double C_TIGHT = TIGHT
cdef double MAX_SIZE = 2.0 ** 30  # in the quantizer's unit, so that every cost is within float32


cdef struct About:  # it follows a point's bytes, and is in the quantizer's unit
    float scale
    float square  # of the bytes times the scale
    float lead
    float error  # the square of the rounding's, on average; at worst it is three times that
    float lightness
    float spread


cdef inline double gain_of(const double* values, Py_ssize_t width) noexcept nogil:
    cdef double squares[WIDTH_STEP]
    cdef double runs[4]
    cdef double longest = 0, largest = largest_size(values, width)
    cdef const double* part
    cdef Py_ssize_t block, step, k
    if largest < 1 / MAX_SIZE:
        return 0
    for block in range(chunks_of(width, RUN_BLOCK)):
        for k in range(WIDTH_STEP):
            squares[k] = 0
        for step in range(min(RUN_BLOCK, width - block * RUN_BLOCK) // WIDTH_STEP):
            part = values + block * RUN_BLOCK + step * WIDTH_STEP
            for k in range(WIDTH_STEP):
                squares[k] += part[k] * part[k]
        for k in range(4):
            runs[k] = (squares[k] + squares[k + 4]) + (squares[k + 8] + squares[k + 12])
        longest = max(longest, runs[0] + runs[1], runs[2] + runs[3])
    return min(MAX_BYTE / largest, MAX_RUN / sqrt(longest))


cdef class ByteRows(Job):
    """Costs are as in quantized/rows.pyx. The quantizer has no axes."""

    cdef readonly Vectors vectors
    cdef readonly object quantizer
    cdef readonly Py_ssize_t n
    cdef readonly ThreadPool pool
    cdef const double[::1] origin
    cdef double unit
    cdef bint is_folded
    cdef Py_ssize_t lead, width
    cdef int8_t[:, ::1] records
    cdef double[:, ::1] scratch
    cdef const double[:] lightness, spread  # while it is made

    def __init__(self, rows, quantizer, ThreadPool pool, lightness=0.5, spread=0.0):
        self.vectors, self.quantizer, self.pool = as_vectors(rows), quantizer, pool
        self.origin, self.unit, self.lead = quantizer.origin, quantizer.unit, quantizer.lead
        self.n, self.is_folded = self.vectors.n, quantizer.is_folded
        self.width = chunks_of(self.vectors.dims, WIDTH_STEP) * WIDTH_STEP
        self.records = aligned_empty(self.n, record_bytes(self.vectors.dims) // 8).view(np.int8)
        self.lightness, self.spread = [np.broadcast_to(v, self.n) for v in (lightness, spread)]
        self.scratch = np.zeros((pool.size, self.width + 8))
        with nogil:
            self.pool.run(self, chunks_of(self.n, GRAIN))
        self.lightness = self.spread = None

    cdef inline int8_t* bytes_of(self, Py_ssize_t point) noexcept nogil:
        return &self.records[point, 0]

    cdef inline About* about(self, Py_ssize_t point) noexcept nogil:
        return <About*>&self.records[point, self.width]

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t point
        for point in range(chunk * GRAIN, min((chunk + 1) * GRAIN, self.n)):
            self.vectors.foresee(min(point + 2, self.n - 1))
            self.encode(point, self.lightness[point], self.spread[point], worker)
        return 0

    cdef void encode(
        self, Py_ssize_t point, double lightness, double spread, Py_ssize_t worker
    ) noexcept nogil:
        cdef double* values = &self.scratch[worker, 0]
        cdef const double* row = self.vectors.read(point, values)
        cdef const double* origin = &self.origin[0]
        cdef int8_t* cells = self.bytes_of(point)
        cdef Py_ssize_t k, dims = self.vectors.dims, width = self.width
        cdef double unit = self.unit, big = 1.5 * 2.0 ** 52
        cdef int32_t square = 0
        for k in range(dims):
            values[k] = min(max((row[k] - origin[k]) * unit, -MAX_SIZE), MAX_SIZE)
        cdef double lead = values[self.lead]
        values[self.lead] = 0
        cdef double gain = gain_of(values, width), scale = 1 / gain if gain else 0
        for k in range(width):
            cells[k] = <int32_t>((values[k] * gain + big) - big)
        for k in range(width):
            square += cells[k] * cells[k]
        self.about(point)[0] = About(
            scale, scale * scale * square, lead,
            scale * scale * dims / 12 + (2.0 ** -23 * lead) ** 2 + dims / MAX_SIZE ** 2,
            min(max(lightness, 1 / MAX_SIZE), MAX_SIZE),
            min(spread * unit * unit, MAX_SIZE ** 2),
        )

    def moments(self, const int32_t[::1] members, const Py_ssize_t[::1] starts):
        """For each group, none empty: the mean of its points; the means of their squared distances
        from that, of their spreads and of their errors, all in the unit; and the share of them that
        bytes can hardly tell from the one before.

        If that is most, and strays would move the mean, one of those points stands for them all.
        """
        cdef Moments job = Moments()
        cdef Py_ssize_t count = starts.shape[0] - 1
        means, others = np.zeros((count, self.vectors.dims), np.float32), np.zeros((4, count))
        job.rows, job.members, job.starts = self, members, starts
        job.means, job.others = means, others
        with nogil:
            self.pool.run(job, count)
        return means, *others


cpdef Py_ssize_t record_bytes(Py_ssize_t dims) noexcept nogil:
    return chunks_of(dims, WIDTH_STEP) * WIDTH_STEP + ABOUT_BYTES


cdef class Moments(Job):
    cdef ByteRows rows
    cdef const int32_t[::1] members
    cdef const Py_ssize_t[::1] starts
    cdef float[:, ::1] means
    cdef double[:, ::1] others

    cdef int run(self, Py_ssize_t group, Py_ssize_t worker) except -1 nogil:
        cdef float* mean = &self.means[group, 0]
        cdef Py_ssize_t at, k, start = self.starts[group], stop = self.starts[group + 1]
        cdef Py_ssize_t dims = self.means.shape[1], typical = 0
        cdef double lead = 0, squares = 0, spreads = 0, errors = 0, side = 1, count = stop - start
        cdef const int8_t* cells
        cdef const About* about
        cdef float gain
        for at in range(start, stop):
            fetch_record(self.rows, self.members[min(at + 4, stop - 1)])
            cells, about = self.rows.bytes_of(self.members[at]), self.rows.about(self.members[at])
            if self.rows.is_folded:  # a point joins from the side on which the others lie
                side = lead * about.lead
                for k in range(dims):
                    side += mean[k] * cells[k] * about.scale * count
                side = -1 if side < 0 else 1
            gain = side * about.scale / count
            for k in range(dims):
                mean[k] += gain * cells[k]
            lead += side * about.lead
            squares += about.square + <double>about.lead * about.lead
            spreads, errors = spreads + about.spread, errors + about.error
            if at > start and is_tight(self.rows, self.members[at - 1], self.members[at]):
                self.others[3, group] += 1
                typical = self.members[at]
        self.others[3, group] /= max(count - 1, 1)
        squares = squares / count - (lead / count) ** 2
        for k in range(dims):
            squares -= <double>mean[k] * mean[k]
        mean[self.rows.lead] = lead / count
        self.others[0, group] = max(squares, 0)
        if self.others[3, group] > 0.5 and squares > C_TIGHT * errors / count:
            cells, about = self.rows.bytes_of(typical), self.rows.about(typical)
            for k in range(dims):
                mean[k] = about.scale * cells[k]
            mean[self.rows.lead], self.others[0, group] = about.lead, 0
        self.others[1, group], self.others[2, group] = spreads / count, errors / count
        return 0


cdef inline void fetch_record(ByteRows rows, Py_ssize_t point) noexcept nogil:
    prefetch_bytes(rows.bytes_of(point), rows.width + sizeof(About))


cdef inline int32_t product_of(ByteRows rows, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef const int8_t* own = rows.bytes_of(a)
    cdef const int8_t* other = rows.bytes_of(b)
    cdef int32_t total = 0
    cdef Py_ssize_t k
    for k in range(rows.width & -WIDTH_STEP):  # which it is, but now the compiler knows
        total += own[k] * other[k]
    return total


cdef inline float square_of(
    ByteRows rows, const About* a, const About* b, int32_t product
) noexcept nogil:
    cdef float twice = 2 * (a.scale * b.scale) * <float>product, gap = a.lead - b.lead
    cdef float square = ((a.square + b.square) - twice) + gap * gap
    if rows.is_folded:
        gap = a.lead + b.lead
        return min(square, ((a.square + b.square) + twice) + gap * gap)
    return square


cdef inline bint is_tight(ByteRows rows, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef float square = square_of(rows, rows.about(a), rows.about(b), product_of(rows, a, b))
    return square < C_TIGHT * (rows.about(a).error + rows.about(b).error)
