"""Reads what the board shows beyond the monitor's state: the ended sessions, and what every session has cost."""

import contextlib
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from advisor import words
from advisor.client import project_transcripts
from advisor.config import Setup
from advisor.errors import AdvisorError, describe
from advisor.live import past_sessions
from advisor.live.past_sessions import PastSession
from advisor.report import claude_folders
from advisor.session.reader import Reader, read_for_advice

DAYS = 7
_PUBLISH_SECONDS = 0.3


class Survey(Struct, frozen=True, eq=False):
    ended: tuple[PastSession, ...] = ()
    spent_usd: dict[Path, float | None] = {}  # None stands for a spend that is unknown.
    problems: tuple[str, ...] = ()
    is_complete: bool = False


def names_of(session_ids: Collection[str], setup: Setup) -> dict[str, str]:
    """Each session's title, or the start of its id if its transcript cannot be read."""
    names = {session_id: words.one_line(session_id[:8]) for session_id in session_ids}
    for folder in claude_folders.setups(setup):
        for session_id in session_ids:
            path = project_transcripts.transcript_of(folder.root, session_id, "")
            if path is None:
                continue
            with contextlib.suppress(AdvisorError):
                names[session_id] = read_for_advice(path, folder.price_table).session.title or names[session_id]
    return names


class Surveyor:
    """Works on a daemon thread, so that a long transcript never holds up the screen or the app's exit."""

    def __init__(self, setup: Setup, running: Sequence[Path], now: float, publish: Callable[[Survey], object]) -> None:
        self._setup = setup
        self._running = running
        self._now = now
        self._publish = publish
        self._ended: list[PastSession] = []
        self._spent_usd: dict[Path, float | None] = {}
        self._problems: list[str] = []
        self._is_stopped = False

    def start(self) -> None:
        threading.Thread(target=self._run, name="survey", daemon=True).start()

    def stop(self) -> None:
        self._is_stopped = True

    def _run(self) -> None:
        published_at = time.monotonic()
        try:
            for path in self._paths():
                if self._is_stopped:
                    return
                self._spent_usd[path] = self._spend_of(path)
                if time.monotonic() - published_at >= _PUBLISH_SECONDS:
                    self._publish(self._survey(is_complete=False))
                    published_at = time.monotonic()
        except Exception as error:  # An uncaught error would leave the board reading for ever.
            self._problems.append(words.one_line(f"Some sessions are left out. {describe(error)}", 400))
        self._publish(self._survey(is_complete=True))

    def _paths(self) -> Iterator[Path]:
        yield from self._running
        since = self._now - DAYS * 86_400
        for past in past_sessions.ended_since(self._setup, since, self._now, self._problems):
            self._ended.append(past)
            yield past.advice.session.path

    def _spend_of(self, path: Path) -> float | None:
        reader = Reader(path, self._setup.for_transcript(path).price_table, purpose="figures")
        try:
            reader.load()
        except AdvisorError:
            return None
        return reader.totals.spent_usd

    def _survey(self, is_complete: bool) -> Survey:
        return Survey(tuple(self._ended), dict(self._spent_usd), tuple(self._problems), is_complete)
