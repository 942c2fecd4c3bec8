"""Trees of long rows, which the quantized index builds."""

import re
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy

import covey
from covey._linkage.engines import centres, forest
from covey._neighbors.quantized import index as quantized
from covey._neighbors.quantized import quantizer
from covey._neighbors.quantized.rows import tile_rates

from reference.linkage import check_by_replay
from samples import METHODS, STRAINS, embeddings, interrupted, peak_bytes

SQUARED_MEANS = [(method, "cosine") for method in ("average", "weighted")]
CASES = [(method, "euclidean") for method in METHODS] + SQUARED_MEANS


@pytest.fixture
def small_rows_quantized(monkeypatch):
    monkeypatch.setattr(quantized, "_MIN_PAIRS", 0)
    monkeypatch.setattr(quantized, "_MIN_SIDE", 0)
    monkeypatch.setattr(quantized, "_LONG_ROW", 16)


def tree(X, method, metric="euclidean", algorithm="low_memory", **options):
    found = covey.agglomerate(X, method, metric=metric, algorithm=algorithm, **options)
    return found.linkage_matrix


@pytest.mark.parametrize(("method", "metric"), CASES)
def test_trees_equal_scipys(method, metric):
    X = embeddings(2600, 96).astype(np.float32)
    expected = hierarchy.linkage(X.astype(float), method, metric)
    assert_allclose(covey.linkage(X, method, metric), expected, rtol=1e-10)


@pytest.mark.parametrize(("method", "metric"), CASES)
@pytest.mark.parametrize("strain", STRAINS)
def test_strained_trees_are_those_of_the_matrix(method, metric, strain, rng, small_rows_quantized):
    X = STRAINS[strain](embeddings(1100, 48), rng)
    weights = rng.uniform(0.5, 3, len(X))
    ours = tree(X, method, metric, weights=weights)
    expected = tree(X, method, metric, "matrix", weights=weights)
    assert_allclose(ours, expected, rtol=1e-9)


@pytest.mark.parametrize("method", ["single", "ward", "centroid", "complete"])
def test_of_two_candidates_1e_12_apart_the_nearer_merges(method, rng, small_rows_quantized):
    X = STRAINS["near ties"](10 * embeddings(1200, 48), rng)
    steps = np.linalg.norm(X[400:].reshape(2, 400, -1) - X[:400], axis=2)
    expected = np.column_stack([np.arange(400), np.arange(400) + 400 * (1 + steps.argmin(axis=0))])
    pairs = tree(X, method)[:, :2]
    pairs = pairs[pairs[:, 1] < len(X)]
    assert_array_equal(pairs[pairs[:, 0].argsort()], expected)


@pytest.mark.parametrize(("method", "metric"), CASES)
def test_tied_trees_are_valid_and_the_same_on_every_tile_and_pool(
    method, metric, rng, small_rows_quantized, monkeypatch
):
    X = 1.0 + rng.integers(2, size=(1100, 20))
    expected = tree(X, method, metric, n_jobs=1)
    check_by_replay(tree(X[:400], method, metric), covey.distance_matrix(X[:400], metric), method)
    for n_jobs, tile in enumerate(tile_rates(), 2):
        monkeypatch.setattr(quantizer, "tile_rates", lambda tile=tile: {tile: 100})
        assert_array_equal(tree(X, method, metric, n_jobs=n_jobs), expected)


@pytest.mark.parametrize(("power", "weight"), [(505, 1), (460, 1e30), (-480, 1e-30)])
@pytest.mark.parametrize("metric", ["sqeuclidean", "cityblock"])
def test_a_mean_near_the_ends_of_float64(power, weight, metric, rng, small_rows_quantized):
    X, weights = rng.standard_normal((1000, 24)), np.full(1000, weight)
    scale = 2.0 ** (power if metric == "sqeuclidean" else 2 * power)
    expected = tree(X, "average", metric, "matrix") * [1, 1, 2.0 ** (2 * power), 1]
    assert_allclose(tree(X * scale, "average", metric, weights=weights), expected, rtol=1e-9)


