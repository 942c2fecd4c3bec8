from covey._core.compact import BitRows
from covey._metrics.formula import Formula
from covey._pairs.pairs import Pairs

class BitPairs(Pairs):
    def __init__(self, formula: Formula, rows: BitRows, columns: BitRows) -> None: ...
