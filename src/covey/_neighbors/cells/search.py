"""The search at a stated recall: probe the nearest cells, and then join neighbors' neighbors.

Probes are those of an inverted file (Sivic and Zisserman, 2003), but each pair serves both its
ends. A join measures all pairs among a row's neighbors (Dong, Charikar and Li, 2011). A sample
shows beforehand what each number of probes would find, and afterwards when joins are enough.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from covey._neighbors.cells.cells import Numbers, numbers
from covey._neighbors.cells.effort import Effort, Plan
from covey._neighbors.cells.joins import KeyedLists, list_bytes, record_bytes
from covey._neighbors.cells.partition import FIRST_DEPTH, PROBES_AT_ONCE, Partition
from covey._neighbors.cells.sample import SEED, Sample, sample_size
from covey._neighbors.cells.scanner import Meetings, Scanner
from covey._utils.arrays import Floats, Indices, Lists, index_range
from covey._utils.graph import Graph
from covey._utils.memory import Budget

# A small sample comes first, so that little is lost where the exact search is as quick.
_PILOT_ROWS = 128
# The neighbors that a join takes from each list, and the parts after each of which it may stop.
_JOINED, _JOIN_PARTS, _ROWS_TOGETHER = 16, 8, 1024
# Joins that leave more than this share of the misses have stalled.
_STALLED = 0.8
# The share of a sample that is to have a pair within its radius, which is widened if need be.
_MIN_PAIRED = 1 / 4
_MEASURED_AT_ONCE, _POINTS_TOGETHER = 1 << 16, 4096
# Of a search among other labels: the probes, and the rows that are few enough to be exact.
_PROBES_ABROAD, _FEW_ROWS = 16, 500
# A row's probes, its visits and its neighborhood, at their most.
_BYTES_PER_ROW = 230


def n_candidates(k: int, recall: float) -> int:
    """The entries that are measured, as bytes may rank the last few wrongly."""
    return k + 1 + k // 16 + (0 if recall <= 0.95 else 4 + k // 4)


def search_bytes(n: int, dims: int, k: int, recall: float) -> float:
    """At most, with the lists that it returns. A k of 0 is for a radius."""
    lists = k and list_bytes(max(n_candidates(k, recall), _JOINED))
    by_row = lists + max(record_bytes(dims) + _BYTES_PER_ROW, 16 * k + 32)
    return n * by_row + 24 * min(FIRST_DEPTH * n, PROBES_AT_ONCE)


@dataclass
class CellSearch:
    """Each search gives None if the exact one would be as quick. It leaves out the pairs within the
    partition's tight groups, and its samples have none of their rows."""

    partition: Partition
    effort: Effort
    recall: float
    # Whether to measure the recall, and then that.
    is_judged: bool
    reached: float = 1.0
    n_probes: int = 0

    def __post_init__(self) -> None:
        self.scanner: Scanner = self.partition.scanner
        self.n, self.pool = self.effort.n, self.scanner.pool
        self.rng = np.random.default_rng([SEED, 1])

    def _with_all(self, rows: Numbers, labels: Numbers | None = None) -> Meetings:
        ends = np.append(np.arange(0, self.n, _POINTS_TOGETHER), self.n)
        groups = np.column_stack(np.broadcast_arrays(0, len(rows), ends[:-1], ends[1:]))
        groups = groups[: len(groups) if len(rows) else 0]
        return Meetings(rows, numbers(self.n), groups, labels, is_proved=True)

    def _exact_lists(self, rows: Numbers, k: int, labels: Numbers | None = None) -> Lists:
        lists = KeyedLists(len(rows), k + 1)
        self.scanner.offer(lists, self._with_all(rows, labels), rows)
        return self.scanner.measure(rows, lists.points, k)

    def _drawn(self, count: int) -> tuple[Numbers, float]:
        """Rows, and the share of all that they are drawn from."""
        drawn = np.sort(self.rng.choice(self.n, min(count, self.n), replace=False))
        rows = self.partition.loose(drawn.astype(np.int32))
        return rows, len(rows) / len(drawn)

    def _sample_of_lists(self, k: int, count: int) -> Sample:
        rows, share = self._drawn(count)
        return Sample.of(rows, Graph.of_lists(*self._exact_lists(rows, k), self.n), share)

    def _sample_within(self, radius: float, budget: Budget, count: int) -> Sample:
        rows, share = self._drawn(count)
        found = self.scanner.within(radius, self._with_all(rows), budget)
        starts = np.append(found.starts[rows], len(found.columns))
        return Sample.of(rows, Graph(starts, found.columns, found.distances, self.n), share)

    def _plan(
        self, sample: Sample, may_join: bool, is_cautious: bool = True, missed: Floats | None = None
    ) -> Plan | None:
        """Probes can only lower what the sample's rows have `missed` so far."""
        depth = FIRST_DEPTH
        while True:
            visited, needed = self.partition.foresee(sample, depth)
            by_row = (sample.by_row(needed > n_probes) for n_probes in range(1, depth + 1))
            lowered = by_row if missed is None else (np.minimum(row, missed) for row in by_row)
            misses = np.array([sample.most_missed(row, is_cautious) for row in lowered])
            plan = self.effort.plan(visited, misses, 1 - self.recall, may_join)
            most = self.effort.most_ns if plan is None else plan.ns
            is_last = depth >= len(self.partition.cells) or (plan and plan.n_probes < depth - 1)
            if is_last or self.effort.probing_ns(visited)[-1] >= most:
                return plan
            depth *= 2

    def _planned(self, draw: Callable[[int], Sample], may_join: bool) -> tuple[Sample, Plan] | None:
        with self.pool.part(0.02):
            if self._plan(draw(_PILOT_ROWS), may_join, is_cautious=False) is None:
                return None
        with self.pool.part(0.06):
            sample = draw(sample_size(self.recall))
        plan = self._plan(sample, may_join)
        return None if plan is None else (sample, plan)

    def _probe(self, plan: Plan, meet: Callable[[Meetings], None]) -> None:
        routing, home = self.effort.routing_ns, self.effort.join_ns / 3
        left, self.n_probes = routing + home + plan.ns + self.is_judged * home, plan.n_probes
        with self.pool.part(routing / left):
            probes = self.partition.settle(plan.n_probes)
        with self.pool.part(home / (left - routing)):
            meet(self.partition.at_home())
        with self.pool.part(0):
            for meetings in self.partition.outside(plan.n_probes):
                meet(meetings)
        with self.pool.part(plan.probing_ns / (left - routing - home)):
            if probes is not None:
                return meet(self.partition.visits(probes, self.partition.tags))
            for meetings in self.partition.away(plan.n_probes):
                meet(meetings)

    def probed(self, n_probes: int) -> KeyedLists:
        """With no sample, and no join."""
        lists = KeyedLists(self.n, _JOINED)
        ns = n_probes * self.effort.cell_size * self.effort.pair_ns
        self._probe(Plan(n_probes, ns, 0), partial(self.scanner.offer, lists))
        return lists

    def nearest(self, sought: int, k: int) -> Lists | None:
        """The first k, of a search whose recall is about that many."""
        with self.pool.part(0.85):
            lists = self.keyed(sought)
        if lists is None:
            return None
        return self._measured(lists.points[:, : n_candidates(k, self.recall)], k)

    def keyed(self, k: int) -> KeyedLists | None:
        if (planned := self._planned(partial(self._sample_of_lists, k), may_join=True)) is None:
            return None
        (sample, plan), count = planned, n_candidates(k, self.recall)
        lists = KeyedLists(self.n, max(count, _JOINED))

        def missed(sample: Sample) -> Floats:
            found = self.scanner.measure(sample.rows, lists.points[sample.rows, :count], k)
            return sample.missed_by(found[1])

        def excess() -> float:
            return sample.most_missed(missed(sample)) / (1 - self.recall)

        self._probe(plan, partial(self.scanner.offer, lists))
        after = excess()
        while after > 1:
            before, after = after, self._join(lists, excess, after)
            if after > max(_STALLED * before, 1):
                more = self._plan(sample, False, missed=missed(sample))
                if more is None or self.n_probes >= len(self.partition.cells) / 4:
                    return None
                self.n_probes = max(more.n_probes, 2 * self.n_probes)
                with self.pool.part(1 / 2):
                    for meetings in self.partition.away(self.n_probes):
                        self.scanner.offer(lists, meetings)
                after = excess()
        if self.is_judged:
            with self.pool.part(1):
                self._judge(missed(self._sample_of_lists(k, sample_size(self.recall))))
        return lists

    def _judge(self, missed: Floats) -> None:
        self.reached = 1 - float(missed.mean()) if len(missed) else 1.0

    def _join(self, lists: KeyedLists, excess: Callable[[], float], left: float) -> float:
        """Until the misses are no longer in `excess`, which is returned."""
        points, *stretch = lists.neighborhoods(self.partition.members, _JOINED, self.pool)
        for part in range(_JOIN_PARTS):
            places = np.flatnonzero(index_range(self.n) // _ROWS_TOGETHER % _JOIN_PARTS == part)
            groups = np.column_stack([ends[places] for ends in (*stretch, *stretch)])
            with self.pool.part(1 / _JOIN_PARTS / (1 + 2 * math.log(left))):
                self.scanner.offer(lists, Meetings(points, points, groups, self.partition.tags))
            if (left := excess()) <= 1:
                break
        return left

    def _measured(self, candidates: Numbers, k: int) -> Lists:
        """A cell at a time, as its rows share neighbors. Lists that are short are made exact."""
        short = self.partition.loose(np.flatnonzero(candidates[:, k - 1] < 0).astype(np.int32))
        with self.pool.part(0):
            exact = self._exact_lists(short, k)
        self.scanner.free()
        neighbors, distances = np.empty((self.n, k), np.intp), np.empty((self.n, k))
        self.pool.stage("neighbors", self.n)
        for rows in np.array_split(
            self.partition.members, -(-self.n // (_MEASURED_AT_ONCE * self.scanner.breadth))
        ):
            neighbors[rows], distances[rows] = self.scanner.measure(rows, candidates[rows], k)
            self.pool.advance(len(rows))
        neighbors[short], distances[short] = exact
        return neighbors, distances

    def nearest_apart(self, k: int, rows: Indices, labels: Indices) -> Lists:
        """For these rows, among those with other labels. No recall is stated for it."""
        owners, tags = rows.astype(np.int32), labels.astype(np.int32)
        if len(rows) <= _FEW_ROWS:
            return self._exact_lists(owners, k, tags)
        lists = KeyedLists(len(rows), k)
        for meetings in self.partition.abroad(owners, max(_PROBES_ABROAD, k), tags):
            self.scanner.offer(lists, meetings, owners)
        neighbors, distances = self.scanner.measure(owners, lists.points, k)
        n_others = self.n - np.bincount(labels)[labels[rows]]
        short = np.count_nonzero(neighbors >= 0, axis=1) < np.minimum(k, n_others)
        neighbors[short], distances[short] = self._exact_lists(owners[short], k, tags)
        return neighbors, distances

    def within(self, radius: float, budget: Budget) -> Graph | None:
        """Each pair once. Where few rows have one, the sample's pairs are farther, so harder."""
        with self.pool.part(0.01):
            nearest = self._sample_of_lists(1, _PILOT_ROWS).radii
        wide = max(radius, np.quantile(nearest, _MIN_PAIRED)) if len(nearest) else radius
        paired = np.mean(nearest <= wide) if len(nearest) else 1

        def draw(count: int) -> Sample:
            return self._sample_within(wide, budget, int(count / paired))

        if (planned := self._planned(draw, may_join=False)) is None:
            return None
        parts: list[tuple[Indices, Indices, Floats]] = []

        def meet(meetings: Meetings) -> None:
            spent = 3 * sum(array.nbytes for part in parts for array in part)
            found = self.scanner.within(radius, meetings, budget.less(spent))
            parts.append((found.rows, found.columns, found.distances))

        self._probe(planned[1], meet)
        graph = Graph.of_parts(parts, self.n)
        if self.is_judged:
            sample = self._sample_within(radius, budget, int(sample_size(self.recall) / paired))
            self._judge(1 - graph.degrees[sample.rows] / sample.counts)
        return graph
