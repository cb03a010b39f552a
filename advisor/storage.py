"""Files that we write: whole or not at all, and private to the user."""

import contextlib
import errno
import os
import sys
import time
from pathlib import Path
from typing import TypeVar

import msgspec

Record = TypeVar("Record")
KEEP_SECONDS = 30 * 86_400  # Claude Code's own default for transcripts


def write(path: Path, data: bytes, like: os.stat_result | None = None) -> None:
    """Replace `path` in one step, so that a kill or a full disk leaves the old content. `like` gives owner and mode."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if like:
            if sys.platform != "win32":
                os.chown(draft, like.st_uid, like.st_gid)
            draft.chmod(like.st_mode & 0o7777)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def rewrite(path: Path, data: bytes) -> None:
    """Give the user's own JSON file new content. Its owner, its mode and every link to it stay."""
    path = path.resolve()
    status = path.stat()
    if status.st_nlink == 1:
        try:
            write(path, data, like=status)
            return
        except OSError as error:  # it is someone else's, or it is mounted into a container
            if not isinstance(error, PermissionError) and error.errno not in (errno.EBUSY, errno.EINVAL):
                raise
    with path.open("r+b") as file:
        # Take the room first: a full disk then leaves the old content, and JSON allows the spaces after it.
        file.seek(0, os.SEEK_END)
        file.write(b" " * (len(data) - status.st_size))
        file.flush()
        os.fsync(file.fileno())
        file.seek(0)
        file.write(data)
        file.truncate()


def save(path: Path, record: object) -> None:
    """Store a record. A new file is the occasion to drop its stale neighbours."""
    is_new = not path.exists()
    write(path, msgspec.json.encode(record))
    if is_new:
        prune(path.parent)


def load(path: Path, kind: type[Record]) -> Record | None:
    """A stored record, or None where it is absent or damaged."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, ValueError, RecursionError):
        return None


def claim(path: Path) -> bool:
    """True for only the first of any number of processes to ask."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return False
    prune(path.parent)
    return True


def prune(folder: Path) -> None:
    oldest = time.time() - KEEP_SECONDS
    for path in folder.iterdir():
        with contextlib.suppress(OSError):  # another process may be pruning too
            if path.stat().st_mtime < oldest:
                path.unlink()
