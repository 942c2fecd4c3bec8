"""ExemplarClustering: the result of affinity propagation."""

from typing import Self

import numpy as np

from covey._affinity.exemplars import Assignment
from covey._affinity.history import History
from covey._affinity.solver import Ending
from covey._clusters.clustered import Clustered
from covey._clusters.clustering import Clustering
from covey._clusters.prediction import Predictor
from covey._clusters.refining import ByMedoids, as_result
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Names
from covey._utils.thread_pool import ThreadPool


class ExemplarClustering(Clustering):
    """Clusters that are each represented by one of their rows.

    They come from affinity propagation, or from `Clustering.refine` where there are no centres.
    Then the exemplars are medoids, the preference is 0, and ``n_iter`` counts the passes.

    Attributes
    ----------
    exemplars
        The representing rows; ``exemplars[labels]`` is each row's own. Those of affinity
        propagation ascend.
    net_similarity
        The exemplars' preferences plus every other row's similarity to its exemplar.
    preference
        The preference used, a number or one for each row.
    n_iter, converged, damping
        How the iteration ended. A result that was saved without its damping has None.
    responsibility, availability, criterion
        The messages and their sum, or None without ``keep_messages=True``.
    history
        The `History` of the iterations, or None without ``history=True``.

    Examples
    --------
    >>> result = covey.affinity_propagation([[0], [1], [2], [10], [11], [12]], preference=-10)
    >>> result.exemplars, result.net_similarity
    (array([1, 4]), -24.0)
    """

    net_similarity: float
    preference: float | Floats
    n_iter: int
    converged: bool
    damping: float | None
    responsibility: Floats | None
    availability: Floats | None
    history: History | None = None

    def __init__(
        self,
        assignment: Assignment,
        names: Names | None,
        predictor: Predictor,
        clustered: Clustered,
        *,
        preference: float | Floats,
        ending: Ending,
        messages: tuple[Floats, Floats] | None,
        history: History | None = None,
    ) -> None:
        super().__init__(assignment.labels, len(assignment.exemplars), names, predictor, clustered)
        vars(self)["exemplars"] = assignment.exemplars
        self.net_similarity = assignment.net_similarity(preference)
        self.preference = preference
        self.n_iter, self.converged, self.damping = ending
        self.responsibility = None if messages is None else messages[0]
        self.availability = None if messages is None else messages[1]
        self.history = history

    @property
    def exemplars(self) -> Indices:
        rows: Indices = vars(self)["exemplars"].view()
        rows.flags.writeable = False
        return rows

    @exemplars.setter
    def exemplars(self, rows: Indices) -> None:
        raise AttributeError(
            "exemplars are those that were found, and cannot be assigned; to predict by "
            "other rows under a metric, use "
            "Clustering.from_labels(range(len(rows)), X[rows], metric=metric)"
        )

    def _check(self) -> None:
        super()._check()
        rows = self.exemplars
        require(rows.ndim == 1 and rows.dtype == np.intp, "the exemplars are no list of rows")

    @property
    def criterion(self) -> Floats | None:
        if self.responsibility is None or self.availability is None:
            return None
        return self.responsibility + self.availability

    def _without_points(self, pool: ThreadPool) -> Self:
        slim = super()._without_points(pool)
        slim.responsibility = slim.availability = None
        return slim


@as_result.register
def _of_medoids(found: ByMedoids) -> ExemplarClustering:
    medoids, labels, distances, n_passes, is_at_rest = found.swapped
    losses = np.where(labels >= 0, distances, 0) * found.clustered.sizes(len(labels))
    return ExemplarClustering(
        Assignment(medoids, labels, losses),
        found.names,
        found.predictor,
        found.clustered,
        preference=0.0,
        ending=Ending(n_passes, is_at_rest, None),
        messages=None,
    )
