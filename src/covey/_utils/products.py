"""Sums of products of columns, by BLAS, in calls short enough for Ctrl-C to come between them."""

import numpy as np

from covey._utils.arrays import Floats

_PANEL_COLUMNS = 512
_PRODUCTS_PER_CALL = 1 << 31
_CELLS_PER_CALL = 1 << 24


def column_products(rows: Floats) -> Floats:
    """``rows.T @ rows``, exactly symmetric."""
    n, dims = rows.shape
    width = min(dims, _PANEL_COLUMNS)
    step = min(_PRODUCTS_PER_CALL // width**2, _CELLS_PER_CALL // width)
    panels = [slice(first, first + width) for first in range(0, dims, width)]
    result = np.zeros((dims, dims))
    for at, left in enumerate(panels):
        for right in panels[at:]:
            for start in range(0, n, step):
                block = rows[start : start + step]
                result[left, right] += np.matmul(block[:, left].T, block[:, right])
            if right != left:
                result[right, left] = result[left, right].T
    return result
