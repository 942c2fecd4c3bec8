"""The one rule for how much of a flaw in a user's numbers is mere rounding.

Distances are often made in float32 and widened later, so its rounding is forgiven in any dtype.
That of float16 is forgiven where the values show that they were made in it.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SINGLE, _DOUBLE = 2.0**-23, 2.0**-52
# What a long sum can lose, as a share of its size.
SHARE = _SINGLE**0.625
# The root of a cancelled square leaves the root of the rounding error.
ROOT_SHARE = 4 * math.sqrt(_SINGLE)
# A few steps of float16.
HALF_SHARE = 2.0**-8
# From here on, distinct integers may be equal as float64.
EXACT_INTEGERS = 2.0**53
_SAMPLED_CELLS = 1000


def largest_finite(values: NDArray[Any]) -> float:
    return float(np.abs(values).max(initial=0, where=np.isfinite(values)))


def rounding(size: Any, magnitude: float = 1.0) -> Any:
    """The largest error in a value of this size, in a table whose largest finite is `magnitude`.

    1 - s carries the rounding of 1, however small the result. Tiny values that cannot have come
    from such a subtraction are in small units instead, and there that much would hide real flaws.
    """
    if magnitude >= 1e-3 or _SINGLE / 4 <= magnitude == float(np.float32(magnitude)):
        return SHARE * size + 8 * _SINGLE
    return SHARE * size + (8 * _DOUBLE if magnitude >= _DOUBLE / 4 else 0)


def typical_size(values: NDArray[Any], magnitude: float) -> float:
    """The greatest is not typical, as it often just keeps pairs apart."""
    sample = np.random.default_rng(0).integers(values.size, size=_SAMPLED_CELLS * bool(values.size))
    sizes = np.abs(values.take(sample))
    sizes = np.sort(sizes[(sizes > 0) & (sizes < magnitude)])
    return float(sizes[len(sizes) // 2]) if len(sizes) else 0


def rounding_in(values: NDArray[Any], magnitude: float) -> float:
    """The largest error in a typical one of these values."""
    typical = float(rounding(typical_size(values, magnitude), magnitude))
    return typical + half_rounding(values, magnitude)


def half_rounding(values: NDArray[Any], magnitude: float) -> float:
    """The further error of values that were made in float16, whatever their dtype now; else 0.

    Such values, or 1 less each, all fit in it, and some fractions among them need its last bits.
    """
    sample = values.flat[:: values.size // _SAMPLED_CELLS + 1].astype(np.float64)
    if not (_are_halves(sample) or _are_halves(1 - sample)):
        return 0.0
    return HALF_SHARE * (max(magnitude, 1) if magnitude > 0.1 else magnitude)


def _are_halves(sample: NDArray[Any]) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        halves = sample.astype(np.float16)
        is_fine = (halves.view(np.uint16) & 3 > 0) & (sample % 1 > 0)
    return bool(is_fine.any()) and np.array_equal(halves, sample, equal_nan=True)


def is_about(values: NDArray[Any], others: Any) -> bool:
    with np.errstate(over="ignore"):
        return np.allclose(values, others, SHARE, rounding(0), equal_nan=True)
