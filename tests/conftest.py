import os
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from covey._core.team import Team
from covey._inputs import compact
from covey._neighbors.compact import index as indexes
from covey._spaces.bits import space as bit_space
from covey._spaces.sparse import prepare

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


@pytest.fixture
def public():
    """Loads R's outputs and public data sets, which are not ours to ship."""
    folder = os.environ.get("COVEY_REFERENCE_DIR")
    if not folder:
        pytest.skip("COVEY_REFERENCE_DIR is not set")
    return lambda name: np.load(Path(folder) / f"{name}.npz")


@pytest.fixture
def team():
    with Team(3) as team:
        yield team


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def natively(monkeypatch):
    """Even small, full tables take the ways of large sparse rows and of many bits."""
    monkeypatch.setattr(compact, "SMALL_CELLS", 0)
    monkeypatch.setattr(indexes, "_SCANNED_POINTS", 0)
    monkeypatch.setattr(bit_space, "_LEAST_CELLS", 0)
    monkeypatch.setattr(bit_space, "_PACKED_SHARE", 2)
    monkeypatch.setattr(indexes, "_SCANNED_QUERIES", 0)
    monkeypatch.setattr(prepare, "_DENSE_SHARE", dict.fromkeys(prepare._DENSE_SHARE, 2))
