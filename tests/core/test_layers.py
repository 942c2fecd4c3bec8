import re
from pathlib import Path

import covey

LAYERS = ["_core", "_proximity", "_dendrogram", "_hierarchy", "_affinity", "_birch"]


def test_imports_run_one_way():
    n_files = 0
    for depth, layer in enumerate(LAYERS):
        for path in (Path(covey.__file__).parent / layer).glob("*.p[xy]*"):
            used = set(re.findall(r"^\s*from covey\.(\w+)", path.read_text(), re.MULTILINE))
            assert used <= set(LAYERS[: depth + 1]), path
            n_files += 1
    assert n_files > 100
