"""Reads what the board shows beyond the monitor's state: the ended sessions, and what every session has cost."""

import itertools
import threading
import time
from collections.abc import Callable, Collection

from msgspec import Struct

from advisor import words
from advisor.claude.sessions.session_files import SessionFiles
from advisor.config import Setup
from advisor.errors import describe
from advisor.history import ended, forks, titles
from advisor.history.digest import Digest
from advisor.history.ended import Candidate, PastSession
from advisor.history.forks import Share
from advisor.history.library import Library

_MOST_ENDED = 100  # Scripts can leave thousands of sessions, and the list is drawn again every second.
_DEAREST = 20  # This many of the dearest sessions are listed however old they are.
_BATCH = 10
_PUBLISH_SECONDS = 0.3


class Survey(Struct, frozen=True, eq=False):
    ended: tuple[PastSession, ...] = ()
    shares: dict[str, Share] = {}  # The keys are session ids. It is empty until every session has been read.
    has_more: bool = False  # Older sessions are left out.
    problems: tuple[str, ...] = ()
    is_complete: bool = False


def names_of(session_ids: Collection[str], setup: Setup) -> dict[str, str]:
    """Each session's title, or the start of its id if its transcript cannot be read."""
    names = {session_id: words.one_line(session_id[:8]) for session_id in session_ids}
    library = Library(setup)
    for digest in library.read(library.with_ids(session_ids)):
        title = titles.read(digest.transcript, digest.title_offsets)
        if title:
            names[digest.transcript.stem] = title
    return names


class Surveyor:
    """Works on a daemon thread, so that a long transcript never holds up the screen or the app's exit."""

    def __init__(self, setup: Setup, now: float, publish: Callable[[Survey], object]) -> None:
        self._setup = setup
        self._now = now
        self._publish = publish
        self._ended: list[PastSession] = []
        self._shares: dict[str, Share] = {}
        self._has_more = False
        self._problems: list[str] = []
        self._is_stopped = False

    def start(self) -> None:
        threading.Thread(target=self._run, name="survey", daemon=True).start()

    def stop(self) -> None:
        self._is_stopped = True

    def _run(self) -> None:
        try:
            library = Library(self._setup)
            sessions = library.all_sessions()
            self._problems += library.problems
            candidates = ended.candidates(library, sessions)
            self._read_latest(candidates)
            self._add_up_costs(library, sessions)
            self._read_dearest(candidates)
        except Exception as error:  # An uncaught error would leave the board reading for ever.
            self._problems.append(words.problem(f"Some sessions are left out. {describe(error)}"))
        if not self._is_stopped:
            self._publish(self._survey(is_complete=True))

    def _read_latest(self, candidates: list[Candidate]) -> None:
        published_at = time.monotonic()
        sessions = ended.read(candidates, self._now, self._problems)
        for past in itertools.islice(sessions, _MOST_ENDED):
            if self._is_stopped:
                return
            self._ended.append(past)
            if time.monotonic() - published_at >= _PUBLISH_SECONDS:
                self._publish(self._survey(is_complete=False))
                published_at = time.monotonic()
        self._publish(self._survey(is_complete=False))
        self._has_more = next(sessions, None) is not None

    def _add_up_costs(self, library: Library, sessions: list[SessionFiles]) -> None:
        """Reads the whole history, as the report does, because any session may have paid for a part of another."""
        digests: list[Digest] = []
        for start in range(0, len(sessions), _BATCH):
            if self._is_stopped:
                return
            digests += library.read(sessions[start : start + _BATCH])
        self._shares = forks.shares(digests, library.prices_of)

    def _read_dearest(self, candidates: list[Candidate]) -> None:
        if not self._has_more:
            return
        by_cost = sorted(self._shares, key=lambda session: -(self._shares[session].usd or 0))
        missing = set(by_cost[:_DEAREST]) - {past.advice.session.id for past in self._ended}
        wanted = [each for each in candidates if each.path.stem in missing]
        self._ended += ended.read(wanted, self._now, self._problems)

    def _survey(self, is_complete: bool) -> Survey:
        latest_first = sorted(self._ended, key=lambda past: -past.ended_at)
        return Survey(tuple(latest_first), self._shares, self._has_more, tuple(self._problems), is_complete)
