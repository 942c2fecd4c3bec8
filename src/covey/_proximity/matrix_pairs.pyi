from typing import Any

from numpy.typing import NDArray

from covey._proximity.pairs import Pairs

class MatrixPairs(Pairs):
    matrix: NDArray[Any]
    sign: float
    shift: float
    floor: float
    symmetric: bool
    def __init__(
        self,
        matrix: NDArray[Any],
        n: int,
        *,
        symmetric: bool,
        magnitude: float = 1,
        sign: float = 1,
        shift: float = 0,
        floor: float = ...,
    ) -> None: ...
