from typing import Any

from numpy.typing import NDArray

from covey._utils.thread_pool import Team

def survey(matrix: NDArray[Any], team: Team) -> tuple[float, float, float, float, bool]: ...
