"""`covey.scipy` beside SciPy: results, ties, NaN, warnings and errors."""

import io
import sys
import warnings
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy as their_hierarchy
from scipy.spatial import distance as their_distance

import covey
from covey.scipy import _calls, distance, hierarchy

from reference.linkage import check_by_replay
from samples import (
    METHODS,
    OLD_SCIPY,
    assert_close_and_of_one_type,
    blobs,
    peak_bytes,
    rounds_as_scipy,
    tied,
)

CHAINED = ["single", "complete", "average", "weighted", "ward"]
OURS = {
    hierarchy: {
        "linkage",
        *METHODS,
        "fclusterdata",
        "cophenet",
        "cut_tree",
        "optimal_leaf_ordering",
    },
    distance: {"pdist", "cdist"},
}
THEIRS = {hierarchy: their_hierarchy, distance: their_distance}
BINARY = ["dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
TO_THE_BIT = [
    *("euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski", "cosine", "correlation"),
    *("canberra", "braycurtis", "hamming", *BINARY),
]
METRICS = [*TO_THE_BIT, "seuclidean", "mahalanobis", "jensenshannon"]

RNG = np.random.default_rng(0)
REALS, FLAGS = RNG.uniform(0.1, 3, (24, 5)), RNG.random((24, 5)) < 0.5
FLAGS[:, :2] = np.eye(2)[np.arange(24) % 2]
TABLES = {
    "reals": REALS,
    "signed": REALS - 1.5,
    "tenths": tied(24, 5) / 10,
    "booleans": FLAGS,
    "bytes": RNG.integers(256, size=(24, 20), dtype=np.uint8),
    "float32": np.asfortranarray(REALS, np.float32),
    "long doubles": REALS.astype(np.longdouble),
    "frame": pd.DataFrame(REALS),
    "list": REALS.tolist(),
    "masked": np.ma.masked_less(REALS, 1),
    "sparse": sparse.csr_array(REALS),
    "complex": REALS + 1j,
    "zero rows": np.vstack([FLAGS, np.zeros((2, 5))]),
    "constant column": REALS * [1, 1, 0, 1, 1],
    "NaN": np.where(FLAGS, REALS, np.nan),
    "inf": np.where(FLAGS, REALS, np.inf),
    "huge": REALS * 1e200,
    "square distances": their_distance.cdist(REALS, REALS),
    "one row": REALS[:1],
    "no rows": REALS[:0],
}
if sys.platform == "win32":  # where SciPy reads them at the wrong size
    del TABLES["long doubles"]
OPTIONS = [
    {},
    {"w": np.array([0, 0, 2, 0.5, 1])},
    {"w": [1, 2]},
    {"p": 3},
    {"p": -1},
    {"V": np.arange(1, 6)},
    {"VI": np.eye(5) + 0.1},
]


def outcome(function, *args, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = function(*args, **options)
        except Exception as error:
            result = error
    return result, {(warning.category, str(warning.message)) for warning in caught}


def assert_alike(module, name, *args, **options):
    ours, our_warnings = outcome(getattr(module, name), *args, **options)
    theirs, their_warnings = outcome(getattr(THEIRS[module], name), *args, **options)
    assert (type(ours), our_warnings) == (type(theirs), their_warnings)
    if isinstance(theirs, Exception):
        assert str(ours) == str(theirs)
        return
    for a, b in zip(ours, theirs, strict=True) if type(ours) is tuple else [(ours, theirs)]:
        assert_close_and_of_one_type(a, b, rtol=1e-10, atol=1e-14)


@pytest.fixture
def without_scipy(monkeypatch):
    """SciPy's own functions by name, which covey can then no longer call."""
    kept = {}
    for module, names in OURS.items():
        for name in names:
            kept[name] = getattr(THEIRS[module], name)
            monkeypatch.setattr(THEIRS[module], name, None)
    return kept


@pytest.fixture
def at_any_size(monkeypatch):
    monkeypatch.setattr(_calls, "_MIN_SIDE", 0)
    monkeypatch.setattr(_calls, "_MIN_PAIRS", 0)


@pytest.mark.parametrize("module", OURS, ids=["hierarchy", "distance"])
def test_every_name_is_there_and_the_rest_are_scipys_own(module):
    theirs, imported = THEIRS[module], {}
    exec(f"from {module.__name__} import *", imported)
    assert imported.keys() - {"__builtins__"} == set(theirs.__all__)
    own = {name for name in theirs.__all__ if imported[name] is not getattr(theirs, name)}
    assert own == OURS[module]
    assert hierarchy.ClusterWarning is their_hierarchy.ClusterWarning


@pytest.mark.parametrize("X", TABLES.values(), ids=TABLES)
def test_distances(X, at_any_size):
    for metric, options in product([*METRICS, "EUCLID", "l1", "spearman"], OPTIONS):
        if OLD_SCIPY and metric == "yule" and "w" in options:
            continue
        assert_alike(distance, "pdist", X, metric, **options)
        assert_alike(distance, "cdist", X[:7], X, metric, **options)


@rounds_as_scipy
@pytest.mark.parametrize("metric", TO_THE_BIT)
@pytest.mark.parametrize("dims", [2, 7, 34])
def test_covey_measures_to_the_last_bit(metric, dims, without_scipy, at_any_size, rng):
    X = rng.standard_normal((150, dims))
    X = (X > 0) | np.eye(1, dims, dtype=bool) if metric in BINARY else X
    assert_array_equal(distance.pdist(X, metric), without_scipy["pdist"](X, metric))
    assert_array_equal(distance.cdist(X[:70], X, metric), without_scipy["cdist"](X[:70], X, metric))


def test_scipy_measures_few_rows_where_that_changes_no_bit(monkeypatch, rng):
    monkeypatch.setattr(their_distance, "cdist", lambda *args, **options: "SciPy's")
    X = rng.standard_normal((2000, 3))
    assert distance.cdist(X[:1], X) == distance.cdist(X, X[:9].tolist(), "cosine") == "SciPy's"
    assert distance.cdist(X[:64], X).shape == (64, 2000)
    assert distance.cdist(X[:1], X, "mahalanobis").shape == (1, 2000)


def test_out(at_any_size):
    out = np.empty((3, 24))
    assert distance.cdist(REALS[:3], REALS, out=out) is out
    assert_allclose(out, their_distance.cdist(REALS[:3], REALS))
    for wrong in (out.T, out.astype(np.float32), np.empty((3, 48))[:, ::2], out.tolist()):
        assert_alike(distance, "cdist", REALS[:3], REALS, out=wrong)


def test_a_frames_names_play_no_part(at_any_size):
    frame = pd.DataFrame(REALS, columns=list("abcde"))
    assert_alike(distance, "cdist", frame, frame[list("edcba")])


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[rounds_as_scipy] * (name == "tenths")) for name in TABLES]
)
def test_linkage_of_points(name):
    if OLD_SCIPY and name == "huge":
        pytest.skip("SciPy may crash")
    X = TABLES[name]
    for method, metric in product(["single", "average"], [*METRICS, "l1", their_distance.cosine]):
        assert_alike(hierarchy, "linkage", X, method, metric)
    for method in METHODS:
        assert_alike(hierarchy, method, X)
        assert_alike(hierarchy, "linkage", X, method, "cityblock")
        assert_alike(hierarchy, "fclusterdata", X, 3, "maxclust", "cityblock", method=method)
    assert_alike(hierarchy, "fclusterdata", X, 0.9)


