"""Prices: the squares that a new cluster must save, by the standards of the fitted rows."""

import math
from dataclasses import dataclass

import numpy as np

from covey._data.moments import AnyRows, Moments, dataset_of, squares_between, squares_to
from covey._neighbors.registry import index_of
from covey._taxonomy.nested import NestedCentres
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool

# Chance exceeds its bound with a probability under exp(-this) (Laurent and Massart, 2000).
_SURPRISE = 5
# Some leaves spread in fewer directions than the mean, which matters where those are few.
_FLATTER = 2
# A new cluster must save this share of what an old one does, for a batch as heavy as the old rows.
_SHARE = 0.35
# And however light the batch is, this many times the shift that chance allows.
_OVER_CHANCE = 1.5
# Each of its rows must save this share of the square between neighbors, or so many variances.
_NEIGHBOR_SHARE, _VARIANCES = 0.1, 9
# In variances, so five radii.
_REACH = 25


def merge_costs(own: Floats, theirs: Floats, squares: Floats) -> Floats:
    """Ward's, of groups with these weights, whose means are that far apart."""
    return squares * (own * theirs / np.maximum(own + theirs, np.finfo(float).tiny))


def chance_shift(rows: AnyRows, labels: Indices, leaves: Moments, pool: ThreadPool) -> float:
    """A bound, in variances, on the cost of merging two samples of one leaf.

    That is about chi-squared over its degrees of freedom, which are the directions in which a leaf
    spreads. The products of the deviations of two rows of a leaf tell how many those are.
    """
    order = np.argsort(labels, kind="stable")
    is_pair = labels[order[1:]] == labels[order[:-1]]
    first, second = order[1:][is_pair], order[:-1][is_pair]
    squares, freedom = squares_to(rows, leaves.means, labels, pool), 1.0
    if len(first) and (mean := squares.mean()) > 0:
        between = squares_between(rows, first, rows, second, pool)
        products = (squares[first] + squares[second] - between) / (2 * mean)
        freedom = min(1 / float(np.mean(products**2).clip(1e-9, 1)), rows.shape[1])
    bound = 1 + 2 * math.sqrt(_SURPRISE / freedom) + 2 * _SURPRISE / freedom
    return bound * (1 + _FLATTER / freedom)


@saved_as("prices")
@dataclass
class Prices:
    """By level: what a cluster saves, what each of its rows must, and the clusters' variance."""

    savings: Floats
    per_row: Floats
    variances: Floats
    # Of all the rows, and of the distinct row that a unit of that is typically in.
    weight: float
    unit: float
    chance: float

    def _check(self) -> None:
        table = np.array([self.savings, self.per_row, self.variances])
        is_sound = table.ndim == 2 and np.all((table >= 0) & (table < np.inf))
        require(is_sound and min(self.weight, self.unit, self.chance) > 0, "the prices are damaged")

    @classmethod
    def of(cls, centres: NestedCentres, unit: float, chance: float, pool: ThreadPool) -> "Prices":
        """A cluster saves the cost of merging it with its nearest. Where clusters lie far apart,
        that would refuse a small group that lies as far, so their own spread is a second bound."""
        weight, by_level = float(centres.leaves.weights.sum()), []
        for level in centres.moments:
            variance = level.squares.sum() / weight
            bounds = [(level.squares.mean(), _VARIANCES * variance)] * bool(variance)
            if len(level) > 1:
                found = index_of(dataset_of(level.means), pool).lists(1)
                nearest, squares = found[0][:, 0], found[1][:, 0]
                costs = merge_costs(level.weights, level.weights[nearest], squares)
                bounds.append((np.median(costs), _NEIGHBOR_SHARE * np.median(squares)))
            by_level.append([*(np.min(bounds, axis=0) if bounds else (0, 0)), variance])
        savings, per_row, variances = np.array(by_level, np.float64).T.copy()
        return cls(savings, per_row, variances, weight, unit, chance)

    def at(self, share: float) -> Floats:
        """For a batch with this share of the fitted weight, as a group's savings grow with that."""
        return _SHARE * self.savings * share

    @property
    def least_saving(self) -> float:
        """In variances, of a leaf of rows of weight 1, however light their batch."""
        return _OVER_CHANCE * self.chance

    def variance(self, depth: int) -> float:
        """Clusters of equal rows have none of their own, and so go by their neighbors."""
        return float(max(self.variances[depth], self.per_row[depth] / _VARIANCES))

    def reaches(self, leaves: Moments) -> Floats:
        """The squared distances beyond which a row would drag its leaf from the old rows."""
        return np.asarray(_REACH * np.maximum(leaves.variances, self.variance(-1)))
