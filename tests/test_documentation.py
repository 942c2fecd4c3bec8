"""The examples in the docstrings, the manual and examples/ run, and print what is shown."""

import doctest
import inspect
import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import covey

from samples import METHODS

ROOT = Path(__file__).parents[1]
MODULES = [covey, covey.plot, covey.estimators, covey.distributed]
PUBLIC = {f"{m.__name__}.{name}": getattr(m, name) for m in MODULES for name in m.__all__}
PUBLIC |= {
    f"{module.__name__}.{name}": item
    for module in (covey.scipy.hierarchy, covey.scipy.distance)
    for name in set(module.__all__) - set(METHODS)  # a short form only names its long one
    if (item := getattr(module, name)).__module__ == module.__name__
}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["example"])
    yield
    plt.close("all")


@pytest.mark.parametrize("name", sorted(PUBLIC))
def test_docstring(name):
    assert ">>>" in inspect.getdoc(PUBLIC[name])
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS, verbose=False)
    item, names = PUBLIC[name], {"covey": covey, "np": np}
    bases = [
        base for base in getattr(item, "__bases__", ()) if base.__module__.startswith("covey._")
    ]
    for part in (item, *bases):
        for test in doctest.DocTestFinder().find(part, name, False, names):
            runner.run(test)
    assert runner.tries > 0
    assert runner.failures == 0


@pytest.mark.parametrize("name", sorted(PUBLIC))
def test_the_parameters_that_are_described_exist(name):
    item = PUBLIC[name]
    methods = [method for _, method in inspect.getmembers(item, inspect.isroutine)]
    ours = [m for m in methods if str(getattr(m, "__module__", "")).split(".")[0] == "covey"]
    for call in [item, *ours]:
        for section in re.findall(r"Parameters\n-+\n((?:.+\n?)+)", inspect.getdoc(call) or ""):
            described = re.findall(r"\w+", " ".join(re.findall(r"^\S.*", section, re.MULTILINE)))
            assert set(described) <= set(inspect.signature(call).parameters)


def test_the_reference_has_every_public_name():
    parts = (ROOT / "docs" / "api.rst").read_text("utf-8").split(".. currentmodule:: ")[1:]
    listed = {
        f"{part.split()[0]}.{name}"
        for part in parts
        for name in re.findall(r"auto\w+:: (\w+)", part)
    }
    assert listed == set(PUBLIC)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, capsys):
    """What an example prints is the block of text right under it."""
    text, names = page.read_text("utf-8"), {}
    for code, shown in re.findall(
        r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", text, re.DOTALL
    ):
        exec(code, names)
        assert capsys.readouterr().out.split() == shown.split(), code
    for target in re.findall(r"\]\(([\w./-]+)[)#]", text):
        assert (page.parent / target).exists()


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_example(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
