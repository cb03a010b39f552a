"""The transcripts that a report covers."""

import contextlib
import os
from pathlib import Path

from msgspec import Struct

from advisor.client import discovery, folders
from advisor.session.reader import CALL_LOG


class Source(Struct):
    """A transcript. Its size and age include its subagents' files, which are read with it."""

    path: Path
    size: int = 0
    written: float = 0


def locate(root: Path, name: str | None) -> list[Path]:
    """A session, a folder that sessions were started in, or a folder of transcripts. By default, all history."""
    path = discovery.named(root, name) if name else root
    if not path.is_dir():
        return [path] if name else []
    started_here = folders.project_folders(root, str(path.resolve())) if name else []
    if (path / "projects").is_dir() and not started_here:
        return [path / "projects"]
    return started_here or ([path] if name else [])


def under(folder: Path, problems: list[str]) -> list[Source]:
    sources: dict[str, Source] = {}

    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            problems.append(f"Cannot read {error.filename}: {error.strerror}")

    # A folder's files come before its subfolders, so a session is known before its subagents are.
    for at, _, names in os.walk(folder, onerror=unreadable):
        parent = f"{(at + os.sep).rpartition(f'{os.sep}subagents{os.sep}')[0]}.jsonl"
        for name in names:
            path = os.path.join(at, name)
            if name.lower().endswith(".jsonl") or name == CALL_LOG.name:
                with contextlib.suppress(FileNotFoundError):
                    status = os.stat(path)
                    source = sources.get(parent) or sources.setdefault(path, Source(Path(path)))
                    source.size += status.st_size
                    source.written = max(source.written, status.st_mtime)
    return list(sources.values())
