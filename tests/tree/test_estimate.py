"""`estimate`, on a clock that follows a known law."""

import pickle

import numpy as np
import pytest

import covey
from covey._tree import estimate
from covey._tree.problem import Problem

from samples import blobs, edit_distance, embeddings, fingerprints, peak_bytes, texts


@pytest.fixture
def law(monkeypatch):
    """Sets the seconds that a linkage of so many rows takes. Returns the rows of each that runs."""
    now, sizes, build = [0.0], [], Problem.linkage_matrix

    def set_law(seconds):
        def timed(problem):
            sizes.append(problem.params.n)
            now[0] += seconds(problem.params.n)
            return build(problem)

        monkeypatch.setattr(Problem, "linkage_matrix", timed)
        monkeypatch.setattr(estimate, "perf_counter", lambda: now[0])
        return sizes

    return set_law


def test_a_search_of_all_pairs_is_extrapolated(law):
    sizes = law(seconds := lambda n: 1e-4 * n + 5e-8 * n * n)
    found = covey.estimate(embeddings(200_000, 32), "single")
    assert found.seconds == pytest.approx(seconds(200_000), 0.01)
    assert sum(map(seconds, sizes)) < 4


def test_a_kd_tree_is_taken_to_be_nearly_linear(law):
    law(seconds := lambda n: 1e-5 * n**1.15)
    assert covey.estimate(blobs(300_000, 2)).seconds == pytest.approx(seconds(300_000), 0.01)


def test_a_recall_is_tried_as_if_the_exact_search_were_as_slow_as_on_all_rows(law, monkeypatch):
    monkeypatch.setattr(estimate, "_MAX_CELLS", 1 << 20)
    law(lambda n: 5e-5 * n)
    X = np.tile(embeddings(20_000, 48).astype(np.float16), (40, 1))
    X[:, :8] += np.random.default_rng(0).normal(0, 0.05, (len(X), 8))
    assert 40 < covey.estimate(X, recall=0.9, weights=np.ones(len(X))).seconds < 60


def test_a_short_call_is_timed_whole(law):
    law(lambda n: 1e-4 * n)
    assert covey.estimate(blobs(500, 3)).seconds == pytest.approx(0.05, 0.01)


POINTS = blobs(2000, 3)
GRAPH = covey.proximity_graph(POINTS, k=5)


@pytest.mark.parametrize(
    "call",
    [
        {"X": [[1.0]]},
        {"X": texts(2000, 3000), "method": "average", "metric": "cosine"},
        {
            "X": fingerprints(2000, 128),
            "method": "complete",
            "metric": "tanimoto",
            "max_height": 0.5,
        },
        {"X": ["a", "ab", "abc"] * 50, "method": "single", "metric": edit_distance},
        {"X": POINTS, "metric": "gower", "method": covey.LanceWilliams.flexible(-0.25)},
        {"X": POINTS, "connectivity": GRAPH, "weights": np.arange(1, 2001)},
        {"X": POINTS, "ties": "scipy", "n_jobs": 1, "progress": True},
        {"distances": covey.pdist(POINTS), "method": "average"},
        {"distances": GRAPH, "method": "average", "absent": "skip"},
    ],
    ids=lambda call: " ".join(call),
)
def test_every_kind_of_call(call, law):
    law(lambda n: 1e-6 * n * n)
    found = covey.estimate(**call)
    assert 0 < found.seconds < 8
    assert 0 < found.peak_bytes < 1e8


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (embeddings(3000, 32), {"algorithm": "matrix"}),
        (embeddings(12_000, 128).astype(np.float32), {"method": "single"}),
        (blobs(100_000, 2), {}),
    ],
)
def test_memory_is_within_a_factor_of_two(X, options, law):
    peak = peak_bytes(lambda: covey.agglomerate(X, **options))
    law(lambda n: n / len(X) * 2)
    assert peak / 2 < covey.estimate(X, **options).peak_bytes < 2 * peak


def test_a_call_that_would_not_fit_gets_its_figure(law):
    law(lambda n: 1e-6 * n * n)
    found = covey.estimate(blobs(100_000, 2), algorithm="matrix", max_memory=1e9)
    assert found.peak_bytes == pytest.approx(8e10, 0.01)


def test_a_table_that_must_be_converted_counts_twice_and_a_map_not_at_all(law, tmp_path):
    law(lambda n: n / 4000)
    peaks = {}
    for kind in ("f8", "i4"):
        np.save(tmp_path / kind, (100 * embeddings(20_000, 512)).astype(kind))
        X = np.load(tmp_path / f"{kind}.npy", mmap_mode="r")
        peaks[kind] = covey.estimate(X, "single").peak_bytes
    assert peaks["f8"] < 8 * X.size
    assert peaks["i4"] > 2 * 8 * X.size


def test_it_pickles_in_the_numbered_format():
    found = covey.Estimate(1.5, 100)
    assert pickle.loads(pickle.dumps(found)) == found
    assert "format_version" in found.__getstate__()


def test_it_prints_readably():
    assert str(covey.Estimate(0.0314, 12_345)) == "about 0.031 seconds and 12 kB"
    assert repr(covey.Estimate(3e6, 4.2e12)) == "about 35 days and 4.2 TB"


def test_wrong_arguments_are_refused_as_agglomerate_would():
    with pytest.raises(TypeError, match=r"arguments of agglomerate.*n_clusters"):
        covey.estimate(POINTS, n_clusters=3)
    with pytest.raises(ValueError, match="Euclidean"):
        covey.estimate(POINTS, "ward", metric="cityblock")
