"""A table's columns of unordered categories, which have colours of their own and no means."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from covey._inputs.mixed import CATEGORIES, MixedPoints
from covey._utils.arrays import Floats, Indices, Names, index_full, index_zeros, renumbered
from covey.plot._annotations import MAX_CATEGORIES, in_legend_order
from covey.plot._keys import Swatches
from covey.plot._style import palette

# With more such columns, as of alleles, they share one legend.
_MAX_LEGENDS = 8


@dataclass
class Categories:
    columns: Indices
    # By row and by each of those columns: a place among the labels, or -1 for a gap.
    codes: Indices
    # Equal labels have one colour, in whichever column.
    labels: list[Any]

    @classmethod
    def none(cls) -> "Categories":
        return cls(index_zeros(0), index_zeros(0, 0), [])

    @classmethod
    def of(cls, points: MixedPoints) -> "Categories":
        columns = np.flatnonzero(np.array(points.kinds) == CATEGORIES)
        codes = index_zeros(len(points), len(columns))
        place: dict[str, int] = {}
        for at, (values, _, key) in enumerate(map(points.column, columns.tolist())):
            for label in in_legend_order(key):
                place.setdefault(str(label), len(place))
            numbers = np.array([place[str(label)] for label in key], np.intp)
            codes[:, at] = renumbered(np.nan_to_num(values, nan=-1).astype(np.intp), numbers)
        return cls(columns, codes, list(place))

    def painted(
        self, orders: tuple[Indices, Indices], bands: tuple[Indices, Indices], first_colour: int = 0
    ) -> Floats:
        """RGBA for each cell that `cells_of` gives: that of its commonest category, or clear."""
        down, across = (
            starts.searchsorted(np.argsort(order), "right") - 1
            for order, starts in zip(orders, bands, strict=True)
        )
        shape, count = (len(bands[0]), len(bands[1])), len(self.labels) + 1
        cells = down[:, None] * shape[1] + across[self.columns]
        pairs, sizes = np.unique((cells * count + self.codes)[self.codes >= 0], return_counts=True)
        pairs = pairs[np.lexsort((-sizes, pairs // count))]
        filled, first = np.unique(pairs // count, return_index=True)
        commonest = index_full(*shape, fill=-1)
        commonest.flat[filled] = pairs[first] % count
        return np.dstack([self._colours(first_colour)[commonest], commonest >= 0])

    def _colours(self, first: int) -> Floats:
        return palette(first + len(self.labels))[first:]

    def legends(self, titles: Names | None, first_colour: int = 0) -> list[Swatches]:
        """None for a column with more categories than a reader could tell apart."""
        colours = self._colours(first_colour)
        groups = [("", self.codes)] if len(self.columns) else []
        if titles is not None and len(self.columns) <= _MAX_LEGENDS:
            groups = list(zip(map(str, titles[self.columns]), self.codes.T, strict=True))
        used = ((title, np.unique(codes[codes >= 0])) for title, codes in groups)
        return [
            Swatches(title, [(self.labels[code], colours[code]) for code in codes])
            for title, codes in used
            if len(codes) <= MAX_CATEGORIES
        ]
