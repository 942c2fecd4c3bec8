"""How near the distance tile and the dense affinity engine come to this machine's limits.

The limits are measured too: BLAS's multiply-adds, and NumPy's streaming on every core.
"""

import time
import timeit
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from benchmarks.data import blobs

import covey
from covey._utils.threads import usable_cores


def best_in_turn(*calls):
    """Taking turns, so that a busy spell of the machine meets them all."""
    return np.min([[timeit.timeit(call, number=1) for call in calls] for _ in range(9)], axis=0)


def tile():
    X, out = blobs(3000, 768), np.empty((3000, 3000))
    Y, work = X.copy(), out.size * 768 / 1e9
    ours, limit, _ = best_in_turn(
        lambda: covey.cdist(X, Y, out=out),
        lambda: np.matmul(X, Y.T, out=out),
        lambda: time.sleep(0.3),  # for BLAS's threads to stop spinning
    )
    print(f"tile: {work / ours:.0f} of {work / limit:.0f} G features/s, {limit / ours:.0%}")


def messages(n=3000, turns=200):
    """An iteration reads three matrices and writes two; a += b reads two and writes one."""
    X, cores = blobs(n, 8), usable_cores()
    options = {"algorithm": "matrix", "max_iter": turns, "convergence_iter": turns}
    parts = [np.ones((2, 3 * n * n // 2 // cores)) for _ in range(cores)]

    def stream(part):
        for _ in range(turns):
            np.add(part[0], part[1], out=part[0])

    with ThreadPoolExecutor(cores) as pool:
        seconds = best_in_turn(
            lambda: covey.affinity_propagation(X, **options), lambda: list(pool.map(stream, parts))
        )
    ours, limit = np.array([5, 4.5]) * turns * 8 * n * n / seconds / 1e9
    print(f"dense messages: {ours:.0f} of {limit:.0f} GB/s, {ours / limit:.0%}")


warnings.simplefilter("ignore", covey.ConvergenceWarning)
messages()
tile()
