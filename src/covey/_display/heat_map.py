"""HeatMap: a table with the trees, clusters and annotations along its two sides."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from covey._clusters.clustering import Clustering, checked_labels, labels_by_row
from covey._display.annotations import Annotation, Annotator
from covey._display.table import HeatTable
from covey._inputs.names import name_order, shown
from covey._tree.dendrogram import Dendrogram
from covey._utils.arrays import Floats, Indices, Names, Table, index_range


def labels_for(clustering: Clustering, n: int, names: Names | None) -> tuple[Indices, Indices]:
    """The labels of the n rows that are drawn, and the clustering's own place for each."""
    if not isinstance(clustering, Clustering):
        raise TypeError("clustering must be a result of covey, such as tree.cut(n_clusters=3)")
    labels, places = labels_by_row(clustering, n, names, "clustering")
    return checked_labels(labels, clustering.n_clusters, "clustering"), places


def leaf_order(tree: Dendrogram | None, count: int, names: Names | None, argument: str) -> Indices:
    if tree is None:
        return index_range(count)
    if not isinstance(tree, Dendrogram):
        raise TypeError(f"{argument} must be a Dendrogram, not {type(tree).__name__}")
    leaves = tree.leaves
    if len(leaves) != count:
        raise ValueError(f"X has {count} {argument}, but their tree has {len(leaves)} leaves")
    order = name_order(tree._names_for(names), names, "X", argument, "any")
    return leaves if order is None else order[leaves]


@dataclass
class Margin:
    """The rows or the columns."""

    # The table's own number for what is drawn at each place.
    order: Indices
    # These two are by place too. The names are the table's own, or else its tree's.
    names: Names | None
    labels: Indices | None
    tree: Dendrogram | None
    clustering: Clustering | None
    annotations: list[Annotation] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        argument: str,
        count: int,
        names: Names | None,
        tree: Dendrogram | None,
        clustering: Clustering | None = None,
    ) -> "Margin":
        """In the order of the tree, or else of the clusters."""
        order, labels = leaf_order(tree, count, names, argument), None
        if clustering is not None and tree is not None and tree._names is not None:
            theirs = tree._names_for(getattr(clustering, "_names", None))
            labels = labels_for(clustering, count, theirs)[0][tree.leaves]
        elif clustering is not None:
            labels = labels_for(clustering, count, names)[0]
            if tree is None:
                order = np.argsort(np.where(labels < 0, count, labels), kind="stable")
            labels = labels[order]
        by_place = None if (own := shown(names)) is None else own[order]
        if by_place is None and tree is not None and tree._names is not None:
            by_place = tree._names[tree.leaves]
        return cls(order, by_place, labels, tree, clustering)

    def annotate(
        self, annotator: Annotator, annotations: Table | None, names: Names | None, argument: str
    ) -> None:
        """`names` are the table's, in its own order."""
        found = annotator.read(annotations, lambda _: names, len(self.order), argument)
        self.annotations = [*self.annotations, *(one.take(self.order) for one in found)]

    @property
    def names_or_positions(self) -> Names:
        return self.order if self.names is None else self.names

    @property
    def n_colours(self) -> int:
        return 0 if self.clustering is None else self.clustering.n_clusters


class Colouring(NamedTuple):
    """The steps of colour from one value to another."""

    colours: Floats
    low: float
    high: float


@dataclass
class HeatMap:
    table: HeatTable
    rows: Margin
    columns: Margin
    label: str
    # As a figure chose it.
    colouring: Colouring | None = None

    def annotate_columns(self, annotations: Table | None, n_clusters: int) -> Annotator:
        """In colours that nothing else has. The result is for the rows."""
        categories, names = self.table.categories, self.table.given.columns
        if self.colouring is None:  # else a figure has shown the categories' colours
            categories.first_colour = n_clusters
        annotator = Annotator(max(n_clusters, categories.first_colour) + len(categories.labels))
        for annotation in (*self.columns.annotations, *self.rows.annotations):
            annotator.take_colours_of(annotation)
        self.columns.annotate(annotator, annotations, names, "column_annotations")
        return annotator


class Drawn:
    """A figure that keeps what it shows."""

    _heat_map: HeatMap | None = None
