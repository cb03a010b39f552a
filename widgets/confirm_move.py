"""Carries out a move through the plugin, after asking. Without the plugin, the move is copied."""

import threading
from collections.abc import Callable
from functools import partial

from textual.app import App

from advisor.acting import offer, waiting_move
from advisor.acting.offer import UNDO, Offer
from advisor.advice.advice import Advice
from advisor.advice.from_files import quick_advice
from advisor.automatic import switch
from advisor.claude import plugin_heartbeat
from advisor.claude.plugin_heartbeat import Pause, PauseAnswer
from advisor.errors import AdvisorError, describe
from advisor.keep_warm import back_at, stored_run
from advisor.keep_warm.back_at import Absence
from advisor.live.monitor import Monitor
from advisor.moves import actions
from advisor.moves.handoff import HANDOFF
from advisor.moves.keep_warm import KEEP_WARM
from advisor.plugin_link import orders
from advisor.widgets import copying
from advisor.widgets.messages import MoveRequested, Reported
from advisor.widgets.pages.back_at import BackAtDialog
from advisor.widgets.pages.dialogs import Confirmation, Dialog

_BY_HOOK = "The brief will wait for the next /clear in this project, which you then type in Claude Code."
_AT_END_OF_TURN = "Claude is working, so this waits for the end of its turn. It lapses if you type meanwhile."
_MADE_BY_A_COMMAND = ("trim", "compact", "handoff", "clear")


def request(app: App[None], monitor: Monitor, asked: MoveRequested) -> None:
    """Responds to the user's request for a move. Raises AdvisorError if the move cannot be made now, or OSError."""
    advice = asked.advice
    move = asked.move
    plugin = monitor.plugin
    priced = advice.prices[move]
    if isinstance(app.screen, Dialog):
        return  # A burst of key presses can ask for a move again while its dialog is already open.

    if move is KEEP_WARM and not asked.only_copy and plugin.is_connected(advice):
        _plan_or_stop(app, monitor, advice)
    elif priced.action is None:
        app.notify(priced.unavailable or "There is nothing to do: just send your next prompt.", markup=False)
    elif asked.only_copy:
        copying.copy(app, monitor, advice, priced.action)
    elif not plugin.is_connected(advice):
        if move is HANDOFF and monitor.state.can_deliver_brief:
            offered = offer.of(advice, "handoff", monitor.setup)
            question = Confirmation(offered.title, [*offered.paragraphs, _BY_HOOK], offered.yes)
            _confirm(app, monitor, question, partial(copying.arm, monitor, advice))
        else:
            copying.copy(app, monitor, advice, priced.action)
    elif monitor.state.plugin.is_acting and advice is monitor.state.advice:
        raise AdvisorError("A move is already under way.")
    else:
        _ask(app, monitor, offer.of(advice, actions.verb(type(priced.action)), monitor.setup))


def request_undo(app: App[None], monitor: Monitor, advice: Advice) -> None:
    """Raises AdvisorError if there is nothing to undo, or OSError."""
    if isinstance(app.screen, Dialog):
        return
    if not monitor.plugin.is_connected(advice):
        raise AdvisorError(orders.NOT_CONNECTED)
    _ask(app, monitor, offer.of(quick_advice(advice.session.path, monitor.clock(), monitor.setup), UNDO, monitor.setup))


def cancel_waiting(app: App[None], monitor: Monitor, advice: Advice) -> None:
    """Cancels the move that is ordered for the end of the turn."""

    def cancel() -> str:
        if waiting_move.cancel(advice.session.id):
            return "The move that was waiting is cancelled."
        return "No move is waiting any more."

    _give_order(app, monitor, cancel)


def ask_back_at(app: App[None], monitor: Monitor, advice: Advice) -> None:
    """Asks when the user will be back, and starts the plan for this session or for all live ones."""

    def begin(accepted: Absence) -> str:
        result = back_at.begin(accepted, monitor.setup, monitor.clock())
        if isinstance(result, Absence):
            raise AdvisorError(f"Nothing was started, because the plan has changed. {result.lines[0]}")
        return result

    def answered(accepted: Absence | None) -> None:
        if accepted:
            _give_order(app, monitor, partial(begin, accepted))

    if isinstance(app.screen, Dialog):
        return
    others = [entry.advice for entry in monitor.state.board if entry.advice.session.id != advice.session.id]
    app.push_screen(BackAtDialog([advice, *others], monitor.setup, monitor.clock()), answered)


def switch_automatic(app: App[None], monitor: Monitor, advice: Advice) -> None:
    """Pauses all that is automatic in the session. If it is paused, or a mode has stopped itself, turns it on."""
    automatic = monitor.state.plugin.automatic
    is_off = automatic.is_paused or bool(automatic.stop_notices)
    _give_order(app, monitor, partial(switch.turn, is_off, advice.session.id, monitor.setup))


def answer_pause(app: App[None], monitor: Monitor, pause: Pause, chosen: PauseAnswer) -> None:
    _give_order(app, monitor, partial(monitor.plugin.answer_pause, pause, chosen))


def _ask(app: App[None], monitor: Monitor, offered: Offer) -> None:
    advice = offered.advice
    paragraphs = [offered.change or "", *offered.paragraphs]
    if offered.verb in ("clear", "handoff") and monitor.state.armed:
        paragraphs.append("The brief that was waiting for /clear is withdrawn.")

    is_in_a_turn = advice.needs_answer or (advice.is_working and advice.activity == "working")
    if is_in_a_turn:
        if offered.verb not in waiting_move.VERBS:
            raise AdvisorError("Claude is working. Wait for the turn to end.")
        question = Confirmation(offered.title, [_AT_END_OF_TURN, *paragraphs], "At the turn's end")
        _confirm(app, monitor, question, lambda: waiting_move.place(offered).text)
        return

    beat = plugin_heartbeat.load(advice.session.id, monitor.clock())
    if beat and beat.is_stopped and offered.verb in _MADE_BY_A_COMMAND:
        raise AdvisorError(plugin_heartbeat.STOPPED_BY_ESCAPE)
    question = Confirmation(offered.title, paragraphs, offered.yes)
    _confirm(app, monitor, question, partial(monitor.plugin.perform, offered, monitor.setup))


def _ask_again(app: App[None], monitor: Monitor, offered: Offer) -> None:
    try:
        _ask(app, monitor, offered)
    except AdvisorError as error:
        app.post_message(Reported(f"{offered.change} {error}", failed=True))


def _plan_or_stop(app: App[None], monitor: Monitor, advice: Advice) -> None:
    run = stored_run.load(advice.session.id)
    if run and run.is_planned:
        _give_order(app, monitor, partial(back_at.cancel, advice.session.id, monitor.clock()))
    else:
        ask_back_at(app, monitor, advice)


def _confirm(app: App[None], monitor: Monitor, question: Confirmation, order: Callable[[], str | Offer]) -> None:
    def answered(yes: bool | None) -> None:
        if yes:
            _give_order(app, monitor, order)

    app.push_screen(question, answered)


def _give_order(app: App[None], monitor: Monitor, order: Callable[[], str | Offer]) -> None:
    def wait_for_it() -> None:
        try:
            result = order()
        except (AdvisorError, OSError) as error:
            app.post_message(Reported(describe(error), failed=True))
        else:
            if isinstance(result, Offer):
                app.call_later(_ask_again, app, monitor, result)
            else:
                app.post_message(Reported(result))
        monitor.refresh()

    # An order can take minutes, so it runs on a daemon thread. A Textual worker would keep the app from quitting.
    threading.Thread(target=wait_for_it, name="order", daemon=True).start()
