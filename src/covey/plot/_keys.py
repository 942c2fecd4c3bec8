"""Legends and colour bars, which are measured before the figure has its size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import FuncFormatter, MaxNLocator

from covey._inputs.names import on_one_line
from covey._utils.colours import UNASSIGNED
from covey.plot._style import add_axes, box_in
from covey.plot._text import LITERAL

_FONT = 8
# In inches.
_ENTRY, _BAR_WIDTH, _BAR_HEIGHT, _GAP = 0.17, 0.14, 0.9, 0.16
# Text takes more or less room at another resolution.
_SLACK = 1.08


class Drawn(NamedTuple):
    """Its size, and what moves its top left corner, in inches."""

    width: float
    height: float
    move: Callable[[float, float], None]


@dataclass
class Swatches:
    title: str
    entries: list[tuple[Any, Any]]

    def draw(self, figure: Figure, max_height: float) -> Drawn:
        legend = figure.legend(
            [Patch(facecolor=colour) for _, colour in self.entries],
            ["-"] * len(self.entries),  # as it would skip a name that starts with an underscore
            loc="upper left",
            ncols=-(-len(self.entries) // max(int(max_height / _ENTRY) - 2, 1)),
            alignment="left",
            fontsize=_FONT,
            frameon=False,
            **dict.fromkeys(("borderpad", "borderaxespad"), 0),
            **dict.fromkeys(("handlelength", "handleheight", "columnspacing"), 1),
            **dict.fromkeys(("labelspacing", "handletextpad"), 0.3),
        )
        for text, (name, _) in zip(legend.get_texts(), self.entries, strict=True):
            text.set(text=on_one_line(name), **LITERAL)
        legend.set_title(on_one_line(self.title))
        legend.get_title().set(fontsize=_FONT, fontweight="bold", **LITERAL)
        width, height = np.divide(legend.get_window_extent().size, figure.dpi)

        def move(left: float, top: float) -> None:
            legend.set_bbox_to_anchor(box_in(figure, left, top, 0, 0), figure.transFigure)

        return Drawn(_SLACK * width, _SLACK * height, move)


@dataclass
class Ramp:
    title: str
    scale: ScalarMappable
    extend: str = "neither"
    ticks: dict[float, str] | None = None
    has_missing: bool = False

    def draw(self, figure: Figure, max_height: float) -> Drawn:
        ax = add_axes(figure, 0, 0, _BAR_WIDTH, _BAR_HEIGHT)
        corner = ax.bbox.x0, ax.bbox.y1
        bar = figure.colorbar(self.scale, cax=ax, extend=self.extend)
        bar.outline.set_linewidth(0.4)
        if self.ticks is None:
            bar.locator = MaxNLocator(5, steps=[1, 2, 5, 10])
            bar.formatter = FuncFormatter(lambda x, _: f"{x:.9g}")
        else:
            bar.set_ticks(list(self.ticks), labels=list(self.ticks.values()))
        ax.tick_params(labelsize=_FONT, length=2, width=0.4)
        style: dict[str, Any] = {"fontsize": _FONT, "annotation_clip": False}
        style |= {"xycoords": "axes fraction", "textcoords": "offset points"}
        title = on_one_line(self.title)
        ax.annotate(title, (0, 1), (0, 8), weight="bold", **style, **LITERAL)
        if self.has_missing:
            swatch = Rectangle((0, -0.28), 1, 0.14, color=UNASSIGNED, transform=ax.transAxes)
            ax.add_artist(swatch).set_clip_on(False)
            ax.annotate("missing", (1, -0.21), (5, 0), va="center", **style)
        box = ax.get_tightbbox()
        assert box is not None
        right, down = (corner[0] - box.x0) / figure.dpi, (box.y1 - corner[1]) / figure.dpi

        def move(left: float, top: float) -> None:
            ax.set_position(box_in(figure, left + right, top + down, _BAR_WIDTH, _BAR_HEIGHT))

        return Drawn(_SLACK * box.width / figure.dpi, box.height / figure.dpi, move)


Key: TypeAlias = Swatches | Ramp


def in_columns(keys: list[Drawn], max_height: float) -> tuple[list[tuple[float, float]], float]:
    """Each one's top left corner, as they fill one column after another, and their whole width."""
    corners, left, top, right = [], 0.0, 0.0, 0.0
    for key in keys:
        if top and top + key.height > max_height:
            left, top = right + _GAP, 0.0
        corners.append((left, top))
        top, right = top + key.height + _GAP, max(right, left + key.width)
    return corners, right
