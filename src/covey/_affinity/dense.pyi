from covey._affinity.messages import Messages
from covey._core.arrays import Floats
from covey._core.team import Team
from covey._pairs.pairs import Pairs

class DenseMessages(Messages):
    def __init__(self, pairs: Pairs, weights: Floats, team: Team) -> None: ...
    def matrices(self) -> tuple[Floats, Floats]: ...
