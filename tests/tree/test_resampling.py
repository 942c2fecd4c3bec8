"""Stability and support: against plain loops on the same draws, and against R."""

import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import norm

import covey
from covey import LanceWilliams, Metric
from covey._data import resamples
from covey._data.kinds import fit_metric
from covey._distance.metrics.metric import as_metric
from covey._distance.pairwise import fill
from covey._tree.support import unbiased
from covey._utils.memory import Budget
from covey.estimators import AgglomerativeClustering

from reference import explaining as reference
from samples import METHODS, blobs, same_partition

X = blobs(50, 3, centres=5) + 3 * np.random.default_rng(0).normal(size=(50, 3))
WIDE = np.random.default_rng(0).normal(size=(14, 20)) + np.arange(14)[:, None] % 3 * np.sin(
    range(20)
)
D, WEIGHTS = cdist(X, X), 1 + np.arange(50) % 3
GRAPH = covey.proximity_graph(X, k=8, symmetric=True)


@pytest.fixture
def from_r():
    folder = os.environ.get("COVEY_REFERENCE_DIR") or pytest.skip("COVEY_REFERENCE_DIR is not set")
    return lambda name, **how: pd.read_csv(
        Path(folder, "reference/stability", f"{name}.csv"), **how
    )


def test_stability_is_that_of_clusterboot(from_r):
    profiles, expected = from_r("profiles", header=None), from_r("stability")
    cut = covey.agglomerate(profiles, "ward").cut(n_clusters=4)
    assert same_partition(cut.labels, expected.label)
    assert_allclose(cut.stability(2000)[cut.labels], expected.stability, atol=0.03)


def test_support_is_that_of_pvclust(from_r):
    profiles, expected = from_r("profiles", header=None), from_r("support")
    tree = covey.agglomerate(profiles, "average", metric="correlation")
    assert_allclose(tree.linkage_matrix[:, 2], expected.height)
    found, is_clear = tree.support(2000), expected.share > 0.02
    assert_allclose(found.share, expected.share, atol=0.03)
    assert_allclose(found.au[is_clear], expected.au[is_clear], atol=0.1)


def stability_by_loop(cut_of, n=50, count=12, size=40, seed=0):
    labels = cut_of(np.arange(n)).labels
    indices = [[] for _ in range(labels.max() + 1)]
    for number in range(count):
        rows = np.sort(np.random.default_rng([seed, number]).permutation(n)[:size])
        again = cut_of(rows).labels
        for label in set(labels[rows]) - {-1}:
            own = set(np.flatnonzero(labels[rows] == label))
            indices[label].append(reference.best_jaccard(own, again))
    return [np.mean(values) if values else np.nan for values in indices]


CUTS = {
    "count": lambda tree: tree.cut(n_clusters=8, min_size=3),
    "large": lambda tree: tree.cut(n_clusters=3, min_size=4, count_small=False),
    "height": lambda tree: tree.cut(height=7, max_size=9),
    "branch": lambda tree: tree.cut(branch_length=5),
    "gap": lambda tree: tree.cut_longest_branch(min_size=2),
    "hybrid": lambda tree: tree.cut_dynamic(min_size=4, deep_split=3, use_medoids=True),
    "tree": lambda tree: tree.cut_dynamic(method="tree", min_size=4),
}
COMPLETE = LanceWilliams(lambda n_i, n_j, n_k: (0.5, 0.5, 0, 0.5))
TREES = {
    **{m: lambda rows, m=m: covey.agglomerate(X[rows], m, weights=WEIGHTS[rows]) for m in METHODS},
    "flexible": lambda rows: covey.agglomerate(X[rows], LanceWilliams.flexible(-0.25)),
    "custom": lambda rows: covey.agglomerate(X[rows], COMPLETE).optimally_ordered(),
    "stopped": lambda rows: covey.agglomerate(X[rows], "average", max_height=6),
    "connected": lambda rows: covey.agglomerate(X[rows], connectivity=GRAPH[rows][:, rows]),
    "wrapped": lambda rows: covey.Dendrogram.from_linkage(
        covey.linkage(X[rows], "average", "cosine"), X=X[rows], metric="cosine", method="average"
    ),
}


