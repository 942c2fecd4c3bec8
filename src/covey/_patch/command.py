"""`python -m covey`: it starts a program as `python` would, but under the patch."""

import argparse
import builtins
import os
import pkgutil
import runpy
import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType
from typing import Any

from covey._patch import report
from covey._patch.patching import patch

# What `python -m` itself calls. Unlike `runpy.run_module`, it leaves the program as `__main__` for
# the threads and exit handlers that outlast its last line.
_run_module: Callable[..., Any] = runpy._run_module_as_main  # type: ignore[attr-defined]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m covey",
        "%(prog)s [--report] (script.py | -m module | -c code) [arguments]",
        "Run a program with SciPy's, scikit-learn's and fastcluster's clustering on covey.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--report",
        action="store_true",
        help="at exit, print which calls covey took, and why it left the others",
    )
    return parser


def _set_first_path(path: str) -> None:
    """In place of the working directory, which `python -m` put there."""
    if not sys.flags.safe_path:
        sys.path[0] = path


def _give_way_to(folder: str) -> None:
    """The program's own `html.py` comes before the standard one, which covey has imported."""
    if sys.flags.safe_path or folder == os.path.dirname(os.__file__):
        return
    for own in pkgutil.iter_modules([folder]):
        spec = getattr(sys.modules.get(own.name), "__spec__", None)
        if spec and spec.has_location and own.name in sys.stdlib_module_names:
            del sys.modules[own.name]


def _script(main: ModuleType, name: str) -> Callable[[], Any]:
    path = os.path.join(os.getcwd(), name)
    if pkgutil.get_importer(path) is not None:  # a folder or a zip file
        sys.path[: not sys.flags.safe_path] = [path]
        return partial(_run_module, "__main__", alter_argv=False)
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        _parser().error(f"can't open file {path!r}: {error.strerror}")
    _set_first_path(os.path.dirname(os.path.realpath(path)))
    vars(main).update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    return lambda: exec(compile(source, path, "exec", dont_inherit=True), vars(main))


def _program(main: ModuleType, words: list[str]) -> Callable[[], Any]:
    option = words[0][:2]
    if option not in ("-m", "-c"):
        sys.argv[:] = words
        return _script(main, words[0])
    words = [words[0][2:], *words[1:]] if words[0] != option else words[1:]
    if not words:
        _parser().error(f"{option} needs an argument")
    sys.argv[:] = [option, *words[1:]]
    if option == "-m":
        return partial(_run_module, words[0])
    _set_first_path("")
    return lambda: exec(compile(words[0], "<string>", "exec", dont_inherit=True), vars(main))


def _show_from(start: TracebackType | None) -> None:
    """Have the interpreter show the error that ends it from this frame on."""
    hook = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, whole: object) -> None:
        sys.excepthook = hook
        hook(kind, error.with_traceback(start), start)

    sys.excepthook = show


def main() -> None:
    words = sys.argv[1:]
    starts = (at for at, word in enumerate(words) if word[:1] != "-" or word[:2] in ("-m", "-c"))
    start = next(starts, len(words))
    options = _parser().parse_args(words[:start])
    if start == len(words):
        _parser().error("give a script, -m module or -c code")
    module = ModuleType("__main__")
    vars(module)["__builtins__"] = builtins
    if sys.version_info < (3, 14):
        module.__annotations__ = {}
    if options.report:
        report.print_at_exit()
    patch()
    run = _program(module, words[start:])
    _give_way_to(sys.path[0])
    sys.modules["__main__"] = module
    try:
        run()
    except SystemExit:
        raise
    except BaseException as error:
        frames = error.__traceback__
        while frames is not None and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        _show_from(frames)
        raise
