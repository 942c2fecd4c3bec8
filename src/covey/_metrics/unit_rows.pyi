from covey._core.arrays import Floats
from covey._core.vectors import Rows

def unit_rows(rows: Rows, weights: Floats | None, centre: bool) -> tuple[Rows, int]: ...
