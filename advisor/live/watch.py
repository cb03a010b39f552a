"""One session kept up to date. Its advice is worked out again only when something that it depends on changes."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from advisor.advice import surroundings
from advisor.advice.view import View, look
from advisor.config import Setup
from advisor.pricing.estimates import Lesson
from advisor.pricing.position import Hints, Surroundings
from advisor.session import reader
from advisor.session.reader import Reader
from advisor.session.session import Session

_CHUNK_BYTES = 512 << 10  # about ten milliseconds, so that no step keeps an append waiting
_CLOCK_SET_BACK_SECONDS = 2
_RELEARN_SECONDS = 30  # a sibling's compaction changes the estimates, and a new process would know


class Watch:
    """It starts from the head and tail. If `whole`, it then reads the rest, a chunk at each `poll`.

    Opening raises AdvisorError, and polling OSError.
    """

    def __init__(self, path: Path, setup: Setup, whole: bool) -> None:
        self.path = path
        self.view: View | None = None
        self.around = Surroundings()
        self._setup = setup
        self._whole = whole
        self._open()

    def _open(self) -> None:
        self._reader = reader.read(self.path, self._setup.prices, whole=False)
        self._loader = Reader(self.path, self._setup.prices) if self._whole and self.session.partial else None
        self._size = max(1, self._reader.offset)
        self._lessons: tuple[Lesson, ...] | None = None
        self._learned_at = time.monotonic()
        self._advised_for: object = None

    @property
    def session(self) -> Session:
        return self._reader.session

    @property
    def loading(self) -> float | None:
        """The share of the transcript read so far, until all of it is."""
        return min(1.0, self._loader.offset / self._size) if self._loader else None

    @property
    def is_behind(self) -> bool:
        return self._loader is not None or not self._reader.caught_up

    def poll(self) -> None:
        session = self.session
        if self._reader.poll(_CHUNK_BYTES):
            self._advised_for = None
        if self.session is not session:  # the file was truncated or replaced
            self._open()
        elif self._loader:
            self._loader.poll(_CHUNK_BYTES)
            if self._loader.caught_up:
                self._reader, self._loader, self._lessons, self._advised_for = self._loader, None, None, None

    def advise(self, now: float, hints: Hints) -> bool:
        """True if `view` is new."""
        inputs = (hints, stamps(surroundings.watched_files(self.session)))
        if time.monotonic() - self._learned_at >= _RELEARN_SECONDS:
            self._lessons = None
            if self._whole:  # the board's sessions can wait for their next change
                self._advised_for = None
        if self.view and (not self._reader.caught_up or (inputs == self._advised_for and _holds(self.view, now))):
            return False
        if self._lessons is None:
            self._learned_at = time.monotonic()
        self.around = surroundings.gather(self.session, now, self._setup.prices, self._lessons)
        self.view = look(self._reader, now, self._setup, self.around, hints)
        self._lessons, self._advised_for = self.around.lessons, inputs
        return True


def _holds(view: View, now: float) -> bool:
    advice = view.advice
    return now > advice.position.now - _CLOCK_SET_BACK_SECONDS and not (
        advice.valid_until and now >= advice.valid_until
    )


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
