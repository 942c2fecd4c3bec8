"""The pairs within a range, by a scan. Quadratic time. Built for each instruction set."""

from covey._utils.arrays import index_zeros

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from covey._distance.pairwise cimport Edges, PairwiseDistances, Scan, part_of
from covey._utils.simd cimport (
    LANES, chunks_of, count_lanes, first_lane, v_at_most, v_lanes, v_less, v_load, v_splat, vec,
)
from covey._utils.thread_pool cimport ThreadPool


cdef inline uint64_t scrambled(uint64_t row, uint64_t column) noexcept nogil:
    cdef uint64_t mixed = (row << 32 | column) * 0x9E3779B97F4A7C15ULL
    return (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15ULL >> 16


cdef class Between(Scan):
    cdef double low, high
    cdef Edges edges
    cdef uint64_t one_in
    cdef Py_ssize_t[:, ::1] counts

    cdef int visit(
        self, Py_ssize_t chunk, Py_ssize_t worker, Py_ssize_t row, Py_ssize_t start,
        const double* values, Py_ssize_t count,
    ) except -1 nogil:
        cdef vec value, low = v_splat(self.low), high = v_splat(self.high)
        cdef Py_ssize_t part, j, below = 0, to_low = 0, to_high = 0, finite = 0
        cdef unsigned hits, lanes_to_low, lanes_finite
        for part in range(chunks_of(count, LANES)):
            value = v_load(values + part * LANES)
            lanes_finite = v_lanes(v_less(value, v_splat(INFINITY)))
            lanes_to_low = v_lanes(v_at_most(value, low))
            below += count_lanes(v_lanes(v_less(value, low)))
            to_low += count_lanes(lanes_to_low)
            to_high += count_lanes(v_lanes(v_at_most(value, high)) & lanes_finite)
            finite += count_lanes(lanes_finite)
            hits = v_lanes(v_less(value, high)) & ~lanes_to_low
            while hits:
                j = part * LANES + first_lane(hits)
                if self.one_in == 1 or scrambled(row, start + j) % self.one_in == 0:
                    self.edges.add(worker, row, start + j, values[j])
                hits &= hits - 1
        self.counts[worker, 0] += below
        self.counts[worker, 1] += to_low
        self.counts[worker, 2] += to_high
        self.counts[worker, 3] += finite
        return 0


def scan_between(
    PairwiseDistances pairs, double low, double high, Edges edges, ThreadPool pool,
    bint skip_diagonal, bint symmetric, uint64_t one_in=1,
):
    """Add the pairs with low < d < high to `edges`; if `symmetric`, those above the diagonal.

    Only about `one_in` that many are added, as if at random.
    Returns how many finite d there are below low, up to low, up to high, and in all.
    """
    cdef Between job = Between()
    job.prepare(pairs, part_of(skip_diagonal, symmetric), pool)
    counts = index_zeros(pool.size, 16)  # wide, to keep the workers' cache lines apart
    job.low, job.high, job.edges, job.counts, job.one_in = low, high, edges, counts, one_in
    pool.run_stage("pairs", job, job.n_chunks)
    return counts.sum(axis=0)[:4].tolist()
