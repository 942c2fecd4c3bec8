"""Groups that lie far apart, each searched alone.

Quantization error grows with the distance from the origin, so one origin cannot serve two such
groups. A group's own answer stands if it is nearer than the projections let any other group be.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey._data.dataset import Dataset
from covey._neighbors.dynamic import DynamicSearch, GroupedSearch
from covey._neighbors.kd_tree.index import boxes_prune
from covey._neighbors.projections import distances_under, projection_bounds
from covey._neighbors.quantized.index import KD_SHARE, QuantizedIndex
from covey._utils.arrays import Floats, Indices, Lists, group_rows, index_range, renumbered
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows, as_vectors, sample_of

_SAMPLED_ROWS, _MAX_GROUPS = 128, 16
# Groups are far if they are this many times as far apart as they are wide.
_FAR = 4
# Smaller groups are searched quickly enough by a kd-tree.
_MIN_ROWS = 2500
# The groups' indexes, the projections and the caller's lists come beside the index of the whole.
_ROOM, _USUAL_K = 5, 16


@np.errstate(all="ignore")
def _far_rows(sample: Floats) -> Floats | None:
    """A row of each far group, by the farthest-first traversal of Gonzalez (1985).

    It runs before every search, and so without BLAS, whose idle threads would then hold the cores.
    """

    def squares_from(row: int) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", gaps := sample - sample[row], gaps))

    chosen, to_chosen = [0], squares_from(0)
    while len(chosen) < _MAX_GROUPS:
        chosen.append(int(to_chosen.argmax()))
        apart, to_chosen = to_chosen.max(), np.minimum(to_chosen, squares_from(chosen[-1]))
        if to_chosen.max() < apart / _FAR**2:
            return sample[chosen]
    return None


@np.errstate(all="ignore")
def _nearest_of(points: Rows, far_rows: Floats) -> Indices:
    origin, ends = far_rows[0], far_rows - far_rows[0]
    halves = np.einsum("ij,ij->i", ends, ends) / 2
    blocks = as_vectors(points).blocks()
    return np.concatenate([((b - origin) @ ends.T - halves).argmax(axis=1) for b in blocks])


class _Groups(NamedTuple):
    members: list[Indices]
    indexes: list[QuantizedIndex]
    # By point: its group, its number there, and a bound under its distances to the other groups.
    labels: Indices
    numbers: Indices
    clearance: Floats


class FarGroupsIndex(QuantizedIndex):
    @classmethod
    def suits(cls, dataset: Dataset, pool: ThreadPool, budget: Budget) -> bool:
        coordinates = dataset.coordinates()
        if coordinates is None or dataset.has_queries or not cls.can_quantize(dataset):
            return False
        points, _, formula = coordinates
        need = _ROOM * QuantizedIndex(dataset, pool, budget).dynamic_bytes(_USUAL_K)
        if formula.term.is_folded or not budget.fits(need):
            return False
        if (far_rows := _far_rows(sample_of(points, _SAMPLED_ROWS))) is None:
            return False
        sample = sample_of(points, _MIN_ROWS)
        labels = _nearest_of(sample, far_rows)
        largest = sample[labels == np.bincount(labels).argmax()]
        is_large = len(largest) * len(points) >= _MIN_ROWS * len(sample)
        return is_large and not boxes_prune(largest, formula, pool, KD_SHARE)

    @cached_property
    def _groups(self) -> _Groups | None:
        """None if it was made for a part of the points that suited it, which has no such groups."""
        points, _, formula = self._coordinates
        if (far_rows := _far_rows(sample_of(points, _SAMPLED_ROWS))) is None:
            return None
        labels = np.unique(_nearest_of(points, far_rows), return_inverse=True)[1]
        order, starts = group_rows(labels, int(labels.max()) + 1)
        members = np.split(order, starts[1:-1])
        clearance = projection_bounds(points, labels, len(members)).min(axis=1)
        clearance = distances_under(clearance, formula)
        if (centres := self.dataset.centre_table) is not None:
            clearance /= 2 * centres.lightness.max()
        budget = self.in_half_the_budget().budget
        indexes = [QuantizedIndex(self.dataset.among(rows), self.pool, budget) for rows in members]
        return _Groups(members, indexes, labels, order.argsort() - starts[labels], clearance)

    def nearest(self, k: int, rows: Indices | None = None, labels: Indices | None = None) -> Lists:
        groups = self._groups
        if groups is None or not groups.clearance.any():
            return super().nearest(k, rows, labels)
        queries = index_range(len(groups.labels)) if rows is None else rows
        found, distances = np.empty((len(queries), k), np.intp), np.empty((len(queries), k))
        for group, (members, index) in enumerate(zip(groups.members, groups.indexes, strict=True)):
            if len(own := np.flatnonzero(groups.labels[queries] == group)):
                asked = None if rows is None else groups.numbers[rows[own]]
                lists = index.nearest(k, asked, None if labels is None else labels[members])
                found[own], distances[own] = renumbered(lists[0], members), lists[1]
        if len(unsure := np.flatnonzero(distances[:, -1] >= groups.clearance[queries])):
            found[unsure], distances[unsure] = super().nearest(k, queries[unsure], labels)
        return found, distances

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        groups, parts = self._groups, []
        if groups is None or radius >= groups.clearance.min():
            return super().within(radius, budget, once)
        for members, index in zip(groups.members, groups.indexes, strict=True):
            found = index.within(radius, budget, once=True)
            parts.append((members[found.rows], members[found.columns], found.distances))
            budget = budget.less(2 * sum(array.nbytes for array in parts[-1]))
        graph = Graph.of_parts(parts, len(groups.labels))
        return graph if once else graph.both_ways()

    def dynamic(self, k: int) -> DynamicSearch:
        if self._groups is None:
            return super().dynamic(k)
        members, indexes, labels, numbers, clearance = self._groups
        parts = [(index.dynamic(k), index.dataset.centre_table) for index in indexes]
        whole, centres = super().dynamic(k), self.dataset.centre_table
        return GroupedSearch(whole, centres, parts, members, labels, numbers, clearance)
