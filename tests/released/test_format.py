"""What is pickled today names only what is public, so files can move."""

import io
import pickle

import pytest

import covey
from covey._utils.saving import FORMAT_VERSION

from released.make import CASES


def names_in(item):
    names = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickle.dumps(item))).load()
    return {name for name in names if name.startswith("covey")}


@pytest.mark.parametrize("name", CASES)
def test_a_pickle_names_nothing_private(name):
    names = names_in(CASES[name][0]())
    assert names
    assert not {name for name in names if "._" in name}


def test_a_newer_format_is_refused():
    tree = covey.agglomerate([[0], [1]])
    state = tree.__getstate__()
    assert state["format_version"] == FORMAT_VERSION
    with pytest.raises(ValueError, match=r"newer format.*upgrade covey"):
        tree.__setstate__(state | {"format_version": FORMAT_VERSION + 1})


def test_a_format_of_no_release_is_refused():
    tree = covey.agglomerate([[0], [1]])
    with pytest.raises(ValueError, match="no release wrote format 5"):
        tree.__setstate__(tree.__getstate__() | {"format_version": 5})
