"""Annotations as strips of colour, with their keys."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap, Normalize, to_rgb

from covey._display.annotations import MAX_CATEGORIES, Annotation, written
from covey._inputs.mixed import NUMBERS
from covey._utils.arguments import require
from covey._utils.arrays import Floats
from covey._utils.colours import STEPS, UNASSIGNED, gradient
from covey.plot._keys import Key, Ramp, Swatches


class Strip(NamedTuple):
    title: str
    # An RGB row for each place along it.
    colours: Floats
    key: Key


def _chosen_colours(annotation: Annotation, chosen: Any) -> Floats:
    about, count = f"annotation_colors[{annotation.title!r}]", len(annotation.colours)
    if hasattr(chosen, "items"):
        require(
            annotation.has_categories,
            f"{about} names categories, but that annotation has numbers; give it a colour map or "
            "a list of colours, or make it text with .astype(str)",
        )
        known = {str(label): colour for label, colour in chosen.items()}
        labels = list(map(str, annotation.column.key))
        if lacking := [label for label in labels if label not in known]:
            raise ValueError(f"{about} has no colour for {lacking[0]!r}")
        chosen = [known[label] for label in labels]
    elif isinstance(chosen, str | Colormap):
        cmap = colormaps.get_cmap(chosen)
        is_palette = annotation.has_categories and count <= cmap.N < STEPS
        chosen = cmap(np.arange(count) if is_palette else np.linspace(0, 1, count))
    colours = np.array([to_rgb(colour) for colour in chosen]).reshape(-1, 3)
    least = count if annotation.has_categories else 2
    require(len(colours) >= least, f"{about} needs {least} colours, not {len(colours)}")
    return colours[:count] if annotation.has_categories else gradient(colours)


def recolour(annotations: list[Annotation], annotation_colors: Mapping[Any, Any]) -> None:
    if not isinstance(annotation_colors, Mapping):
        raise TypeError("annotation_colors must be a dict, by the annotations' titles")
    titles = [annotation.title for annotation in annotations]
    for title, chosen in annotation_colors.items():
        require(str(title) in titles, f"annotation_colors has {title!r}, which is not in {titles}")
        for annotation in annotations:
            if annotation.title == str(title):
                annotation.colours = _chosen_colours(annotation, chosen)


def strip_of(annotation: Annotation, argument: str) -> Strip:
    title, column, colours = annotation.title, annotation.column, annotation.colours
    key: Key
    if annotation.has_categories:
        require(
            len(colours) <= MAX_CATEGORIES,
            f"{argument} has {len(colours)} categories in {title!r}, and a legend holds up to "
            f"{MAX_CATEGORIES}; group the rare ones, or leave that column out",
        )
        missing = [("missing", UNASSIGNED)] * annotation.has_gaps
        key = Swatches(title, [*zip(column.key, colours, strict=True), *missing])
    else:
        ends, ticks = annotation.ends, None
        if column.kind != NUMBERS or ends[0] == ends[1]:
            ticks = {end: written(end, column) for end in ends}
        scale = ScalarMappable(Normalize(*annotation.limits), ListedColormap(colours))
        key = Ramp(title, scale, ticks=ticks, has_missing=annotation.has_gaps)
    return Strip(title, annotation.painted(), key)
