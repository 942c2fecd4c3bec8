"""The clusters view's data: each level's clusters, with what they hold and where they lie."""

from contextlib import suppress

import numpy as np

from covey._clusters.clustered import Clustered, LabelledRows, Observations
from covey._clusters.clustering import Clustering
from covey._clusters.keywords import Words
from covey._data.kinds import fit_metric
from covey._distance.metrics.metric import Metric, as_metric
from covey._inputs.labelled import Labelled, declared
from covey._page.document import Content, Document
from covey._page.rows import HeldRows
from covey._page.sampling import Samples
from covey._page.subject import Subject
from covey._page.traits import tables_of, traits_of
from covey._utils.arrays import (
    Indices,
    group_rows,
    index_full,
    index_range,
    index_zeros,
    renumbered,
)
from covey._utils.thread_pool import ThreadPool

# In a level, and among one cluster's children.
_MAX_LISTED, _MAX_MAPPED = 20_000, 150
_KEYWORDS = 10


def _observations(rows: LabelledRows, X: Labelled | None) -> Observations | None:
    """The result's own; or else X, by the first metric that can read it."""
    kept = rows.clustered
    if kept.points is not None and kept.measure is not None:
        return Observations(kept.points.unchanged(), kept.measure)
    for metric in (None, Metric("euclidean", missing="pairwise"), "gower") if X else ():
        with suppress(TypeError, ValueError):
            return kept.observations_of(declared(X), metric, rows.names)
    return None


class Level:
    """Its largest clusters are `listed`. Here a cluster is known by its place among those."""

    # Of every cluster, or -1.
    places: Indices

    def __init__(
        self, clustering: Clustering, parents: Indices | None, above: "Level | None"
    ) -> None:
        self.clustering, self.sizes, self.all_parents = clustering, clustering.sizes, parents
        families = index_zeros(len(self.sizes))
        if parents is not None and above is not None:
            families = above.places[parents]
        by_size = np.argsort(-self.sizes, kind="stable")
        self.listed = np.sort(by_size[families[by_size] >= 0][:_MAX_LISTED])
        self.count, self.parents = len(self.listed), families[self.listed]
        self.places = index_full(len(self.sizes), fill=-1)
        self.places[self.listed] = index_range(self.count)
        self.labels = renumbered(clustering._checked_labels, self.places)
        self.typical: list[Indices] = [index_zeros(0)] * self.count
        self.positions: dict[int, list[float]] = {}

    def _samples_of_centres(self) -> Samples | None:
        """Each as a cluster of one, if the result has centres that fit in memory."""
        with suppress(ValueError, MemoryError):
            centres = declared(self.clustering.centers[self.listed])
            points, _, measure = fit_metric(centres, as_metric("euclidean"))
            about = index_range(self.count), self.count, np.ones(self.count)
            return Samples(Observations(points, measure), *about)
        return None

    def measure(self, own: Observations | None, kept: Clustered, pool: ThreadPool) -> None:
        samples: Samples | None
        if own is not None:
            samples = Samples(own, self.labels, self.count, kept.sizes(len(self.labels)))
            self.typical = samples.typical(pool)
        else:
            samples = self._samples_of_centres()
        if (exemplars := getattr(self.clustering, "exemplars", None)) is not None:
            pairs = zip(exemplars[self.listed], self.typical, strict=True)
            self.typical = [np.append(row, rows[rows != row]) for row, rows in pairs]
        sizes = self.sizes[self.listed]
        families = np.where(sizes > 0, self.parents, -1)
        members, starts = group_rows(families, int(families.max(initial=0)) + 1)
        for family in np.split(members, starts[1:-1]):
            mapped = family[np.argsort(-sizes[family], kind="stable")[:_MAX_MAPPED]]
            if samples is not None and len(mapped):
                xy = samples.positions(mapped, self.clustering, pool)
                xy = (xy - xy.min(axis=0)) / (np.ptp(xy, axis=0).max() or 1)
                self.positions.update(zip(mapped.tolist(), xy.round(3).tolist(), strict=True))


def measured_levels(subject: Subject, X: Labelled | None, pool: ThreadPool) -> list[Level]:
    levels: list[Level] = []
    own = _observations(subject.rows, X) if subject.levels else None
    pool.stage("levels", len(subject.levels))
    for clustering, parents in zip(subject.levels, [None, *subject.parents], strict=False):
        levels.append(Level(clustering, parents, levels[-1] if levels else None))
        pool.unseen(levels[-1].measure, own, subject.rows.clustered, pool)
        pool.advance(1)
    return levels


def _keywords(subject: Subject, levels: list[Level], held: HeldRows) -> list[list[list[str]]]:
    counts, rows = [level.count for level in levels], held.numbers
    if subject.texts is None or not counts[0]:
        return [[[]] * count for count in counts]
    labels = [level.labels[rows] for level in levels]
    kept = Clustered(weights=subject.rows.clustered.sizes(subject.n)[rows])
    words = Words.of(subject.texts[rows].tolist(), LabelledRows(labels[0], None, kept))
    return words.by_level(labels, counts, [level.parents for level in levels[1:]], _KEYWORDS)


def clusters_content(
    subject: Subject, levels: list[Level], X: Labelled | None, held: HeldRows, document: Document
) -> Content:
    contents, tables = [], tables_of(subject, X)
    for level, keywords in zip(levels, _keywords(subject, levels, held), strict=True):
        classes = level.clustering.classes
        traits = traits_of(tables, subject.rows._replace(labels=level.labels), level.count)
        listed = [
            {
                "id": label,
                "name": "" if classes is None else str(classes[label]),
                "keywords": keywords[at],
                "traits": traits[at],
                "typical": held.index_of(level.typical[at]).tolist(),
                "position": level.positions.get(at),
            }
            for at, label in enumerate(level.listed.tolist())
        ]
        if level.count < (total := len(level.sizes)):
            document.notes.append(f"The {level.count:,} largest of {total:,} clusters are listed.")
        sizes = document.array(level.sizes)
        parents = None if level.all_parents is None else document.array(level.all_parents)
        contents.append({"sizes": sizes, "parents": parents, "listed": document.json(listed)})
    return {
        "levels": contents,
        "leaves": document.array(levels[-1].clustering.labels[held.numbers]),
        "mapped": _MAX_MAPPED,
    }
