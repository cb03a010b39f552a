"""Plays the story on a fast clock, in a folder of its own, through the same monitor as a real session."""

import contextlib
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from advisor.acting.keep_warm_run import KeepWarmStatus
from advisor.advice.advice import Advice
from advisor.config import AlertsConfig, Config, Setup
from advisor.demo.story import Beat, Story
from advisor.errors import AdvisorError
from advisor.live.monitor import Monitor
from advisor.live.plugin_link import PluginLink
from advisor.moves.compact import COMPACT
from advisor.moves.move import Move

_TICK_SECONDS = 0.2
_ONLY_COMPACTS = "A real session would do that now. The demo can only compact its first session."


class Playback:
    """`elapsed` gives real seconds from any starting point."""

    def __init__(self, root: Path, at: float, elapsed: Callable[[], float]) -> None:
        self._root = root
        self._story = Story(root, at)
        self.path = self._story.main.path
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

    def compact(self) -> None:
        """Skips to the story's end. Raises AdvisorError if that has been played."""
        now = self.now()
        with self._lock:
            if self._story.is_compacted:
                raise AdvisorError("The demo plays only one compaction.")
            self._story.main.at, self._beats = now, self._story.ending()
            self.beat, self._beat_began = next(self._beats), self._elapsed()

    def monitor(self) -> Monitor:
        setup = Setup(Config(alerts=AlertsConfig(desktop=False)), root=self._root)
        return Monitor(Path.cwd(), self.path, lambda: setup, self.now, _TICK_SECONDS, _StandIn(self))


class _StandIn(PluginLink):
    """For the plugin."""

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback = playback

    def is_connected(self, advice: Advice) -> bool:
        return True

    def carry_out(self, advice: Advice, move: Move, setup: Setup) -> str:
        if move is not COMPACT or advice.session.path != self._playback.path:
            raise AdvisorError(_ONLY_COMPACTS)
        self._playback.compact()
        return "Compacted."

    def offer_keep_warm(self, advice: Advice, setup: Setup) -> KeepWarmStatus:
        raise AdvisorError(_ONLY_COMPACTS)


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


@contextlib.contextmanager
def paused(at: float, second: float) -> Iterator[Monitor]:
    """The demo at that second, with all of it read, for pictures."""
    elapsed = [0.0]
    with staged(at, lambda: elapsed[0]) as demo:
        elapsed[0] = second
        demo.now()
        monitor = demo.monitor()
        monitor.open()
        while monitor.step():
            pass
        yield monitor
