"""Decides which transcript the app shows. It stays with one terminal through /clear, /branch and /resume."""

import math
import time
from pathlib import Path

from advisor.claude.sessions import after_clear, find_session, project_transcripts, transcript_ends
from advisor.claude.sessions.projects import Project
from advisor.claude.sessions.running_sessions import RunningSession

_SEARCH_SECONDS = 5  # Searches are spaced out, because a transcript folder may hold thousands of files.
_ABANDONED_SECONDS = 3600


class Follower:
    """Tracks the transcript to show. If the user chose a session, only that session's continuation replaces it."""

    def __init__(self, root: Path, cwd: Path, chosen: Path | None = None) -> None:
        self.path = chosen
        self._root = root
        self._cwd = cwd
        self._chosen = chosen is not None
        self._slot: str | None = None  # A slot identifies a running client; this is the followed one's.
        self._siblings: set[str] = set()  # These are the slots of clients that ran beside the followed one.
        self._started_at = time.time()
        self._searched_at = -math.inf

    def update(self, live: list[RunningSession], successor: str | None = None) -> None:
        """`successor` is an id that the transcript has just named as its continuation."""
        if self.path is None:
            self.path = find_session.active(self._root, self._cwd)
        if self.path is None:
            return
        self.path = self._where_it_is_now(self.path)
        project = Project(self._root, self._cwd)
        client = self._own_client(live)
        self._slot = client.slot if client else None
        if client:
            self.path = find_session.of_client(self._root, client, live) or self.path
        elif successor:
            self.path = project_transcripts.transcript_of(self._root, successor, "") or self.path
        elif not live:
            self.path = after_clear.latest(self.path, None, self._started_at)
        if client and client.is_certain and find_session.runs_in(self._root, client, project):
            self._siblings = {entry.slot for entry in live}
        elif not self._chosen:
            self.path = self._started_here(live, project) or self._newer_here(self.path, live, project) or self.path

    def _where_it_is_now(self, path: Path) -> Path:
        """Claude Code moves a transcript when its session enters a worktree, and may leave a stub at the old path."""
        if path.parent.parent != self._root / "projects" or not transcript_ends.is_stub(path):
            return path
        return project_transcripts.transcript_of(self._root, path.stem, "") or path

    def _own_client(self, live: list[RunningSession]) -> RunningSession | None:
        for client in live:
            if client.slot == self._slot:
                return client
        for client in live:
            if find_session.of_client(self._root, client, live) == self.path:
                return client
        return None

    def _started_here(self, live: list[RunningSession], project: Project) -> Path | None:
        """The transcript of a client that has newly started in the app's project, if there is one."""
        self._siblings &= {entry.slot for entry in live}
        for entry in live:
            if entry.slot in self._siblings or not find_session.runs_in(self._root, entry, project):
                continue
            path = find_session.of_client(self._root, entry, live)
            if path is None or transcript_ends.is_teammate(path):
                continue
            if entry.is_certain or path.stat().st_mtime > self._started_at:
                self._slot = entry.slot
                self._siblings = {each.slot for each in live}
                return path
        return None

    def _newer_here(self, path: Path, live: list[RunningSession], project: Project) -> Path | None:
        """When no running client is listed, finds the project's latest transcript to replace an abandoned one."""
        if live or not self._may_search():
            return None
        if path.exists() and project.owns(path) and path.stat().st_mtime > self._started_at - _ABANDONED_SECONDS:
            return None
        return find_session.of_folder(self._root, self._cwd)

    def _may_search(self) -> bool:
        now = time.monotonic()
        if now - self._searched_at < _SEARCH_SECONDS:
            return False
        self._searched_at = now
        return True
