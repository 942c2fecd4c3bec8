"""`scipy.spatial.distance`, with covey's `pdist` and `cdist`. All other names are SciPy's own."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy.spatial import distance as _theirs
from scipy.spatial.distance import *  # noqa: F403

from covey._utils.arrays import Table
from covey.scipy._calls import UNMATCHED, Measured, require_many_pairs, rounds_alike, scipys_metric

__all__ = list(_theirs.__all__)


def __getattr__(name: str) -> Any:
    return getattr(_theirs, name)


def pdist(X: Table, metric: Any = "euclidean", *, out: Any = None, **kwargs: Any) -> Any:
    """`scipy.spatial.distance.pdist`: the distance of each pair of rows, condensed.

    >>> covey.scipy.distance.pdist([[0, 0], [3, 4], [6, 8]])
    array([ 5., 10.,  5.])
    """
    with suppress(*UNMATCHED):
        return Measured.of(X, None, scipys_metric(metric, kwargs)).distances(out)
    return _theirs.pdist(X, metric, out=out, **kwargs)


def cdist(
    XA: Table, XB: Table, metric: Any = "euclidean", *, out: Any = None, **kwargs: Any
) -> Any:
    """`scipy.spatial.distance.cdist`: the distance from each row of XA to each row of XB.

    >>> covey.scipy.distance.cdist([[0, 0]], [[3, 4], [1, 1]], "cityblock")
    array([[7., 2.]])
    """
    with suppress(*UNMATCHED):
        if rounds_alike(ours := scipys_metric(metric, kwargs)):  # so the size changes no bit
            require_many_pairs(XA, XB)
        return Measured.of(XB, np.asanyarray(XA), ours).distances(out)
    return _theirs.cdist(XA, XB, metric, out=out, **kwargs)
