"""Removing an offset, so that sums of coordinates round less."""

import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Floats


def exact_origin(values: Floats) -> Floats:
    """A value to subtract from each column that removes its offset with no rounding at all.

    x - y is exact when x and y are within a factor of 2; any other column has no offset to lose.
    """
    # Most tables are ruled out by their first rows.
    if not _is_offset(values[:16]).any():
        return np.zeros(values.shape[1])
    return np.where(_is_offset(values), np.fmin.reduce(values), 0.0)


def _is_offset(values: Floats) -> NDArray[np.bool_]:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return np.asarray(((low > 0) & (high / 2 <= low)) | ((high < 0) & (low / 2 >= high)))
