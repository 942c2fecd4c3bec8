"""Side: the rows or the columns of a cluster map, with all that is drawn along them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from covey._display.annotations import MAX_CATEGORIES
from covey._display.heat_map import Margin
from covey._inputs.names import on_one_line
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, index_range, index_zeros
from covey._utils.colours import palette
from covey.plot._bands import band_names, band_starts
from covey.plot._branches import draw_tree
from covey.plot._keys import Key, Swatches
from covey.plot._strips import Strip, strip_of
from covey.plot._style import INK, LUMA, legend_text
from covey.plot._text import LITERAL, NO_LABELS, Labels, fitted, spread, width_of

# In inches.
_TREE, _CLUSTERS, _STRIP, _BETWEEN, _GAP = 0.9, 0.2, 0.15, 0.03, 0.05
# The line that leads to a marked name, and the room of that name along the side.
_LEADER, _MARK = 0.25, 0.14
# The share of the length that the gaps may take.
_GAPS_SHARE = 0.12
_FONT = 8


class Side:
    # The table's length on this side, in inches.
    length: float = 1.0
    written: Labels = NO_LABELS

    def __init__(self, is_rows: bool, margin: Margin, marked: Indices, legends: list[Key]) -> None:
        """If any places are `marked`, only those are named. `legends` are the table's own."""
        self.is_rows, self.marked, self.legends = is_rows, marked, legends
        self.order, self.labels = margin.order, margin.labels
        self.tree, self.clustering = margin.tree, margin.clustering
        self.names = margin.names_or_positions[marked] if len(marked) else band_names(margin)
        argument = "row_annotations" if is_rows else "column_annotations"
        self.strips: list[Strip] = [strip_of(one, argument) for one in margin.annotations]

    @cached_property
    def breaks(self) -> Indices:
        """The places before which there is a gap."""
        return index_zeros(0) if self.labels is None else np.flatnonzero(np.diff(self.labels)) + 1

    @property
    def bands(self) -> Indices:
        """Where each stretch starts that is averaged into one cell. A marked place is alone."""
        count, marked = len(self.order), self.marked
        return np.unique(np.r_[band_starts(count), self.breaks, marked, (marked + 1) % count])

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
        return max(cells, 1.5, _MARK * len(self.marked)) + min(_GAP * len(self.breaks), 1.0)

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
        return self.is_rows or len(self.marked) > 0 or self.written.inches > 0.9 * self._cell_inches

    @property
    def names_room(self) -> float:
        lines = max((text.count("\n") + 1 for text in self.written.texts), default=0)
        if not self.is_turned:
            return 1.3 * lines * self.written.font / 72
        return self.written.inches + _LEADER * (len(self.marked) > 0)

    @property
    def _names_length(self) -> float:
        """The inches along the side that its names share."""
        if len(self.marked):
            return min(self.length, _MARK * len(self.marked))
        return self._cell_inches * len(self.order)

    def fit_names(self, max_inches: float) -> None:
        self.written = fitted(self.names, self._names_length, max_inches)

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
        places, pad = (self._lead_out(ax), 72 * _LEADER) if len(self.marked) else (self.places, 0)
        if texts:
            turn = 90 * (self.is_turned and not self.is_rows)
            axis.set_ticks(places, texts, fontsize=font, rotation=turn, **LITERAL)
        axis.set_tick_params(length=0, pad=pad + 3)

    def _lead_out(self, ax: Axes) -> Floats:
        """Draw a line from each marked place to where its name has room, and return those."""
        require(
            bool(self.written.texts),
            f"figsize has no room for the {len(self.marked)} names of mark; leave it out",
        )
        own = self.places[self.marked]
        gap = self._names_length / len(own) / self._cell_inches
        moved = spread(own, gap, -0.5, self._extents[1][-1])
        across = ax.bbox.size[0 if self.is_rows else 1] / ax.figure.dpi
        out = np.tile(_LEADER / across * np.array([0, 0.2, 0.85, 1]), (len(own), 1))
        along = np.column_stack([own, own, moved, moved])
        corners = np.dstack([1 + out, along] if self.is_rows else [along, -out])
        frame = ax.get_yaxis_transform() if self.is_rows else ax.get_xaxis_transform()
        lines = LineCollection(list(corners), colors=INK, lw=0.5, transform=frame, clip_on=False)
        ax.add_collection(lines, autolim=False)
        return moved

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
            self._paint(ax := next_axes(_STRIP), strip.colours)
            axis = ax.xaxis if self.is_rows else ax.yaxis
            axis.set_ticks_position("bottom" if self.is_rows else "right")  # type: ignore[arg-type]
            style = {"fontsize": _FONT, "rotation": 90 * self.is_rows, **LITERAL}
            axis.set_ticks([0.5], [on_one_line(strip.title)], **style)
            axis.set_tick_params(length=0, pad=3)
