"""Keeps to one terminal's session through /clear, /branch and /resume, and never strays to a sibling's."""

import math
import time
from pathlib import Path

from advisor.client import after_clear, find_session, folders, transcript_ends
from advisor.client.projects import Project
from advisor.client.running_sessions import RunningSession

_SEARCH_SECONDS = 5  # between searches of folders that may hold thousands of files
_ABANDONED_SECONDS = 3600


class Follower:
    """A session that the user chose is left only for its own successor."""

    def __init__(self, root: Path, cwd: Path, chosen: Path | None = None) -> None:
        self.path = chosen
        self._root = root
        self._cwd = cwd
        self._chosen = chosen is not None
        self._slot: str | None = None  # of the client that we follow
        self._siblings: set[str] = set()  # clients that ran beside it
        self._since = time.time()
        self._searched = -math.inf

    def update(self, live: list[RunningSession], successor: str | None = None) -> None:
        """`successor` is an id that the transcript has just named as its continuation."""
        if self.path is None:
            self.path = find_session.active(self._root, self._cwd)
        if self.path is None:
            return
        self.path, project = self._where_it_is_now(self.path), Project(self._root, self._cwd)
        client = self._own_client(live)
        self._slot = client.slot if client else None
        if client:
            self.path = find_session.of_client(self._root, client, live) or self.path
        elif successor:
            self.path = folders.transcript_of(self._root, successor, "") or self.path
        elif not live:
            self.path = after_clear.latest(self.path, None, self._since)
        if client and client.is_certain and find_session.runs_in(self._root, client, project):
            self._siblings = {entry.slot for entry in live}
        elif not self._chosen:
            self.path = self._started_here(live, project) or self._newer_here(self.path, live, project) or self.path

    def _where_it_is_now(self, path: Path) -> Path:
        """A session that enters a worktree takes its file along, and may leave a stub."""
        if path.parent.parent != self._root / "projects" or not transcript_ends.is_stub(path):
            return path
        return folders.transcript_of(self._root, path.stem, "") or path

    def _own_client(self, live: list[RunningSession]) -> RunningSession | None:
        known = (entry for entry in live if entry.slot == self._slot)
        writing = (entry for entry in live if find_session.of_client(self._root, entry, live) == self.path)
        return next(known, None) or next(writing, None)

    def _started_here(self, live: list[RunningSession], project: Project) -> Path | None:
        """Ours has ended, may have, or belongs to another folder, so a client that starts in this one takes over."""
        self._siblings &= {entry.slot for entry in live}
        for entry in live:
            if entry.slot in self._siblings or not find_session.runs_in(self._root, entry, project):
                continue
            path = find_session.of_client(self._root, entry, live)
            if path and (entry.is_certain or path.stat().st_mtime > self._since):
                self._slot, self._siblings = entry.slot, {each.slot for each in live}
                return path
        return None

    def _newer_here(self, path: Path, live: list[RunningSession], project: Project) -> Path | None:
        """For clients that keep no registry. Only a session that was long over when we came is given up."""
        if live or not self._may_search():
            return None
        if path.exists() and project.owns(path) and path.stat().st_mtime > self._since - _ABANDONED_SECONDS:
            return None
        return find_session.of_folder(self._root, self._cwd)

    def _may_search(self) -> bool:
        now = time.monotonic()
        if now - self._searched < _SEARCH_SECONDS:
            return False
        self._searched = now
        return True
