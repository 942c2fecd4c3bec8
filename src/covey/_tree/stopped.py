"""A tree that `max_height` stopped gives the whole tree's answer where its merges prove that.

All that is known of the merges that were not made is that they lie above that height.
"""

import math
from typing import NoReturn

import numpy as np

from covey._tree.shape import Shape
from covey._utils.arrays import Indices


class UnprovenError(ValueError):
    """The merges that were made do not give the answer."""


def stopping_height(shape: Shape, max_height: float | None) -> float | None:
    """That `max_height`, if it has kept any merge from being made."""
    is_stopped = max_height is not None and max_height < math.inf and shape.fewest_clusters > 1
    return max_height if is_stopped else None


def unproven(what: str, height: float, *ways: str) -> str:
    return (
        f"{what} depends on merges that were not made, as the tree was stopped at its max_height, "
        f"{height:g}; {''.join(f'{way}; or ' for way in ways)}build the tree with no max_height"
    )


def refuse(what: str, height: float, *ways: str) -> NoReturn:
    raise UnprovenError(unproven(what, height, *ways))


def tops(shape: Shape) -> Indices:
    """The nodes of the clusters that are left."""
    nodes = shape.children[len(shape.made) :].ravel()
    return nodes[nodes < shape.n + len(shape.made)]


def min_size_of_a_union(shape: Shape) -> int:
    return int(np.sort(shape.counts[tops(shape)])[:2].sum())


def shortest_missing_branch(shape: Shape, height: float) -> float:
    """Any merge that was not made would have had a longer branch than this."""
    return height - float(np.sort(shape.node_heights(np.inf)[tops(shape)])[-2])


def max_large_clusters_above(shape: Shape, min_size: int) -> int:
    """That any cut with fewer clusters than are left could have."""
    sizes = shape.counts[tops(shape)]
    small = sizes[sizes < min_size]
    return len(sizes) - len(small) + (int(small.sum()) // min_size if len(small) else -1)


def at_their_lowest(shape: Shape, height: float) -> Shape:
    """With the merges that were not made just above that height."""
    return Shape(shape.children, np.minimum(shape.heights, math.nextafter(height, math.inf)))
