from covey._core.team import Team
from covey._neighbors.dynamic import DynamicSearch
from covey._spaces.centres import CentreTable

class DynamicKdSearch(DynamicSearch):
    def __init__(self, centres: CentreTable, team: Team) -> None: ...
