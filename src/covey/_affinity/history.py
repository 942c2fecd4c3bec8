"""History: what each iteration of affinity propagation would have answered."""

from functools import cache
from itertools import pairwise

import numpy as np

from covey._affinity.exemplars import assign
from covey._affinity.problem import Problem
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, run_starts
from covey._utils.saving import Saved


class History(Saved):
    """The course of affinity propagation, from ``history=True``. `plot.convergence` draws it.

    The result's own exemplars come from one more step, which moves each to the best row of its
    cluster. ``n_clusters`` and ``polish`` may then add, drop or swap some.

    Attributes
    ----------
    exemplars
        After each iteration, the rows whose own responsibility and availability sum to over 0.
    n_clusters
        How many those are.
    net_similarity
        With every other row at its nearest exemplar; NaN while there is none.

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> history = covey.affinity_propagation(X, preference=-10, history=True).history
    >>> history.exemplars[0], history.exemplars[-1], float(history.net_similarity[-1])
    (array([], dtype=int64), array([1, 4]), -24.0)
    """

    net_similarity: Floats
    n_clusters: Indices
    _rows: Indices

    def __init__(self, exemplars: list[Indices], net_similarity: Floats) -> None:
        self.net_similarity, self._rows = net_similarity, np.concatenate(exemplars)
        self.n_clusters = np.array([len(rows) for rows in exemplars], np.intp)

    @classmethod
    def of(
        cls, problem: Problem, exemplars: list[Indices], preference: float | Floats
    ) -> "History":
        @cache  # as most iterations change nothing
        def net_similarity(rows: bytes) -> float:
            return assign(problem, np.frombuffer(rows, np.intp)).net_similarity(preference)

        values = [net_similarity(rows.tobytes()) if len(rows) else np.nan for rows in exemplars]
        return cls(exemplars, np.array(values))

    def _check(self) -> None:
        counts = self.n_clusters
        is_whole = counts.shape == self.net_similarity.shape and (counts.sum(),) == self._rows.shape
        require(is_whole and counts.ndim == 1, "the history is damaged")

    @property
    def exemplars(self) -> list[Indices]:
        return [self._rows[start:stop] for start, stop in pairwise(run_starts(self.n_clusters))]

    def __repr__(self) -> str:
        return f"History({len(self.n_clusters)} iterations)"
