cdef struct Row:
    const Py_ssize_t* columns
    const double* values
    Py_ssize_t length
    double mass
    double level
    double spread  # the part of its mass that no entry holds; only a cluster's centre has any


cdef class SparseTable:
    cdef object source  # which owns the entries
    cdef Row* rows
    cdef Py_ssize_t n, n_columns, n_entries


cdef struct Walk:  # over the columns that either of two rows has
    Py_ssize_t i
    Py_ssize_t j
    Py_ssize_t column
    double x
    double y


cdef inline bint walk_on(Walk* walk, const Row* a, const Row* b) noexcept nogil:
    cdef bint in_a = walk.i < a.length, in_b = walk.j < b.length
    if in_a and in_b:
        in_a, in_b = a.columns[walk.i] <= b.columns[walk.j], b.columns[walk.j] <= a.columns[walk.i]
    elif not (in_a or in_b):
        return False
    walk.column = a.columns[walk.i] if in_a else b.columns[walk.j]
    walk.x, walk.y = a.values[walk.i] if in_a else 0, b.values[walk.j] if in_b else 0
    walk.i, walk.j = walk.i + in_a, walk.j + in_b
    return True
