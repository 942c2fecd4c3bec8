from typing import Any

from numpy.typing import NDArray

from covey._core.team import Team

def survey(matrix: NDArray[Any], team: Team) -> tuple[float, float, float, float, bool]: ...
