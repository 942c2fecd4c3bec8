"""Centres: what Lloyd's iteration labels rows by, and moves."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from covey._clusters.batches import Blocks, as_blocks, in_parts
from covey._clusters.prediction import Placed, Predictor
from covey._clusters.reading import PLAIN_METRICS, Reading
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import check_together
from covey._data.moments import AnyRows, Means, Moments, Sums, check_means, on_sphere, sums_like
from covey._inputs.layout import Layout
from covey._inputs.points import as_points
from covey._inputs.tables import as_floats
from covey._neighbors.centres import CentreSearch, search_of
from covey._utils.arguments import as_choice, require
from covey._utils.arrays import Floats, Indices, Table, index_range
from covey._utils.compact import SparseRows
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import widened


def within(limits: Floats | None, labels: Indices, squares: Floats) -> Indices:
    """The labels, but -1 for a row whose square is beyond its label's limit."""
    return labels if limits is None else np.where(squares > limits[labels], -1, labels)


class CentrePaths(Predictor):
    """Centres in one level or more, which never change. A row's label is its leaf."""

    @property
    @abstractmethod
    def reading(self) -> Reading: ...

    @property
    @abstractmethod
    def levels(self) -> list[Means]:
        """The centres of each, coarsest first."""

    @property
    @abstractmethod
    def ancestors(self) -> Indices:
        """For each leaf, its cluster at each level."""

    @property
    @abstractmethod
    def limits(self) -> Floats | None:
        """For each leaf, the squared distance beyond which a row is an outlier."""

    @abstractmethod
    def moved(self, moments: Moments, ancestors: Indices) -> Self:
        """To the means of these leaves. One with no weight stays as it is."""

    @cached_property
    def _search(self) -> CentreSearch:
        return search_of(self.levels, self.ancestors)

    def sums(self) -> Sums:
        return sums_like(leaves := self.levels[-1], len(leaves))

    def nearest(self, rows: AnyRows, pool: ThreadPool, measures: bool = True) -> Placed:
        """With the squared distances, if it `measures`, and with no outliers."""
        require(rows.shape[1] == self.levels[-1].shape[1], "the centres are damaged")
        if not len(rows):
            return Placed.nowhere(0)
        return Placed(*self._search.nearest(rows, pool, measures))

    def placed(
        self,
        blocks: Blocks,
        pool: ThreadPool,
        measures: bool = False,
        sums: Sums | None = None,
        reaches: Floats | None = None,
    ) -> Placed:
        """One reading of the rows. Those within their leaves' `reaches` are added to the `sums`."""
        limits, parts = self.limits, []
        needs_squares = measures or limits is not None or reaches is not None
        pool.stage("labelling", blocks.n_rows)
        for rows, weights in in_parts(blocks):
            labels, squares = pool.unseen(self.nearest, rows, pool, needs_squares)
            labels = within(limits, labels, squares)
            if sums is not None:
                sums.add(rows, within(reaches, labels, squares), weights, pool)
            pool.advance(len(labels))
            parts.append(Placed(labels, squares if measures else np.empty(0)))
        return Placed.joined(parts)

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        labels, squares = self.placed(as_blocks(X, None, self.reading), pool, measures)
        return Placed(labels, self.reading.distances_at(squares) if measures else squares)


@saved_as("centres")
@dataclass
class Centres(CentrePaths):
    """One level. `layout`, `metric` and `measure` are those of its `Reading`."""

    means: Floats | SparseRows
    radii: Floats
    weights: Floats
    layout: Layout
    outlier_factor: float | None = None
    metric: str = "euclidean"
    measure: FittedMetric | None = None

    def _check(self) -> None:
        as_choice(self.metric, "metric", PLAIN_METRICS)
        check_means(self.means, len(self.radii))
        is_plain = self.measure is None
        require(not (is_plain and isinstance(self.means, SparseRows)), "the centres are damaged")
        if self.measure is not None:
            check_together(self.measure, None)
            require(self.measure.has_centres, "the centres do not suit the metric")

    @classmethod
    def of(cls, moments: Moments, reading: Reading) -> "Centres":
        assert reading.layout is not None
        about = reading.layout, None, reading.metric, reading.measure
        return cls(moments.means, np.sqrt(moments.variances), moments.weights, *about).scaled()

    @property
    def reading(self) -> Reading:
        return Reading(self.layout, self.metric, self.measure, isinstance(self.means, SparseRows))

    @property
    def levels(self) -> list[Means]:
        return [self.means]

    @property
    def ancestors(self) -> Indices:
        return index_range(len(self.means))[:, None]

    @property
    def limits(self) -> Floats | None:
        if self.outlier_factor is None or self.outlier_factor == np.inf:
            return None
        with np.errstate(over="ignore"):
            return (self.outlier_factor * self.radii) ** 2

    def scaled(self) -> "Centres":
        """Under cosine, to length 1. The radii, which were around the means, grow by that step."""
        if not self.reading.scales_rows:
            return self
        means, steps = on_sphere(self.means)
        return replace(self, means=means, radii=np.hypot(self.radii, steps))

    def moved(self, moments: Moments, ancestors: Indices) -> "Centres":
        means, radii = moments.means, np.sqrt(moments.variances)
        if np.count_nonzero(moments.weights) < len(moments):
            means = moments.or_else(self.means).means
            radii = np.where(moments.weights > 0, radii, self.radii)
        return replace(self, means=means, radii=radii, weights=moments.weights).scaled()

    def _moved_to(self, means: Table, name: str) -> Means:
        points = as_points(means, name).aligned(self.layout)
        if self.measure is not None:
            rows = self.reading.rows(points)
            return rows if isinstance(rows, SparseRows) else widened(rows)
        if self.reading.scales_rows and not points.floats.any(axis=1).all():
            raise ValueError(f"one of the {name} is zero, so it has no direction")
        return on_sphere(points.floats)[0] if self.reading.scales_rows else points.floats

    def edited(self, means: Table | None, name: str, radii: Table | None = None) -> "Centres":
        """With public attributes in place of its own. Kernels trust these, so they are checked.

        If they are as they were, it is itself, and so keeps its index.
        """
        is_own = means is None or (
            type(means) is np.ndarray and np.array_equal(means, self.reading.points_at(self.means))  # type: ignore[arg-type]
        )
        moved = self.means if is_own else self._moved_to(means, name)
        if is_own and (radii is None or np.array_equal(radii, self.radii)):
            return self
        reaches = np.zeros(len(moved)) if radii is None else as_floats(radii, "radii")
        if reaches.shape != (len(moved),) or not np.all(reaches >= 0):
            raise ValueError(f"radii must hold a length for each of the {len(moved)} {name}")
        return replace(self, means=moved, radii=reaches)

    def scores(self, blocks: Blocks, pool: ThreadPool) -> Floats:
        """Each row's distance to its nearest centre, in radii."""
        labels, squares = replace(self, outlier_factor=None).placed(blocks, pool, measures=True)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(squares > 0, np.sqrt(squares) / self.radii[labels], 0.0)
