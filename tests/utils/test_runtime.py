"""Threads, progress and the choice of instruction set."""

import threading

import numpy as np
import pytest

import covey
from covey._utils.dispatch import choose_instruction_set
from covey._utils.thread_pool import supported_instruction_sets
from covey._utils.threads import thread_count, usable_cores

from samples import blobs, run_python


@pytest.mark.parametrize("name", supported_instruction_sets())
def test_an_instruction_set_can_be_forced(name):
    code = """
        import sys, covey
        covey.show_config()
        print(sys.modules["covey._data.dense.tiles"].__file__)
    """
    output = run_python(code, COVEY_SIMD=name).stdout
    assert f"instruction set: {name}" in output
    assert f"vector_{name}." in output


def test_an_instruction_set_that_the_cpu_lacks():
    with pytest.raises(ValueError, match=r"COVEY_SIMD=avx512.*baseline, avx2"):
        choose_instruction_set("avx512", ["baseline", "avx2"])
    assert "COVEY_SIMD=neon" in run_python("import covey", check=False, COVEY_SIMD="neon").stderr


def test_n_jobs(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = usable_cores()
    assert [thread_count(n) for n in (None, -1, -2, -999, 7)] == [
        cores,
        cores,
        max(cores - 1, 1),
        1,
        7,
    ]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (thread_count(None), thread_count(3)) == (1, 3)
    with pytest.raises(ValueError, match="n_jobs"):
        thread_count(0)
    with pytest.raises(TypeError, match="n_jobs"):
        thread_count(1.5)


def test_an_error_on_a_helper_thread_reaches_the_caller_and_ends_the_threads():
    def fails_on_helpers(u, v):
        if threading.current_thread() is not threading.main_thread():
            raise KeyError("from a helper")
        return 1.0

    with pytest.raises(KeyError, match="from a helper"):
        covey.pdist(np.zeros((3000, 1)), fails_on_helpers, n_jobs=3)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("covey")]


def test_progress(capsys):
    X = blobs(600, 2)
    covey.agglomerate(X)
    assert capsys.readouterr().err == ""
    covey.agglomerate(X, progress=True)
    assert "merging: 100%" in capsys.readouterr().err


def test_import_loads_no_extra():
    loaded = run_python("import sys, covey; print(*sys.modules)").stdout.split()
    assert not {"scipy", "sklearn", "matplotlib", "dask", "pandas"} & set(loaded)
