"""What makes an error clear, for tests that try many inputs and cannot list each message."""

import contextlib
import inspect
import re
import traceback
import warnings
from pathlib import Path

import covey
from covey._distance.metrics.table import METRICS

PACKAGE = Path(covey.__file__).parent


def public_arguments():
    items = [getattr(covey, name) for name in covey.__all__]
    methods = [m for item in items if isinstance(item, type) for m in vars(item).values()]
    for item in (*items, *methods):
        if inspect.isfunction(item := getattr(item, "__func__", item)):
            yield from inspect.signature(item).parameters
    for definition in METRICS.values():
        yield from definition.parameters


NAMES_PER_ARGUMENT = re.compile(rf"(?<![\w'])({'|'.join(set(public_arguments()))})\b")


def is_clear(error):
    """It comes from a `raise` of ours, not from NumPy or Cython on the way, and names a cause."""
    last = traceback.extract_tb(error.__traceback__)[-1]
    file = PACKAGE / Path(last.filename).as_posix().rpartition("covey/")[2]
    if not (file.is_relative_to(PACKAGE) and file.is_file()):
        return False
    line = file.read_text("utf-8").splitlines()[last.lineno - 1]
    is_raised = re.match(r"\s*raise \w+\(", line)
    return bool(is_raised and NAMES_PER_ARGUMENT.search(str(error)))


@contextlib.contextmanager
def clear_errors(kinds=(ValueError, TypeError, MemoryError)):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            yield
        except kinds as error:
            if not is_clear(error):
                raise
