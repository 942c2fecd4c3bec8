"""Clusters as a colour strip for iTOL, the Interactive Tree Of Life (Letunic and Bork)."""

from collections import Counter

from covey._inputs.names import on_one_line
from covey._utils.arrays import Indices, Names
from covey._utils.colours import DISTINCT, as_hex, palette

# The format has no quotes, so its separator must be one that no name holds.
_SEPARATORS = {"TAB": "\t", "COMMA": ",", "SPACE": " "}
_MAX_IN_LEGEND = 60
_REMEDY = "assign other names to both the tree and its clusters"


def _separator_for(leaves: list[str]) -> tuple[str, str]:
    for name, count in Counter(leaves).items():
        if count > 1 or name.startswith("#"):
            cause = "is that of several rows" if count > 1 else "would be read as a comment"
            raise ValueError(f"for iTOL, the name {name!r} {cause}; {_REMEDY}")
    text = "".join(leaves)
    for word, sign in _SEPARATORS.items():
        if sign not in text:
            return word, sign
    raise ValueError(f"iTOL cannot read names with tabs, commas and spaces all three; {_REMEDY}")


def colour_strip(
    labels: Indices, n_clusters: int, names: Names | None, classes: Names | None
) -> str:
    """Leaves are named as in the Newick text, less its quotes."""
    leaves = list(map(on_one_line, range(len(labels)) if names is None else names))
    word, sign = _separator_for(leaves)
    titles = [*map(on_one_line, range(n_clusters) if classes is None else classes), "unassigned"]
    titles, colours = [title.replace(sign, "_") for title in titles], as_hex(palette(n_clusters))
    lines = [["DATASET_LABEL", "clusters"], ["COLOR", DISTINCT[0]]]
    if n_clusters <= _MAX_IN_LEGEND:
        count = n_clusters + int(labels.min() < 0)
        lines += [["LEGEND_TITLE", "cluster"], ["LEGEND_SHAPES", *"1" * count]]
        lines += [["LEGEND_COLORS", *colours[:count]], ["LEGEND_LABELS", *titles[:count]]]
    lines += [
        ["DATA"],
        *([leaf, colours[k], titles[k]] for leaf, k in zip(leaves, labels, strict=True)),
    ]
    return "\n".join(["DATASET_COLORSTRIP", f"SEPARATOR {word}", *map(sign.join, lines), ""])
