"""Joins the monitor to the screens. It computes nothing."""

import threading
import time
from functools import partial

from msgspec.structs import replace
from textual.app import App
from textual.binding import Binding
from textual.message import Message

from advisor import locations, words
from advisor.advice import phrases
from advisor.brief import armed
from advisor.errors import AdvisorError, describe
from advisor.live import desktop
from advisor.live.alerts import Alert
from advisor.live.monitor import Monitor
from advisor.live.state import State
from advisor.widgets import styles
from advisor.widgets.frame import Armed, Copied, Followed, Frame, Said
from advisor.widgets.pages.base import Page
from advisor.widgets.pages.overview import Overview

_URGENT_TOAST_SECONDS = 8


class Advised(Message):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Advised)


class Alerted(Message):
    def __init__(self, alert: Alert) -> None:
        super().__init__()
        self.alert = alert


class AdvisorApp(App[None]):
    TITLE = locations.APP
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [Binding("ctrl+c", "quit")]

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.monitor = monitor
        self.frame = Frame(monitor.state, monitor.clock(), muted=monitor.state.alerts.mute)
        self.overview = Overview(self.frame)
        self.animation_level = "none"
        self._window_title = ""
        self._thread = threading.Thread(
            target=monitor.run,
            args=(lambda state: self.post_message(Advised(state)), lambda alert: self.post_message(Alerted(alert))),
            name="monitor",
            daemon=True,
        )
        for theme in styles.THEMES.values():
            self.register_theme(theme)
        self.theme = styles.THEMES[monitor.setup.config.theme.strip().lower()].name

    def get_default_screen(self) -> Overview:
        return self.overview

    def on_ready(self) -> None:
        self._thread.start()
        self._send(desktop.SAVE_TITLE)
        self.set_interval(self.monitor.tick, lambda: self._show(only_the_time_changed=True))

    def on_unmount(self) -> None:
        self.monitor.stop()
        if self._thread.is_alive():
            self._thread.join()

    async def action_quit(self) -> None:
        if self._window_title:
            self._send(desktop.title_sequence("") + desktop.RESTORE_TITLE)
        self.exit()

    def on_advised(self, message: Advised) -> None:
        if message.state.alerts.mute != self.frame.state.alerts.mute:  # the config was edited
            self.frame = replace(self.frame, muted=message.state.alerts.mute)
        self.frame = replace(self.frame, state=message.state)
        self._show()

    def on_alerted(self, message: Alerted) -> None:
        alert = message.alert
        self.notify(alert.body, title=alert.title, severity="warning", timeout=_URGENT_TOAST_SECONDS, markup=False)
        if alert.urgent and not self.frame.muted:
            if self.frame.state.alerts.bell:
                self.bell()
            self.run_worker(partial(self._reach_out, alert), group="desktop", thread=True)

    def on_said(self, message: Said) -> None:
        self.monitor.say(**message.changes)

    def on_followed(self, message: Followed) -> None:
        self.monitor.follow(message.path)

    def on_copied(self, message: Copied) -> None:
        self.copy_to_clipboard(message.text)
        self.run_worker(partial(desktop.copy, message.text), group="desktop", thread=True)
        self.notify(message.notice, markup=False)

    def on_armed(self, message: Armed) -> None:
        state = self.frame.state
        try:
            if state.view and not message.wanted:
                armed.take(state.view.path, time.time())
            elif state.view:
                self.post_message(Copied("/clear", state.arm(time.time())))
        except (AdvisorError, OSError) as error:
            self.notify(words.one_line(describe(error), 300), severity="error", markup=False)
        self.monitor.refresh()

    def action_switch_theme(self) -> None:
        self.theme = styles.THEMES["light" if self.current_theme.dark else "dark"].name

    def action_mute(self) -> None:
        self.frame = replace(self.frame, muted=not self.frame.muted)
        self._show()

    def _show(self, only_the_time_changed: bool = False) -> None:
        self.frame = frame = replace(self.frame, now=self.monitor.clock())
        for screen in self.screen_stack:
            if isinstance(screen, Page) and screen.is_mounted:
                screen.show(replace(frame, selected=screen.frame.selected), only_the_time_changed)
        view = frame.state.view
        title = phrases.window_title(view, frame.now) if view and frame.state.alerts.title else self._window_title
        if title != self._window_title:
            self._window_title = title
            self._send(desktop.title_sequence(title))

    def _reach_out(self, alert: Alert) -> None:
        if self.frame.state.alerts.desktop and alert.claim() and not desktop.notify(alert.title, alert.body):
            self.call_from_thread(self._send, desktop.notification_sequence(alert.title, alert.body))

    def _send(self, sequence: str) -> None:
        """Textual has no public way to write a terminal code."""
        if self._driver is not None:
            self._driver.write(sequence)