@pytest.mark.parametrize("cut", CUTS.values(), ids=CUTS)
def test_a_subset_is_cut_by_the_same_call(cut):
    def cut_of(rows):
        return cut(covey.agglomerate(X[rows], "average"))

    assert_allclose(cut_of(np.arange(50)).stability(12), stability_by_loop(cut_of))


@pytest.mark.parametrize("name", TREES)
def test_a_subset_is_built_by_the_same_call(name):
    def cut_of(rows):
        tree = TREES[name](rows)
        return tree.cut(height=np.inf) if name == "stopped" else tree.cut(n_clusters=6)

    found = cut_of(np.arange(50)).stability(12, fraction=0.7, seed=5)
    assert_allclose(found, stability_by_loop(cut_of, size=35, seed=5))


@pytest.mark.parametrize(("matrix", "absent"), [(D, None), (GRAPH, "skip"), (GRAPH, 99)])
def test_stability_of_a_matrix(matrix, absent):
    def cut_of(rows):
        tree = covey.agglomerate(method="average", distances=matrix[rows][:, rows], absent=absent)
        return tree.cut(height=8)

    cut = cut_of(np.arange(50))
    assert_allclose(cut.stability(12, distances=matrix), stability_by_loop(cut_of))
    with pytest.raises(ValueError, match="keeps no"):
        cut.stability()
    with pytest.raises(ValueError, match="distances is for 9 points"):
        cut.stability(distances=matrix[:9][:, :9])


def test_stability_of_similarities():
    near = GRAPH.copy()
    near.data = 1 - near.data / 64
    for distances, similarities, absent in ((D, 1 - D / 64, (None, None)), (GRAPH, near, (64, 0))):
        ours = covey.agglomerate(None, "average", similarities=similarities, absent=absent[1])
        theirs = covey.agglomerate(None, "average", distances=distances, absent=absent[0])
        cut, expected = (
            ours.cut(n_clusters=9),
            theirs.cut(n_clusters=9).stability(9, distances=distances),
        )
        assert_allclose(cut.stability(9, similarities=similarities), expected)
    with pytest.raises(ValueError, match="pass the tree's sparse similarities= again"):
        cut.stability(distances=near)


@pytest.mark.parametrize("rule", [{"n_clusters": 5}, {"height": 15}])
def test_stability_of_the_estimators_cut(rule):
    options = {"n_clusters": rule.get("n_clusters"), "distance_threshold": rule.get("height")}
    ours = AgglomerativeClustering(**options).fit(X, sample_weight=np.arange(50) < 44).clustering_
    plain = covey.agglomerate(X[:44]).cut(**rule)
    assert_allclose(ours.stability(9)[ours.labels[:44]], plain.stability(9)[plain.labels])


def test_subsets_with_too_few_rows_for_the_count():
    found = covey.agglomerate(X[:9]).cut(n_clusters=9).stability(1, fraction=0.3)
    assert (np.nansum(found), np.isnan(found).sum()) == (3, 6)


def shares_by_loop(tree_of, n_columns, count):
    """At each size, from a function of the columns that are drawn."""
    sets = reference.leaf_sets(tree_of(np.arange(n_columns)).linkage_matrix)
    sizes, counts = np.floor(np.arange(5, 15) * n_columns / 10 + 0.5).astype(int), 0
    for number in range(count):
        draws = np.random.default_rng([0, number]).integers(n_columns, size=sizes[-1])
        trees = (tree_of(np.sort(draws[:size])) for size in sizes)
        found = [set(reference.leaf_sets(tree.linkage_matrix)) for tree in trees]
        counts += np.array([[leaves in others for leaves in sets] for others in found])
    return counts / count, sizes / n_columns


