"""Gower's distance of mixed frames."""

import datetime as dt
import os
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform

import covey
from covey._neighbors.registry import index_of

from reference import distances as reference
from samples import brute_force, dataset_of, polars_cases

GRADES = ["low", "mid", "high", "top"]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_against_daisy(library, public):
    folder = Path(os.environ["COVEY_REFERENCE_DIR"]) / "reference" / "stability"
    if library == "pandas":
        X = pd.read_csv(folder / "mixed.csv", dtype={"grade": pd.CategoricalDtype(GRADES, True)})
    else:
        pl = pytest.importorskip("polars")
        X = pl.read_csv(folder / "mixed.csv", schema_overrides={"grade": pl.Enum(GRADES)})
    expected = pd.read_csv(folder / "gower.csv")
    assert_allclose(covey.pdist(X, "gower"), expected["plain"], rtol=1e-13)
    assert_allclose(covey.pdist(X, "gower", w=np.arange(1, 7)), expected["weighted"], rtol=1e-13)


@pytest.mark.parametrize("n", [3, 37, 600])
@pytest.mark.parametrize("gaps", [False, True])
def test_against_the_formula(n, gaps, rng):
    numbers, letters = rng.normal(size=(2, n)), rng.choice(list("abc"), n).tolist()
    flags, w = (rng.random(n) < 0.3).tolist(), [0.3, 1, 2, 0.7, 0, 5]
    if gaps:
        numbers[0, 2::5], letters[1], flags[2] = np.nan, None, None
    columns = [numbers[0], letters, numbers[1], flags, numbers[1] ** 2, np.full(n, 7.0)]
    X = pd.DataFrame(dict(zip("abcdef", columns, strict=True)))
    for asymmetric in ([], [3]):
        found = covey.distance_matrix(X, "gower", w=w, asymmetric=asymmetric)
        assert_allclose(found, reference.gower(columns, w, asymmetric=asymmetric), 1e-12, 1e-16)
        assert_array_equal(covey.cdist(X, X, "gower", w=w, asymmetric=asymmetric), found)


NOON = dt.datetime(2024, 3, 1, 12)
DAYS = [NOON, NOON + dt.timedelta(1), None, NOON + dt.timedelta(4)]
AS_NUMBERS = [
    pd.Series([0, 1, None, 4], dtype="Int64"),
    pd.Series([Decimal(0), Decimal(1), None, Decimal(4)]),
    pd.Series([-1e308, -0.5e308, None, 1e308]),
    pd.Series(DAYS),
    pd.Series(DAYS).dt.tz_localize("Europe/Paris"),
    pd.Series([day and day.date() for day in DAYS]),
    pd.Series(DAYS) - NOON,
    pd.Series(DAYS).dt.to_period("D"),
    pd.Series(np.array([-100_000, -50_000, "NaT", 100_000], "M8[D]").astype("M8[ns]")),
    pd.Timestamp(NOON) + pd.to_timedelta(pd.Series([0, 1, None, 4]), "ns"),
    pd.Series(pd.Categorical(["e", "d", None, "a"], list("zedcba"), ordered=True)),
    *polars_cases(
        lambda pl: [
            pl.Series([0, 1, None, 4], dtype=pl.UInt8),
            pl.Series(DAYS).dt.replace_time_zone("Asia/Tokyo"),
            pl.Series(DAYS).dt.date(),
            pl.Series([dt.time(1), dt.time(2), None, dt.time(5)]),
            pl.Series(["e", "d", None, "a"], dtype=pl.Enum(list("zedcba"))),
        ]
    ),
]
AS_CATEGORIES = [
    pd.Series(["x", "y", None, "x"]),
    pd.Series(["x", "y", None, "x"], dtype="string"),
    pd.Series(["x", 1, np.nan, "x"]),
    pd.Series([5, 9, None, 5], dtype="category"),
    pd.Series([True, False, None, True], dtype="boolean"),
    *polars_cases(
        lambda pl: [
            pl.Series(["x", "y", None, "x"]),
            pl.Series(["x", "y", None, "x"], dtype=pl.Categorical),
            pl.Series([True, False, None, True]),
        ]
    ),
]


@pytest.mark.parametrize(
    ("column", "parts"),
    [
        *((column, [1 / 4, 0, 1, 0, 3 / 4, 0]) for column in AS_NUMBERS),
        *((column, [1, 0, 0, 0, 1, 0]) for column in AS_CATEGORIES),
    ],
    ids=lambda value: str(getattr(value, "dtype", "")),
)
def test_each_type_of_column(column, parts):
    library = pd if isinstance(column, pd.Series) else pytest.importorskip("polars")
    X = library.DataFrame({"a": column, "b": [1] * 4})
    assert_allclose(covey.pdist(X, "gower"), np.divide(parts, 2), rtol=1e-15)
    assert_allclose(covey.cdist(X[2:], X[:2], "gower"), squareform(parts)[2:, :2] / 2, rtol=1e-15)


def test_arrays_and_lists():
    assert_allclose(covey.pdist([[0, "a"], [1, "a"], [4, "b"]], "gower"), [1 / 8, 1, 7 / 8])
    assert_allclose(covey.pdist(np.array([[0, 1], [1, 1], [4, 0]]), "gower"), [1 / 8, 1, 7 / 8])
    masked = np.ma.array([[0, 1], [1, 1], [4, 0]], mask=[[0, 0], [0, 1], [0, 0]])
    assert_allclose(covey.pdist(masked, "gower"), [1 / 4, 1, 3 / 4])


