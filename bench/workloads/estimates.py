"""`estimate` beside the call itself, on unlike calls that take over ten seconds."""

import threading
import time
from pkgutil import resolve_name

import numpy as np
import psutil
from benchmarks.data import blobs, gaussian, mixed_table
from datasets import glosses, molecules, places, sentences, words

from .row import Row


def measured(call):
    """Its seconds, and the most memory that it adds to the process."""
    process, is_done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not is_done.wait(0.05):
            sizes.append(process.memory_info().rss)

    (watcher := threading.Thread(target=watch)).start()
    start = time.perf_counter()
    try:
        call()
    finally:
        is_done.set()
        watcher.join()
    return time.perf_counter() - start, max(sizes) - sizes[0]


def estimate_row(name, data, method, wrap=lambda X: X, **options):
    def estimated(X):
        found = resolve_name("covey:estimate")(wrap(X), method, **options)
        return found.seconds, found.peak_bytes

    def made(X):
        return measured(lambda: resolve_name("covey:agglomerate")(wrap(X), method, **options))

    def remark(ours, real):
        (seconds, size), ratios = ours, np.divide(ours, real)
        return f"{seconds:.3g} s and {size / 1e9:.2f} GB: {ratios[0]:.2f}x and {ratios[1]:.2f}x"

    return Row(
        f"estimate-{name}",
        data,
        {"covey": estimated, "the call": made},
        agree=lambda ours, real: np.all(np.abs(np.log2(np.divide(ours, real))) <= 1),
        runs=1,
        remark=remark,
    )


def bits(X):
    return resolve_name("covey:Bits")(X)


def largest_gap(u, v):
    return abs(u - v).max()


def estimate_rows():
    yield estimate_row("ward", lambda: sentences()[:250_000].copy(), "ward")
    yield estimate_row("ward-recall", sentences, "ward", recall=0.9)
    yield estimate_row("single-recall", sentences, "single", metric="cosine", recall=0.97)
    yield estimate_row("no-structure", lambda: gaussian(100_000, 256), "ward", recall=0.9)
    options = {"metric": "cosine", "max_height": 0.1}
    yield estimate_row("duplicates", lambda: sentences()[:500_000].copy(), "complete", **options)
    yield estimate_row("complete", lambda: glosses()[:60_000].copy(), "complete")
    yield estimate_row("text", words, "ward", metric="chord")
    yield estimate_row("fingerprints", molecules, "single", bits, metric="tanimoto")
    yield estimate_row("places", places, "average", metric="great_circle")
    yield estimate_row("mixed", lambda: mixed_table(250_000), "average", metric="gower")
    yield estimate_row("plane", lambda: blobs(15_000_000, 2), "ward")
    yield estimate_row("function", lambda: blobs(5000, 4), "average", metric=largest_gap)
