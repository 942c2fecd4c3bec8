"""Graphs and trees from Dask's tasks equal the local calls', to the last bit and tie."""

import pickle
from collections import Counter
from itertools import combinations, pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey import Metric
from covey._distance.grouping import Grouping
from covey._linkage import plan
from covey._linkage.methods import as_method
from covey._neighbors.groups import Groups
from covey._neighbors.quantized import index as quantized
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey.distributed import _blocks, _searches, _tables
from covey.distributed._index import DaskDataset, DaskIndex

from samples import (
    METHODS,
    STRAINS,
    blobs,
    brute_force,
    dataset_of,
    edit_distance,
    embeddings,
    fingerprints,
    texts,
    tied,
)

RNG = np.random.default_rng(0)
EMBEDDINGS = embeddings(1400, 48).astype(np.float32)
EMBEDDINGS[[700, 1399]] = EMBEDDINGS[3]
GAPPED = blobs(600, 5)
GAPPED[[4, 9], [0, 3]] = np.nan


@pytest.fixture(autouse=True)
def as_for_many_points(monkeypatch):
    monkeypatch.setattr(quantized, "_MIN_PAIRS", 0)
    monkeypatch.setattr(quantized, "_MIN_SIDE", 100)
    monkeypatch.setattr(quantized, "_SCANNED_CELLS", 0)
    monkeypatch.setattr(plan, "_UNLISTED_POINTS", 0)
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def tasks(monkeypatch):
    """Each search that a worker makes, as its function's name and its blocks."""
    made = []

    def record(name):
        search = getattr(_blocks, name)

        def recorded(*given):
            flat = [part for item in given for part in (item if type(item) is list else [item])]
            made.append((name, [item for item in flat if isinstance(item, _blocks.Block)]))
            return search(*given)

        monkeypatch.setattr(_blocks, name, recorded)

    for name in ("neighbors", "close_pairs", "cells"):
        record(name)
    return made


def lazily(X):
    """In uneven partitions, of which the first and one more are empty."""
    ends = (np.array([0, 0, 0.01, 0.5, 0.5, 0.93, 1]) * X.shape[0]).astype(int)
    parts = [getattr(X, "iloc", X)[a:b] for a, b in pairwise(ends)]
    if isinstance(X, pd.DataFrame):
        return dd.from_delayed([dask.delayed(p) for p in parts], meta=parts[0])
    graph = {(name := f"table-{id(parts)}", i, 0): part for i, part in enumerate(parts)}
    return da.Array(graph, name, (tuple(np.diff(ends)), X.shape[1:]), meta=parts[0])


def check_graph(X, lazy=None, **options):
    ours = covey.distributed.proximity_graph(lazily(X) if lazy is None else lazy, **options)
    theirs = covey.proximity_graph(X, **options)
    assert type(ours) is type(theirs)
    for name in ("shape", "indptr", "indices", "data"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True)
    return ours


def check_tree(X, method, **options):
    ours = covey.distributed.agglomerate(lazily(X), method, **options)
    assert_array_equal(ours.linkage_matrix, covey.agglomerate(X, method, **options).linkage_matrix)
    return ours


def gap_of_sums(u, v):
    return abs(u.sum() - v.sum())


POINTS = {
    "embeddings": (EMBEDDINGS, "cosine"),
    "half equal": (EMBEDDINGS[np.arange(1400) * (np.arange(1400) % 2)], "euclidean"),
    "far groups": (EMBEDDINGS + 50 * (np.arange(1400) % 3)[:, None], "euclidean"),
    "a grid": (tied(900, 3, levels=9), "euclidean"),
    "decimals": (np.round(RNG.normal(size=(1500, 4)), 1), "euclidean"),
    "long tied rows": (tied(900, 40, levels=2), "sqeuclidean"),
    "scanned": (tied(700, 6) + 1, "canberra"),
    "bits": (fingerprints(2400, 60, 0.2), "jaccard"),
    "places": (RNG.uniform(-80, 80, (600, 2)), "great_circle"),
    "whitened": (blobs(600, 4), "mahalanobis"),
    "weighted columns": (blobs(600, 3) + 1e6, Metric("euclidean", w=[1, 3, 0.7])),
    "gaps in one block": (GAPPED, Metric("correlation", missing="pairwise")),
    "a function": (tied(60, 2, levels=30), gap_of_sums),
}


