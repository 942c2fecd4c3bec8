import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Floats
from covey._core.team import Team

def split_segments(
    levels: Floats, is_start: NDArray[np.bool_], min_size: int, deep: bool, team: Team
) -> None: ...
