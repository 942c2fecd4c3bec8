"""The report of `--report`. Every process appends a line for each call to one file."""

import atexit
import os
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress

_MAX_REASONS = 5

log: str | None = None


def note(label: str, reason: Exception | None) -> None:
    """Without a reason, covey took the call."""
    if log is None:
        return
    # The rest of a message advises a caller of covey's own.
    why = "" if reason is None else str(reason).partition(";")[0] or type(reason).__name__
    with suppress(OSError), open(log, "a", encoding="utf-8", opener=_if_there) as file:
        file.write(f"{label} {' '.join(why.split())}\n")


def _if_there(path: str, flags: int) -> int:
    """A worker may outlive the report."""
    return os.open(path, flags & ~os.O_CREAT)


def text_of(lines: Iterable[str]) -> str:
    calls: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for line in lines:
        label, _, reason = line.strip().partition(" ")
        calls[label][reason] += 1
    taken = {label: reasons.pop("", 0) for label, reasons in sorted(calls.items())}
    total = sum(taken.values()) + sum(reasons.total() for reasons in calls.values())
    text = [f"covey took {sum(taken.values())} of {total} calls"]
    for label, count in taken.items():
        text.append(f"  {label}: took {count} of {count + calls[label].total()}")
        shown = calls[label].most_common(_MAX_REASONS)
        if others := calls[label].total() - sum(left for _, left in shown):
            shown.append(("other reasons", others))
        text += [f"    left {left}: {reason}" for reason, left in shown]
    return "\n".join(text)


def print_at_exit() -> None:
    global log
    descriptor, log = tempfile.mkstemp(prefix="covey-report-")
    os.close(descriptor)
    atexit.register(_print, log, os.getpid())


def _print(path: str, owner: int) -> None:
    if os.getpid() != owner:  # but a fork
        return
    with open(path, encoding="utf-8") as lines:
        text = text_of(lines)
    os.remove(path)
    with suppress(OSError, ValueError):  # the program has closed it
        sys.stdout.flush()
    print(text, file=sys.__stderr__)
