"""A tree's merges as a pandas frame."""

import numpy as np

from covey._inputs.names import as_names
from covey._tree.shape import Shape
from covey._utils.arrays import Names
from covey._utils.extras import needs_extra

with needs_extra("pandas", "to_frame"):
    import pandas as pd


def merges_as_frame(shape: Shape, names: Names | None) -> pd.DataFrame:
    n, count = shape.n, len(shape.made)
    merges = [f"merge {step}" for step in range(count)]
    nodes = np.append(as_names(range(n) if names is None else names), as_names(merges))
    left, right = (pd.Series(side, merges, object) for side in nodes[shape.made.T])
    about = {"height": shape.heights[:count], "size": shape.counts[n : n + count]}
    return pd.DataFrame({"left": left, "right": right} | about, merges)
