"""The source's imports run one way: between its folders, and among the files of each."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import covey

ROOT = Path(covey.__file__).parent
# Each may import from those before it.
LAYERS = [
    *("_utils", "_inputs", "_distance", "_data", "_neighbors", "_clusters"),
    *("_proximity", "_linkage", "_tree", "_density", "_affinity", "_birch", "_taxonomy"),
    *("_display", "_page"),
]
FILES = [
    path for path in ROOT.rglob("*.p*") if path.suffix in (".py", ".pyi", ".pyx", ".pxd", ".pxi")
]
# An included file is a part of the module that includes it.
OWNERS = {
    path.with_name(name): path
    for path in ROOT.rglob("*.pyx")
    for name in re.findall(r'^include "(.*)"', path.read_text("utf-8"), re.M)
}


def module_of(path):
    parts = OWNERS.get(path, path).relative_to(ROOT).with_suffix("").parts
    return parts[:-1] if parts[-1] == "__init__" else parts


MODULES = set(map(module_of, FILES))


def imports_of(path):
    """Wherever they stand, so those in a function or for the type checker too."""
    pattern = r"^\s*(?:from (covey\S*|\.\S*) c?import (\([^)]*\)|.*)|c?import (covey\S*))"
    for source, names, plain in re.findall(pattern, path.read_text("utf-8"), re.M):
        assert not source.startswith("."), path
        module = tuple((source or plain).split(".")[1:])
        inside = {(*module, name) for name in re.findall(r"\w+", names)} & MODULES
        yield from inside or [module]


def imports_among(files):
    found = {module: set() for module in MODULES}
    for path in files:
        found[module_of(path)] |= set(imports_of(path)) - {module_of(path)}
    return found


IMPORTS = imports_among(FILES)


def imported_by(layer):
    return {(m, used) for m, uses in IMPORTS.items() if m[:1] == (layer,) for used in uses}


def test_every_private_folder_is_a_layer():
    """But the patch, which stands above the adapters."""
    assert {path.parent.name for path in ROOT.glob("_*/__init__.py")} == {*LAYERS, "_patch"}


def test_every_part_is_included_once():
    assert sorted(OWNERS) == sorted(ROOT.rglob("*.pxi"))


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    allowed = [(name,) for name in LAYERS[: LAYERS.index(layer) + 1]]
    assert imported_by(layer)
    assert {use for use in imported_by(layer) if use[1][:1] not in allowed} == set()


def test_no_imports_make_a_circle():
    """A stub is left out: it names its arguments' types, which the kernel's caller may define."""
    imports = imports_among(path for path in FILES if path.suffix != ".pyi")
    assert set(TopologicalSorter(imports).static_order()) == MODULES


@pytest.mark.parametrize("layer", LAYERS[LAYERS.index("_neighbors") + 1 :])
def test_nothing_above_the_indexes_knows_a_kind_of_point_or_of_index(layer):
    kinds = [module_of(path) for path in ROOT.glob("_*/*/__init__.py")]
    hidden = [kind for kind in kinds if kind[0] in ("_data", "_neighbors")]
    hidden += [("_data", name) for name in ("calls", "function", "mixed", "places")]
    assert set(hidden) <= MODULES
    assert len(hidden) > 5
    assert {use for use in imported_by(layer) if use[1][:2] in hidden} == set()
