import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Indices
from covey._core.compact import BitRows

class BitTable:
    def __init__(self, rows: BitRows) -> None: ...
    @property
    def bits_set(self) -> NDArray[np.int32]: ...

class Panels:
    def __init__(self, table: BitTable, order: Indices) -> None: ...
