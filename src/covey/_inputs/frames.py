"""The one place where a frame or a series is read, whichever library made it.

narwhals does the reading. It is imported when the first frame comes, as arrays never need it.
"""

import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey._inputs.names import as_names, index_names
from covey._utils.arrays import Indices, Names
from covey._utils.extras import needs_extra


class Cells(NamedTuple):
    """A column."""

    values: NDArray[Any]
    is_categorical: bool = False
    # The categories, if they have an order.
    order: list[Any] | None = None


class Frame:
    """A frame in memory, whose columns go by place. A series is one column, of shape (n,)."""

    def __init__(self, native: Any, is_from_xarray: bool = False) -> None:
        import narwhals.stable.v2 as nw

        self.native, self.shape = native, (len(native), *getattr(native, "shape", ())[1:])
        self.is_from_xarray = is_from_xarray
        self.names: Names | None = None
        self.columns: Names | None = None
        if nw.dependencies.is_pandas_like_dataframe(native):
            self.columns, native = as_names(native.columns), native.copy(deep=False)
            native.columns = range(self.shape[1])  # as narwhals refuses names that repeat
        read: Any = nw.from_native(native, allow_series=True)
        if (index := nw.maybe_get_index(read)) is not None:
            self.names = index_names(index)
        if len(self.shape) == 1:
            self.title, self._frame = read.name, read.alias("cells").to_frame()
            return
        # pandas writes its index to Arrow and Parquet as columns, and says which they are.
        written = getattr(getattr(native, "schema", None), "pandas_metadata", None) or {}
        if levels := [name for name in written.get("index_columns", ()) if name in read.columns]:
            with needs_extra("pandas", "a table that holds a pandas index"):
                self.names = index_names(native.select(levels).to_pandas().index)
            read = read.drop(levels)
            self.native, self.shape = read.to_native(), read.shape
        self._frame = read
        if self.columns is None:
            self.columns = as_names(read.columns)

    def __len__(self) -> int:
        return int(self.shape[0])

    @cached_property
    def _keys(self) -> list[Any]:
        return list(self._frame.columns)

    def as_table(self) -> "Frame":
        """A series as a frame of one column."""
        return self if self.shape[1:] else Frame(self._frame.to_native())

    def block(self) -> NDArray[Any] | None:
        """All its cells, with no copy if that can be, where they are plain numbers or booleans."""
        import narwhals.stable.v2 as nw

        dtypes = set(self._frame.schema.values())
        are_numbers = all(dtype.is_integer() or dtype.is_float() for dtype in dtypes)
        if not (dtypes and (are_numbers or all(dtype == nw.Boolean for dtype in dtypes))):
            return None
        cells = np.asarray(self._frame.to_numpy())
        return cells.reshape(self.shape) if cells.dtype.kind in "biuf" else None

    def has_categories(self) -> bool:
        import narwhals.stable.v2 as nw

        return any(dtype in (nw.Categorical, nw.Enum) for dtype in self._frame.schema.values())

    def items(self, at: int) -> list[Any]:
        """A column's cells as Python's objects."""
        return list(self._frame.get_column(self._keys[at]).to_list())

    def column(self, at: int) -> Cells:
        import narwhals.stable.v2 as nw

        series = self._frame.get_column(self._keys[at])
        if series.dtype not in (nw.Categorical, nw.Enum):
            has_gaps = series.dtype == nw.Boolean and series.null_count()
            return Cells(as_names(self.items(at)) if has_gaps else series.to_numpy())
        if hasattr(getattr(native := series.to_native(), "dtype", None), "pyarrow_dtype"):
            series = nw.from_native(native.array.__arrow_array__(), series_only=True)
        order = None
        if isinstance(dtype := series.dtype, nw.Enum):
            order = list(dtype.categories)
        # Before version 1.32, polars took the order in which categories appear for theirs.
        elif not series.implementation.is_polars() and nw.is_ordered_categorical(series):
            order = series.cat.get_categories().to_list()
        return Cells(as_names(self.items(at)), True, order)

    def in_local_time(self) -> "Frame":
        """Its times as the clocks in their zones show them. `column` would give those of UTC."""
        local, schema = copy.copy(self), self._frame.schema
        if zoned := [key for key in schema if getattr(schema[key], "time_zone", None)]:
            columns = map(self._frame.get_column, zoned)
            local._frame = self._frame.with_columns(
                *(c.dt.replace_time_zone(None) for c in columns)
            )
        return local

    def detached(self) -> Any:
        """A frame of the user's own kind that holds only its own cells. A part of a frame still has
        all the categories of the whole, and may share its buffers of text."""
        import narwhals.stable.v2 as nw

        backend, kinds = self._frame.implementation, (nw.Categorical, nw.Enum, nw.String)
        fresh = self._frame.with_columns(
            nw.new_series(key, self.items(at), backend=backend)
            for at, (key, dtype) in enumerate(self._frame.schema.items())
            if dtype in kinds
        ).to_native()
        return fresh.set_axis(self.native.columns, axis=1) if backend.is_pandas_like() else fresh

    def take(self, rows: Indices | slice, columns: Indices | slice = slice(None)) -> Any:
        """A frame of the user's own kind."""
        if hasattr(self.native, "iloc"):
            return self.native.iloc[rows, columns]
        return self._frame[rows, columns].to_native()


def is_lazy_frame(table: Any) -> bool:
    """Whether it is a frame or a series of Dask's."""
    return hasattr(type(table), "map_partitions")


def as_frame(table: Any) -> Frame | None:
    """None for what is no frame and no series. A lazy one is computed."""
    import narwhals.stable.v2 as nw

    if is_lazy_frame(table):
        table = table.compute()
    elif hasattr(type(table), "coords") and len(table.dims) in (1, 2):  # xarray's
        return Frame(table.to_pandas(), is_from_xarray=True)
    elif hasattr(type(table), "to_pylist") and hasattr(type(table), "__arrow_c_array__"):
        import pyarrow as pa  # as narwhals takes neither its batches nor its arrays

        table = pa.table(table) if hasattr(table, "schema") else pa.chunked_array([table])
    if nw.dependencies.is_pandas_like_dataframe(table):
        return Frame(table)
    read = nw.from_native(table, pass_through=True, allow_series=True)
    if isinstance(read, nw.LazyFrame):
        read = read.collect()
    return Frame(read.to_native()) if isinstance(read, nw.DataFrame | nw.Series) else None
