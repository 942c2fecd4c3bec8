"""Sample: the true neighbors of some rows, by which a search is steered and judged."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._neighbors.cells.cells import Numbers
from covey._utils.arrays import Floats, Indices, index_range
from covey._utils.graph import Graph

# Not one with which a user may have drawn some rows to change.
SEED = 0x5EED_CE11
# A search aims this many standard errors above the recall, so that it seldom falls short.
_MARGIN = 2
# Enough rows for a small error, and to see some misses.
_MIN_ROWS, _MISSING_ROWS = 1000, 10
# Of a row with more, only so many are followed.
_MAX_PAIRS = 24


def sample_size(recall: float) -> int:
    return max(_MIN_ROWS, math.ceil(_MISSING_ROWS / (1 - recall)))


@dataclass
class Sample:
    # Those that have a neighbor: how many each has, and how far its farthest is.
    rows: Numbers
    counts: Indices
    radii: Floats
    # Some of the pairs: a place among the rows, and a neighbor.
    owners: Indices
    others: Indices
    # The share of all rows that it was drawn from.
    share: float

    @classmethod
    def of(cls, rows: Numbers, found: Graph, share: float) -> "Sample":
        """`found` has a row for each of these."""
        counts, owners = np.diff(found.starts), found.rows
        radii, has_any = np.zeros(len(rows)), counts > 0
        np.maximum.at(radii, owners, found.distances)
        # In order of the neighbor, as a graph's own order may depend on the threads.
        others = found.columns[np.lexsort((found.columns, owners))]
        steps = -(-counts // _MAX_PAIRS)
        is_kept = (index_range(len(owners)) - found.starts[owners]) % steps[owners] == 0
        places = (np.cumsum(has_any) - 1)[owners[is_kept]]
        return cls(rows[has_any], counts[has_any], radii[has_any], places, others[is_kept], share)

    def by_row(self, is_missed: NDArray[Any]) -> Floats:
        """The share of each row's pairs."""
        return np.asarray(np.bincount(self.owners, is_missed) / np.bincount(self.owners))

    def missed_by(self, distances: Floats) -> Floats:
        """By row, given its list's. Of neighbors that tie, any will do."""
        found = np.count_nonzero(distances <= self.radii[:, None], axis=1)
        return np.asarray(np.maximum(1 - found / self.counts, 0))

    def most_missed(self, missed: Floats, is_cautious: bool = True) -> float:
        """Of all rows' neighbors, on average and in all, given the share of each of these rows'."""

        def bound(weights: NDArray[Any]) -> float:
            mean = (weights * missed).sum()
            error = math.sqrt(((weights * (missed - mean)) ** 2).sum())
            return float(mean + is_cautious * self.share * (_MARGIN * error + 1 / len(missed)))

        if not len(missed):
            return 0.0
        return max(
            bound(np.full(len(missed), 1 / len(missed))), bound(self.counts / self.counts.sum())
        )
