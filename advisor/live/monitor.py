"""The app's background thread, which follows a session in short steps and publishes each new state."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from queue import SimpleQueue

from msgspec import Struct

from advisor import locations, words
from advisor.advice import calibrations, plan_phrases
from advisor.advice.advice import Advice
from advisor.automatic import modes
from advisor.brief import delivery
from advisor.claude.sessions import running_sessions
from advisor.claude.sessions.running_sessions import RunningSession
from advisor.config import Setup
from advisor.errors import AdvisorError, describe
from advisor.history.report import item_costs
from advisor.history.report.item_costs import ItemCost
from advisor.live.alerts import Alert, Alerts
from advisor.live.app_state import AppState, SessionPast, guard_note, past_of
from advisor.live.board import Board
from advisor.live.history import HistoryKeeper
from advisor.live.plugin_orders import PluginLink, PluginState
from advisor.live.session_follower import Follower
from advisor.live.watched_session import WatchedSession, stamps
from advisor.live.week_saving import WeekSaving
from advisor.moves.trim import TRIM
from advisor.setup import obstacles, settings_entries
from advisor.store import records
from advisor.trim import on_compaction

_SWEEP_SECONDS = 3
_IDLE_TICKS = 3  # File events wake the monitor early, so polling on every tick would only waste power.
_GATHER_SECONDS = 0.01  # Transcript rows come in bursts, so a short pause lets one update cover a whole burst.
_PROGRESS_STEPS = 20


class _EditedBrief(Struct, frozen=True):
    text: str
    edited_at: float


class Monitor:
    """Keeps the app's state up to date. Any thread may call the methods that queue a task, `refresh` and `stop`."""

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
        self._own_setup = load_setup()
        self.setup = self._own_setup  # This changes while a session of another Claude folder is followed.
        self._root = self.setup.root

        self._follower = Follower(self._root, cwd, chosen)
        self._watched: WatchedSession | None = None
        self._successor_at_first_read: str | None = None
        self._edited_brief: _EditedBrief | None = None
        self._past = SessionPast()
        self._history = HistoryKeeper()
        self._plugin_state = PluginState()
        self._session_names: dict[str, str] = {}
        self._week = WeekSaving(self.refresh)
        self._trims_first = False
        self._guard_note = ""
        self._can_deliver_brief = False
        self._storage_problem: str | None = None

        self._board = Board(self._root, self.setup)
        self._sweep: Iterator[None] | None = None
        self._sweep_started_at: float | None = None
        self._alerts = Alerts()

        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._tasks_done = 0
        self._wake = threading.Event()
        self._stopped = False

    def open(self) -> None:
        """Reads enough for the app's first frame. Raises AdvisorError if the chosen file is not a transcript."""
        if self._follower.path:
            self._attach(self._follower.path)
        self._update(file_events_problem=None, is_first_frame=True)

    def say(self, store: Callable[[], None]) -> None:
        """Saves a choice of the user's, by calling `store` on the monitor's thread."""

        def store_and_tell() -> None:
            store()
            advice = self.state.advice
            if advice:
                # Telling the plugin can take seconds, and the screen must not wait for that.
                threading.Thread(target=self.plugin.tell_of_choice, args=(advice,), daemon=True).start()

        self._queue(store_and_tell)

    def edit_brief(self, text: str | None) -> None:
        def keep() -> None:
            if text:
                self._edited_brief = _EditedBrief(text, edited_at=self.clock())
            else:
                self._edited_brief = None

        self._queue(keep)

    def follow(self, path: Path) -> None:
        def switch() -> None:
            self.setup = self._own_setup.for_transcript(path)
            self._follower = Follower(self.setup.root, self._cwd, path)

        self._queue(switch)

    def count_item_costs(self, deliver: Callable[[tuple[ItemCost, ...]], object]) -> None:
        """Calls `deliver`, on the monitor's thread, with what the followed session's items have cost to carry."""

        def count() -> None:
            if self._watched:
                deliver(item_costs.in_whole_session(self._watched.session, self.setup.price_table))

        self._queue(count)

    def require_real_session(self) -> None:
        """The demo's monitor raises AdvisorError here, for what its story has no part for."""

    def refresh(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def run(self, publish: Callable[[AppState], object], alert: Callable[[Alert], object]) -> None:
        # Importing watchdog at the top of the module would delay the app's first frame.
        from advisor.live.file_events import Wakeups

        wakeups = Wakeups(self._wake)
        try:
            while not self._stopped:
                self._wake.clear()
                before = self.state
                has_more = self.step(wakeups.problem)
                if self.state is not before:
                    publish(self.state)
                for due in self.alerts():
                    alert(due)
                if not has_more:
                    wakeups.listen_to(self._folders_to_watch())
                    self._wait(has_file_events=wakeups.problem is None)
        finally:
            wakeups.stop()
            self._save_calibration()

    def step(self, file_events_problem: str | None = None) -> bool:
        """Does one short piece of work, and returns whether more work is waiting."""
        succeeded = self._update(file_events_problem)
        if self._sweep is not None:
            return True
        return succeeded and self._watched is not None and self._watched.is_behind

    def alerts(self) -> list[Alert]:
        sessions = [entry.advice for entry in self.state.board]
        if self.state.advice:
            sessions.insert(0, self.state.advice)
        return list(self._alerts.due(sessions))

    def _queue(self, task: Callable[[], None]) -> None:
        self._tasks.put(task)
        self._wake.set()

    def _folders_to_watch(self) -> list[Path]:
        folders = [self.setup.root / "sessions", records.CLIENT_FIGURES.folder()]
        if self._follower.path:
            folders.append(self._follower.path.parent)
        return folders

    def _wait(self, has_file_events: bool) -> None:
        seconds = self.tick
        if has_file_events and not self._advice_expires_soon():
            seconds *= _IDLE_TICKS
        was_woken = self._wake.wait(seconds)
        if was_woken:
            time.sleep(_GATHER_SECONDS)

    def _advice_expires_soon(self) -> bool:
        advice = self.state.advice
        if advice is None or not advice.valid_until:
            return False
        return advice.valid_until - self.clock() < _IDLE_TICKS

    def _update(self, file_events_problem: str | None, is_first_frame: bool = False) -> bool:
        """Brings `state` up to date, and returns whether the followed session could be read."""
        now = self.clock()
        running: list[RunningSession] = []
        failure = None
        try:
            self._do_queued_tasks()
            self._reload_config_if_changed()
            running = running_sessions.running(self._root)
            beside_followed = running
            if self.setup.root != self._root:
                beside_followed = running_sessions.running(self.setup.root)
            self._follow_session(beside_followed, now, is_first_frame)
        except (AdvisorError, OSError) as error:
            failure = f"Cannot follow the session: {describe(error)}"
        except Exception as error:  # An uncaught error would end the monitor's thread and freeze the screen.
            failure = f"Internal error, so the figures may be old: {describe(error)}"
        if not is_first_frame:
            self._advance_board(running, now)
            self._name_plan_users()
            self._renew_week(now)

        state = self._build_state(failure, file_events_problem)
        if state != self.state:
            self.state = state
        return failure is None

    def _build_state(self, failure: str | None, file_events_problem: str | None) -> AppState:
        advice = self._watched.advice if self._watched else None
        problems = [failure]
        is_armed = False
        brief_is_behind = False
        if advice is None:
            problems.append(self.setup.problem)
        else:
            problems += advice.problems
            session = advice.session
            is_armed = delivery.is_armed(session.path, session.home, time.time())
            if self._edited_brief:
                brief_is_behind = (session.last_activity or 0) > self._edited_brief.edited_at
        problems += [self._storage_problem, file_events_problem, *self._board.problems]

        return AppState(
            advice=advice,
            past=self._past,
            history=self._history.history,
            loading=self._loading_progress(),
            board=self._board.rows(advice),
            session_names=self._session_names,
            config=self.setup.config,
            setup=self._own_setup,
            guard_note=self._guard_note,
            can_deliver_brief=self._can_deliver_brief,
            armed=is_armed,
            brief_is_behind=brief_is_behind,
            plugin=self._plugin_state,
            trims_first=self._trims_first,
            week_usd=self._week.usd,
            problems=tuple(words.problem(problem) for problem in problems if problem),
        )

    def _loading_progress(self) -> float | None:
        """The share of the transcript read so far, rounded down so that the screen is not redrawn for every chunk."""
        if self._watched is None or self._watched.loading is None:
            return None
        return int(self._watched.loading * _PROGRESS_STEPS) / _PROGRESS_STEPS

    def _do_queued_tasks(self) -> None:
        while not self._tasks.empty():
            task = self._tasks.get()
            self._tasks_done += 1
            self._sweep_started_at = None
            with self._reporting_failed_saves():
                task()

    def _reload_config_if_changed(self) -> None:
        stamp = stamps([locations.config_file()])
        if stamp == self._config_stamp:
            return
        self._own_setup = self._load_setup()
        self.setup = self._own_setup
        if self._follower.path:
            self.setup = self._own_setup.for_transcript(self._follower.path)
        self._config_stamp = stamp
        self._board = Board(self._root, self._own_setup)
        self._sweep = None
        self._sweep_started_at = None
        if self._watched:
            self._watched = WatchedSession(self._watched.path, self.setup, followed=True)

    def _follow_session(self, running: list[RunningSession], now: float, is_first_frame: bool) -> None:
        self._follower.update(running, self._new_successor())
        path = self._follower.path
        if path and (self._watched is None or self._watched.path != path):
            self._attach(path)
        watched = self._watched
        if watched is None:
            return
        try:
            if not is_first_frame:
                watched.poll()
        finally:
            # The cache goes on ageing even if the transcript has been deleted, so the advice is still renewed.
            self._renew_advice(watched, running, now)

    def _renew_advice(self, watched: WatchedSession, running: list[RunningSession], now: float) -> None:
        brief = self._edited_brief.text if self._edited_brief else None
        earlier = watched.advice
        is_new = watched.advise(now, changes=(self._tasks_done, running), brief=brief)
        if is_new:
            settings = watched.outside.settings
            self._guard_note = guard_note(self.setup, settings)
            has_hook = settings_entries.is_hooked(settings, "SessionStart")
            self._can_deliver_brief = has_hook or obstacles.plugin_can_run(self.setup.root, settings)
            self._past = past_of(watched.session)
            self._history.note_change()
        if watched.advice:
            # Other sessions learn from a compaction's size, so it is stored as soon as it has been measured.
            if earlier and earlier.inputs.reading.learned.rebuilds != watched.advice.inputs.reading.learned.rebuilds:
                self._save_calibration()
            self._history.renew_if_due(watched.session, self.setup.price_table, watched.advice.spend.earlier_paths)
            self._plugin_state = self.plugin.state(watched.advice, self.setup, now)
            self._trims_first = self._will_trim_first(watched.advice)

    def _will_trim_first(self, advice: Advice) -> bool:
        plugin = self._plugin_state
        if not (plugin.is_connected and advice.inputs.cache.lost_history) or advice.prices[TRIM].unavailable:
            return False
        in_force = modes.in_force(self.setup, advice.session.id)
        return plugin.has_plan or on_compaction.is_trim_due(advice, in_force.config.trim)

    def _new_successor(self) -> str | None:
        """The id of the session that continues the followed one, if the transcript named it after our first read."""
        if self._watched is None or self._watched.loading is not None:
            return None
        successor = self._watched.session.labels.get("successor", "")
        if self._successor_at_first_read is None:
            self._successor_at_first_read = successor
        if successor == self._successor_at_first_read:
            return None
        return successor

    def _attach(self, path: Path) -> None:
        self._save_calibration()
        self._watched = WatchedSession(path, self.setup, followed=True)
        self._past = SessionPast()
        self._history = HistoryKeeper()
        self._edited_brief = None
        self._sweep_started_at = None
        self._successor_at_first_read = None
        if self._watched.loading is None:
            self._successor_at_first_read = self._watched.session.labels.get("successor", "")

    def _advance_board(self, running: list[RunningSession], now: float) -> None:
        """Takes one step of the sweep that refreshes the other running sessions, and starts a sweep if one is due."""
        if self._sweep is None:
            if not self._is_sweep_due(now):
                return
            followed = self._watched.path if self._watched else None
            self._sweep = self._board.sweep(running, now, skip=followed)
            self._sweep_started_at = now
        try:
            next(self._sweep)
        except StopIteration:
            self._sweep = None

    def _renew_week(self, now: float) -> None:
        if self._plugin_state.automatic.is_set_up:
            self._week.renew_if_due(self._own_setup, now)

    def _name_plan_users(self) -> None:
        advice = self._watched.advice if self._watched else None
        unnamed = plan_phrases.ids_to_name(advice) - self._session_names.keys() if advice else None
        if unnamed:
            from advisor.live import session_survey  # It loads the library of past sessions, which is slow.

            with contextlib.suppress(OSError):
                self._session_names = self._session_names | session_survey.names_of(unnamed, self._own_setup)

    def _is_sweep_due(self, now: float) -> bool:
        if self._sweep_started_at is None:
            return True
        elapsed = now - self._sweep_started_at
        clock_was_set_back = elapsed < 0
        return clock_was_set_back or elapsed >= _SWEEP_SECONDS

    def _save_calibration(self) -> None:
        """Stores the sizes measured in the followed session, which improve the estimates for later sessions."""
        if self._watched is None:
            return
        calibration = calibrations.calibration_of(self._watched.session)
        if calibration:
            with self._reporting_failed_saves():
                calibrations.remember([calibration])

    @contextlib.contextmanager
    def _reporting_failed_saves(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._storage_problem = f"Cannot save, so what you tell the app is not kept: {describe(error)}"
