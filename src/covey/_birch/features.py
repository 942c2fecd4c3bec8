"""Clustering features, held as a weight, a mean and squared deviations (Lang and Schubert, 2022).

The textbook's linear and square sums are derived from these. The other way round would subtract
large, nearly equal numbers for data that lies far from the origin.
"""

import math
from collections.abc import Sequence
from typing import Any, overload

import numpy as np

from covey._birch.settings import DISTANCES
from covey._inputs.lookalikes import as_measurements
from covey._inputs.tables import as_floats
from covey._inputs.weights import as_weights
from covey._utils.arguments import as_choice, as_real, require
from covey._utils.arrays import Floats, Table, index_range, ones_for_none
from covey._utils.saving import Saved
from covey._utils.vectors import first_copies

_ROUNDING = 1e-12


def _as_kept(by_column: Floats, model: Floats) -> Floats:
    """Summed, if the model is one number."""
    return by_column if model.ndim else np.asarray(by_column.sum())


class ClusteringFeature(Saved):
    """The summary of a set of points. Features add with ``+``.

    Attributes
    ----------
    n
        The points' weight, which is their number unless they were weighted.
    centroid, linear_sum, square_sum
        By column; but if `from_sums` had one number as ``squares``, the last is one number too.
    radius
        The root mean square distance to the centroid.
    diameter
        The root mean square distance between distinct members.

    Examples
    --------
    >>> feature = covey.ClusteringFeature.from_points([[3, 4], [2, 6], [4, 5], [4, 7], [3, 8]])
    >>> feature.n, feature.linear_sum, feature.square_sum
    (5.0, array([16., 30.]), array([ 54., 190.]))
    """

    def __init__(self, n: float, centroid: Floats, deviations: Floats) -> None:
        self.n = float(n)
        self.centroid = centroid
        self._deviations = deviations

    @classmethod
    def from_points(cls, X: Table, weights: Table | None = None) -> "ClusteringFeature":
        """The feature of these rows. Weights are counts, so at least 1.

        >>> covey.ClusteringFeature.from_points([[0], [2]])
        ClusteringFeature(n=2, centroid=[1.], radius=1)
        """
        points = as_measurements(X)
        rows, checked = points.floats, as_weights(weights, len(points), points.names, least=1)
        counts = ones_for_none(checked, len(rows))[:, None]
        mean = rows[0] + (counts * (rows - rows[0])).sum(axis=0) / counts.sum()
        return cls(counts.sum(), mean, (counts * (rows - mean) ** 2).sum(axis=0))

    @classmethod
    def from_sums(cls, n: float, linear: Table, squares: Table | float) -> "ClusteringFeature":
        """The feature with the paper's triple (N, LS, SS). SS is by column, or the sum of those.

        >>> covey.ClusteringFeature.from_sums(5, [16, 30], [54, 190])
        ClusteringFeature(n=5, centroid=[3.2 6. ], radius=1.6)
        """
        n = as_real(n, "n", least=1)
        sums, total = np.atleast_1d(as_floats(linear, "linear")), as_floats(squares, "squares")
        total = total.reshape(np.shape(squares))
        is_row = sums.ndim == 1 and len(sums) > 0 and total.shape in ((), sums.shape)
        require(is_row, "linear must have a sum for each column, and squares as many, or just one")
        require(np.isfinite(np.append(sums, total)).all(), "linear and squares must be finite")
        least = _as_kept(sums * (sums / n), total)
        require(
            np.all(total >= least * (1 - _ROUNDING)),
            f"no points have these sums: squares must be at least linear**2 / n, {least}",
        )
        return cls(n, sums / n, np.asarray(np.maximum(total - least, 0)))

    @property
    def linear_sum(self) -> Floats:
        return self.n * self.centroid

    @property
    def square_sum(self) -> Floats:
        return self._deviations + _as_kept(self.linear_sum * self.centroid, self._deviations)

    @property
    def radius(self) -> float:
        return math.sqrt(self._deviations.sum() / self.n)

    @property
    def diameter(self) -> float:
        return math.sqrt(2 * self._deviations.sum() / (self.n - 1)) if self.n > 1 else 0.0

    def _gap_to(self, other: "ClusteringFeature") -> Floats:
        if not isinstance(other, ClusteringFeature):
            raise TypeError(f"other must be a ClusteringFeature, not {type(other).__name__}")
        if len(other.centroid) != len(self.centroid):
            raise ValueError(
                f"the features have {len(self.centroid)} and {len(other.centroid)} columns"
            )
        return other.centroid - self.centroid

    def __add__(self, other: "ClusteringFeature") -> "ClusteringFeature":
        gap, n = self._gap_to(other), self.n + other.n
        parts = self._deviations, other._deviations, gap**2 * (self.n * other.n / n)
        first, second, between = (_as_kept(part, min(parts, key=np.ndim)) for part in parts)
        deviations = first + second + between
        return ClusteringFeature(n, self.centroid + gap * (other.n / n), deviations)

    def __radd__(self, other: int) -> "ClusteringFeature":
        """So that ``sum`` works."""
        return self if other == 0 else NotImplemented

    def distance(self, other: "ClusteringFeature", kind: str = "D0") -> float:
        """One of the five distances of Zhang, Ramakrishnan and Livny (1996).

        D0 and D1 are the Euclidean and the Manhattan distance of the centroids, D2 is the root mean
        square distance between the two sets' points, D3 the diameter of their union, and D4 the
        root of the rise in the sum of squares.

        >>> a, b = map(covey.ClusteringFeature.from_points, ([[0, 0]], [[3, 4]]))
        >>> a.distance(b), a.distance(b, "D1")
        (5.0, 7.0)
        """
        gap = self._gap_to(other)
        apart = math.hypot(*gap)
        return {
            "D0": apart,
            "D1": float(np.abs(gap).sum()),
            "D2": math.hypot(apart, self.radius, other.radius),
            "D3": (self + other).diameter,
            "D4": apart * math.sqrt(self.n * other.n / (self.n + other.n)),
        }[as_choice(kind, "kind", DISTANCES)]

    def __repr__(self) -> str:
        centroid = np.array2string(self.centroid, precision=4, threshold=8)
        return f"ClusteringFeature(n={self.n:g}, centroid={centroid}, radius={self.radius:.4g})"


