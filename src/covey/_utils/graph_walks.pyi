from typing import Any

from numpy.typing import NDArray

from covey._utils.arrays import Floats, Indices

def spanning_edges(n: int, rows: Indices, columns: Indices) -> tuple[Indices, Indices]: ...
def breadth_first(n: int, rows: Indices, columns: Indices) -> Indices: ...
def pairs_once(
    n: int,
    rows: NDArray[Any],
    columns: NDArray[Any],
    values: Floats,
    forgiven: tuple[float, float, float],
) -> tuple[tuple[Indices, Indices, Floats], tuple[int, int] | None]: ...
def heaviest_matching(
    starts: Indices, columns: Indices, weights: Floats, n_columns: int
) -> Indices: ...
