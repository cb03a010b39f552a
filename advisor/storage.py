"""Files that we write: whole or not at all, and private to the user."""

import contextlib
import os
import time
from pathlib import Path
from typing import TypeVar

import msgspec

Record = TypeVar("Record")
KEEP_SECONDS = 30 * 86_400  # Claude Code's own default for transcripts


def write(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Replace `path` in one step, so that a kill or a full disk leaves the old content."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
