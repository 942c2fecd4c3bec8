"""A tree that max_height stopped gives the whole tree's answer, or an error."""

import pickle
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey

from samples import METHODS, blobs, same_partition

STOPPED = "depends on merges that were not made.*no max_height"


def questions(height):
    """By name, each with its kind of answer: labels, or numbers."""
    for factor in (0.5, 1, 1.5):
        limit = factor * height
        yield "height", lambda t, h=limit: t.cut(height=h).labels
        yield "height", lambda t, h=limit: t.cut(height=h, max_size=3).labels
        yield "branch", lambda t, h=limit: t.cut(branch_length=h / 4).labels
        for how in ("hybrid", "tree"):
            yield (
                how,
                lambda t, h=limit, m=how: t.cut_dynamic(method=m, min_size=4, cut_height=h).labels,
            )
    yield "hybrid", lambda t: t.cut_dynamic(min_size=4).labels
    yield "longest", lambda t: t.cut_longest_branch().labels
    for k in (1, 3, 12, 45):
        yield "size", lambda t, k=k: t.cut(max_size=k).labels
        yield "count", lambda t, k=k: t.cut(n_clusters=k).labels
    for k in (2, 5, 9, 14):
        yield "large", lambda t, k=k: t.cut(n_clusters=k, min_size=3, count_small=False).labels


@pytest.mark.parametrize("method", METHODS)
def test_every_cut_is_the_whole_trees_or_an_error(method):
    answered, refused = Counter(), Counter()
    for seed, centres in enumerate((2, 2, 4, 9)):
        X = blobs(70, 6, centres=centres, seed=seed)
        whole = covey.agglomerate(X, method)
        heights = np.sort(whole.linkage_matrix[:, 2])
        for height in (heights[[1, 20, 55, -4, -2]] + 9 * heights[[2, 21, 56, -3, -1]]) / 10:
            stopped = covey.agglomerate(X, method, max_height=height)
            for name, ask in questions(height):
                try:
                    labels = ask(stopped)
                except ValueError:
                    refused[name] += 1
                    continue
                expected = ask(whole)
                assert same_partition(labels, expected), (name, seed, height)
                assert_array_equal(labels < 0, expected < 0)
                answered[name] += 1
    assert set(answered) == set(refused) == {name for name, _ in questions(1)}


X = blobs(60, 3, centres=4)
WHOLE = covey.agglomerate(X, "average")
HEIGHT = WHOLE.linkage_matrix[-5:-3, 2].mean()
TREE = covey.agglomerate(X, "average", max_height=HEIGHT)


@pytest.mark.parametrize(
    "ask",
    [
        lambda tree: tree.cut(height=HEIGHT * 1.01),
        lambda tree: tree.cut(branch_length=HEIGHT),
        lambda tree: tree.cut(max_size=59),
        lambda tree: tree.cut_longest_branch(),
        lambda tree: tree.cut_dynamic(),
        lambda tree: tree.score_cuts(),
        lambda tree: tree.score_cuts(5),
        lambda tree: tree.cophenetic(),
        lambda tree: tree.cophenetic_correlation(),
        lambda tree: tree.compare(WHOLE).robinson_foulds,
        lambda tree: WHOLE.compare(tree).cophenetic_correlation,
    ],
)
def test_what_the_merges_do_not_prove(ask):
    for tree in (TREE, TREE.optimally_ordered(), pickle.loads(pickle.dumps(TREE))):
        with pytest.raises(ValueError, match=STOPPED):
            ask(tree)
    ask(covey.agglomerate(X, "average", max_height=1e9))  # which is whole


def test_what_they_do():
    assert_array_equal(TREE.cut(height=np.inf).labels, WHOLE.cut(n_clusters=5).labels)
    assert_allclose(TREE.score_cuts([6, 9]).tolist(), WHOLE.score_cuts([6, 9]).tolist())
    other = covey.agglomerate(X, "single")
    assert TREE.compare(other).adjusted_rand(7) == WHOLE.compare(other).adjusted_rand(7)
    assert repr(TREE.compare(other)) == "Comparison(60 leaves)"
    all_but_one = covey.agglomerate(X, "average", max_height=WHOLE.linkage_matrix[-2:, 2].mean())
    assert all_but_one.compare(other).robinson_foulds == WHOLE.compare(other).robinson_foulds


def test_subsets_go_on_past_the_height_where_their_cut_needs_it():
    rows = np.random.default_rng(0).random((80, 2))
    whole = covey.agglomerate(rows, "single")
    stopped = covey.agglomerate(rows, "single", max_height=whole.cut(n_clusters=6).height)
    assert_array_equal(
        *(tree.cut(n_clusters=6).stability(20, fraction=0.5) for tree in (stopped, whole))
    )
