from covey._core.arrays import Floats, Indices

def cut_and_refine(
    rows: Floats, Z: Floats, count: int, passes: int
) -> tuple[Floats, Floats, Floats, Indices, Indices]: ...
