"""A table's columns of unordered categories, which have colours of their own and no means."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from covey._display.annotations import MAX_CATEGORIES, in_legend_order
from covey._inputs.mixed import CATEGORIES, MixedPoints
from covey._utils.arrays import Floats, Indices, Names, index_full, index_zeros, renumbered
from covey._utils.colours import palette

# With more such columns, as of alleles, they share one legend.
_MAX_LEGENDS = 8


@dataclass
class Categories:
    columns: Indices
    # By row and by each of those columns: a place among the labels, or -1 for a gap.
    codes: Indices
    # Equal labels have one colour, in whichever column.
    labels: list[Any]
    # The colours before this one are taken.
    first_colour: int = 0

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

    @property
    def colours(self) -> Floats:
        return palette(self.first_colour + len(self.labels))[self.first_colour :]

    def commonest(self, orders: tuple[Indices, Indices], bands: tuple[Indices, Indices]) -> Indices:
        """For each cell that `cells_of` gives, the place among the labels, or -1."""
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
        return commonest

    def painted(self, orders: tuple[Indices, Indices], bands: tuple[Indices, Indices]) -> Floats:
        """RGBA for each of those cells, which is clear if it has no category."""
        commonest = self.commonest(orders, bands)
        return np.dstack([self.colours[commonest], commonest >= 0])

    def legends(self, titles: Names | None) -> list[tuple[str, list[Any], Floats]]:
        """Each one's title, labels and colours. A column with too many categories has none."""
        groups = [("", self.codes)] if len(self.columns) else []
        if titles is not None and len(self.columns) <= _MAX_LEGENDS:
            groups = list(zip(map(str, titles[self.columns]), self.codes.T, strict=True))
        used = ((title, np.unique(codes[codes >= 0])) for title, codes in groups)
        return [
            (title, [self.labels[code] for code in codes], self.colours[codes])
            for title, codes in used
            if len(codes) <= MAX_CATEGORIES
        ]
