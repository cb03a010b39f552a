"""Joins the monitor to the screens. It computes nothing."""

import asyncio
import contextlib
import signal
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.reactive import var
from textual.screen import Screen

from advisor import locations, words
from advisor.advice import phrases
from advisor.errors import AdvisorError, describe
from advisor.live import desktop
from advisor.live.alerts import Alert
from advisor.live.app_state import AppState
from advisor.live.monitor import Monitor
from advisor.moves.registry import MOVES
from advisor.widgets import themes
from advisor.widgets.messages import ArmingToggled, BriefEdited, CopyRequested, Followed, MoveRequested, Reported, Said
from advisor.widgets.pages.base import Page
from advisor.widgets.pages.overview import KEYS, Overview

_LONG_TOAST_SECONDS = 8


@dataclass
class Advised(Message):
    state: AppState

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Advised)


@dataclass
class Alerted(Message):
    alert: Alert


class AdvisorApp(App[None]):
    TITLE = locations.APP
    CSS_PATH = "app.tcss"
    BINDINGS = [
        Binding("ctrl+c", "quit", "Quit", show=False),
        Binding("ctrl+p", "command_palette", "More", show=False, priority=True, tooltip="every action, and themes"),
    ]

    state: var[AppState] = var(AppState(), init=False)
    now: var[float] = var(0.0, init=False)

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.monitor = monitor
        self.set_reactive(AdvisorApp.state, monitor.state)
        self.set_reactive(AdvisorApp.now, monitor.clock())
        self.overview = Overview(self.state, self.now)
        self.overview.set_reactive(Overview.muted, self.state.config.alerts.mute)
        self.animation_level = "none"
        self._window_title = ""
        self._thread = threading.Thread(
            target=monitor.run,
            args=(lambda state: self.post_message(Advised(state)), lambda alert: self.post_message(Alerted(alert))),
            name="monitor",
            daemon=True,
        )
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self._wanted_theme = themes.wanted(self.state.config.theme)
        self.theme = self._wanted_theme if self._wanted_theme in self.available_themes else themes.DARK.name

    def get_default_screen(self) -> Overview:
        return self.overview

    def on_load(self) -> None:
        """Before the terminal is changed, since the default for these signals would leave it so."""
        if not self.is_headless:
            loop = asyncio.get_running_loop()
            for number in filter(None, (signal.SIGTERM, getattr(signal, "SIGHUP", None))):
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(self._leave))

    def on_ready(self) -> None:
        self._thread.start()
        self._send(desktop.SAVE_TITLE)
        self.set_interval(self.monitor.tick, self._tick)
        self._use_wanted_theme()
        self.watch(self, "theme", self._remember_theme, init=False)

    def on_unmount(self) -> None:
        self.monitor.stop()
        if self._thread.is_alive():
            self._thread.join()

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        own = (
            KEYS
            if screen is self.overview
            else [each.binding for each in screen.active_bindings.values() if each.node is screen]
        )
        for key in {key.action: key for key in own}.values():
            yield SystemCommand(key.description, key.tooltip, partial(screen.call_later, screen.run_action, key.action))
        if advice := self.state.advice:
            for move in (move for move in MOVES if advice.prices[move].action):
                request = partial(self.post_message, MoveRequested(advice, move))
                yield SystemCommand(f"Do: {move.name}", f"Loses: {move.loses}", request)
        yield from (each for each in super().get_system_commands(screen) if each.title in ("Theme", "Keys"))

    def _tick(self) -> None:
        self.now = self.monitor.clock()

    def watch_state(self, before: AppState, state: AppState) -> None:
        if state.config.alerts.mute != before.config.alerts.mute:  # the config was edited
            self.overview.muted = state.config.alerts.mute
        if state.config.theme != before.config.theme:
            self._wanted_theme = themes.wanted(state.config.theme)
            self._use_wanted_theme()
        self.watch_now()

    def watch_now(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, Page):
                screen.state, screen.now = self.state, self.now
        advice = self.state.advice
        title = phrases.window_title(advice, self.now) if advice and self.state.config.alerts.title else ""
        if title and title != self._window_title:
            self._window_title = title
            self._send(desktop.title_sequence(title))

    def on_advised(self, message: Advised) -> None:
        self.set_reactive(AdvisorApp.now, self.monitor.clock())
        self.state = message.state

    def on_alerted(self, message: Alerted) -> None:
        alert, wanted = message.alert, self.state.config.alerts
        self.notify(alert.body, title=alert.title, severity="warning", timeout=_LONG_TOAST_SECONDS, markup=False)
        if alert.urgent and not self.overview.muted:
            if wanted.bell:
                self.bell()
            if wanted.desktop:
                self.run_worker(partial(self._reach_out, alert), group="desktop", thread=True)

    def on_said(self, message: Said) -> None:
        self.monitor.say(message.store)

    def on_brief_edited(self, message: BriefEdited) -> None:
        self.monitor.edit_brief(message.text)

    def on_followed(self, message: Followed) -> None:
        self.monitor.follow(message.path)

    def on_copy_requested(self, message: CopyRequested) -> None:
        from advisor.widgets import copying  # the first frame does not need it

        self.copy_to_clipboard(message.text)
        self.run_worker(partial(copying.copy_or_show, self, message), group="desktop", thread=True)

    def on_move_requested(self, message: MoveRequested) -> None:
        from advisor.widgets import confirm_move  # the first frame does not need it

        with self._reporting_failure():
            confirm_move.request(self, self.monitor, message)

    def on_arming_toggled(self, _: ArmingToggled) -> None:
        from advisor.widgets import copying

        with self._reporting_failure():
            copying.toggle_arming(self, self.monitor)

    def on_reported(self, message: Reported) -> None:
        self.clear_notifications()
        severity: SeverityLevel = "error" if message.failed else "information"
        self.notify(words.one_line(message.text, 300), severity=severity, timeout=_LONG_TOAST_SECONDS, markup=False)

    @contextlib.contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except (AdvisorError, OSError) as error:
            self.post_message(Reported(describe(error), failed=True))

    async def action_quit(self) -> None:
        self._leave()

    def action_switch_theme(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    def action_mute(self) -> None:
        self.overview.muted = not self.overview.muted

    def action_toggle_key_panel(self) -> None:
        self.action_hide_help_panel() if self.screen.query("HelpPanel") else self.action_show_help_panel()

    def _leave(self) -> None:
        if self._window_title:
            self._send(desktop.title_sequence("") + desktop.RESTORE_TITLE)
        self.exit()

    def _use_wanted_theme(self) -> None:
        if self._wanted_theme in self.available_themes:
            self.theme = self._wanted_theme
        else:
            message = f'There is no theme called "{self._wanted_theme}". Press ctrl+p and choose Theme to see them.'
            self.notify(message, severity="warning", markup=False)

    def _remember_theme(self) -> None:
        with contextlib.suppress(OSError):  # it still holds for this run
            themes.remember(self.theme, self.state.config.theme)

    def _reach_out(self, alert: Alert) -> None:
        if alert.claim() and not desktop.notify(alert.title, alert.body):
            self.call_from_thread(self._send, desktop.notification_sequence(alert.title, alert.body))

    def _send(self, sequence: str) -> None:
        """Textual has no public way to write a terminal code."""
        if self._driver is not None:
            self._driver.write(sequence)