W = np.linspace(1, 3, 20)
THIN = np.where(np.abs(WIDE) > 0.5, WIDE, 0)
GAPS = np.where(np.eye(14, 20), np.nan, WIDE)
BY_COLUMNS = {
    "euclidean": lambda c: covey.agglomerate(WIDE[:, c], weights=WEIGHTS[:14]),
    "float32": lambda c: covey.agglomerate(WIDE[:, c].astype(np.float32), "median"),
    "chain": lambda c: covey.agglomerate(WIDE[:, c], connectivity=np.eye(14, k=1)),
    "custom": lambda c: covey.agglomerate(WIDE[:, c], COMPLETE),
    "sparse": lambda c: covey.agglomerate(sparse.csr_array(THIN[:, c]), "average"),
    "shares": lambda c: covey.agglomerate(np.abs(WIDE[:, c]), "average", metric="jensenshannon"),
    "bits": lambda c: covey.agglomerate(WIDE[:, c] > 0, "average", metric=Metric("dice", w=W[c])),
    **{
        name: lambda c, name=name: covey.agglomerate(WIDE[:, c], "average", metric=name)
        for name in ("correlation", "seuclidean", "cityblock", "segmental", "braycurtis")
    },
    **{
        f"weighted {name}": lambda c, name=name: covey.agglomerate(
            WIDE[:, c], "average", metric=Metric(name, w=W[c])
        )
        for name in ("euclidean", "correlation", "spearman", "canberra", "gower")
    },
    **{
        f"gapped {name}": lambda c, name=name: covey.agglomerate(
            GAPS[:, c], "average", metric=Metric(name, missing="pairwise")
        )
        for name in ("euclidean", "correlation", "gower")
    },
    "function": lambda c: covey.agglomerate(
        WIDE[:, c], "single", metric=lambda u, v: sum((u - v) ** 4)
    ),
}


@pytest.mark.usefixtures("natively")
@pytest.mark.parametrize("tree_of", BY_COLUMNS.values(), ids=BY_COLUMNS)
@pytest.mark.parametrize("summed_from", [10, 100])
def test_support_is_that_of_trees_of_the_drawn_columns(tree_of, summed_from, monkeypatch):
    monkeypatch.setattr(resamples, "_MIN_COLUMNS", summed_from)
    shares, ratios = shares_by_loop(tree_of, 20, 6)
    found = tree_of(np.arange(20)).support(6)
    assert_array_equal(found.share, shares[5])
    assert_allclose(found.au, unbiased(shares, ratios, np.full(10, 6)))


@pytest.mark.parametrize(
    "metric",
    [
        *("euclidean", "sqeuclidean", "cityblock", "seuclidean", "cosine", "correlation", "chord"),
        Metric("correlation", absolute=True, w=np.linspace(0, 2, 120)),
        Metric("chord", center=True, zero="far"),
    ],
    ids=str,
)
@pytest.mark.parametrize("table", ["plain", "offset", "nearly flat", "huge"])
def test_summed_distances_are_those_of_the_drawn_columns(metric, table, rng, pool):
    rows = rng.normal(size=(9, 120)) + 1e5 * (table == "offset")
    rows[1] = rows[0]
    if table == "nearly flat":
        rows[2:4] = np.eye(120)[5:7] + np.array([[0], [3]])
    points, _, measure = fit_metric(rows * (1e140 if table == "huge" else 1), as_metric(metric))
    summed = resamples.resampler(measure, points, Budget.of(None), pool)()
    assert type(summed) is not resamples.Resample
    for _ in range(4):
        summed.add(rng.integers(119, size=30), pool)
        datasets = summed.dataset(pool), resamples.Resample.dataset(summed, pool)
        ours, theirs = (fill(dataset.pairs(), np.empty((9, 9)), pool) for dataset in datasets)
        assert_allclose(ours, theirs, rtol=1e-9)


def test_columns_that_do_not_count_are_not_drawn():
    tree = covey.agglomerate(WIDE, metric=Metric("euclidean", w=np.arange(20) < 12))
    assert_array_equal(tree.support(20).au, covey.agglomerate(WIDE[:, :12]).support(20).au)


