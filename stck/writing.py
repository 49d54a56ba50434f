"""Files that appear whole or not at all, and that only one run writes at a time."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from stck.errors import StckError

OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{suffix}")


@contextmanager
def exclusive(path: Path) -> Iterator[Path]:
    """Yield the full path, which no other run may write until the block ends.

    The system's errors in writing are given the path's name, in place of a working file's.
    """
    from filelock import FileLock, Timeout

    path = path.expanduser().resolve()
    if not path.parent.is_dir():
        raise StckError(f"Cannot write {path.name}: the folder {path.parent} does not exist.")
    if path.exists() and not path.is_file():
        raise StckError(f"Cannot write {path}: it exists and is not an ordinary file.")
    try:
        with FileLock(lock := _beside(path, "lock"), blocking=False):
            try:
                yield path
            finally:
                with suppress(OSError):  # Windows removes it only as it is released
                    lock.unlink()
    except Timeout:
        raise StckError(
            f"Another run is writing {path}; wait for it, or choose another name."
        ) from None
    except OSError as error:
        if error.errno in OUT_OF_ROOM or f"{path.name}." in str(error.filename):
            error.filename = str(path)
        raise


@contextmanager
def _working_file(path: Path) -> Iterator[Path]:
    partial = _beside(path, f"{uuid4().hex[:8]}.partial")
    try:
        partial.write_bytes(b"\0")  # a full disk still has room for an empty file
        partial.write_bytes(b"")
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def require_writable(path: Path) -> Path:
    """Fail now as writing would fail later, and return the full path."""
    with exclusive(path) as path, _working_file(path):
        return path


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of `path` only if the block finishes."""
    with exclusive(path) as path, _working_file(path) as partial:
        if path.exists():
            shutil.copymode(path, partial)
        yield partial
        partial.replace(path)
