"""Where transcripts lie under Claude Code's root, and when two paths are one project."""

import contextlib
import os
import re
import time
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

_SHORTEST_CUT = 126  # long names are cut here or later, and end in a hash
_SETTLING_SECONDS = 3  # a new file may get its first rows a little after it appears
_WINDOWS_PATH = re.compile(r"[A-Za-z]:(?:[\\/]|$)|\\\\")


def project_key(cwd: str) -> str:
    """The same for every spelling of a path. It never looks at the disk, so it suits paths from other machines."""
    key = re.sub(r"[\\/]+", "/", unicodedata.normalize("NFC", cwd))
    key = key.rstrip("/") or key
    return key.lower() if _WINDOWS_PATH.match(cwd) else key


def same_project(one: str, other: str) -> bool:
    """Also through a link. An unknown path is the same as nothing."""
    if not one or not other or "\0" in one + other:
        return False
    return project_key(one) == project_key(other) or _resolved_key(one) == _resolved_key(other)


def _resolved_key(cwd: str) -> str:
    try:
        return project_key(os.path.realpath(cwd))
    except (OSError, ValueError):
        return project_key(cwd)


def project_name(cwd: str) -> str:
    """One dash for each UTF-16 unit that is no ASCII letter or digit."""
    composed = unicodedata.normalize("NFC", cwd)
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", composed)


def project_folders(root: Path, cwd: str) -> list[Path]:
    """The folders that may hold sessions from `cwd`. The name is lossy, so rows must confirm it."""
    name, projects = project_name(cwd), root / "projects"
    names = [name, name[0].swapcase() + name[1:]] if _WINDOWS_PATH.match(cwd) else [name]
    found = [projects / each[:250] for each in (os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME"), *names) if each]
    if len(name) > _SHORTEST_CUT:
        found += sorted(folder for each in names for folder in projects.glob(f"{each[:_SHORTEST_CUT]}*"))
    return distinct(folder for folder in found if os.path.isdir(folder))


def all_projects(root: Path) -> list[Path]:
    return distinct(sorted(path for path in (root / "projects").glob("*") if os.path.isdir(path)))


def distinct(paths: Iterable[Path]) -> list[Path]:
    """Those that exist, each once however many links lead to it."""
    found: dict[object, Path] = {}
    for path in paths:
        with contextlib.suppress(OSError):
            found.setdefault(identity(path, path.stat()), path)
    return list(found.values())


def identity(path: str | Path, status: os.stat_result) -> object:
    """Some network drives number no files."""
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def is_session_file(name: str) -> bool:
    return name.endswith(".jsonl") and not name.startswith("agent-")  # 2.0 kept subagents beside their parent


def transcripts(*folders: Path) -> list[tuple[float, Path]]:
    """With the time of their last write, newest first. None is opened."""
    found = [(written, name, folder) for folder in folders for written, name in _dated_names(folder)]
    return [(written, folder / name) for written, name, folder in sorted(found, reverse=True)]


def listing(folder: Path) -> list[tuple[float, str]]:
    """Transcripts' times and names, oldest first, as of the folder's last change. Cheap to ask for each session."""
    return _listing(folder, state_of(folder))


def state_of(folder: Path) -> tuple[int, int]:
    """Differs once a file has come or gone. Raises OSError."""
    status, now = folder.stat(), time.time()
    return status.st_mtime_ns, int(now) if abs(now - status.st_mtime) < _SETTLING_SECONDS else 0


@lru_cache(maxsize=16)
def _listing(folder: Path, _state: object) -> list[tuple[float, str]]:
    return sorted(_dated_names(folder))


def _dated_names(folder: Path) -> list[tuple[float, str]]:
    found = []
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):  # it may vanish while we look
                if is_session_file(entry.name) and entry.is_file():
                    found.append((entry.stat().st_mtime, entry.name))
    return found


def transcript_of(root: Path, session_id: str, cwd: str) -> Path | None:
    if not re.fullmatch(r"[\w-]{1,100}", session_id):
        return None
    from advisor.client import transcript_ends  # hooks that only compare paths need no parser

    name = f"{session_id}.jsonl"
    likely = [path for folder in project_folders(root, cwd) if (path := folder / name).is_file()]
    if all(map(transcript_ends.is_stub, likely)):
        likely += sorted((root / "projects").glob(f"*/{name}"))
    return transcript_ends.fullest(distinct(likely))


def root_of(transcript: Path, default: Path) -> Path:
    """A transcript's own root where it lies in one, since that root's settings governed it."""
    projects = transcript.absolute().parent.parent
    return projects.parent if projects.name == "projects" else default
