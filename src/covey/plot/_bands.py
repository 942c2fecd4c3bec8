"""A long side of a table, whose neighboring rows or columns are averaged in bands."""

from covey._display.heat_map import Margin
from covey._utils.arrays import Indices, Names, index_range

# No sheet has more lines than this.
_MAX_BANDS = 1500


def band_starts(count: int) -> Indices:
    return index_range(min(count, _MAX_BANDS)) * count // min(count, _MAX_BANDS)


def band_names(margin: Margin) -> Names | None:
    """A mean has none."""
    return margin.names_or_positions if len(margin.order) <= _MAX_BANDS else None
