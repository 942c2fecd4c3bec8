"""The estimator for taxonomies."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from covey._inputs.labelled import Labelled, labelled
from covey._taxonomy import result
from covey._utils.arrays import Indices, Table, group_rows
from covey.estimators._inputs import WeightedEstimator, relabelled, validated, weighted_rows


class Taxonomy(ClusterMixin, WeightedEstimator):  # type: ignore[misc]
    """`covey.taxonomy` as a scikit-learn clusterer, which can be BERTopic's ``hdbscan_model``.

    ``fit`` and ``partial_fit`` take ``sample_weight``: a row of weight 0 is left out, and then
    predicted. The attributes are about the rows of the last call. It keeps none of those.

    Attributes
    ----------
    labels_
        Each row's cluster at the finest level, or -1 for an outlier.
    probabilities_
        How well each row fits its leaf: exp(-d^2 / 2 r^2), of its distance to the centre and the
        leaf's radius. It is 1 at the centre, about 0.6 for a typical row, and 0 for an outlier.
    cluster_layers_
        The labels at each level, finest first, as EVoC has them.
    cluster_tree_
        For each (layer, cluster), a list of its children. The root is (the number of layers, 0).
    taxonomy_
        The `covey.Taxonomy`, of the rows that have weight.

    Examples
    --------
    >>> model = covey.estimators.Taxonomy((2, 3)).fit([[0], [0], [2], [50]])
    >>> model.labels_, model.cluster_tree_[1, 0]
    (array([0, 0, 1, 2]), [(0, 0), (0, 1)])
    """

    __metadata_request__partial_fit: ClassVar = {"sample_weight": False}

    def __init__(
        self,
        levels: int | Sequence[int] | None = None,
        *,
        metric: Any = "euclidean",
        outliers: float = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.levels = levels
        self.metric = metric
        self.outliers = outliers
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _checked(self, given: Labelled, reset: bool) -> Table:
        dtypes = [np.float64, np.float32, np.float16]
        return validated(self, given, accept_sparse="csr", dtype=dtypes, reset=reset)

    def _named(self, X: Table) -> Labelled:
        return relabelled(X, self._columns, is_declared=True)

    def fit(self, X: Table, y: object = None, sample_weight: Table | None = None) -> Self:
        """Make a new taxonomy."""
        return self._fit(X, sample_weight, is_new=True)

    def partial_fit(self, X: Table, y: object = None, sample_weight: Table | None = None) -> Self:
        """Update the taxonomy with a batch, under the same ids. The first batch is fitted."""
        return self._fit(X, sample_weight, is_new=not hasattr(self, "taxonomy_"))

    def _fit(self, X: Table, sample_weight: Table | None, is_new: bool) -> Self:
        X = self._checked(given := labelled(X), reset=is_new)
        rows, weights = weighted_rows(sample_weight, X.shape[0], given.names)
        points = self._named(X if len(rows) == X.shape[0] else X[rows])
        shared: dict[str, Any] = {"weights": weights, "n_jobs": self.n_jobs}
        if is_new:
            options = {"metric": self.metric, "outliers": self.outliers} | shared
            found = result.taxonomy(points, self.levels, **options)
        else:
            found = self.taxonomy_.update(points, **shared)
        labels, fits = found._fits(self._named(X), self.n_jobs)
        self.taxonomy_: result.Taxonomy = found._without_points()
        self.cluster_layers_ = [layer.copy() for layer in labels.T[::-1]]
        self.labels_, self.probabilities_ = labels[:, -1].copy(), fits
        return self

    @property
    def cluster_tree_(self) -> dict[tuple[int, int], list[tuple[int, int]]]:
        check_is_fitted(self)
        counts, tree = self.taxonomy_._centres.counts.tolist(), {}
        families = [np.zeros(counts[0], np.intp), *self.taxonomy_.parents]
        for layer, parents in enumerate(reversed(families)):
            children, starts = group_rows(parents, int(parents.max()) + 1)
            for parent, own in enumerate(np.split(children, starts[1:-1])):
                tree[layer + 1, parent] = [(layer, child) for child in own.tolist()]
        return tree

    def predict(self, X: Table) -> Indices:
        """Each row's cluster at the finest level."""
        check_is_fitted(self)
        points = self._named(self._checked(labelled(X), reset=False))
        return np.array(self.taxonomy_.predict(points, n_jobs=self.n_jobs)[:, -1])
