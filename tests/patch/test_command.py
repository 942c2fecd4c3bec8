"""`python -m covey` beside `python`."""

import os
import subprocess
import sys
import textwrap

import pytest

SEEN = """
    import atexit, pickle, sys
    class Own: pass
    print(sys.argv, sys.path, __name__, globals().get("__file__"), __spec__ and __spec__.name)
    print(type(__builtins__), __package__, __doc__, sys.stdin.read())
    atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Own())))))
"""


@pytest.fixture
def python(tmp_path):
    """Runs Python in a folder whose `tools/job.py` and `tools/__main__.py` have this source."""
    (tmp_path / "tools").mkdir()

    def run(source, *words):
        for name in ("job.py", "__main__.py"):
            (tmp_path / "tools" / name).write_text(textwrap.dedent(source))
        done = subprocess.run(
            [sys.executable, *words],
            cwd=tmp_path,
            input="typed",
            capture_output=True,
            text=True,
            timeout=120,
        )
        return done.returncode, done.stdout, done.stderr

    return run


@pytest.mark.parametrize("flags", [[], ["-P"]], ids=["plain", "safe path"])
@pytest.mark.parametrize(
    "program",
    [["tools/job.py"], ["tools"], ["-m", "tools.job"], ["-mtools"], ["-c", textwrap.dedent(SEEN)]],
    ids=["script", "folder", "module", "package", "code"],
)
def test_a_program_sees_what_it_would(program, flags, python):
    words = [*program, "--report", "-m", "", "a b", "--", "-h"]
    expected = python(SEEN, *flags, *words)
    assert python(SEEN, *flags, "-m", "covey", *words) == expected
    assert expected[0] == (bool(flags) and program[0].startswith("-m"))


@pytest.mark.parametrize(
    "source",
    [
        "raise SystemExit(3)",
        "import sys; sys.exit('in words')",
        "def inner():\n    return {}['key']\ntry:\n    inner()\nfinally:\n    1 / 0",
        "x = (",
        "raise KeyboardInterrupt",
        "import sys\nsys.excepthook = lambda *seen: print(seen[2].tb_frame.f_code.co_name)\n1 / 0",
        "from scipy.cluster.hierarchy import linkage\nlinkage([1, float('nan'), 2])",
    ],
)
@pytest.mark.parametrize("program", [["tools/job.py"], ["-m", "tools.job"]], ids=str)
def test_a_program_ends_as_it_would(source, program, python):
    expected = python(source, *program)
    assert expected[0]
    assert python(source, "-m", "covey", *program) == expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give a script"),
        (["--report", "-m"], "-m needs an argument"),
        (["missing.py"], "can't open file"),
        (["--repor", "tools"], "unrecognized arguments: --repor"),
    ],
)
def test_a_wrong_command(words, message, python):
    code, _, errors = python("", "-m", "covey", *words)
    assert code == 2
    assert message in errors


def test_a_programs_own_module_comes_before_a_standard_one(python, tmp_path):
    (tmp_path / "tools" / "queue.py").write_text("KEY = 'own'")
    source = "from queue import KEY; print(KEY)"
    assert python(source, "-m", "covey", "tools/job.py") == (0, "own\n", "")


WORKERS = """
    import multiprocessing
    import numpy as np
    from joblib import Parallel, delayed
    from scipy.cluster.hierarchy import linkage

    def root(seed):
        return linkage(np.random.default_rng(seed).integers(5, size=(99, 3)), "average")[-1, :2]

    if __name__ == "__main__":
        methods = [name for name in multiprocessing.get_all_start_methods() if "loky" not in name]
        for method in methods:
            with multiprocessing.get_context(method).Pool(1) as pool:
                print(pool.map(root, range(2)))
        for backend in ("loky", "threading"):
            print(Parallel(2, backend=backend)(delayed(root)(seed) for seed in range(3)))
        linkage([[0], [1]], optimal_ordering=True)
        raise SystemExit(len(methods))
"""


def test_workers_are_patched_and_in_the_report(python):
    flags = "-W", "ignore::DeprecationWarning"  # of a fork beside BLAS's threads
    code, printed, errors = python(WORKERS, *flags, "tools/job.py")
    ours = python(WORKERS, *flags, "-m", "covey", "--report", "tools/job.py")
    assert ours[:2] == (code, printed)
    assert not errors
    count = 2 * code + 7
    assert ours[2].splitlines()[1:4] == [
        f"  scipy.cluster.hierarchy.linkage: took {count} of {count}",
        "  scipy.cluster.hierarchy.optimal_leaf_ordering: took 0 of 1",
        "    left 1: covey's order can be shorter than SciPy's",
    ]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_the_report_is_printed_once_and_last(python, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    source = "import os\nif os.fork():\n    os.wait()\n    1 / 0"
    code, _, errors = python(source, "-m", "covey", "--report", "tools")
    assert code == 1
    assert errors.count("covey took") == 1
    assert errors.endswith("division by zero\ncovey took 0 of 0 calls\n")
    assert os.listdir(tmp_path) == ["tools"]
