"""The app's dealings with the plugin: what it has done in a session, and the orders that the app gives it."""

import contextlib
import time

from msgspec import Struct

from advisor import locations
from advisor.acting import orders, undo, waiting_move
from advisor.acting.undo import UndoOffer
from advisor.acting.waiting_move import WaitingMove
from advisor.advice.advice import Advice
from advisor.advice.from_files import quick_advice
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.keep_warm import run_control, stored_run
from advisor.keep_warm.stored_run import KeepWarmStatus
from advisor.live.watched_session import stamps
from advisor.moves.move import Move
from advisor.moves.receipts import Receipt
from advisor.plugin_link import mailbox, outcomes
from advisor.plugin_link.outcomes import Outcome

_NEWS_SECONDS = 600
_LAPSE_NEWS_SECONDS = 120
_REREAD_SECONDS = 10  # The plugin's answers are read again this often, in case one was caught half written.


class PluginState(Struct, frozen=True):
    is_connected: bool = False
    keep_warm: KeepWarmStatus | None = None  # This is set only while a keep-warm ping is scheduled.
    news: str = ""  # This says how the last keep-warm run ended.
    is_acting: bool = False  # The plugin is carrying out a move.
    waiting_move: str = ""  # A sentence about the move that is ordered for the end of the turn, if there is one.
    # The orders' outcomes are listed newest first, without the pings that have a receipt.
    outcomes: tuple[Outcome, ...] = ()
    ping_receipts: tuple[Receipt, ...] = ()


class PluginLink:
    """The methods that give an order wait for it, and return its outcome in words.

    They raise AdvisorError with the reason, or OSError.
    """

    def __init__(self) -> None:
        self._state = PluginState()
        self._state_depends_on: object = None

    def is_connected(self, advice: Advice) -> bool:
        return orders.is_connected(advice.session.id, time.time())

    def carry_out(self, advice: Advice, move: Move, setup: Setup) -> str:
        return orders.carry_out(advice, move, setup).text

    def offer_keep_warm(self, advice: Advice, setup: Setup) -> KeepWarmStatus:
        return run_control.offer(advice, setup, time.time())

    def keep_warm(self, advice: Advice, setup: Setup, until: float, cap_usd: float) -> str:
        # The keep-warm dialog may have been open for a while, so the session is priced again.
        latest = quick_advice(advice.session.path, time.time(), setup)
        return run_control.start(latest, setup, until, cap_usd).text

    def order_for_end_of_turn(self, advice: Advice, move: Move, setup: Setup) -> str:
        latest = quick_advice(advice.session.path, time.time(), setup)
        return waiting_move.place(latest, move).text

    def cancel_waiting_move(self, advice: Advice) -> str:
        if waiting_move.cancel(advice.session.id):
            return "The move that was waiting is cancelled."
        return "No move is waiting any more."

    def tell_of_choice(self, advice: Advice) -> None:
        """The line above Claude Code's prompt depends on the user's choices, which the plugin does not watch."""
        if self.is_connected(advice):
            with contextlib.suppress(AdvisorError, OSError):  # At worst, that line is outdated until the next prompt.
                orders.ask_for_new_schedule(advice.session.id)

    def offer_undo(self, advice: Advice, setup: Setup) -> UndoOffer:
        orders.require_plugin(advice, time.time())
        return undo.offer(advice.session.path, setup, time.time())

    def undo(self, offer: UndoOffer, setup: Setup) -> str:
        return undo.carry_out(offer, setup)

    def stop_keeping_warm(self, advice: Advice) -> str:
        run_control.stop(advice.session.id)
        return "Stopped keeping warm."

    def state(self, advice: Advice, setup: Setup, now: float) -> PluginState:
        session_id = advice.session.id
        beat = mailbox.heartbeat(session_id, time.time())
        is_connected = self.is_connected(advice)
        is_acting = beat is not None and beat.is_acting
        is_kept_warm = run_control.is_running(session_id, now)
        files = stamps(
            [
                stored_run.file_for(session_id),
                waiting_move.file_for(session_id),
                locations.state_folder() / "answers",
            ]
        )
        depends_on = (session_id, is_connected, is_acting, is_kept_warm, files, now // _REREAD_SECONDS)
        if depends_on == self._state_depends_on:
            return self._state

        keep_warm = run_control.status(session_id, setup, now)
        done = outcomes.of_session(session_id, setup.price_table)
        pings = outcomes.pings(done)
        waiting = waiting_move.load(session_id)
        is_waiting = waiting is not None and is_connected and not waiting.lapsed
        self._state_depends_on = depends_on
        self._state = PluginState(
            is_connected=is_connected,
            is_acting=is_acting and not is_kept_warm,  # A ping is shown as keeping warm.
            keep_warm=keep_warm if is_kept_warm else None,
            news=_lapse_news(waiting, now) or (_news(keep_warm, now) if keep_warm else ""),
            waiting_move=waiting.text if waiting and is_waiting else "",
            outcomes=tuple(each for each in reversed(done) if each not in pings),
            ping_receipts=tuple(outcomes.ping_receipts(done)),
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
