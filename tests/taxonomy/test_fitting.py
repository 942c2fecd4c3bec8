"""taxonomy: levels that nest, and labels that are those of predict."""

import json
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
from covey._clusters.batches import as_blocks
from covey._clusters.lloyd import Lloyd
from covey._taxonomy import fitting

from reference import refining as reference
from samples import STRAINS, blobs, embeddings, peak_bytes, same_partition, texts, tied

X = blobs(500, 4, centres=12) + 9


def centres_of(topics):
    return [level.centers for level in topics.levels]


def check(topics, table, counts):
    labels = topics.labels
    assert [level.n_clusters for level in topics.levels] == list(counts)
    assert all(level.sizes.all() for level in topics.levels)
    assert_array_equal(labels, reference.paths(topics.parents, counts[-1])[labels[:, -1]])
    assert_array_equal(topics.predict(table), labels)
    for depth, level in enumerate(topics.levels):
        assert_array_equal(level.labels, labels[:, depth])
        assert_array_equal(level.predict(table), level.labels)


@pytest.fixture
def sampled(monkeypatch):
    """Even a few hundred rows are fitted on a sample, and not to rest."""
    for name, value in (("_TREE_ROWS", 30), ("_SAMPLED_ROWS", 99), ("_FEW_ROWS", 0)):
        monkeypatch.setattr(fitting, name, value)
    monkeypatch.setattr(fitting, "_TREE_ROWS_EACH", 2)
    monkeypatch.setattr(fitting, "_SAMPLED_ROWS_EACH", 5)


@given(
    st.integers(0, 9999),
    st.lists(st.integers(1, 30), min_size=1, max_size=4, unique=True).map(sorted),
    st.sampled_from(["euclidean", "cosine"]),
    st.booleans(),
)
def test_levels_nest_and_rest_on_the_least_sum(seed, counts, metric, has_ties):
    rng = np.random.default_rng(seed)
    table, weights = (
        tied(90, 4, seed=seed) if has_ties else blobs(90, 4, seed=seed),
        rng.uniform(0.1, 9, 90),
    )
    topics = covey.taxonomy(table, counts, metric=metric, weights=weights)
    check(topics, table, counts)
    rows = reference.unit(table) if metric == "cosine" else table
    costs = reference.path_costs(rows, centres_of(topics), topics.parents)
    assert_allclose(costs[np.arange(90), topics.labels[:, -1]], costs.min(axis=1), atol=1e-12)
    for level in topics.levels:
        expected = reference.means(rows, level.labels, weights, metric == "cosine")
        assert_allclose(level.centers, expected, atol=1e-12)


@given(st.integers(0, 9999), st.sampled_from(["euclidean", "cosine"]))
def test_the_sum_over_the_levels_never_rises(pool, seed, metric):
    """From the centres of other rows, of which many lose all their rows and are refilled."""
    start, table = (
        covey.taxonomy(blobs(60, 3, seed=seed), (2, 5, 14), metric=metric),
        blobs(70, 3, seed=seed + 1),
    )
    centres, rows = start._centres, reference.unit(table) if metric == "cosine" else table
    lloyd, costs = Lloyd(as_blocks(table, None, centres.reading), pool, True), []
    for _ in range(5):
        costs.append(reference.path_costs(rows, centres.levels, centres.parents).min(axis=1).sum())
        centres = lloyd.run(centres, 1)[0]
        centres._check()
    assert np.all(np.diff(costs) <= 1e-12 * costs[0])


