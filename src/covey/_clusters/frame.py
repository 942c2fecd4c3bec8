"""A clustering as a pandas frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._utils.arrays import Floats, Indices, Names, index_levels, renumbered
from covey._utils.extras import needs_extra

with needs_extra("pandas", "to_frame"):
    import pandas as pd


def _picked(values: "pd.Index[Any]", places: Indices) -> Any:
    """Place -1 is a gap, and whole numbers stay whole beside it."""
    cells = values.to_flat_index().array
    if cells.dtype.kind in "iub" and places.min() < 0:
        cells = pd.array(cells.to_numpy())
    return cells.take(places, allow_fill=True)


def _level(labels: list[Any], about: dict[str, Any]) -> "pd.Index[Any]":
    dtype = about["dtype"]
    try:
        if "categories" in about:
            dtype = pd.CategoricalDtype(about["categories"], about["ordered"])
        return pd.Index(labels, dtype, name=about["name"], tupleize_cols=False)
    except (TypeError, ValueError):  # the names were edited, or their type has no name
        return pd.Index(labels, name=about["name"], tupleize_cols=False)


def as_index(names: Names) -> "pd.Index[Any]":
    """The index that the names came from, if they did."""
    levels = index_levels(names)
    if levels is None:
        return pd.Index(list(names))
    if not (isinstance(names[0], tuple) and len(names[0]) == len(levels)):
        return _level(names.tolist(), levels[0])
    parts = zip(zip(*names, strict=True), levels, strict=True)
    return pd.MultiIndex.from_arrays([_level(list(labels), about) for labels, about in parts])


def _index_of(names: Names | None, n: int) -> "pd.Index[Any]":
    return as_index(names) if names is not None and n else pd.RangeIndex(n)


def as_table(columns: dict[str, Indices], names: Names | None) -> pd.DataFrame:
    return pd.DataFrame(columns, _index_of(names, len(next(iter(columns.values())))), copy=True)


def as_frame(
    labels: Indices,
    names: Names | None,
    classes: NDArray[Any] | None,
    medoids: Indices | None,
    silhouettes: Floats | None,
) -> pd.DataFrame:
    index = _index_of(names, len(labels))
    columns: dict[str, Any] = {"cluster": labels}
    if classes is not None:
        columns["class"] = _picked(pd.Index(list(classes)), labels)
    columns["size"] = np.where(labels < 0, 0, np.bincount(labels + 1)[labels + 1])
    if medoids is not None:
        columns["medoid"] = _picked(index, renumbered(labels, medoids))
    if silhouettes is not None:
        columns["silhouette"] = silhouettes
    return pd.DataFrame(columns, index)
