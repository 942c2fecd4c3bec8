"""How many threads a call may use."""

import os
from numbers import Integral

# Scratch space is allocated for each thread, so an absurd request must not be taken literally.
_MOST_THREADS = 256


def usable_cores() -> int:
    """The cores that this process may run on, capped by ``OMP_NUM_THREADS``."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cap = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(cores or 1, int(cap)) if cap.isdecimal() and int(cap) else cores or 1


def thread_count(n_jobs: int | None) -> int:
    """Resolve ``n_jobs``: None is every usable core, -1 too, -2 all but one, and so on."""
    if n_jobs is None:
        n_jobs = -1
    if not isinstance(n_jobs, Integral):
        raise TypeError(f"n_jobs must be an integer or None, not {n_jobs!r}")
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0; use 1 for one thread or None for all cores")
    count = int(n_jobs)
    return min(count if count > 0 else max(1, usable_cores() + 1 + count), _MOST_THREADS)
