"""`scipy.spatial.distance`, with covey's `pdist` and `cdist`. All other names are SciPy's own."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.spatial import distance as _theirs
from scipy.spatial.distance import *  # noqa: F403

from covey._distance.pairwise import fill
from covey._utils.arguments import require
from covey._utils.arrays import Table
from covey._utils.thread_pool import ThreadPool
from covey.scipy._calls import UNMATCHED, Measured

__all__ = list(_theirs.__all__)


def __getattr__(name: str) -> Any:
    return getattr(_theirs, name)


def _distances(tables: Measured, shape: tuple[int, ...], out: Any) -> Any:
    if out is None:
        out = np.empty(shape)
    else:
        suits = isinstance(out, np.ndarray) and out.shape == shape and out.dtype == np.float64
        require(suits and out.flags.carray and out.flags.writeable, "out does not suit")
        read = (table.values for table in (tables.points, tables.queries) if table is not None)
        require(not any(np.may_share_memory(out, values) for values in read), "out is in use")
    with ThreadPool() as pool:
        return fill(tables.pairs(pool), out, pool)


def pdist(X: Table, metric: Any = "euclidean", *, out: Any = None, **kwargs: Any) -> Any:
    """`scipy.spatial.distance.pdist`: the distance of each pair of rows, condensed.

    >>> covey.scipy.distance.pdist([[0, 0], [3, 4], [6, 8]])
    array([ 5., 10.,  5.])
    """
    with suppress(*UNMATCHED):
        tables = Measured.of(X, None, metric, kwargs)
        return _distances(tables, (math.comb(len(tables.points), 2),), out)
    return _theirs.pdist(X, metric, out=out, **kwargs)


def cdist(
    XA: Table, XB: Table, metric: Any = "euclidean", *, out: Any = None, **kwargs: Any
) -> Any:
    """`scipy.spatial.distance.cdist`: the distance from each row of XA to each row of XB.

    >>> covey.scipy.distance.cdist([[0, 0]], [[3, 4], [1, 1]], "cityblock")
    array([[7., 2.]])
    """
    with suppress(*UNMATCHED):
        tables = Measured.of(XB, np.asanyarray(XA), metric, kwargs)
        return _distances(tables, (len(XA), len(XB)), out)
    return _theirs.cdist(XA, XB, metric, out=out, **kwargs)
