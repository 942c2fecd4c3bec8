from collections.abc import Callable

from covey._data.centres import CentreTable
from covey._distance.metrics.formula import Formula
from covey._distance.pairwise import Edges, PairwiseDistances
from covey._neighbors.dynamic import DynamicSearch
from covey._neighbors.quantized.rows import QuantizedRows
from covey._utils.arrays import Floats, Indices
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows

class QuantizedScan:
    def __init__(
        self,
        targets: QuantizedRows,
        sources: QuantizedRows | None,
        pairs: PairwiseDistances,
        formula: Formula,
    ) -> None: ...

class Within(QuantizedScan):
    def find(self, radius: float, edges: Edges, offset: int = 0) -> None: ...

def candidates_for(k: int) -> int: ...

class KNearest:
    def __init__(
        self,
        targets: QuantizedRows,
        sources: QuantizedRows | None,
        pairs: PairwiseDistances,
        formula: Formula,
        depth: int = 0,
    ) -> None: ...
    def keep_apart(self, tags: Indices | None) -> None: ...
    def nearest_across(self, k: int, radii: Floats) -> tuple[Indices, Floats]: ...
    def nearest(
        self, queries: Indices, k: int, is_hopeful: bool = True
    ) -> tuple[Indices, Floats]: ...

class DynamicQuantizedSearch(DynamicSearch):
    def __init__(self, search: KNearest, centres: CentreTable) -> None: ...
    def catch_up(self) -> None: ...

def terms_by_field(quantized: QuantizedRows) -> Floats: ...
def nearest_by_ranks(
    quantized: QuantizedRows,
    terms: Floats,
    queries: Rows,
    k: int,
    pairs_of: Callable[[Rows], PairwiseDistances],
    formula: Formula,
    pool: ThreadPool,
) -> tuple[Indices, Floats]: ...
