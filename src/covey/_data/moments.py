"""Moments: the weights, means and squared deviations of groups of rows, dense or sparse."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from covey._data.centres import add_to_sums, moments_from_sums
from covey._data.dataset import Dataset
from covey._data.dense.dataset import DenseDataset
from covey._data.sparse.dataset import OverlapDataset
from covey._distance.metrics.formula import Formula, Overlap
from covey._distance.metrics.sparse_coordinates import WeighedRows
from covey._distance.metrics.table import METRICS, SQUARES
from covey._utils.arguments import require
from covey._utils.arrays import (
    Floats,
    Indices,
    group_totals,
    index_range,
    index_zeros,
    ones_for_none,
)
from covey._utils.compact import SparseRows
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows, as_vectors, unit_rows, widened

# Rows in coordinates that may be averaged, and their means. Sparse rows have sparse means.
AnyRows: TypeAlias = Rows | SparseRows
Means: TypeAlias = Floats | SparseRows

# A mean this near to length 1 stays as it is, so that scaling it again changes no bit.
_ROUNDING = 1e-14
# Far under any row's weight: such a group has a say only among others that are as empty.
_NO_WEIGHT = 1e-100


def dataset_of(
    rows: AnyRows, queries: AnyRows | None = None, formula: Formula = SQUARES
) -> Dataset:
    """By default, of their squared distances. Both are sparse, or neither."""
    if not isinstance(rows, SparseRows):
        assert not isinstance(queries, SparseRows)
        return DenseDataset(rows, queries, formula)
    assert queries is None or isinstance(queries, SparseRows)
    points, *sources = (
        WeighedRows.of(table, Overlap.PRODUCTS) for table in (rows, queries) if table is not None
    )
    return OverlapDataset(
        points, sources[0] if sources else None, formula, 1.0, None, rows.n_columns
    )


def squares_between(
    rows: AnyRows, own: Indices, others: AnyRows, theirs: Indices, pool: ThreadPool
) -> Floats:
    """Pair by pair. Dense rows are read where they lie."""
    queries = rows if isinstance(rows, SparseRows) else as_vectors(rows)
    return dataset_of(others, queries).pairs().at(own, theirs, pool)


def squares_to(rows: AnyRows, means: Means, labels: Indices, pool: ThreadPool) -> Floats:
    """From each row to the mean with its label."""
    return squares_between(rows, index_range(len(labels)), means, labels, pool)


def followed_by(first: Means, second: Means) -> Means:
    if isinstance(first, SparseRows) or isinstance(second, SparseRows):
        return SparseRows.stacked([SparseRows.of(first), SparseRows.of(second)])
    return np.concatenate([first, second])


def on_sphere(means: Means) -> tuple[Means, Floats]:
    """The means at length 1, and how far each has moved.

    Rows that cancel are as near to one direction as to any, so they get the first column's.
    """
    if isinstance(means, SparseRows):
        lengths = np.sqrt(means.sums(means.values**2))
        scaled = means.with_values(means.values / lengths[means.rows])
        if not lengths.all():
            first = SparseRows(index_range(2), index_zeros(1), np.ones(1), means.n_columns)
            chosen = np.where(lengths > 0, index_range(len(means)), len(means))
            scaled = SparseRows.stacked([scaled, first]).take(chosen)
        return scaled, np.abs(1 - lengths)
    units = widened(unit_rows(means, None, METRICS["cosine"], True)[0])
    units[:, 0] += units[:, -1]
    steps = np.linalg.norm(units[:, :-1] - means, axis=1)
    steps[steps < _ROUNDING] = 0
    return np.where(steps[:, None] > 0, units[:, :-1], means), steps


def check_means(means: Means, count: int) -> None:
    """For what was read from a file."""
    cells = means.values if isinstance(means, SparseRows) else means
    is_table = len(means.shape) == 2 and means.shape[0] == count and min(means.shape) > 0
    require(is_table and np.isfinite(cells).all(), "the centres are damaged")


@saved_as("moments")
@dataclass
class Moments:
    """By group. One with no weight may still have the mean that it had."""

    weights: Floats
    means: Floats | SparseRows
    squares: Floats

    def _check(self) -> None:
        check_means(self.means, len(self))
        for values in (self.weights, self.squares):
            is_sound = values.shape == (len(self),) and np.all((values >= 0) & (values < np.inf))
            require(is_sound, "the weights or the squares are damaged")

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def variances(self) -> Floats:
        return self.squares / np.maximum(self.weights, _NO_WEIGHT)

    def take(self, groups: Indices) -> "Moments":
        return Moments(self.weights[groups], self.means.take(groups, axis=0), self.squares[groups])

    def followed_by(self, others: "Moments") -> "Moments":
        return Moments(
            np.append(self.weights, others.weights),
            followed_by(self.means, others.means),
            np.append(self.squares, others.squares),
        )

    def pooled(self, labels: Indices, count: int) -> "Moments":
        """Those of the unions of the groups with each label."""
        sums = sums_like(self.means, count)
        with ThreadPool(1) as pool:
            sums.add(self.means, labels, np.maximum(self.weights, _NO_WEIGHT), pool)
        between, is_shared = sums.moments(), group_totals(labels, self.weights > 0, count) > 1
        squares = group_totals(labels, self.squares, count) + between.squares * is_shared
        return Moments(group_totals(labels, self.weights, count), between.means, squares)

    def plus(self, others: "Moments") -> "Moments":
        """Group by group."""
        return self.followed_by(others).pooled(np.tile(index_range(len(self)), 2), len(self))

    def or_else(self, means: Means) -> "Moments":
        """With these for the groups that have no weight."""
        if self.weights.all():
            return self
        chosen = index_range(len(self)) + len(self) * (self.weights == 0)
        both = followed_by(self.means, means)
        return Moments(self.weights, both.take(chosen, axis=0), self.squares)


class Sums(ABC):
    """Each group adds its rows in order, so it makes no difference where the blocks end."""

    @abstractmethod
    def add(self, rows: AnyRows, labels: Indices, weights: Floats | None, pool: ThreadPool) -> None:
        """Label -1 is left out."""

    @abstractmethod
    def moments(self) -> Moments: ...


class _DenseSums(Sums):
    def __init__(self, count: int, dims: int) -> None:
        self.firsts, self.sums = np.zeros((count, dims)), np.zeros((count, dims + 2))

    def add(self, rows: AnyRows, labels: Indices, weights: Floats | None, pool: ThreadPool) -> None:
        assert not isinstance(rows, SparseRows)
        add_to_sums(self.firsts, self.sums, rows, labels, weights, pool)

    def moments(self) -> Moments:
        return Moments(*moments_from_sums(self.firsts, self.sums))


class _SparseSums(Sums):
    """Around the origin, as sparse rows have no offset."""

    def __init__(self, count: int, dims: int) -> None:
        self.sums = SparseRows(index_zeros(count + 1), index_zeros(0), np.empty(0), dims)
        self.weights, self.squares = np.zeros((2, count))

    def add(self, rows: AnyRows, labels: Indices, weights: Floats | None, pool: ThreadPool) -> None:
        assert isinstance(rows, SparseRows)
        chosen, count = np.flatnonzero(labels >= 0), len(self.weights)
        shares = np.append(np.ones(count), ones_for_none(weights, len(labels))[chosen])
        rows, groups = rows.take(chosen), np.append(index_range(count), labels[chosen])
        self.sums = SparseRows.stacked([self.sums, rows]).group_sums(groups, count, shares)
        self.weights = group_totals(groups, np.append(self.weights, shares[count:]))
        self.squares = group_totals(
            groups, shares * np.append(self.squares, rows.sums(rows.values**2))
        )

    def moments(self) -> Moments:
        means = self.sums.with_values(self.sums.values / self.weights[self.sums.rows])
        squares = self.squares - self.weights * means.sums(means.values**2)
        return Moments(self.weights, means, np.maximum(squares, 0))


def sums_like(rows: AnyRows, count: int) -> Sums:
    """For that many groups of such rows."""
    return (_SparseSums if isinstance(rows, SparseRows) else _DenseSums)(count, rows.shape[1])


def moments_of(
    rows: AnyRows, labels: Indices, count: int, weights: Floats | None, pool: ThreadPool
) -> Moments:
    sums = sums_like(rows, count)
    sums.add(rows, labels, weights, pool)
    return sums.moments()
