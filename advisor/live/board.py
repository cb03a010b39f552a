"""Keeps advice for every running session, in each of the user's Claude folders. See also `past_sessions`."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.claude.sessions import claude_folders, find_session, running_sessions
from advisor.claude.sessions.running_sessions import RunningSession
from advisor.config import Setup
from advisor.errors import describe
from advisor.live.watched_session import WatchedSession


class BoardEntry(Struct, frozen=True):
    advice: Advice
    busy: bool

    @property
    def state(self) -> str:
        """What the session's client is doing, in a few words."""
        trouble = phrases.trouble(self.advice)
        if trouble:
            return trouble
        if self.advice.wait:
            return self.advice.wait.label
        return "busy" if self.busy else "idle"

    @property
    def at_risk_usd(self) -> float | None:
        """The extra cost if the cache expires. A cache that is already cold has nothing more to lose."""
        cache = self.advice.inputs.cache
        if cache.is_warm:
            return self.advice.prices.cold_extra
        if cache.state == "cold":
            return 0.0
        return None

    @property
    def is_warned(self) -> bool:
        is_urgent = self.advice.recommendation.urgency == "high"
        return self.advice.inputs.cache.is_warm and is_urgent

    @property
    def urgency(self) -> tuple[bool, bool, float, float]:
        """A sort key: warned sessions first, then sessions awaiting an answer, then by money at risk and expiry."""
        at_risk = round(self.at_risk_usd or 0, 2)
        deadline = self.advice.inputs.cache.expires_at or math.inf
        return not self.is_warned, not self.advice.needs_answer, -at_risk, deadline


class _Folder(Struct, frozen=True):
    """One of the user's Claude folders, with the sessions that are running under it."""

    root: Path
    setup: Setup
    live: list[RunningSession]


class Board:
    def __init__(self, root: Path, setup: Setup) -> None:
        self.problems: tuple[str, ...] = ()
        self._root = root
        self._setup = setup
        self._other_setups = [each for each in claude_folders.setups(setup) if each.root != root]
        self._watches: dict[Path, WatchedSession] = {}
        self._clients: dict[Path, RunningSession] = {}

    def rows(self, followed: Advice | None = None) -> tuple[BoardEntry, ...]:
        advice_by_path = {path: watched.advice for path, watched in self._watches.items()}
        if followed:
            advice_by_path[followed.session.path] = followed
        entries = []
        for path, client in self._clients.items():
            advice = advice_by_path.get(path)
            if advice is None:
                continue
            busy = client.busy
            if busy is None:
                busy = advice.inputs.reading.busy
            entries.append(BoardEntry(advice, busy))
        return tuple(sorted(entries, key=lambda entry: entry.urgency))

    def sweep(
        self, live: list[RunningSession], now: float, away_until: float | None = None, skip: Path | None = None
    ) -> Iterator[None]:
        """Brings each session up to date. Yields after each piece of work, so that the caller stays responsive."""
        problems: list[str] = []

        @contextlib.contextmanager
        def left_out_on_failure(path: Path | None = None) -> Iterator[None]:
            try:
                yield
            except Exception as error:  # One broken session must not stop the others or the monitor's thread.
                if path:
                    self._watches.pop(path, None)  # A session that cannot be read would show stale figures.
                problems.append(words.problem(f"A live session is left out. {describe(error)}"))

        folders = [_Folder(self._root, self._setup, live)]
        for setup in self._other_setups:
            with left_out_on_failure():
                folders.append(_Folder(setup.root, setup, running_sessions.running(setup.root)))
        problems += claude_folders.problems(self._setup)

        self._clients = {}
        folder_of: dict[Path, _Folder] = {}
        for folder in folders:
            for client in folder.live:
                with left_out_on_failure():
                    path = find_session.of_client(folder.root, client, folder.live)
                    # Two Claude folders can link to one history, and so give one session under two paths.
                    if path and all(path == each or path.stem != each.stem for each in self._clients):
                        self._clients[path] = client
                        folder_of[path] = folder
        self._watches = {path: each for path, each in self._watches.items() if path in self._clients and path != skip}
        for path in self._clients.keys() - {skip}:
            with left_out_on_failure(path):
                yield from self._refresh(path, folder_of[path], now, away_until)
        self.problems = tuple(sorted(problems))

    def _refresh(self, path: Path, folder: _Folder, now: float, away_until: float | None) -> Iterator[None]:
        if path not in self._watches:
            self._watches[path] = WatchedSession(path, folder.setup.for_transcript(path), followed=False)
        watched = self._watches[path]
        watched.poll()
        while watched.is_behind:
            yield
            watched.poll()
        # The advice depends on the status of every terminal that has this session open.
        terminals = [client for client in folder.live if client.session_id == self._clients[path].session_id]
        if watched.advise(now, terminals, away_until=away_until):
            yield
