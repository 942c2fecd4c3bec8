"""Quantizer: the origin, the unit and any principal axes from which rows are rounded.

It is chosen on a sample, and decides only the speed: the bounds hold under any.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey._neighbors.quantized.rows import padded, tile_rates
from covey._utils.arrays import Floats
from covey._utils.vectors import Rows, sample_of

Singles: TypeAlias = NDArray[np.float32]

_ROWS_FOR_ORIGIN, _ROWS_FOR_AXES, _TRIAL_QUERIES = 255, 2048, 128
# Beyond these, the axes come from a subspace of half as many; beyond those, there are none.
_MAX_DECOMPOSED, _MAX_PROJECTED = 1024, 4096
# The products of a whole scan, over dims^3, from which the axes repay their making.
_WORTH_AXES = 600
_TRIED_WIDTHS = 32  # their step
# In nanoseconds: the fine bound, once and for each feature.
_FINE_BOUND, _FINE_FEATURE = 60, 0.15
# About the share of a squared distance that the coarse bound keeps.
_KEPT = 0.95
# The ratio of the quartiles of uneven lengths.
_UNEVEN = 2


@dataclass(frozen=True)
class Quantizer:
    origin: Floats
    # A power of two that brings the points near 1.
    unit: float
    is_folded: bool
    tile: str
    # The feature, or the axis, that is kept out of the bytes.
    lead: int = 0
    # Rows of whole numbers, no longer than 46,000, and a bound on their matrix's norm.
    axes: NDArray[np.int16] | None = None
    stretch: float = 1.0
    # The points' lengths differ widely, and the nearest to a long one are short.
    is_uneven: bool = False

    def along(self, directions: NDArray[Any]) -> "Quantizer":
        """With these rows of length 1 as axes, which need be only roughly orthogonal."""
        axes = np.zeros((padded(len(directions)), padded(len(self.origin))), np.int16)
        axes[: len(directions), : len(self.origin)] = np.rint(32000 * directions)
        # The products are whole, and exact. No eigenvalue exceeds a row's sum (Gershgorin, 1931).
        whole = axes.astype(np.float64)
        stretch = math.sqrt(np.abs(whole @ whole.T).sum(axis=1).max()) * (1 + 1e-15)
        return replace(self, lead=0, axes=axes, stretch=stretch) if 0 < stretch <= 46000 else self


def fastest_tile() -> str:
    return list(tile_rates())[-1]


def plain_quantizer(points: Rows, is_folded: bool = False) -> Quantizer:
    """Around the median, which outliers do not move."""
    sample = sample_of(points, _ROWS_FOR_ORIGIN)
    median = np.sort(sample, axis=0)[len(sample) // 2].copy()
    origin = np.zeros_like(median) if is_folded else median
    gaps = np.abs(sample / 2 - origin / 2)
    sizes, lead = np.sort(gaps.max(axis=1)), int(np.bincount(gaps.argmax(axis=1)).argmax())
    sizes = sizes[sizes > 0]
    exponent = math.frexp(sizes[len(sizes) // 2])[1] if len(sizes) else 0
    unit = 2.0 ** -min(max(exponent, -460), 460)
    is_uneven = len(sizes) > 0 and sizes[3 * len(sizes) // 4] > _UNEVEN * sizes[len(sizes) // 4]
    is_uneven = is_uneven and _are_solitary(sample - origin)
    return Quantizer(origin, unit, is_folded, fastest_tile(), lead, is_uneven=is_uneven)


@np.errstate(all="ignore")
def _are_solitary(rows: Floats) -> bool:
    """Whether most have no other that is much nearer than the origin."""
    squares = _squares(rows, rows)
    np.fill_diagonal(squares, np.inf)
    return bool(np.mean(2 * squares.min(axis=1) > (rows * rows).sum(axis=1)) > 3 / 4)


def quantizer_for(
    points: Rows,
    n_queries: float,
    is_folded: bool = False,
    k: int = 1,
    ceiling: float | None = None,
) -> Quantizer:
    """For a search of the k nearest, or of all whose square is under a ceiling."""
    quantizer, (n, dims) = plain_quantizer(points, is_folded), points.shape
    is_long = n * n_queries > _WORTH_AXES * max(dims, 256) ** 2 and min(n, n_queries) > 8 * dims
    if not (is_long and 2 * _TRIED_WIDTHS <= dims <= _MAX_PROJECTED):
        return quantizer
    with np.errstate(over="ignore"):
        sample = (
            sample_of(points, _ROWS_FOR_AXES + _TRIAL_QUERIES) - quantizer.origin
        ) * quantizer.unit
    rng = np.random.default_rng(0)
    rows = rng.permutation(sample.clip(-1e9, 1e9).astype(np.float32))
    queries, others = rows[:_TRIAL_QUERIES], rows[_TRIAL_QUERIES:]
    axes = _principal_axes(others)
    if ceiling is None:  # a list takes in about 3 k + 20 points, as if it held the least of so many
        others = others[: math.ceil(n / (3 * k + 20))]
        search_radius = _squares(queries, others).min(axis=1, keepdims=True)
    else:
        search_radius = np.array(min(ceiling * quantizer.unit * quantizer.unit, 1e30), np.float32)
    width = _quickest_width(queries @ axes.T, others @ axes.T, search_radius, dims, quantizer.tile)
    # Bytes suit features of equal size, so all axes but the lead are mixed at random.
    mixing = np.linalg.qr(rng.normal(size=(width - 1, width - 1)))[0]
    return quantizer.along(np.vstack([axes[:1], mixing @ axes[1:width]]))


def _principal_axes(rows: Singles) -> Singles:
    """As rows, the leading one first. Every point has an equal say, however long it is."""
    units = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-15)
    basis: NDArray[Any] = np.eye(rows.shape[1], dtype=np.float32)
    if rows.shape[1] > _MAX_DECOMPOSED:
        basis = np.linalg.qr(units.T @ (units @ units[: _MAX_DECOMPOSED // 2].T))[0]
        units = units @ basis
    return np.asarray((basis @ np.linalg.eigh(units.T @ units)[1]).T[::-1])


def _squares(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    return np.asarray((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T)


def _quickest_width(
    queries: Singles, others: Singles, search_radius: Singles, dims: int, tile: str
) -> int:
    """Fewer axes shorten the tile's products, and let more pairs pass."""
    times, squares = {}, np.zeros((len(queries), len(others)), np.float32)
    for start in range(0, queries.shape[1], _TRIED_WIDTHS):
        width = min(start + _TRIED_WIDTHS, queries.shape[1])
        squares += _squares(queries[:, start:width], others[:, start:width])
        own, theirs = (np.linalg.norm(rows[:, width:], axis=1) for rows in (queries, others))
        passing = np.mean(_KEPT * (squares + (own[:, None] - theirs) ** 2) < search_radius)
        times[width] = width / tile_rates()[tile] + passing * (_FINE_BOUND + _FINE_FEATURE * dims)
    return min(times, key=times.__getitem__)
