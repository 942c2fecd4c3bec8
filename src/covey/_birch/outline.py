"""A small CF-tree as indented text."""

import math
from collections.abc import Iterator

from covey._birch.nodes import Nodes
from covey._utils.arrays import Floats, run_starts

MAX_ENTRIES = 50


def outline(nodes: Nodes) -> Iterator[str]:
    """A line for each entry of each node, under that of the entry that sums it up."""
    arrays = nodes.to_arrays()
    # Level by level, so the entry in place i sums up node i + 1.
    starts = run_starts(arrays["node_sizes"])

    def line(weight: float, mean: Floats, squares: float) -> str:
        centroid = ", ".join(f"{x:.4g}" for x in mean[:6]) + ", ..." * (len(mean) > 6)
        return f"n={weight:g}, centroid=({centroid}), radius={math.sqrt(squares / weight):.4g}"

    def lines_of(node: int, depth: int) -> Iterator[str]:
        kind = {0: "entry", 1: "leaf"}.get(nodes.height - depth, "node")
        for at in range(starts[node], starts[node + 1]):
            about = line(arrays["weights"][at], arrays["means"][at], arrays["squares"][at])
            yield f"{'  ' * (depth + 1)}{kind}: {about}"
            if depth < nodes.height:
                yield from lines_of(at + 1, depth + 1)

    yield from lines_of(0, 0)
    for feature in nodes.outliers:
        yield f"  outlier: {line(feature.n, feature.centroid, feature.n * feature.radius**2)}"
