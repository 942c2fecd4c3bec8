"""The columns that set each cluster apart.

A category counts as a column of 0 and 1. With d the difference of the means inside and elsewhere,
over the root of the mean of the two variances (Cohen's d), the effect is d / sqrt(d^2 + 4): the
point-biserial correlation for groups of equal size. It is finite even if the groups do not overlap.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covey._clusters.clustered import LabelledRows
from covey._data.moments import sums_like
from covey._inputs.bits import Bits
from covey._inputs.compact import as_numeric_points
from covey._inputs.labelled import labelled
from covey._inputs.mixed import CATEGORIES, ORDERED, MixedPoints, as_mixed_points
from covey._inputs.points import PointSet
from covey._inputs.sparse import is_sparse
from covey._utils.arrays import Floats, Indices, Table, group_totals, index_full, index_range
from covey._utils.compact import SparseRows
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import sample_of

_CELLS_AT_ONCE = 1 << 20
_ROWS_FOR_ORIGIN = 255


class Findings(NamedTuple):
    clusters: Indices
    columns: Indices
    categories: Indices
    inside: Floats
    elsewhere: Floats
    effects: Floats

    @classmethod
    def joined(cls, parts: "list[Findings]") -> "Findings":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def best(self, top: int) -> "Findings":
        """Of each cluster, by the size of the effect. One that is 0 or unknown is left out."""
        sizes = np.nan_to_num(np.abs(self.effects)).round(12)
        order = np.lexsort((self.columns, -sizes, self.clusters))
        ranks = index_range(len(order)) - self.clusters[order].searchsorted(self.clusters[order])
        return Findings._make(values[order[(ranks < top) & (sizes[order] > 0)]] for values in self)


@np.errstate(divide="ignore", invalid="ignore")
def _contrast(own: Floats, whole: Floats) -> tuple[Floats, Floats, Floats]:
    """The two means and the effect, from the sums of 1, x and x^2 in a cluster and in all rows."""
    rest = whole - own
    is_alone = rest[0] <= 1e-12 * whole[0]
    inside, elsewhere = own[1] / own[0], np.where(is_alone, np.nan, rest[1] / rest[0])
    variances = (own[2] / own[0] - inside**2) + (rest[2] / rest[0] - elsewhere**2)
    gaps = inside - elsewhere
    return inside, elsewhere, gaps / np.sqrt(gaps**2 + 2 * np.maximum(variances, 0))


def _of_categories(codes: Floats, column: int, groups: Indices, weights: Floats) -> Findings:
    """For each group, the category that it has most more of than the other rows do."""
    rows = np.flatnonzero(~np.isnan(codes))
    codes, groups, weights = codes[rows], groups[rows], weights[rows]
    width = int(codes.max(initial=0)) + 1
    cells, places = np.unique(groups * width + codes.astype(np.intp), return_inverse=True)
    (owners, categories), counts = np.divmod(cells, width), group_totals(places, weights)
    totals = group_totals(categories, counts)[categories]
    own = np.array([group_totals(owners, counts)[owners], counts, counts])
    found = _contrast(own, np.array([np.full(len(cells), counts.sum()), totals, totals]))
    order = np.lexsort((-np.nan_to_num(found[2]), owners))
    best = order[np.diff(owners[order], prepend=-1) > 0]
    columns = index_full(len(best), fill=column)
    return Findings(owners[best], columns, categories[best], *(values[best] for values in found))


def _dense_sums(
    points: PointSet, groups: Indices, count: int, weights: Floats
) -> tuple[Floats, Floats, float | Floats]:
    """The sums by group, of each column less an origin and over a scale; and those two."""
    dims, sample = points.layout.count, sample_of(points.rows, _ROWS_FOR_ORIGIN)
    origin = np.nanmedian(np.where(np.isnan(sample).all(axis=0), 0, sample), axis=0)
    spans = np.fmax.reduce(np.abs(sample / 2 - origin / 2), axis=0, initial=0)
    scale = np.where(spans > 0, spans, 1)
    sums, step = sums_like(np.empty((0, 3 * dims)), count), _CELLS_AT_ONCE // dims + 1
    with ThreadPool() as pool:
        for start in range(0, len(points), step):
            part = slice(start, start + step)
            cells = (points.piece(part).floats - origin) / scale
            is_present, cells = ~np.isnan(cells), np.nan_to_num(cells)
            sums.add(np.hstack([is_present, cells, cells**2]), groups[part], weights[part], pool)
    moments = sums.moments()
    totals = np.asarray(moments.means) * moments.weights[:, None]
    return totals.reshape(count, 3, dims).transpose(1, 0, 2), origin, scale


def _of_numbers(
    points: PointSet, groups: Indices, count: int, weights: Floats
) -> Iterator[Findings]:
    """Some groups at a time. Sparse rows stay so until they are summed."""
    dims = points.layout.count
    scale: float | Floats
    if isinstance(rows := points.values, SparseRows) and not (points.has_gaps or points.has_offset):
        origin, scale = np.zeros(dims), points.magnitude or 1.0
        powers = [rows.with_values((rows.values / scale) ** power) for power in (1, 2)]
        tables = [table.group_sums(groups, count, weights) for table in powers]
        sizes = group_totals(groups, weights, count)[:, None]
        columns = [group_totals(table.columns, table.values, dims) for table in tables]
        whole = np.array([np.full(dims, sizes.sum()), *columns])[:, None]

        def sums_of(part: Indices) -> Floats:
            return np.array(
                np.broadcast_arrays(sizes[part], *(t.take(part).dense() for t in tables))
            )
    else:
        sums, origin, scale = _dense_sums(points, groups, count, weights)
        whole = sums.sum(axis=1, keepdims=True)

        def sums_of(part: Indices) -> Floats:
            return sums[:, part]

    for part in np.array_split(index_range(count), min(count, count * dims // _CELLS_AT_ONCE + 1)):
        inside, elsewhere, effects = _contrast(sums_of(part), whole)
        values = origin + inside * scale, origin + elsewhere * scale, effects
        places = np.repeat(part, dims), np.tile(index_range(dims), len(part))
        none = index_full(len(part) * dims, fill=-1)
        yield Findings(*places, none, *(table.ravel() for table in values))


def points_of(table: Table | None, rows: LabelledRows) -> tuple[PointSet, Indices]:
    """With the place among them of each of the result's rows."""
    if table is None:
        if (own := rows.clustered.table) is None:
            raise ValueError(
                "this result keeps no table; pass one that has a row for each of its rows, as in "
                "describe(X)"
            )
        return own.unchanged(), index_range(len(rows.labels))
    cells = (given := labelled(table)).values
    is_array = isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu"
    if is_array or is_sparse(cells) or isinstance(cells, Bits):
        points = as_numeric_points(given, "table", allow_gaps=True, allow_empty=False)
    else:
        points = as_mixed_points(given, "table", allow_gaps=True, allow_empty=False)
    return points, rows.order_in(len(points), points.names, "table")


def findings(
    points: PointSet, order: Indices, rows: LabelledRows, n_clusters: int, top: int
) -> Findings:
    """The `top` of each cluster. `order` has the place of each row among the points."""
    # In the table's order. The unassigned rows are a last group.
    groups, weights = np.empty_like(order), np.empty(len(order))
    groups[order] = np.where(rows.labels < 0, n_clusters, rows.labels)
    weights[order] = rows.clustered.sizes(len(order))
    kinds = points.kinds if isinstance(points, MixedPoints) else []
    coded = [at for at, kind in enumerate(kinds) if kind in (CATEGORIES, ORDERED)]
    parts = [_of_categories(points.values[:, at], at, groups, weights) for at in coded]
    for part in _of_numbers(points, groups, n_clusters + 1, weights):
        part.effects[np.isin(part.columns, coded)] = 0
        parts.append(part.best(top))
    found = Findings.joined(parts)
    found.effects[found.clusters == n_clusters] = 0
    return found.best(top)
