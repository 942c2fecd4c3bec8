"""describe and keywords: what sets each cluster apart."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

import covey
from covey import Clustering

from samples import blobs, polars_cases

RNG = np.random.default_rng(0)
LABELS = np.append(np.arange(297) % 3, [-1] * 3)
TABLE = pd.DataFrame(
    {
        "noise": RNG.normal(size=300) * 1000,
        "height": RNG.normal(size=300) + 4 * (LABELS == 0) + 1e9,
        "colour": np.where(LABELS == 1, "red", RNG.choice(["red", "green", "blue", "grey"], 300)),
        "open": (LABELS == 2) | (RNG.random(300) < 0.1),
        "patchy": np.where(RNG.random(300) < 0.3, np.nan, RNG.normal(size=300) + LABELS / 2),
        "address": [f"{at} High Street" for at in range(300)],
        "constant": 7.1,
    },
    index=[f"row {at}" for at in range(300)],
)
RESULT = Clustering.from_labels(pd.Series(LABELS, TABLE.index))


def test_numbers_and_categories_rank_together():
    best = RESULT.describe(TABLE, top=1)
    assert best[["cluster", "column", "category"]].to_numpy().tolist() == [
        [0, "height", None],
        [1, "colour", "red"],
        [2, "open", True],
    ]


def test_the_figures():
    found = RESULT.describe(TABLE, top=99)
    assert set(found.column) == set(TABLE) - {"constant"}
    for row in found.itertuples():
        values = TABLE[row.column] if row.category is None else TABLE[row.column] == row.category
        shift = 1e9 * (row.column == "height")
        inside, elsewhere = (
            values[is_in] - shift for is_in in (row.cluster == LABELS, row.cluster != LABELS)
        )
        assert_allclose(
            [row.inside - shift, row.elsewhere - shift],
            [inside.mean(), elsewhere.mean()],
            atol=1e-6,
        )
        d = (inside.mean() - elsewhere.mean()) / np.sqrt(
            (inside.var(ddof=0) + elsewhere.var(ddof=0)) / 2
        )
        assert_allclose(row.effect, d / np.sqrt(d * d + 4))
    assert found.groupby("cluster").effect.apply(lambda e: e.abs().is_monotonic_decreasing).all()


@pytest.mark.parametrize(
    "table",
    [
        TABLE.sample(frac=1, random_state=0),
        pa.Table.from_pandas(TABLE, preserve_index=False),
        *polars_cases(lambda pl: [pl.from_pandas(TABLE)]),
    ],
    ids=type,
)
def test_any_frame_in_any_order(table):
    assert_frame_equal(RESULT.describe(table, top=3), RESULT.describe(TABLE, top=3))


def test_its_own_rows_and_weights():
    table, weights = TABLE.drop(columns="address"), RNG.integers(1, 4, 300)
    ours = Clustering.from_labels(LABELS, table, metric="gower", weights=weights).describe()
    repeated = table.iloc[np.repeat(range(300), weights)].reset_index(drop=True)
    assert_frame_equal(ours, Clustering.from_labels(np.repeat(LABELS, weights)).describe(repeated))


@pytest.mark.parametrize("form", [sparse.csr_array, lambda X: X * 1e200, np.asfortranarray])
def test_tables_of_numbers(form):
    X = np.maximum(blobs(300, 9), 0)
    result = covey.agglomerate(X).cut(n_clusters=4)
    columns = ["cluster", "column", "effect"]
    assert_frame_equal(result.describe(form(X))[columns], result.describe()[columns])


def test_times_stay_times():
    days = pd.to_datetime(["2020-01-01", "2020-01-03", "2024-06-01", "2024-06-01"])
    found = Clustering.from_labels([0, 0, 1, 1]).describe(pd.DataFrame({"day": days}))
    assert found.inside.tolist() == list(pd.to_datetime(["2020-01-02", "2024-06-01"]))


def test_one_cluster_has_nothing_to_set_it_apart():
    assert Clustering.from_labels([0] * 300).describe(TABLE).empty


TEXTS = [
    "The cat and the dog nap.",
    "the CAT eats, 12 times",
    "The bank and the rate.",
    "the bank's rate fell",
    None,
    "The weather",
]
TOPICS = Clustering.from_labels([0, 0, 1, 1, 1, -1])


def test_keywords_are_the_words_that_the_others_lack():
    cats, banks = TOPICS.keywords(TEXTS)
    assert (cats[0], banks[:2]) == ("cat", ["bank", "rate"])
    assert not {"the", "12", "weather"} & {*cats, *banks}
    assert TOPICS.keywords(TEXTS, top=1) == [["cat"], ["bank"]]


def test_keywords_of_any_form_of_the_texts():
    expected, filled = TOPICS.keywords(TEXTS), [text or "" for text in TEXTS]
    vectorizer = CountVectorizer(token_pattern=r"[a-z]{2,}")
    counts = vectorizer.fit_transform(filled)
    for texts in (
        *(iter(TEXTS), tuple(TEXTS), np.array(filled), pd.Series(TEXTS), pa.array(TEXTS)),
        *polars_cases(lambda pl: [pl.Series(TEXTS)]),
        (counts, vectorizer.get_feature_names_out()),
        (counts.toarray(), vectorizer.vocabulary_),
    ):
        assert TOPICS.keywords(texts) == expected


def test_keywords_go_by_name_and_weight():
    series, weights = pd.Series(TEXTS, list("abcdef")), [1, 9, 1, 2, 1, 1]
    result = Clustering.from_labels(pd.Series(TOPICS.labels, series.index), weights=weights)
    repeated = Clustering.from_labels(np.repeat(TOPICS.labels, weights))
    assert result.keywords(series[::-1]) == repeated.keywords(series.repeat(weights).tolist())


def test_keywords_in_other_scripts_or_in_none():
    texts = ["हिन्दी भाषा", "Größe über", "ง่าย မြန်မာ", "1 + 1"]
    found = Clustering.from_labels(range(4)).keywords(texts)
    assert found == [["भाषा", "हिन्दी"], ["größe", "über"], ["ง่าย", "မြန်မာ"], []]
    assert Clustering.from_labels([0, 1]).keywords(["", ""]) == [[], []]
    assert Clustering.from_labels([0, 0]).keywords(("dog cat", "dog")) == [["dog", "cat"]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (RESULT.describe, "keeps no table"),
        (lambda: RESULT.describe(TABLE[1:]), "it lacks 'row 0'"),
        (lambda: RESULT.describe(np.eye(3)), "table is for 3 points, not 300"),
        (lambda: RESULT.describe(TABLE, top=0), "top must be"),
        (lambda: TOPICS.keywords("a text"), "a text for each row"),
        (lambda: TOPICS.keywords(dict.fromkeys("abcdef", "cat")), "a text for each row"),
        (lambda: TOPICS.keywords(TEXTS[1:]), "texts is for 5 points, not 6"),
        (lambda: TOPICS.keywords([["a", "b"]] * 6), "row 0 is of type list"),
        (lambda: TOPICS.keywords(np.eye(6)), r"the tuple \(counts, vocabulary\)"),
        (lambda: TOPICS.keywords((np.eye(6), ["a"])), "a word for each of 6 columns"),
        (lambda: TOPICS.keywords((-np.eye(6), list("abcdef"))), "not be negative"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
