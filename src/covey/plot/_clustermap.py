"""From a table to the finished picture of its clusters."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from covey._clusters.clustering import Clustering
from covey._data.kinds import kind_for
from covey._display.heat_map import Drawn, HeatMap, Margin
from covey._display.table import HeatTable
from covey._distance.metrics.metric import Metric, MetricLike, as_metric
from covey._inputs import lookalikes
from covey._inputs.labelled import Labelled, declared, labelled
from covey._inputs.matrices import as_matrix
from covey._inputs.names import columns_as_rows
from covey._inputs.pair_tables import as_pair_matrix
from covey._inputs.points import PointSet
from covey._inputs.rounding import ROOT_SHARE
from covey._linkage.methods import LanceWilliams
from covey._tree.agglomerate import agglomerate
from covey._tree.dendrogram import Dendrogram
from covey._utils.arguments import require
from covey._utils.arrays import Names, Table, index_zeros
from covey._utils.compact import SparseRows
from covey._utils.thread_pool import ThreadPool
from covey.plot._colouring import colour_scale
from covey.plot._painting import paint
from covey.plot._strips import recolour

Split: TypeAlias = int | Clustering | None
# These parameters of a metric belong to the columns, and so cannot measure them.
_BY_COLUMN = ("w", "V", "cov", "VI", "dims")
_FOR_MATRIX = lookalikes.matrix_advice("plot.clustermap")


@dataclass
class ClusterMap(Drawn):
    """What `clustermap` drew. `covey.explore` makes a page of it.

    Attributes
    ----------
    figure, ax
        The figure, and the axes of its table.
    rows, columns
        The trees, or None.
    row_clustering, column_clustering
        The clusters of ``split``, or None.

    Examples
    --------
    >>> covey.plot.clustermap([[0, 1], [9, 8], [1, 0]], split=2).row_clustering.labels
    array([0, 1, 0])
    """

    figure: Figure
    ax: Axes
    rows: Dendrogram | None
    columns: Dendrogram | None
    row_clustering: Clustering | None
    column_clustering: Clustering | None


def _transposed(points: PointSet) -> Labelled:
    if not isinstance(rows := points.values, SparseRows):
        return Labelled(points.floats.T, points.columns, points.names, is_declared=True)
    from scipy.sparse import csc_array  # which whoever gave sparse rows has

    table = csc_array((rows.values, rows.columns, rows.starts), shape=rows.shape[::-1])
    return Labelled(table, points.columns, points.names, is_declared=True)


def _column_tree(points: PointSet, method: str | LanceWilliams, metric: Metric) -> Dendrogram:
    params = {name: value for name, value in metric.params.items() if name not in _BY_COLUMN}
    try:
        return agglomerate(_transposed(points), method, metric=Metric(metric.name, **params))
    except ValueError as error:
        raise ValueError(
            f"the columns cannot be clustered, so pass columns=False; taken as rows, {error}"
        ) from error


def _margin(argument: str, tree: Any, split: Split, count: int, names: Names | None) -> Margin:
    tree = None if tree is False else tree
    if split is not None and not isinstance(split, Clustering):
        if not isinstance(split, Integral):
            raise TypeError(
                f"split takes counts or clusterings, not {type(split).__name__}; wrap labels with "
                "Clustering.from_labels"
            )
        if tree is None:
            raise ValueError(f"split needs a tree to cut, but the {argument} have none")
        split = tree.cut(n_clusters=int(split)) if isinstance(tree, Dendrogram) else None
    return Margin.of(argument, count, names, tree, split)


def _of_matrix(matrix: Labelled, argument: str) -> Labelled:
    """The whole square, as a table to draw. Pairs that must stay apart are gaps."""
    with ThreadPool() as pool:
        checked = as_matrix(matrix, argument, pool)
    square, n = checked.values, checked.n
    if square.ndim == 1:
        square = np.diag(np.full(n, float(argument == "similarities")))
        square[np.triu_indices(n, 1)] = square.T[np.triu_indices(n, 1)] = checked.values
    square = np.where(np.isinf(square), np.nan, square)
    return Labelled(square, checked.names, checked.names, is_declared=True)


def _as_points(given: Labelled, points: PointSet) -> Labelled:
    """A matrix of correlations is an ordinary table here, and one of distances is not."""
    if given.is_declared or not lookalikes.looks_like_matrix(points):
        return given
    order = columns_as_rows(points.names, points.columns)
    corner = points.take(index_zeros(1)).floats[0, 0 if order is None else order[0]]
    if abs(corner) <= ROOT_SHARE * points.magnitude:
        lookalikes.refuse_matrix(points, _FOR_MATRIX)
    return declared(given)


def clustermap(
    X: Table | None = None,
    *,
    distances: Table | None = None,
    similarities: Table | None = None,
    method: str | LanceWilliams = "average",
    metric: MetricLike = "euclidean",
    scale: str | None = None,
    rows: Dendrogram | bool | None = None,
    columns: Dendrogram | bool | None = None,
    split: tuple[Split, Split] | Split = None,
    row_annotations: Table | None = None,
    column_annotations: Table | None = None,
    annotation_colors: Mapping[Any, Any] | None = None,
    mark: Iterable[Any] | None = None,
    center: float | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: Any = None,
    label: str | None = None,
    figsize: tuple[float, float] | None = None,
) -> ClusterMap:
    """Cluster a table's rows and columns, and draw it with its trees, annotations and legends.

    Parameters
    ----------
    X, distances, similarities
        The table to draw, whose rows and columns are clustered as points; or a matrix, as for
        `covey.agglomerate`, which is drawn with its one tree along both sides. With both, X is
        drawn and the matrix clusters its rows.
    method, metric
        As for `covey.agglomerate`. Each pair is measured on the cells that it has.
    scale
        "rows" or "columns", to cluster and draw the z-scores of each.
    rows, columns
        A tree of your own, or False to keep the given order. The columns of places or of a mixed
        frame keep theirs.
    split
        For the rows and the columns, a number of clusters, a `covey.Clustering` or None. One alone
        is for the rows, or for both sides of a matrix. The clusters are set apart, and numbered.
    row_annotations, column_annotations
        A series, a frame or a dict, matched by name. Each column is a strip: text, booleans and
        categories get a legend, and numbers and dates a colour bar.
    annotation_colors
        By an annotation's title, its colours: a dict by category, a list, or a colour map.
    mark
        The names of some rows or columns. Only those are written, each with a line to its place.
    vmin, vmax
        The values at the ends of the colours. Around a centre, one alone is mirrored.
    center, cmap, label
        The value in the middle of the colour map, by default 0 if the values have both signs; that
        map; and the title of its bar.
    figsize
        In inches. By default the figure fits its names and legends.

    Examples
    --------
    >>> X = np.array([[0, 1, 9], [8, 8, 0], [1, 0, 8], [9, 7, 1]])
    >>> drawn = covey.plot.clustermap(X, split=(2, 2), row_annotations={"site": list("abab")})
    >>> drawn.figure.savefig("map.png")
    """
    require(
        distances is None or similarities is None, "give at most one of distances and similarities"
    )
    argument = "distances" if similarities is None else "similarities"
    table = distances if similarities is None else similarities
    require(X is not None or table is not None, "give X, distances or similarities")
    matrix: Any = None if table is None else as_pair_matrix(table, argument)
    given = _of_matrix(matrix, argument) if X is None else labelled(X)
    if matrix is None and not given.is_declared:
        lookalikes.refuse_other_forms(given, _FOR_MATRIX)
    heat, metric = HeatTable.of(given, scale), as_metric(metric)
    points, categories = heat.scaled, heat.categories
    if matrix is None and (rows is None or rows is True):
        given = _as_points(given, heat.given)
    if scale is not None:
        given = points.declared()
    if points.has_gaps and "missing" not in metric.params:
        metric = as_metric(metric, missing="pairwise")
    if rows is None or rows is True:
        if matrix is None:
            rows = agglomerate(given, method, metric=metric)
        else:
            rows = agglomerate(method=method, **{argument: matrix})
    if columns is None or columns is True:
        has_numbers = kind_for(metric, given).reads_numbers and not len(categories.columns)
        columns = rows if X is None else has_numbers and _column_tree(points, method, metric)
    splits = split if isinstance(split, tuple | list) else (split, split if X is None else None)
    if len(splits) != 2:
        raise ValueError(f"split must be a pair, for the rows and the columns, not {split!r}")
    height, width = points.values.shape
    down = _margin("rows", rows, splits[0], height, points.names)
    across = _margin("columns", columns, splits[1], width, points.columns)
    heat_map = HeatMap(heat.copy(), down, across, str(label or ("z-score" if scale else "")))
    annotator = heat_map.annotate_columns(column_annotations, max(down.n_colours, across.n_colours))
    down.annotate(annotator, row_annotations, points.names, "row_annotations")
    if annotation_colors is not None:
        recolour([*down.annotations, *across.annotations], annotation_colors)
    colouring = partial(colour_scale, cmap=cmap, center=center, vmin=vmin, vmax=vmax)
    figure, ax = paint(heat_map, colouring, mark, figsize)
    drawn = ClusterMap(figure, ax, down.tree, across.tree, down.clustering, across.clustering)
    drawn._heat_map = heat_map
    return drawn
