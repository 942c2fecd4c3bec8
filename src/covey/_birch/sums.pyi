from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._core.vectors import Rows

def deviation_sums(
    rows: Rows, labels: Indices, centres: Floats, weights: Floats | None, team: Team
) -> Floats: ...
def moved_centres(sums: Floats, means: Floats, radii: Floats) -> tuple[Floats, Floats]: ...
