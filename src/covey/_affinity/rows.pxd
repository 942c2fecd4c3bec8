# A row of the implicit engine: a list of its nearest, of which the first few are stored.

from libc.math cimport INFINITY
from libc.stdlib cimport free
from libc.string cimport memcpy

from covey._affinity.updates cimport Row, TopTwo
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport LANES, chunks_of, prefetch

cdef enum:
    STEP = 8  # entries are listed and stored so many at a time, on any instruction set
    LISTED_BYTES = 12  # s and the column
    STORED_BYTES = 16  # r and a


cdef struct ListedRow:
    double* s  # falling, and then at least one -inf
    int* columns
    double* r  # followed by a
    int n_listed
    int n_stored
    double beyond  # no s off the list is greater
    double damped_best  # M
    TopTwo top  # of a + s, over the diagonal and those that are stored


cdef inline Row stored_part(const ListedRow* row) noexcept nogil:
    return Row(row.s, row.r, row.r + row.n_stored, row.n_stored // LANES)


cdef inline void fetch_row(const ListedRow* row) noexcept nogil:
    """Rows lie apart in memory."""
    cdef int line
    for line in range(min(row.n_stored // STEP, 8) + 1):
        prefetch(row.s + 8 * line)
        prefetch(row.columns + 8 * line)
        prefetch(row.r + 16 * line)
        prefetch(row.r + 16 * line + 8)


cdef inline int relist(
    ListedRow* row, const Py_ssize_t* columns, const double* distances, Py_ssize_t count,
    double weight,
) except -1 nogil:
    """The new list starts with the old. Its padding is inert."""
    cdef Py_ssize_t at, width = chunks_of(count, STEP) * STEP
    cdef double* s = <double*>allocate(width * LISTED_BYTES + sizeof(double), 1)
    free(row.s)
    row.s, row.columns, row.n_listed = s, <int*>(s + width + 1), count
    for at in range(count):
        s[at], row.columns[at] = -weight * distances[at], max(columns[at], 0)
    for at in range(count, width):
        s[at], row.columns[at] = -INFINITY, 0
    s[width] = -INFINITY
    return 0


cdef inline int store_messages(
    ListedRow* row, Py_ssize_t count, const double* base, double share
) except -1 nogil:
    """Store the messages of the first `count` entries, which is whole steps."""
    cdef Py_ssize_t at, old = row.n_stored
    cdef double* r = <double*>allocate(count, STORED_BYTES)
    if old:
        memcpy(r, row.r, old * sizeof(double))
        memcpy(r + count, row.r + old, old * sizeof(double))
    for at in range(old, count):
        r[at] = (share * row.s[at] if share else 0) - row.damped_best
        r[count + at] = base[row.columns[at]]
    free(row.r)
    row.r, row.n_stored = r, count
    return 0
