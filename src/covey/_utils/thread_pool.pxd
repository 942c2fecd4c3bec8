cdef extern from "atomic.h" nogil:
    ctypedef struct counter:
        pass
    Py_ssize_t counter_get(counter* c)
    void counter_set(counter* c, Py_ssize_t n)
    Py_ssize_t counter_add(counter* c, Py_ssize_t n)
    Py_ssize_t counter_take(counter* c)
    void counter_lock(counter* c)
    void counter_unlock(counter* c)
    void yield_core()


cdef class Job:
    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil


cdef class ThreadPool:
    cdef Py_ssize_t n_threads  # 0 until the system has been asked
    cdef unsigned long caller
    cdef void* job
    cdef Py_ssize_t n_chunks
    cdef counter unclaimed, helped, unfinished, awake, failed, closing
    cdef object summons, progress
    cdef object errors  # a list that helpers append to at once, so not for unchecked access
    cdef list helpers
    cdef ThreadPool outer  # whose chunk this pool is at work on
    cdef bint counts_chunks
    cdef Py_ssize_t done, total, shared_total
    cdef double share, next_poll, solo_until

    cdef int run(self, Job job, Py_ssize_t n_chunks) except -1 nogil
    cdef int run_stage(self, str name, Job job, Py_ssize_t n_chunks) except -1
    cdef int report(self, Py_ssize_t done) except -1 nogil
    cdef int report_share(self, double share) except -1 nogil
    cdef int poll(self) except -1 nogil
    cdef int _check_in(self) except -1 with gil
    cdef int _raise_error(self) except -1 with gil
    cdef int _lead(self) except -1 nogil
    cdef int _abandon(self) except -1 nogil
    cdef int _wake(self) except -1 with gil
    cdef int _help(self, Py_ssize_t worker) except -1 nogil
