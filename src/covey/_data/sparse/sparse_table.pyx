"""`WeighedRows`, as a struct for each row."""

from libc.stdlib cimport free

from covey._utils.scratch cimport allocate


cdef class SparseTable:
    def __init__(self, rows):
        cdef const Py_ssize_t[::1] starts = rows.entries.starts, columns = rows.entries.columns
        cdef const double[::1] values = rows.entries.values
        cdef const double[::1] masses = rows.masses, levels = rows.levels
        cdef Py_ssize_t i
        self.source, (self.n, self.n_columns) = rows, rows.entries.shape
        self.n_entries, self.rows = starts[self.n], <Row*>allocate(self.n, sizeof(Row))
        for i in range(self.n):
            self.rows[i] = Row(NULL, NULL, starts[i + 1] - starts[i], masses[i], levels[i], 0)
            if self.rows[i].length:
                self.rows[i].columns, self.rows[i].values = &columns[starts[i]], &values[starts[i]]

    def __dealloc__(self):
        free(self.rows)


include "overlapping.pxi"
include "walked.pxi"
