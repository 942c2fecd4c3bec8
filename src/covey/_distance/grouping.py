"""Grouping: a division of points into groups, for distances between groups."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from covey._utils.arrays import Floats, Indices, index_range


class Reduction(IntEnum):
    LEAST = 0
    GREATEST = 1
    MEAN = 2


class Grouping(NamedTuple):
    """Each point's group (none is -1), and its share of that group in a mean."""

    labels: Indices
    n_groups: int
    shares: Floats

    @classmethod
    def of(cls, labels: Indices, n_groups: int, weights: Floats | None = None) -> "Grouping":
        totals = np.bincount(labels + 1, weights, n_groups + 1)
        return cls(labels, n_groups, (1.0 if weights is None else weights) / totals[labels + 1])

    @classmethod
    def singletons(cls, n: int) -> "Grouping":
        return cls(index_range(n), n, np.ones(n))


class Regions(NamedTuple):
    """Groups in an order that keeps close ones together, and cut into regions of one size."""

    order: Indices
    size: int
    # For each two regions, a bound under every distance between their points.
    lower_bounds: Floats
