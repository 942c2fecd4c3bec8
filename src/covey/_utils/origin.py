"""Removing an offset, so that sums of coordinates round less."""

import numpy as np

from covey._utils.arrays import Floats, Mask
from covey._utils.vectors import Rows, Vectors, float_blocks


def exact_origin(rows: Rows) -> Floats:
    """A value to subtract from each column that removes its offset with no rounding at all.

    x - y is exact when x and y are within a factor of 2; any other column has no offset to lose.
    """
    # Most tables are ruled out by their first rows.
    first = rows.array(0, min(16, len(rows))) if isinstance(rows, Vectors) else rows[:16]
    if not _is_offset(first.astype(np.float64, copy=False)).any():
        return np.zeros(rows.shape[1])
    ends = np.fmin.reduce, np.fmax.reduce
    extremes = np.array([end(block) for block in float_blocks(rows) for end in ends])
    return np.where(_is_offset(extremes), np.fmin.reduce(extremes), 0.0)


def _is_offset(values: Floats) -> Mask:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return np.asarray(((low > 0) & (high / 2 <= low)) | ((high < 0) & (low / 2 >= high)))
