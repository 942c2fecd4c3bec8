"""Points that are a latitude and a longitude."""

import math
from dataclasses import replace

import numpy as np

from covey._core.arrays import Names, Table
from covey._inputs.points import PointSet, as_points, labelled
from covey._inputs.tables import columns_of, is_frame

_NAMES = {"latitude": ("lat", "latitude"), "longitude": ("lon", "lng", "longitude")}
# Radians that were worked out in float32 pass a pole by this share.
_ROUNDING = 2e-7


def _named_places(columns: Names, name: str) -> list[int] | None:
    """Those of the latitude and the longitude. Of two columns, one name is enough."""
    found = []
    for axis, spellings in _NAMES.items():
        places = [at for at, column in enumerate(columns) if str(column).casefold() in spellings]
        if len(places) > 1:
            raise ValueError(f"{name} has more than one {axis}: {list(columns[places])}")
        found.append(places[0] if places else -1)
    if len(columns) == 2 and found.count(-1) == 1:
        return [1 - max(found) if at < 0 else at for at in found]
    return None if -1 in found else found


def _refuse_latitude(points: PointSet, row: int, in_degrees: bool) -> None:
    pole, unit = (90, "degrees") if in_degrees else (math.pi / 2, "radians")
    remedies = []
    if np.abs(points.floats[:, 1]).max() <= pole or in_degrees:
        remedies.append("if it is (longitude, latitude), swap its columns, or name them")
    if not in_degrees:
        remedies.append("for degrees use metric='great_circle', or np.radians")
    raise ValueError(
        f"{points.row_name(row)} of {points.argument} has the latitude "
        f"{points.floats[row, 0]:g}, which is beyond {pole:.6g} {unit}; {'; '.join(remedies)}"
    )


def as_places(X: Table, name: str, allow_empty: bool, in_degrees: bool) -> PointSet:
    """With the latitude first, and no names of columns, as those have been used."""
    given = labelled(X)
    places = None if given.columns is None else _named_places(given.columns, name)
    if places is not None:
        assert given.columns is not None
        table = given.values
        if is_frame(table):  # whose other columns may hold anything
            table = np.column_stack([columns_of(table)[at].to_numpy() for at in places])
        else:
            table = table[:, places]
        given = PointSet(table, given.names, given.columns[places])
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
    is_beyond = np.abs(points.floats[:, 0]) > (90 if in_degrees else math.pi / 2 * (1 + _ROUNDING))
    if is_beyond.any():
        _refuse_latitude(points, int(is_beyond.argmax()), in_degrees)
    return replace(points, columns=None)
