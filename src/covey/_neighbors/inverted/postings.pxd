from libc.stdint cimport int32_t

from covey._metrics.sparse_table cimport Row, SparseTable


cdef enum:
    # A column is in tier t if over 1 / 2^(t + 2) of the rows have it, and is in no earlier one.
    # Head t is the tiers up to t. The rarest columns are in tier TIERS, and in no head.
    TIERS = 8


cdef struct Traits:  # of a row, for a bound
    double mass
    double level
    double lightness
    double heads[TIERS]


cdef class Postings:
    cdef SparseTable table
    cdef bint sums_products
    cdef double[::1] lightness_of  # by row

    # Rows have places, in their own order. Arrays by place go on with zeros to a whole vector.
    cdef Py_ssize_t n_places
    cdef Py_ssize_t[::1] row_at, place_of  # either is -1 if the row has left its place
    cdef double[::1] masses, levels, lightness
    cdef double[:, ::1] heads  # by tier and place
    cdef Traits nearest, typical  # the extremes that bring a row closest, and the means

    cdef Py_ssize_t[::1] starts
    cdef int32_t[::1] places
    cdef double[::1] values
    cdef unsigned char[::1] tiers

    # The rows that have changed since it was built.
    cdef Py_ssize_t[::1] loose
    cdef Py_ssize_t n_loose

    cdef void build(self) noexcept nogil
    cdef void heads_of(self, const Row* row, double* heads) noexcept nogil
    cdef void remove(self, Py_ssize_t row) noexcept nogil
    cdef void loosen(self, Py_ssize_t row) noexcept nogil
