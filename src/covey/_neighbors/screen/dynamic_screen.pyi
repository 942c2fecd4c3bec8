from covey._neighbors.dynamic import DynamicSearch
from covey._neighbors.screen.cheapest import Cheapest
from covey._spaces.centres import CentreTable

class DynamicScreenSearch(DynamicSearch):
    def __init__(self, search: Cheapest, centres: CentreTable) -> None: ...
    def catch_up(self) -> None: ...
