"""Latitudes and longitudes."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import haversine_distances

import covey

from samples import same_partition

PARIS, LONDON, RADIUS = (48.8566, 2.3522), (51.5074, -0.1278), 6371.0088
METRE = np.degrees(1e-3 / RADIUS)


def test_paris_to_london():
    assert round(covey.pdist([PARIS, LONDON], "great_circle").item(), 2) == 343.56
    angle = covey.pdist(np.radians([PARIS, LONDON]), "haversine")
    assert_allclose(covey.pdist([PARIS, LONDON], "great_circle", radius=2), 2 * angle, rtol=1e-15)


def test_against_scikit_learn(rng):
    X = rng.uniform(-1, 1, (200, 2)) * [np.pi / 2, 7]
    assert_allclose(covey.distance_matrix(X, "haversine"), haversine_distances(X), rtol=1e-12)


@pytest.mark.parametrize(
    ("one", "other", "degrees"),
    [
        ((0, 179.5), (0, -179.5), 1),
        ((12, 180), (12, -180), 0),
        ((12, 350), (12, -10), 0),
        ((90, 17), (90, -101), 0),
        ((-90, 0), (-89, 55), 1),
        ((90 - METRE / 2, 10), (90 - METRE / 2, -170), METRE),
        ((45, 100), (45 + METRE, 100), METRE),
        ((0, 180 - METRE / 2), (0, METRE / 2 - 180), METRE),
        ((31.5, 20), (-31.5, -160), 180),
        ((31.5, 20), (METRE - 31.5, -160), 180 - METRE),
    ],
)
def test_hard_pairs(one, other, degrees):
    found, expected = covey.pdist([one, other], "great_circle"), np.radians(degrees) * RADIUS
    assert_allclose(found, expected, rtol=0, atol=1e-10 if degrees else 0)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize(("lat", "lon"), [("lat", "lon"), ("Latitude", "LNG"), ("y", "longitude")])
def test_columns_go_by_name(library, lat, lon):
    frame = pytest.importorskip(library).DataFrame
    X = frame({lon: [PARIS[1], LONDON[1]], lat: [PARIS[0], LONDON[0]]})
    expected = covey.distance_matrix([PARIS, LONDON], "great_circle")
    assert_array_equal(covey.distance_matrix(X, "great_circle"), expected)
    others = frame({"town": ["Paris", "London"], "LAT": X[lat], "lon": X[lon]})
    for Y in (others, [PARIS, LONDON]):
        assert_array_equal(covey.cdist(X, Y, "great_circle"), expected)


@pytest.mark.parametrize(
    ("X", "metric", "message"),
    [
        ([[0, 0], [139.7, 35.7]], "great_circle", "row 1 of X has the latitude 139.7.*swap"),
        ([PARIS, LONDON], "haversine", "row 0 of X has the latitude 48.8.*great_circle"),
        ([[2.4, 0.6]], "haversine", "swap"),
        ([[1, 2, 3]], "great_circle", "must have 2 columns"),
        ([[1, np.nan]], "great_circle", "NaN or masked cell at row 0, column 1"),
        (pd.DataFrame({"lat": [1], "Latitude": [2]}), "great_circle", "more than one latitude"),
    ],
)
def test_what_is_no_place(X, metric, message):
    with pytest.raises(ValueError, match=message):
        covey.pdist(X, metric)


def test_centroids_cross_the_date_line():
    found = covey.cluster_distance([[0, 179], [0, -179]], [[0, 180]], "mean", metric="great_circle")
    assert found < 1e-9


@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_towns_around_the_date_line(method, rng):
    X = np.column_stack([rng.uniform(60, 90, 3000), (rng.normal(0, 9, 3000)) % 360 - 180])
    D = RADIUS * haversine_distances(np.radians(X))
    ours = covey.agglomerate(X, method, metric="great_circle", max_height=6).cut(height=6)
    theirs = covey.agglomerate(distances=D, method=method, algorithm="matrix").cut(height=6)
    assert same_partition(ours.labels, theirs.labels)


@pytest.mark.parametrize(
    "names",
    [
        ("pickup_latitude", "pickup_longitude"),
        ("lat", "long"),
        ("decimalLatitude", "decimalLongitude"),
        ("GPSLatitude", "GPSLongitude"),
        ("Latitude (deg N)", "Longitude (deg E)"),
        ("start_lat", "start_lng"),
    ],
)
@pytest.mark.parametrize("others", [{}, {"long_name": ["a", "b"], "relation": [1, 2]}])
def test_longer_names(names, others):
    X = pd.DataFrame(others | {names[1]: [-74.0, -74.0], names[0]: [40.7, 40.8]})
    assert covey.pdist(X, "great_circle").round(2) == 11.12


def test_names_that_do_not_say_which_is_which():
    X = pd.DataFrame([PARIS, LONDON], columns=["x", "y"])
    with pytest.raises(ValueError, match=r"do not say which.*covey.Points\(X\)"):
        covey.pdist(X, "great_circle")
    for plain in (covey.Points(X), X.set_axis(["lat", "lon"], axis=1), pd.DataFrame(X.to_numpy())):
        assert covey.pdist(plain, "great_circle").round(2) == 343.56
    trips = pd.DataFrame([[1, 2, 3, 4]], columns=["a_lat", "a_lon", "b_lat", "b_lon"])
    with pytest.raises(ValueError, match="more than one latitude or longitude"):
        covey.pdist(trips, "great_circle")


@pytest.mark.parametrize("columns", [["lat", "lon"], ["lon", "lat"]])
@pytest.mark.parametrize(
    "cluster",
    [
        lambda X: covey.agglomerate(X, "complete", metric="great_circle").cut(n_clusters=5),
        lambda X: covey.affinity_propagation(X, metric="great_circle"),
    ],
)
def test_an_array_has_the_order_of_the_fitted_frame(columns, cluster, rng, tmp_path):
    X = pd.DataFrame({"lat": rng.uniform(40, 60, 50), "lon": rng.uniform(-120, 10, 50)})[columns]
    cluster(X).save(tmp_path / "file")
    result = covey.load(tmp_path / "file")
    for new in (X.to_numpy(), X, X[columns[::-1]]):
        assert_array_equal(result.predict(new), result.labels)
    assert_allclose(result.centers, X.groupby(result.labels).mean(), atol=2)


@pytest.mark.parametrize("metric", ["great_circle", "haversine", "euclidean"])
def test_a_picture_of_places_is_a_map(metric, rng):
    X = pd.DataFrame({"lat": np.linspace(59, 61, 30), "lon": rng.uniform(10, 14, 30)})
    X = np.radians(X) if metric == "haversine" else X
    tables = [X] if metric == "euclidean" else [X, X.to_numpy(), X.assign(people=1e6)]
    cut = covey.agglomerate(X, "average", metric=metric).cut(n_clusters=2)
    for table in tables:
        ax = covey.plot.clusters(table, cut)
        drawn = np.asarray(ax.collections[0].get_offsets())
        assert_allclose(drawn[drawn[:, 1].argsort()], X[["lon", "lat"]])
        assert (ax.get_xlabel(), ax.get_aspect()) == ("longitude", pytest.approx(2))
        plt.close(ax.figure)


def test_a_map_across_the_date_line_is_in_one_piece():
    X = [[-17, 178], [-16, -179], [-18, 179]]
    ax = covey.plot.clusters(X, covey.agglomerate(X, "single", metric="great_circle").cut(height=1))
    assert sorted(ax.collections[0].get_offsets()[:, 0]) == [178, 179, 181]
    plt.close(ax.figure)
