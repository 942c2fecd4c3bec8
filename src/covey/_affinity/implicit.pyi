from covey._affinity.messages import Messages
from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._pairs.pairs import Pairs

class ImplicitMessages(Messages):
    stored: int
    def __init__(
        self, pairs: Pairs | None, weights: Floats, damping: float, team: Team, most_stored: float
    ) -> None: ...
    def store(self, starts: Indices, columns: Indices, distances: Floats) -> None: ...
    def matrices(self) -> tuple[Floats, Floats]: ...
