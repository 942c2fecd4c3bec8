"""The condensed tree, and HDBSCAN's choice of clusters from it (Campello and others, 2013, 2015).

The papers speak of the density 1 / height. Here all but the persistence stay heights.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey._neighbors.cores import ALMOST
from covey._tree.shape import Shape
from covey._tree.walks import condense
from covey._utils.arrays import (
    Floats,
    Indices,
    Mask,
    group_totals,
    index_full,
    index_range,
    ones_for_none,
    renumbered,
)

# A parent whose children have more persistence by no more than rounding is chosen.
_TIED = 1 + 1e-11


@np.errstate(all="ignore")
def _ratios(lower: Floats, upper: Floats) -> Floats:
    """Of heights, which may both be 0 or inf."""
    return np.where(lower < upper, lower / upper, 1.0)


@dataclass
class CondensedTree:
    """Cluster 0 is the root, whose birth is at inf, and parents come before their children."""

    # By row: its last cluster, and the height at which it leaves that.
    clusters: Indices
    exits: Floats
    # By cluster: its parent, the height at which that splits, and its weight then.
    parents: Indices
    births: Floats
    totals: Floats
    # By row.
    weights: Floats
    min_size: int

    @classmethod
    def of(
        cls, shape: Shape, weights: Floats | None, cores: Floats | None, min_size: int
    ) -> "CondensedTree":
        """A row that is heavy enough to be a cluster lasts down to its core distance."""
        heights = np.concatenate([np.zeros(shape.n) if cores is None else cores, shape.peaks])
        weights = ones_for_none(weights, shape.n)
        found = condense(shape.children, heights, weights, ALMOST * min_size)
        return cls(*found, weights, min_size)

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def deaths(self) -> Floats:
        """By cluster, the height at which it splits, or its last rows leave."""
        deaths = np.full(len(self), np.inf)
        np.minimum.at(deaths, self.clusters, self.exits)
        deaths[self.parents[1:]] = self.births[1:]
        return deaths

    @property
    def departures(self) -> tuple[Indices, Floats, Floats]:
        """For each row and each child: the cluster that it leaves, the height, and its weight."""
        return (
            np.append(self.clusters, self.parents[1:]),
            np.append(self.exits, self.births[1:]),
            np.append(self.weights, self.totals[1:]),
        )

    @cached_property
    @np.errstate(all="ignore")
    def persistence(self) -> Floats:
        """By cluster, its excess of mass: the sum over its rows of the densities that they last."""
        owners, ends, weights = self.departures
        spans = (1 - _ratios(ends, self.births[owners])) / ends
        return group_totals(owners, weights * spans, len(self))

    @property
    def outlier_scores(self) -> Floats:
        """GLOSH compares a row's exit with the lowest in or below its last cluster."""
        lowest = self.deaths.tolist()
        for cluster, parent in reversed(list(enumerate(self.parents.tolist()))):
            lowest[parent] = min(lowest[parent], lowest[cluster])
        return 1 - _ratios(np.take(lowest, self.clusters), self.exits)

    def _beating_children(self, is_allowed: Mask) -> Mask:
        """Those with at least the persistence of the best choice below them."""
        own, below, wins = self.persistence.tolist(), [0.0] * len(self), is_allowed.tolist()
        for cluster, parent in reversed(list(enumerate(self.parents.tolist()))):
            wins[cluster] &= own[cluster] * _TIED >= below[cluster]
            below[parent] += own[cluster] if wins[cluster] else below[cluster]
        return np.array(wins)

    def topmost(self, is_marked: Mask) -> Indices:
        """By cluster, the highest marked one among it and its ancestors, or -1."""
        tops = np.where(is_marked, index_range(len(self)), -1).tolist()
        for cluster, parent in enumerate(self.parents.tolist()):
            if tops[parent] >= 0:
                tops[cluster] = tops[parent]
        return np.array(tops, np.intp)

    def choose(self, method: str, epsilon: float, max_size: float, allow_single: bool) -> "Choice":
        has_root = (
            allow_single and self.totals[0] >= ALMOST * self.min_size and self.deaths[0] < np.inf
        )
        is_allowed = ALMOST * self.totals <= max_size
        is_allowed[0] &= has_root
        if method == "eom":
            is_marked = self._beating_children(is_allowed)
        else:
            is_marked = is_allowed & (np.bincount(self.parents[1:], minlength=len(self)) == 0)
        if epsilon > 0:  # a split at or under it is not made (Malzer and Baum, 2020)
            is_whole = self.deaths <= epsilon
            is_whole[0] &= has_root
            wholes = self.topmost(is_whole)[is_marked]
            is_marked[wholes[wholes >= 0]] = True
        tops = self.topmost(is_marked)[self.clusters]
        # A cluster has the rows that it had at birth. The root would have all, and keeps its last.
        limits = np.append(max(self.deaths[0], epsilon), np.nextafter(self.births[1:], 0))
        tops[self.exits > limits[tops]] = -1
        firsts = index_full(len(self) + 1, fill=len(tops))
        np.minimum.at(firsts, tops, index_range(len(tops)))
        chosen = np.argsort(firsts[:-1])[: np.count_nonzero(firsts[:-1] < len(tops))]
        numbers = index_full(len(self), fill=-1)
        numbers[chosen] = index_range(len(chosen))
        return Choice(self, chosen, limits[chosen], renumbered(tops, numbers))


class Choice(NamedTuple):
    """Some clusters of a condensed tree, numbered by their first row."""

    tree: CondensedTree
    # By label: its number in the tree, and the greatest height at which a row may join it.
    chosen: Indices
    limits: Floats
    labels: Indices

    @property
    def probabilities(self) -> Floats:
        """A row's density when it leaves, over its cluster's at death."""
        deaths = np.append(self.tree.deaths[self.chosen], 0)[self.labels]
        return np.where(self.labels < 0, 0.0, _ratios(deaths, self.tree.exits))
