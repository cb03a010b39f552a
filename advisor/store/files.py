"""The one writer of files. What it writes is whole or absent, and private to the user."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

Record = TypeVar("Record")
_Result = TypeVar("_Result")

_WINDOWS_TRIES = 100
_WINDOWS_PAUSE_SECONDS = 0.01


def make_folder(folder: Path) -> None:
    """Creates a private folder. `mkdir(parents=True)` would leave the folders above it open to others."""
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except FileNotFoundError:
        if folder.parent == folder:
            raise
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


@contextlib.contextmanager
def writing(path: Path, *, durable: bool = True, like: os.stat_result | None = None) -> Iterator[BinaryIO]:
    """A stream that replaces the file in one step when it closes, so a crash or a full disk leaves the old content.

    A `durable` write waits for the disk. That is slow, and needless for what can be made again.
    The new file takes its owner and mode from `like`, if that is given.
    """
    make_folder(path.parent)
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "x+b", opener=_open_privately) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if like:
            if sys.platform != "win32":
                os.chown(draft, like.st_uid, like.st_gid)
            draft.chmod(like.st_mode & 0o7777)
        replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, data: bytes, *, durable: bool = True, like: os.stat_result | None = None) -> None:
    with writing(path, durable=durable, like=like) as file:
        file.write(data)


def replace(source: Path, target: Path) -> None:
    _patiently(lambda: source.replace(target))


def delete(path: Path) -> None:
    """Raises FileNotFoundError if the file is not there, as when another process has taken it."""
    _patiently(path.unlink)


def append(path: Path, line: bytes, most_bytes: int) -> None:
    """Adds a line in one write, so several processes can append at once. A full log loses its older half first."""
    make_folder(path.parent)
    if path.exists() and path.stat().st_size > most_bytes:
        newer_half = path.read_bytes()[-most_bytes // 2 :]
        _, _, whole_lines = newer_half.partition(b"\n")
        write(path, whole_lines)
    with open(path, "ab", opener=_open_privately) as log:
        log.write(line + b"\n")


def claim(path: Path) -> bool:
    """Creates an empty file. Returns True only in the first of any number of processes that try."""
    make_folder(path.parent)
    try:
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return False
    return True


def save(path: Path, record: object) -> None:
    write(path, msgspec.json.encode(record))


def load(path: Path, record_type: type[Record]) -> Record | None:
    """Reads a JSON file. Returns None if it is absent or damaged."""
    try:
        return msgspec.json.decode(_patiently(path.read_bytes), type=record_type)
    except (OSError, ValueError, RecursionError):
        return None


def _patiently(action: Callable[[], _Result]) -> _Result:
    """Windows refuses to replace or delete a file that anyone has open, and to open one that is being replaced.

    That passes within moments, so there the action is tried for a second.
    """
    if sys.platform == "win32":
        for _ in range(_WINDOWS_TRIES):
            try:
                return action()
            except PermissionError:
                time.sleep(_WINDOWS_PAUSE_SECONDS)
    return action()


def _open_privately(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)
