"""covey among threads, forks, signals and memory limits."""

import contextlib
import gc
import os
import sys
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from numpy.testing import assert_equal
from scipy import sparse

import covey

from samples import METHODS, blobs, deep_chain, embeddings, interrupted, linux, run_python

unsanitized = pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="ASan holds memory back")


def along_graphs(X, **options):
    """Stopped early, so that the clusters' tables are still there at the end."""
    graph, options = covey.proximity_graph(X, k=80), options | {"max_height": 0.5}
    return [
        covey.agglomerate(**source, method=method, **options).linkage_matrix
        for source, method in (
            ({"distances": graph, "absent": "skip"}, "average"),
            ({"X": X, "connectivity": graph}, "ward"),
        )
    ]


def everything(X, **options):
    return [
        *along_graphs(X, **options),
        covey.pdist(X, **options),
        covey.proximity_graph(X, radius=1, **options).data,
        *(covey.linkage(X, method, **options) for method in METHODS),
        covey.agglomerate(X, "average", algorithm="low_memory", **options).cut_dynamic().labels,
        covey.affinity_propagation(X, quantile=0.9, convergence_iter=30, **options).labels,
        covey.birch(X, 5, max_entries=99, **options).labels,
    ]


def test_calls_from_several_threads():
    X = blobs(700, 3)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: everything(X, n_jobs=2), range(4)))
    assert_equal(results, [everything(X, n_jobs=1)] * 4)


def test_threads_share_embeddings_and_their_models():
    X = embeddings(5000, 64).astype(np.float32)

    def fit():
        return [
            covey.agglomerate(X, "ward").cut(n_clusters=300),
            covey.birch(X, 50, metric="cosine"),
            covey.affinity_propagation(X[:600], metric="cosine"),
        ]

    def ask(models):
        graph = covey.proximity_graph(X, metric="cosine", k=5)
        return [graph.indices, *(model.predict(X) for model in models)]

    with ThreadPoolExecutor(4) as pool:
        assert_equal(list(pool.map(ask, [fit()] * 4)), [ask(fit())] * 4)


def test_helpers_that_fail_at_once():
    def fail(u, v):
        if threading.current_thread() is not threading.main_thread():
            meeting.wait()
            raise KeyError("together")
        return 1.0

    for _ in range(5):
        meeting = threading.Barrier(3, timeout=60)
        with pytest.raises(KeyError, match="together"):
            covey.pdist(np.zeros((3000, 1)), fail, n_jobs=4)


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_no_module_turns_the_gil_on():
    code = """
        import importlib, pkgutil, sys, covey
        for module in pkgutil.walk_packages(covey.__path__, "covey."):
            if not module.name.startswith("covey._utils.vector_"):  # which hold others
                importlib.import_module(module.name)
        print(sys._is_gil_enabled())
    """
    assert run_python(code, PYTHON_GIL="").stdout == "False\n"


@pytest.mark.parametrize(
    "start", ["threading.Thread(target=late).start()", "atexit.register(late)"]
)
def test_a_call_that_outlives_the_main_thread(start):
    code = f"""
        import atexit, threading, time, numpy as np, covey
        X = np.random.default_rng(0).random((20_000, 3))
        def late():
            while threading.main_thread().is_alive():
                time.sleep(0.01)
            covey.estimators.AgglomerativeClustering().fit(X)
            print(np.array_equal(covey.linkage(X, n_jobs=3), covey.linkage(X, n_jobs=1)))
        {start}
    """
    assert run_python(code).stdout == "True\n"


@pytest.mark.parametrize("allowed", [0, 1])
def test_when_the_system_refuses_more_threads(allowed, monkeypatch):
    real, most = threading.Thread.start, threading.active_count() + allowed

    def start(thread):
        if threading.active_count() >= most:
            raise RuntimeError("can't start new thread")
        real(thread)

    X = blobs(700, 3)
    monkeypatch.setattr(threading.Thread, "start", start)
    assert_equal(everything(X, n_jobs=4), everything(X, n_jobs=1))


@linux
def test_a_forked_child_after_its_parent():
    code = """
        import os, numpy as np, covey
        X = np.random.default_rng(0).random((20_000, 3))
        work = lambda: (covey.birch(X, 5, n_jobs=2).labels.sum(), covey.linkage(X, n_jobs=2).sum())
        before = work()
        if not os.fork():
            os._exit(work() != before)
        assert os.wait()[1] == 0
    """
    run_python(code)


@linux
@unsanitized
def test_under_an_address_space_cap():
    code = """
        import resource, numpy as np, psutil, scipy.sparse, covey
        X = np.random.default_rng(0).random((30_000, 2))
        expected = covey.linkage(X, "ward")
        cap = psutil.Process().memory_info().vms + 400_000_000
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        for call in (
            lambda: covey.pdist(X),
            lambda: covey.agglomerate(X, algorithm="matrix"),
            lambda: covey.proximity_graph(X, radius=1),
            lambda: covey.affinity_propagation(X, preference=-1e4),
        ):
            try:
                call()
            except MemoryError:
                print("refused")
        assert np.array_equal(covey.linkage(X, "ward"), expected)
    """
    assert run_python(code).stdout.split() == ["refused"] * 4


