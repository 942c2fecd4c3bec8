"""Proposals: the nodes of the Ward tree of some rows, each of which could be a new cluster."""

from typing import NamedTuple

import numpy as np

from covey._data.moments import AnyRows
from covey._taxonomy.prices import Prices
from covey._taxonomy.trees import ward_tree
from covey._utils.arrays import Floats, Indices
from covey._utils.thread_pool import ThreadPool

# A new leaf needs this many.
MIN_ROWS = 5


class Chance(NamedTuple):
    """What each row counts for, in telling a group from an accident."""

    # Its weight as one draw; or 0 if it is a group on its own.
    draws: Floats
    # Toward `MIN_ROWS`.
    counts: Floats


class Proposals:
    """`squares` are the rows' distances to their old centres at that depth. Rows that stand for
    clusters also have the squares `within` those, and no `chance`: each is a group on its own.

    A group gains what its rows save, less a price for each. Its two parts stay together if they are
    no farther apart than that. One that is wider than the old clusters pays in proportion, so its
    width does not split it, and stray rows form none.
    """

    def __init__(
        self,
        rows: AnyRows,
        weights: Floats,
        squares: Floats,
        prices: Prices,
        depth: int,
        pool: ThreadPool,
        within: Floats | None = None,
        chance: Chance | None = None,
    ) -> None:
        self.rows, self.weights, self.n = rows, weights, len(rows)
        per_row, variance = prices.per_row[depth], prices.variance(depth)
        Z = ward_tree(rows, weights, pool)
        draws, counts = chance or (np.zeros(self.n), np.full(self.n, MIN_ROWS))
        self.children = Z[:, :2].astype(np.intp).tolist()
        sizes = self._totals(weights)
        self.gains = self._totals(weights * (squares - per_row), -Z[:, 2])
        within = np.zeros(self.n) if within is None else within
        variances = np.maximum(self._totals(within, Z[:, 2]) / sizes, variance)
        self.markups = variances / variance if variance else 1
        self.floors = prices.least_saving * variances * self._totals(weights * draws) / sizes
        self.is_large = self._totals(counts) >= MIN_ROWS
        first, second = sizes[Z[:, :2].astype(np.intp).T]
        is_near = Z[:, 2] * sizes[self.n :] <= per_row * first * second
        self.is_whole = np.append(np.ones(self.n, bool), is_near)

    def _totals(self, of_rows: Floats, of_merges: Floats | None = None) -> Floats:
        """By node, the sum of all that is in it."""
        totals = [*of_rows.tolist(), *([0] * (self.n - 1) if of_merges is None else of_merges)]
        for node, (a, b) in enumerate(self.children, self.n):
            totals[node] += totals[a] + totals[b]
        return np.array(totals, np.float64)

    def _children_of(self, node: int) -> list[int]:
        return self.children[node - self.n] if node >= self.n else []

    def groups(self, price: float) -> Indices:
        """For each row its group, or -1: the nodes that together gain most beyond their prices.

        A node competes with the groups within it at their price. A part that holds no group counts
        as one at that price, so that no group gains by taking in a stray row.
        """
        # Old rows that were all equal set no scale.
        price = price or self.gains[: self.n].sum() / 10
        prices, gains = np.maximum(price * self.markups, self.floors).tolist(), self.gains.tolist()
        # By node, the best profit within it, and the highest price paid for that, or 0.
        is_group, best, paid = [], list[float](), list[float]()
        for node, (gain, own) in enumerate(zip(gains, prices, strict=True)):
            parts = self._children_of(node)
            theirs = max((paid[part] for part in parts), default=0)
            apart = sum(best[at] if paid[at] else max(gains[at] - theirs, 0) for at in parts)
            is_better = self.is_whole[node] or not theirs or gain - theirs > apart
            is_group.append(wins := self.is_large[node] and gain > own and is_better)
            best.append(gain - own if wins else apart)
            paid.append(own if wins else theirs)
        groups, n_groups = [-1] * len(best), 0
        for node in reversed(range(len(best))):
            if groups[node] < 0 and is_group[node]:
                groups[node], n_groups = n_groups, n_groups + 1
            for child in self._children_of(node):
                groups[child] = groups[node]
        return np.array(groups[: self.n], np.intp)
