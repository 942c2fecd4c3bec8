from covey._data.mixed import ScaledColumns
from covey._distance.metrics.formula import Formula
from covey._distance.metrics.table import Definition
from covey._distance.pairwise import Pairs
from covey._utils.arrays import Floats
from covey._utils.vectors import Rows

class TilePairs(Pairs):
    def __init__(
        self,
        formula: Formula,
        rows: Floats,
        columns: Floats,
        weights: Floats | None = None,
        magnitude: float = 1,
    ) -> None: ...

class VectorPairs(Pairs):
    def __init__(
        self,
        formula: Formula,
        rows: Rows,
        columns: Rows,
        weights: Floats | None = None,
        magnitude: float = 1,
    ) -> None: ...

class GappedPairs(Pairs):
    def __init__(
        self,
        formula: Formula,
        rows: Floats,
        columns: Floats,
        weights: Floats | None,
        magnitude: float,
        definition: Definition,
        rescale: float,
        far: float,
    ) -> None: ...

class UnfusedPairs(Pairs):
    def __init__(
        self, formula: Formula, rows: Floats, columns: Floats, magnitude: float
    ) -> None: ...

class GowerPairs(Pairs):
    def __init__(
        self, formula: Formula, rows: Floats, columns: Floats, scaled: ScaledColumns
    ) -> None: ...
