"""explore, and the Page that it returns."""

import html
import tempfile
import webbrowser
from pathlib import Path
from typing import Any

import numpy as np

from covey._inputs.labelled import labelled
from covey._page.clusters import clusters_content, measured_levels
from covey._page.document import Document
from covey._page.rows import HeldRows
from covey._page.subject import Subject
from covey._page.tree import opening_count, tree_content
from covey._utils.arguments import require
from covey._utils.arrays import Table, index_zeros
from covey._utils.colours import DISTINCT, UNASSIGNED
from covey._utils.files import FilePath, write_text
from covey._utils.memory import format_bytes
from covey._utils.saving import Saved
from covey._utils.thread_pool import ThreadPool
from covey._utils.warn import warn


class Page(Saved):
    """What `explore` made. As the last line of a notebook's cell, it displays itself.

    Attributes
    ----------
    html
        The whole file, as text.

    Examples
    --------
    >>> covey.explore(covey.agglomerate([[0], [1], [5]])).html[:15]
    '<!doctype html>'
    """

    def __init__(self, html: str) -> None:
        self.html = html

    def save(self, path: FilePath) -> None:
        """Write the file, atomically.

        >>> covey.explore(covey.agglomerate([[0], [1], [5]])).save("tree.html")
        """
        write_text(path, self.html)

    def show(self) -> None:
        """Open it in this computer's browser, from a temporary file that only you can read."""
        path = Path(tempfile.mkdtemp(prefix="covey-")) / "page.html"
        self.save(path)
        if not webbrowser.open(path.as_uri()):
            warn(f"no browser was found; copy {path} to a computer that has one", RuntimeWarning)

    def _repr_html_(self) -> str:
        """In a frame, which shares no names or styles with the notebook, and cannot reach it."""
        return (
            '<iframe title="covey" sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 680px; border: 1px solid #8884; border-radius: 6px" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"Page({format_bytes(len(self.html))})"


def _summary(subject: Subject) -> str:
    parts = [f"{subject.n:,} row{'s' * (subject.n != 1)}"]
    if subject.heat_map is not None:
        width = len(subject.heat_map.columns.order)
        parts[0] += f" \u00d7 {width:,} column{'s' * (width != 1)}"
    if counts := [f"{level.n_clusters:,}" for level in subject.levels]:
        parts.append(" \u2192 ".join(counts) + " cluster" + "s" * (counts != ["1"]))
    if subject.tree is not None and subject.tree.method:
        parts.append(f"{subject.tree.method} linkage")
    return " \u00b7 ".join(parts)


def explore(
    result: Any,
    X: Table | None = None,
    *,
    text: Any = None,
    row_annotations: Table | None = None,
    column_annotations: Table | None = None,
    scale: str | None = None,
    title: str | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Page:
    """One HTML file in which to zoom, search and download a result. It needs no network.

    Parameters
    ----------
    result
        A `Dendrogram`, any `Clustering`, a `Taxonomy`, or what `plot.clustermap` returned.
    X
        A table with a row for each of the result's, to draw as a heat map. The page holds its
        values. Clusters are described by its columns.
    text
        A text for each row, to read and to search. Clusters get their keywords from it.
    row_annotations, column_annotations
        A series, a frame or a dict, matched by name. Each column is a strip of colour.
    scale
        "rows" or "columns", to colour X by the z-scores of each.
    title
        The page's heading.
    n_jobs, progress
        The threads to use (default all), and whether to show a progress bar.

    Examples
    --------
    >>> X = [[0, 1], [1, 1], [9, 8], [9, 9]]
    >>> covey.explore(covey.agglomerate(X), X, title="Four points").save("tree.html")
    """
    subject, table = Subject.of(result), None if X is None else labelled(X)
    require(
        subject.heat_map is None or (X is None and scale is None),
        "a ClusterMap has its own table and scale; leave out X and scale",
    )
    if table is not None:
        subject.add_table(table, scale)
    require(
        subject.heat_map is not None or (scale is None and column_annotations is None),
        "scale and column_annotations are for a heat map; pass its table as X",
    )
    if text is not None:
        subject.add_texts(text)
    count = subject.n_clusters or (0 if subject.tree is None else opening_count(subject.tree))
    subject.annotate(row_annotations, column_annotations, count)

    with ThreadPool(n_jobs, progress) as pool:
        levels = measured_levels(subject, table, pool)
    typical = [rows for level in levels for rows in level.typical]
    held, document = HeldRows(subject, np.concatenate([index_zeros(0), *typical])), Document()
    has_figure = subject.tree is not None or subject.heat_map is not None
    content = {
        "summary": _summary(subject),
        "palette": {"distinct": DISTINCT, "unassigned": UNASSIGNED},
        "clusters": clusters_content(subject, levels, table, held, document) if levels else None,
        "figure": tree_content(subject, count, held, document) if has_figure else None,
        "rows": held.content(document),
    }
    usual = "Clusters" if levels else "Tree" if subject.heat_map is None else "Heat map"
    return Page(document.as_html(usual if title is None else str(title), content))
