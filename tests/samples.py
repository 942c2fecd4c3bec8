"""Inputs and small helpers that several test files share."""

import _thread
import json
import os
import platform
import re
import signal
import subprocess
import sys
import textwrap
import threading
import tracemalloc
import zlib
from base64 import b64decode
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
import scipy
from scipy import sparse

import covey
from covey._data.kinds import fit_metric
from covey._distance.metrics.metric import as_metric
from covey._linkage import plan
from covey._neighbors import registry
from covey._neighbors.index import NeighborIndex
from covey._utils.memory import Budget

METHODS = ["single", "complete", "average", "weighted", "centroid", "median", "ward"]
# As an oracle, it then gets weighted Yule wrong, and may crash on distances that are not finite.
OLD_SCIPY = np.lib.NumpyVersion(scipy.__version__) < "1.17.0"
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
rounds_as_scipy = pytest.mark.skipif(
    platform.machine() not in ("x86_64", "AMD64"),
    reason="elsewhere SciPy's compiler fuses its operations",
)
R_POINT_SETS = [
    "fcps_hepta",
    "fcps_lsun",
    "fcps_tetra",
    "sipu_aggregation",
    "sipu_compound",
    "sipu_r15",
    "uci_ecoli",
    "uci_wdbc",
    "uci_wine",
    "uci_yeast",
]
AWKWARD_TEXTS = [
    *("</script>", "<img onerror=alert(1) src=x>", "=1+1", "$x$", "a\tb", 'say "it\'s"'),
    *("\u05e9\u05dc\u05d5\u05dd \u202eabc", "x" * 10_000, "+1", "-1+1", "@SUM(A1)", "\t=1", " =1"),
    *("a;=1", "two\nlines", "<!--", "&amp;", "$title", "\U0001f426"),
]


