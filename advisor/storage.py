"""Writes our files so that each is complete or absent, and private to the user. Also loads and prunes them."""

import contextlib
import errno
import os
import sys
import time
from pathlib import Path
from typing import TypeVar

import msgspec

Record = TypeVar("Record")
KEEP_SECONDS = 30 * 86_400  # We keep our files as long as Claude Code keeps transcripts by default.


def write(path: Path, data: bytes, like: os.stat_result | None = None) -> None:
    """Replaces a file in one step, so that a crash or a full disk leaves the old content.

    The new file takes its owner and mode from `like`, if that is given.
    """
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
    """Gives one of the user's own JSON files new content, and keeps the file's owner, mode and links."""
    path = path.resolve()
    status = path.stat()
    if status.st_nlink == 1:
        try:
            write(path, data, like=status)
            return
        except OSError as error:
            # A file that another user owns, or that is mounted into a container, can only be rewritten in place.
            if not isinstance(error, PermissionError) and error.errno not in (errno.EBUSY, errno.EINVAL):
                raise
    with path.open("r+b") as file:
        # Padding the file with spaces first reserves the room, so a full disk leaves the old JSON valid.
        file.seek(0, os.SEEK_END)
        file.write(b" " * (len(data) - status.st_size))
        file.flush()
        os.fsync(file.fileno())
        file.seek(0)
        file.write(data)
        file.truncate()


def save(path: Path, record: object) -> None:
    """Stores a record as JSON. Whenever this creates a file, old files in the same folder are deleted."""
    is_new = not path.exists()
    write(path, msgspec.json.encode(record))
    if is_new:
        prune(path.parent)


def load(path: Path, kind: type[Record]) -> Record | None:
    """Loads a stored record. Returns None if the file is absent or damaged."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, ValueError, RecursionError):
        return None


def claim(path: Path) -> bool:
    """Creates a marker file. Returns True only in the first of any number of processes that try."""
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
        with contextlib.suppress(OSError):  # Another process may be deleting the same old files.
            if path.stat().st_mtime < oldest:
                path.unlink()
