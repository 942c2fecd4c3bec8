"""The result of every cut and every flat method."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from covey._core.arguments import as_count
from covey._core.arrays import Indices, Names, Table, index_range
from covey._core.saving import Saved, saved_as
from covey._core.team import Team
from covey._inputs.names import checked_names, name_order


class Predictor(Protocol):
    """Labels new points. A dataclass that is `saved_as` a tag, so that it pickles."""

    def __call__(self, X: Table, team: Team) -> Indices: ...


@saved_as("unpredictable")
@dataclass
class Unpredictable:
    """The predictor of a result that cannot place new points."""

    reason: str

    def __call__(self, X: Table, team: Team) -> Indices:
        raise ValueError(f"cannot predict: {self.reason}")


class Clustering(Saved):
    """A division of rows into clusters.

    Attributes
    ----------
    labels : each row's cluster, from 0 to ``n_clusters - 1``, or -1 if it is unassigned.
    n_clusters : the number of clusters.
    sizes : the number of rows in each cluster.
    names : the rows' names, or None if the input had none.

    Examples
    --------
    >>> groups = covey.agglomerate([[0], [1], [10]]).cut(n_clusters=2)
    >>> groups
    TreeClustering(2 clusters of 3 rows, sizes [2, 1])
    >>> groups.labels
    array([0, 0, 1])
    """

    def __init__(
        self, labels: Indices, n_clusters: int, names: Names | None, predictor: Predictor
    ) -> None:
        self._labels = labels
        self.n_clusters = n_clusters
        self.names = names
        self._predictor = predictor

    @property
    def labels(self) -> Indices:
        return self._labels

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.labels + 1, minlength=self.n_clusters + 1)[1:]

    def members(self, label: int) -> Indices:
        """The positions of the rows in a cluster; -1 gives the unassigned rows.

        ``names[members(label)]`` are their names.

        >>> covey.agglomerate([[0], [10], [1]]).cut(n_clusters=2).members(0)
        array([0, 2])
        """
        label = as_count(label, "label", least=-1, most=self.n_clusters - 1)
        return np.flatnonzero(self.labels == label)

    def predict(
        self, X_new: Table, *, n_jobs: int | None = None, progress: bool = False
    ) -> Indices:
        """The closest cluster to each new point. A frame's columns are matched by name.

        >>> covey.agglomerate([[0], [1], [10]]).cut(n_clusters=2).predict([[9], [2]])
        array([1, 0])
        """
        with Team(n_jobs, progress) as team:
            return self._predict(X_new, team)

    def _predict(self, X: Table, team: Team) -> Indices:
        return self._predictor(X, team)

    def __repr__(self) -> str:
        sizes = self.sizes
        shown = ", ".join(map(str, sizes[:8])) + (", ..." if len(sizes) > 8 else "")
        left_out = len(self.labels) - sizes.sum()
        return (
            f"{type(self).__name__}({self.n_clusters} cluster{'s' * (self.n_clusters != 1)} of "
            f"{len(self.labels)} rows, sizes [{shown}]"
            + (f", {left_out} unassigned)" if left_out else ")")
        )


def labels_by_row(
    clustering: Clustering, n: int, names: Names | None, argument: str
) -> tuple[Indices, Indices]:
    """A result's labels for the n rows with these names, and its own place for each."""
    labels = np.asarray(clustering.labels)
    if labels.shape != (n,):
        raise ValueError(f"{argument} has {labels.size} rows, shape {labels.shape}, not {n}")
    order = name_order(names, checked_names(clustering.names, n), argument, "rows", "any")
    return (labels, index_range(n)) if order is None else (labels[order], order)
