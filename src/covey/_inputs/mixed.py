"""Points whose columns are numbers, times or categories, each read as floats with NaN for a gap."""

import hashlib
import zlib
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey._inputs.bits import Bits
from covey._inputs.frames import Cells, Frame
from covey._inputs.labelled import is_frame, labelled
from covey._inputs.points import PointSet, require_table
from covey._inputs.rounding import EXACT_INTEGERS
from covey._inputs.sparse import checked_sparse, is_sparse
from covey._inputs.tables import as_numbers, is_missing, is_missing_type, is_number_type
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Table
from covey._utils.saving import saved_as

# These words are saved in pickles.
NUMBERS, DATES, DURATIONS = "numbers", "dates", "durations"
CATEGORIES, ORDERED, GAPS = "categories", "ordered categories", "gaps"
_CODED = CATEGORIES, ORDERED
_KEY_TYPES: dict[str, type] = {DATES: np.datetime64} | dict.fromkeys(_CODED, list)
_KEY_TYPES |= dict.fromkeys((NUMBERS, DURATIONS, GAPS), object)
_SECOND = np.timedelta64(1, "s")


class Column(NamedTuple):
    values: Floats
    kind: str
    # For categories, the list that the values are places in; for dates, the one that is second 0.
    key: Any = None

    @property
    def detail(self) -> tuple[int, int]:
        """Of two tables' columns, the one with more says how both are read."""
        rank = {GAPS: 0, CATEGORIES: 2, ORDERED: 3}.get(self.kind, 1)
        return rank, len(self.key) if self.kind == ORDERED else 0


def _digest(label: Any) -> str:
    return f"sha256:{hashlib.sha256(str(label).encode(errors='backslashreplace')).hexdigest()}"


def _coded(cells: list[Any], known: list[Any], kind: str) -> Column:
    """Categories that are not known go after those that are."""
    codes: dict[Any, float] = {label: code for code, label in enumerate(known)}
    labels = dict.fromkeys(cells)
    for label in labels:
        key = label
        if known and not (label in codes or isinstance(label, Real)):
            # A saved file may hold only the text of a label, or its digest.
            forms = (f for f in (str(label), _digest(label)) if codes.get(f, np.inf) < len(known))
            key = next(forms, label)
        labels[label] = np.nan if is_missing(label) else codes.setdefault(key, len(codes))
    return Column(np.fromiter(map(labels.get, cells), np.float64, len(cells)), kind, list(codes))


def _of_dates(dates: NDArray[Any]) -> Column:
    """From the whole second of the earliest. Seconds from 1970 would lose the nanoseconds, and a
    count of those overflows in 292 years."""
    whole = dates.astype("M8[s]")
    known = whole[~np.isnat(whole)]
    origin = known.min() if len(known) else np.datetime64(0, "s")
    return Column((whole - origin) / _SECOND + (dates - whole) / _SECOND, DATES, origin)


def _in_utc(moment: date) -> date:
    if isinstance(moment, datetime) and moment.tzinfo is not None:
        return moment.astimezone(UTC).replace(tzinfo=None)
    return moment


def _seconds(span: time | timedelta) -> float:
    """A time of day counts from midnight."""
    if isinstance(span, time):
        span = datetime.combine(date.min, span, None) - datetime.min
    return span.total_seconds()


def _of_objects(cells: NDArray[Any], name: str) -> Column:
    kinds = {kind for kind in set(map(type, cells)) if not is_missing_type(kind)}
    if all(map(is_number_type, kinds)) and not kinds & {bool, np.bool_}:
        return Column(as_numbers(cells, name), NUMBERS)
    column = _of_labels(cells.tolist(), name)
    labels = [getattr(label, "start_time", label) for label in column.key]  # of a period
    if labels and all(isinstance(label, date) for label in labels):
        by_label = _of_dates(np.array([_in_utc(label) for label in labels], "M8[us]"))
    elif labels and all(isinstance(label, time | timedelta) for label in labels):
        by_label = Column(np.array([_seconds(label) for label in labels]), DURATIONS)
    else:
        return column
    return by_label._replace(values=_looked_up(by_label.values, column.values))