def test_it_finds_nested_groups(rng):
    leaves = rng.integers(12, size=2000)
    centres = 100 * np.eye(8)[np.arange(12) // 4] + 15 * np.eye(8)[4 + np.arange(12) % 4]
    topics = covey.taxonomy(centres[leaves] + rng.normal(size=(2000, 8)), (3, 12))
    assert same_partition(topics.labels[:, 0], leaves // 4)
    assert same_partition(topics.labels[:, 1], leaves)
    assert_array_equal(topics.parents[0], np.arange(12) // 4)
    assert np.all(np.diff(topics.levels[0].sizes) <= 0)
    assert [len(ids) for ids in topics.born] == [0, 0]


@pytest.mark.parametrize(
    ("n", "counts"),
    [
        (1, [1]),
        (50, [5]),
        (2500, [10]),
        (2501, [10, 50]),
        (117_659, [10, 50, 250, 1250]),
        (10**6, [10, 50, 250, 1250, 6250]),
        (10**7, [16, 80, 400, 2000, 10_000]),
        (10**10, [16, 80, 400, 2000, 10_000]),
    ],
)
def test_the_usual_levels(n, counts):
    assert fitting.usual_levels(n) == counts


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_many_long_leaves(metric):
    table = embeddings(4000, 256).astype(np.float32)
    topics = covey.taxonomy(table[:3000], (9, 70, 1100), metric=metric)
    check(topics, table[:3000], (9, 70, 1100))
    rows = table[3000:].astype(float)
    rows = reference.unit(rows) if metric == "cosine" else rows
    paths = reference.paths(topics.parents, 1100)
    costs = sum(
        covey.cdist(rows, level, "sqeuclidean")[:, path]
        for level, path in zip(centres_of(topics), paths.T, strict=True)
    )
    labels, distances = topics.predict(table[3000:], return_distance=True)
    assert_array_equal(labels, paths[costs.argmin(axis=1)])
    assert_array_equal(topics.predict(table[3000:3001]), labels[:1])
    own = covey.cdist(rows, topics.levels[-1].centers, metric)[np.arange(1000), labels[:, -1]]
    assert_allclose(distances, own)


@pytest.mark.parametrize("strain", STRAINS)
def test_strained_rows(strain, rng):
    table = STRAINS[strain](embeddings(900, 100), rng)
    if not 1e-130 < np.abs(table).max() < 1e130:
        with pytest.raises(ValueError, match="rescale it"):
            covey.taxonomy(table, (4, 70))
        return
    topics = covey.taxonomy(table, (4, 70))
    check(topics, table, [4, topics.levels[1].n_clusters])
    assert np.isfinite(topics.levels[1].centers).all()


@pytest.mark.usefixtures("sampled")
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "seuclidean"])
def test_every_form_gives_the_same_bits(metric, tmp_path, monkeypatch):
    monkeypatch.setattr("covey._clusters.batches._CELLS_PER_BLOCK", 300)
    monkeypatch.setattr("covey._clusters.batches._SCALED_ROWS", 200)
    monkeypatch.setattr("covey._clusters.batches._ROWS_AT_ONCE", 170)
    table = X.astype(np.float32)
    expected = covey.taxonomy(table, (3, 20), metric=metric, outliers=0.1)
    np.save(tmp_path / "X.npy", table)
    for form in (
        *(np.load(tmp_path / "X.npy", mmap_mode=mode) for mode in ("r", "r+")),
        *(np.asfortranarray(table), table.tolist(), pd.DataFrame(table), sparse.csr_array(table)),
        *(np.split(table, [0, 1, 1, 300]), da.from_array(table, (130, 3))),
    ):
        topics = covey.taxonomy(form, (3, 20), metric=metric, outliers=0.1, n_jobs=3)
        assert_array_equal(topics.labels, expected.labels)
        assert_array_equal(topics.predict(form), expected.labels)
        assert_allclose(
            topics.levels[1].centers,
            expected.levels[1].centers,
            rtol=1e-14 * (metric == "seuclidean"),
        )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_rows_stay_sparse(metric, tmp_path):
    table = texts(600, 3000, length=12)
    topics = covey.taxonomy(table, (4, 15), metric=metric)
    check(topics, table, (4, 15))
    rows = reference.unit(table.toarray()) if metric == "cosine" else table.toarray()
    costs = reference.path_costs(rows, centres_of(topics), topics.parents)
    assert_allclose(costs[np.arange(600), topics.labels[:, -1]], costs.min(axis=1))
    batches = covey.taxonomy([table[:50], table[50:]], (4, 15), metric=metric)
    assert_array_equal(batches.labels, topics.labels)
    wide = sparse.csr_array((table.data, table.indices, table.indptr), (600, 10**9))
    assert peak_bytes(lambda: covey.taxonomy(wide, (4, 15), metric=metric).update(wide[:99])) < 1e7


def test_places():
    places = pd.DataFrame({"lon": [179, -179, 170, 10, 12], "lat": [0, 0, 9, 50, 50]})
    topics = covey.taxonomy(places, (2, 3), metric="great_circle")
    assert_array_equal(topics.labels, [[0, 0], [0, 0], [0, 1], [1, 2], [1, 2]])
    assert_allclose(
        topics.predict(places[["lat", "lon"]], return_distance=True)[1][0], 111.2, atol=0.01
    )


@pytest.mark.usefixtures("sampled")
def test_a_sample_misses_neither_rare_nor_heavy_rows():
    table = np.vstack([np.zeros((3000, 4)), X[:9]])
    check(covey.taxonomy(table, (3, 10)), table, (3, 10))
    weights = np.where(np.arange(500) < 3, 1e9, 1)
    assert_allclose(
        covey.taxonomy(X, 3, weights=weights).predict(X[:3], return_distance=True)[1], 0, atol=1e-4
    )


def test_a_memory_map_is_not_loaded(tmp_path, sampled):
    np.save(tmp_path / "X.npy", embeddings(2000, 256).astype(np.float16)[np.arange(60_000) % 2000])
    table = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert peak_bytes(lambda: covey.taxonomy(table, (3, 9), metric="cosine")) < table.nbytes / 3


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_fewer_distinct_rows_than_the_usual_levels(metric):
    assert_array_equal(covey.taxonomy([[1, 2]], metric=metric).labels, [[0]])
    same = covey.taxonomy(np.ones((3000, 2)), metric=metric, outliers=0.5)
    check(same, np.ones((3000, 2)), [1])
    table = X[np.arange(3000) % 20]
    check(covey.taxonomy(table, metric=metric), table, [10, 20])


@pytest.mark.parametrize("weights", [None, np.arange(500) % 3 + 1], ids=["plain", "weighted"])
def test_outliers_are_the_rows_farthest_from_their_leaves(weights):
    plain, topics = (covey.taxonomy(X, (3, 9), weights=weights, outliers=q) for q in (0, 0.2))
    distances, is_out = plain.predict(X, return_distance=True)[1], topics.labels[:, 0] < 0
    assert 0.197 < np.average(is_out, weights=weights) <= 0.2
    assert distances[is_out].min() > distances[~is_out].max()
    assert_array_equal(topics.labels, np.where(is_out[:, None], -1, plain.labels))
    assert_array_equal(topics.predict(X), topics.labels)
    assert_array_equal(plain.predict(X, max_distance=distances[~is_out].max()), topics.labels)
    assert_array_equal(topics.predict(X[:1] + 99), [[-1, -1]])


def test_its_frame_and_its_dict():
    frame = pd.DataFrame(X, pd.Index(np.arange(500)[::-1] * 2, name="key"))
    topics = covey.taxonomy(frame, (2, 5, 9), outliers=0.1)
    assert topics.to_frame().index.identical(frame.index)
    assert_array_equal(topics.to_frame(), topics.labels)
    words = topics.keywords([f"word{label}" for label in topics.labels[:, 2]])
    root = json.loads(json.dumps(topics.to_dict(words)))
    assert (root["size"], root["outliers"]) == (500, 50)
    leaves = [
        (top["id"], middle["id"], leaf["id"], leaf["size"])
        for top in root["children"]
        for middle in top["children"]
        for leaf in middle["children"]
    ]
    assert_array_equal(
        leaves, np.column_stack([reference.paths(topics.parents, 9), topics.levels[2].sizes])
    )
    assert root["children"][0]["keywords"] == words[0][0]


def test_children_do_not_repeat_their_parents_keywords():
    rows, words = [[0], [0], [3], [3], [50], [50]], ["pet cat"] * 2 + ["pet dog"] * 2 + ["bank"] * 2
    found = covey.taxonomy(rows, (2, 3)).keywords(words)
    assert found == [[["pet", "cat", "dog"], ["bank"]], [["cat"], ["dog"], ["bank"]]]


def test_a_level_is_a_clustering():
    level = covey.taxonomy(X, (3, 9)).levels[1]
    same = covey.Clustering.from_labels(level.labels, X)
    assert_array_equal(level.medoids(), same.medoids())
    assert_allclose(level.silhouettes(), same.silhouettes())
    assert level.describe().equals(same.describe())
    assert_array_equal(level.ids_like(same), range(9))


def test_it_is_saved_without_its_rows(tmp_path):
    topics = covey.taxonomy(X, (3, 9), outliers=0.1)
    topics.save(tmp_path / "whole")
    topics.save(tmp_path / "slim", points=False)
    whole, slim = covey.load(tmp_path / "whole"), covey.load(tmp_path / "slim")
    assert_array_equal(whole.levels[0].medoids(), topics.levels[0].medoids())
    assert not any(row.tobytes() in pickle.dumps(slim) for row in X)
    assert_array_equal(slim.labels, topics.labels)
    assert_array_equal(slim.predict(X), topics.labels)
    assert_array_equal(slim.levels[0].centers, topics.levels[0].centers)


def test_the_users_table_may_change_afterwards():
    topics = covey.taxonomy(table := X.copy(), 3)
    expected, table[:] = topics.levels[0].medoids(), 0
    assert_array_equal(topics.levels[0].medoids(), expected)


class Shrinking:
    count = 0

    def __iter__(self):
        self.count += 1
        yield X[self.count :]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (X, {"levels": (9, 3)}, "levels must rise"),
        (X, {"levels": (3, 3)}, "levels must rise"),
        (X, {"levels": ()}, "levels must rise"),
        (X, {"levels": 0}, "each of levels must be"),
        (X, {"levels": (2.5, 9)}, "each of levels must be"),
        (X, {"levels": "auto"}, "levels must be a count"),
        (X, {"levels": 501}, "501 clusters, but X has only 500 rows"),
        (X[np.arange(99) % 7], {"levels": (3, 8)}, "8 clusters, but X has only 7 distinct rows"),
        (X, {"outliers": 1}, "outliers must be less than 1"),
        (X, {"metric": "cityblock"}, "needs centres, and cityblock has none"),
        ([X, X], {"metric": "gower"}, "needs centres, and gower has none"),
        (X[:0], {}, "X is empty"),
        ([X[:0]], {}, "X is empty"),
        ([X, X[:, :3]], {}, "3 columns, but 4 are expected"),
        ([pd.DataFrame(X, columns=list(names)) for names in ("abcd", "abce")], {}, "lacks 'd'"),
        ([X, X * 0], {"metric": "cosine"}, "row 500 of X is zero"),
        ([X, X * 0], {"metric": "chord"}, "from 500 on, row 0 of X is zero"),
        ([X, X], {"weights": np.ones(1000)}, "give each its weights"),
        (iter([X]), {}, "one-shot iterator"),
        (Shrinking(), {}, "the same each time"),
        (covey.distance_matrix(X), {}, "needs points"),
        (X * 1e-140, {}, "rescale it"),
        (
            np.where(np.eye(500, 4), np.nan, X),
            {"metric": covey.Metric("euclidean", missing="pairwise")},
            "rows with gaps have none",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(table, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        covey.taxonomy(table, **options)
