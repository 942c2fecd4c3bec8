"""describe: the columns that set each cluster apart, as a pandas frame."""

from typing import Any

import numpy as np

from covey._clusters.clustered import LabelledRows
from covey._clusters.effects import findings, points_of
from covey._inputs.mixed import DATES, DURATIONS, MixedPoints
from covey._inputs.points import PointSet
from covey._utils.arrays import Floats, Indices, Table
from covey._utils.extras import needs_extra

with needs_extra("pandas", "describe"):
    import pandas as pd


def _as_values(means: Floats, columns: Indices, points: PointSet) -> Any:
    """Those of times are times, and then all are objects."""
    if not isinstance(points, MixedPoints) or {DATES, DURATIONS}.isdisjoint(points.kinds):
        return means
    values = means.astype(object)
    for at, column in enumerate(columns):
        if (kind := points.kinds[column]) in (DATES, DURATIONS):
            span = pd.Timedelta(np.timedelta64(round(means[at] * 1e3), "ms"))
            values[at] = pd.Timestamp(points.keys[column]) + span if kind == DATES else span
    return pd.Series(values, dtype=object)


def described(rows: LabelledRows, n_clusters: int, table: Table | None, top: int) -> pd.DataFrame:
    points, order = points_of(table, rows)
    found = findings(points, order, rows, n_clusters, top)
    keys = points.keys if isinstance(points, MixedPoints) else []
    categories = zip(found.columns, found.categories, strict=True)
    return pd.DataFrame(
        {
            "cluster": found.clusters,
            "column": found.columns
            if points.columns is None
            else points.columns[found.columns].tolist(),
            "category": pd.Series(
                [keys[c][at] if at >= 0 else None for c, at in categories], dtype=object
            ),
            "inside": _as_values(found.inside, found.columns, points),
            "elsewhere": _as_values(found.elsewhere, found.columns, points),
            "effect": found.effects,
        }
    )
