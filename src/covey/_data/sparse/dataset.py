"""Sparse rows as a dataset, prepared as their metric's definition says. Zeros stay zeros."""

import math
from dataclasses import dataclass, replace

import numpy as np

from covey._data.centres import SparseCentres
from covey._data.dataset import CentreDataset, Dataset, FormulaDataset, GroupMeans
from covey._data.ranges import within_range
from covey._data.sparse.sparse_table import OverlapDistances, WalkedDistances
from covey._data.transform import Transform
from covey._distance.grouping import Grouping
from covey._distance.metrics.formula import Formula, Overlap
from covey._distance.metrics.sparse_coordinates import SparseCoordinates, WeighedRows
from covey._distance.metrics.table import ANGLE, EUCLIDEAN, ON_BITS, PRODUCT, SQUARES
from covey._distance.pairwise import PairwiseDistances
from covey._inputs.points import PointSet
from covey._utils.arrays import Floats, Indices, group_totals, index_range, index_zeros
from covey._utils.compact import SparseRows
from covey._utils.vectors import widened

# By overlap, the share of its cells above which a table is quicker read as dense rows.
_DENSE_SHARE = {Overlap.PRODUCTS: 1 / 40, Overlap.LEAST: 1 / 8, None: 1 / 80}
# A centred row with more of the weight than this may be nearly constant, and so nearly cancel.
_MAX_FILLED = 0.99
# Above this, the sum of two masses could overflow though their distance does not.
_GREATEST_MASS = 1e300


@dataclass
class SparseDataset(FormulaDataset[WeighedRows]):
    """Under any term."""

    # The order of the largest distance.
    magnitude: float
    # Of its columns, for the terms that no scaling can weight; and of all that the table had.
    feature_weights: Floats | None
    total_weight: float

    def _pairs(self) -> PairwiseDistances:
        weights = self.feature_weights, self.total_weight
        return WalkedDistances(self.formula, self._sources, self.points, *weights, self.magnitude)

    def queried_by(self, others: Dataset) -> Dataset | None:
        """Not if either has lost its unused columns."""
        width = others.points.entries.n_columns if isinstance(others, SparseDataset) else None
        return super().queried_by(others) if width == self.points.entries.n_columns else None

    def _first_copies(self) -> Indices:
        return self.points.entries.first_copies()

    def centres(self, labels: Indices, count: int, weights: Floats) -> GroupMeans:
        shares = Grouping.of(labels, count, weights).shares
        entries = self.points.entries.group_sums(labels, count, shares)
        levels = group_totals(labels, shares * self.points.levels, count)
        means = WeighedRows.of(entries, Overlap.PRODUCTS, levels)
        sizes = group_totals(labels, weights, count)
        return GroupMeans(sizes, replace(self, points=means))

    @property
    def has_spreads(self) -> bool:
        return bool(self.formula.square_gain)

    def as_centres(
        self, lightness: Floats | None, spread: Floats | None, may_shift: bool = True
    ) -> CentreDataset:
        """A spread must be 0."""
        means = SparseCoordinates(self.points, self.queries, self.formula, self.total_weight)
        table = SparseCentres(means._replace(formula=SQUARES), lightness, spread is not None)
        return CentreDataset(table, means)


@dataclass
class OverlapDataset(SparseDataset):
    """Under a term that follows from the rows' overlap."""

    # The distance of rows that share no column, if that is always the same, and the greatest.
    of_strangers: float = math.inf

    def sparse_coordinates(self) -> SparseCoordinates:
        return SparseCoordinates(self.points, self.queries, self.formula, self.total_weight)

    def _pairs_of(self, formula: Formula, magnitude: float) -> PairwiseDistances:
        return OverlapDistances(self.sparse_coordinates()._replace(formula=formula), magnitude)

    def _pairs(self) -> PairwiseDistances:
        return self._pairs_of(self.formula, self.magnitude)

    def products(self) -> PairwiseDistances:
        return self._pairs_of(Formula(PRODUCT), 1.0)

    def squares(self) -> PairwiseDistances | None:
        return self._pairs_of(SQUARES, self.magnitude**2) if self.formula == EUCLIDEAN else None

    def greatest(self) -> float:
        return self.of_strangers


