"""One threaded pass over a user's matrix, for its range, its NaNs and its asymmetry.

The diagonal of a square matrix is left out. Built for each instruction set.
"""

from libc.math cimport INFINITY, fabs
from libc.stdlib cimport free

from covey._utils.buffers cimport Cells, cells_of
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport (
    LANES, PANEL, VECS, chunks_of, prefetch, v_least, v_load, v_max, v_splat, vec,
)
from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    SPAN = 1 << 18  # cells of a condensed matrix in a chunk
    SIDE = 32  # rows of a square matrix in a chunk

cdef enum:  # what is found, each as a maximum
    NEGATED_LEAST
    GREATEST
    MAGNITUDE
    HAS_NAN
    ASYMMETRY
    N_FINDINGS

ctypedef fused real:
    float
    double


cdef inline void take_in(double* found, Py_ssize_t stride, double value) noexcept nogil:
    cdef double size = fabs(value) if fabs(value) < INFINITY else 0
    found[NEGATED_LEAST * stride] = max(found[NEGATED_LEAST * stride], -value)
    found[GREATEST * stride] = max(found[GREATEST * stride], value)
    found[MAGNITUDE * stride] = max(found[MAGNITUDE * stride], size)
    found[HAS_NAN * stride] = 1 if value != value else found[HAS_NAN * stride]


cdef void read_span(const real* values, Py_ssize_t count, double* found) noexcept nogil:
    cdef double lanes[ASYMMETRY * PANEL]
    cdef Py_ssize_t at, lane
    cdef vec most
    for at in range(ASYMMETRY * PANEL):
        lanes[at] = -INFINITY
    for at in range(count // PANEL):
        for lane in range(chunks_of(PANEL, 8)):
            prefetch(values + at * PANEL + 8 * lane + 1024)
        for lane in range(PANEL):
            take_in(lanes + lane, PANEL, values[at * PANEL + lane])
    for at in range(count - count % PANEL, count):
        take_in(found, 1, values[at])
    for at in range(ASYMMETRY):
        most = v_splat(found[at])
        for lane in range(VECS):
            most = v_max(most, v_load(lanes + at * PANEL + lane * LANES))
        found[at] = -v_least(-most)


cdef void read_chunk(
    const real* matrix, Py_ssize_t n, bint square, Py_ssize_t chunk, double* found
) noexcept nogil:
    cdef Py_ssize_t i, j, first = chunk * SIDE, stop = min(first + SIDE, n)
    cdef double gaps[SIDE]
    if not square:
        read_span(matrix + chunk * SPAN, min(SPAN, n - chunk * SPAN), found)
        return
    for i in range(first, stop):
        read_span(matrix + i * n, i, found)
        read_span(matrix + i * n + i + 1, n - i - 1, found)
        gaps[i - first] = 0
    for j in range(stop):
        for i in range(first, stop):  # inf - inf is NaN, which max passes over
            gaps[i - first] = max(gaps[i - first], fabs(matrix[i * n + j] - matrix[j * n + i]))
    for i in range(first, stop):
        found[ASYMMETRY] = max(found[ASYMMETRY], gaps[i - first])


cdef class MatrixStats(Job):
    cdef Cells matrix
    cdef double* findings  # N_FINDINGS for each chunk

    def __dealloc__(self):
        free(self.findings)

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Cells matrix = self.matrix
        cdef double found[N_FINDINGS]
        cdef int kind
        start_findings(found)
        if matrix.is_single:
            read_chunk(<const float*>matrix.data, matrix.n_rows, not matrix.is_flat, chunk, found)
        else:
            read_chunk(
                <const double*>matrix.data, matrix.n_rows, not matrix.is_flat, chunk, found
            )
        for kind in range(N_FINDINGS):
            self.findings[chunk * N_FINDINGS + kind] = found[kind]
        return 0


cdef inline void start_findings(double* found) noexcept nogil:
    found[NEGATED_LEAST] = found[GREATEST] = -INFINITY
    found[MAGNITUDE] = found[HAS_NAN] = found[ASYMMETRY] = 0


def matrix_stats(matrix, ThreadPool pool):
    """The least and greatest value, the largest finite size, the worst asymmetry, and any NaN."""
    cdef MatrixStats job = MatrixStats.__new__(MatrixStats)
    cdef double found[N_FINDINGS]
    job.matrix = cells_of(matrix)
    cdef Py_ssize_t at, step = SPAN if job.matrix.is_flat else SIDE
    cdef Py_ssize_t n_chunks = chunks_of(job.matrix.n_rows, step)
    job.findings = <double*>allocate(n_chunks * N_FINDINGS, sizeof(double))
    pool.run_stage("checking", job, n_chunks)
    start_findings(found)
    for at in range(n_chunks * N_FINDINGS):
        found[at % N_FINDINGS] = max(found[at % N_FINDINGS], job.findings[at])
    return (
        -found[NEGATED_LEAST], found[GREATEST], found[MAGNITUDE], found[ASYMMETRY],
        found[HAS_NAN] > 0,
    )
