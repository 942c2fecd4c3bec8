from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._hierarchy.members import Members
from covey._hierarchy.methods import Method
from covey._proximity.grouping import Grouping
from covey._proximity.pairs import Pairs

class Shortlists(Members):
    def __init__(
        self,
        method: Method,
        sizes: Floats,
        team: Team,
        pairs: Pairs,
        grouping: Grouping,
        others: Indices,
        keys: Floats,
    ) -> None: ...
