from typing import final

import numpy as np
from numpy.typing import NDArray

from covey._birch.features import Features
from covey._birch.nodes import Nodes
from covey._core.arrays import Floats
from covey._core.team import Team

@final
class Tree(Nodes):
    def insert_rows(self, rows: Floats, weights: Floats | None, row: int, team: Team) -> int: ...
    def insert_features(
        self, features: Features, absorb_only: bool, team: Team
    ) -> NDArray[np.bool_]: ...
    def merging_thresholds(self) -> Floats: ...