def _looked_up(by_code: Floats, codes: Floats) -> Floats:
    return np.asarray(np.append(by_code, np.nan)[np.nan_to_num(codes, nan=-1).astype(np.intp)])


def _of_array(cells: NDArray[Any], name: str) -> Column:
    if cells.ndim != 1:
        raise TypeError(f"{name} holds lists; spread it over columns")
    if cells.dtype.kind == "M":
        return _of_dates(cells)
    if cells.dtype.kind == "m":
        return Column(cells / _SECOND, DURATIONS)
    if cells.dtype.kind == "b":
        return Column(cells.astype(np.float64), CATEGORIES, [False, True])
    if cells.dtype.kind in "OSUT":
        return _of_objects(cells.astype(object), name)
    return Column(as_numbers(cells, name).astype(np.float64), NUMBERS)


def _of_cells(cells: Cells, name: str) -> Column:
    if not cells.is_categorical:
        return _of_array(cells.values, name)
    return _coded(cells.values.tolist(), cells.order or [], ORDERED if cells.order else CATEGORIES)


def _of_labels(labels: list[Any], name: str) -> Column:
    try:
        return _coded(labels, [], CATEGORIES)
    except TypeError as error:
        raise TypeError(f"{name} holds lists or the like; spread it over columns") from error


def check_keys(kinds: list[str], keys: list[Any], count: int) -> None:
    require(len(kinds) == len(keys) == count, "the columns do not match their kinds")
    for kind, key in zip(kinds, keys, strict=True):
        require(isinstance(key, _KEY_TYPES[kind]), f"a column of {kind} is damaged")


@saved_as("mixed_points")
@dataclass
class MixedPoints(PointSet):
    """Its `values` are those of its columns, which have these kinds and keys."""

    kinds: list[str] = field(default_factory=list)
    keys: list[Any] = field(default_factory=list)

    def _check(self) -> None:
        super()._check()
        require(self.values.dtype == np.float64, "the points are no table of floats")
        check_keys(self.kinds, self.keys, self.layout.count)
        for values, kind, key in map(self.column, range(self.layout.count)):
            is_outside = kind in _CODED and np.any((values < 0) | (values >= len(key)))
            require(not is_outside, "a category is out of range")

    def _with(self, columns: list[Column]) -> "MixedPoints":
        values, kinds, keys = zip(*columns, strict=True)
        table = np.column_stack(values)
        has_gaps = bool(np.isnan(table).any())
        return replace(self, values=table, has_gaps=has_gaps, kinds=list(kinds), keys=list(keys))

    def column(self, at: int) -> Column:
        return Column(self.values[:, at], self.kinds[at], self.keys[at])

    def copy(self) -> PointSet:
        return self

    def digest(self, row: int) -> int:
        cells = [
            key[int(values[row])] if kind in _CODED and values[row] >= 0 else values[row] + 0.0
            for values, kind, key in map(self.column, range(self.layout.count))
        ]
        return zlib.crc32(ascii(list(map(str, cells))).encode())

    def with_columns(self, chosen: Indices) -> PointSet:
        names = None if self.columns is None else self.columns[chosen]
        return replace(self._with([self.column(at) for at in chosen]), columns=names)

    def _recoded(self, at: int, kind: str, key: Any) -> Column:
        own = self.column(at)
        if GAPS in (kind, own.kind):
            return Column(np.full(len(self), np.nan), kind, key)
        if kind in _CODED and own.kind == NUMBERS and any(map(is_number_type, map(type, key))):
            return _coded(own.values.tolist(), key, kind)
        if kind in _CODED and own.kind in _CODED:
            by_label = _coded(own.key, key, kind)
            return by_label._replace(values=_looked_up(by_label.values, own.values))
        if kind == NUMBERS and own.kind in _CODED and all(map(is_number_type, map(type, own.key))):
            return Column(_looked_up(np.array(own.key, np.float64), own.values), kind)
        if kind != own.kind:
            raise TypeError(
                f"{self.column_name(at)} of {self.argument} holds {own.kind}, not {kind}"
            )
        return Column(own.values + (own.key - key) / _SECOND, kind, key) if kind == DATES else own

    def in_terms_of(self, kinds: list[str], keys: list[Any]) -> "MixedPoints":
        """With another table's codes. Categories that it lacks go after its own."""
        return self._with([self._recoded(at, kinds[at], keys[at]) for at in range(len(kinds))])

    def followed_by(self, others: PointSet) -> PointSet:
        assert isinstance(others, MixedPoints)
        count = self.layout.count
        models = [
            max(self.column(at), others.column(at), key=lambda c: c.detail) for at in range(count)
        ]
        kinds = [model.kind for model in models]
        first = self.in_terms_of(kinds, [model.key for model in models])
        second = others.in_terms_of(kinds, first.keys)
        values, keys = np.concatenate([first.values, second.values]), second.keys
        for at, model in enumerate(models):
            if model.kind == ORDERED:  # what the order lacks has no place in it
                values[values[:, at] >= len(model.key), at], keys[at] = np.nan, model.key
        about = None, self.columns, self.argument, self.has_gaps or others.has_gaps
        return MixedPoints(values, *about, max(self.magnitude, others.magnitude), kinds, keys)

    @property
    def are_numbers(self) -> bool:
        return set(self.kinds) <= {NUMBERS, GAPS}

    def numeric_columns(self) -> Indices:
        return np.flatnonzero(np.array(self.kinds) == NUMBERS)

    def without_unused(self, columns: Indices) -> "MixedPoints":
        """In these columns it keeps only the categories that its rows have. An order needs the
        others too, so it keeps their digests, by which they are still known when they come."""
        parts = [self.column(at) for at in range(self.layout.count)]
        for at in columns:
            values, kind, key = parts[at]
            used = np.unique(values[~np.isnan(values)]).astype(np.intp) if kind in _CODED else ()
            if kind == CATEGORIES:
                codes = np.where(np.isnan(values), np.nan, np.searchsorted(used, values))
                parts[at] = Column(codes, kind, [key[code] for code in used])
            elif kind == ORDERED:
                kept = [
                    c if i in used or isinstance(c, Real) else _digest(c) for i, c in enumerate(key)
                ]
                parts[at] = Column(values, kind, kept)
        return self._with(parts)

    @property
    def has_means(self) -> bool:
        return not any(kind in _CODED for kind in self.kinds)