@pytest.mark.parametrize("heavy", [300, 1e4, 1e7])
def test_a_heavy_centroid_that_takes_in_the_rest(heavy, rng, small_rows_quantized):
    """It hardly moves, so it follows a long list, while other unions come and go."""
    X, weights = embeddings(2000, 48), np.ones(2000)
    X[0], weights[0] = 0.01 * X[0], heavy
    X[1:] *= rng.uniform(0.9, 1.1, (1999, 1)) * (1 + np.arange(1999) % 2)[:, None]
    expected = tree(X, "centroid", algorithm="matrix", weights=weights)
    assert_allclose(tree(X, "centroid", weights=weights), expected, rtol=1e-9)


@pytest.mark.parametrize(("method", "metric"), [("ward", "euclidean"), *SQUARED_MEANS])
@pytest.mark.parametrize("length", [1, 2])
def test_lists_that_keep_running_out(
    method, metric, length, rng, small_rows_quantized, monkeypatch
):
    monkeypatch.setattr(centres, "_LENGTH_IN_ROUNDS", length)
    X, weights = embeddings(500, 30), 10 ** rng.uniform(-3, 3, 500)
    expected = tree(X, method, metric, "matrix", weights=weights)
    assert_allclose(tree(X, method, metric, weights=weights), expected, rtol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_complete_linkage_from_short_lists(metric, small_rows_quantized, monkeypatch):
    monkeypatch.setattr(forest, "_LIST_LENGTH", 4)
    X = embeddings(1500, 48)
    expected = hierarchy.linkage(X, "complete", metric)
    assert_allclose(tree(X, "complete", metric), expected, rtol=1e-10)
    stopped = tree(X, "complete", metric, max_height=expected[1300:1302, 2].mean())
    assert_allclose(stopped[:1301], expected[:1301], rtol=1e-10)
    assert np.isinf(stopped[1301:, 2]).all()


@pytest.mark.parametrize("budget", [8e6, 14e6, 24e6])
def test_complete_linkage_stays_within_its_budget(budget, small_rows_quantized):
    X, trees = embeddings(6000, 384).astype(np.float32), []
    options = {"max_memory": budget, "n_jobs": 2}
    assert peak_bytes(lambda: trees.append(covey.linkage(X, "complete", **options))) < budget
    assert_array_equal(trees[0], tree(X, "complete"))


@pytest.mark.parametrize("method", METHODS)
def test_predict(method, request):
    X = embeddings(2200, 40)
    cut = covey.agglomerate(X[:1500], method).cut(n_clusters=600)
    expected = cut.predict(X[1500:])
    request.getfixturevalue("small_rows_quantized")
    assert_array_equal(cut.predict(X[1500:]), expected)


@pytest.mark.parametrize(("method", "metric"), [("ward", "euclidean"), ("median", "chord")])
def test_a_refusal_names_a_budget_that_is_enough(method, metric):
    X = embeddings(6000, 384).astype(np.float32)
    with pytest.raises(MemoryError, match=r"needs [\d.]+ MB, but max_memory is 1 MB") as refusal:
        covey.agglomerate(X, method, metric=metric, max_memory=1e6)
    need = 1.01e6 * float(re.search(r"needs ([\d.]+)", str(refusal.value))[1])
    assert (
        peak_bytes(lambda: covey.linkage(X, method, metric, max_memory=need)) < need < 3 * X.nbytes
    )


def test_a_search_that_cannot_afford_quantized_rows_uses_brute_force():
    X = embeddings(6000, 384).astype(np.float32)
    options = {"k": 2, "max_memory": 3e6, "n_jobs": 2}
    assert peak_bytes(lambda: covey.proximity_graph(X, **options)) < 3e6
    assert (covey.proximity_graph(X, **options) != covey.proximity_graph(X, k=2)).nnz == 0


def test_progress_rises_through_the_search_and_then_the_merges(capsys):
    covey.agglomerate(embeddings(3000, 256), progress=True)
    shown = re.findall(r"(\w+): +(\d+)%", capsys.readouterr().err)
    assert shown[:2] == [("starting", "0"), ("neighbors", "0")]
    assert shown[-1] == ("merging", "100")
    assert shown == sorted(shown, key=lambda step: (step[0] == "merging", int(step[1])))


@pytest.mark.parametrize("method", ["ward", "single", "median"])
def test_ctrl_c_ends_a_search(method):
    X, start = embeddings(60_000, 64), time.monotonic()
    interrupted(lambda: covey.linkage(X, method, n_jobs=1), lambda: time.monotonic() > start + 0.5)
