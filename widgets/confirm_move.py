"""Carries out a move through the plugin, after asking. Without the plugin, the move is copied."""

import threading
from collections.abc import Callable
from functools import partial

from textual.app import App

from advisor.acting import confirmations, orders, waiting_move
from advisor.advice.advice import Advice
from advisor.errors import AdvisorError, describe
from advisor.keep_warm import run_control
from advisor.keep_warm.ping_policy import KeepWarmChoice
from advisor.live.monitor import Monitor
from advisor.moves.clear import CLEAR
from advisor.moves.handoff import HANDOFF
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.moves.rewind import REWIND
from advisor.widgets import copying
from advisor.widgets.messages import MoveRequested, Reported
from advisor.widgets.pages.dialogs import Confirmation, Dialog
from advisor.widgets.pages.keep_warm import KeepWarmDialog

_BY_HOOK = "The brief will wait for the next /clear in this project, which you then type in Claude Code."
_AT_END_OF_TURN = "Claude is working, so this waits for the end of its turn. It lapses if you type meanwhile."


def request(app: App[None], monitor: Monitor, asked: MoveRequested) -> None:
    """Responds to the user's request for a move. Raises AdvisorError if the move cannot be made now, or OSError."""
    advice = asked.advice
    move = asked.move
    plugin = monitor.plugin
    priced = advice.prices[move]
    if isinstance(app.screen, Dialog):
        return  # A burst of key presses can ask for a move again while its dialog is already open.

    if move is KEEP_WARM and not asked.only_copy and run_control.is_running(advice.session.id, monitor.clock()):
        _give_order(app, monitor, partial(plugin.stop_keeping_warm, advice))
    elif priced.action is None:
        app.notify(priced.unavailable or "There is nothing to do: just send your next prompt.", markup=False)
    elif asked.only_copy:
        copying.copy(app, monitor, advice, priced.action)
    elif not plugin.is_connected(advice):
        if move is HANDOFF and monitor.state.can_deliver_brief:
            _confirm(app, monitor, _question(advice, move, _BY_HOOK), partial(copying.arm, monitor, advice))
        else:
            copying.copy(app, monitor, advice, priced.action)
    elif monitor.state.plugin.is_acting and advice is monitor.state.advice:
        raise AdvisorError("A move is already under way.")
    elif move is KEEP_WARM:
        _ask_how_long(app, monitor, advice)
    elif _is_in_a_turn(advice):
        _offer_for_end_of_turn(app, monitor, advice, move)
    else:
        _ask_about_move(app, monitor, advice, move)


def cancel_waiting(app: App[None], monitor: Monitor, advice: Advice) -> None:
    """Cancels the move that is ordered for the end of the turn."""
    _give_order(app, monitor, partial(monitor.plugin.cancel_waiting_move, advice))


def _is_in_a_turn(advice: Advice) -> bool:
    return advice.needs_answer or (advice.is_working and advice.activity == "working")


def _offer_for_end_of_turn(app: App[None], monitor: Monitor, advice: Advice, move: Move) -> None:
    if not waiting_move.can_wait(move):
        raise AdvisorError("Claude is working. Wait for the turn to end.")
    question = confirmations.about(advice, move)
    dialog = Confirmation(question.title, [_AT_END_OF_TURN, *question.paragraphs], "At the turn's end")
    _confirm(app, monitor, dialog, partial(monitor.plugin.order_for_end_of_turn, advice, move, monitor.setup))


def _ask_about_move(app: App[None], monitor: Monitor, advice: Advice, move: Move, change: str = "") -> None:
    """`change` says why the question is being asked a second time."""

    def answered(yes: bool | None) -> None:
        if not yes:
            return
        latest = _latest_advice(monitor, advice, move)
        change = orders.change_since(advice, latest, move)
        if change is None:
            app.notify(f"Sent to Claude Code: {move.name}.", markup=False)
            _give_order(app, monitor, partial(monitor.plugin.carry_out, advice, move, monitor.setup))
        elif latest.prices[move].unavailable:
            app.post_message(Reported(f"{change} {latest.prices[move].unavailable}", failed=True))
        elif _is_in_a_turn(latest):
            app.post_message(MoveRequested(latest, move))
        else:
            _ask_about_move(app, monitor, latest, move, change)

    question = confirmations.about(advice, move)
    paragraphs = [change, *question.paragraphs]
    if move in (CLEAR, HANDOFF) and monitor.state.armed:
        paragraphs.append("The brief that was waiting for /clear is withdrawn.")
    app.push_screen(Confirmation(question.title, paragraphs, question.yes), answered)


def _latest_advice(monitor: Monitor, advice: Advice, move: Move) -> Advice:
    """The same session as the app sees it now. A rewind keeps the target that the user picked."""
    state = monitor.state
    shown = [state.advice, *(entry.advice for entry in state.board)]
    latest = next((each for each in shown if each and each.session.id == advice.session.id), advice)
    if move is REWIND and advice.target:
        for target in latest.targets:
            if target.id == advice.target.id:
                return latest.with_target(target)
    return latest


def request_undo(app: App[None], monitor: Monitor, advice: Advice) -> None:
    """Raises AdvisorError if there is nothing to undo, or OSError."""
    if isinstance(app.screen, Dialog):
        return
    offer = monitor.plugin.offer_undo(advice, monitor.setup)
    question = Confirmation(f"Undo the {offer.reset.kind}", offer.paragraphs, "Undo")
    _confirm(app, monitor, question, partial(monitor.plugin.undo, offer, monitor.setup))


def _question(advice: Advice, move: Move, remark: str) -> Confirmation:
    question = confirmations.about(advice, move)
    return Confirmation(question.title, [*question.paragraphs, remark], question.yes)


def _ask_how_long(app: App[None], monitor: Monitor, advice: Advice) -> None:
    def answered(choice: KeepWarmChoice | None) -> None:
        if choice:
            order = partial(monitor.plugin.keep_warm, advice, monitor.setup, choice.until, choice.cap_usd)
            _give_order(app, monitor, order)

    offer = monitor.plugin.offer_keep_warm(advice, monitor.setup)
    app.push_screen(KeepWarmDialog(advice, offer, monitor.clock()), answered)


def _confirm(app: App[None], monitor: Monitor, question: Confirmation, order: Callable[[], str]) -> None:
    def answered(yes: bool | None) -> None:
        if yes:
            _give_order(app, monitor, order)

    app.push_screen(question, answered)


def _give_order(app: App[None], monitor: Monitor, order: Callable[[], str]) -> None:
    def wait_for_it() -> None:
        try:
            app.post_message(Reported(order()))
        except (AdvisorError, OSError) as error:
            app.post_message(Reported(describe(error), failed=True))
        monitor.refresh()

    # An order can take minutes, so it runs on a daemon thread. A Textual worker would keep the app from quitting.
    threading.Thread(target=wait_for_it, name="order", daemon=True).start()