class Features(Saved, Sequence[ClusteringFeature]):
    """Features in sequence, which are also offered as ``weights``, ``centroids`` and ``radii``.

    >>> covey.CFTree(threshold=1).insert([[0], [1], [10]]).features.weights
    array([2., 1.])
    """

    def __init__(self, weights: Floats, centroids: Floats, deviations: Floats) -> None:
        self.weights = weights
        self.centroids = centroids
        self.deviations = deviations

    @classmethod
    def none(cls, dims: int) -> "Features":
        return cls(np.empty(0), np.empty((0, dims)), np.empty((0, dims)))

    @classmethod
    def of_rows(cls, rows: Floats, weights: Floats | None) -> "Features":
        return cls(ones_for_none(weights, len(rows)), rows, np.zeros(rows.shape))

    @classmethod
    def joined(cls, *parts: "Features") -> "Features":
        return cls(
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.centroids for part in parts]),
            np.concatenate([part.deviations for part in parts]),
        )

    @property
    def radii(self) -> Floats:
        return np.asarray(np.sqrt(self.deviations.sum(axis=1) / self.weights))

    def take(self, which: Any) -> "Features":
        return Features(*(a[which].copy() for a in (self.weights, self.centroids, self.deviations)))

    def with_copies_merged(self) -> "Features":
        """Those with equal centroids as one, which is no wider than the widest of them."""
        first = first_copies(self.centroids)
        is_first = first == index_range(len(self))
        if is_first.all():
            return self
        merged, places = self.take(is_first), (np.cumsum(is_first) - 1)[first[~is_first]]
        np.add.at(merged.weights, places, self.weights[~is_first])
        np.add.at(merged.deviations, places, self.deviations[~is_first])
        return merged

    def __len__(self) -> int:
        return len(self.weights)

    @overload
    def __getitem__(self, at: int) -> ClusteringFeature: ...
    @overload
    def __getitem__(self, at: slice) -> "Features": ...
    def __getitem__(self, at: int | slice) -> "ClusteringFeature | Features":
        if isinstance(at, slice):
            return self.take(at)
        return ClusteringFeature(self.weights[at], self.centroids[at], self.deviations[at])

    def __repr__(self) -> str:
        return f"Features({len(self)} entries of weight {self.weights.sum():g})"
