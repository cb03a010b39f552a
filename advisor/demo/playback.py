"""Plays the story on a fast clock, in a folder of its own, through the same monitor as a real session."""

import contextlib
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from advisor.config import AlertsConfig, Config, Setup
from advisor.demo.story import Beat, Story
from advisor.live.monitor import Monitor

_TICK_SECONDS = 0.2


class Playback:
    """`elapsed` gives real seconds from any starting point."""

    def __init__(self, root: Path, at: float, elapsed: Callable[[], float]) -> None:
        self._story = Story(root, at)
        self._beats = self._story.beats()
        self.beat: Beat | None = next(self._beats)
        self._elapsed = elapsed
        self._beat_began = elapsed()
        self._lock = threading.Lock()

    def now(self) -> float:
        """The story's time. Whatever has happened by then is written first."""
        with self._lock:
            main, elapsed = self._story.main, self._elapsed()
            while self.beat and elapsed >= self._beat_began + self.beat.lasts:
                main.wait(self.beat.passes)
                self._beat_began += self.beat.lasts
                self.beat = next(self._beats, None)
            return main.at + (elapsed - self._beat_began) * (self.beat.passes / self.beat.lasts if self.beat else 1)

    def monitor(self) -> Monitor:
        setup = Setup(Config(alerts=AlertsConfig(desktop=False)))
        return Monitor(Path.cwd(), self._story.main.path, lambda: setup, self.now, _TICK_SECONDS)


@contextlib.contextmanager
def staged(at: float | None = None, elapsed: Callable[[], float] = time.monotonic) -> Iterator[Playback]:
    """The user's own sessions and state are neither read nor changed."""
    with tempfile.TemporaryDirectory(prefix="session-advisor-demo-", ignore_cleanup_errors=True) as folder:
        redirected = {"CLAUDE_CONFIG_DIR": folder, "SESSION_ADVISOR_STATE": os.path.join(folder, "state")}
        before = {name: os.environ[name] for name in redirected if name in os.environ}
        os.environ.update(redirected)
        try:
            yield Playback(Path(folder), at or time.time() - 600, elapsed)
        finally:
            for name in redirected:
                del os.environ[name]
            os.environ.update(before)
