"""The one thread primitive: a pool that runs jobs for the length of one public call.

The caller and its helpers draw a job's chunks from a counter. The input alone fixes the chunks,
and `worker` only selects scratch space, so results never depend on the number of threads.
Between jobs a helper spins for a moment before it sleeps, which makes a hand-off cost about a
microsecond inside a kernel's loop. Signals and the progress bar are served on the caller's thread.
"""

from contextlib import nullcontext
from queue import SimpleQueue
from threading import Thread

from covey._utils.progress import Progress
from covey._utils.threads import thread_count

from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport monotonic

cdef extern from "pythread.h" nogil:
    unsigned long PyThread_get_thread_ident()


cdef double POLL_SECONDS = 0.05
cdef double SPIN_SECONDS = 0.0005
cdef double SOLO_SECONDS = 0.0003  # a call that ends sooner never pays for starting a thread


class Abandoned(Exception):
    """Ends a helper's chunk once the job has failed elsewhere."""


cdef class Job:
    """Work that splits into independent chunks, each much shorter than half a second."""

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        with gil:
            raise NotImplementedError


cdef class Calls(Job):
    cdef ThreadPool pool
    cdef object function
    cdef list items, results

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        with gil:
            alone = ThreadPool(1)
            (<ThreadPool>alone).outer = self.pool
            self.results[chunk] = self.function(self.items[chunk], alone)
        return 0