def labelled_blobs(n, dims, centres=5, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(centres, size=n)
    return rng.uniform(-10, 10, (centres, dims))[labels] + rng.standard_normal((n, dims)), labels


def blobs(n, dims, centres=5, seed=0):
    return labelled_blobs(n, dims, centres, seed)[0]


def tied(n, dims, levels=4, seed=0):
    """Small integers, so that many distances tie and some rows repeat."""
    return np.random.default_rng(seed).integers(1, levels + 1, (n, dims)).astype(float)


def grid(side):
    return np.indices((side, side)).reshape(2, -1).T.astype(float)


def dataset_of(X, metric, pool, queries=None):
    points, _, measure = fit_metric(X, as_metric(metric))
    return measure.dataset(points, pool, None if queries is None else measure.admit(queries))


def hubs(n, count, rng, density=0.004):
    """An adjacency matrix in which some rows are joined to nearly all."""
    adjacent = rng.random((n, n)) < density
    adjacent[rng.permutation(n)[:count]] = rng.random((count, n)) < 0.95
    return np.triu(adjacent | adjacent.T, 1)


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def peak_bytes(call):
    """Of NumPy's arrays."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def run_python(code, check=True, **environment):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def assert_close_and_of_one_type(ours, theirs, **tolerances):
    """What NumPy 2 calls strict."""
    ours, theirs = np.asanyarray(ours), np.asanyarray(theirs)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    np.testing.assert_allclose(ours, theirs, **tolerances)


def polars_cases(make):
    """What make(polars) lists, or nothing: polars has no build for free-threaded Python."""
    return make(import_module("polars")) if find_spec("polars") else []


def content_of(page):
    """All the data in a `Page`, as its script would open it."""
    blocks = [zlib.decompress(b64decode(b)) for b in re.findall('stream">(.*?)<', page.html)]

    def opened(part):
        if "block" not in part:
            return part
        block, kind = blocks[part["block"]], part["type"]
        if kind in ("text", "json"):
            return json.loads(block) if kind == "json" else block.decode().split("\0")[:-1]
        planes = np.frombuffer(block, np.uint8).reshape(np.dtype(kind).itemsize, -1)
        return np.frombuffer(planes.T.tobytes(), kind)

    return json.loads(blocks[-1], object_hook=opened)


def deep_chain(n):
    """A tree in which leaf i joins all the earlier ones at height i."""
    steps = np.arange(1.0, n)
    Z = np.column_stack([steps, n + steps - 2, steps, steps + 1])
    Z[0, :2] = 0, 1
    return covey.Dendrogram.from_linkage(Z)


def interrupted(call, when):
    """Press Ctrl-C during a call, once `when()` holds, and expect the call to raise for it."""
    finished = threading.Event()

    def press():
        while not finished.wait(0.001):
            if when():
                return _thread.interrupt_main()

    # A process that a shell started in the background ignores the signal.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    presser = threading.Thread(target=press)
    presser.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        finished.set()
        presser.join()
        signal.signal(signal.SIGINT, inherited)


def embeddings(n, dims, seed=0):
    """Unit rows around overlapping topics, with a falling spectrum, as a text model gives."""
    rng = np.random.default_rng(seed)
    topics = rng.standard_normal((n // 20 + 1, dims))
    rows = topics[rng.integers(len(topics), size=n)] + 1.2 * rng.standard_normal((n, dims))
    rows *= np.linspace(1, 0.3, dims)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def texts(n, n_words, length=8, seed=0):
    """Sparse rows of positive weights, whose columns are as unevenly common as words are."""
    rng = np.random.default_rng(seed)
    odds = 1 / np.arange(2, n_words + 2)
    rows = np.repeat(np.arange(n), rng.integers(1, 2 * length, n))
    words = rng.choice(n_words, len(rows), p=odds / odds.sum())
    weights = np.log(words + 3.0) * rng.uniform(0.5, 1.5, len(rows))
    return sparse.csr_array((weights, (rows, rng.permutation(n_words)[words])), (n, n_words))


def fingerprints(n, n_bits, share=0.1, seed=0):
    """A boolean table of families of near copies, with uneven counts."""
    rng = np.random.default_rng(seed)
    families = rng.random((n // 8 + 1, n_bits)) < share * rng.uniform(0.3, 1.7, (n // 8 + 1, 1))
    rows = families[rng.integers(len(families), size=n)]
    return rows & (rng.random(rows.shape) < 0.85) | (rng.random(rows.shape) < share / 8)


def packed(table, **options):
    return covey.Bits(np.packbits(table, axis=1), table.shape[1], **options)


def edit_distance(a, b):
    costs = list(range(len(b) + 1))
    for i, x in enumerate(a):
        above, costs = costs, [i + 1]
        for j, y in enumerate(b):
            costs.append(min(above[j] + (x != y), above[j + 1] + 1, costs[j] + 1))
    return costs[-1]


def _edited(X, rows, values):
    X = X.copy()
    X[rows] = values
    return X


def _clumped(X, rng, share, width):
    """That share of the rows is in three clumps."""
    rows = rng.permutation(len(X))[: int(share * len(X))]
    return _edited(X, rows, X[rows % 3] + width * rng.standard_normal(X[rows].shape))


def _near_ties(X, rng):
    """A third of the rows have two others at distances that differ by 1e-12."""
    count = len(X) // 3
    steps = rng.standard_normal((2, count, X.shape[1]))
    steps *= rng.uniform(0.4, 0.5, (count, 1)) / np.linalg.norm(steps, axis=2, keepdims=True)
    steps[1] *= 1 + rng.choice([-2e-12, 2e-12], (count, 1))
    return np.vstack([X[:count], *(X[:count] + steps)])


# What embeddings are made into, to strain a search that works on rounded rows.
STRAINS = {
    "clean": lambda X, rng: X,
    "copies": lambda X, rng: _edited(X, rng.permutation(len(X))[: len(X) // 16], X[1]),
    "tight clumps": lambda X, rng: _clumped(X, rng, 0.8, 1e-5),
    "loose clumps": lambda X, rng: _clumped(X, rng, 0.8, 3e-3),
    "only clumps": lambda X, rng: _clumped(X, rng, 1, 1e-6),
    "one wide column": lambda X, rng: X * np.where(np.arange(X.shape[1]) == 5, 100, 1),
    "offset": lambda X, rng: X + 1e6,
    "outlier": lambda X, rng: _edited(X, 7, X[7] * 1e25),
    "lengths": lambda X, rng: X * 10 ** rng.uniform(-3, 3, (len(X), 1)),
    "near ties": _near_ties,
    "sorted": lambda X, rng: X + np.linspace(0, 30, len(X))[:, None] * X[0],
}
# And one that cuts them into cells.
HARD_FOR_CELLS = {name: STRAINS[name] for name in STRAINS if name not in ("clean", "copies")} | {
    "copies of one row": lambda X, rng: _edited(X, rng.random(len(X)) < 0.3, X[1]),
    "copies of many rows": lambda X, rng: X[rng.integers(len(X), size=len(X))],
    "a clump": lambda X, rng: np.where(rng.random((len(X), 1)) < 0.4, X[1] + 1e-4 * X, X),
    "sorted by topic": lambda X, rng: X[np.argsort((X @ X[:30].T).argmax(axis=1))],
    "far groups": lambda X, rng: X + 100 * (rng.random((len(X), 1)) < 0.5),
    "no structure": lambda X, rng: rng.normal(size=X.shape),
    "ties": lambda X, rng: np.sign(X),
    "all equal": lambda X, rng: np.ones_like(X),
}


def index_as(kind, dataset, pool):
    """Whether or not the registry would choose it."""
    return kind(dataset, pool, Budget.of(None))


def brute_force(dataset, pool):
    return index_as(NeighborIndex, dataset, pool)


def force_engine(name, monkeypatch):
    """An engine by its name; for the centres, with the index after it, as in "CENTRES:KdTree"."""
    engine, _, index = name.partition(":")
    monkeypatch.setattr(plan, "choose_engine", lambda *_: plan.Engine[engine])
    monkeypatch.setattr(plan, "tries_cache", lambda *_: False)
    if index:
        (kind,) = (kind for kind in registry.INDEXES if kind.__name__ == f"{index}Index")
        monkeypatch.setattr(kind, "suits", lambda dataset, *_: dataset.centre_table is not None)
        monkeypatch.setattr(registry, "INDEXES", [kind, NeighborIndex])
