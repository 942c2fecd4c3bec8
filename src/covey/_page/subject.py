"""Subject: any result, in the terms that a page shows."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from covey._clusters.clustered import Clustered, LabelledRows
from covey._clusters.clustering import Clustering
from covey._clusters.keywords import listed_texts
from covey._display.annotations import Annotation, Annotator
from covey._display.heat_map import Drawn, HeatMap, Margin
from covey._display.table import HeatTable
from covey._inputs.labelled import Labelled
from covey._inputs.names import as_names, shown
from covey._taxonomy.result import Taxonomy
from covey._tree.dendrogram import Dendrogram
from covey._utils.arrays import Indices, Names, Table, index_zeros


@dataclass
class Subject:
    """A row is known by its number in the result, and its place is where it is drawn."""

    # Their labels are those of the clusters that a tree or a heat map opens on.
    rows: LabelledRows
    n_clusters: int | None
    # The row at each place.
    order: Indices
    tree: Dendrogram | None
    levels: list[Clustering] = field(default_factory=list)
    parents: list[Indices] = field(default_factory=list)
    heat_map: HeatMap | None = None
    # These two are by row.
    annotations: list[Annotation] = field(default_factory=list)
    texts: Names | None = None

    @classmethod
    def of(cls, result: Any) -> "Subject":
        if isinstance(result, Dendrogram):
            return cls._of_tree(result)
        if isinstance(result, Taxonomy):
            return cls._of_levels(result.levels, result.parents)
        if isinstance(result, Clustering):
            return cls._of_levels([result._computed()], [])
        if isinstance(result, Drawn) and result._heat_map is not None:
            return cls._of_heat_map(result._heat_map)
        raise TypeError(
            "result must be a Dendrogram, a Clustering, a Taxonomy or a ClusterMap, not "
            f"{type(result).__name__}; wrap labels with Clustering.from_labels, and a linkage "
            "matrix with Dendrogram.from_linkage"
        )

    @classmethod
    def _of_tree(cls, tree: Dendrogram) -> "Subject":
        order, kept = tree.leaves, Clustered(names=tree._first_names)
        return cls(LabelledRows(index_zeros(len(order)), tree._names, kept), None, order, tree)

    @classmethod
    def _of_levels(cls, levels: list[Clustering], parents: list[Indices]) -> "Subject":
        rows, tree = levels[0]._rows_by_name(), getattr(levels[0], "tree", None)
        if tree is not None and tree.n_leaves == len(rows.labels):
            order = tree.leaves
        else:
            keys = [level._checked_labels for level in reversed(levels)]
            order, tree = np.lexsort([*keys, rows.labels < 0]), None
        return cls(rows, levels[0].n_clusters, order, tree, levels, parents)

    @classmethod
    def _of_heat_map(cls, heat_map: HeatMap) -> "Subject":
        margin = heat_map.rows
        order = margin.order if margin.tree is None else margin.tree.leaves
        places, known = np.argsort(order), heat_map.table.given.names
        rows = LabelledRows(
            index_zeros(len(order)) if margin.labels is None else margin.labels[places],
            None if margin.names is None else margin.names[places],
            Clustered(names=None if known is None else known.take(margin.order[places])),
        )
        count = None if margin.labels is None else margin.n_colours
        annotations = [annotation.take(places) for annotation in margin.annotations]
        own = replace(heat_map, columns=replace(heat_map.columns))
        return cls(rows, count, order, margin.tree, heat_map=own, annotations=annotations)

    @property
    def n(self) -> int:
        return len(self.order)

    def add_table(self, X: Labelled, scale: str | None) -> None:
        table = HeatTable.of(X, scale)
        points = table.given
        own = self.rows.order_in(len(points), points.names, "X")
        if self.rows.names is None and (names := shown(points.names)) is not None:
            self.rows = self.rows._replace(names=names[own])
        down = Margin(own[self.order], None, None, None, None)
        across = Margin.of("columns", points.layout.count, points.columns, None)
        self.heat_map = HeatMap(table, down, across, "z-score" if scale else "")

    def add_texts(self, text: Any) -> None:
        cells, names = listed_texts(text)
        self.texts = as_names(cells)[self.rows.order_in(len(cells), names, "text")]

    def annotate(self, of_rows: Table | None, of_columns: Table | None, n_clusters: int) -> None:
        """With colours that so many clusters leave free."""
        annotator = Annotator(n_clusters)
        if self.heat_map is not None:
            annotator = self.heat_map.annotate_columns(of_columns, n_clusters)
        names_for = partial(self.rows.clustered.names_for, self.rows.names)
        self.annotations += annotator.read(of_rows, names_for, self.n, "row_annotations")
