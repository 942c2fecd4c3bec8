"""How well each merge comes back on resampled columns (Suzuki and Shimodaira, 2006)."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._clusters.clustered import Observations
from covey._data.resamples import resampler
from covey._inputs.tables import as_floats
from covey._linkage.build import build_linkage
from covey._linkage.params import LinkageParams
from covey._tree.resampling import summed_trials
from covey._tree.shape import Shape
from covey._tree.walks import shared_merges
from covey._utils.arrays import Floats, Indices, Table
from covey._utils.saving import Saved
from covey._utils.thread_pool import ThreadPool
from covey._utils.warn import warn

# In tenths of the table's columns.
_SCALES = np.arange(5, 15)
# A share this near 0 or 1 says too little about its quantile, and a fit needs this many others.
_EDGE, _MIN_SHARES = 0.001, 3


class Support(Saved):
    """For each merge of a tree, as in its ``linkage_matrix``, a confidence from 0 to 1.

    A merge at height inf has NaN.

    Attributes
    ----------
    share
        How often its set of leaves recurs when the columns are drawn with replacement.
    au
        The approximately unbiased value, from such shares at ten numbers of columns.

    Examples
    --------
    >>> X = [[0, 0, 0], [1, 1, 1], [9, 8, 9]]
    >>> covey.agglomerate(X).support(100).share
    array([1., 1.])
    """

    def __init__(self, share: Floats, au: Floats) -> None:
        self.share, self.au = share, au

    def __repr__(self) -> str:
        return (
            f"Support({len(self.share)} merges, {np.sum(self.au >= 0.95)} with au of 0.95 or more)"
        )


def by_merge(support: Support | Table, shape: Shape) -> Floats:
    """A user's ``support=``: the shares of a `Support`, or any number for each merge."""
    values = as_floats(support.share if isinstance(support, Support) else support, "support")
    if values.shape != shape.heights.shape:
        raise ValueError(
            f"support must have a value for each of {shape.n - 1} merges, not shape {values.shape}"
        )
    return values


def unbiased(shares: Floats, ratios: Floats, trials: NDArray[Any]) -> Floats:
    """From a row of shares at each ratio of columns, and the number of trials behind it.

    It fits -quantile(share) = v sqrt(r) + c / sqrt(r), with weights that are the inverse of each
    quantile's variance, and returns the normal tail beyond v - c (Shimodaira, 2002).
    """
    from statistics import NormalDist  # which is slow to import

    quantile, below = (np.vectorize(f, [float]) for f in (NormalDist().inv_cdf, NormalDist().cdf))
    is_inside = (shares > _EDGE) & (shares < 1 - _EDGE)
    au, fitted = np.round(shares.mean(axis=0)), is_inside.sum(axis=0) >= _MIN_SHARES
    p = np.where(is_inside, shares, 0.5)[:, fitted]
    z, roots = -quantile(p), np.sqrt(ratios)
    weights = is_inside[:, fitted] * trials[:, None] * np.exp(-z * z) / (p * (1 - p))
    design = np.column_stack([roots, 1 / roots])
    normal = np.einsum("rm,ri,rj->mij", weights, design, design)
    # With few columns all the ratios that count can be equal, and then the least fit is taken.
    v, c = np.einsum("mij,rm,rj->im", np.linalg.pinv(normal, 1e-12), weights * z, design)
    au[fitted] = below(c - v)
    return np.asarray(au)


def support(
    shape: Shape, observations: Observations, params: LinkageParams, n_resamples: int, seed: int
) -> Support:
    points, measure, n = observations.points, observations.measure, shape.n
    n_columns = len(measure.drawn_columns())
    if n_columns < 2:
        raise ValueError(
            "support resamples the columns, and X has only one; use a cut's stability()"
        )
    sizes: Indices = (_SCALES * n_columns + 5) // 10
    flaws: list[ValueError] = []
    start = resampler(measure, points, params.budget, params.pool)

    def trial(rng: np.random.Generator, pool: ThreadPool) -> NDArray[Any]:
        """For each size, the merges that recur, and last whether there was a tree.

        A size has the draws of the last. That leaves each share as it would be, and saves work.
        """
        found, part = np.zeros((len(sizes), n), np.int32), replace(params, pool=pool)
        sample, draws = start(), rng.integers(n_columns, size=sizes[-1])
        for row, more in zip(found, np.split(draws, sizes[:-1]), strict=True):
            sample.add(more, pool)
            try:
                Z = build_linkage(part, sample.dataset(pool))
            except ValueError as error:  # some rows have no distance in these columns
                if callable(measure.metric.name):
                    raise
                flaws[:] = [error]
                continue
            row[:-1], row[-1] = shared_merges(shape, shape.starts, Shape.of(Z, "Z").made), 1
        return found

    totals = summed_trials(trial, n_resamples, seed, params, n * (n + int(sizes[-1])))
    counts, trials = totals[:, :-1], totals[:, -1]
    plain = int(np.flatnonzero(_SCALES == 10)[0])
    if not trials[plain]:
        raise ValueError(f"no resample of the columns has a tree: in one, {flaws[0]}")
    if flaws:
        lost = len(sizes) * n_resamples - trials.sum()
        warn(f"{lost} of {lost + trials.sum()} resamples were left out: in one, {flaws[0]}")
    shares, is_run = counts / np.maximum(trials, 1)[:, None], trials > 0
    au = unbiased(shares[is_run], sizes[is_run] / n_columns, trials[is_run])
    is_made = np.arange(n - 1) < len(shape.made)
    return Support(np.where(is_made, shares[plain], np.nan), np.where(is_made, au, np.nan))
