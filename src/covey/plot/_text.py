"""Users' text: drawn literally, measured, and kept apart."""

import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from covey._inputs.names import on_one_line
from covey._utils.arrays import Floats, Names

# It is never markup.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
# Long names shrink to the middle one if they can be wrapped, and else to the smallest.
_LARGEST_FONT, _WRAPPED_FONT, _SMALLEST_FONT = 9.0, 6.0, 4.5
# The share of a line that its font may fill.
_FILL = 0.8
# In inches, in a figure that grows to fit its names.
LONGEST_NAME = 5.0
# Hinting widens small text.
_SLACK = 1.12


def width_of(names: Iterable[Any]) -> float:
    """Of the widest, in inches for each point of the font's size."""
    font = FontProperties(size=72)
    measured = (
        text_to_path.get_text_width_height_descent(on_one_line(n), font, False) for n in names
    )
    return _SLACK * max((size[0] for size in measured), default=0) / 72**2


def font_for(count: int, inches: float) -> float:
    """The size of this many lines that share a length, or 0 if they could not be read."""
    room = 72 * inches / count
    return min(_LARGEST_FONT, _FILL * room) if room >= _SMALLEST_FONT else 0.0


class Labels(NamedTuple):
    """Names as they are written; none if they could not be read."""

    texts: list[str]
    font: float
    # Of the longest line.
    inches: float


NO_LABELS = Labels([], 0.0, 0.0)


def fitted(names: Names | None, along: float, across: float) -> Labels:
    """Names that stand side by side along some inches, and may reach so far across.

    One that is too long is wrapped, and ends in an ellipsis if it has too few lines.
    """
    if names is None or not (font := font_for(len(names), along)):
        return NO_LABELS
    texts = wrapped = list(map(on_one_line, names))
    width, letters = width_of(texts), max(map(len, texts))
    if font * width > across:
        can_wrap = font_for(2 * len(names), along) >= _WRAPPED_FONT
        font = max(across / width, min(font, _WRAPPED_FONT if can_wrap else _SMALLEST_FONT))
    max_lines = max(int(_FILL * 72 * along / len(names) / font), 1)
    while font * width > across * (1 + 1e-9) and letters > 2:
        letters = max(int(letters * across / (font * width)), 2)
        lines = [textwrap.wrap(text, letters, break_on_hyphens=False) for text in texts]
        wrapped = ["\n".join(own[:max_lines]) + "\u2026" * (len(own) > max_lines) for own in lines]
        width = width_of(line for text in wrapped for line in text.split("\n"))
    return Labels(wrapped, font, font * width)


def name_ticks(axis: Axis, names: Iterable[Any] | None, count: int, share: float = 1) -> None:
    """Name the places 0, 1, ... along an axis, if that many can be read."""
    is_horizontal = axis.axis_name == "x"  # type: ignore[attr-defined]
    box, dpi = axis.axes.get_window_extent(), axis.axes.figure.dpi
    inches = share * (box.width if is_horizontal else box.height) / dpi
    if names is None or not (size := font_for(count, inches)):
        axis.set_ticks([])
        return
    texts = list(map(on_one_line, names))
    is_crowded = is_horizontal and size * width_of(texts) > 0.9 * inches / count
    axis.set_ticks(range(count), texts, fontsize=size, rotation=90 * is_crowded, **LITERAL)
    axis.set_tick_params(length=0)


def room_for(names: Iterable[Any] | None, count: int, inches: float) -> float:
    """The inches that `name_ticks` needs beside an axis of about this length."""
    size = font_for(count, inches)
    return size * width_of(names) if size and names is not None else 0.0


def spread(places: Floats, gap: float, low: float, high: float) -> Floats:
    """Rising places, moved so that each has this much room between the limits."""
    steps = gap * np.arange(len(places))
    slack = places - steps
    middle = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.asarray(np.clip(middle, low + gap / 2, high - steps[-1] - gap / 2) + steps)


def thin_out(texts: Iterable[Text], inside: Bbox) -> None:
    """Remove each text that leaves the box, or touches an earlier one."""
    kept = np.empty((0, 4))
    for text in texts:
        box = text.get_window_extent().padded(1)
        is_apart = (kept[:, :2] > box.max) | (kept[:, 2:] < box.min)
        if is_apart.any(axis=1).all() and inside.count_contains(box.corners()) == 4:
            kept = np.vstack([kept, box.extents])
        else:
            text.remove()
