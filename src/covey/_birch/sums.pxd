# A centre's sums are dims + 2 numbers: its rows' deviations from it by column, their squares, and
# their weight.

from libc.math cimport sqrt


cdef inline void add_row(
    double* sums, const double* centre, const double* row, double weight, Py_ssize_t dims
) noexcept nogil:
    cdef Py_ssize_t k
    cdef double gap, square = 0
    for k in range(dims):
        gap = row[k] - centre[k]
        sums[k] += weight * gap
        square += gap * gap
    sums[dims] += weight * square
    sums[dims + 1] += weight


cdef inline bint move_centre(
    double* centre, double* radius, const double* sums, Py_ssize_t dims
) noexcept nogil:
    """To the mean of its rows, if it has any. Returns whether that is somewhere else."""
    cdef Py_ssize_t k
    cdef double shift, square = 0, weight = sums[dims + 1]
    cdef bint has_moved = False
    if not weight:
        return False
    for k in range(dims):
        shift = sums[k] / weight
        has_moved |= centre[k] + shift != centre[k]
        centre[k] += shift
        square += shift * shift
    radius[0] = sqrt(max(sums[dims] / weight - square, 0))
    return has_moved
