"""One session kept up to date. Its advice is worked out again only when something that it depends on changes."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from advisor.advice import external, hints
from advisor.advice.advice import Advice
from advisor.advice.engine import advise
from advisor.config import Setup
from advisor.pricing.estimates import Calibration
from advisor.pricing.inputs import ExternalFacts
from advisor.session import reader
from advisor.session.session import Session

_CHUNK_BYTES = 512 << 10  # about ten milliseconds, so that no step keeps an append waiting
_CLOCK_SET_BACK_SECONDS = 2
_RELEARN_SECONDS = 60  # a sibling's compaction changes the estimates, and a new process would know


class WatchedSession:
    """A long transcript is read a chunk at each `poll`. Opening raises AdvisorError, and polling OSError."""

    def __init__(self, path: Path, setup: Setup, followed: bool) -> None:
        self.path = path
        self.advice: Advice | None = None
        self.outside = ExternalFacts()
        self._setup = setup
        self._reader = reader.read(path, setup.prices) if followed else reader.read_for_advice(path, setup.prices)
        self._calibrations: tuple[Calibration, ...] | None = None
        self._learned_at = time.monotonic()
        self._advised_for: object = None

    @property
    def session(self) -> Session:
        return self._reader.session

    @property
    def loading(self) -> float | None:
        """The share of the transcript read so far, until all of it is."""
        return None

    @property
    def is_behind(self) -> bool:
        return not self._reader.caught_up

    def poll(self) -> None:
        session = self.session
        if self._reader.poll(_CHUNK_BYTES):
            self._advised_for = None
        if self.session is not session:  # the file was truncated or replaced
            self._calibrations = None

    def advise(self, now: float, changes: object = None, **assumed: object) -> bool:
        """True if `advice` is new. `changes` is any value that differs when something else calls for new advice."""
        session = self.session
        grounds = (
            assumed,
            changes,
            stamps([*external.watched_files(self._setup.root, session), *hints.files(session.id)]),
        )
        if time.monotonic() - self._learned_at >= _RELEARN_SECONDS:
            self._calibrations = self._advised_for = None
        if self.advice and (not self._reader.caught_up or (grounds == self._advised_for and _holds(self.advice, now))):
            return False
        if self._calibrations is None:
            self._learned_at = time.monotonic()
        self.outside = external.gather(session, now, self._setup, self._calibrations)
        told = replace(hints.load(session, now), **{name: each for name, each in assumed.items() if each is not None})
        self.advice = advise(session, now, self._setup, self.outside, told, self._reader.totals)
        self._calibrations, self._advised_for = self.outside.calibrations, grounds
        return True


def _holds(advice: Advice, now: float) -> bool:
    is_outdated = advice.valid_until is not None and now >= advice.valid_until
    return now > advice.inputs.now - _CLOCK_SET_BACK_SECONDS and not is_outdated


def stamps(paths: Iterable[Path]) -> list[tuple[int, int, int] | None]:
    """A value that changes when any of the files does."""
    found: list[tuple[int, int, int] | None] = []
    for path in paths:
        try:
            status = os.stat(path)
            found.append((status.st_ino, status.st_size, status.st_mtime_ns))
        except OSError:
            found.append(None)
    return found
