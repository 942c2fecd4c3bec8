from typing import Any

from numpy.typing import NDArray

from covey._pairs.pairs import Pairs

class MatrixPairs(Pairs):
    def __init__(
        self,
        matrix: NDArray[Any],
        n: int,
        symmetric: bool,
        magnitude: float = 1,
        floor: float = ...,
        sign: float = 1,
        shift: float = 0,
    ) -> None: ...
