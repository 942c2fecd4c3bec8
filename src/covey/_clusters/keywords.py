"""Keywords, by class-based TF-IDF: a cluster's texts count as one.

With p a word's share of the cluster's words, and q its share of those of the cluster and its
siblings together, the score is (p - q) log(p / q) log(1 + texts / the texts that have the word). So
a word that all of them use scores nothing, and no list of stop words is needed.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count, pairwise
from typing import Any

import numpy as np

from covey._clusters.clustered import LabelledRows
from covey._inputs.compact import as_numeric_points
from covey._inputs.labelled import labelled
from covey._inputs.tables import is_missing
from covey._utils.arrays import (
    Floats,
    Indices,
    Names,
    group_totals,
    index_range,
    index_zeros,
    run_starts,
)
from covey._utils.compact import SparseRows


@cache
def _word(is_ascii: bool) -> re.Pattern[str]:
    """A letter and then one or more letters, digits or the marks that combine with them.

    Each word's end is compared with every mark in turn, so ASCII is quicker without them.
    """
    signs = map(chr, range(0 if is_ascii else 1 << 17))
    marks = (sign for sign in signs if unicodedata.category(sign)[0] == "M")
    return re.compile(rf"[^\W\d_][\w{''.join(marks)}]+")


def _cells_of(texts: Any) -> list[Any]:
    if isinstance(texts, str | bytes | dict | set) or not hasattr(texts, "__iter__"):
        raise TypeError("texts must have a text for each row, or be a tuple (counts, vocabulary)")
    if len(getattr(texts, "shape", [0])) != 1:
        raise ValueError(
            f"texts must have one dimension, not the shape {texts.shape}; pass one column of "
            "texts, or for a table of counts, the tuple (counts, vocabulary)"
        )
    return list(texts.to_pylist() if hasattr(texts, "to_pylist") else texts)


def listed_texts(texts: Any) -> tuple[list[str], Names | None]:
    """With their names, if they have any. A missing text is an empty one."""
    cells = _cells_of(texts)
    for row, text in enumerate(cells):
        if not isinstance(text, str):
            if hasattr(text, "__len__") or not is_missing(text):
                raise TypeError(
                    f"texts must be strings, but row {row} is of type {type(text).__name__}"
                )
            cells[row] = ""
    return cells, labelled(texts).names if hasattr(texts, "shape") else None


def _counted(texts: list[str]) -> tuple[SparseRows, list[str]]:
    """The words are in alphabetical order, so that ties do not depend on that of the rows."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    found: list[int] = []
    lengths = index_zeros(len(texts))
    for row, text in enumerate(texts):
        words = _word(text.isascii()).findall(text.lower())
        found += map(numbers.__getitem__, words)
        lengths[row] = len(words)
    vocabulary, width = sorted(numbers), max(len(numbers), 1)
    ranks = np.argsort([numbers[word] for word in vocabulary])
    cells = np.repeat(index_range(len(texts)), lengths) * width + ranks[np.array(found, np.intp)]
    cells, counts = np.unique(cells, return_counts=True)
    rows, columns = np.divmod(cells, width)
    return SparseRows.of_entries(rows, columns, counts, (len(texts), width)), vocabulary


def _as_vocabulary(words: Any, n_columns: int) -> list[str]:
    """A dict gives each word's column, as scikit-learn's `vocabulary_` does."""
    listed = sorted(words, key=words.__getitem__) if isinstance(words, dict) else _cells_of(words)
    if len(listed) != n_columns:
        raise ValueError(
            f"the vocabulary must have a word for each of {n_columns} columns, not {len(listed)}"
        )
    return [str(word) for word in listed]


def _sums_by(counts: SparseRows, labels: Indices, n_groups: int) -> SparseRows:
    """The rows with the label -1 are a last group."""
    groups = np.where(labels < 0, n_groups, labels)
    return counts.group_sums(groups, n_groups + 1, np.ones(len(groups)))


def _shares(counts: SparseRows) -> SparseRows:
    return counts.with_values(counts.values / counts.sums(counts.values)[counts.rows])


@dataclass
class Words:
    """Each row's weighted counts."""

    counts: SparseRows
    vocabulary: list[str]
    weights: Floats

    @classmethod
    def of(cls, texts: Any, rows: LabelledRows) -> "Words":
        is_pair = isinstance(texts, tuple) and len(texts) == 2
        if is_pair and not isinstance(texts[0], str) and hasattr(texts[0], "__len__"):
            points = as_numeric_points(texts[0], "counts", allow_gaps=False, allow_empty=False)
            counts, names = SparseRows.of(points.values), points.names
            if (counts.values < 0).any():
                raise ValueError("counts must not be negative")
            vocabulary = _as_vocabulary(texts[1], counts.n_columns)
        else:
            cells, names = listed_texts(texts)
            counts, vocabulary = _counted(cells)
        counts = counts.take(rows.order_in(len(counts), names, "texts"))
        weights = rows.clustered.sizes(len(counts))
        return cls(counts.with_values(counts.values * weights[counts.rows]), vocabulary, weights)

    @cached_property
    def _rarities(self) -> Floats:
        n_texts = group_totals(
            self.counts.columns, self.weights[self.counts.rows], self.counts.n_columns
        )
        rarities: Floats = np.log1p(self.weights.sum() / np.where(n_texts > 0, n_texts, 1))
        return rarities

    def keywords(
        self,
        labels: Indices,
        n_clusters: int,
        top: int,
        parents: Indices | None = None,
        of_parents: list[list[str]] | None = None,
    ) -> list[list[str]]:
        """Each cluster is set against its parent, or else against all the rows.

        No word sets an only child apart, so it has its parent's, or else its commonest.
        """
        families = index_zeros(n_clusters + 1) if parents is None else np.append(parents, -1)
        parents = families[:-1]
        sums, width = _sums_by(self.counts, labels, n_clusters), self.counts.n_columns
        own = _shares(sums.take(index_range(n_clusters)))
        around = _shares(_sums_by(sums, families, int(parents.max(initial=0)) + 1))
        cells = parents[own.rows] * width + own.columns
        others = around.values[(around.rows * width + around.columns).searchsorted(cells)]
        scores = np.where(own.values > others * (1 + 1e-9), own.values - others, 0)
        scores *= np.log(own.values / others) * self._rarities[own.columns]
        is_alike = own.sums(scores) == 0
        scores = np.where(is_alike[own.rows], own.values, scores)
        order = np.lexsort((-scores, own.rows))
        order = order[(index_range(len(order)) - own.starts[own.rows] < top) & (scores[order] > 0)]
        words = [self.vocabulary[column] for column in own.columns[order].tolist()]
        starts = run_starts(np.bincount(own.rows[order], minlength=n_clusters)).tolist()
        found = [words[start:stop] for start, stop in pairwise(starts)]
        if of_parents is not None:
            for cluster in np.flatnonzero(is_alike & (own.lengths > 0)):
                found[cluster] = list(of_parents[parents[cluster]])
        return found

    def by_level(
        self, labels: Sequence[Indices], counts: list[int], parents: list[Indices], top: int
    ) -> list[list[list[str]]]:
        """Of nested clusters, coarsest first. The first level has no `parents`."""
        found = [self.keywords(labels[0], counts[0], top)]
        for depth, above in enumerate(parents, 1):
            found.append(self.keywords(labels[depth], counts[depth], top, above, found[-1]))
        return found
