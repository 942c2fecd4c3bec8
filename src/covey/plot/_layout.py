"""The layout of a cluster map. Everything is measured in inches first, so nothing can overlap."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from covey.plot._keys import Key, in_columns
from covey.plot._side import Side
from covey.plot._style import add_axes
from covey.plot._text import LONGEST_NAME, NO_LABELS

_MARGIN, _PAD, _MIN_LENGTH = 0.12, 0.08, 0.5
# Of a figure whose size is given, what the names on one side may take.
_NAMES_SHARE = 0.4


def _beyond(rows: Side, columns: Side) -> tuple[float, float]:
    """To the right of the table and below it: the names, and the other side's strips' titles."""
    right = max(rows.names_room, columns.titles_room)
    below = max(columns.names_room, rows.titles_room)
    return right + 2 * _PAD, below + _PAD


def _fit(rows: Side, columns: Side, width: float, height: float) -> None:
    """Share out these inches between the table and the names.

    Names are fitted to the table as it would be with none, and then again to what is left.
    """
    rows.written = columns.written = NO_LABELS
    limits = [_NAMES_SHARE * width, _NAMES_SHARE * height]
    for turn in range(3):
        right, below = _beyond(rows, columns)
        columns.length = max(width - right, _MIN_LENGTH)
        rows.length = max(height - below, _MIN_LENGTH)
        if turn < 2:
            for at, side in enumerate((rows, columns)):
                side.fit_names(limits[at])
                limits[at] = max(side.written.inches, _PAD)


def lay_out(
    figure: Figure, rows: Side, columns: Side, main: Key, size: tuple[float, float] | None
) -> Axes:
    """Give the figure its size, draw all but the table, and return the axes for that."""
    left, top = _MARGIN + rows.depth, _MARGIN + columns.depth
    for side in (rows, columns):
        side.length = side.usual_length
        side.fit_names(LONGEST_NAME)
    height = top + rows.length + _beyond(rows, columns)[1] + _MARGIN if size is None else size[1]
    if size is not None:  # at least as thin as they will be, for the clusters' legends
        _fit(rows, columns, size[0] / 2 - left, height - top - _MARGIN)
    room = max(height, 4.0 * (size is None)) - 2 * _MARGIN
    keys = [key.draw(figure, room) for key in (main, *columns.keys, *rows.keys)]
    corners, keys_width = in_columns(keys, room)
    if size is not None:
        _fit(rows, columns, size[0] - left - keys_width - _MARGIN, height - top - _MARGIN)

    right, below = _beyond(rows, columns)
    keys_left = left + columns.length + right
    keys_height = max(y + key.height for key, (_, y) in zip(keys, corners, strict=True))
    bottom = max(top + rows.length + below, _MARGIN + keys_height)
    need = keys_left + keys_width + _MARGIN, bottom + _MARGIN
    if size is not None and (need[0] > size[0] + 1e-6 or need[1] > size[1] + 1e-6):
        raise ValueError(
            f"figsize={size} has no room for the table beside the trees and legends; leave it out, "
            f"or give more than ({need[0]:.1f}, {need[1]:.1f})"
        )
    figure.set_size_inches(size or need)
    for key, (x, y) in zip(keys, corners, strict=True):
        key.move(keys_left + x, _MARGIN + y)
    rows.draw(lambda at, depth: add_axes(figure, _MARGIN + at, top, depth, rows.length))
    columns.draw(lambda at, depth: add_axes(figure, left, _MARGIN + at, columns.length, depth))
    return add_axes(figure, left, top, columns.length, rows.length)
