from covey._distance.pairwise import PairwiseDistances
from covey._linkage.merging import ClusterStore
from covey._linkage.methods import Method
from covey._utils.arrays import Floats
from covey._utils.thread_pool import ThreadPool

class OutOfRows(Exception): ...

class MatrixStore(ClusterStore):
    def __init__(
        self,
        method: Method,
        sizes: Floats,
        pool: ThreadPool,
        scale: float,
        pairs: PairwiseDistances,
        own_rows: Floats | None = None,
        max_rows: int | None = None,
    ) -> None: ...
