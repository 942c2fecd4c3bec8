from typing import final

from covey._birch.features import Features
from covey._birch.growth import Growing
from covey._core.arrays import Floats, Mask
from covey._core.team import Team

@final
class Tree(Growing):
    def insert_rows(self, rows: Floats, weights: Floats | None, row: int, team: Team) -> int: ...
    def insert_features(self, features: Features, absorb_only: bool, team: Team) -> Mask: ...
