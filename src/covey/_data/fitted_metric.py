"""FittedMetric: a metric fitted to a table's columns, which makes a dataset of any such table."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

from covey._data.dataset import Dataset
from covey._distance.metrics.metric import Metric
from covey._distance.metrics.table import METRICS
from covey._distance.pairwise import PairwiseDistances
from covey._inputs.compact import as_numeric_points
from covey._inputs.labelled import labelled
from covey._inputs.layout import Layout
from covey._inputs.names import Renamed
from covey._inputs.points import PointSet
from covey._utils.arrays import Floats, Indices, Table, index_range, index_zeros
from covey._utils.compact import SparseRows
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool


@dataclass
class FittedMetric(ABC):
    """Its fields are plain, so that a result can keep it for `predict` and still pickle."""

    metric: Metric
    layout: Layout

    # Its points are coordinates, so that they have a Euclidean distance too.
    reads_numbers: ClassVar[bool] = True
    # They have no columns at all.
    reads_objects: ClassVar[bool] = False

    @classmethod
    def read(cls, X: Table, metric: Metric, name: str = "X", allow_empty: bool = False) -> PointSet:
        """Check a table, as the kind of points that it measures."""
        return as_numeric_points(X, name, metric.allows_gaps, allow_empty)

    @classmethod
    def read_like(
        cls,
        layout: Layout,
        X: Table,
        metric: Metric,
        name: str,
        allow_empty: bool,
        renamed: Renamed,
    ) -> PointSet:
        """As `read`, with its columns in the order of a table that was read before."""
        return cls.read(X, metric, name, allow_empty).aligned(layout, renamed)

    @classmethod
    def fitted(
        cls, metric: Metric, points: PointSet, weights: Floats | None, budget: Budget
    ) -> Self:
        return cls(metric, points.layout)

    @classmethod
    def is_fitted_to_values(cls, metric: Metric) -> bool:
        """Whether `fitted` needs every row, and not just the columns."""
        return False

    @abstractmethod
    def dataset(
        self, points: PointSet, pool: ThreadPool, queries: PointSet | None = None
    ) -> Dataset:
        """The points, ready to be measured among themselves or from `queries`."""

    def dataset_like(self, model: Dataset, points: PointSet, pool: ThreadPool) -> Dataset:
        """For `Dataset.queried_by`: stored as the model is if they can be, however few."""
        return self.dataset(points, pool)

    def scipys_pairs(
        self, points: PointSet, pool: ThreadPool, queries: PointSet | None = None
    ) -> PairwiseDistances:
        """Those of its dataset; if it can, with the very rounding that SciPy gives them."""
        return self.dataset(points, pool, queries).pairs()

    @property
    def is_euclidean(self) -> bool:
        """In the coordinates of its datasets."""
        return False

    @property
    def is_square(self) -> bool:
        """Its distance is the square of a Euclidean one."""
        return False

    @property
    def square_gain(self) -> float:
        """Its distance over the square of the Euclidean one in its coordinates, if fixed; or 0."""
        return 0.0

    @property
    def keeps_coordinates(self) -> bool:
        """They are the user's own columns."""
        return False

    @property
    def is_spherical(self) -> bool:
        """Its `coordinates` have length 1, and so must a centre's."""
        return False

    @property
    def has_centres(self) -> bool:
        """Its distance rises with the Euclidean one in its `coordinates`."""
        return False

    @property
    def keeps_zeros(self) -> bool:
        """It has `sparse_rows`."""
        return False

    def require_euclidean(self, method: str, points: PointSet) -> None:
        """For the methods that merge centres, of these points."""
        if self.is_euclidean:
            return
        name = self.metric.name
        form = (
            None
            if callable(name) or self.metric.params.get("absolute")
            else METRICS[name].euclidean_form
        )
        way = f"metric={form}, which orders pairs as it does" if form else "one of those"
        raise ValueError(
            f"{method} linkage needs a metric that is Euclidean after a transform (euclidean, "
            f"seuclidean, mahalanobis, chord or gower), not {name!r}; use {way}, or "
            "method=LanceWilliams.flexible(-0.25), which takes any metric"
        )

    def admit(self, X: Table, name: str = "X_new", allow_empty: bool = True) -> PointSet:
        """Check more points, and put their columns in the fitted order."""
        self.layout.refuse_one_point(given := labelled(X), name)
        return self.read_like(self.layout, given, self.metric, name, allow_empty, "case")

    def counted_columns(self) -> Indices:
        """Those whose values are known to enter its distances."""
        return index_zeros(0)

    @property
    def reads_bits(self) -> bool:
        """It is a metric that people use on fingerprints."""
        return False

    def for_only(self, points: PointSet) -> tuple[Self, PointSet]:
        """One that measures new points against these few of its rows as before, and the rows, with
        nothing in either of what only the other rows hold."""
        return self, points

    def first_copies(self, points: PointSet) -> Indices:
        """For each point, the first that is equal to it, and so 0 from it."""
        return points.first_copies()

    def means(self, points: PointSet, labels: Indices, count: int, weights: Floats) -> PointSet:
        """A point for each group, if the points `has_means`."""
        points = points.unchanged()
        return points.means(labels, count, weights, points.origin())

    def coordinates(self, points: PointSet, pool: ThreadPool) -> PointSet:
        """Rows with no gaps, as it sees them. This and the next three are for one with centres."""
        raise NotImplementedError

    def sparse_rows(self, points: PointSet) -> SparseRows:
        raise NotImplementedError

    def distances_at(self, squares: Floats) -> Floats:
        """Its own, from the squared Euclidean ones in its coordinates."""
        raise NotImplementedError

    def points_at(self, coordinates: Floats) -> Floats | None:
        """The rows that have them, in the user's columns, if that is known."""
        return None

    def drawn_columns(self) -> Indices:
        """Those that a bootstrap may draw from."""
        return index_range(self.layout.count)

    def resampled(self, points: PointSet, draws: Indices, pool: ThreadPool) -> Dataset:
        """That of a table with these of the `drawn_columns`, by their place among them."""
        return self.dataset(points.with_columns(draws), pool)