def test_the_fit(rng):
    ratios, (v, c) = np.arange(5, 15) / 10, rng.normal(size=(2, 30)) * 0.7
    shares = norm.sf(np.outer(ratios**0.5, v) + np.outer(ratios**-0.5, c))
    assert_allclose(unbiased(shares, ratios, np.full(10, 1000)), norm.sf(v - c))

    noisy = np.clip(shares[:, 0] + rng.normal(size=10) * 0.03, 0.01, 0.99)
    z = norm.isf(noisy)
    weights = norm.pdf(z) / np.sqrt(noisy * (1 - noisy))
    design = np.column_stack([ratios**0.5, ratios**-0.5])
    v, c = np.linalg.lstsq(design * weights[:, None], z * weights, rcond=None)[0]
    assert_allclose(unbiased(noisy[:, None], ratios, np.full(10, 9)), norm.sf(v - c))

    few = np.array([[0.9, 0.99, *[1] * 8], [0.1, 0.01, *[0] * 8]]).T
    assert_array_equal(unbiased(few, ratios, np.full(10, 9)), [1, 0])
    assert_allclose(unbiased(np.full((3, 1), 0.8), np.ones(3), np.ones(3)), 0.5)


def test_merges_that_were_never_made_have_no_support():
    tree = covey.agglomerate(WIDE, "average", max_height=6)
    found, is_made = tree.support(20), np.isfinite(tree.linkage_matrix[:, 2])
    assert 0 < is_made.sum() < 13
    assert_array_equal(np.isnan([found.share, found.au]), [~is_made] * 2)
    assert_array_equal(
        found.au[is_made], covey.agglomerate(WIDE, "average").support(20).au[is_made]
    )


def test_a_row_may_be_empty_in_a_resample():
    rows = np.repeat(np.eye(3), 2, axis=0) * np.arange(1, 7)[:, None]
    assert covey.agglomerate(rows, "average", metric="cosine").support(20).share[-1] == 1


def test_resamples_in_which_rows_have_no_distance_are_left_out():
    table = WIDE[:, :4].copy()
    table[0, :2] = np.nan
    tree = covey.agglomerate(table, "average", metric=Metric("euclidean", missing="pairwise"))
    with pytest.warns(
        UserWarning, match=r"\d+ of 500 resamples were left out.*no column in common"
    ):
        assert tree.support(50).share[-1] == 1


@pytest.mark.parametrize("options", [{"n_jobs": 3}, {"n_jobs": 3, "max_memory": 3e6}])
def test_a_seed_gives_one_result_on_any_threads(options):
    tied = np.random.default_rng(0).integers(3, size=(400, 6))
    tree, limit = covey.agglomerate(tied, "average"), {"max_memory": options.get("max_memory")}
    cut = tree.cut(n_clusters=9)
    assert_array_equal(cut.stability(120, **options), cut.stability(120, n_jobs=1, **limit))
    assert_array_equal(tree.support(4, **options).au, tree.support(4, n_jobs=1, **limit).au)
    assert np.any(cut.stability(5, seed=1) != cut.stability(5))
    assert np.any(tree.support(2, seed=1).share != tree.support(2).share)


@pytest.mark.parametrize("max_memory", [None, 1e5])
def test_progress(capsys, max_memory):
    tree = covey.agglomerate(X)
    tree.support(3, progress=True, max_memory=max_memory, n_jobs=4)
    assert "resamples: 100%" in capsys.readouterr().err
    tree.cut(n_clusters=2).stability(3, progress=True, max_memory=max_memory, n_jobs=4)
    assert "resamples: 100%" in capsys.readouterr().err


def reloaded(item):
    return pickle.loads(pickle.dumps(item))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: covey.agglomerate(distances=D).support(), "this tree has no points"),
        (lambda: covey.agglomerate(X[:, :1]).support(), "X has only one"),
        (lambda: covey.agglomerate(X, metric="mahalanobis").support(), "mixes the columns"),
        (lambda: covey.agglomerate(X[:, :2], "single", metric="great_circle").support(), "places"),
        (lambda: covey.agglomerate(["a"], "single", metric=lambda a, b: 1).support(), "objects"),
        (lambda: covey.Dendrogram.from_linkage(covey.linkage(X), X=X).support(), "not known how"),
        (lambda: reloaded(covey.agglomerate(X, COMPLETE)).support(), "function is not saved"),
        (lambda: covey.agglomerate(X).support(0), "n_resamples must be at least 1"),
        (lambda: covey.agglomerate(X).support(seed=-1), "seed must be at least 0"),
        (lambda: covey.agglomerate(X).cut(height=9).stability(fraction=0), "fraction must be"),
        (lambda: covey.agglomerate(X).cut(height=9).stability(fraction=80), "fraction must be"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()
