"""What the pictures share: their ink, and the places of axes."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

INK = "#404040"
DASHED: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 3)), "linewidth": 0.8}
LUMA = (0.299, 0.587, 0.114)
# Of a panel's height.
_BETWEEN = 0.15


def legend_text(label: int | np.intp, size: int | np.intp) -> str:
    return f"{label if label >= 0 else 'unassigned'} ({size:,})"


def new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot  # which picks a backend, so only when a figure is needed

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def box_in(
    figure: Figure, left: float, top: float, width: float, height: float
) -> tuple[float, float, float, float]:
    """From inches, counted from the top left corner, to shares of the figure."""
    across, down = figure.get_size_inches()
    return left / across, 1 - (top + height) / down, width / across, height / down


def add_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    return figure.add_axes(box_in(figure, left, top, width, height))


class PartLocator:
    """Gives axes the lower right part of their place, and leaves the rest to their children."""

    def __init__(self, ax: Axes, width_share: float, height_share: float) -> None:
        self.outer: Any = ax.get_axes_locator()
        self.shares = np.array([width_share, height_share])
        # tight_layout asks this of a locator.
        self.get_subplotspec = getattr(self.outer, "get_subplotspec", ax.get_subplotspec)

    def __call__(self, ax: Any, renderer: object) -> Bbox:
        box = ax.get_position(original=True) if self.outer is None else self.outer(ax, renderer)
        width, height = box.size * self.shares
        return Bbox.from_bounds(box.x1 - width, box.y0, width, height)


def stacked_panels(ax: Axes, titles: Collection[str], counted: str) -> list[Axes]:
    """From the bottom up, over one axis of whole numbers. All but `ax` are its children."""
    count = len(titles)
    ax.set_axes_locator(locator := PartLocator(ax, 1, 1 / (count + (count - 1) * _BETWEEN)))
    ax.apply_aspect(locator(ax, None))
    above = (ax.inset_axes((0, k * (1 + _BETWEEN), 1, 1), sharex=ax) for k in range(1, count))
    for panel, title in zip(panels := [ax, *above], titles, strict=True):
        panel.margins(y=0.15)
        panel.set_ylabel(title)
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelbottom=panel is ax)
        panel.yaxis.set_major_formatter("{x:.6g}")
        panel.grid(axis="x", linewidth=0.4, alpha=0.5)
    ticks = MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
    ax.xaxis.set_major_locator(ticks)
    ax.set_xlabel(counted)
    return panels
