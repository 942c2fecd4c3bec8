"""PointSet: a checked table, with the names of its rows and columns."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from covey._inputs.labelled import Labelled, labelled
from covey._inputs.layout import Layout
from covey._inputs.mapped import MappedTable, read_only_map
from covey._inputs.names import Renamed, checked_names, name_order, shown
from covey._inputs.tables import as_numbers
from covey._utils.arguments import require
from covey._utils.arrays import NARROW_TYPES, Floats, Indices, Mask, Names, Table, contiguous
from covey._utils.compact import stacked
from covey._utils.origin import exact_origin
from covey._utils.saving import saved_as
from covey._utils.vectors import Rows, first_copies, group_moments, is_ready, magnitudes

# At a time, so that Ctrl-C can come between.
_COPIED_CELLS = 1 << 23


@saved_as("points")
@dataclass
class PointSet:
    """Finite rows in C order, with NaN only where `has_gaps`. May be the user's own.

    Subclasses hold the other kinds of points, in the files beside this.
    """

    # Here an array of float64 or a narrow type. Arithmetic is for `floats`, or for `rows`.
    # A metric's `coordinates` may hold `Vectors`, which serve only for their rows.
    values: Any
    names: Names | None = None
    columns: Names | None = None
    argument: str = "X"
    has_gaps: bool = False
    # The largest absolute value.
    magnitude: float = 1.0

    # Set for a call whose budget has no room for copies. It is no field, so no result keeps it.
    is_read_in_place = False
    # In place of the values, in a result's `copy` of a read-only memory map.
    _mapped = cast(MappedTable | None, None)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name != "values" or self._mapped is None:
                raise AttributeError(name)
            return self._mapped.checked()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape if self._mapped is None else self._mapped.shape

    def _check_values(self) -> None:
        is_table = self.values.ndim == 2 and self.values.dtype in (np.float64, *NARROW_TYPES)
        require(is_table, "the points are no table of numbers")
        self._check_cells(self.values)

    def _check_cells(self, cells: NDArray[Any]) -> None:
        _, largest, has_gaps = magnitudes(cells)
        require(largest < math.inf and self.has_gaps >= has_gaps, "the points are not finite")

    def _check(self) -> None:
        self.layout._check()
        checked_names(self.names, len(self))
        self._check_values()

    def __len__(self) -> int:
        return len(self.values) if self._mapped is None else self._mapped.shape[0]

    @property
    def layout(self) -> Layout:
        return Layout(self.shape[1], self.columns)

    def aligned(self, layout: Layout, renamed: Renamed = "case") -> "PointSet":
        """With its columns in the layout's order."""
        name, count = self.argument, self.layout.count
        if (order := name_order(layout.names, self.columns, name, "columns", renamed)) is not None:
            return replace(self.with_columns(order), columns=layout.names)
        if count != layout.count:
            are_bytes = self.stored.itemsize == 1 and count == -(-layout.count // 8)
            raise ValueError(
                f"{name} has {count} columns, but {layout.count} are expected"
                + f"; if it is packed bits, pass covey.Bits({name}, {layout.count})" * are_bytes
            )
        return self

    @property
    def floats(self) -> Floats:
        """A copy, if the values are narrow."""
        return np.asarray(self.values, np.float64)

    @property
    def rows(self) -> Rows:
        return self.values  # type: ignore[no-any-return]

    @property
    def stored(self) -> NDArray[Any]:
        """Every value but for zeros, which may be left out."""
        return self.values  # type: ignore[no-any-return]

    @property
    def is_binary(self) -> bool:
        cells = self.stored
        return self.magnitude in (0, 1) and np.count_nonzero(cells) == np.count_nonzero(cells == 1)

    def is_sparser(self, share: float) -> bool:
        """Whether it is large, and stored as sparse rows that fill under this share of it."""
        return False

    def place_of(self, is_found: Mask) -> tuple[int, int]:
        """The row and the column of the first of these among the `stored`."""
        return divmod(int(is_found.argmax()), self.layout.count)

    def copy(self) -> "PointSet":
        """One that the user cannot change unnoticed."""
        about = self.names, self.columns, self.argument, self.has_gaps, self.magnitude
        if (mapped := read_only_map(self.values)) is not None:
            points = PointSet(self.values, *about)
            points._mapped = MappedTable(vars(points).pop("values"), mapped.filename)
            return points
        if self.values.size <= _COPIED_CELLS:
            return PointSet(self.values.copy(), *about)
        values, step = np.empty_like(self.values), _COPIED_CELLS // self.values.shape[1] + 1
        for start in range(0, len(values), step):
            values[start : start + step] = self.values[start : start + step]
        return PointSet(values, *about)

    def unchanged(self) -> "PointSet":
        """For a call that reads the values many times: a memory map is checked now, and no more."""
        return self if self._mapped is None else replace(self, values=self._mapped.checked())

    def take(self, rows: Indices) -> "PointSet":
        return replace(self, values=self.values.take(rows, axis=0), names=None)

    def piece(self, rows: Indices | slice) -> "PointSet":
        """As `take`, but a slice of an array is no copy."""
        if isinstance(self.values, np.ndarray):
            return replace(self, values=self.values[rows], names=None)
        return self.take(np.arange(len(self))[rows])

    def with_columns(self, chosen: Indices) -> "PointSet":
        columns = None if self.columns is None else self.columns[chosen]
        return replace(self, values=self.values.take(chosen, axis=1), columns=columns)

    def followed_by(self, others: "PointSet") -> "PointSet":
        values = stacked(self.values, others.values)
        kind = type(self if isinstance(others.values, np.ndarray) else others)
        about = self.has_gaps or others.has_gaps, max(self.magnitude, others.magnitude)
        return kind(values, None, self.columns, self.argument, *about)

    def declared(self) -> Labelled:
        """Dense ones, as the X of a public call."""
        return Labelled(self.values, self.names, self.columns, is_declared=True)

    def first_copies(self) -> Indices:
        """For each row, the first that is equal to it."""
        # Rows hold no inf, so it can stand for a gap, which then equals a gap.
        return first_copies(
            np.nan_to_num(self.values, nan=np.inf) if self.has_gaps else self.values
        )

    def digest(self, row: int) -> int:
        """A number that follows from the row's values, however they are stored."""
        return zlib.crc32((self.take(np.array([row])).floats + 0.0).tobytes())

    def origin(self) -> Floats:
        return exact_origin(self.rows)

    @property
    def has_offset(self) -> bool:
        return bool(self.origin().any())

    @property
    def are_numbers(self) -> bool:
        """Its values are the user's own."""
        return True

    def numeric_columns(self) -> Indices:
        return np.arange(self.layout.count)

    @property
    def has_means(self) -> bool:
        return self.are_numbers

    def means(
        self, labels: Indices, count: int, weights: Floats, origin: Floats | None = None
    ) -> "PointSet":
        """A row of weighted means for each group, with a gap only where all its rows have one.

        Around its `origin`, the sums of whole numbers are exact, so that equal means stay equal.
        """
        weights = np.ldexp(weights, -math.frexp(weights.sum())[1])  # so that no sum overflows
        groups = labels, count, weights
        if not self.has_gaps:
            return replace(self, values=group_moments(self.rows, *groups, origin)[1], names=None)
        origin, is_present = self.origin() if origin is None else origin, ~np.isnan(self.values)
        filled, shares = (
            group_moments(cells, *groups, np.zeros_like(origin))[1]
            for cells in (np.where(is_present, self.floats - origin, 0), is_present.view(np.uint8))
        )
        values = origin + filled / np.where(shares > 0, shares, np.nan)
        return replace(self, values=values, names=None)

    def row_name(self, row: int, first_row: int = 0) -> str:
        names = shown(self.names)
        return f"row {row + first_row}" + ("" if names is None else f" ({names[row]!r})")

    def column_name(self, column: int) -> str:
        return f"column {column}" + ("" if self.columns is None else f" ({self.columns[column]!r})")

    def require_finite(self, allow_gaps: bool, first_row: int = 0) -> None:
        if self.magnitude < math.inf and (allow_gaps or not self.has_gaps):
            return
        bad = np.isinf(self.stored) if allow_gaps else ~np.isfinite(self.stored)
        row, column = self.place_of(bad)
        name, place = self.argument, f"{self.row_name(row, first_row)}, {self.column_name(column)}"
        if np.isinf(self.stored.flat[bad.argmax()]):
            raise ValueError(f"{name} holds an infinite value at {place}; remove or replace it")
        raise ValueError(
            f"{name} holds a NaN or masked cell at {place}; fill it in or drop the row, or, where "
            "a metric is taken and no centres are needed, use Metric(name, missing='pairwise')"
        )


def joined(pieces: Sequence[PointSet]) -> PointSet:
    half = len(pieces) // 2
    return joined(pieces[:half]).followed_by(joined(pieces[half:])) if half else pieces[0]


def require_table(shape: tuple[int, ...], name: str, allow_empty: bool) -> None:
    if len(shape) != 2:
        ways = f"; for one column, pass np.reshape({name}, (-1, 1)), and for one point, [{name}]"
        hint = ways * (len(shape) == 1 and shape[0] > 0)
        raise ValueError(
            f"{name} must be 2-D, with a row for each point, not of shape {shape}{hint}"
        )
    if shape[1] == 0 or (shape[0] == 0 and not allow_empty):
        raise ValueError(f"{name} is empty, of shape {shape}; it needs a row and a column")


def require_rows(count: int, n: int, name: str) -> None:
    """Of an argument that must be about the n rows of a result."""
    require(count == n, f"{name} is for {count} points, not {n}")


def is_stored(numbers: NDArray[Any]) -> bool:
    """Whether `as_stored` makes no copy."""
    return numbers.flags.c_contiguous and numbers.dtype in (np.float64, *NARROW_TYPES)


def as_stored(numbers: NDArray[Any]) -> NDArray[Any]:
    kind = numbers.dtype.newbyteorder("=")
    return contiguous(numbers, kind if kind in NARROW_TYPES else np.float64)


def checked_points(
    given: Labelled,
    values: NDArray[Any],
    name: str,
    allow_gaps: bool,
    allow_empty: bool,
    first_row: int = 0,
) -> PointSet:
    """`values` are its cells, `as_stored`."""
    if values.ndim != 2 or not values.size:
        require_table(values.shape, name, allow_empty)
    _, largest, has_gaps = magnitudes(values)
    points = PointSet(values, given.names, given.columns, name, has_gaps, largest)
    if has_gaps or largest == math.inf:
        points.require_finite(allow_gaps, first_row)
    return points


def as_points(
    X: Table,
    name: str = "X",
    *,
    allow_gaps: bool = False,
    allow_empty: bool = False,
    first_row: int = 0,
) -> PointSet:
    """Any table of numbers, made dense. `first_row` is for the errors about a block of one."""
    given = labelled(X)
    values = given.values if is_ready(given.values) else as_stored(as_numbers(given, name))
    return checked_points(given, values, name, allow_gaps, allow_empty, first_row)
