from covey._core.compact import BitRows
from covey._core.team import Team
from covey._metrics.formula import Formula
from covey._neighbors.wishes import IndexSearch

class BitSearch(IndexSearch):
    def __init__(
        self, formula: Formula, points: BitRows, queries: BitRows | None, team: Team
    ) -> None: ...
