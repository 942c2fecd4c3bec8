"""How many threads a call may use."""

import functools
import os
import sys
import time
from numbers import Integral
from typing import ClassVar

import joblib
import psutil
import threadpoolctl

# Scratch space is allocated for each thread, so an absurd request must not be taken literally.
_MAX_THREADS = 256
# Asking the system takes as long as a small call does, so its answer is kept for a moment.
_ANSWER_SECONDS = 0.01
_CAP = "OMP_NUM_THREADS"


@functools.lru_cache(maxsize=1)
def _granted_cores(moment: float) -> int:
    return int(joblib.cpu_count())


def _has_started_dask_workers() -> bool:
    """Dask sets variables here for them to inherit, this one among them, and leaves them set."""
    return "distributed.nanny" in sys.modules and "MALLOC_TRIM_THRESHOLD_" in os.environ


@functools.cache
def _users_own_cap() -> str:
    """From before Dask set one: as at this import, or else as when the process began."""
    return _CAP_AT_IMPORT or psutil.Process().environ().get(_CAP, "")


_CAP_AT_IMPORT = "" if _has_started_dask_workers() else os.environ.get(_CAP, "")


def _cores_of_the_process() -> int:
    """What its affinity, its container's quota and ``OMP_NUM_THREADS`` allow."""
    cores = _granted_cores(time.monotonic() // _ANSWER_SECONDS)
    cap = os.environ.get(_CAP, "")
    if cap == "1" and _has_started_dask_workers():
        cap = _users_own_cap()
    cap = cap.split(",")[0].strip()
    return min(cores, int(cap)) if cap.isdecimal() and int(cap) else cores


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    """How threadpoolctl sees covey: limited with OpenMP, as scikit-learn's own threads are."""

    user_api, internal_api = "openmp", "covey"
    # It knows a library by one of its compiled files.
    filename_prefixes, check_symbols = ("thread_pool.",), ("PyInit_thread_pool",)
    limit: ClassVar[int] = _MAX_THREADS

    def get_num_threads(self) -> int:
        return usable_cores()

    def set_num_threads(self, num_threads: int) -> None:
        # A limit is lifted by setting the old count again, which must not stay on as a limit.
        is_limit = 0 < num_threads < _cores_of_the_process()
        _Controller.limit = num_threads if is_limit else _MAX_THREADS

    def get_version(self) -> None:
        return None


threadpoolctl.register(_Controller)


def usable_cores() -> int:
    return min(_cores_of_the_process(), _Controller.limit)


def thread_count(n_jobs: int | None) -> int:
    """Resolve ``n_jobs``: None is every usable core, -1 too, -2 all but one, and so on."""
    if n_jobs is None:
        n_jobs = -1
    if not isinstance(n_jobs, (int, Integral)):
        raise TypeError(f"n_jobs must be an integer or None, not {n_jobs!r}")
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0; use 1 for one thread or None for all cores")
    count = int(n_jobs)
    return min(count if count > 0 else max(1, usable_cores() + 1 + count), _MAX_THREADS)
