"""ids_like keeps as many rows under their ids as any matching can."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment

from covey import Clustering


def named(labels, names):
    return Clustering.from_labels(pd.Series(labels, list(names)))


@given(st.integers(0, 9999), st.integers(1, 60), st.integers(1, 60), st.booleans())
def test_the_matching_is_the_heaviest(seed, count, n_earlier, is_weighted):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 400))
    weights = rng.uniform(0.1, 9, n) if is_weighted else np.ones(n)
    now = Clustering.from_labels(rng.integers(-1, count, n), weights=weights)
    before = Clustering.from_labels(rng.integers(-1, n_earlier, n))
    ids = now.ids_like(before)
    shared = np.zeros((now.n_clusters + 1, before.n_clusters + 1))
    np.add.at(shared, (now.labels + 1, before.labels + 1), weights)
    shared = shared[1:, 1:]
    is_old = ids < before.n_clusters
    assert_allclose(shared[is_old, ids[is_old]].sum(), shared[linear_sum_assignment(-shared)].sum())
    assert shared[is_old, ids[is_old]].all()
    assert_array_equal(ids[~is_old], before.n_clusters + np.arange(np.sum(~is_old)))
    assert len(set(ids)) == now.n_clusters


def test_the_largest_overlap_may_lose():
    before = Clustering.from_labels([0] * 3 + [1] * 2 + [0] * 2)
    assert_array_equal(Clustering.from_labels([0] * 5 + [1] * 2).ids_like(before), [1, 0])


def test_rows_are_matched_by_name_and_either_side_may_have_more():
    before, now = named([0, 0, 1, 1, 2], "abcde"), named([0, 0, 1, 2, 2], "dcxaz")
    assert_array_equal(now.ids_like(before, ids=[7, 3, 40]), [3, 41, 7])


def test_a_frame_that_has_grown():
    before, now = (Clustering.from_labels(pd.Series(labels)) for labels in ([0, 1], [1, 0, 2]))
    assert_array_equal(now.ids_like(before), [1, 0, 2])


@pytest.mark.parametrize("kind", ["random", "chain"])
def test_many_clusters(kind, rng):
    rows = np.arange(300_000)
    before, now = (
        (rows // 2, (rows + 1) // 2) if kind == "chain" else (rows // 3, rng.permutation(rows) // 3)
    )
    ids = Clustering.from_labels(now).ids_like(Clustering.from_labels(before))
    assert np.count_nonzero(ids[now] == before) >= before.max() + 1


@pytest.mark.parametrize(
    ("previous", "ids", "message"),
    [
        ([0, 1], None, "previous must be a Clustering"),
        (Clustering.from_labels([0, 1, 1]), None, "do not both have names"),
        (named([0, 1], "xy"), None, "no row with the name"),
        (named([0, 1, 1], "abb"), None, "names repeat"),
        (named([0, 1], "ab"), [5], "for each of the 2 earlier"),
        (named([0, 1], "ab"), ["x", "y"], "a whole number"),
        (named([0, 1], "ab"), [5, 5], "distinct"),
        (named([0, 1], "ab"), [-1, 5], "from 0"),
    ],
)
def test_bad_input(previous, ids, message):
    with pytest.raises((ValueError, TypeError), match=message):
        named([0, 1], "ab").ids_like(previous, ids)
