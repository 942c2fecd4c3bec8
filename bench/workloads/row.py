"""What a row is made of. Each side imports its library when it first runs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pkgutil import resolve_name

import numpy as np


def close(ours, theirs):
    return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, rtol=1e-7, atol=1e-9)


def no_greater(ours, theirs):
    return ours <= theirs * (1 + 1e-12)


@dataclass(frozen=True)
class Row:
    name: str
    data: Callable
    sides: dict[str, Callable]
    floor: float = 1
    aim: float = 0
    # What is compared between the sides, and how.
    summary: Callable = lambda result, data: result
    agree: Callable | None = close
    runs: int = 3
    max_gb: float = 0
    max_extra: float = 0
    # Its limit is the memory that the fastest peer takes.
    is_leaner: bool = False
    environment: dict[str, str] = field(default_factory=dict)
    # What the notes say of covey's summary and the fastest peer's.
    remark: Callable | None = None
    # Sides that compile at their first call, which is then on a few rows.
    compiled: tuple[str, ...] = ()
    # Sides that take so long that their figures are kept beside the data sets.
    kept: tuple[str, ...] = ()


def named(rows, name):
    (row,) = (row for row in rows if row.name == name)
    return row


def call(path, *args, **options):
    """A side that calls a library's function, with the data first."""
    return lambda data: resolve_name(path)(data, *args, **options)


def nothing(result, data):
    return None


def memory_row(name, data, side, **limit):
    return Row(name, data, {"covey": side}, summary=nothing, runs=1, **limit)
