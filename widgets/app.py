"""The Textual app. It passes the monitor's state to the screens, and the screens' requests to the monitor."""

import asyncio
import contextlib
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from textual.app import App, ScreenStackError, SystemCommand
from textual.binding import Binding
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.reactive import var
from textual.screen import Screen

from advisor import locations, words
from advisor.advice import phrases, user_choices
from advisor.claude.plugin_heartbeat import PauseAnswer
from advisor.errors import AdvisorError, describe
from advisor.live import desktop
from advisor.live.alerts import Alert
from advisor.live.app_state import AppState
from advisor.live.monitor import Monitor
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.registry import MOVES
from advisor.widgets import themes
from advisor.widgets.keys import COMMANDS, KEYS, is_listed
from advisor.widgets.messages import (
    ArmingToggled,
    BackAtRequested,
    BriefEdited,
    ChoiceMade,
    CopyRequested,
    Followed,
    ItemCostsWanted,
    MoveRequested,
    Reported,
)
from advisor.widgets.pages.base import Page
from advisor.widgets.pages.overview import Overview

_LONG_TOAST_SECONDS = 8


@dataclass
class Advised(Message):
    """The monitor has a new state. A newer message replaces one that is still waiting in the queue."""

    state: AppState

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Advised)


@dataclass
class Alerted(Message):
    alert: Alert


