from libc.stdint cimport int32_t, int8_t, uint64_t, uint8_t

cdef extern from "tiles.h" nogil:
    enum:
        WIDTH_STEP
        MAX_COLUMNS
        MAX_TILES

    ctypedef struct Terms:
        float* base
        float* scale
        float* lead
        float* tail
        float* lightness
        float* search_radius

    ctypedef struct Batch:
        const uint8_t* panel
        const int8_t* rows
        Py_ssize_t n_rows
        Py_ssize_t width
        Terms of_rows
        Terms of_columns
        bint is_folded
        uint64_t* hits
        int32_t* products

    ctypedef struct Tile:
        const char* name
        int rate
        int columns
        int group
        int offset
        double (*gain)(const double* point, Py_ssize_t width) noexcept nogil
        void (*open)(int8_t* row, Py_ssize_t width) noexcept nogil
        void (*sift)(const Batch* batch) noexcept nogil

    Py_ssize_t row_bytes(Py_ssize_t width)
    void copy_pieces(
        void* target, Py_ssize_t target_step, const void* source, Py_ssize_t source_step,
        Py_ssize_t group, Py_ssize_t width,
    )
    int usable_tiles(const Tile** tiles)
