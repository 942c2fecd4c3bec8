from covey._core.arrays import Floats
from covey._core.team import Team

class Clusters:
    n: int
    def __init__(self, update: int, sizes: Floats, team: Team) -> None: ...