@pytest.mark.parametrize("name", POINTS)
def test_graphs(name):
    X, metric = POINTS[name]
    radius = np.median(check_graph(X, metric=metric, k=7).data)
    check_graph(X, metric=metric, radius=radius)
    check_graph(X, metric=metric, k=3, radius=radius, symmetric=True)


@pytest.mark.parametrize("name", POINTS)
def test_density(name):
    X, metric = POINTS[name]
    radius = np.median(check_tree(X, "single", metric=metric, min_samples=12).core_distances)
    how = {"metric": metric, "weights": np.arange(1, len(X) + 1) % 3 + 0.5}
    for call, scale in (("hdbscan", 6), ("dbscan", radius)):
        ours = getattr(covey.distributed, call)(lazily(X), scale, **how)
        assert_array_equal(ours.labels, getattr(covey, call)(X, scale, **how).labels)


@pytest.mark.parametrize("n", [1, 2, 3, 5, 40])
def test_few_rows(n):
    X = tied(n, 2)
    check_graph(X)
    check_graph(X, k=n - 1) if n > 1 else check_graph(X, radius=0)
    check_tree(X, "average", metric=gap_of_sums)


@pytest.mark.parametrize("strain", STRAINS)
def test_strained_embeddings(strain, rng):
    X = STRAINS[strain](embeddings(1400, 48), rng)
    check_graph(X, k=4)
    check_tree(X, "ward")


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_blocks_that_would_be_scaled_otherwise(scale):
    check_tree(EMBEDDINGS * np.where(np.arange(1400) < 700, scale, scale**0.5)[:, None], "ward")


@pytest.mark.parametrize("weights", [None, RNG.integers(1, 5, 1400)], ids=["plain", "weighted"])
@pytest.mark.parametrize("method", METHODS)
def test_trees_of_embeddings(method, weights, tasks):
    check_tree(EMBEDDINGS, method, weights=weights)
    assert len(tasks) >= 6


@pytest.mark.parametrize(("method", "metric"), [("ward", "euclidean"), ("average", "cosine")])
@pytest.mark.parametrize("strain", ["clean", "copies", "loose clumps", "sorted"])
def test_later_searches_of_centres(strain, method, metric, tasks, rng, monkeypatch):
    monkeypatch.setattr(_tables, "_MAX_ROWS", 60)
    monkeypatch.setattr("covey._linkage.engines.centres._REFILLED_PER_MERGE", 0)
    monkeypatch.setattr("covey._linkage.engines.centres._LENGTH_IN_ROUNDS", 2)
    monkeypatch.setattr("covey._linkage.engines.centres._REFILLED_SHARE", 0.4)
    monkeypatch.setattr(quantized, "KD_SHARE", 0)
    check_tree(STRAINS[strain](embeddings(800, 48), rng), method, metric=metric)
    assert any(block.is_union.any() for _, blocks in tasks for block in blocks)


@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted"])
@pytest.mark.parametrize("name", POINTS)
def test_trees_of_each_kind(name, method):
    X, metric = POINTS[name]
    check_tree(X, method, metric=metric)


@pytest.mark.parametrize(
    ("name", "method"),
    [("embeddings", "complete"), ("scanned", "average"), ("scanned", "single")],
)
def test_later_passes_over_groups(name, method, tasks, monkeypatch):
    monkeypatch.setattr(plan, "allows_square", lambda task, n_clusters: n_clusters < 30)
    monkeypatch.setattr("covey._linkage.engines.forest._LIST_LENGTH", 4)
    monkeypatch.setattr("covey._neighbors.components.LIST_LENGTH", 2)
    X, metric = POINTS[name]
    check_tree(X, method, metric=metric)
    kind = _blocks.Block if method == "single" else _blocks.GroupBlock
    assert ("neighbors", kind) in {(name, type(blocks[0])) for name, blocks in tasks[6:]}


@pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
def test_a_low_height(method, tasks, monkeypatch):
    monkeypatch.setattr(plan, "_CLOSE_SHARE", 0.1)
    height = np.median(covey.proximity_graph(EMBEDDINGS, k=1).data)
    assert check_tree(EMBEDDINGS, method, max_height=height).max_height == height
    assert {name for name, _ in tasks} == {"close_pairs"}