def _as_cells(table: Table, name: str) -> NDArray[Any]:
    if isinstance(table, list | tuple):  # NumPy would make text of the numbers beside any text
        return np.array(table, object)
    if np.ma.is_masked(table):
        return np.array(table.tolist(), object)
    return as_numbers(table, name) if is_sparse(table) else np.asarray(table)


def _column_of(table: Table, at: int, name: str, as_labels: bool) -> Column:
    if as_labels:
        return _of_labels(table.items(at) if is_frame(table) else table[:, at].tolist(), name)
    return _of_cells(table.column(at) if is_frame(table) else Cells(table[:, at]), name)


def as_mixed_points(
    X: Table, name: str, allow_gaps: bool, allow_empty: bool, as_labels: bool = False
) -> MixedPoints:
    """With `as_labels`, every column is one of unordered categories."""
    given = labelled(X)
    table = given.values if isinstance(given.values, Frame) else _as_cells(given.values, name)
    require_table(table.shape, name, allow_empty)
    points = MixedPoints(table, given.names, given.columns, name)
    titles = (f"{points.column_name(at)} of {name}" for at in range(table.shape[1]))
    points = points._with([_column_of(table, *column, as_labels) for column in enumerate(titles)])
    for at in np.flatnonzero(np.isnan(points.values).all(axis=0)):
        points.kinds[at] = GAPS
    points.magnitude = float(np.fmax.reduce(np.abs(points.values), axis=None, initial=0))
    points.require_finite(allow_gaps)
    return points


def are_labels(X: Table) -> bool:
    """Whether float64 cannot tell all its cells apart: some are text, say, or huge integers."""
    table = labelled(X).values
    if isinstance(table, Bits):
        return False
    if is_sparse(table):
        table = checked_sparse(table, "X").tocsr().data
    if isinstance(table, np.ndarray) and table.dtype.kind in "bf":
        return False
    try:
        cells = as_numbers(table, "X")
    except TypeError:
        return True
    ends = (float(end.reduce(cells, axis=None, initial=0)) for end in (np.fmin, np.fmax))
    return EXACT_INTEGERS <= max(map(abs, ends)) < np.inf
