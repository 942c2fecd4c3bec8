from covey._core.arrays import Floats, Indices
from covey._core.vectors import Rows

def group_moments(
    rows: Rows, labels: Indices, n_groups: int, weights: Floats, origin: Floats | None = None
) -> tuple[Floats, Floats, Floats]: ...
def outer_products(rows: Floats, starts: Indices) -> Floats: ...
