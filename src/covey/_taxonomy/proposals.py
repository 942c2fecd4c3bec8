"""Proposals: the nodes of the Ward tree of some rows, each of which could be a new cluster."""

from typing import NamedTuple

import numpy as np

from covey._data.moments import AnyRows
from covey._taxonomy.trees import ward_tree
from covey._utils.arrays import Floats, Indices
from covey._utils.thread_pool import ThreadPool


class Chance(NamedTuple):
    """What a group must have, so as not to be an accident."""

    # By row, its weight as one draw; or 0 if it is a group on its own.
    draws: Floats
    # For draws of weight 1.
    least_saving: float
    min_rows: int


class Proposals:
    """`squares` are the rows' distances to their old centres. A group gains what its rows save,
    less `per_row` for each. Its two parts stay together if they are no farther apart than that."""

    def __init__(
        self,
        rows: AnyRows,
        weights: Floats,
        squares: Floats,
        per_row: float,
        pool: ThreadPool,
        chance: Chance | None = None,
    ) -> None:
        self.weights, self.n, Z = weights, len(rows), ward_tree(rows, weights, pool)
        draws, least_saving, min_rows = chance or Chance(np.zeros(self.n), 0, 1)
        self.children = Z[:, :2].astype(np.intp).tolist()
        sizes, counts = self._totals(weights), self._totals(np.where(draws > 0, 1, min_rows))
        self.gains = self._totals(weights * (squares - per_row), -Z[:, 2])
        self.floors = least_saving * self._totals(weights * draws) / sizes
        self.is_large = counts >= min_rows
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

        A node that is too small still counts against its parent, so that a stray row lends its
        gain to no others.
        """
        price = (
            price or self.gains[: self.n].sum() / 10
        )  # old rows that were all equal set no scale
        profits = self.gains - np.maximum(price, self.floors)
        is_group, best = [], list[float]()
        for node, profit in enumerate(profits.tolist()):
            apart = sum(best[child] for child in self._children_of(node))
            wins = profit > (0 if self.is_whole[node] else apart)
            is_group.append(wins and self.is_large[node])
            best.append(profit if wins else apart)
        groups, n_groups = [-1] * len(best), 0
        for node in reversed(range(len(best))):
            if groups[node] < 0 and is_group[node]:
                groups[node], n_groups = n_groups, n_groups + 1
            for child in self._children_of(node):
                groups[child] = groups[node]
        return np.array(groups[: self.n], np.intp)
