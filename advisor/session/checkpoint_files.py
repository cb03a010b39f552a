"""The folder of checkpoints. Each file holds its transcript's path, a key, the content and a checksum."""

import contextlib
import io
import os
import stat
import sys
import time
import zlib
from pathlib import Path

from advisor import locations, storage

_MOST_FILES = 100
_CHECKSUM_BYTES = 4
_LONGEST_PATH_BYTES = 4096
_ABANDONED_DRAFT_SECONDS = 600
_END = b"\0"  # of the path and of the key, neither of which can contain it


def folder() -> Path:
    return locations.state_folder() / "checkpoints"


def write(name: str, transcript: Path, key: bytes, content: bytes) -> None:
    """Raises OSError."""
    folder().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder().mkdir(mode=0o700, exist_ok=True)
    if _folder_is_private():
        storage.write(folder() / name, b"".join([_header(transcript, key), content, _checksum(content)]))


def read(name: str, transcript: Path, key: bytes) -> io.BytesIO | None:
    """The content, if it is whole, has this key, and nobody else could have written it. Otherwise it is deleted."""
    path = folder() / name
    header = _header(transcript, key)
    try:
        if not _folder_is_private():
            return None
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and _is_private(status):
            data = path.read_bytes()
            content = data[len(header) : -_CHECKSUM_BYTES]
            if data.startswith(header) and data.endswith(_checksum(content)):
                return io.BytesIO(content)
    except OSError:
        return None
    delete(name)
    return None


def delete(name: str) -> None:
    with contextlib.suppress(OSError):  # another process may have been quicker
        (folder() / name).unlink()


def tidy() -> None:
    """Delete the checkpoints whose transcripts are gone, and all but the newest of the others."""
    with contextlib.suppress(OSError):
        if not _folder_is_private():
            return
        with os.scandir(folder()) as listing:
            files = [entry for entry in listing if entry.is_file(follow_symlinks=False)]
        files.sort(key=lambda entry: entry.stat().st_mtime, reverse=True)
        for position, entry in enumerate(files):
            if position >= _MOST_FILES or not _is_wanted(entry):
                delete(entry.name)


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    age = time.time() - entry.stat().st_mtime
    if entry.name.endswith(".tmp"):  # a process is writing it, or was killed while it did
        return age < _ABANDONED_DRAFT_SECONDS
    if age > storage.KEEP_SECONDS:
        return False
    try:
        with open(entry.path, "rb", buffering=0) as file:
            transcript = file.read(_LONGEST_PATH_BYTES).partition(_END)[0]
    except OSError:
        return False
    return os.path.exists(transcript)


def _header(transcript: Path, key: bytes) -> bytes:
    return os.fsencode(transcript.absolute()) + _END + key + _END


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def _folder_is_private() -> bool:
    """Raises OSError."""
    status = folder().lstat()
    return stat.S_ISDIR(status.st_mode) and _is_private(status)


def _is_private(status: os.stat_result) -> bool:
    if sys.platform == "win32":
        # Windows reports no owner or mode, but it keeps other users out of a user's own folder.
        return folder().resolve().is_relative_to(Path.home().resolve())
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