class TestNewRows:
    X = pd.DataFrame(
        {
            "size": [0.0, 10],
            "colour": ["red", "blue"],
            "grade": pd.Categorical(["low", "high"], GRADES, ordered=True),
        }
    )

    def label_of(self, w, **cells):
        tree = covey.agglomerate(self.X, "average", metric=covey.Metric("gower", w=w))
        pl = pytest.importorskip("polars")
        return tree.cut(n_clusters=2).predict(pl.DataFrame([cells])).item()

    def test_ranges_are_kept(self):
        """With its own range, 30, the size would count for less than the colour."""
        assert self.label_of([1, 0.9, 0], grade=None, colour="red", size=30) == 1
        assert self.label_of([1, 1.1, 0], grade=None, colour="red", size=30) == 0

    def test_an_order_is_kept_for_plain_text(self):
        assert self.label_of([1, 1, 1], size=None, colour=None, grade="top") == 1

    @pytest.mark.parametrize(("size", "label"), [(4, 0), (6, 1)])
    def test_an_unseen_category_differs_from_all(self, size, label):
        assert self.label_of([1, 9, 9], size=size, colour="pink", grade="odd") == label

    def test_a_column_of_another_kind(self):
        with pytest.raises(TypeError, match=r"\('size'\) of X_new holds categories, not numbers"):
            self.label_of([1, 1, 1], size="big", colour="red", grade="low")


def test_of_two_tables_the_fuller_order_counts():
    full = pd.DataFrame({"g": pd.Categorical(["mid", "high"], GRADES, ordered=True)})
    for cells in (["low", "high"], pd.Categorical(["low", "high"], ["low", "high"], ordered=True)):
        other = pd.DataFrame({"g": cells})
        assert_array_equal(covey.cdist(other, full, "gower"), [[0.5, 1], [0.5, 0]])
        assert_array_equal(covey.cdist(full, other, "gower"), [[0.5, 0.5], [1, 0]])
    assert_array_equal(covey.cdist([["odd"]], full, "gower"), [[1, 1]])
    for tables in (([["a"]], [[1]]), ([[1]], [["a"]])):
        with pytest.raises(TypeError, match="holds numbers, not categories"):
            covey.cdist(*tables, "gower")


def test_new_rows_beside_gaps():
    cut = covey.agglomerate([[0, None, 0], [None, None, 9]], "single", metric="gower").cut(
        n_clusters=2
    )
    assert cut.predict([[None, "a", 8]]) == 1
    with pytest.raises(ValueError, match="row 0 and a row of the other table have no column"):
        cut.predict([[1, None, None]])


def test_whole_numbers_name_asymmetric_columns():
    X = pd.DataFrame({1: [True, False, False], 0: [0, 0, 1]})
    assert_array_equal(covey.pdist(X, "gower", asymmetric=[1]), [0.5, 1, 1])
    assert_array_equal(covey.pdist(X.to_numpy(int), "gower", asymmetric=[1]), [1, 1, 0.5])


def test_rows_that_lack_every_asymmetric_column_are_alike():
    assert_array_equal(covey.pdist([[0, 0], [0, 0], [1, 0]], "gower", asymmetric=[0, 1]), [0, 1, 1])


@pytest.mark.parametrize(
    ("cells", "params", "error", "message"),
    [
        ([[1, None], [None, "a"]], {}, ValueError, "rows 0 and 1 have no column in common"),
        ([[1, "a"], [None, None]], {}, ValueError, "row 1 of X has no value"),
        ([[1, "a"], [np.inf, "b"]], {}, ValueError, "infinite value at row 1, column 0"),
        ([[1, "a"], [None, "b"]], {"missing": "raise"}, ValueError, "NaN .* row 1, column 0"),
        ([[1, "a"], [2, "b"]], {"asymmetric": [1]}, ValueError, "must be boolean"),
        ([[1, "a"], [2, "b"]], {"asymmetric": ["c"]}, ValueError, "asymmetric must list"),
        ([[1, [2]], [2, [3, 4]]], {}, TypeError, "holds lists"),
    ],
)
def test_what_cannot_be_measured(cells, params, error, message):
    with pytest.raises(error, match=message):
        covey.pdist(pd.DataFrame(cells), "gower", **params)


def test_other_metrics_point_to_it():
    with pytest.raises(TypeError, match="under 'gower'"):
        covey.pdist(pd.DataFrame({"a": ["x", "y"]}))
    with pytest.raises(ValueError, match="categories have no centroid"):
        covey.cluster_distance([["a"]], [["b"]], "mean", metric="gower")


def test_three_of_ten_is_exactly_that():
    assert covey.pdist([list("aaaaaaaaaa"), list("aaaaaaabbb")], "gower") == 0.3


def test_the_kd_tree_gives_a_scans_neighbors(rng, pool):
    X = pd.DataFrame({"a": rng.normal(size=2000), "b": rng.choice(list("uvwxyz"), 2000)})
    X["c"], X["d"] = rng.random(2000) < 0.1, rng.random(2000)
    dataset = dataset_of(X, covey.Metric("gower", w=[3, 0.1, 1, 2]), pool)
    assert index_of(dataset, pool).share_measured(9) < 0.5
    assert_array_equal(index_of(dataset, pool).nearest(9), brute_force(dataset, pool).nearest(9))
