"""A move that the user has ordered for the end of Claude's turn. It lapses if the session changes meanwhile."""

import time
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from advisor import locations, storage
from advisor.acting import orders
from advisor.advice.advice import Advice
from advisor.errors import AdvisorError
from advisor.moves import actions
from advisor.moves.actions import Compact, Ping, Rewind
from advisor.moves.move import Move
from advisor.moves.registry import BY_VERB
from advisor.plugin_link import mailbox
from advisor.plugin_link.protocol import ClientState, Order


class WaitingMove(Struct, frozen=True):
    verb: str
    at: float  # when it was ordered, or when it lapsed
    prompt: str | None  # the client's id for the prompt whose turn it waits for
    user_messages: int  # how many the user had typed in the session by then
    was_cold: bool
    lapsed: str | None = None  # the reason
    format: int = 1

    @property
    def text(self) -> str:
        name = self.verb.capitalize()
        if self.lapsed:
            return f"{name} was not made: {self.lapsed}"
        return f"{name} is waiting for the end of this turn."


class WaitingMoveStep(Struct, frozen=True):
    order: Order | None = None
    text: str | None = None


def can_wait(move: Move) -> bool:
    """A ping need not wait, and a rewind's price and target would be out of date."""
    return move.action_type not in (None, Ping, Rewind)


def file_for(session_id: str) -> Path:
    return locations.state_file("waiting-moves", session_id)


def load(session_id: str) -> WaitingMove | None:
    return storage.load(file_for(session_id), WaitingMove)


def place(advice: Advice, move: Move) -> WaitingMove:
    """Raises AdvisorError with the reason, or OSError."""
    beat = orders.require_plugin(advice, time.time())
    if move.action_type is None or not can_wait(move):
        raise AdvisorError("That cannot wait for the end of the turn.")
    waiting = WaitingMove(
        verb=actions.verb(move.action_type),
        at=time.time(),
        prompt=beat.prompt,
        user_messages=_user_messages(advice),
        was_cold=advice.inputs.cache.lost_history,
    )
    storage.save(file_for(advice.session.id), waiting)
    try:
        orders.ask_for_new_schedule(advice.session.id)  # the turn may have ended just now
    except AdvisorError:
        cancel(advice.session.id)
        raise
    return waiting


def cancel(session_id: str) -> bool:
    """False if nothing was waiting any more. Raises OSError."""
    try:
        file_for(session_id).unlink()
    except FileNotFoundError:
        return False
    return True


def advance(advice: Advice, client: ClientState) -> WaitingMoveStep:
    """Gives the order once the turn has ended, or says why the move has lapsed. Raises OSError."""
    waiting = load(advice.session.id)
    if waiting is None or waiting.lapsed or waiting.verb not in BY_VERB:
        return WaitingMoveStep()
    move = BY_VERB[waiting.verb]
    has_ended = client.status in ("idle", "background")

    reason = _reason_to_lapse(waiting, advice, client)
    if reason is None and has_ended:
        reason = _reason_against(waiting, move, advice, client)
    if reason:
        lapsed = replace(waiting, at=advice.inputs.now, lapsed=reason)
        storage.save(file_for(advice.session.id), lapsed)
        return WaitingMoveStep(text=lapsed.text)

    # Deleting the record is what claims the move, so that it is made at most once, and never after a cancellation.
    if not has_ended or not cancel(advice.session.id):
        return WaitingMoveStep()
    deadline = advice.inputs.now + mailbox.REPLY_ORDER_SECONDS
    return WaitingMoveStep(orders.order_for(advice, move, client.prompt, deadline))


def _user_messages(advice: Advice) -> int:
    return len(advice.prices.materials.user_words.messages)


def _reason_to_lapse(waiting: WaitingMove, advice: Advice, client: ClientState) -> str | None:
    if _user_messages(advice) != waiting.user_messages:
        return "you have typed since."
    if client.prompt != waiting.prompt:
        return "the session has moved on."
    if client.ping_obstacle == "interrupted":
        return "the turn was interrupted."
    return None


def _reason_against(waiting: WaitingMove, move: Move, advice: Advice, client: ClientState) -> str | None:
    if client.status == "background" or (move.drops_running_work and advice.facts.running):
        return "background work is still running."
    if move.action_type is Compact and advice.inputs.cache.lost_history and not waiting.was_cold:
        return "the cache has gone cold, so it would cost more."
    return advice.prices[move].unavailable or orders.open_twice(advice)