def _weights_of(transform: Transform, rows: SparseRows) -> tuple[Floats, float]:
    """By entry, and of all the columns."""
    w = transform.feature_weights
    if w is None:
        return np.ones(len(rows.values)), float(rows.n_columns)
    return w[rows.columns], float(w.sum())


def _is_nearly_full(transform: Transform, points: PointSet) -> bool:
    rows = SparseRows.of(transform.selected(points).values)
    weights, total = _weights_of(transform, rows)
    return bool(np.any(rows.sums(weights) > _MAX_FILLED * total))


def stays_sparse(transform: Transform, tables: list[PointSet]) -> bool:
    if transform.axes is not None or any(table.has_gaps for table in tables):
        return False
    return not (transform.definition.centre and any(_is_nearly_full(transform, t) for t in tables))


def suits_sparse(transform: Transform, tables: list[PointSet]) -> bool:
    share = _DENSE_SHARE[transform.formula.term.overlap]
    return max(tables, key=len).is_sparser(share) and stays_sparse(transform, tables)


def _ranked(rows: SparseRows) -> SparseRows:
    """Ranks less that of the row's zeros, which no correlation notices."""
    order = np.lexsort((rows.values, rows.rows))
    owners, rising = rows.rows, rows.values[order]
    is_first = np.ones(len(order), bool)
    is_first[1:] = (rising[1:] != rising[:-1]) | (owners[1:] != owners[:-1])
    firsts = np.flatnonzero(is_first)
    middles = firsts + (np.diff(firsts, append=len(order)) - 1) / 2
    places = middles[np.cumsum(is_first) - 1] - rows.starts[owners]
    n_zeros, n_negative = rows.n_columns - rows.lengths, rows.sums(rows.values < 0)
    ranks = np.empty(len(order))
    ranks[order] = (
        places + n_zeros[owners] * (rising > 0) - (n_negative + (n_zeros - 1) / 2)[owners]
    )
    return rows.with_values(ranks)


def _with_spare_column(rows: SparseRows) -> SparseRows:
    """The empty rows get 1 in it."""
    empty = np.flatnonzero(rows.lengths == 0)
    places = rows.starts[empty]
    owners, values = np.insert(rows.rows, places, empty), np.insert(rows.values, places, 1)
    columns = np.insert(rows.columns, places, rows.n_columns)
    return SparseRows.of_entries(owners, columns, values, (len(rows), rows.n_columns + 1))


def _unit_rows(
    transform: Transform, rows: SparseRows, points: PointSet
) -> tuple[SparseRows, Floats]:
    """With their levels. No row is full, so a flat one is empty."""
    definition, owners, largest = transform.definition, rows.rows, np.zeros(len(rows))
    if not (rows.lengths.all() or transform.keeps_flat):
        transform.refuse_flat(points, int(rows.lengths.argmin()))
    weights, total = _weights_of(transform, rows)
    np.maximum.at(largest, owners, np.abs(rows.values))
    roots = np.sqrt(weights / total) if transform.feature_weights is not None else None
    values = rows.values / largest[owners] * (1 if roots is None else roots)
    levels = np.zeros(len(rows))
    if definition.centre:
        levels = rows.sums(values * (total**-0.5 if roots is None else roots))
    if definition.is_distribution:
        lengths = rows.sums(values)
    else:
        lengths = np.sqrt(rows.sums(values * values) - levels * levels)
    units = rows.with_values(values / lengths[owners])
    levels /= np.where(lengths > 0, lengths, 1)
    return _with_spare_column(units) if transform.keeps_flat else units, levels


