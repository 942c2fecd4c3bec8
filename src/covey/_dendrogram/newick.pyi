from covey._core.arrays import Floats, Indices, Names

def newick(
    children: Indices, node_heights: Floats, names: Names | None, notes: list[str] | None
) -> str: ...
