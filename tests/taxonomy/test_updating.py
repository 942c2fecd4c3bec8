"""update: an id keeps its meaning and its parent, and only a group of its own gets a new one."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import covey

from reference import refining as reference
from samples import blobs, embeddings, texts

DIMS = 10
# Three families of four groups; then a fifth group of the first family, and a new family of two.
FAMILIES, PLACES = (
    np.array([0] * 4 + [1] * 4 + [2] * 4 + [0, 3, 3]),
    np.array([0, 1, 2, 3] * 3 + [4, 0, 1]),
)
CENTRES = 100 * np.eye(DIMS)[FAMILIES] + 20 * np.eye(DIMS)[4 + PLACES]


def drawn(groups, seed=0):
    return CENTRES[groups] + np.random.default_rng(seed).normal(size=(len(groups), DIMS))


GROUPS = np.arange(1200) % 12
OLD = drawn(GROUPS)
TOPICS = covey.taxonomy(OLD, (3, 12))


def counts_of(topics):
    return [level.n_clusters for level in topics.levels]


def test_centres_move_by_the_batchs_weight():
    batch, weights = drawn(GROUPS[:300], 1) + 0.5, np.arange(300) % 5 + 1
    later = TOPICS.update(batch, weights=weights)
    assert counts_of(later) == [3, 12]
    assert_array_equal(later.labels, TOPICS.labels[:300])
    rows, sizes = np.vstack([OLD, batch]), np.append(np.ones(1200), weights)
    for level, labels in zip(later.levels, np.vstack([TOPICS.labels, later.labels]).T, strict=True):
        assert_allclose(level.centers, reference.means(rows, labels, sizes))
    assert sum(node["weight"] for node in later.to_dict()["children"]) == sizes.sum()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("n_like", [0, 600])
def test_new_groups_get_ids_at_the_levels_that_they_deserve(metric, n_like):
    topics = covey.taxonomy(OLD, (3, 12), metric=metric)
    groups = np.append(np.repeat([12, 13, 14], 30), GROUPS[:n_like])
    later = topics.update(batch := drawn(groups, 1))
    assert [ids.tolist() for ids in later.born] == [[3], [12, 13, 14]]
    assert_array_equal(later.labels[:90, 0], np.repeat([topics.labels[0, 0], 3, 3], 30))
    assert sorted(later.labels[:90, 1].reshape(3, 30).mean(axis=1)) == [12, 13, 14]
    assert_array_equal(later.labels[90:], topics.labels[:n_like])
    assert_array_equal(later.predict(OLD), topics.labels)
    again = later.update(batch)
    assert_array_equal(again.labels, later.labels)
    assert [len(ids) for ids in again.born] == [0, 0]


def test_a_new_topic_of_sparse_rows():
    old, new = texts(600, 2000), sparse.csr_array(np.eye(1, 2000, 7).repeat(90, axis=0) * 99)
    later = covey.taxonomy(old, (3, 9), metric="cosine").update(sparse.vstack([old[:60], new]))
    assert_array_equal(later.labels[:, 1] >= 9, np.arange(150) >= 60)


@pytest.mark.parametrize(
    "table",
    [embeddings(12_000, 30), np.random.default_rng(0).random((12_000, 2))],
    ids=["long", "plane"],
)
def test_batches_like_the_old_rows_make_no_clusters(table):
    topics = later = covey.taxonomy(table[:4000], (5, 25))
    assert counts_of(topics.update(table[4000:])) == [5, 25]
    for batch in np.split(table[4000:], 100):
        later = later.update(batch)
    assert counts_of(later) == [5, 25]


@pytest.mark.parametrize(
    "batch", [OLD[:0], OLD[:1], OLD[:1] + 500, [OLD[:0], OLD[:0]], []], ids=len
)
def test_no_rows_or_one(batch, tmp_path):
    later = TOPICS.update(batch)
    later.save(tmp_path / "file")
    later, n = covey.load(tmp_path / "file"), len(batch) * isinstance(batch, np.ndarray)
    assert later.labels.shape == later.to_frame().shape == (n, 2)
    assert counts_of(later) == [3, 12]
    assert sum(later.levels[1].sizes) == later.to_dict()["size"] == n
    assert [len(level) for level in later.keywords(["word"] * n)] == [3, 12]
    assert_array_equal(later.predict(OLD), TOPICS.labels)
    if n:
        later.levels[1].save(tmp_path / "level")
        assert_array_equal(covey.load(tmp_path / "level").predict(OLD), TOPICS.labels[:, 1])


def test_outliers_move_no_centre_unless_they_form_a_group(rng):
    topics = covey.taxonomy(OLD, (3, 12), outliers=0.01)
    strays = rng.normal(size=(3, DIMS)) * 300
    later = topics.update(np.vstack([strays, drawn([13] * 50)]))
    assert_array_equal(later.labels[:3], -1)
    assert np.mean(later.labels[3:] == [3, 12]) > 0.9
    assert_array_equal(later.levels[1].centers[:12], topics.levels[1].centers)


def test_a_stray_row_drags_no_centre_and_hides_no_group():
    later = TOPICS.update(np.vstack([np.full((1, DIMS), 9999), drawn([13] * 20 + [0] * 20)]))
    assert counts_of(later) == [4, 13]
    assert_array_equal(later.predict(OLD), TOPICS.labels)
    for seed in range(30):
        later = later.update(drawn([12] * 4, seed))
    assert_allclose(later.levels[1].centers[:12], TOPICS.levels[1].centers, atol=0.5)


@pytest.mark.parametrize("dims", [2, 5, 50])
@pytest.mark.parametrize("n_rows", [40, 1000])
def test_a_far_group_gets_ids_however_wide_it_is(dims, n_rows):
    rng = np.random.default_rng(0)
    topics = covey.taxonomy(rng.normal(size=(2000, dims)), (3, 9))
    batch, counts = rng.normal(size=(n_rows, dims)) + 20, []
    for width in (3, 10, 1000):
        later = topics.update(batch * width)
        assert np.all(later.labels >= [3, 9])
        counts.append(len(later.born[1]))
    assert max(counts) <= 2 * min(counts)


@pytest.mark.parametrize("dims", [5, 50])
def test_stray_rows_make_no_cluster_of_themselves_or_of_others(dims):
    rng = np.random.default_rng(0)
    topics = covey.taxonomy(rng.normal(size=(2000, dims)), (3, 9))
    for _ in range(10):
        batch = rng.normal(size=(508, dims)) * np.repeat([1, 100], [500, 8])[:, None]
        assert counts_of(topics.update(batch)) == [3, 9]


@pytest.mark.parametrize("far", [3, 20, 100])
def test_a_new_group_takes_in_no_stray_row_behind_it(far):
    later = TOPICS.update(np.vstack([drawn([13] * 30), CENTRES[13] * far]))
    assert_allclose(later.levels[1].centers[12:], drawn([13] * 30).mean(axis=0, keepdims=True))


@pytest.mark.parametrize("as_copies", [False, True])
def test_uneven_weights_and_copies_make_few_clusters(as_copies):
    def batch(n, seed):
        rng = np.random.default_rng(seed)
        rows, weights = rng.random((n, 5)), np.ceil(rng.lognormal(0, 1, n)).astype(int)
        return (np.repeat(rows, weights, axis=0), None) if as_copies else (rows, weights)

    rows, weights = batch(2000, 0)
    topics = covey.taxonomy(rows, (3, 9), weights=weights)
    for seed in range(1, 60):
        rows, weights = batch(200, seed)
        topics = topics.update(rows, weights=weights)
    assert counts_of(topics) == [3, 9]


@pytest.mark.parametrize("copies", [[9], [3, 2], [4, 4, 4, 4], [2, 1, 1, 1]], ids=str)
def test_five_far_rows_are_a_group_even_if_some_are_copies(copies):
    far = drawn([13] * len(copies))
    for later in (TOPICS.update(far.repeat(copies, axis=0)), TOPICS.update(far, weights=copies)):
        assert_array_equal(later.labels[:, 1], 12)


def test_after_rows_that_were_all_equal():
    later = covey.taxonomy(np.zeros((9, DIMS))).update(drawn([0] * 30 + [5] * 30))
    assert_array_equal(np.sort(later.levels[0].sizes), [0, 30, 30])


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_unit_of_the_weights_does_not_matter(scale):
    batch = drawn(np.append(GROUPS[:200], [13] * 30), 1)
    topics = covey.taxonomy(OLD, (3, 12), weights=np.full(1200, scale))
    later = topics.update(batch, weights=np.full(230, scale))
    assert_array_equal(later.labels, TOPICS.update(batch).labels)


def test_batches_and_dask_arrays():
    batch = drawn(np.append(GROUPS[:200], [13] * 30), 1)
    expected = TOPICS.update(batch)
    for form in (np.array_split(batch, 3), da.from_array(batch, 70)):
        later = TOPICS.update(form, n_jobs=3, progress=True)
        assert_array_equal(later.labels, expected.labels)
        assert_array_equal(later.levels[1].centers, expected.levels[1].centers)


@given(st.integers(0, 9999), st.sampled_from(["euclidean", "cosine"]), st.sampled_from([0, 0.1]))
def test_no_id_changes_its_parent(tmp_path, seed, metric, outliers):
    rng = np.random.default_rng(seed)
    topics = covey.taxonomy(blobs(80, 3, seed=seed), (2, 4, 9), metric=metric, outliers=outliers)
    for step in range(8):
        batch = blobs(int(rng.integers(60)), 3, centres=2, seed=seed + step) * rng.uniform(1, 3)
        later = topics.update(batch)
        for before, now in zip(topics.parents, later.parents, strict=True):
            assert_array_equal(now[: len(before)], before)
        for before, now, born in zip(topics.levels, later.levels, later.born, strict=True):
            assert_array_equal(born, np.arange(before.n_clusters, now.n_clusters))
            assert now.sizes[born].all()
        assert_array_equal(later.labels, later.predict(batch))
        topics = later
        if step == 3:
            later.save(tmp_path / "file", points=False)
            topics = covey.load(tmp_path / "file")
            assert_array_equal(topics.update(batch).labels, later.update(batch).labels)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (OLD[:, :3], "X_new has 3 columns, but 10 are expected"),
        (pd.DataFrame(OLD, columns=list("abcdefghiz")), "it lacks 'j'"),
        ([OLD, OLD * np.nan], "NaN or masked cell at row 1200"),
        (OLD[0], "for one point"),
    ],
    ids=["narrower", "renamed", "a later batch", "a bare row"],
)
def test_a_failed_update_changes_nothing(batch, message):
    topics = covey.taxonomy(pd.DataFrame(OLD, columns=list("abcdefghij")), (3, 12))
    before = pickle.dumps(topics)
    with pytest.raises(ValueError, match=message):
        topics.update(batch)
    topics.update(drawn([13] * 30))
    assert pickle.dumps(topics) == before
