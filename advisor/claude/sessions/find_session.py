"""Finds the transcript of the session that the user means."""

import os
import re
import time
from collections.abc import Iterable
from pathlib import Path

from advisor.claude import plugin_heartbeat
from advisor.claude.sessions import after_clear, continuations, project_transcripts, running_sessions, transcript_ends
from advisor.claude.sessions.projects import Project
from advisor.claude.sessions.running_sessions import RunningSession
from advisor.errors import AdvisorError

_MOST_SEARCHED = 100  # The search for a renamed project's session opens at most this many transcripts.


def named(root: Path, name: str) -> Path:
    """Finds a transcript from its path, its session id, or the start of its session id."""
    path = Path(name).expanduser()
    if os.path.exists(path) or not re.fullmatch(r"[\w-]{1,100}", name):
        return path.absolute()
    spellings = {name, name.lower()}
    matches: set[Path] = set()
    for spelling in spellings:
        matches.update((root / "projects").glob(f"*/{spelling}*.jsonl"))
    exact_matches = {each for each in matches if each.stem in spellings}
    found = sorted(exact_matches or matches)
    ids = {each.stem for each in found}
    if len(ids) > 1:
        raise AdvisorError(f"{name} is the start of {len(ids)} session ids; give more of it")
    fullest = transcript_ends.fullest(project_transcripts.distinct(found))
    if fullest is None:
        raise AdvisorError(f"{name}: no such file, and no such session under {root}. --help lists what to give.")
    return fullest


def of_client(root: Path, client: RunningSession, live: list[RunningSession]) -> Path | None:
    """The transcript that a running client writes to, or None before the client's first prompt."""
    listed = project_transcripts.transcript_of(root, client.session_id, client.cwd)
    if listed is None:
        return None
    others = frozenset(entry.session_id for entry in live if entry.slot != client.slot)
    latest = after_clear.latest(listed, others)
    # An undo or a /resume can bring the client back to the session from before a /clear.
    if latest != listed and (
        plugin_heartbeat.is_listening(client.session_id, time.time()) or latest.stem in continuations.replaced()
    ):
        return listed
    return latest


def runs_in(root: Path, client: RunningSession, project: Project) -> bool:
    """Whether a running client is in the project's folder now, or began there and has moved."""
    if project.is_at(client.cwd):
        return True
    listed = project_transcripts.transcript_of(root, client.session_id, client.cwd)
    return listed is not None and project.began(listed)


def of_folder(root: Path, cwd: Path) -> Path | None:
    """The transcript of the session that is running in `cwd`, or else of that folder's latest session."""
    project = Project(root, cwd)
    live = running_sessions.running(root)
    own = [entry for entry in live if entry.is_certain and runs_in(root, entry, project)]
    running = _of_users_clients(root, own, live)
    if running:
        return _newest(running)
    by_write = project_transcripts.transcripts(*project.transcript_folders())
    nearby = (path for path in transcript_ends.latest_first(by_write) if project.owns(path))
    return _first_conversation(root, nearby) or _under_another_name(root, project)


def active(root: Path, cwd: Path) -> Path | None:
    """The transcript to show. None if there is no session, or if the client in `cwd` has yet to write a transcript."""
    return of_folder(root, cwd) or elsewhere(root, cwd)


def elsewhere(root: Path, cwd: Path) -> Path | None:
    """The most recently active session of any folder. None if a client in `cwd` is about to write a transcript."""
    project = Project(root, cwd)
    live = running_sessions.running(root)
    certain = [entry for entry in live if entry.is_certain]
    if _of_users_clients(root, [entry for entry in certain if runs_in(root, entry, project)], live):
        return None
    running = _newest(_of_users_clients(root, certain, live))
    if running:
        return running
    by_write = project_transcripts.transcripts(*project_transcripts.all_projects(root))
    return _first_conversation(root, transcript_ends.latest_first(by_write))


def _of_users_clients(root: Path, clients: list[RunningSession], live: list[RunningSession]) -> list[Path | None]:
    """The transcript of each client that is no teammate. A client has none before its first prompt."""
    paths = [of_client(root, client, live) for client in clients]
    return [path for path in paths if path is None or not transcript_ends.is_teammate(path)]


def _all_newest_first(root: Path) -> list[Path]:
    return [path for _, path in project_transcripts.transcripts(*project_transcripts.all_projects(root))]


def _under_another_name(root: Path, project: Project) -> Path | None:
    """Searches other projects' folders, because a renamed project's session lies under only one of its two names."""
    for path in _all_newest_first(root)[:_MOST_SEARCHED]:
        is_here = project.began(path) or project.is_at(transcript_ends.ending(path).cwd)
        if is_here and not transcript_ends.is_teammate(path):
            return path
    return None


def _first_conversation(root: Path, paths: Iterable[Path]) -> Path | None:
    """The first transcript that holds a conversation, or else the first stub, which is a transcript without one."""
    first_stub = None
    for path in paths:
        if transcript_ends.is_teammate(path):
            continue
        if not transcript_ends.is_stub(path):
            return path
        # A session that moves to another folder leaves a stub behind, so we look for the session's real transcript.
        real = project_transcripts.transcript_of(root, path.stem, "")
        if real and not transcript_ends.is_stub(real):
            return real
        if first_stub is None:
            first_stub = path
    return first_stub


def _newest(paths: list[Path | None]) -> Path | None:
    found = [path for path in paths if path]
    return max(found, key=lambda path: path.stat().st_mtime, default=None)
