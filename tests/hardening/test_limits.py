"""The limits of a container, of threadpoolctl and of max_memory are kept."""

import threading

import dask.array as da
import numpy as np
import pytest
import threadpoolctl

import covey
from covey._utils import memory
from covey._utils.threads import usable_cores
from covey.estimators import AffinityPropagation, AgglomerativeClustering

from samples import blobs, embeddings, peak_bytes, run_python

several_cores = pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")


@several_cores
def test_the_default_threads_follow_what_joblib_grants():
    """joblib reads a container's quota, and takes this variable as one more such limit."""
    shown = run_python("import covey; covey.show_config()", LOKY_MAX_CPU_COUNT="1").stdout
    assert "threads: 1" in shown


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/", {"memory.max": "2000000"}),
        ("0::/jobs/one", {"jobs/one/memory.max": "max", "jobs/memory.max": "2000000"}),
        ("0::/jobs/one", {"jobs/one/memory.max": "2000000", "jobs/memory.max": "9000000"}),
        ("5:cpu:/\n4:memory:/job\n0::/", {"memory/job/memory.limit_in_bytes": "2000000"}),
        ("0::/job", {"job/memory.max": "max", "job/memory.high": "2000000"}),
        ("3:cpu,memory:/job", {"cpu,memory/job/memory.limit_in_bytes": "2000000"}),
        ("3:cpu,memory:/job", {"memory/job/memory.limit_in_bytes": "2000000"}),
        ("4:memory:/outside/the/container", {"memory/memory.limit_in_bytes": "2000000"}),
    ],
)
def test_the_default_memory_is_half_of_a_containers(own, files, tmp_path, monkeypatch):
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own", raising=False)
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path, raising=False)
    monkeypatch.setattr(memory, "_default_budget", memory._default_budget.__wrapped__)
    with pytest.raises(MemoryError, match="needs 4 MB, but max_memory is 1 MB"):
        covey.pdist(blobs(1000, 2))


@several_cores
@pytest.mark.parametrize("user_api", [None, "openmp"])
@pytest.mark.parametrize(
    "call",
    [
        lambda X, metric: AgglomerativeClustering(metric=metric, linkage="average").fit(X),
        lambda X, metric: AffinityPropagation(affinity=metric, damping=0.9).fit(X),
        covey.pdist,
    ],
)
def test_threadpoolctl_limits_the_threads_while_it_is_in_force(call, user_api):
    def max_threads():
        counts = {0}

        def metric(u, v):
            counts.add(threading.active_count() - before)
            return abs(u[0] - v[0])

        before = threading.active_count()
        call(blobs(150, 1), metric)
        return 1 + max(counts)

    with threadpoolctl.threadpool_limits(1, user_api):
        assert max_threads() == 1
    assert max_threads() > 1


@pytest.mark.parametrize(("n", "max_memory"), [(100_000, 2e7), (30_000, 2e7)])
@pytest.mark.parametrize("rule", [{}, {"n_clusters": 2}], ids=str)
def test_affinity_refuses_within_its_budget(n, max_memory, rule):
    X = blobs(n, 3)

    def refused():
        with pytest.raises(MemoryError, match=r"max_memory.* 20 MB.*birch"):
            covey.affinity_propagation(X, max_memory=max_memory, n_jobs=2, **rule)

    assert peak_bytes(refused) < max_memory


def test_scatter_leaves_room_for_ctrl_c_between_its_products(monkeypatch):
    """A signal waits for BLAS to return, so no call may hold much of the work."""
    work = []

    def counted(a, b, real=np.matmul):
        work.append(a.size * b.shape[1])
        return real(a, b)

    X = blobs(9000, 600)
    monkeypatch.setattr(np, "matmul", counted)
    result = covey.scatter(X)
    assert sum(work) >= X.size * 600
    assert max(work) <= 2**31 < X.size * 600
    np.testing.assert_allclose(result.covariance(), np.cov(X.T), atol=1e-9)
    np.testing.assert_array_equal(result.total, result.total.T)


AFTER_PER_CLUSTER = """
import os
{first}
import distributed
with distributed.LocalCluster(n_workers=1, dashboard_address=None) as cluster:
    import covey
    from covey._utils.threads import usable_cores
    with cluster.get_client() as client:
        print(usable_cores(), *client.run(usable_cores).values())
"""


@several_cores
@pytest.mark.parametrize(
    ("first", "is_capped"),
    [
        ("", False),
        ("import covey", False),
        ("os.environ['OMP_NUM_THREADS'] = '1'; import covey", True),
    ],
)
def test_a_local_cluster_of_dask_leaves_this_process_its_cores(first, is_capped, monkeypatch):
    for name in ("OMP_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_"):
        monkeypatch.delenv(name, raising=False)
    here, worker = map(int, run_python(AFTER_PER_CLUSTER.format(first=first)).stdout.split())
    assert (here > 1, worker) == (not is_capped, 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("method", "metric"),
    [("ward", "chord"), ("average", "cosine"), ("complete", "euclidean"), ("single", "cosine")],
)
def test_quantized_rows_keep_to_max_memory(method, metric, dtype):
    X, trees = embeddings(6000, 384).astype(dtype), []
    options = {"max_memory": 24e6, "n_jobs": 2}
    assert peak_bytes(lambda: trees.append(covey.linkage(X, method, metric, **options))) < 24e6
    np.testing.assert_allclose(trees[0], covey.linkage(X, method, metric), rtol=1e-12)


@pytest.mark.parametrize("outlier_factor", [None, 1.5])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_birch_stops_once_no_label_changes(metric, outlier_factor):
    class Counted(list):
        readings = 0

        def __iter__(self):
            self.readings += 1
            assert self.readings < 60
            return super().__iter__()

    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(60, 4))
        options = {"metric": metric, "outlier_factor": outlier_factor, "refine_passes": 10**9}
        result = covey.birch(Counted([X]), 4, **options)
        np.testing.assert_array_equal(result.predict(X), result.labels)
    lazy = covey.distributed.birch(da.from_array(X, chunks=(30, 4)), 4, **options)
    np.testing.assert_array_equal(lazy.predict(X), lazy.labels)
