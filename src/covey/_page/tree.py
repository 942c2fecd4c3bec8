"""The tree view's data: the merges, the order of the rows, and the clusters along it."""

import numpy as np

from covey._display.heat_map import Margin
from covey._page.cells import cells_content
from covey._page.document import Content, Document
from covey._page.rows import HeldRows, field_of
from covey._page.subject import Subject
from covey._tree.dendrogram import Dendrogram
from covey._tree.stopped import stopping_height
from covey._utils.arrays import Indices, group_sizes, index_range

_MAX_MERGES = 1 << 20
_MAX_COLUMN_NAMES = 1 << 18
_OPENING_COUNTS = range(3, 13)


def opening_count(tree: Dendrogram) -> int:
    """Of a few clusters, the count with the widest gap below it, as a ratio of heights."""
    shape = tree._shape
    counts = np.array([k for k in _OPENING_COUNTS if shape.fewest_clusters < k < shape.n], np.intp)
    if not len(counts):
        return max(shape.fewest_clusters, min(2, shape.n))
    below, above = shape.heights[-counts], shape.heights[1 - counts]
    gaps = np.divide(above - below, above, np.zeros(len(counts)), where=(below > 0) & (above > 0))
    return int(counts[gaps.argmax()])


def _merges(tree: Dendrogram | None, has_order: bool, document: Document) -> Content | None:
    """The last `_MAX_MERGES`. Each is known by the gap between leaves that it closes."""
    if tree is None:
        return None
    shape = tree._shape
    first = max(shape.n - 1 - _MAX_MERGES, 0)
    if shape.fewest_clusters > shape.n - first:
        document.notes.append(f"No tree is drawn: {shape.fewest_clusters:,} clusters never join.")
        return None
    splits = shape.starts[shape.children[first:, 1]]
    starts = np.append(0, np.sort(splits))
    if first:
        document.notes.append(f"The tree ends at {len(starts):,} branches, and has no lower cut.")
    firsts = None if has_order and not first else np.minimum.reduceat(shape.leaves, starts)
    return {
        "gaps": document.array(starts.searchsorted(splits)),
        "heights": document.array(shape.heights[first:], "float64"),
        "starts": document.array(starts) if first else None,
        "firsts": None if firsts is None else document.array(firsts),
        "fewest": shape.fewest_clusters,
        "lowest": float(shape.peaks[:first].max(initial=0)),
        "highest": stopping_height(shape, tree.max_height),
        "never": shape.stand_in_height,
    }


def _runs(labels: Indices, places: Indices, count: int, document: Document) -> Content:
    """Of the labels by place, as those at these places show them."""
    starts = places[np.diff(labels[places], prepend=-2) != 0]
    return {
        "starts": document.array(np.append(0, starts[1:])),
        "labels": document.array(labels[starts]),
        "sizes": document.array(group_sizes(labels, count)),
    }


def _columns(margin: Margin, document: Document) -> Content:
    places = index_range(len(margin.order))
    names = map(str, margin.names_or_positions)
    runs, has_names = None, len(places) <= _MAX_COLUMN_NAMES
    if not has_names:
        document.notes.append("There are too many columns for the page to hold their names.")
    if margin.labels is not None:
        runs = _runs(margin.labels, places, margin.n_colours, document)
    return {
        "total": len(places),
        "names": {"text": document.texts(names), "rows": None} if has_names else None,
        "merges": _merges(margin.tree, True, document),
        "clusters": runs,
        "fields": [field_of(one, places, document) for one in margin.annotations],
    }


def tree_content(subject: Subject, count: int, held: HeldRows, document: Document) -> Content:
    """It opens on `count` clusters."""
    places = np.flatnonzero(np.isin(subject.order, held.numbers))
    content: Content = {
        "order": document.array(held.index_of(subject.order[places])),
        "places": None if held.are_all else document.array(places),
        "merges": _merges(subject.tree, held.are_all, document),
        "count": count,
        "clusters": None,
        "cells": None,
        "columns": None,
    }
    if subject.n_clusters is not None:
        labels = subject.rows.labels[subject.order]
        content["clusters"] = _runs(labels, places, subject.n_clusters, document)
    if (heat_map := subject.heat_map) is not None:
        content["cells"] = cells_content(heat_map, document)
        content["columns"] = _columns(heat_map.columns, document)
    return content
