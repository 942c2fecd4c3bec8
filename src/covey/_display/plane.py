"""Where on the page each point goes, for any kind of point."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from covey._clusters.clustering import Clustering
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import fitted_metric_for
from covey._distance.metrics.metric import as_metric
from covey._distance.metrics.table import METRICS, Reads
from covey._distance.pairwise import fill
from covey._inputs.compact import CompactPoints, as_numeric_points
from covey._inputs.labelled import Labelled, labelled
from covey._inputs.places import are_named_places, as_places, latitude_first
from covey._inputs.points import PointSet, as_points
from covey._utils.arrays import Floats, Table, index_range
from covey._utils.products import column_products
from covey._utils.thread_pool import ThreadPool

# The points that fix the plane, if distances alone are known; fewer where each is a Python call.
_LANDMARKS, _COSTLY_LANDMARKS = 500, 50
_ROWS_PER_BLOCK = 8192
# A map around a pole is stretched no more than this allows.
_MIN_COSINE = 0.1


class Plane(NamedTuple):
    points: PointSet
    xy: Floats
    titles: list[str]
    # Where it is a projection of dense rows: xy = (rows - origin) @ axes.
    projection: tuple[Floats, Floats] | None = None
    # Of a map: the length of a unit of y, in those of x.
    aspect: float | None = None


def _titles(word: str, variances: Floats) -> list[str]:
    """The variances rise."""
    shares = np.append(variances[::-1], 0) / (variances[variances > 0].sum() or 1)
    return [f"principal {word} {k + 1} ({abs(shares[k]):.0%} of variance)" for k in range(2)]


def _of_columns(points: PointSet) -> Plane:
    rows, dims = points.floats, points.layout.count
    if dims <= 2:
        names = [f"column {k}" for k in range(dims)] if points.columns is None else points.columns
        origin, axes, titles = np.zeros(dims), np.eye(dims, 2), [*map(str, names), ""][:2]
    else:
        origin = rows.mean(axis=0)
        centred = rows - origin
        centred /= np.abs(centred).max() or 1
        variances, vectors = np.linalg.eigh(column_products(centred))
        axes, titles = vectors[:, :-3:-1], _titles("component", variances)
    return Plane(points, (rows - origin) @ axes, titles, (origin, axes))


def classical_scaling(squares: Floats) -> tuple[Floats, Floats]:
    """From squared distances: two coordinates for each point, and all the variances, rising."""
    means = squares.mean(axis=0)
    variances, vectors = np.linalg.eigh((means + means[:, None] - means.mean() - squares) / 2)
    xy = np.zeros((len(means), 2))
    for k in range(min(2, int(np.sum(variances > 1e-12 * abs(variances[-1]))))):
        xy[:, k] = vectors[:, -1 - k] * np.sqrt(variances[-1 - k])
    return xy, variances


def _of_distances(points: PointSet, measure: FittedMetric) -> Plane:
    """Classical scaling of some landmarks, to which the rest are fitted (de Silva and Tenenbaum,
    2004). Under the Euclidean distance its axes are the landmarks' principal components."""
    n = len(points)
    with ThreadPool() as pool:
        count = _COSTLY_LANDMARKS if measure.reads_objects else _LANDMARKS
        landmarks = points.take(np.random.default_rng(0).permutation(n)[:count])

        def squares_from(queries: PointSet) -> Floats:
            dataset = measure.dataset(landmarks, pool, queries)
            return fill(dataset.pairs(), np.empty(dataset.shape), pool) ** 2

        squares = squares_from(landmarks)
        means, (known, variances) = squares.mean(axis=0), classical_scaling(squares)
        lengths = np.sum(known**2, axis=0)
        axes = known / np.where(lengths > 0, lengths, 1)
        blocks = np.array_split(index_range(n), -(-n // _ROWS_PER_BLOCK))
        xy = np.vstack([(means - squares_from(points.take(rows))) @ axes / 2 for rows in blocks])
    return Plane(points, xy, _titles("coordinate", variances))


def _of_places(places: PointSet, in_degrees: bool) -> Plane:
    """An equirectangular map, true to scale at its middle latitude.

    It is cut at longitude 180, unless a cut at 0 makes it under half as wide.
    """
    latitude, longitude = latitude_first(places).floats.T
    half_turn = 180 if in_degrees else np.pi
    across = np.mod(longitude, 2 * half_turn)
    if np.abs(longitude).max() > half_turn:
        longitude = np.mod(longitude + half_turn, 2 * half_turn) - half_turn
    if 2 * np.ptp(across) < np.ptp(longitude):
        longitude = across
    middle = (latitude.min() + latitude.max()) / 2 * np.pi / half_turn
    xy, aspect = np.column_stack([longitude, latitude]), 1 / max(np.cos(middle), _MIN_COSINE)
    return Plane(places, xy, ["longitude", "latitude"], aspect=aspect)


def _as_places(given: Labelled, measure: FittedMetric | None) -> Plane | None:
    """If they were clustered as places, or their two columns are named so."""
    name = None if measure is None else measure.metric.name
    reads = METRICS[name].reads if isinstance(name, str) else None
    with suppress(TypeError, ValueError):
        if measure is not None and reads in (Reads.DEGREES, Reads.RADIANS):
            return _of_places(measure.admit(given, "X", allow_empty=False), reads is Reads.DEGREES)
        if are_named_places(given.columns):
            return _of_places(as_places(given, "X", allow_empty=False, in_degrees=True), True)
    return None


def _as_clustered(X: Labelled, measure: FittedMetric) -> PointSet | None:
    """If it was clustered as something other than numbers, and these are such points."""
    if measure.reads_numbers:
        return None
    with suppress(TypeError, ValueError):
        numbers = as_points(X)
        if numbers.layout.count <= 2 or numbers.columns is None:  # it may be a user's own plane
            return None
    with suppress(TypeError, ValueError):
        return measure.admit(X, "X", allow_empty=False)
    return None


def plane_of(X: Table, clustering: Clustering) -> Plane:
    X, measure = labelled(X), getattr(getattr(clustering, "_clustered", None), "measure", None)
    if (places := _as_places(X, measure)) is not None:
        return places
    if measure is not None and (clustered := _as_clustered(X, measure)) is not None:
        return _of_distances(clustered, measure)
    points = as_numeric_points(X, "X", allow_gaps=True, allow_empty=False)
    dims = points.layout.count
    if points.has_gaps:  # which lie at their column's mean
        is_gap = np.isnan(cells := points.floats)
        means = np.nansum(cells, axis=0) / np.maximum(np.sum(~is_gap, axis=0), 1)
        return _of_columns(PointSet(np.where(is_gap, means, cells), points.names, points.columns))
    if isinstance(points, CompactPoints) and dims > (_LANDMARKS if points.is_small else 2):
        return _of_distances(points, fitted_metric_for(as_metric("euclidean"), points))
    return _of_columns(points)
