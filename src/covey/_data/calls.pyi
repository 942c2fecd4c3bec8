from collections.abc import Callable
from typing import Any

from covey._distance.pairwise import PairwiseDistances
from covey._utils.arrays import Floats

class FunctionDistances(PairwiseDistances):
    def __init__(
        self,
        function: Callable[..., float],
        rows: Any,
        columns: Any | None = None,
        memo: Floats | None = None,
    ) -> None: ...