@dataclass
class Noticed(Message):
    text: str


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
            args=(self._post_state, self._post_alert),
            name="monitor",
            daemon=True,
        )
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self._wanted_theme = themes.wanted(self.state.config.theme)
        if self._wanted_theme in self.available_themes:
            self.theme = self._wanted_theme
        else:
            self.theme = themes.DARK.name

    def get_default_screen(self) -> Overview:
        return self.overview

    def on_load(self) -> None:
        """Quits cleanly on SIGTERM and SIGHUP, whose default handlers would leave the terminal in raw mode."""
        if self.is_headless:
            return
        loop = asyncio.get_running_loop()

        def leave(*_: object) -> None:
            loop.call_soon_threadsafe(self._leave)

        signal.signal(signal.SIGTERM, leave)
        if sys.platform != "win32":
            signal.signal(signal.SIGHUP, leave)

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
        """The entries of the command palette."""
        for binding in self._bindings_of(screen):
            run = partial(screen.call_later, screen.run_action, binding.action)
            yield SystemCommand(binding.description, binding.tooltip, run)

        if screen is self.overview:
            listed = [each for each in COMMANDS if is_listed(each.action, self.state.advice)]
            for each in listed:
                run = partial(screen.call_later, screen.run_action, each.action)
                yield SystemCommand(each.name, each.explanation, run)

        advice = self.state.advice
        for move in MOVES:
            if advice and advice.prices[move].action:
                request = partial(self.post_message, MoveRequested(advice, move))
                yield SystemCommand(f"Do: {move.name}", f"Loses: {move.loses}", request)

        for command in super().get_system_commands(screen):
            if command.title == "Theme":
                yield command

    def _bindings_of(self, screen: Screen[object]) -> Iterable[Binding]:
        """The screen's own key bindings, with one binding for each action."""
        if screen is self.overview:
            return [key for key in KEYS if is_listed(key.action, self.state.advice)]
        by_action = {}
        for active in screen.active_bindings.values():
            if active.node is screen:
                by_action[active.binding.action] = active.binding
        return by_action.values()

    def notify(self, message: str, **options: Any) -> None:
        """Also hands the text to the overview, which has no room for a toast in a small pane."""
        super().notify(message, **options)
        self.post_message(Noticed(message))

    def on_noticed(self, message: Noticed) -> None:
        def withdraw() -> None:
            if self.overview.notice == message.text:
                self.overview.notice = ""

        self.overview.notice = message.text
        self.set_timer(_LONG_TOAST_SECONDS, withdraw)

    def _post_state(self, state: AppState) -> None:
        self.post_message(Advised(state))

    def _post_alert(self, alert: Alert) -> None:
        self.post_message(Alerted(alert))

    def _tick(self) -> None:
        self.now = self.monitor.clock()

    def watch_state(self, before: AppState, state: AppState) -> None:
        if state.config.alerts.mute != before.config.alerts.mute:
            self.overview.muted = state.config.alerts.mute
        if state.config.theme != before.config.theme:
            self._wanted_theme = themes.wanted(state.config.theme)
            self._use_wanted_theme()
        # A small screen may have no room for the panel that keeps the news.
        is_news = before.advice is not None and state.plugin.news not in ("", before.plugin.news)
        if is_news and not state.plugin.has_plan:
            self.notify(state.plugin.news, timeout=_LONG_TOAST_SECONDS, markup=False)
        self.watch_now()

    def watch_now(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, Page):
                screen.state = self.state
                screen.now = self.now
        self._update_window_title()

    def _update_window_title(self) -> None:
        advice = self.state.advice
        if advice is None or not self.state.config.alerts.title:
            return
        title = phrases.window_title(advice, self.now)
        if title and title != self._window_title:
            self._window_title = title
            self._send(desktop.title_sequence(title))

    def on_advised(self, message: Advised) -> None:
        self.set_reactive(AdvisorApp.now, self.monitor.clock())
        self.state = message.state

    def on_alerted(self, message: Alerted) -> None:
        alert = message.alert
        chosen = self.state.advice.recommendation if self.state.advice else None
        is_the_headline = chosen is not None and chosen.cause is not None and alert.body in chosen.reason
        if not (is_the_headline and self.screen is self.overview):
            self.notify(alert.body, title=alert.title, severity="warning", timeout=_LONG_TOAST_SECONDS, markup=False)
        if not alert.urgent or self.overview.muted:
            return
        wanted = self.state.config.alerts
        if wanted.bell:
            self.bell()
        if wanted.desktop:
            self.run_worker(partial(self._notify_desktop, alert), group="desktop", thread=True)

    def on_choice_made(self, message: ChoiceMade) -> None:
        self.monitor.say(message.store)

    def on_brief_edited(self, message: BriefEdited) -> None:
        self.monitor.edit_brief(message.text)

    def on_followed(self, message: Followed) -> None:
        self.monitor.follow(message.path)

    def on_item_costs_wanted(self, message: ItemCostsWanted) -> None:
        self.monitor.count_item_costs(message.deliver)

    def on_copy_requested(self, message: CopyRequested) -> None:
        from advisor.widgets import copying  # The import is deferred so that the app's first frame comes sooner.

        self.copy_to_clipboard(message.text)
        self.run_worker(partial(copying.copy_or_show, self, message), group="desktop", thread=True)

    def on_move_requested(self, message: MoveRequested) -> None:
        from advisor.widgets import confirm_move  # The import is deferred so that the app's first frame comes sooner.

        with self._reporting_failure():
            if message.move is KEEP_WARM:
                self.monitor.require_real_session()
            confirm_move.request(self, self.monitor, message)

    def action_undo(self) -> None:
        from advisor.widgets import confirm_move

        if self.state.advice:
            with self._reporting_failure():
                confirm_move.request_undo(self, self.monitor, self.state.advice)

    def action_switch_automatic(self) -> None:
        from advisor.widgets import confirm_move

        if self.state.advice:
            with self._reporting_failure():
                self.monitor.require_real_session()
                confirm_move.switch_automatic(self, self.monitor, self.state.advice)

    def action_answer_pause(self, answer: PauseAnswer) -> None:
        from advisor.widgets import confirm_move

        pause = self.state.advice.pause if self.state.advice else None
        if pause and answer in pause.options:
            confirm_move.answer_pause(self, self.monitor, pause, answer)

    def on_back_at_requested(self, message: BackAtRequested) -> None:
        from advisor.widgets import confirm_move

        advice = message.advice
        with self._reporting_failure():
            self.monitor.require_real_session()
            if self.monitor.plugin.is_connected(advice):
                confirm_move.request(self, self.monitor, MoveRequested(advice, KEEP_WARM))
            elif advice.inputs.choices.away_until:
                self.monitor.say(partial(user_choices.say_away, None, self.now, advice.session.id))
            else:
                confirm_move.ask_back_at(self, self.monitor, advice)

    def action_cancel_waiting_move(self) -> None:
        from advisor.widgets import confirm_move

        if self.state.advice:
            confirm_move.cancel_waiting(self, self.monitor, self.state.advice)

    def on_arming_toggled(self, _: ArmingToggled) -> None:
        from advisor.widgets import copying

        with self._reporting_failure():
            copying.toggle_arming(self, self.monitor)

    def on_reported(self, message: Reported) -> None:
        self.clear_notifications()
        severity: SeverityLevel = "error" if message.failed else "information"
        self.notify(words.problem(message.text, 300), severity=severity, timeout=_LONG_TOAST_SECONDS, markup=False)

    @contextlib.contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except (AdvisorError, OSError) as error:
            self.post_message(Reported(describe(error), failed=True))
        except ScreenStackError:
            if self.screen_stack:  # A request can arrive as the app closes, and then there is no screen to ask on.
                raise

    async def action_quit(self) -> None:
        self._leave()

    def action_mute(self) -> None:
        self.overview.muted = not self.overview.muted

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
        with contextlib.suppress(OSError):  # A theme that cannot be saved still applies until the app quits.
            themes.remember(self.theme, self.state.config.theme)

    def _notify_desktop(self, alert: Alert) -> None:
        if alert.claim() and not desktop.notify(alert.title, alert.body):
            self.call_from_thread(self._send, desktop.notification_sequence(alert.title, alert.body))

    def _send(self, sequence: str) -> None:
        """Writes an escape code to the terminal. It uses Textual's private driver, as there is no public way."""
        if self._driver is not None:
            self._driver.write(sequence)