def test_a_rule_of_ones_own(tasks):
    check_tree(EMBEDDINGS[:700], covey.LanceWilliams.flexible(-0.25))
    assert {name for name, _ in tasks} == {"cells"}


@pytest.mark.parametrize("n_blocks", [5, 19])
def test_each_pair_of_blocks_meets_once_and_alone(n_blocks, tasks, monkeypatch):
    monkeypatch.setattr(_tables, "_MAX_ROWS", 30)
    monkeypatch.setattr(_tables.Partitions, "gathered", None)
    check_graph(tied(30 * n_blocks, 2, levels=20), k=35)
    met = Counter((blocks[0].numbers[0], blocks[-1].numbers[0]) for _, blocks in tasks)
    firsts = range(0, 30 * n_blocks, 30)
    assert met == Counter([*combinations(firsts, 2), (firsts[-1], firsts[-1])])
    assert max(sum(len(block.points) for block in blocks) for _, blocks in tasks) == 60
    assert len(_searches._stages(n_blocks, n_blocks)) == 1 + ((n_blocks + 1) // 4).bit_length()


def test_however_it_is_chunked_and_run():
    X = tied(500, 6)
    for chunks in (-1, (7, 4)):
        with dask.config.set(scheduler="threads"):
            check_graph(X, da.from_array(np.asfortranarray(X), chunks=chunks), k=3)
    of_unknown_length = dd.from_pandas(pd.DataFrame(X), npartitions=3).values
    check_graph(X, of_unknown_length, k=3)
    assert len(covey.distributed.agglomerate(of_unknown_length).linkage_matrix) == 499


def test_sparse_partitions():
    X = texts(1200, 3000)
    ours = covey.distributed.proximity_graph(lazily(X), metric="cosine", k=3)
    theirs = covey.proximity_graph(X, metric="cosine", k=3)
    assert_allclose(*(np.sort(graph.data.reshape(-1, 3)) for graph in (ours, theirs)), atol=1e-14)
    trees = covey.distributed.agglomerate(lazily(X), "single"), covey.agglomerate(X, "single")
    assert_allclose(*(tree.linkage_matrix[:, 2] for tree in trees), atol=1e-14)


def test_a_frame_keeps_its_names_and_its_points():
    names = pd.Index([f"row{i:03}" for i in range(700)])
    frame = (
        pd.DataFrame(EMBEDDINGS[:700], names).rename(columns=str).assign(w=np.arange(700) % 3 + 1)
    )
    lazy = dd.from_pandas(frame, npartitions=3)
    ours = covey.distributed.agglomerate(lazy.drop(columns="w"), weights=lazy["w"])
    theirs = covey.agglomerate(X := frame.drop(columns="w"), weights=frame["w"])
    ours = pickle.loads(pickle.dumps(ours))
    assert_array_equal(ours.linkage_matrix, theirs.linkage_matrix)
    assert list(ours.names) == list(names)
    assert_array_equal(*(t.cut(n_clusters=5).predict(X.iloc[:, ::-1]) for t in (ours, theirs)))


def test_a_mixed_frame(rng):
    colours = np.sort(rng.choice(["red", "green", "blue"], 600))
    days = np.datetime64("2020-01-01") + rng.integers(900, size=600).astype("m8[D]")
    frame = pd.DataFrame({"colour": colours, "day": days, "size": rng.normal(size=600)})
    check_graph(frame, metric="gower", k=4)
    check_tree(frame, "average", metric="gower")


@pytest.mark.parametrize("call", [covey.distributed.proximity_graph, covey.distributed.agglomerate])
def test_bad_tables(call):
    X = blobs(100, 3)
    with pytest.raises(TypeError, match=f"Dask array or frame; covey.{call.__name__} takes"):
        call(X)
    with pytest.raises(ValueError, match="2-D"):
        call(da.ones(5))
    with pytest.raises(ValueError, match="X is empty"):
        call(da.ones((0, 3)))
    with pytest.raises(ValueError, match=r"partition 2, .* NaN .* row 7,"):
        call(da.from_array(np.where(X[57] == X, np.nan, X), chunks=25))


def test_errors_name_the_rows_of_the_whole():
    X = blobs(700, 2)
    with pytest.raises(ValueError, match="from 175 on, row 7 of X is zero"):
        covey.distributed.proximity_graph(da.from_array(X * (X[182] != X), 25), metric="cosine")
    X[[200, 650], [0, 1]] = np.nan
    for metric in (Metric("euclidean", missing="pairwise"), "gower"):
        for options in ({"k": 2}, {"radius": 0.1}):
            with pytest.raises(ValueError, match=r"^rows 200 and 650 have no column in common"):
                covey.distributed.proximity_graph(lazily(X), metric=metric, **options)


def test_bad_arguments():
    X = lazily(blobs(300, 2))
    with pytest.raises(ValueError, match=r"k .*299"):
        covey.distributed.proximity_graph(X, k=300)
    with pytest.raises(ValueError, match="needs a metric that is Euclidean"):
        covey.distributed.agglomerate(X, metric="cosine")
    with pytest.raises(ValueError, match="weights must have one value a row"):
        covey.distributed.agglomerate(X, weights=da.ones(3))


def test_a_function_is_blamed_for_the_right_rows():
    X = np.arange(60.0)[:, None]
    for result, error in ((np.nan, ValueError), ("far", TypeError)):
        for call, options in (
            ("proximity_graph", {"radius": 2}),
            ("agglomerate", {"method": "average"}),
        ):
            with pytest.raises(error, match="for rows 20 and 45;"):
                getattr(covey.distributed, call)(
                    lazily(X),
                    metric=lambda u, v, r=result: r if (u, v) == (20, 45) else 1,
                    **options,
                )


def test_partitions_are_joined_by_their_columns_names():
    frame = pd.DataFrame(blobs(200, 4), columns=list("abcd"))

    def with_columns(names):
        parts = map(dask.delayed, (frame[:100], frame[100:][list(names)]))
        return dd.from_delayed(list(parts), meta=frame[:0], verify_meta=False)

    check_graph(frame, with_columns("dcba"), k=3)
    with pytest.raises(ValueError, match=r"partition 1, .*'d'"):
        covey.distributed.proximity_graph(with_columns("abc"), k=3)


def test_a_series_of_objects():
    words = pd.Series(["".join(RNG.choice(list("abc"), 5)) for _ in range(50)])
    check_graph(words, dd.from_pandas(words, npartitions=3), metric=edit_distance, k=3)


@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_no_task_holds_a_giant_cluster(method, tasks):
    X = np.vstack([RNG.uniform(1, 2, (700, 3)), 3.0 ** RNG.uniform(5, 50, (100, 3))])
    dataset, labels = (
        dataset_of(X, "canberra", pool := ThreadPool(1)),
        np.maximum(np.arange(800) - 699, 0),
    )
    labels[:20], reduction = -1, as_method(method).reduction
    groups = Groups(Grouping.of(labels, 101), reduction)
    partitions = _tables.Partitions(lazily(X), Metric("canberra"), "agglomerate")
    measuring = partitions.fitted(table := partitions.in_blocks(), Budget.of(None))
    squares, lists = np.empty((2, 101, 101)), []
    local, workers = brute_force(dataset, pool), DaskDataset(table, measuring, np.arange(800))
    for index, square in zip(
        (DaskIndex(workers, pool, local.budget, local), local), squares, strict=True
    ):
        index.fill(square, groups)
        lists.append(index.nearest_groups(groups, 3))
    assert_allclose(*squares, rtol=1e-13 if method == "average" else 0)
    assert_array_equal(*lists)
    assert max(len(block.points) for _, blocks in tasks for block in blocks) <= 200


def test_too_many_close_pairs_end_the_search_early(tasks, monkeypatch):
    monkeypatch.setattr(_tables, "_MAX_ROWS", 50)
    with pytest.raises(MemoryError, match="lower the radius"):
        covey.distributed.proximity_graph(lazily(blobs(1000, 2)), radius=99, max_memory=1e6)
    assert len(tasks) == 6


@pytest.mark.parametrize(("name", "arguments"), [("hdbscan", ()), ("dbscan", (1.0,))])
def test_a_matrix_gets_the_advice_of_the_local_call(name, arguments):
    D = covey.distance_matrix(blobs(30, 2))
    with pytest.raises(ValueError, match=rf"covey\.{name}\(distances=") as local:
        getattr(covey, name)(D, *arguments)
    with pytest.raises(ValueError, match=rf"covey\.{name}\(distances=") as spread:
        getattr(covey.distributed, name)(da.from_array(D, chunks=10), *arguments)
    assert str(spread.value) == str(local.value)
