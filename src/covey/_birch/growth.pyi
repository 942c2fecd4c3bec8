from covey._birch.nodes import Nodes
from covey._core.arrays import Floats

class Growing(Nodes):
    def merging_thresholds(self) -> Floats: ...
