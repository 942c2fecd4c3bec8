import numpy as np
from numpy.typing import NDArray

from covey._data.centres import CentreTable
from covey._distance.metrics.formula import Formula
from covey._distance.pairwise import Edges, PairwiseDistances
from covey._neighbors.cells.cells import Numbers, Tags
from covey._neighbors.dynamic import DynamicSearch
from covey._neighbors.quantized.quantizer import Quantizer, Singles
from covey._utils.arrays import Floats, Indices
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows

TIGHT: int

class ByteRows:
    n: int
    quantizer: Quantizer
    pool: ThreadPool
    def __init__(
        self,
        rows: Rows,
        quantizer: Quantizer,
        pool: ThreadPool,
        lightness: Floats | float = 0.5,
        spread: Floats | float = 0.0,
    ) -> None: ...
    def moments(
        self, members: Numbers, starts: Indices
    ) -> tuple[Singles, Floats, Floats, Floats, Floats]: ...

class KeyedLists:
    length: int
    def __init__(self, n: int, length: int, ceilings: Singles | float = ...) -> None: ...
    @property
    def points(self) -> Numbers: ...
    @property
    def keys(self) -> Singles: ...
    def add(self, rows: Numbers, keys: Singles, points: Numbers) -> None: ...
    def neighborhoods(
        self, order: Numbers, count: int, pool: ThreadPool
    ) -> tuple[Numbers, Indices, Indices]: ...

class Join:
    def __init__(
        self, points: ByteRows, queries: ByteRows, tags: Tags, is_proved: bool
    ) -> None: ...
    def scan(
        self, visitors: Numbers, members: Numbers, groups: Indices, is_stage: bool = False
    ) -> None: ...

class Nearest(Join):
    def __init__(
        self,
        points: ByteRows,
        queries: ByteRows,
        lists: KeyedLists,
        owners: Numbers | None = None,
        tags: Tags = None,
        is_proved: bool = False,
        is_first: bool = False,
    ) -> None: ...

class Within(Join):
    def __init__(
        self,
        points: ByteRows,
        pairs: PairwiseDistances,
        formula: Formula,
        radius: float,
        edges: Edges,
        tags: Tags,
        is_proved: bool,
    ) -> None: ...

class ListedSearch(DynamicSearch):
    key_per_cost: float
    def __init__(
        self,
        table: ByteRows,
        lists: KeyedLists,
        centres: CentreTable,
        slots: Indices,
        lightness: float,
    ) -> None: ...
    def begin(self, slack: float) -> None: ...

def record_bytes(dims: int) -> int: ...
def list_bytes(length: int) -> int: ...
def by_cell(
    cells: NDArray[np.int32], n_cells: int, pool: ThreadPool
) -> tuple[Numbers, Indices]: ...
def nearest_among(
    pairs: PairwiseDistances, queries: Numbers, candidates: Numbers, k: int, pool: ThreadPool
) -> tuple[Indices, Floats]: ...
