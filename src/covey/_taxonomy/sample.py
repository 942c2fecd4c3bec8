"""Sample: some of the rows in memory, which stand for all of them.

Rows are drawn by priority (Duffield, Lund and Thorup, 2007), so heavy ones are not missed, and the
sums of their adjusted weights are unbiased. The draw depends only on the rows' places and weights.
"""

import numpy as np

from covey._clusters.batches import Blocks, PointBlocks, count_rows
from covey._clusters.reading import Reading
from covey._inputs.points import PointSet, joined
from covey._utils.arrays import Indices, index_zeros, ones_for_none


class Sample:
    """Of all the rows, or only those `among` these. A smaller one is a part of any larger."""

    def __init__(self, blocks: Blocks, reading: Reading, among: Indices | None = None) -> None:
        self.blocks, self.reading, n = blocks, reading, count_rows(blocks)
        self.weights = ones_for_none(blocks.weights, n)
        self.keys = np.random.default_rng(0).random(n) / self.weights
        self.order = np.argsort(self.keys) if among is None else among[np.argsort(self.keys[among])]
        self.held: tuple[Indices, PointSet | None] = index_zeros(0), None

    def __len__(self) -> int:
        return len(self.order)

    def rows(self, count: int) -> Indices:
        return np.sort(self.order[:count])

    def gather(self, count: int) -> None:
        """One reading, unless that many are held already."""
        if min(count, len(self)) <= len(self.held[0]):
            return
        rows, pieces, done = self.rows(count), [], 0
        for block in self.blocks:
            own = rows[slice(*rows.searchsorted([done, done + len(block.points)]))] - done
            pieces.append(block.points if len(own) == len(block.points) else block.points.take(own))
            done += len(block.points)
        self.held = rows, joined(pieces)

    def first(self, count: int) -> PointBlocks:
        self.gather(count)
        (held, points), rows = self.held, self.rows(count)
        assert points is not None
        least = 1 / self.keys[self.order[count]] if count < len(self) else 0
        points = points if len(rows) == len(held) else points.take(held.searchsorted(rows))
        return PointBlocks(points, np.maximum(self.weights[rows], least), self.reading)
