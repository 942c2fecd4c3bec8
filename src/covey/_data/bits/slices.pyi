from covey._distance.metrics.formula import Formula
from covey._distance.pairwise import Pairs
from covey._utils.compact import BitRows

class BitPairs(Pairs):
    def __init__(self, formula: Formula, rows: BitRows, columns: BitRows) -> None: ...
