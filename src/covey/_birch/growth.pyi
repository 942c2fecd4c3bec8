from typing import final

from covey._birch.features import Features
from covey._birch.nodes import Nodes
from covey._utils.arrays import Floats, Indices, Mask
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows

class Growing(Nodes):
    def merging_thresholds(self) -> Floats: ...

@final
class Tree(Growing):
    def insert_rows(
        self, rows: Floats, weights: Floats | None, row: int, pool: ThreadPool
    ) -> int: ...
    def insert_features(self, features: Features, absorb_only: bool, pool: ThreadPool) -> Mask: ...

def deviation_sums(
    rows: Rows, labels: Indices, centres: Floats, weights: Floats | None, pool: ThreadPool
) -> Floats: ...
def moved_centres(sums: Floats, means: Floats, radii: Floats) -> tuple[Floats, Floats]: ...
