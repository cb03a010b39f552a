"""Which session the user means."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from advisor.client import after_clear, folders, running_sessions, transcript_ends
from advisor.client.projects import Project
from advisor.client.running_sessions import RunningSession
from advisor.errors import AdvisorError

_STRAYS = 100  # how many of the newest transcripts are opened in search of one that moved far


def named(root: Path, name: str) -> Path:
    """A path, or a session id, or the start of one."""
    path = Path(name).expanduser()
    if os.path.exists(path) or not re.fullmatch(r"[\w-]{1,100}", name):
        return path.absolute()
    spellings = {name, name.lower()}
    found = sorted({each for prefix in spellings for each in (root / "projects").glob(f"*/{prefix}*.jsonl")})
    found = [each for each in found if each.stem in spellings] or found
    if len(ids := {each.stem for each in found}) > 1:
        raise AdvisorError(f"{name} is the start of {len(ids)} session ids; give more of it")
    if fullest := transcript_ends.fullest(folders.distinct(found)):
        return fullest
    raise AdvisorError(f"{name}: no such file, and no such session under {root}. --help lists what to give.")


def of_client(root: Path, client: RunningSession, live: list[RunningSession]) -> Path | None:
    """The transcript that a running client writes to. None until its first prompt."""
    listed = folders.transcript_of(root, client.session_id, client.cwd)
    others = frozenset(entry.session_id for entry in live if entry.slot != client.slot)
    return listed and after_clear.latest(listed, others)


def runs_in(root: Path, client: RunningSession, project: Project) -> bool:
    """It is there now, or it began there and has moved."""
    if project.is_at(client.cwd):
        return True
    listed = folders.transcript_of(root, client.session_id, client.cwd)
    return listed is not None and project.began(listed)


def of_folder(root: Path, cwd: Path) -> Path | None:
    """This folder's live session, else its latest."""
    project, live = Project(root, cwd), running_sessions.running(root)
    if own := [entry for entry in live if entry.is_certain and runs_in(root, entry, project)]:
        return _newest([of_client(root, entry, live) for entry in own])
    nearby = (path for _, path in folders.transcripts(*project.transcript_folders()) if project.owns(path))
    return _first_conversation(root, nearby) or _strayed(root, project)


def active(root: Path, cwd: Path) -> Path | None:
    """None while there is nothing to show, or while this folder's client has yet to write its transcript."""
    return of_folder(root, cwd) or elsewhere(root, cwd)


def elsewhere(root: Path, cwd: Path) -> Path | None:
    """The most recently active session, for a folder that has none and no client about to write one."""
    project, live = Project(root, cwd), running_sessions.running(root)
    certain = [entry for entry in live if entry.is_certain]
    if any(runs_in(root, entry, project) for entry in certain):
        return None
    running = _newest([of_client(root, entry, live) for entry in certain])
    return running or _first_conversation(root, (path for _, path in folders.transcripts(*folders.all_projects(root))))


def _strayed(root: Path, project: Project) -> Path | None:
    """A session of a project that was renamed lies under only one of its two names."""
    recent = (path for _, path in folders.transcripts(*folders.all_projects(root))[:_STRAYS])
    return next(
        (path for path in recent if project.began(path) or project.is_at(transcript_ends.ending(path).cwd)), None
    )


def _first_conversation(root: Path, paths: Iterable[Path]) -> Path | None:
    """A stub stands for the real file where there is one, and for itself only where there is nothing else."""
    stub = None
    for path in paths:
        real = folders.transcript_of(root, path.stem, "") if transcript_ends.is_stub(path) else path
        if real and not transcript_ends.is_stub(real):
            return real
        stub = stub or path
    return stub


def _newest(paths: list[Path | None]) -> Path | None:
    return max(filter(None, paths), key=lambda path: path.stat().st_mtime, default=None)
