from covey._distance.metrics.formula import Formula
from covey._distance.pairwise import PairwiseDistances
from covey._utils.compact import BitRows

class BitDistances(PairwiseDistances):
    def __init__(self, formula: Formula, rows: BitRows, columns: BitRows) -> None: ...
