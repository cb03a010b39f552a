"""A move that the user has ordered for the end of Claude's turn. It lapses if the session changes meanwhile."""

import time

from msgspec import Struct
from msgspec.structs import replace

from advisor.acting import offer, perform
from advisor.acting.offer import Basis, Offer
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.moves.registry import BY_VERB
from advisor.plugin_link import mailbox, orders, outcomes
from advisor.plugin_link.protocol import ClientState, PluginResponse
from advisor.store import files, records

# A ping need not wait, and the price and the target of a rewind or an undo would be out of date.
VERBS = ("trim", "compact", "handoff", "clear")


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
            return f"{name} was not made. {self.lapsed}"
        return f"{name} is waiting for the end of this turn."


def load(session_id: str) -> WaitingMove | None:
    return records.WAITING_MOVES.load(session_id, WaitingMove)


def place(accepted: Offer) -> WaitingMove:
    """Raises AdvisorError with the reason, or OSError."""
    session_id = accepted.advice.session.id
    beat = orders.require_plugin(accepted.advice, time.time())
    if accepted.verb not in VERBS:
        raise AdvisorError("Claude is working. Wait for the turn to end.")
    if accepted.verb == "handoff" and accepted.advice.brief.edited is not None:
        raise AdvisorError("The brief that you edited would lack the rest of this turn. Wait for the turn to end.")
    waiting = WaitingMove(accepted.verb, time.time(), beat.prompt, accepted.basis.user_messages, accepted.basis.is_cold)
    records.WAITING_MOVES.save(session_id, waiting)
    try:
        orders.ask_for_new_schedule(session_id)  # the turn may have ended just now
    except AdvisorError:
        cancel(session_id)
        raise
    return waiting


def cancel(session_id: str) -> bool:
    """False if nothing was waiting any more. Raises OSError."""
    try:
        files.delete(records.WAITING_MOVES.file(session_id))
    except FileNotFoundError:
        return False
    return True


def advance(advice: Advice, client: ClientState, setup: Setup) -> PluginResponse:
    """Gives the order once the turn has ended, or says why the move has lapsed. Raises OSError."""
    waiting = load(advice.session.id)
    if waiting is None or waiting.lapsed or waiting.verb not in VERBS:
        return PluginResponse()
    try:
        _require_same_turn(waiting, client)
        if client.status not in ("idle", "background"):
            return PluginResponse()
        present = _offer_at_the_end(waiting, advice, client, setup)
    except AdvisorError as error:
        lapsed = replace(waiting, at=advice.inputs.now, lapsed=str(error))
        records.WAITING_MOVES.save(advice.session.id, lapsed)
        return PluginResponse(text=lapsed.text)

    # Deleting the record is what claims the move, so that it is made at most once, and never after a cancellation.
    if not cancel(advice.session.id):
        return PluginResponse()
    deadline = advice.inputs.now + mailbox.REPLY_ORDER_SECONDS
    return PluginResponse(order=perform.order_for(present, client.prompt, deadline))


def _require_same_turn(waiting: WaitingMove, client: ClientState) -> None:
    if client.prompt != waiting.prompt:
        raise AdvisorError(outcomes.MOVED_ON)
    if client.turn == "interrupted":
        raise AdvisorError("The turn was interrupted.")
    if client.turn == "failed":
        raise AdvisorError("The turn ended in an error or was stopped, so its work is not done.")


def _offer_at_the_end(waiting: WaitingMove, advice: Advice, client: ClientState, setup: Setup) -> Offer:
    if client.status == "background" or (BY_VERB[waiting.verb].drops_running_work and advice.facts.running):
        raise AdvisorError("Background work is still running.")
    present = offer.again(waiting.verb, Basis(waiting.user_messages, waiting.was_cold), advice, setup)
    if present.change:
        raise AdvisorError(present.change)
    return present
