from typing import Any

from numpy.typing import NDArray

from covey._birch.features import Features
from covey._birch.settings import Settings
from covey._utils.arrays import Floats, Indices

class Nodes:
    settings: Settings
    dims: int
    n_entries: int
    height: int
    threshold: float
    n_seen: int
    total_weight: float
    outliers: Features
    nbytes: float
    def __init__(self, settings: Settings, dims: int, threshold: float) -> None: ...
    def set_threshold(self, threshold: float) -> None: ...
    def entries(self, *others: Features) -> Features: ...
    def entries_by_age(self) -> Features: ...
    def to_arrays(self) -> dict[str, NDArray[Any]]: ...
    def restore(
        self,
        height: int,
        node_sizes: Indices,
        weights: Floats,
        means: Floats,
        squares: Floats,
        deviations: Floats,
        numbers: Indices,
    ) -> None: ...
