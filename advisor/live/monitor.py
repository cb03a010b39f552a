"""The app's one worker. It follows, reads and advises in short steps, and publishes each new state."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from queue import SimpleQueue

from advisor import locations, words
from advisor.advice import calibrations
from advisor.brief import delivery
from advisor.client import client_figures, running_sessions
from advisor.client.running_sessions import RunningSession
from advisor.config import Setup
from advisor.errors import AdvisorError, describe
from advisor.hooks import settings_entries
from advisor.live.alerts import Alert, Alerts
from advisor.live.app_state import AppState, SessionPast, guard_note, past_of
from advisor.live.board import Board
from advisor.live.plugin_link import PluginLink, PluginState
from advisor.live.session_follower import Follower
from advisor.live.watched_session import WatchedSession, stamps

_SWEEP_SECONDS = 3
_IDLE_TICKS = 3  # file events end the wait, so looking every second would only cost power
_GATHER_SECONDS = 0.01  # rows come in bursts, and one pass will do for a burst
_PROGRESS_STEPS = 20


class Monitor:
    """`say`, `edit_brief`, `follow` and `stop` may be called from any thread."""

    def __init__(
        self,
        cwd: Path,
        chosen: Path | None,
        load_setup: Callable[[], Setup],
        clock: Callable[[], float] = time.time,
        tick: float = 1.0,
        plugin: PluginLink | None = None,
    ) -> None:
        self.plugin = plugin or PluginLink()
        self.state = AppState()
        self.clock = clock
        self.tick = tick
        self._cwd = cwd
        self._load_setup = load_setup
        self._config_stamp = stamps([locations.config_file()])
        self.setup = load_setup()
        self._root = self.setup.root
        self._follower = Follower(self._root, cwd, chosen)
        self._board = Board(self._root, self.setup)
        self._sweep: Iterator[None] | None = None
        self._swept: float | None = None
        self._alerts = Alerts()
        self._edited_brief: tuple[str, float] | None = None  # and when
        self._past = SessionPast()
        self._plugin_state = PluginState()
        self._hooks = "", False  # why the guard is off, and whether a hook would deliver a brief
        self._old_successor: str | None = None
        self._storage_problem: str | None = None
        self._orders: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._orders_taken = 0
        self._wake = threading.Event()
        self._stopped = False
        self._watched: WatchedSession | None = None

    def open(self) -> None:
        """Enough for the first frame. Raises AdvisorError where the user named something that is no transcript."""
        if self._follower.path:
            self._attach(self._follower.path)
        self._update(None, first=True)

    def say(self, store: Callable[[], None]) -> None:
        """`store` is a call into `advice.hints`, which is made on the monitor's thread."""
        self._order(store)

    def edit_brief(self, text: str | None) -> None:
        def keep() -> None:
            self._edited_brief = (text, self.clock()) if text else None

        self._order(keep)

    def follow(self, path: Path) -> None:
        def switch() -> None:
            self._follower = Follower(self._root, self._cwd, path)

        self._order(switch)

    def refresh(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def run(self, publish: Callable[[AppState], object], alert: Callable[[Alert], object]) -> None:
        from advisor.live.file_events import Wakeups  # watchdog's import would delay the first frame

        wakeups = Wakeups(self._wake)
        try:
            while not self._stopped:
                self._wake.clear()
                before = self.state
                has_more = self.step(wakeups.problem)
                if self.state is not before:
                    publish(self.state)
                for each in self.alerts():
                    alert(each)
                if not has_more:
                    path = self._follower.path
                    wakeups.listen_to(
                        [self._root / "sessions", client_figures.file_for("").parent, *([path.parent] if path else [])]
                    )
                    if self._wake.wait(self.tick * (1 if wakeups.problem or self._is_due() else _IDLE_TICKS)):
                        time.sleep(_GATHER_SECONDS)
        finally:
            wakeups.stop()
            self._remember()

    def step(self, problem: str | None = None) -> bool:
        """True if there is more to do at once."""
        healthy = self._update(problem)
        return self._sweep is not None or (healthy and self._watched is not None and self._watched.is_behind)

    def alerts(self) -> list[Alert]:
        state = self.state
        kept = {row.advice.session.id for row in state.board if row.is_kept_warm}
        return list(self._alerts.due([*filter(None, [state.advice]), *(row.advice for row in state.board)], kept))

    def _is_due(self) -> bool:
        """The clock alone is about to change the advice."""
        until = self.state.advice and self.state.advice.valid_until
        return bool(until and until - self.clock() < _IDLE_TICKS)

    def _order(self, order: Callable[[], None]) -> None:
        self._orders.put(order)
        self._wake.set()

    def _update(self, problem: str | None, first: bool = False) -> bool:
        now, trouble, live = self.clock(), None, []
        try:
            self._take_orders()
            live = running_sessions.running(self._root)
            self._keep_up(live, now, first)
        except (AdvisorError, OSError) as error:
            trouble = f"Cannot follow the session: {describe(error)}"
        except Exception as error:  # the screen must say so, and not freeze
            trouble = f"Internal error, so the figures may be old: {describe(error)}"
        if not first:
            self._sweep_board(live, now)
        watched = self._watched
        advice, loading = (watched.advice, watched.loading) if watched else (None, None)
        problems = (trouble, *(advice.problems if advice else [self.setup.problem]), self._storage_problem, problem)
        edited_at = self._edited_brief[1] if self._edited_brief else math.inf
        state = AppState(
            advice=advice,
            past=self._past,
            loading=None if loading is None else int(loading * _PROGRESS_STEPS) / _PROGRESS_STEPS,
            board=self._board.rows(advice),
            config=self.setup.config,
            guard_note=self._hooks[0],
            can_deliver_brief=self._hooks[1],
            armed=advice is not None and delivery.is_armed(advice.session.path, advice.session.home, time.time()),
            brief_is_behind=advice is not None and (advice.session.last_activity or 0) > edited_at,
            plugin=self._plugin_state,
            problems=tuple(words.one_line(each, 600) for each in (*problems, *self._board.problems) if each),
        )
        if state != self.state:
            self.state = state
        return trouble is None

    def _take_orders(self) -> None:
        while not self._orders.empty():
            self._swept, self._orders_taken = None, self._orders_taken + 1
            with self._storing():
                self._orders.get()()
        if (stamp := stamps([locations.config_file()])) != self._config_stamp:
            self._config_stamp, self.setup = stamp, self._load_setup()
            self._board, self._sweep, self._swept = Board(self._root, self.setup), None, None
            if self._watched:
                self._watched = WatchedSession(self._watched.path, self.setup, followed=True)

    def _keep_up(self, live: list[RunningSession], now: float, first: bool) -> None:
        self._follower.update(live, self._new_successor())
        path = self._follower.path
        if path and (self._watched is None or self._watched.path != path):
            self._attach(path)
        watched = self._watched
        if watched is None:
            return
        try:
            if not first:
                watched.poll()
        finally:  # the clock runs on, even where the file is gone
            brief = self._edited_brief[0] if self._edited_brief else None
            if watched.advise(now, (self._orders_taken, live), brief=brief):
                settings = watched.outside.settings
                self._hooks = guard_note(self.setup, settings), settings_entries.is_hooked(settings, "SessionStart")
                earlier, self._past = self._past, past_of(watched, self.setup, self._past)
                if self._past.receipts[:1] != earlier.receipts[:1] and not first:
                    self._remember()
            if watched.advice:
                self._plugin_state = self.plugin.state(watched.advice, self.setup, now)

    def _new_successor(self) -> str | None:
        """The session that the transcript has named as its continuation since we first read it."""
        if self._watched is None or self._watched.loading is not None:
            return None
        named = self._watched.session.labels.get("successor", "")
        if self._old_successor is None:
            self._old_successor = named
        return named if named != self._old_successor else None

    def _attach(self, path: Path) -> None:
        self._remember()
        self._watched, self._past = WatchedSession(path, self.setup, followed=True), SessionPast()
        self._edited_brief = None
        self._old_successor = None
        self._swept = None
        self._new_successor()  # notes the one that it names already

    def _sweep_board(self, live: list[RunningSession], now: float) -> None:
        if self._sweep is None and (self._swept is None or not 0 <= now - self._swept < _SWEEP_SECONDS):
            followed = self._watched.path if self._watched else None
            self._sweep, self._swept = self._board.sweep(live, now, skip=followed), now
        if self._sweep is not None and next(self._sweep, "done") == "done":
            self._sweep = None

    def _remember(self) -> None:
        """What this session showed calibrates later ones."""
        if self._watched and (calibration := calibrations.calibration_of(self._watched.session)):
            with self._storing():
                calibrations.remember([calibration])

    @contextlib.contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._storage_problem = f"Cannot save, so what you tell the app is not kept: {describe(error)}"
