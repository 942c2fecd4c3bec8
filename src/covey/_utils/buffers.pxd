# An array's memory without a typed view, which takes as long to set up as a small call's work.
# The pointer is valid only while the caller holds the array.

from cpython.buffer cimport (
    PyBUF_STRIDES, PyBuffer_IsContiguous, PyBuffer_Release, PyObject_GetBuffer,
)


cdef struct Cells:  # of a 1-D or 2-D array whose rows are contiguous
    void* data
    Py_ssize_t n_rows
    Py_ssize_t size
    Py_ssize_t stride  # from row to row, in cells
    bint is_flat
    bint is_single  # float32, not float64
    bint is_packed  # with no space between the rows


cdef inline Cells cells_of(array) except *:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef Cells cells = Cells(
        view.buf, view.shape[0], view.len // view.itemsize, view.strides[0] // view.itemsize,
        view.ndim == 1, view.itemsize == 4, PyBuffer_IsContiguous(&view, b'C'),
    )
    PyBuffer_Release(&view)
    return cells


cdef inline Cells packed_cells_of(array) except *:
    cdef Cells cells = cells_of(array)
    if cells.is_single or not cells.is_packed:
        raise TypeError("a kernel was given an array that is not float64 in C order")
    return cells


cdef inline double* floats_of(array) except? NULL:
    """NULL for None."""
    return NULL if array is None else <double*>packed_cells_of(array).data
