"""On a cluster of worker processes, in a process of its own."""

import gc
import os
import sys
import warnings
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, WorkerPlugin, get_task_stream
from numpy.testing import assert_array_equal

import covey
from covey._neighbors.cells import effort

from samples import embeddings, run_python, tied


class DiesOnce(WorkerPlugin):
    """The first worker to start its second such task is killed, with all that it holds."""

    name = "dies"

    def __init__(self, task, marker):
        self.task, self.marker, self.count = task, marker, 0

    def transition(self, key, start, finish, **_):
        self.count += finish == "executing" and self.task in str(key)
        if self.count == 2 and not self.marker.exists():
            self.marker.touch()
            psutil.Process().kill()


def unevenly(X):
    return da.from_array(X, chunks=((0, 7, len(X) // 2, 0, len(X) - len(X) // 2 - 7), -1))


def assert_same_graph(X, **options):
    ours = covey.distributed.proximity_graph(unevenly(X), **options)
    theirs = covey.proximity_graph(X, **options)
    for name in ("indptr", "indices", "data"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name))


def assert_same_tree(X, method, **options):
    ours = covey.distributed.agglomerate(unevenly(X), method, **options)
    assert_array_equal(ours.linkage_matrix, covey.agglomerate(X, method, **options).linkage_matrix)


def assert_same_birch(X):
    lazy = da.from_array(X, chunks=(len(X) // 16, -1))
    ours = covey.distributed.birch(lazy, 12)
    with dask.config.set(scheduler="synchronous"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Running on a single-machine scheduler")
        theirs = covey.distributed.birch(lazy, 12)
        labels = theirs.labels.compute()
    assert_array_equal(ours.centers, theirs.centers)
    assert_array_equal(ours.labels.compute(), labels)


def on_a_cluster(folder):
    X = embeddings(6000, 48).astype(np.float32)
    # Or a worker that is restarting 15 s after an earlier loss is closed for good.
    dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        with get_task_stream() as stream:
            assert_same_graph(X, metric="cosine", k=10)
        assert len({task["worker"] for task in stream.data if "neighbors" in task["key"]}) == 2
        assert_same_graph(X, metric="seuclidean", radius=3)
        assert_same_graph(tied(3000, 60, levels=2) > 0, metric="jaccard", k=5, symmetric=True)
        assert_same_graph(tied(50, 2), metric=lambda u, v: abs(u - v).max())
        for method in ("single", "complete", "average", "centroid"):
            assert_same_tree(X, method)
        effort._EXACT_NS = 1e6  # so that so few rows are searched in cells
        assert_same_graph(X, k=5, recall=0.8)
        assert_same_graph(X, radius=0.8, recall=0.8)
        assert_same_tree(X, "ward", recall=0.8)

        gapped = tied(300, 2)
        gapped[[20, 250], [0, 1]] = np.nan
        with pytest.raises(ValueError, match="rows 20 and 250"):
            assert_same_graph(gapped, metric=covey.Metric("euclidean", missing="pairwise"), k=2)
        while cluster.scheduler.tasks:  # no call leaves anything behind, or this times out
            gc.collect()

        for task, call in {
            "neighbors": lambda: assert_same_graph(X, k=10),
            "on_block": lambda: assert_same_graph(X, k=10, recall=0.8),
            "with_found": lambda: assert_same_tree(X, "ward"),
            "summarise": lambda: assert_same_birch(np.random.default_rng(0).random((80_000, 3))),
        }.items():
            client.register_plugin(DiesOnce(task, folder / task))
            call()
            assert (folder / task).exists()
            client.wait_for_workers(2)


def test_results_equal_the_local_ones_though_workers_are_killed(tmp_path):
    code = (
        f"import pathlib, test_cluster; test_cluster.on_a_cluster(pathlib.Path({str(tmp_path)!r}))"
    )
    folders = Path(__file__).parent, Path(sys.modules["samples"].__file__).parent
    done = run_python(code, PYTHONPATH=os.pathsep.join(map(str, folders)))
    assert "Warning" not in done.stderr