cdef class ThreadPool:
    """A context manager that owns the threads and the progress bar of one call.

    `leading` is as for `Progress`.
    """

    def __init__(self, n_jobs=None, progress=False, leading=1.0):
        if n_jobs is not None:
            self.n_threads = thread_count(n_jobs)
        if progress:
            self.progress = Progress(leading)
        self.caller = PyThread_get_thread_ident()
        cdef double now = monotonic()
        self.next_poll, self.solo_until = now + POLL_SECONDS, now + SOLO_SECONDS

    @property
    def size(self):
        """The number of workers, which a short call never needs to know."""
        self.n_threads = self.n_threads or thread_count(None)
        return self.n_threads

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        counter_set(&self.closing, 1)
        if self.helpers:
            self.summons.put(False)
        while self.helpers:
            self.helpers.pop().join()
        if self.progress is not None:
            self.progress.close(error is None)

    def stage(self, str name, total, bint by_share=False):
        """Begin a step of `total` units (None if unknown) on the progress bar.

        With `by_share` the step is one search, which reports the share that it has done.
        """
        if self.progress is not None:
            self._show()
            self.progress.stage(name)
        self.done, self.total = 0, total or 0
        self.share, self.shared_total = 0, total if by_share else 0

    def part(self, double share):
        """A context for steps that together take this share of what is left on the bar."""
        return nullcontext() if self.progress is None else self.progress.part(share)

    def advance(self, Py_ssize_t units):
        self.report(self.done + units)

    def unseen(self, function, *arguments):
        """Call it with the progress bar left as it stands."""
        shown = self.progress, self.done, self.total
        self.progress = None
        try:
            return function(*arguments)
        finally:
            self.progress, self.done, self.total = shown
            self.share = self.shared_total = 0

    def side_by_side(self, str name, function, list items):
        """The results of function(item, pool), where each call has a pool of one to itself."""
        cdef Calls job = Calls()
        job.pool, job.function, job.items, job.results = self, function, items, [None] * len(items)
        self.run_stage(name, job, len(items))
        return job.results

    cdef int report(self, Py_ssize_t done) except -1 nogil:
        self.done, self.share = done, 0
        return self.poll()

    cdef int report_share(self, double share) except -1 nogil:
        """Of a search. One that is not itself the step is shown beside the bar."""
        cdef Py_ssize_t done = <Py_ssize_t>(min(share, 1) * self.shared_total)
        if done > self.done:
            return self.report(done)
        self.share = share if done < self.done or not self.shared_total else 0
        return self.poll()

    cdef int poll(self) except -1 nogil:
        """Raise if the call is to stop. Long loops call this, on whichever thread they run."""
        if counter_get(&self.failed):
            self._raise_error()
        if PyThread_get_thread_ident() == self.caller and monotonic() >= self.next_poll:
            self._check_in()
        return 0

    cdef int _check_in(self) except -1 with gil:
        self.next_poll = monotonic() + POLL_SECONDS
        PyErr_CheckSignals()
        if self.outer is not None:
            self.outer.poll()
        if self.progress is not None:
            self._show()
        return 0

    def _show(self):
        note = f"search {min(self.share, 1):.0%}" if self.share else ""
        if self.total:
            self.progress.show(self.done / <double>self.total, note)
        else:
            self.progress.show(0, f"{self.done} so far" if self.done else note)

    cdef int _raise_error(self) except -1 with gil:
        raise self.errors[0] if PyThread_get_thread_ident() == self.caller else Abandoned

    cdef int run_stage(self, str name, Job job, Py_ssize_t n_chunks) except -1:
        """Run a job as a step of its own on the progress bar."""
        if self.progress is not None:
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
        cdef bint succeeded = False
        try:
            self._lead()
            succeeded = True
        finally:
            if not succeeded:
                self._abandon()
        return 0

    cdef int _lead(self) except -1 nogil:
        """The caller works from the front and helpers from the back, so that over a series of
        like jobs each core meets the data that it already has in cache."""
        cdef Py_ssize_t wanted, chunk = 0
        while counter_take(&self.unclaimed):
            try:
                # Checked before each chunk, as a helper may fall asleep just when a job is posted.
                wanted = counter_get(&self.unclaimed)
                if self.n_threads:
                    wanted = min(wanted, self.n_threads - 1)
                if counter_get(&self.awake) < wanted and monotonic() > self.solo_until:
                    self._wake()
                if self.counts_chunks:
                    self.done = self.n_chunks - counter_get(&self.unfinished)
                self.poll()
                (<Job>self.job).run(chunk, 0)
            finally:
                counter_add(&self.unfinished, -1)
            chunk += 1
        while counter_get(&self.unfinished):
            self.poll()
            yield_core()
        return self._raise_error() if counter_get(&self.failed) else 0

    cdef int _abandon(self) except -1 nogil:
        """Withdraw the chunks that are left, and wait until the helpers have let go of theirs."""
        counter_set(&self.failed, 1)
        while counter_take(&self.unclaimed):
            counter_add(&self.unfinished, -1)
        while counter_get(&self.unfinished):
            yield_core()
        counter_set(&self.failed, 0)
        with gil:
            if self.errors:
                self.errors.clear()
        return 0

    cdef int _wake(self) except -1 with gil:
        """Plain threads, as an executor takes no work once the main thread has ended."""
        cdef Py_ssize_t wanted = min(self.size - 1, counter_get(&self.unclaimed))
        if self.summons is None:
            self.helpers, self.errors, self.summons = [], [], SimpleQueue()
        while len(self.helpers) < wanted:
            helper = Thread(target=self._serve, args=[len(self.helpers) + 1], name="covey")
            try:
                helper.start()
            except RuntimeError:  # no more threads are to be had, so those that there are must do
                self.n_threads = len(self.helpers) + 1
                break
            self.helpers.append(helper)
        while counter_get(&self.awake) < min(wanted, len(self.helpers)):
            counter_add(&self.awake, 1)
            self.summons.put(True)
        return 0

    def _serve(self, Py_ssize_t worker):
        while self.summons.get():
            try:
                with nogil:
                    self._help(worker)
            except BaseException as error:
                self.errors.append(error)
                counter_set(&self.failed, 1)
                counter_add(&self.unfinished, -1)  # only now, so that the caller sees the error
            counter_add(&self.awake, -1)
        self.summons.put(False)  # for the next helper

    cdef int _help(self, Py_ssize_t worker) except -1 nogil:
        """Run chunks until none has come for a while. A chunk that raises is left unfinished."""
        cdef double bedtime = monotonic() + SPIN_SECONDS
        while not counter_get(&self.closing) and monotonic() < bedtime:
            while not counter_get(&self.failed) and counter_take(&self.unclaimed):
                # A claim keeps the job alive, so its fields are safe to read only now.
                (<Job>self.job).run(self.n_chunks - 1 - counter_add(&self.helped, 1), worker)
                counter_add(&self.unfinished, -1)
                bedtime = monotonic() + SPIN_SECONDS
            yield_core()
        return 0


include "cpu.pxi"