@pytest.mark.parametrize(
    "y",
    [
        [],
        [2],
        [1, 2],
        [3, 1, 2],
        [3, -1e-16, 2],
        [-1e-16, 0, 0],
        [3, -1, 2],
        [3, np.inf, 2],
        [3, np.nan, 2],
        5,
    ],
    ids=str,
)
@pytest.mark.skipif(OLD_SCIPY, reason="SciPy may crash")
def test_linkage_of_odd_distances(y):
    for method in [*METHODS, "Ward", None]:
        assert_alike(hierarchy, "linkage", y, method, "no metric at all")


def test_points_whose_distances_scipy_rounds_to_nan():
    assert_alike(hierarchy, "linkage", np.vstack([REALS, 3 * REALS]), "average", "jensenshannon")


def tied_input(seed):
    """Points and a metric: whole numbers, tenths, booleans, or their distances."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(5, 80) if seed % 100 else 600, rng.integers(2, 9)
    X = rng.integers(1, rng.integers(3, 7), shape)
    X[-2:] = X[:2]
    if seed % 4 == 0:
        return X, "euclidean"
    if seed % 4 == 1:
        return X / 10, rng.choice(["euclidean", "cityblock", "cosine", "seuclidean"])
    if seed % 4 == 2:
        return X > 1, rng.choice(["euclidean", "hamming", "jaccard"])
    return their_distance.pdist(X, "chebyshev"), "euclidean"


@rounds_as_scipy
@pytest.mark.parametrize("method", METHODS)
def test_a_thousand_tied_inputs_give_scipys_matrix(method, monkeypatch):
    theirs = their_hierarchy.linkage
    monkeypatch.setattr(their_hierarchy, "linkage", None)
    for seed in range(1000):
        y, metric = tied_input(seed)
        metric = "euclidean" if method in ("centroid", "median", "ward") else metric
        assert_array_equal(hierarchy.linkage(y, method, metric), theirs(y, method, metric), seed)


@pytest.mark.parametrize(("fifth", "n_calls"), [("no number", 5), ("nan", 36)])
def test_a_metric_function_that_fails_is_not_run_again(fifth, n_calls):
    pairs = []

    def metric(u, v):
        pairs.append((u, v))
        return float(fifth if len(pairs) == 5 else 1)

    with pytest.raises(ValueError, match=r"no number|only finite values"):
        hierarchy.linkage(blobs(9, 2), metric=metric)
    assert len(pairs) == n_calls


@pytest.mark.parametrize("method", METHODS)
def test_untied_input_is_coveys_work(method, without_scipy):
    X = blobs(700, 4)
    y = without_scipy["pdist"](X)
    expected = without_scipy["linkage"](y, method)
    assert_allclose(hierarchy.linkage(X, method), expected, rtol=1e-10)
    assert_allclose(hierarchy.linkage(y, method, preserve_input=False), expected, rtol=1e-10)
    assert_array_equal(y, without_scipy["pdist"](X))


@pytest.mark.parametrize("method", METHODS)
def test_where_the_matrix_does_not_fit_ties_are_free(method, without_scipy):
    X = tied(300, 3, 9)
    check_by_replay(hierarchy.linkage(X, method, max_memory=3e5), covey.distance_matrix(X), method)
    X = tied(5000, 3, 30)
    assert peak_bytes(lambda: hierarchy.linkage(X, method, max_memory=2e7)) < 2.5e7


def trees():
    for seed, method in enumerate(CHAINED):
        for X in (blobs(30, 3, seed=seed), tied(30, 3, seed=seed), blobs(2, 3)):
            yield their_hierarchy.linkage(X, method), X


@pytest.mark.parametrize(("Z", "X"), list(trees()))
def test_what_is_asked_of_a_tree(Z, X):
    assert_alike(hierarchy, "cophenet", Z)
    for Y in (their_distance.pdist(X), np.ones(435), np.ones(3), X):
        assert_alike(hierarchy, "cophenet", Z, Y)
    for cuts in (
        {},
        *({"n_clusters": k} for k in (0, 1, 99, 2.5, [len(X), 1, 1], [])),
        *({"height": height} for height in (-1, np.nan, *Z[:, 2], [0, np.inf])),
        {"n_clusters": 2, "height": 1},
    ):
        assert_alike(hierarchy, "cut_tree", Z, **cuts)


@pytest.mark.parametrize(
    "Z",
    [[[0, 1, 1, 2]], [[0, 1, -1.0, 2], [2, 3, 1, 3]], [[0, 1, 1.0, 2], [2, 3, 1, 2]], np.ones(4)],
    ids=["integers", "negative", "count", "flat"],
)
def test_unsound_trees(Z):
    assert_alike(hierarchy, "cophenet", Z)
    assert_alike(hierarchy, "cut_tree", Z, 2)
    assert_alike(hierarchy, "optimal_leaf_ordering", Z, [1.0, 2, 3][: 2 * len(Z) - 1])


def test_cut_tree_is_right_where_scipys_is_not(without_scipy):
    Z = hierarchy.centroid(blobs(130, 6, 1))
    tree = covey.Dendrogram.from_linkage(Z)
    assert not hierarchy.is_monotonic(Z)
    for count, labels in enumerate(hierarchy.cut_tree(Z, range(1, 131)).T, 1):
        assert_array_equal(labels, tree.cut(n_clusters=count).labels)
    for height, labels in zip(Z[:, 2], hierarchy.cut_tree(Z, height=Z[:, 2]).T, strict=True):
        assert_array_equal(labels, tree.cut(height=np.nextafter(height, 0)).labels)


def test_the_optimal_order_is_scipys_or_shorter():
    def length(Z):
        return np.linalg.norm(np.diff(X[hierarchy.leaves_list(Z)], axis=0), axis=1).sum()

    counts = [0, 0]
    for seed in range(60):
        X = blobs(4 + seed // 3, 3, seed=seed)
        ours, theirs = (
            m.linkage(X, "average", optimal_ordering=True) for m in (hierarchy, their_hierarchy)
        )
        is_shorter = bool(length(ours) < length(theirs) * (1 - 1e-12))
        counts[is_shorter] += 1
        assert_allclose(np.sort(ours[:, :2]), np.sort(theirs[:, :2]))
        assert is_shorter or np.allclose(ours, theirs)
    assert all(counts)


def pixels(figure):
    picture = io.BytesIO()
    figure.savefig(picture, format="raw", dpi=50)
    plt.close(figure)
    return picture.getvalue()


@rounds_as_scipy
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("X", [tied(60, 9), blobs(600, 9)], ids=["tied", "untied"])
def test_the_figures_are_the_same(X):
    def figures(linkage):
        rows, columns = linkage(X, "average"), linkage(X.T, "ward")
        figure, ax = plt.subplots()
        their_hierarchy.dendrogram(rows, ax=ax, no_labels=len(X) > 99)
        grid = seaborn.clustermap(X, row_linkage=rows, col_linkage=columns)
        return pixels(figure), pixels(grid.figure)

    expected = figures(their_hierarchy.linkage)
    assert figures(hierarchy.linkage) == expected
    if len(X) == 60:  # and the pictures can tell
        assert figures(covey.linkage) != expected
