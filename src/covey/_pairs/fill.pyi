from typing import Any, TypeVar

from numpy.typing import NDArray

from covey._core.team import Team
from covey._pairs.pairs import Pairs

_Array = TypeVar("_Array", bound=NDArray[Any])

def fill(pairs: Pairs, out: _Array, team: Team, symmetric: bool = False) -> _Array: ...
def mirror(square: NDArray[Any], team: Team) -> None: ...
