"""One session kept up to date. Its advice is worked out again only when something that it depends on changes."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from advisor.advice import conversation, external_facts, user_choices
from advisor.advice.advice import Advice
from advisor.advice.engine import advise
from advisor.automatic import modes
from advisor.claude import plugin_heartbeat
from advisor.config import Setup
from advisor.keep_warm import stored_run
from advisor.pricing.estimates import Calibration
from advisor.pricing.inputs import ExternalFacts
from advisor.session.reader import Reader
from advisor.session.session import Session
from advisor.store import records

_CHUNK_BYTES = 512 << 10  # A chunk takes about ten milliseconds to read, so new rows never wait long.
_SMALL_BYTES = 2 << 20  # A transcript up to this size can be read whole before the app's first frame.
_CLOCK_SET_BACK_SECONDS = 2
# Calibrations are reloaded this often, because a compaction in another session changes the size estimates.
_RELEARN_SECONDS = 60


class WatchedSession:
    """A long transcript is read a chunk at each `poll`. Opening raises AdvisorError, and polling OSError."""

    def __init__(self, path: Path, setup: Setup, followed: bool) -> None:
        self.path = path
        self.advice: Advice | None = None
        self.outside = ExternalFacts()
        self._setup = setup
        self._is_followed = followed
        self._reader = Reader(path, setup.price_table, purpose="everything" if followed else "advice")
        self._calibrations: tuple[Calibration, ...] | None = None
        self._learned_at = time.monotonic()
        self._advised_for: object = None
        self._nothing_yet = Session(path, setup.price_table)
        self._reader.open()
        self._size = self._reader.size()
        self._is_first_read = True
        self._may_resume = True
        if followed and self._size <= _SMALL_BYTES:
            self._reader.resume()
            self._reader.catch_up()
            self._is_first_read = False
            self._may_resume = False

    @property
    def session(self) -> Session:
        """The session is empty until the first read ends, so that no caller mistakes a part for the whole."""
        if self._is_first_read:
            return self._nothing_yet
        return self._reader.session

    @property
    def loading(self) -> float | None:
        """The share of the files read so far, during a first read."""
        if not self._is_first_read:
            return None
        read = self._reader.bytes_read
        return read / max(self._size, read + 1)  # The transcript may have grown since its size was taken.

    @property
    def is_behind(self) -> bool:
        return self._is_first_read or not self._reader.caught_up

    def poll(self) -> None:
        if self._may_resume:
            self._may_resume = False
            self._reader.resume()
        session = self._reader.session
        if self._reader.poll(_CHUNK_BYTES):
            self._advised_for = None
        if self._reader.session is not session:  # The reader starts over if the file is truncated or replaced.
            self.advice = None
            self._calibrations = None
            self._size = self._reader.size()
            self._is_first_read = True
        if self._reader.caught_up:
            self._is_first_read = False

    def advise(self, now: float, changes: object = None, **assumed: object) -> bool:
        """Renews `advice` if it is out of date, and returns whether it did.

        A different value of `changes` forces new advice. `assumed` overrides the user's stored choices.
        """
        if self._is_first_read:
            return False
        session = self.session
        files = [*external_facts.watched_files(self._setup.root, session), *user_choices.files(session.id)]
        files += [records.KEEPING_WARM.file(session.id), records.AUTOMATIC.folder()]
        plugin = plugin_heartbeat.facts(self._setup.root, session.id, now)
        depends_on = (assumed, changes, stamps(files), plugin)
        if time.monotonic() - self._learned_at >= _RELEARN_SECONDS:
            self._calibrations = None
            self._advised_for = None
        if self.advice:
            if not self._reader.caught_up:
                return False
            if depends_on == self._advised_for and _is_still_valid(self.advice, now):
                return False

        if self._calibrations is None:
            self._learned_at = time.monotonic()
        gathered = external_facts.gather(session, now, self._setup, self._calibrations)
        self.outside = _with_stored_run(gathered, session.id)
        overrides = {name: value for name, value in assumed.items() if value is not None}
        choices = replace(user_choices.load(session, now), **overrides)
        self.advice = advise(
            session, now, modes.in_force(self._setup, session.id), self.outside, choices, self._reader.totals
        )
        if self._is_followed:
            self.advice = conversation.with_earlier_spend(self.advice, self._setup.price_table)
        self._calibrations = self.outside.calibrations
        self._advised_for = depends_on
        return True


def _with_stored_run(outside: ExternalFacts, session_id: str) -> ExternalFacts:
    """The stored run shows at once that pings were stopped or planned anew. The heartbeat follows later."""
    if outside.plugin.kept_warm_until is None:
        return outside
    run = stored_run.load(session_id)
    until = run.warm_until if run and run.is_active else None
    return replace(outside, plugin=replace(outside.plugin, kept_warm_until=until))


def _is_still_valid(advice: Advice, now: float) -> bool:
    is_outdated = advice.valid_until is not None and now >= advice.valid_until
    return now > advice.inputs.now - _CLOCK_SET_BACK_SECONDS and not is_outdated


def stamps(paths: Iterable[Path]) -> list[object]:
    """A value that changes when any of the files does."""
    found: list[object] = []
    for path in paths:
        try:
            status = os.stat(path)
            found.append((status.st_ino, status.st_size, status.st_mtime_ns))
        except OSError:
            found.append(None)
    return found
