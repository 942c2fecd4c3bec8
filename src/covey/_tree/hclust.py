"""R's hclust, in which row i is -(i + 1) and merge i is i + 1."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from covey._inputs.tables import as_floats
from covey._tree.shape import Shape
from covey._utils.arguments import as_real, require
from covey._utils.arrays import Floats, Names, Table, index_range


def as_hclust(shape: Shape, names: Names | None, infinite_height: float | None) -> dict[str, Any]:
    n, top = shape.n, 0.0
    if infinite_height is not None:
        highest = float(shape.node_heights(0).max())
        top = as_real(infinite_height, "infinite_height", least=highest)
    elif shape.fewest_clusters > 1:
        raise ValueError(
            f"{shape.fewest_clusters} clusters never join, and hclust needs a height for every "
            f"merge; pass infinite_height={shape.stand_in_height:.3g}"
        )
    return {
        "merge": np.where(shape.children < n, -1 - shape.children, shape.children - n + 1).tolist(),
        "height": shape.node_heights(top)[n:].tolist(),
        "order": (shape.leaves + 1).tolist(),
        "labels": None if names is None else list(map(str, names)),
    }


def parts_of(hclust: Mapping[str, Any]) -> tuple[Table, Table, Table | None, Any]:
    """jsonlite writes R's NULL as an empty object."""
    is_whole = all(hclust.get(name) is not None for name in ("merge", "height"))
    require(is_whole, "an hclust must have a merge and a height")
    order, labels = (hclust.get(name) for name in ("order", "labels"))
    order, labels = (part if part is not None and len(part) else None for part in (order, labels))
    return hclust["merge"], hclust["height"], order, labels


def linkage_of(merge: Table, height: Table, order: Table | None) -> Floats:
    """Its branches are flipped to give that order."""
    steps, heights = as_floats(merge, "merge"), as_floats(height, "height").ravel()
    steps, n = steps if steps.size else np.empty((0, 2)), len(heights) + 1
    require(
        steps.shape == (n - 1, 2),
        f"merge must have two columns and a row for each of {n - 1} heights, not the shape "
        f"{steps.shape}",
    )
    is_known = (steps != 0) & (steps >= -n) & (steps <= index_range(n - 1)[:, None])
    require(is_known.all(), f"merge must hold rows, from -1 to -{n}, and earlier merges, from 1")
    children = np.where(steps < 0, -1 - steps, steps + n - 1)
    shape = Shape.of(np.column_stack([children, heights, heights]), "merge and height")
    Z = np.column_stack([children, heights, shape.counts[n:]])
    if order is None:
        return Z
    leaves = as_floats(order, "order").ravel() - 1
    require(np.array_equal(np.sort(leaves), index_range(n)), f"order must have 1 to {n}, each once")
    # In any order of a tree, every leaf of one child comes before every leaf of the other.
    places = np.argsort(leaves)[shape.leaves[shape.starts[shape.children]]]
    flips = places[:, 0] > places[:, 1]
    Z[flips, :2] = Z[flips, 1::-1]
    require(np.array_equal(Shape.of(Z, "merge").leaves, leaves), "in that order, branches cross")
    return Z
