"""Finds transcripts in Claude Code's project folders, and tells whether two paths are the same project."""

import contextlib
import os
import re
import time
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

_SHORTEST_CUT = 126  # Claude Code cuts a long folder name at this length or later, and appends a hash.
_SETTLING_SECONDS = 3  # A new transcript may get its first rows a little after the file appears.
_WINDOWS_PATH = re.compile(r"[A-Za-z]:(?:[\\/]|$)|\\\\")


def project_key(cwd: str) -> str:
    """A key that all spellings of a path share. The disk is not read, so paths from other machines work too."""
    key = re.sub(r"[\\/]+", "/", unicodedata.normalize("NFC", cwd))
    key = key.rstrip("/") or key
    if _WINDOWS_PATH.match(cwd):
        return key.lower()
    return key


def same_project(one: str, other: str) -> bool:
    """Whether two paths lead to the same folder, even through a link. An empty or invalid path matches no other."""
    if not one or not other or "\0" in one + other:
        return False
    return project_key(one) == project_key(other) or _resolved_key(one) == _resolved_key(other)


def _resolved_key(cwd: str) -> str:
    try:
        return project_key(os.path.realpath(cwd))
    except (OSError, ValueError):
        return project_key(cwd)


def project_name(cwd: str) -> str:
    """The name of Claude Code's transcript folder for `cwd`: all but ASCII letters and digits become dashes."""
    return re.sub(r"[^A-Za-z0-9]", _dashes, unicodedata.normalize("NFC", cwd))


def _dashes(character: re.Match[str]) -> str:
    """Claude Code counts in UTF-16, so a character such as an emoji becomes two dashes."""
    if ord(character[0]) > 0xFFFF:
        return "--"
    return "-"


def project_folders(root: Path, cwd: str) -> list[Path]:
    """The folders that may hold sessions from `cwd`. Two projects can share a folder, so check each transcript."""
    projects = root / "projects"
    name = project_name(cwd)
    spellings = [name]
    if _WINDOWS_PATH.match(cwd):
        spellings.append(name[0].swapcase() + name[1:])  # The drive letter may be in either case.
    chosen_name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    found = [projects / each[:250] for each in (chosen_name, *spellings) if each]
    if len(name) > _SHORTEST_CUT:
        found += sorted(folder for each in spellings for folder in projects.glob(f"{each[:_SHORTEST_CUT]}*"))
    return distinct(folder for folder in found if os.path.isdir(folder))


def all_projects(root: Path) -> list[Path]:
    return distinct(sorted(path for path in (root / "projects").glob("*") if os.path.isdir(path)))


def distinct(paths: Iterable[Path]) -> list[Path]:
    """The paths that exist, with only one path for each file or folder that several links lead to."""
    found: dict[object, Path] = {}
    for path in paths:
        with contextlib.suppress(OSError):
            found.setdefault(identity(path, path.stat()), path)
    return list(found.values())


def identity(path: str | Path, status: os.stat_result) -> object:
    """A value that all links to one file share."""
    if not status.st_ino:  # Some network drives give files no inode number.
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def is_session_file(name: str) -> bool:
    # Claude Code 2.0 kept subagents' transcripts, named agent-*.jsonl, in the same folder as sessions.
    return name.endswith(".jsonl") and not name.startswith("agent-")


def transcripts(*folders: Path) -> list[tuple[float, Path]]:
    """The transcripts in `folders`, each with the time of its last write, newest first. No transcript is opened."""
    found = [(written, name, folder) for folder in folders for written, name in _dated_names(folder)]
    return [(written, folder / name) for written, name, folder in sorted(found, reverse=True)]


def listing(folder: Path) -> list[tuple[float, str]]:
    """The write time and name of each transcript, oldest first. The list is cached until the folder changes."""
    return _listing(folder, state_of(folder))


def state_of(folder: Path) -> tuple[int, int]:
    """A cache key that changes when a file is added to the folder or removed. Raises OSError."""
    status = folder.stat()
    now = time.time()
    if abs(now - status.st_mtime) < _SETTLING_SECONDS:
        return status.st_mtime_ns, int(now)  # While a new file may still be empty, the key changes every second.
    return status.st_mtime_ns, 0


@lru_cache(maxsize=16)
def _listing(folder: Path, _state: object) -> list[tuple[float, str]]:
    return sorted(_dated_names(folder))


def _dated_names(folder: Path) -> list[tuple[float, str]]:
    found = []
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):  # A file may be deleted while we list the folder.
                if is_session_file(entry.name) and entry.is_file():
                    found.append((entry.stat().st_mtime, entry.name))
    return found


def transcript_of(root: Path, session_id: str, cwd: str) -> Path | None:
    if not re.fullmatch(r"[\w-]{1,100}", session_id):
        return None
    # The transcript parser is imported late, because hooks that only compare paths must start quickly.
    from advisor.claude.sessions import transcript_ends

    name = f"{session_id}.jsonl"
    likely = [folder / name for folder in project_folders(root, cwd) if (folder / name).is_file()]
    if all(transcript_ends.is_stub(path) for path in likely):
        likely += sorted((root / "projects").glob(f"*/{name}"))
    return transcript_ends.fullest(distinct(likely))


def root_of(transcript: Path, default: Path) -> Path:
    """The Claude folder that holds a transcript, and whose settings governed the session, or else `default`."""
    projects = transcript.absolute().parent.parent
    if projects.name == "projects":
        return projects.parent
    return default
