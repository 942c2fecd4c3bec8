"""Any objects, under a Python function."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import covey

from samples import edit_distance, polars_cases

WORDS = ["table", "cable", "mug"]


@pytest.mark.parametrize(
    "form", [list, tuple, np.array, pd.Series, pd.Index, *polars_cases(lambda pl: [pl.Series])]
)
def test_strings(form):
    assert_array_equal(covey.pdist(form(WORDS), edit_distance), [1, 5, 5])
    assert_array_equal(covey.linkage(form(WORDS), "single", edit_distance)[:, 2], [1, 5])


def test_a_series_names_them():
    tree = covey.agglomerate(pd.Series(WORDS, list("xyz")), "average", metric=edit_distance)
    assert list(tree.names) == ["x", "y", "z"]
    assert_array_equal(tree.cut(n_clusters=2).predict(["mud", "fable"]), [1, 0])


@pytest.mark.parametrize(
    "objects",
    [
        [{1}, {2, 3}],
        [[1], [2, 3]],
        [("a", "b"), ("c", "d")],
        [np.eye(2), np.eye(2)],
        [{"k": 1}, None],
        [3, 4.5],
    ],
    ids=str,
)
def test_the_function_gets_the_objects_themselves(objects):
    def both(a, b):
        return a is objects[0] and b is objects[1]

    assert covey.pdist(objects, both) == 1


def test_arrays_of_text_or_of_matrices():
    assert covey.pdist(np.array([["a", "b"], ["c", "b"]]), edit_distance) == 1
    assert covey.pdist(np.stack([np.eye(2), 3 * np.eye(2)]), lambda a, b: np.trace(b - a)) == 4


def test_equal_rows_of_numbers_are_still_a_table():
    assert covey.pdist([(1, 2), (3, 4)], lambda u, v: np.abs(u - v).sum()) == 4
    assert covey.cdist([[1, 2]], [[1], [2, 3]], lambda u, v: len(u + v)).tolist() == [[3, 4]]
    assert_array_equal(covey.linkage([1, 2, 3], "single", edit_distance)[:, 2], [1, 2])


@pytest.mark.parametrize(
    "call",
    [
        covey.pdist,
        covey.distance_matrix,
        lambda X, metric: covey.agglomerate(X, "average", metric=metric),
        lambda X, metric: covey.agglomerate(X, "single", metric=metric),
        lambda X, metric: covey.proximity_graph(X, metric=metric, k=3),
        lambda X, metric: covey.proximity_graph(X, metric=metric, radius=0.1),
        lambda X, metric: covey.affinity_propagation(X, metric=metric),
    ],
)
def test_each_pair_is_measured_once(call, rng):
    places, calls = rng.random(320).tolist(), []

    def gap(a, b):
        calls.append((a, b))
        return abs(places[a] - places[b])

    call(range(320), metric=gap)
    assert len(calls) == len(set(map(frozenset, calls))) == 320 * 319 // 2


def test_a_tree_measures_only_what_it_needs_and_that_once(rng):
    places, calls = rng.random(60).tolist(), Counter()

    def gap(a, b):
        calls.update([frozenset((a, b))])
        return abs(places[a] - places[b])

    covey.agglomerate(
        range(60),
        "single",
        metric=gap,
        connectivity=np.eye(60, k=1, dtype=bool)[:, ::-1] * np.tri(60),
    )
    assert 0 < len(calls) < 60
    tree = covey.agglomerate(range(60), "average", metric=gap)
    for call in (tree.score_cuts, tree.optimally_ordered, lambda: tree.cut_dynamic(min_size=4)):
        calls.clear()
        call()
        assert set(calls.values()) == {1}


def test_what_goes_wrong():
    with pytest.raises(TypeError, match="sequence of objects, such as a list, not one str"):
        covey.pdist("table", edit_distance)
    with pytest.raises(ValueError, match="X is empty"):
        covey.pdist([], edit_distance)
    with pytest.raises(TypeError, match="metric returned None for rows 0 and 1"):
        covey.pdist(WORDS, lambda a, b: None)
    with pytest.raises(ZeroDivisionError):
        covey.affinity_propagation(WORDS * 99, metric=lambda a, b: 1 / 0)
    with pytest.raises(TypeError, match=r"not text.*a function"):
        covey.pdist(WORDS)
    with pytest.raises(ValueError, match="objects have no centroid"):
        covey.cluster_distance(WORDS, WORDS, "mean", metric=edit_distance)


def test_silhouettes_name_the_rows_that_a_function_fails_on():
    def metric(u, v):
        return np.nan if {u[0], v[0]} == {0, 2} else abs(u[0] - v[0])

    result = covey.Clustering.from_labels([1, 0, 1, 0], [[0], [1], [2], [3]], metric=metric)
    with pytest.raises(ValueError, match=r"nan for rows (0 and 2|2 and 0)"):
        result.silhouettes()
