from collections.abc import Callable

from covey._core.arrays import Floats
from covey._pairs.pairs import Pairs

class FunctionPairs(Pairs):
    def __init__(
        self, function: Callable[..., float], rows: Floats, columns: Floats | None = None
    ) -> None: ...
