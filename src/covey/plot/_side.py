"""Side: the rows or the columns of a cluster map, with all that is drawn along them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from covey._clusters.clustering import Clustering
from covey._tree.dendrogram import Dendrogram
from covey._utils.arrays import Floats, Indices, Names, index_range, index_zeros
from covey.plot._annotations import MAX_CATEGORIES, Strip
from covey.plot._dendrogram import draw_tree
from covey.plot._keys import Key, Swatches
from covey.plot._style import LUMA, legend_text, palette
from covey.plot._table import band_starts
from covey.plot._text import LITERAL, NO_LABELS, Labels, fitted, one_line, width_of

# In inches.
_TREE, _CLUSTERS, _STRIP, _BETWEEN, _GAP = 0.9, 0.2, 0.15, 0.03, 0.05
# The share of the length that the gaps may take.
_GAPS_SHARE = 0.12
_FONT = 8


@dataclass
class Side:
    is_rows: bool
    order: Indices
    # These two are in that order.
    names: Names | None
    labels: Indices | None
    tree: Dendrogram | None
    clustering: Clustering | None
    strips: list[Strip] = field(default_factory=list)
    # Of the table's own categories.
    legends: list[Key] = field(default_factory=list)
    # The table's length on this side, in inches.
    length: float = 1.0
    written: Labels = NO_LABELS

    @cached_property
    def breaks(self) -> Indices:
        """The places before which there is a gap."""
        return index_zeros(0) if self.labels is None else np.flatnonzero(np.diff(self.labels)) + 1

    @property
    def bands(self) -> Indices:
        """Where each stretch starts that is averaged into one cell."""
        return np.union1d(band_starts(len(self.order)), self.breaks)

    @property
    def _sizes(self) -> Indices:
        """Of the stretches between gaps."""
        return np.diff(self.breaks, prepend=0, append=len(self.order))

    @cached_property
    def _extents(self) -> tuple[Floats, Floats]:
        """Where each cell starts and ends. It is 1 long, unless its stretch would be too thin."""
        count, sizes = len(self.order), self._sizes
        gap = count * min(_GAP / self.usual_length, _GAPS_SHARE / len(sizes))
        lengths = np.repeat(np.maximum(gap / sizes, 1), sizes)
        ends = np.cumsum(lengths) + gap * np.repeat(index_range(len(sizes)), sizes) - 0.5
        return ends - lengths, ends

    @property
    def places(self) -> Floats:
        return (self._extents[0] + self._extents[1]) / 2

    @property
    def _cell_inches(self) -> float:
        return float(self.length / (self._extents[1][-1] + 0.5))

    def with_gaps(self, cells: NDArray[Any], starts: Indices) -> tuple[Floats, NDArray[Any]]:
        """For cells that start at these places along axis 0: their edges, and NaN in each gap."""
        (lows, highs), before = self._extents, starts.searchsorted(self.breaks)
        edges = np.insert(lows[starts], before, highs[self.breaks - 1])
        return np.append(edges, highs[-1]), np.insert(cells, before, np.nan, axis=0)

    @property
    def usual_length(self) -> float:
        count = len(self.order)
        least, usual, most = (0.11, 6.0, 0.3) if self.is_rows else (0.11, 5.0, 0.5)
        cells = count * min(max(usual / count, least), most) if count <= 100 else usual + 1
        return max(cells, 1.5) + min(_GAP * len(self.breaks), 1.0)

    @property
    def depth(self) -> float:
        """The inches of its tree and its strips."""
        parts = [_TREE] * (self.tree is not None) + [_CLUSTERS] * (self.labels is not None)
        return sum(parts) + _STRIP * len(self.strips) + _BETWEEN * (len(parts) + len(self.strips))

    @property
    def titles_room(self) -> float:
        return _FONT * width_of(strip.title for strip in self.strips)

    @property
    def is_turned(self) -> bool:
        """Whether the names stand at a right angle to the side."""
        return self.is_rows or self.written.inches > 0.9 * self._cell_inches

    @property
    def names_room(self) -> float:
        lines = max((text.count("\n") + 1 for text in self.written.texts), default=0)
        return self.written.inches if self.is_turned else 1.3 * lines * self.written.font / 72

    def fit_names(self, max_inches: float) -> None:
        self.written = fitted(self.names, self._cell_inches * len(self.order), max_inches)

    def _runs(self) -> list[tuple[int, float, bool]]:
        """Of each stretch between gaps: its label, its middle, and whether its number fits."""
        assert self.labels is not None
        starts, (lows, highs) = np.append(0, self.breaks), self._extents
        lows, highs = lows[starts], highs[starts + self._sizes - 1]
        middles, inches = (lows + highs) / 2, (highs - lows) * self._cell_inches
        digits = np.char.str_len(self.labels[starts].astype(str))
        needs = _FONT / 72 * (1.1 if self.is_rows else 0.7 * digits)
        fits = (inches >= needs) & (self.labels[starts] >= 0) & (digits < 3)
        return list(zip(self.labels[starts], middles, fits, strict=True))

    @property
    def keys(self) -> list[Key]:
        """The clusters get a legend if any is too thin for its number."""
        keys = [*self.legends, *(strip.key for strip in self.strips)]
        if self.clustering is None or self.labels is None:
            return keys
        labels, sizes = np.unique(self.labels, return_counts=True)
        if len(labels) > MAX_CATEGORIES or {k for k, _, fits in self._runs() if fits} >= {*labels}:
            return keys
        colours, unit = palette(self.clustering.n_clusters), "row" if self.is_rows else "column"
        entries = [
            (legend_text(label, size), colours[label])
            for label, size in zip(labels, sizes, strict=True)
        ]
        return [Swatches(f"cluster ({unit}s)", entries), *keys]

    def frame(self, ax: Axes) -> None:
        """Make its axis run along this side, with nothing on it."""
        ends = -0.5, self._extents[1][-1]
        if self.is_rows:
            ax.set_ylim(ends[::-1])
        else:
            ax.set_xlim(ends)
        ax.set(xticks=[], yticks=[], frame_on=False)

    def name_cells(self, ax: Axes) -> None:
        axis = ax.yaxis if self.is_rows else ax.xaxis
        axis.set_ticks_position("right" if self.is_rows else "bottom")  # type: ignore[arg-type]
        texts, font, _ = self.written
        if texts:
            turn = 90 * (self.is_turned and not self.is_rows)
            axis.set_ticks(self.places, texts, fontsize=font, rotation=turn, **LITERAL)
        axis.set_tick_params(length=0, pad=3)

    def _paint(self, ax: Axes, colours: Floats) -> None:
        opaque = np.column_stack([colours, np.ones(len(colours))])
        edges, cells = self.with_gaps(opaque, index_range(len(colours)))
        if self.is_rows:
            ax.pcolorfast([0, 1], edges, np.nan_to_num(cells)[:, None])
        else:
            ax.pcolorfast(edges, [0, 1], np.nan_to_num(cells)[None])
        self.frame(ax)

    def _number(self, ax: Axes, colours: Floats) -> None:
        for label, middle, fits in self._runs():
            if fits:
                x, y = (0.5, middle) if self.is_rows else (middle, 0.5)
                ink = "black" if colours[label] @ LUMA > 0.5 else "white"
                ax.text(x, y, str(label), color=ink, size=_FONT, ha="center", va="center_baseline")

    def draw(self, axes_at: Callable[[float, float], Axes]) -> None:
        """`axes_at` takes a distance from the outer edge, and a thickness."""
        offset = 0.0

        def next_axes(thickness: float) -> Axes:
            nonlocal offset
            offset += thickness + _BETWEEN
            return axes_at(offset - thickness - _BETWEEN, thickness)

        colours = palette(0 if self.clustering is None else self.clustering.n_clusters)
        if self.tree is not None:
            ax, orientation = next_axes(_TREE), "left" if self.is_rows else "top"
            draw_tree(ax, self.tree._shape, orientation, self.labels, colours, places=self.places)
            self.frame(ax)
        if self.labels is not None:
            self._paint(ax := next_axes(_CLUSTERS), colours[self.labels])
            self._number(ax, colours)
        for strip in self.strips:
            self._paint(ax := next_axes(_STRIP), strip.colours[self.order])
            axis = ax.xaxis if self.is_rows else ax.yaxis
            axis.set_ticks_position("bottom" if self.is_rows else "right")  # type: ignore[arg-type]
            style = {"fontsize": _FONT, "rotation": 90 * self.is_rows, **LITERAL}
            axis.set_ticks([0.5], [one_line(strip.title)], **style)
            axis.set_tick_params(length=0, pad=3)
