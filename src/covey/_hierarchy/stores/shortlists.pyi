from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._hierarchy.methods import Method
from covey._hierarchy.stores.members import Members
from covey._pairs.grouping import Grouping
from covey._pairs.pairs import Pairs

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
