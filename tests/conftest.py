import os
import random
from collections import defaultdict
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from covey._data.bits import dataset as bits
from covey._data.sparse import dataset as sparse
from covey._inputs import compact
from covey._neighbors.cells import effort
from covey._neighbors.cells import index as cells
from covey._neighbors.compact import index as indexes
from covey._utils.thread_pool import ThreadPool

matplotlib.use("Agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--most-cases", type=int, help="of each test; all of the metrics' still run")


def pytest_collection_modifyitems(config, items):
    """For runs that repeat the suite on another build. Each metric has kernels of its own."""
    if (most := config.getoption("--most-cases")) is None:
        return
    cases = defaultdict(list)
    for item in items:
        cases[item.path, item.originalname].append(item)
    left_out = []
    for (path, name), listed in cases.items():
        if path.parent.name != "metrics":
            left_out += random.Random(name).sample(listed, max(len(listed) - most, 0))
    config.hook.pytest_deselected(items=left_out)
    items[:] = sorted(set(items) - set(left_out), key={i: n for n, i in enumerate(items)}.get)


@pytest.fixture
def public():
    """Loads R's outputs and public data sets, which are not ours to ship."""
    folder = os.environ.get("COVEY_REFERENCE_DIR")
    if not folder:
        pytest.skip("COVEY_REFERENCE_DIR is not set")
    return lambda name: np.load(Path(folder) / f"{name}.npz")


@pytest.fixture
def pool():
    with ThreadPool(3) as pool:
        yield pool


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def natively(monkeypatch):
    """Even small, full tables take the ways of large sparse rows and of many bits."""
    monkeypatch.setattr(compact, "SMALL_CELLS", 0)
    monkeypatch.setattr(indexes, "_SCANNED_POINTS", 0)
    monkeypatch.setattr(bits, "_MIN_CELLS", 0)
    monkeypatch.setattr(bits, "_PACKED_SHARE", 2)
    monkeypatch.setattr(indexes, "_SCANNED_QUERIES", 0)
    monkeypatch.setattr(sparse, "_DENSE_SHARE", dict.fromkeys(sparse._DENSE_SHARE, 2))


@pytest.fixture
def in_cells(monkeypatch):
    """At a recall, even a few thousand rows are searched in cells."""
    monkeypatch.setattr(effort, "_EXACT_NS", 1e6)
    monkeypatch.setattr(cells, "_FEW_ROWS", 300)
