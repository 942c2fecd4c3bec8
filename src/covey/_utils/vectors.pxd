cdef class Vectors:
    cdef readonly Py_ssize_t n, dims
    cdef readonly object table  # the array that is read in the end

    cdef const double* read(self, Py_ssize_t row, double* scratch) noexcept nogil
    cdef void foresee(self, Py_ssize_t row) noexcept nogil


cdef class DerivedVectors(Vectors):
    cdef Vectors source


cpdef Vectors as_vectors(rows)
