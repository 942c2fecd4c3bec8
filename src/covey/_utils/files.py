"""Writing a user's file, so that a failure loses nothing."""

import contextlib
import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]

_AT_ONCE = getattr(os, "O_NONBLOCK", 0)
_BY_EFFECTIVE_IDS = os.access in os.supports_effective_ids


def _opened_as_it_is(path: FilePath) -> contextlib.AbstractContextManager[BinaryIO | None]:
    """What is there, if anything, with the error that writing to it would give. A pipe that nobody
    reads is an error too, and no wait."""
    try:
        handle = os.open(path, os.O_WRONLY | _AT_ONCE)
    except FileNotFoundError:
        return contextlib.nullcontext()
    if not stat.S_ISREG(os.fstat(handle).st_mode) and hasattr(os, "O_NONBLOCK"):
        os.set_blocking(handle, True)
    return open(handle, "wb")


def _can_stand_in(draft: Path, target: Path) -> bool:
    """Give the draft the target's owner and permissions, and say whether that is all of it."""
    old, new = target.stat(), draft.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except PermissionError:
            return False
    shutil.copystat(target, draft)
    return old.st_nlink == 1


def write_whole(path: FilePath, save: Callable[[BinaryIO], object]) -> None:
    """As by opening the path for writing, except that a file is whole or as it was.

    Only a file that no other could stand in for is overwritten in place, from a finished draft.
    """
    with _opened_as_it_is(path) as old:
        if old is not None and not stat.S_ISREG(os.fstat(old.fileno()).st_mode):
            save(old)
            return
    target = Path(path).resolve()
    may_rename = old is None or os.access(target.parent, os.W_OK, effective_ids=_BY_EFFECTIVE_IDS)
    folder = target.parent if may_rename else Path(tempfile.gettempdir())
    draft = folder / f".{uuid.uuid4().hex}.covey"
    try:
        mode = 0o666 if old is None else 0o600
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            # Before there is anything in it to read.
            is_renamed = old is None or (may_rename and _can_stand_in(draft, target))
            save(file)
            file.flush()
            os.fsync(file.fileno())
        if is_renamed:
            draft.replace(target)
        else:
            shutil.copyfile(draft, target)
    except OSError as error:
        if error.filename:
            error.filename = os.fspath(path)  # and not the draft's
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    write_whole(path, lambda file: file.write(text.encode(errors="replace")))
