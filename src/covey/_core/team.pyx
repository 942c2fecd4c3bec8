"""The one thread primitive: a team that runs jobs for the length of one public call.

The caller and its helpers draw a job's chunks from a counter. The input alone fixes the chunks,
and `worker` only selects scratch space, so results never depend on the number of threads.
Between jobs a helper spins for a moment before it sleeps, which makes a hand-off cost about a
microsecond inside a kernel's loop. Signals and the progress bar are served on the caller's thread.
"""

from concurrent.futures import CancelledError, ThreadPoolExecutor

from covey._core.threads import thread_count

from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport monotonic


cdef extern from "pythread.h" nogil:
    unsigned long PyThread_get_thread_ident()


cdef Py_ssize_t NO_CHUNK = -1
cdef double POLL_SECONDS = 0.05
cdef double SPIN_SECONDS = 0.0005
cdef double SOLO_SECONDS = 0.0003  # a call that ends sooner never pays for starting a thread


cdef class Job:
    """Work that splits into independent chunks, each much shorter than half a second."""

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        return 0


cdef class Team:
    """A context manager that owns the threads and the progress bar of one call."""

    def __init__(self, n_jobs=None, progress=False):
        self.size = thread_count(n_jobs)
        self.idle_workers = list(range(1, self.size))
        self.shows_progress = progress
        self.caller = PyThread_get_thread_ident()
        self.next_poll = monotonic() + POLL_SECONDS
        self.solo_until = monotonic() + SOLO_SECONDS

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        counter_set(&self.closing, 1)
        if self.pool is not None:
            self.pool.shutdown()
        if self.bar is not None:
            self.bar.update(self.done - self.bar.n)
            self.bar.close()

    def stage(self, str name, total):
        """Restart the progress bar for a step of `total` units (None if unknown)."""
        self.done = 0
        if not self.shows_progress:
            return
        if self.bar is None:
            from tqdm import tqdm  # slow to import, and seldom wanted
            self.bar = tqdm(desc=name, total=total)
        else:
            self.bar.set_description_str(name, refresh=False)
            self.bar.total = total
            self.bar.reset()

    def advance(self, Py_ssize_t units):
        self.report(self.done + units)

    cdef int report(self, Py_ssize_t done) except -1 nogil:
        self.done = done
        return self.poll()

    cdef int poll(self) except -1 nogil:
        """Raise if the call is to stop. Long loops call this, on whichever thread they run."""
        if counter_get(&self.failed):
            with gil:
                raise CancelledError
        if PyThread_get_thread_ident() == self.caller and monotonic() >= self.next_poll:
            self._check_in()
        return 0

    cdef int _check_in(self) except -1 with gil:
        self.next_poll = monotonic() + POLL_SECONDS
        PyErr_CheckSignals()
        if self.bar is not None:
            self.bar.update(self.done - self.bar.n)
        return 0

    cdef int run_stage(self, str name, Job job, Py_ssize_t n_chunks) except -1:
        """Run a job as a step of its own on the progress bar."""
        self.stage(name, n_chunks)
        self.counts_chunks = True
        with nogil:
            self.run(job, n_chunks)
        self.counts_chunks = False
        self.done = n_chunks
        return 0

    cdef int run(self, Job job, Py_ssize_t n_chunks) except -1 nogil:
        """Run every chunk. No helper touches the job once this returns, error or not."""
        if n_chunks == 1:
            job.run(0, 0)
            return self.poll()
        self.job = <void*>job
        self.n_chunks = n_chunks
        counter_set(&self.helped, 0)
        counter_set(&self.unfinished, n_chunks)
        counter_set(&self.unclaimed, n_chunks)
        self._work(0)
        while counter_get(&self.unfinished):
            if not counter_get(&self.failed) and (<attempt>run_chunk)(self, NO_CHUNK, 0) < 0:
                self._keep_error()
            yield_core()
        if counter_get(&self.failed):
            self._raise_error()
        return 0

    cdef int _wake(self, Py_ssize_t wanted) except -1 with gil:
        if self.pool is None:
            self.pool = ThreadPoolExecutor(self.size - 1, "covey")
        while self.idle_workers and counter_get(&self.awake) < wanted:
            counter_add(&self.awake, 1)
            self.pool.submit(self._help, self.idle_workers.pop())
        return 0

    cdef int _raise_error(self) except -1 with gil:
        counter_set(&self.failed, 0)
        try:
            raise self.error
        finally:
            self.error = None

    def _help(self, Py_ssize_t worker):
        cdef double bedtime = monotonic() + SPIN_SECONDS
        with nogil:
            while not counter_get(&self.closing):
                if counter_get(&self.unclaimed):
                    self._work(worker)
                    bedtime = monotonic() + SPIN_SECONDS
                elif monotonic() > bedtime:
                    break
                else:
                    yield_core()
        counter_add(&self.awake, -1)
        self.idle_workers.append(worker)

    cdef void _work(self, Py_ssize_t worker) noexcept nogil:
        """The caller works from the front and helpers from the back, so that over a series of
        like jobs each core meets the data that it already has in cache."""
        cdef Py_ssize_t chunk = -1
        while counter_take(&self.unclaimed):
            # A claim keeps the job alive, so its fields are safe to read only now.
            chunk = self.n_chunks - 1 - counter_add(&self.helped, 1) if worker else chunk + 1
            if not counter_get(&self.failed) and (<attempt>run_chunk)(self, chunk, worker) < 0:
                self._keep_error()
            counter_add(&self.unfinished, -1)

    cdef void _keep_error(self) noexcept with gil:
        try:
            raise_pending()
        except BaseException as error:
            if self.error is None:
                self.error = error
            counter_set(&self.failed, 1)


# Cython has no `try` without the GIL. Called through this type, run_chunk leaves its exception
# pending instead of propagating it, for raise_pending to pick up.
ctypedef int (*attempt)(Team, Py_ssize_t, Py_ssize_t) noexcept nogil


cdef int run_chunk(Team team, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
    cdef Py_ssize_t wanted
    if chunk == NO_CHUNK:
        return team.poll()
    if worker == 0:
        # Checked before each chunk, as a helper may fall asleep just when a job is posted.
        wanted = min(team.size - 1, counter_get(&team.unclaimed))
        if counter_get(&team.awake) < wanted and monotonic() > team.solo_until:
            team._wake(wanted)
        if team.counts_chunks:
            team.done = team.n_chunks - counter_get(&team.unfinished)
        team.poll()
    return (<Job>team.job).run(chunk, worker)


cdef int raise_pending() except -1:
    return -1
