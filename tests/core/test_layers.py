import re
from pathlib import Path

import pytest

import covey

ROOT = Path(covey.__file__).parent
# Each may import from those before it.
LAYERS = [
    *("_core", "_inputs", "_pairs", "_metrics", "_neighbors", "_spaces", "_clustering"),
    *("_proximity", "_hierarchy", "_dendrogram", "_affinity", "_birch"),
]


def imports(layer):
    """Each file of the layer, with the parts of the name of a module of ours that it imports."""
    return [
        (path.relative_to(ROOT), [*module.split("."), ""])
        for path in (ROOT / layer).rglob("*.p[xy]*")
        if path.suffix not in (".pyc", ".pyd")
        for module in re.findall(
            r"^\s*(?:from|c?import) (covey\S*|\.\S*)", path.read_text("utf-8"), re.M
        )
    ]


def test_every_private_folder_is_a_layer():
    assert {path.parent.name for path in ROOT.glob("_*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    assert imports(layer)
    assert [use for use in imports(layer) if use[1][1] not in allowed] == []


@pytest.mark.parametrize("layer", LAYERS[LAYERS.index("_spaces") + 1 :])
def test_nothing_above_the_spaces_knows_a_kind_of_point(layer):
    kinds = [path.parent.name for path in (ROOT / "_spaces").glob("*/__init__.py")]
    assert kinds
    hidden = [["_spaces", kind] for kind in kinds]
    assert [use for use in imports(layer) if use[1][1:3] in hidden] == []
