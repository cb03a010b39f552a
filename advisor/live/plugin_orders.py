"""The app's dealings with the plugin: what it has done in a session, and the orders that the app gives it."""

import time

from msgspec import Struct

from advisor.acting import perform, waiting_move
from advisor.acting.offer import Offer
from advisor.acting.waiting_move import WaitingMove
from advisor.advice.advice import Advice
from advisor.automatic import outlook
from advisor.automatic.outlook import Outlook
from advisor.brake import pauses
from advisor.claude import plugin_heartbeat
from advisor.claude.plugin_heartbeat import Pause, PauseAnswer
from advisor.config import Setup
from advisor.keep_warm import run_control
from advisor.keep_warm.stored_run import KeepWarmStatus
from advisor.live.watched_session import stamps
from advisor.plugin_link import orders
from advisor.store import records

_NEWS_SECONDS = 600
_LAPSE_NEWS_SECONDS = 120
_REREAD_SECONDS = 10  # The plugin's answers are read again this often, in case one was caught half written.


class PluginState(Struct, frozen=True):
    is_connected: bool = False
    keep_warm: KeepWarmStatus | None = None  # This is set only while a keep-warm ping is scheduled.
    news: str = ""  # This says how the last keep-warm run ended.
    is_acting: bool = False  # The plugin is carrying out a move.
    waiting_move: str = ""  # A sentence about the move that is ordered for the end of the turn, if there is one.
    automatic: Outlook = Outlook()
    has_plan: bool = False  # The user has said when they will be back, and it pings or will trim on their return.


class PluginLink:
    """The demo replaces this with a plugin that only plays the moves."""

    def __init__(self) -> None:
        self._state = PluginState()
        self._state_depends_on: object = None

    def is_connected(self, advice: Advice) -> bool:
        return plugin_heartbeat.is_listening(advice.session.id, time.time())

    def perform(self, accepted: Offer, setup: Setup) -> str | Offer:
        """Waits, and gives the outcome in words, or a new offer. Raises AdvisorError with the reason, or OSError."""
        result = perform.perform(accepted, setup)
        return result if isinstance(result, Offer) else result.text

    def answer_pause(self, pause: Pause, chosen: PauseAnswer) -> str:
        """Raises OSError."""
        pauses.answer(pause, chosen)
        return f"Sent to Claude Code: {chosen}."

    def tell_of_choice(self, advice: Advice) -> None:
        """The line above Claude Code's prompt depends on the user's choices, which the plugin does not watch."""
        orders.tell_of_change(advice.session.id)

    def state(self, advice: Advice, setup: Setup, now: float) -> PluginState:
        session_id = advice.session.id
        beat = plugin_heartbeat.load(session_id, time.time())
        is_connected = self.is_connected(advice)
        is_acting = beat is not None and beat.is_acting
        is_kept_warm = run_control.is_running(session_id, now)
        files = stamps(
            [
                records.KEEPING_WARM.file(session_id),
                records.WAITING_MOVES.file(session_id),
                records.ANSWERS.folder(),
                records.AUTOMATIC.folder(),
            ]
        )
        depends_on = (advice, setup.config, is_connected, is_acting, is_kept_warm, files, now // _REREAD_SECONDS)
        if depends_on == self._state_depends_on:
            return self._state

        keep_warm = run_control.status(session_id, setup, now)
        waiting = waiting_move.load(session_id)
        is_waiting = waiting is not None and is_connected and not waiting.lapsed
        self._state_depends_on = depends_on
        self._state = PluginState(
            is_connected=is_connected,
            is_acting=is_acting and not is_kept_warm,  # A ping is shown as keeping warm.
            keep_warm=keep_warm if is_kept_warm else None,
            news=_lapse_news(waiting, now) or (_news(keep_warm, now) if keep_warm else ""),
            waiting_move=waiting.text if waiting and is_waiting else "",
            automatic=outlook.of(advice, setup, keep_warm if is_kept_warm else None) if is_connected else Outlook(),
            has_plan=is_connected and keep_warm is not None and keep_warm.run.is_planned,
        )
        return self._state


def _news(keep_warm: KeepWarmStatus, now: float) -> str:
    run = keep_warm.run
    if run.stopped and not run.returned:
        return keep_warm.text if keep_warm.is_noteworthy else ""
    # The automatic mode opens its next run at once, and that run carries the summary of the one before.
    if now - (run.returned or run.began) < _NEWS_SECONDS:
        return run.summary or ""
    return ""


def _lapse_news(waiting: WaitingMove | None, now: float) -> str:
    if waiting and waiting.lapsed and now - waiting.at < _LAPSE_NEWS_SECONDS:
        return waiting.text
    return ""
