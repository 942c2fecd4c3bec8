"""The search of centres in nested levels, for the leaf that a row pays least for.

A row pays its squared distance to each centre on the leaf's path. With one level, that is the
search for the nearest centre.
"""

from abc import ABC, abstractmethod

import numpy as np

from covey._data.moments import AnyRows, Means, dataset_of, squares_to
from covey._neighbors.compact.search import nearest_paths
from covey._neighbors.kept import KeptIndex, are_few
from covey._neighbors.registry import index_of
from covey._utils.arrays import Floats, Indices, index_full, index_range, run_starts
from covey._utils.compact import SparseRows
from covey._utils.thread_pool import ThreadPool


class CentreSearch(ABC):
    @abstractmethod
    def nearest(self, rows: AnyRows, pool: ThreadPool, measures: bool) -> tuple[Indices, Floats]:
        """Each row's leaf; and if it `measures`, its squared distance to that leaf's centre."""


class _ByMeansOfPaths(CentreSearch):
    """The mean of those squares is the square to the path's mean, plus the path's spread."""

    def __init__(self, levels: list[Floats], paths: Indices) -> None:
        self.leaves = self.means = levels[-1]
        self.spreads, self.kept = None, KeptIndex()
        if len(levels) > 1:
            along = list(zip(levels, paths.T, strict=True))
            self.means = sum((level[path] for level, path in along[:-1]), self.leaves) / len(along)
            gaps = (level[path] - self.means for level, path in along)
            self.spreads = np.mean([np.einsum("ij,ij->i", gap, gap) for gap in gaps], axis=0)

    def nearest(self, rows: AnyRows, pool: ThreadPool, measures: bool) -> tuple[Indices, Floats]:
        dataset = dataset_of(self.means, rows)
        if self.spreads is not None:
            dataset = dataset.as_centres(None, self.spreads)
        if are_few(*dataset.shape):
            found, costs = self.kept.nearest(dataset, 1, pool)
        else:
            found, costs = index_of(dataset, pool).nearest(1)
        labels = found[:, 0]
        if measures and self.spreads is not None:
            return labels, squares_to(rows, self.leaves, labels, pool)
        return labels, costs[:, 0]


class _ByPostings(CentreSearch):
    """The mean of a path of sparse centres would be as full as the top one."""

    def __init__(self, levels: list[SparseRows], paths: Indices) -> None:
        centres, firsts = SparseRows.stacked(levels), run_starts(np.array([*map(len, levels)]))
        self.n_leaves, self.masses = len(paths), centres.sums(centres.values**2)
        self.parents, places = index_full(len(centres), fill=-1), paths + firsts[:-1]
        self.parents[places[:, 1:]] = places[:, :-1]
        order = np.argsort(centres.columns, kind="stable")
        columns, counts = np.unique(centres.columns[order], return_counts=True)
        self.columns = np.append(columns, centres.n_columns)  # so that every search lands on one
        entries = centres.rows[order], centres.values[order]
        self.postings = SparseRows(run_starts(counts), *entries, len(centres))

    def nearest(self, rows: AnyRows, pool: ThreadPool, measures: bool) -> tuple[Indices, Floats]:
        assert isinstance(rows, SparseRows)
        used, by_entry = rows.used_columns()
        places = self.columns.searchsorted(used)
        places[self.columns[places] != used] = -1
        about = self.postings, self.masses, self.parents, self.n_leaves
        return nearest_paths(*about, rows, places[by_entry], pool)


def search_of(levels: list[Means], paths: Indices) -> CentreSearch:
    """`paths` has a row for each leaf, with its cluster at each level. The last are the leaves."""
    sparse = [level for level in levels if isinstance(level, SparseRows)]
    if sparse:
        return _ByPostings(sparse, paths)
    return _ByMeansOfPaths([np.asarray(level) for level in levels], paths)


def search_of_level(means: Means) -> CentreSearch:
    return search_of([means], index_range(len(means))[:, None])
