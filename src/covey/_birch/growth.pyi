from typing import final

from covey._birch.features import Features
from covey._birch.nodes import Nodes
from covey._utils.arrays import Floats, Mask
from covey._utils.thread_pool import ThreadPool

class Growing(Nodes):
    def merging_thresholds(self) -> Floats: ...

@final
class Tree(Growing):
    def insert_rows(
        self, rows: Floats, weights: Floats | None, row: int, pool: ThreadPool
    ) -> int: ...
    def insert_features(self, features: Features, absorb_only: bool, pool: ThreadPool) -> Mask: ...