def cloud(n, dims):
    return np.random.default_rng(0).random((n, dims))


def random_graph(n, k):
    return covey.neighbor_graph((n * cloud(n, k)).astype(int), np.ones((n, k)))


def with_points(tree, X):
    return covey.Dendrogram.from_linkage(tree.linkage_matrix, X=X, method="average")


# Each would run for many seconds, and most for minutes.
LONG_CALLS = {
    "tiles": lambda: covey.pdist(cloud(5000, 800), "minkowski", p=2.5),
    "tree search": lambda: covey.proximity_graph(cloud(200_000, 16), k=5),
    "radius scan": lambda: covey.proximity_graph(cloud(200_000, 8), radius=0, metric="canberra"),
    "cluster distance": lambda: covey.cluster_distance(*[cloud(300_000, 8)] * 2, "average"),
    "scatter": lambda: covey.scatter(cloud(9000, 4000)),
    "rounds": lambda: covey.agglomerate(cloud(150_000, 24)),
    "heap": lambda: covey.agglomerate(cloud(150_000, 24), "median"),
    "spanning tree": lambda: covey.agglomerate(cloud(200_000, 24), "single"),
    "neighbor_lists": lambda: covey.agglomerate(cloud(200_000, 24), "average"),
    "connectivity": lambda: covey.agglomerate(
        cloud(300_000, 8), "average", connectivity=sparse.eye(300_000, k=1)
    ),
    "threshold": lambda: covey.agglomerate(
        cloud(200_000, 8), "average", metric="canberra", max_height=0.1
    ),
    "sparse graph": lambda: covey.agglomerate(
        distances=random_graph(400_000, 15), method="average", absent=2
    ),
    "function": lambda: covey.linkage(cloud(9000, 2), metric=lambda u, v: abs(u - v).sum()),
    "scores": lambda: with_points(deep_chain(300_000), cloud(300_000, 2)).score_cuts([2]),
    "correlation": lambda: with_points(
        deep_chain(300_000), cloud(300_000, 2)
    ).cophenetic_correlation(),
    "predict": lambda: (
        with_points(deep_chain(300_000), cloud(300_000, 2))
        .cut(n_clusters=2, predict="linkage")
        .predict(cloud(300_000, 2))
    ),
    "silhouettes": lambda: covey.Clustering.from_labels(
        np.arange(300_000) % 2, cloud(300_000, 8)
    ).silhouettes(),
    "stability": lambda: covey.agglomerate(cloud(2000, 8)).cut(n_clusters=5).stability(10**5),
    "support": lambda: covey.agglomerate(cloud(100, 200)).support(10**6),
    "leaf order": lambda: covey.agglomerate(cloud(9000, 2)).optimally_ordered(n_jobs=1),
    "quantile": lambda: covey.affinity_propagation(cloud(200_000, 8)),
    "implicit": lambda: covey.affinity_propagation(cloud(100_000, 8), preference=-1),
    "dense": lambda: covey.affinity_propagation(
        cloud(2000, 2), algorithm="matrix", max_iter=10**9, convergence_iter=10**9
    ),
    "range": lambda: covey.preference_range(cloud(9000, 2), exact=True),
    "phase 1": lambda: covey.birch([cloud(100_000, 8)] * 10_000, 5),
    "phase 4": lambda: covey.birch(cloud(9000, 8), 500).refine([cloud(100_000, 8)] * 10_000),
}


@pytest.mark.parametrize("call", LONG_CALLS.values(), ids=LONG_CALLS)
def test_ctrl_c(call):
    later = time.monotonic() + 0.5
    interrupted(call, when=lambda: time.monotonic() > later)
    assert covey.linkage(cloud(600, 2)).shape == (599, 4)


@unsanitized
def test_repeated_and_failed_calls_leak_nothing():
    X = blobs(600, 3)
    gaps = np.where(np.arange(600)[:, None] % 3 == np.arange(3), X, np.nan)

    def memory_after(rounds):
        for _ in range(rounds):
            everything(X, n_jobs=2)
            for failing in (
                lambda: covey.proximity_graph(X, radius=99, max_memory=2e6),
                lambda: covey.affinity_propagation(X, preference=-1e6, max_memory=2e6),
                lambda: covey.linkage(gaps, metric=covey.Metric("cityblock", missing="pairwise")),
                lambda: covey.linkage(X, covey.LanceWilliams(lambda *sizes: None)),
            ):
                with contextlib.suppress(MemoryError, ValueError):
                    failing()
                    pytest.fail("it should not succeed")
        gc.collect()
        return psutil.Process().memory_info().rss, len(gc.get_objects()), sys.getrefcount(X)

    before, after = memory_after(10), memory_after(40)
    # Any one of the buffers in these calls, lost each time, would come to more than this.
    assert after[0] - before[0] < 20e6
    assert after[1] - before[1] < 40
    assert after[2] == before[2]
