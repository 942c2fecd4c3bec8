from covey._core.arrays import Floats
from covey._hierarchy.methods import Update

MOST_POINTS: int

def small_linkage(points: Floats, update: Update, reducible: bool) -> Floats: ...
