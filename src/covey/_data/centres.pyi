from collections.abc import Sized

from covey._distance.metrics.sparse_coordinates import SparseCoordinates
from covey._distance.pairwise import PairwiseDistances
from covey._utils.arrays import Floats, Indices, Mask
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows, Vectors

class CentreTable(PairwiseDistances):
    lightness: Floats
    spread: Floats
    has_lightness: bool
    has_spread: bool
    order: Indices | None
    def __init__(
        self,
        n: int,
        queries: Sized | None,
        lightness: Floats | None,
        spread: Floats | float | None,
        cost: float,
    ) -> None: ...
    @property
    def live(self) -> Indices: ...

class Means(Vectors):
    def __init__(self, rows: Rows, origin: Floats) -> None: ...
    def replay_under(self, count: int) -> None: ...
    def store(self, slots: Indices) -> None: ...
    def unions_of(self, slots: Indices) -> tuple[Mask, Floats]: ...
    def put(self, slots: Indices, unions: Floats) -> None: ...

class DenseCentres(CentreTable):
    means: Means
    origin: Floats
    def __init__(
        self,
        rows: Rows,
        queries: Rows | None,
        origin: Floats,
        lightness: Floats | None,
        spread: Floats | None,
    ) -> None: ...

class SparseCentres(CentreTable):
    def __init__(
        self, coordinates: SparseCoordinates, lightness: Floats | None, has_spread: bool
    ) -> None: ...

def add_to_sums(
    firsts: Floats,
    sums: Floats,
    rows: Rows,
    labels: Indices,
    weights: Floats | None,
    pool: ThreadPool,
) -> None: ...
def moments_from_sums(firsts: Floats, sums: Floats) -> tuple[Floats, Floats, Floats]: ...
