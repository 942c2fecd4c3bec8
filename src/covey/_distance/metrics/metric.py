"""Metric: the name of a dissimilarity, with its parameters."""

from collections.abc import Callable
from typing import Any, TypeAlias

from covey._distance.metrics.table import CANONICAL_NAMES, METRICS, OTHER_NAMES, Reads, scipys_name
from covey._utils.arguments import as_choice
from covey._utils.saving import Saved

# The metrics that skip gaps unless they are told not to.
_WITH_GAPS = [name for name, definition in METRICS.items() if definition.reads is Reads.MIXED]


class Metric(Saved):
    """A metric with its parameters, for any argument named ``metric``.

    Parameters
    ----------
    name
        A metric's name, or a function ``f(u, v, **params)`` of two rows or objects.
    **params
        ``w`` (feature weights), ``p`` (minkowski), ``dims`` (segmental), ``V`` (seuclidean),
        ``cov``, ``VI`` and ``singular`` (mahalanobis), ``ddof`` (for an estimated ``V`` or
        ``cov``), ``absolute`` (for 1 - abs(r) in place of 1 - r), ``center`` (chord),
        ``zero="far"`` (to put rows with no direction at a right angle to the rest), ``radius``
        (great_circle), ``asymmetric`` (gower), and ``missing="pairwise"`` to measure each pair on
        the columns that both rows have. Parameters left out are estimated from the data once, and
        kept for ``predict``.

    Examples
    --------
    >>> covey.pdist([[0, 0], [3, 4]], covey.Metric("minkowski", p=1))
    array([7.])
    """

    def _check(self) -> None:
        if callable(self.name):
            raise ValueError(
                f"the metric is a Python function, {getattr(self.name, '__name__', self.name)}, "
                "which a file of plain arrays cannot hold; use pickle, or a named metric"
            )
        Metric(as_choice(self.name, "metric", METRICS), **self.params)

    def __init__(self, name: str | Callable[..., float], **params: Any) -> None:
        self.name = name
        self.params = {key: value for key, value in params.items() if value is not None}
        if "missing" in self.params:
            as_choice(self.params["missing"], "missing", ("raise", "pairwise"))
        if callable(name):
            return
        if not isinstance(name, str):
            raise TypeError(f"metric must be a name, a Metric or a function, not {name!r}")
        if name == "precomputed":
            raise ValueError("metric='precomputed' is for a matrix; pass that as distances=")
        canonical = CANONICAL_NAMES.get(name.lower(), name)
        self.name = as_choice(
            canonical, "metric", METRICS, aliases=CANONICAL_NAMES, equals=OTHER_NAMES
        )
        known = (*METRICS[self.name].parameters, "missing")
        for key in self.params:
            if key not in known:
                raise TypeError(
                    f"metric {self.name!r} has no parameter {key!r}; it takes {', '.join(known)}"
                )
        as_choice(self.params.get("zero", "error"), "zero", ("error", "far"))

    @property
    def allows_gaps(self) -> bool:
        if "missing" in self.params:
            return bool(self.params["missing"] == "pairwise")
        return self.name in _WITH_GAPS

    @property
    def _reads_floats(self) -> bool:
        return isinstance(self.name, str) and METRICS[self.name].reads is not Reads.LABELS

    def __repr__(self) -> str:
        params = "".join(f", {key}={value!r}" for key, value in self.params.items())
        return f"Metric({self.name!r}{params})"


MetricLike: TypeAlias = str | Metric | Callable[..., float]
_PLAIN = {name: Metric(name) for name in METRICS}


def as_metric(metric: MetricLike, **params: Any) -> Metric:
    if isinstance(metric, str) and not params and metric in _PLAIN:
        return _PLAIN[metric]
    if isinstance(metric, Metric):
        params, metric = metric.params | params, metric.name
    # As in SciPy's pdist, its bare function means its name, and so gets estimated parameters.
    name = scipys_name(metric) if callable(metric) else None
    if name in METRICS and params.keys() <= {"missing"}:
        metric = name
    return Metric(metric, **params)
