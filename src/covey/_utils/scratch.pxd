# Memory for kernels that hold no GIL.

from libc.stdlib cimport realloc


cdef inline void* resize(void* block, Py_ssize_t count, size_t item_size) except NULL nogil:
    """On failure the old block stays valid."""
    block = realloc(block, max(count, 1) * item_size)
    if block == NULL:
        with gil:
            raise MemoryError(f"the system refused {count * item_size} bytes of working memory")
    return block


cdef inline void* allocate(Py_ssize_t count, size_t item_size) except NULL nogil:
    return resize(NULL, count, item_size)


cdef enum:
    LINE_DOUBLES = 8  # in a cache line


cdef inline double* first_whole_line(void* block) noexcept nogil:
    """From here vector loads never split. Allocate LINE_DOUBLES more than are needed."""
    return <double*>((<size_t>block + 63) // 64 * 64)
