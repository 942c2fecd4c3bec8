"""The saved form of a tree: plain arrays, in a .npz file or a pickle. See docs/saving.md."""

import json
import math
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey._birch.features import Features
from covey._birch.growth import Tree
from covey._birch.settings import Settings
from covey._inputs.layout import Layout
from covey._inputs.names import as_names
from covey._utils.archive import Arrays, require_known_version
from covey._utils.arguments import as_count, as_real, require

FORMAT_VERSION = 2
# By version, the settings that it did not have.
_LACKED: dict[int, dict[str, Any]] = {1: {"metric": "euclidean"}}


class State(NamedTuple):
    """A tree has no columns until it has seen a row."""

    nodes: Tree
    layout: Layout | None


def _plain_name(name: Any) -> Any:
    return name.item() if isinstance(name, np.number) else str(name)


def to_arrays(state: State) -> Arrays:
    nodes, names = state.nodes, None if state.layout is None else state.layout.names
    header = {
        "settings": {k: None if v == math.inf else v for k, v in asdict(nodes.settings).items()},
        "threshold": nodes.threshold,
        "height": nodes.height,
        "n_seen": nodes.n_seen,
        "total_weight": nodes.total_weight,
        "columns": None if names is None else list(names),
    }
    return {
        "format_version": np.array(FORMAT_VERSION),
        "header": np.array(json.dumps(header, default=_plain_name)),
        **nodes.to_arrays(),
        "outlier_weights": nodes.outliers.weights,
        "outlier_means": nodes.outliers.centroids,
        "outlier_deviations": nodes.outliers.deviations,
    }


def reweighted(arrays: Arrays, factor: float) -> Arrays:
    """The same tree, had every row weighed this many times more."""
    header = json.loads(arrays["header"].item())
    header["total_weight"] *= factor
    sums = ("weights", "squares", "deviations", "outlier_weights", "outlier_deviations")
    return arrays | {"header": np.array(json.dumps(header))} | {n: arrays[n] * factor for n in sums}


def _numbers(arrays: Arrays, name: str, shape: tuple[int, ...], least: float) -> NDArray[Any]:
    values = arrays[name]
    require(values.shape == shape and values.dtype.kind == "f", f"{name} has the wrong form")
    most = 1e131 if least < 0 else 1e300
    require(np.all((values >= least) & (values <= most)), f"{name} is out of range")
    return np.ascontiguousarray(values, np.float64)


def _count_entries(sizes: NDArray[Any], height: int, settings: Settings) -> int:
    """Each level must have a node for each slot of the level above."""
    require(sizes.ndim == 1 and sizes.dtype.kind == "i", "node_sizes has the wrong form")
    start, count = 0, 1
    for level in range(min(height, len(sizes)) + 1):
        most = settings.leaf_capacity if level == height else settings.branching
        row = sizes[start : start + count]
        require(
            len(row) == count and np.all((row >= min(height, 1)) & (row <= most)),
            "a node has an impossible size",
        )
        start, count = start + count, int(row.sum())
    require(start == len(sizes), "there are nodes beyond the leaves")
    return count


def from_arrays(arrays: Arrays) -> State:
    """Checks all that the kernels rely on."""
    require("result" not in arrays, "it holds another result, which covey.load opens")
    version = as_count(arrays["format_version"].item(), "format_version")
    require_known_version(version, FORMAT_VERSION, "the tree was saved")
    header = json.loads(arrays["header"].item())
    settings = Settings.checked(**header["settings"], **_LACKED.get(version, {}))
    height = as_count(header["height"], "height", least=0)
    sizes = arrays["node_sizes"]
    n_entries = _count_entries(sizes, height, settings)
    n_outliers, dims = arrays["outlier_means"].shape
    n_slots = len(sizes) - 1 + n_entries
    require(dims > 0 and (n_entries > 0 or dims == 1), "there are no columns")
    weights = _numbers(arrays, "weights", (n_slots,), 1)
    means = _numbers(arrays, "means", (n_slots, dims), -1e131)
    numbers = arrays["entry_numbers"]
    is_order = numbers.shape == (n_entries,) and numbers.dtype.kind == "i"
    require(
        is_order and np.all(np.sort(numbers) == np.arange(n_entries)), "entry_numbers is no order"
    )

    nodes = Tree(settings, dims, as_real(header["threshold"], "threshold", least=0))
    nodes.restore(
        height,
        sizes.astype(np.intp),
        weights,
        means,
        _numbers(arrays, "squares", (n_slots,), 0),
        _numbers(arrays, "deviations", (n_entries, dims), 0),
        numbers.astype(np.intp),
    )
    nodes.outliers = Features(
        _numbers(arrays, "outlier_weights", (n_outliers,), 1),
        _numbers(arrays, "outlier_means", (n_outliers, dims), -1e131),
        _numbers(arrays, "outlier_deviations", (n_outliers, dims), 0),
    )
    nodes.n_seen = as_count(header["n_seen"], "n_seen", least=n_entries)
    nodes.total_weight = as_real(header["total_weight"], "total_weight")
    held = weights[n_slots - n_entries :].sum() + nodes.outliers.weights.sum()
    require(math.isclose(held, nodes.total_weight, rel_tol=1e-4), "the weights do not add up")
    if not n_entries:
        require(not n_outliers and not nodes.n_seen, "it has rows but no entries")
        return State(nodes, None)
    if (names := header["columns"]) is not None:
        require(len(names) == dims, "the columns' names do not match their number")
        names = as_names([tuple(name) if isinstance(name, list) else name for name in names])
    return State(nodes, Layout(dims, names))
