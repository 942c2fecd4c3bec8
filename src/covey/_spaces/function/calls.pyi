from collections.abc import Callable
from typing import Any

from covey._core.arrays import Floats
from covey._pairs.pairs import Pairs

class FunctionPairs(Pairs):
    def __init__(
        self,
        function: Callable[..., float],
        rows: Any,
        columns: Any | None = None,
        memo: Floats | None = None,
    ) -> None: ...
