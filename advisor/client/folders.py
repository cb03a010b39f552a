"""Where transcripts lie under Claude Code's root."""

import contextlib
import os
import re
import unicodedata
from pathlib import Path

_SHORTEST_CUT = 126  # long names are cut here or later, and end in a hash


def project_name(cwd: str) -> str:
    """One dash for each UTF-16 unit that is no ASCII letter or digit."""
    composed = unicodedata.normalize("NFC", cwd)
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", composed)


def project_folders(root: Path, cwd: str) -> list[Path]:
    """The folders that may hold sessions from `cwd`. The name is lossy, so rows must confirm it."""
    name = project_name(cwd)
    found = [root / "projects" / each for each in (os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME"), name[:250]) if each]
    if len(name) > _SHORTEST_CUT:
        found += sorted((root / "projects").glob(f"{name[:_SHORTEST_CUT]}*"))
    return [folder for folder in dict.fromkeys(found) if os.path.isdir(folder)]


def all_projects(root: Path) -> list[Path]:
    return sorted(path for path in (root / "projects").glob("*") if path.is_dir())


def is_session_file(name: str) -> bool:
    return name.endswith(".jsonl") and not name.startswith("agent-")  # 2.0 kept subagents beside their parent


def transcripts(*folders: Path) -> list[tuple[float, Path]]:
    """With the time of their last write, newest first. None is opened."""
    found = []
    for folder in folders:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):  # it may vanish while we look
                    if is_session_file(entry.name) and entry.is_file():
                        found.append((entry.stat().st_mtime, folder / entry.name))
    return sorted(found, key=lambda each: (each[0], each[1].name), reverse=True)


def transcript_of(root: Path, session_id: str, cwd: str) -> Path | None:
    if not re.fullmatch(r"[\w-]{1,100}", session_id):
        return None
    name = f"{session_id}.jsonl"
    likely = next((path for folder in project_folders(root, cwd) if (path := folder / name).is_file()), None)
    return likely or next((root / "projects").glob(f"*/{name}"), None)


def root_of(transcript: Path, default: Path) -> Path:
    """A transcript's own root where it lies in one, since that root's settings governed it."""
    projects = transcript.absolute().parent.parent
    return projects.parent if projects.name == "projects" else default
