"""NestedCentres: the model of a taxonomy, which needs none of its rows."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from covey._clusters.centres import CentrePaths
from covey._clusters.prediction import Placed, Predictor
from covey._clusters.reading import Reading
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import check_together
from covey._data.moments import Means, Moments, on_sphere
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Table, index_range, index_zeros, renumbered
from covey._utils.compact import SparseRows
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool


@saved_as("nested_centres")
@dataclass
class NestedCentres(CentrePaths):
    """A cluster above the leaves is the union of those below it."""

    measure: FittedMetric
    leaves: Moments
    # For each leaf, its cluster at each level. The last column counts the leaves.
    paths: Indices
    # The squared distance to its leaf beyond which a row is an outlier.
    limit: float = math.inf

    def _check(self) -> None:
        check_together(self.measure, None)
        require(self.measure.has_centres and self.limit >= 0, "the centres do not suit the metric")
        paths, n = self.paths, len(self.leaves)
        is_table = paths.ndim == 2 and paths.shape[1] and 0 <= paths.min() <= paths.max() < n
        require(is_table and np.array_equal(paths[:, -1], index_range(n)), "the paths are damaged")
        require(all(np.bincount(path).all() for path in paths.T), "a cluster has no leaf")
        for parents, above, below in zip(self.parents, paths.T, paths.T[1:], strict=False):
            require(np.array_equal(parents[below], above), "the levels do not nest")

    @cached_property
    def reading(self) -> Reading:
        return Reading.of(self.measure, isinstance(self.leaves.means, SparseRows))

    @property
    def counts(self) -> Indices:
        """Of the clusters, by level."""
        return np.asarray(self.paths.max(axis=0) + 1)

    @property
    def parents(self) -> list[Indices]:
        """For each level but the first."""
        found = [index_zeros(count) for count in self.counts[1:].tolist()]
        for parents, above, below in zip(found, self.paths.T, self.paths.T[1:], strict=False):
            parents[below] = above
        return found

    @cached_property
    def moments(self) -> list[Moments]:
        levels = [self.leaves]
        for parents in reversed(self.parents):
            levels.append(levels[-1].pooled(parents, int(parents.max()) + 1))
        return levels[::-1]

    @cached_property
    def levels(self) -> list[Means]:
        means = [level.means for level in self.moments]
        return [on_sphere(level)[0] for level in means] if self.reading.scales_rows else means

    @property
    def ancestors(self) -> Indices:
        return self.paths

    @property
    def limits(self) -> Floats | None:
        return None if self.limit == math.inf else np.broadcast_to(self.limit, len(self.paths))

    def moved(self, moments: Moments, ancestors: Indices) -> "NestedCentres":
        return replace(self, leaves=moments.or_else(self.leaves.means), paths=ancestors)

    def of_leaves(self, chosen: Indices) -> "NestedCentres":
        """With only these, in this order. The other levels keep theirs, and close any gaps."""
        paths = [np.unique(path, return_inverse=True)[1] for path in self.paths[chosen].T[:-1]]
        paths.append(index_range(len(chosen)))
        return replace(self, leaves=self.leaves.take(chosen), paths=np.column_stack(paths))

    def in_order(self) -> "NestedCentres":
        """With siblings together, in their parents' order, and the heaviest first."""
        ranks: list[Indices] = []
        for level, parents in zip(self.moments, [None, *self.parents], strict=True):
            families = index_zeros(len(level)) if parents is None else ranks[-1][parents]
            ranks.append(np.argsort(np.lexsort((-level.weights, families))))
        paths = np.column_stack(
            [rank[path] for rank, path in zip(ranks, self.paths.T, strict=True)]
        )
        return replace(self, paths=paths).of_leaves(np.argsort(ranks[-1]))


@saved_as("level")
@dataclass
class Level(Predictor):
    """One column of a taxonomy's answer. Its distances are those to the leaves."""

    centres: NestedCentres
    depth: int

    def _check(self) -> None:
        require(0 <= self.depth < self.centres.paths.shape[1], "there is no such level")

    @property
    def measure(self) -> FittedMetric:
        return self.centres.measure

    @property
    def n_clusters(self) -> int:
        return int(self.centres.counts[self.depth])

    @property
    def centers(self) -> Floats | None:
        points = self.centres.reading.points_at(self.centres.levels[self.depth])
        return None if points is None else points.copy()

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        leaves, distances = self.centres.place(X, pool, measures)
        return Placed(renumbered(leaves, self.centres.paths[:, self.depth]), distances)
