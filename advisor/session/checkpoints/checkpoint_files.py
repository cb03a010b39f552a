"""The folder of checkpoints. Each file holds its transcript's path, a key, a checksum and the content."""

import contextlib
import os
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from advisor.store import files, records

_MOST_FILES = 100
_CHECKSUM_BYTES = 4
_LONGEST_PATH_BYTES = 4096
_ABANDONED_DRAFT_SECONDS = 600
_END = b"\0"  # This byte ends the path and the key in a header, since neither can contain a zero byte.


def folder() -> Path:
    return records.CHECKPOINTS.folder()


@contextlib.contextmanager
def writing(name: str, transcript: Path, key: bytes) -> Iterator[BinaryIO]:
    """Open a stream for a checkpoint's content. The file appears whole or not at all. Raises OSError."""
    files.make_folder(folder())
    if not _folder_is_private():
        raise PermissionError(f"others can use {folder()}")
    # The file is not synced to disk, because a file damaged by a power cut fails its checksum.
    with files.writing(folder() / name, durable=False) as file:
        file.write(_header(transcript, key) + bytes(_CHECKSUM_BYTES))
        content_start = file.tell()
        yield file
        checksum = _checksum(file, content_start)
        file.seek(content_start - _CHECKSUM_BYTES)
        file.write(checksum)


@contextlib.contextmanager
def reading(name: str, transcript: Path, key: bytes) -> Iterator[BinaryIO]:
    """Open a checkpoint's content, if the file is whole, private and has this key. Raises OSError, ValueError."""
    path = folder() / name
    if not _folder_is_private() or not stat.S_ISREG(path.lstat().st_mode):
        raise PermissionError(f"{path} is no file in a private folder")
    header = _header(transcript, key)
    with path.open("rb") as file:
        if not _is_private(os.fstat(file.fileno())):
            raise PermissionError(f"others can use {path}")
        if file.read(len(header)) != header:
            raise ValueError(f"{path} has another key")
        checksum = file.read(_CHECKSUM_BYTES)
        content_start = file.tell()
        if checksum != _checksum(file, content_start):
            raise ValueError(f"{path} is damaged")
        file.seek(content_start)
        yield file


def delete(name: str) -> None:
    with contextlib.suppress(OSError):  # Another process may have deleted the file already.
        if _folder_is_private():
            (folder() / name).unlink()


def tidy() -> None:
    """Delete the checkpoints whose transcripts are gone, and all but the newest of the others."""
    with contextlib.suppress(OSError):
        if not _folder_is_private():
            return
        with os.scandir(folder()) as listing:
            stored = [entry for entry in listing if entry.is_file(follow_symlinks=False)]
        stored.sort(key=lambda entry: entry.stat().st_mtime, reverse=True)
        for position, entry in enumerate(stored):
            if position >= _MOST_FILES or not _is_wanted(entry):
                delete(entry.name)


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    age = time.time() - entry.stat().st_mtime
    if entry.name.endswith(".tmp"):  # A draft is still being written, or its writer was killed.
        return age < _ABANDONED_DRAFT_SECONDS
    if age > records.KEEP_SECONDS:
        return False
    try:
        with open(entry.path, "rb", buffering=0) as file:
            transcript = file.read(_LONGEST_PATH_BYTES).partition(_END)[0]
    except OSError:
        return False
    return os.path.exists(transcript)


def _header(transcript: Path, key: bytes) -> bytes:
    return os.fsencode(transcript.absolute()) + _END + key + _END


def _checksum(file: BinaryIO, start: int) -> bytes:
    file.seek(start)
    checksum = 0
    while piece := file.read(1 << 18):
        checksum = zlib.crc32(piece, checksum)
    return checksum.to_bytes(_CHECKSUM_BYTES)


def _folder_is_private() -> bool:
    """Whether only this user can use the checkpoint folder. Raises OSError."""
    status = folder().lstat()
    return stat.S_ISDIR(status.st_mode) and _is_private(status)


def _is_private(status: os.stat_result) -> bool:
    if sys.platform == "win32":
        # Windows reports no owner or mode, but it keeps other users out of a user's own folder.
        return folder().resolve().is_relative_to(Path.home().resolve())
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
