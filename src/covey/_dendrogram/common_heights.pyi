from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._dendrogram.shape import Shape

def summed_products(
    first: Shape,
    first_heights: Floats,
    second: Shape,
    second_heights: Floats,
    order: Indices,
    team: Team,
) -> float: ...
