from covey._core.arrays import Floats
from covey._core.vectors import Rows
from covey._metrics.table import Definition

def unit_rows(
    rows: Rows, weights: Floats | None, definition: Definition, keeps_flat: bool
) -> tuple[Rows, int]: ...
