"""The columns that set each cluster apart, in words."""

import math

import numpy as np

from covey._clusters.clustered import LabelledRows
from covey._clusters.effects import findings, points_of
from covey._display.annotations import written
from covey._inputs.labelled import Labelled
from covey._inputs.mixed import DATES, NUMBERS, Column, MixedPoints
from covey._inputs.names import as_names
from covey._inputs.points import PointSet
from covey._page.document import Content
from covey._page.subject import Subject
from covey._utils.arrays import Indices, group_sizes, index_range

_TOP, _LEAST_EFFECT = 5, 0.1


def tables_of(subject: Subject, X: Labelled | None) -> list[tuple[PointSet, Indices]]:
    """Each with the place of every row in it. Beside texts, unnamed columns say nothing."""
    tables, own = [], subject.rows.clustered.table
    is_telling = own is not None and (subject.texts is None or own.columns is not None)
    if X is not None or is_telling:
        tables.append(points_of(X and X.in_local_time(), subject.rows))
    if subject.annotations:
        values, kinds, keys = zip(*(one.column for one in subject.annotations), strict=True)
        titles = as_names([one.title or "annotation" for one in subject.annotations])
        about = np.column_stack(values), None, titles, "row_annotations", True
        points = MixedPoints(*about, kinds=list(kinds), keys=list(keys))
        tables.append((points, index_range(subject.n)))
    return tables


def _told_apart(first: float, second: float) -> list[str]:
    """With four digits or all the whole ones, and more if their difference needs those."""
    size = max(abs(first), abs(second))
    gap = abs(first / size - second / size) if size else 0
    digits = max(4, 2 - math.floor(math.log10(gap or 1)), len(f"{size:.0f}") * (size < 1e15))
    return [f"{value:.{digits}g}" for value in (first, second)]


def _in_words(points: PointSet, at: int, category: int, means: list[float]) -> Content:
    name = f"column {at}" if points.columns is None else str(points.columns[at])
    column = points.column(at) if isinstance(points, MixedPoints) else Column(np.empty(0), NUMBERS)
    if category >= 0:
        words, texts = f"{name}: {column.key[category]}", [f"{share:.0%}" for share in means]
    else:
        sides = ("early", "late") if column.kind == DATES else ("low", "high")
        words = f"{sides[means[0] > means[1]]} {name}"
        is_number = column.kind == NUMBERS
        texts = _told_apart(*means) if is_number else [written(x, column) for x in means]
    return {"words": words, "inside": texts[0], "elsewhere": texts[1]}


def traits_of(
    tables: list[tuple[PointSet, Indices]], rows: LabelledRows, count: int
) -> list[list[Content]]:
    """Those of `Clustering.describe`; but none that is faint, or of one row among several."""
    traits: list[dict[str, Content]] = [{} for _ in range(count)]
    sizes = group_sizes(rows.labels, count)
    for points, order in tables:
        found = (part.tolist() for part in findings(points, order, rows, count, _TOP))
        for cluster, at, category, *means, effect in zip(*found, strict=True):
            is_rare = category >= 0 and means[0] < min(1.5 / sizes[cluster], 0.99)
            if abs(effect) >= _LEAST_EFFECT and not is_rare:
                trait = _in_words(points, at, category, means) | {"effect": round(effect, 3)}
                traits[cluster].setdefault(trait["words"], trait)
    return [sorted(own.values(), key=lambda trait: -abs(trait["effect"]))[:_TOP] for own in traits]
