"""The colours that figures, pages and exports share, as rows of red, green and blue from 0 to 1."""

from collections.abc import Iterable

import numpy as np

from covey._utils.arrays import Floats

UNASSIGNED = "#c4c4c4"
# Six of Okabe and Ito (2008). Each later one is the farthest from the greys and all before it,
# under normal sight and the three kinds of colour blindness (Machado and others, 2009).
DISTINCT = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#663300", "#eecc77"),
    *("#4433aa", "#880077", "#9988ff", "#aa9955", "#99cc99", "#995544", "#885577", "#99ddff"),
    *("#aa4411", "#004422", "#ff4477", "#005588"),
)
STEPS = 256
_GOLDEN = (5**0.5 - 1) / 2


def from_hex(codes: Iterable[str]) -> Floats:
    return np.array([[byte / 255 for byte in bytes.fromhex(code[1:])] for code in codes])


def as_hex(colours: Floats) -> list[str]:
    return [f"#{row.tobytes().hex()}" for row in np.floor(255 * colours + 0.5).astype(np.uint8)]


def palette(n_clusters: int) -> Floats:
    """A row for each cluster, and last the one for label -1. The page's colours.js repeats it."""
    step = np.arange(max(n_clusters - len(DISTINCT), 0))[:, None]
    saturation, value = 0.75 - 0.3 * (step % 2), 0.55 + 0.17 * (step % 3)
    sector = (np.array([5, 3, 1]) + 6 * (step * _GOLDEN % 1)) % 6
    later = value * (1 - saturation * np.clip(np.minimum(sector, 4 - sector), 0, 1))
    return np.vstack([np.vstack([from_hex(DISTINCT), later])[:n_clusters], from_hex([UNASSIGNED])])


def gradient(stops: Floats) -> Floats:
    """`STEPS` colours that pass evenly through these."""
    places, known = np.linspace(0, 1, STEPS), np.linspace(0, 1, len(stops))
    return np.column_stack([np.interp(places, known, channel) for channel in stops.T])
