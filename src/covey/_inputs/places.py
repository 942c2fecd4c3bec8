"""Points that are a latitude and a longitude."""

import math
import re
from dataclasses import replace

import numpy as np

from covey._inputs.labelled import labelled
from covey._inputs.layout import Layout
from covey._inputs.names import as_names, is_automatic
from covey._inputs.points import PointSet, as_points
from covey._utils.arrays import Names, Table

_AXES = {
    "latitude": {"lat", "lats", "latitude"},
    "longitude": {"lon", "lons", "lng", "long", "longitude"},
}
# The words of pickup_lat, decimalLongitude, GPSLatitude and "Latitude (deg)".
_IN_FULL = re.compile("latitude|longitude", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Radians that were worked out in float32 pass a pole by this share.
_ROUNDING = 2e-7


def _candidates(columns: Names, spellings: set[str]) -> dict[int, tuple[str, ...]]:
    """The columns whose names have one of these words, each with its other words."""
    spaced = (_IN_FULL.sub(r" \g<0> ", str(column)) for column in columns)
    words = ([word.casefold() for word in _WORD.findall(text)] for text in spaced)
    return {
        at: tuple(word for word in own if word not in spellings)
        for at, own in enumerate(words)
        if not spellings.isdisjoint(own)
    }


def _named_places(columns: Names, name: str) -> list[int] | None:
    """Those of the latitude and the longitude, whose names are best alike but for that word."""
    lats, lons = (_candidates(columns, spellings) for spellings in _AXES.values())
    pairs = [[i, j] for i in lats for j in lons if i != j and lats[i] == lons[j]]
    pairs = [pair for pair in pairs if not lats[pair[0]]] or pairs
    if not pairs:  # "long" is a common word, so it counts only beside a "lat" that is alike
        longs = _candidates(columns, {"long"})
        lons = {j: rest for j, rest in lons.items() if not rest or j not in longs}
        pairs = [[i, j] for i in lats for j in lons if i != j]
    if len(pairs) > 1 or (not pairs and max(len(lats), len(lons)) > 1):
        found = columns[sorted({at for pair in pairs for at in pair} or {*lats, *lons})].tolist()
        raise ValueError(
            f"{name} has more than one latitude or longitude, {found}; pass the two that you mean"
        )
    if not pairs and len(columns) == 2 and len(lats) + len(lons) == 1:  # one name is enough
        (at,) = lats or lons
        return [at, 1 - at] if lats else [1 - at, at]
    return pairs[0] if pairs else None


def is_longitude_first(layout: Layout) -> bool:
    """Of places that have been read. Only then do they keep names for their columns."""
    return layout.names is not None


def latitude_first(points: PointSet) -> PointSet:
    if not is_longitude_first(points.layout):
        return points
    return replace(points.with_columns(np.array([1, 0])), columns=None)


def are_named_places(columns: Names | None) -> bool:
    """Whether these are just a latitude and a longitude."""
    if columns is None or len(columns) != 2:
        return False
    return all(len(_candidates(columns, spellings)) == 1 for spellings in _AXES.values())


def _refuse_latitude(points: PointSet, row: int, in_degrees: bool) -> None:
    pole, unit = (90, "degrees") if in_degrees else (math.pi / 2, "radians")
    remedies = []
    if np.abs(points.floats[:, 1]).max() <= pole or in_degrees:
        remedies.append("if it has the longitude there, swap its columns, or name them")
    if not in_degrees:
        remedies.append("for degrees use metric='great_circle', or np.radians")
    raise ValueError(
        f"{points.row_name(row)} of {points.argument} has the latitude "
        f"{points.floats[row, 0]:g}, which is beyond {pole:.6g} {unit}; {'; '.join(remedies)}"
    )


def as_places(
    X: Table,
    name: str,
    allow_empty: bool,
    in_degrees: bool,
    like: Layout | None = None,
    follows: bool = False,
) -> PointSet:
    """With their two columns in the order of `like`, or else in their own.

    A table that does not name them has the latitude first, unless it `follows` that order too.
    """
    given, is_swapped = labelled(X), follows and like is not None and is_longitude_first(like)
    columns = given.columns
    places = None if columns is None else _named_places(columns, name)
    if places is not None:
        given, is_swapped = given.with_columns(np.sort(places)), places[0] > places[1]
    elif (
        columns is not None
        and len(columns) == 2
        and not (given.is_declared or is_automatic(columns))
    ):
        raise ValueError(
            f"the columns of {name}, {columns.tolist()}, do not say which is the latitude; call "
            "them 'lat' and 'lon'. If they are "
            f"{'(longitude, latitude)' if is_swapped else '(latitude, longitude)'}, pass "
            f"covey.Points({name})"
        )
    points = as_points(given, name, allow_gaps=True, allow_empty=allow_empty)
    if points.layout.count != 2:
        raise ValueError(
            f"{name} must have 2 columns, latitude and longitude, or columns named so, but has "
            f"{points.layout.count}"
        )
    if points.has_gaps:
        row, column = points.place_of(np.isnan(points.values))
        raise ValueError(
            f"{name} holds a NaN or masked cell at {points.row_name(row)}, "
            f"{points.column_name(column)}; a place needs both, so fill it in or drop the row"
        )
    points = points.with_columns(np.array([1, 0])) if is_swapped else points
    is_beyond = np.abs(points.floats[:, 0]) > (90 if in_degrees else math.pi / 2 * (1 + _ROUNDING))
    if is_beyond.any():
        _refuse_latitude(points, int(is_beyond.argmax()), in_degrees)
    if not (is_swapped if like is None else is_longitude_first(like)):
        return replace(points, columns=None)
    return replace(
        points.with_columns(np.array([1, 0])), columns=as_names(["longitude", "latitude"])
    )
