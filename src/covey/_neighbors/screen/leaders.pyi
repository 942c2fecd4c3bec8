from collections.abc import Callable

from covey._core.arrays import Floats, Indices
from covey._core.vectors import Rows
from covey._metrics.formula import Formula
from covey._neighbors.screen.codes import Codes
from covey._pairs.pairs import Pairs

MOST_POINTS: int

def nearest_of_few(
    codes: Codes, queries: Rows, pairs_of: Callable[[Rows, Rows], Pairs], formula: Formula
) -> tuple[Indices, Floats]: ...
