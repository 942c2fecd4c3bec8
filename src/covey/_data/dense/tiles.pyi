from covey._data.mixed import ScaledColumns
from covey._distance.metrics.formula import Formula
from covey._distance.metrics.table import Definition
from covey._distance.pairwise import PairwiseDistances
from covey._utils.arrays import Floats
from covey._utils.vectors import Rows

class TileDistances(PairwiseDistances):
    def __init__(
        self,
        formula: Formula,
        rows: Floats,
        columns: Floats,
        weights: Floats | None = None,
        magnitude: float = 1,
    ) -> None: ...

class VectorDistances(PairwiseDistances):
    def __init__(
        self,
        formula: Formula,
        rows: Rows,
        columns: Rows,
        weights: Floats | None = None,
        magnitude: float = 1,
    ) -> None: ...

class GappedDistances(PairwiseDistances):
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

class UnfusedDistances(PairwiseDistances):
    def __init__(
        self, formula: Formula, rows: Floats, columns: Floats, magnitude: float
    ) -> None: ...

class GowerDistances(PairwiseDistances):
    def __init__(
        self, formula: Formula, rows: Floats, columns: Floats, scaled: ScaledColumns
    ) -> None: ...