def _shifted(rows: SparseRows, origin: Floats) -> SparseRows:
    """Only the few columns that every fitted row has can have an origin."""
    if not origin.any():
        return rows
    n, offsets = len(rows), SparseRows.of(-origin[None])
    both = SparseRows.stacked([rows, offsets.take(index_zeros(n))])
    return both.group_sums(np.tile(index_range(n), 2), n, np.ones(2 * n))


def sparse_rows(
    transform: Transform, points: PointSet, formula: Formula
) -> tuple[SparseRows, Floats]:
    """With their levels."""
    rows = SparseRows.of(transform.selected(points).values)
    if transform.definition.is_ranked:
        rows = _ranked(rows)
    if transform.definition.normalise:
        return _unit_rows(transform, rows, points)
    with np.errstate(over="ignore", under="ignore"):
        if formula.term.is_counted:
            rows = rows.with_values(_weights_of(transform, rows)[0])
        elif transform.origin is not None and transform.divisors is not None:
            rows = _shifted(rows, transform.origin)
            rows = rows.with_values(rows.values / transform.divisors[rows.columns])
    if not np.isfinite(rows.values).all():
        transform.refuse_overflow(points)
    return rows, np.zeros(len(rows))


def _in_used_columns(
    tables: list[SparseRows], weights: Floats | None
) -> tuple[list[SparseRows], Floats | None]:
    """So that nothing grows with a width that is mostly empty, as after hashing."""
    if tables[0].n_columns <= sum(len(table.values) for table in tables):
        return tables, weights
    used = np.unique(np.concatenate([[0], *(table.columns for table in tables)]))
    tables = [replace(t, columns=used.searchsorted(t.columns), n_columns=len(used)) for t in tables]
    return tables, None if weights is None else weights[used]


def _of_strangers(formula: Formula, are_units: bool) -> float:
    """For rows with no negative value."""
    if not are_units:
        return 1.0 if formula.term.saturates else math.inf
    return float(formula.finish(np.array([math.pi / 2 if formula.term is ANGLE else 2.0]))[0])


def _in_range(
    tables: list[SparseRows], formula: Formula
) -> tuple[list[SparseRows], Formula, float]:
    """As `within_range`, with all their values as one row."""
    cells = np.concatenate([table.values for table in tables])[None]
    scaled, _, formula, magnitude = within_range(cells, None, formula)
    if scaled is not cells:
        parts = np.split(widened(scaled)[0], [len(tables[0].values)])
        tables = [table.with_values(part) for table, part in zip(tables, parts, strict=False)]
    return tables, formula, magnitude


def sparse_dataset(
    transform: Transform, points: PointSet, queries: PointSet | None, keeps_columns: bool = False
) -> Dataset:
    given, formula = [points] if queries is None else [points, queries], transform.formula
    if formula.term in ON_BITS and all(table.is_binary for table in given):
        formula = formula._replace(term=ON_BITS[formula.term])
    prepared, levels = zip(
        *(sparse_rows(transform, table, formula) for table in given), strict=True
    )
    w, are_units = transform.feature_weights, transform.definition.normalise
    total = float(points.layout.count if w is None else w.sum())
    tables, w = list(prepared), None if are_units else w
    if not keeps_columns:
        tables, w = _in_used_columns(tables, w)
    tables, formula, magnitude = _in_range(tables, formula)

    is_signed = transform.definition.centre or any((table.values < 0).any() for table in tables)
    overlap = formula.term.overlap
    if formula.term.is_ratio and (is_signed or w is not None):
        overlap = None
    weighed = [WeighedRows.of(t, overlap, level) for t, level in zip(tables, levels, strict=True)]
    common = weighed[0], None if queries is None else weighed[1], formula, magnitude, w, total
    if overlap is None or any((rows.masses > _GREATEST_MASS).any() for rows in weighed):
        return SparseDataset(*common)
    if are_units:
        for rows in weighed:
            rows.masses.fill(1)  # so that rows which share no column tie exactly
    is_bounded = formula.term.is_folded or not is_signed
    return OverlapDataset(*common, _of_strangers(formula, are_units) if is_bounded else math.inf)
