from covey._core.compact import BitRows, SparseRows
from covey._core.vectors import Vectors

class SparseVectors(Vectors):
    def __init__(self, rows: SparseRows) -> None: ...

class BitVectors(Vectors):
    def __init__(self, rows: BitRows) -> None: ...
