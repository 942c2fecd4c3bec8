"""The memory budget of a call."""

import contextlib
import ctypes
import functools
import platform
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import NoReturn

import psutil

from covey._utils.arguments import as_real

# A share of the total rather than of what is free, so that the choice of engine repeats.
_DEFAULT_SHARE = 0.5
_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, in versions 2 and 1 of Linux's control groups.
_LIMIT_FILES = {"": ("memory.max", "memory.high"), "memory": ("memory.limit_in_bytes",)}


def _container_limits() -> Iterator[int]:
    """Those of this process's control group, and of the groups above it."""
    if not _OWN_CGROUPS.exists():
        return
    for line in _OWN_CGROUPS.read_text().splitlines():
        _, controllers, path = line.split(":", 2)  # several may be mounted together
        group = Path(path.lstrip("/"))
        names = [name for one in controllers.split(",") for name in _LIMIT_FILES.get(one, ())]
        for mount, folder, name in product({controllers, "memory"}, (group, *group.parents), names):
            with contextlib.suppress(OSError, ValueError):  # not mounted, or "max"
                yield int((_CGROUPS / mount / folder / name).read_text())


@functools.cache
def _default_budget() -> "Budget":
    return Budget(_DEFAULT_SHARE * min([psutil.virtual_memory().total, *_container_limits()]))


def format_bytes(count: float) -> str:
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.3g} {unit}"
    return f"{count:.0f} bytes"


@dataclass(frozen=True)
class Budget:
    """The bytes of working memory that a call may allocate."""

    limit: float
    # What has been taken from the user's figure already.
    spent: float = 0.0

    @staticmethod
    def of(max_memory: float | None) -> "Budget":
        if max_memory is None:
            return _default_budget()
        return Budget(as_real(max_memory, "max_memory", above=0, infinite=True))

    def fits(self, need: float) -> bool:
        return need <= self.limit

    def make_room(self, need: float) -> None:
        """Before a large share of it is taken. glibc keeps tens of megabytes that were freed."""
        if not self.fits(4 * need) and platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)

    def less(self, spent: float) -> "Budget":
        return replace(self, limit=self.limit - spent, spent=self.spent + spent)

    def require(self, need: float, purpose: str, way_out: str) -> None:
        if not self.fits(need):
            self.refuse(need, purpose, way_out)

    def refuse(self, need: float, purpose: str, way_out: str) -> NoReturn:
        raise MemoryError(
            f"{purpose} needs {format_bytes(need + self.spent)}, but max_memory is "
            f"{format_bytes(self.limit + self.spent)}; raise max_memory, or {way_out}"
        )
