"""Shape: a tree's arrays. Nodes are the n leaves and then the merges, as in SciPy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey._inputs.rounding import largest_finite, rounding
from covey._inputs.tables import as_floats
from covey._tree.walks import is_same_tree, leaf_counts, read_tree, subtree_max, sum_from_root
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Table, index_full, index_range, index_zeros
from covey._utils.saving import saved_as


@saved_as("shape")
@dataclass(eq=False)
class Shape:
    children: Indices
    heights: Floats

    def _check(self) -> None:
        require(self.heights.ndim == 1 and self.children.ndim == 2, "the tree is damaged")
        Shape.of(np.column_stack([self.children, self.heights, self.heights]), "the tree")

    @property
    def n(self) -> int:
        return len(self.heights) + 1

    @classmethod
    def of(cls, table: Table, name: str, last: "Shape | None" = None) -> "Shape":
        """The checked shape of a linkage matrix: `last`, with all it has cached, if that is it."""
        Z = as_floats(table, name)
        if Z.ndim != 2 or Z.shape[1] != 4:
            raise ValueError(f"{name} must be a linkage matrix of shape (n - 1, 4), not {Z.shape}")
        if last is not None and is_same_tree(Z, last.children, last.heights):
            return last
        children, heights, flaw = read_tree(Z)
        if flaw is not None:
            row, rule = flaw
            raise ValueError(f"row {row} of {name}, {Z[row].tolist()}, {rule}")
        return cls(children, heights)

    @cached_property
    def peaks(self) -> Floats:
        """By merge, the greatest height in its subtree: its own, except under an inversion."""
        return subtree_max(self.children, self.heights)

    @cached_property
    def counts(self) -> Indices:
        """By node, the leaves below it."""
        return leaf_counts(self.children)

    @cached_property
    def starts(self) -> Indices:
        """By node, the place of its first leaf."""
        steps = index_zeros(self.n - 1, 2)
        steps[:, 1] = self.counts.take(self.children[:, 0])
        return sum_from_root(self.children, steps)

    @cached_property
    def leaves(self) -> Indices:
        order = index_zeros(self.n)
        order[self.starts[: self.n]] = index_range(self.n)
        return order

    @property
    def depths(self) -> Indices:
        """By leaf, the merges above it."""
        return sum_from_root(self.children, index_full(self.n - 1, 2, fill=1))[: self.n]

    @cached_property
    def fewest_clusters(self) -> int:
        """No cut keeps a merge at height inf, or any after it."""
        never = np.isinf(self.heights)
        return self.n - int(never.argmax()) if never.any() else 1

    @property
    def made(self) -> Indices:
        """The children of the merges that a cut can keep."""
        return self.children[: self.n - self.fewest_clusters]

    @property
    def stand_in_height(self) -> float:
        """Where merges at height inf are drawn."""
        return 1.1 * float(self.heights.max(initial=0, where=self.heights < np.inf)) or 1.0

    def node_heights(self, infinite: float) -> Floats:
        finite = np.where(self.heights < np.inf, self.heights, infinite)
        return np.concatenate([np.zeros(self.n), finite])


def as_linkage_matrix(table: Table) -> tuple[Floats, Shape]:
    """A copy of a valid linkage matrix, and its shape. Heights that rounding left below 0 are 0."""
    Z = as_floats(table, "Z").copy()
    if Z.shape[1:] == (4,) and (heights := Z[:, 2]).min(initial=0) < 0:
        heights[(-rounding(0, largest_finite(heights)) <= heights) & (heights < 0)] = 0
    shape = Shape.of(Z, "Z")
    wrong = Z[:, 3] != shape.counts[shape.n :]
    if wrong.any():
        raise ValueError(f"row {wrong.argmax()} of Z has the wrong count of leaves")
    return Z, shape
