import pytest

import covey
from covey._patch import report


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Gives the lines of the report's file that are new: a label, and any reason."""
    (log := tmp_path / "calls").touch()
    monkeypatch.setattr(report, "log", str(log))

    def new():
        lines = log.read_text("utf-8").splitlines()
        log.write_text("")
        return [tuple(line.split(" ", 1)) for line in lines]

    yield new
    covey.unpatch()
