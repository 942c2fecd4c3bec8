"""From a heat map's values to matplotlib's colours."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize

from covey._display.table import has_both_signs, reach_around
from covey._utils.arguments import as_real, require
from covey._utils.arrays import Floats
from covey._utils.colours import STEPS
from covey.plot._style import LUMA


def _is_diverging(cmap: Any) -> bool:
    """Whether its middle is near grey, and lighter or darker than both its ends."""
    colours = colormaps.get_cmap(cmap)([0.0, 0.5, 1.0])[:, :3]
    low, middle, high = colours @ LUMA
    return bool(np.ptp(colours[1]) < 0.3 and (middle - low) * (middle - high) > 0)


def centred(values: Floats, options: dict[str, Any], center: float | None = None) -> dict[str, Any]:
    """The options, with the centre in the middle of a diverging colour map.

    By default that is 0, if the values have both signs.
    """
    given = {name: value for name, value in options.items() if value is not None}
    cmap = given.get("cmap", "RdBu_r")
    if center is None:
        if "norm" in given or not (has_both_signs(values) and _is_diverging(cmap)):
            return options
        center = 0.0
    reach = reach_around(values, center)
    return options | {"cmap": cmap, "vmin": center - reach, "vmax": center + reach} | given


def colour_scale(
    values: Floats, cmap: Any, center: float | None, vmin: float | None, vmax: float | None
) -> ScalarMappable:
    """Limits that are uneven around the centre take part of the map, so it keeps its colour."""
    center, vmin, vmax = (
        None if value is None else as_real(value, name)
        for name, value in {"center": center, "vmin": vmin, "vmax": vmax}.items()
    )
    options: dict[str, Any] = {"cmap": cmap}
    if center is not None or (vmin or 0) <= 0 <= (vmax or 0):
        options = centred(values, options, center)
    colours, middle = colormaps.get_cmap(options["cmap"]), center or 0.0
    # The values at the ends of the whole map.
    whole = Normalize(options.get("vmin"), options.get("vmax"))
    is_centred = whole.scaled()
    reach = max(0 if vmin is None else middle - vmin, 0 if vmax is None else vmax - middle)
    if is_centred and reach > 0:
        whole = Normalize(middle - reach, middle + reach)
    norm = Normalize(whole.vmin if vmin is None else vmin, whole.vmax if vmax is None else vmax)
    norm.autoscale_None(values if values.size else np.arange(2.0))
    if (vmin, vmax) != (None, None):
        low, high = np.array([norm.vmin, norm.vmax])
        require(low < high, f"vmin must be under vmax, but they are {low:g} and {high:g}")
        if is_centred and not np.allclose(whole([low, high]), (0, 1)):
            colours = ListedColormap(colours(whole(np.linspace(low, high, STEPS))))
    return ScalarMappable(norm, colours.with_extremes(bad="none"))
