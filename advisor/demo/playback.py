"""Plays the story on a fast clock, in a folder of its own, through the same monitor as a real session."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from advisor.acting.offer import UNDO, Offer
from advisor.advice.advice import Advice
from advisor.claude.plugin_heartbeat import Pause, PauseAnswer
from advisor.config import AlertsConfig, Config, Setup, TrimConfig
from advisor.demo.story import Scene, Story
from advisor.errors import AdvisorError
from advisor.history.account import account
from advisor.live.app_state import AppState
from advisor.live.monitor import Monitor
from advisor.live.plugin_orders import PluginLink, PluginState

_TICK_SECONDS = 0.1
_NOT_IN_THE_STORY = "A real session would do that now. The demo keeps to its story."


class Playback:
    """`elapsed` gives real seconds from any starting point. Only the monitor's thread moves the story on."""

    def __init__(self, root: Path, at: float, elapsed: Callable[[], float]) -> None:
        self.setup = Setup(Config(billing="api", alerts=AlertsConfig(desktop=False, bell=False)), root=root)
        self._story = Story(self.setup, at)
        self.path = self._story.main.path
        self._scenes = self._story.scenes()
        self.scene = next(self._scenes)
        self.now = self._story.main.at
        self.has_captions = True
        self._elapsed = elapsed
        self._scene_began = elapsed()
        self._skips_to: str | None = None
        self.advance()

    def advance(self) -> None:
        """Writes whatever has happened by now, and sets the story's clock."""
        elapsed = self._elapsed()
        while self.scene.name != "end" and (self._skips_to or elapsed >= self._scene_began + self.scene.lasts):
            self._scene_began = min(elapsed, self._scene_began + self.scene.lasts)
            self._next_scene()
            if self.scene.name == self._skips_to:
                self._skips_to = None
        speed = self.scene.passes / self.scene.lasts
        self.now = self._story.main.at + speed * (elapsed - self._scene_began)
        self._story.beat(self.now)

    def skip_to(self, scene: str, only_from: tuple[str, ...]) -> None:
        """Lets the viewer make the story's next move early. Raises AdvisorError in any other scene."""
        if self.scene.name not in only_from:
            raise AdvisorError(_NOT_IN_THE_STORY)
        self._skips_to = scene

    def remaining_scenes(self) -> list[Scene]:
        """Plays the story to its end at once."""
        played = [self.scene]
        while self.scene.name != "end":
            self._next_scene()
            played.append(self.scene)
        return played

    def _next_scene(self) -> None:
        self._story.main.wait(self.scene.passes)
        self.scene = next(self._scenes)

    def monitor(self) -> Monitor:
        return _NarratingMonitor(self)


class _NarratingMonitor(Monitor):
    def __init__(self, playback: Playback) -> None:
        self._playback = playback
        plugin = _StandIn(playback)
        super().__init__(Path.cwd(), playback.path, lambda: playback.setup, lambda: playback.now, _TICK_SECONDS, plugin)

    def step(self, file_events_problem: str | None = None) -> bool:
        self._playback.advance()
        return super().step(file_events_problem)

    def require_real_session(self) -> None:
        raise AdvisorError(_NOT_IN_THE_STORY)

    def _renew_week(self, now: float) -> None:
        """A thread could outlive the demo's folder, and would then read the user's own records."""
        if self._playback.scene.name == "end" and self._week.usd is None:
            self._week.usd = account.week_usd(self._playback.setup, now)

    def _build_state(self, failure: str | None, file_events_problem: str | None) -> AppState:
        state = super()._build_state(failure, file_events_problem)
        if not self._playback.has_captions:
            return state
        return replace(state, caption=self._playback.scene.caption)


class _StandIn(PluginLink):
    """Takes the plugin's place, and makes only the moves that the story has."""

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback = playback

    def is_connected(self, advice: Advice) -> bool:
        return True

    def state(self, advice: Advice, setup: Setup, now: float) -> PluginState:
        if self._playback.scene.name == "end":
            setup = replace(setup, config=replace(setup.config, trim=TrimConfig(automatic="cold")))
        return super().state(advice, setup, now)

    def answer_pause(self, pause: Pause, chosen: PauseAnswer) -> str:
        if chosen != "stop":
            raise AdvisorError(_NOT_IN_THE_STORY)
        self._playback.skip_to("end", only_from=("paused",))
        return "Stopped."

    def perform(self, accepted: Offer, setup: Setup) -> str:
        if accepted.verb not in ("trim", UNDO) or accepted.advice.session.path != self._playback.path:
            raise AdvisorError(_NOT_IN_THE_STORY)
        if accepted.verb == UNDO:
            self._playback.skip_to("undone", only_from=("trimmed",))
            return "The conversation is back as it was before the trim."
        if self._playback.scene.name == "undone":
            self._playback.skip_to("saved", only_from=("undone",))
        else:
            self._playback.skip_to("trimmed", only_from=("cold", "choosing"))
        return "Trimmed."


@contextlib.contextmanager
def staged(at: float | None = None, elapsed: Callable[[], float] = time.monotonic) -> Iterator[Playback]:
    """The user's own sessions and state are neither read nor changed."""
    with tempfile.TemporaryDirectory(prefix="session-advisor-demo-", ignore_cleanup_errors=True) as folder:
        redirected = {"CLAUDE_CONFIG_DIR": folder, "SESSION_ADVISOR_STATE": os.path.join(folder, "state")}
        before = {name: os.environ[name] for name in redirected if name in os.environ}
        os.environ.update(redirected)
        try:
            yield Playback(Path(folder), at or time.time() - 6_000, elapsed)
        finally:
            for name in redirected:
                del os.environ[name]
            os.environ.update(before)


@contextlib.contextmanager
def paused(at: float, second: float, has_captions: bool = True) -> Iterator[Monitor]:
    """The demo at that second, with all of it read, for pictures."""
    elapsed = 0.0
    with staged(at, lambda: elapsed) as demo:
        elapsed = second
        demo.advance()
        demo.has_captions = has_captions
        monitor = demo.monitor()
        monitor.open()
        while monitor.step():
            pass
        yield monitor
