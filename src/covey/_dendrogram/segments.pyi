from covey._core.arrays import Floats, Mask
from covey._core.team import Team

def split_segments(
    levels: Floats, is_start: Mask, min_size: int, deep: bool, team: Team
) -> None: ...
