from covey._distance.metrics.overlaps cimport Row


cdef class SparseTable:
    cdef object source  # which owns the entries
    cdef Row* rows
    cdef Py_ssize_t n, n_columns, n_entries
