"""A priced move, carried out by the session's mod."""

import time

from advisor import words
from advisor.acting import mailbox, outcomes, protocol
from advisor.acting.outcomes import Outcome
from advisor.acting.protocol import Deed, Label, Order
from advisor.advice.advice import Advice
from advisor.advice.loading import quick_advice
from advisor.client import settings
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.hooks import guard
from advisor.moves import actions
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move import Move
from advisor.moves.registry import MOVES
from advisor.pricing import away

DEEDS = {move: move.name.split()[-1] for move in MOVES if move is not CONTINUE}  # each with its word for `do`
NOT_CONNECTED = "The plugin is not connected to this session. `session-advisor doctor` says why."
_PATIENCE_SECONDS = 900  # a summary of a large context takes minutes


def is_connected(session_id: str, now: float) -> bool:
    return mailbox.heartbeat(session_id, now) is not None


def carry_out(advice: Advice, move: Move, setup: Setup) -> Outcome:
    """Waits until it is done; keeping warm is one ping. Raises AdvisorError with the reason, or OSError."""
    # The mod refuses the order if its prompt changes after this, and `_check` covers the time before.
    beat = mailbox.heartbeat(advice.session.id, time.time())
    if beat is None:
        raise AdvisorError(NOT_CONNECTED)
    _check(advice, move, setup)
    order = order_for(advice, move, beat.prompt, time.time() + mailbox.TAKE_SECONDS)
    outcome = outcomes.of_answer(mailbox.send(order, _PATIENCE_SECONDS), setup.prices)
    if outcome.refusal:
        raise AdvisorError(outcome.refusal)
    return outcome


def order_for(advice: Advice, move: Move, prompt: str | None, deadline: float, absence: float | None = None) -> Order:
    """`prompt` is the client's id for the one that the advice was priced on."""
    (deed, action), reading = _translated(advice, move), advice.inputs.reading
    if isinstance(action, protocol.Compact):
        guard.let_through(advice, action.instructions)
    stakes = away.stakes(advice.inputs) if deed == "warm" else None
    label = Label(
        session=advice.session.id,
        deed=deed,
        model=reading.model or "",
        fast=reading.fast,
        region=reading.region,
        writes_for_an_hour=deed == "warm" and _side_requests_ask_for_an_hour(advice),
        cached=reading.prefix.cached,
        estimate_usd=stakes.ping_usd if stakes else advice.prices.upfront(move),
        absence=absence,
    )
    return mailbox.new_order(action, label, prompt, deadline)


def _translated(advice: Advice, move: Move) -> tuple[Deed, protocol.Action]:
    match advice.prices[move].action:
        case actions.SlashCommand("compact", instructions):
            return "compact", protocol.Compact(instructions)
        case actions.SlashCommand("clear"):
            return "clear", protocol.Load(None)
        case actions.LoadBrief(brief):
            return "handoff", protocol.Load(brief.text)
        case actions.RewindTo(row):
            return "rewind", protocol.Rewind(row)
        case actions.Ping():
            return "warm", protocol.Ping()
    raise AdvisorError(advice.prices[move].unavailable or "The plugin cannot do that.")


def _side_requests_ask_for_an_hour(advice: Advice) -> bool:
    in_force = settings.load(advice.session.root, advice.session.home, {})
    return in_force.get("subagentPromptCacheTtl") == "1h"


def _check(advice: Advice, move: Move, setup: Setup) -> None:
    """That the session is still as it was priced."""
    (deed, _), latest = _translated(advice, move), quick_advice(advice.session.path, time.time(), setup)
    turn_has_ended = advice.is_working and not latest.is_working  # so a brief would lack its reply
    if latest.session.prompt_id != advice.session.prompt_id or (turn_has_ended and deed != "warm"):
        raise AdvisorError(outcomes.MOVED_ON)
    inputs, was_cold = latest.inputs, advice.inputs.cache.lost_history
    if deed == "compact" and inputs.cache.lost_history and not was_cold:
        raise AdvisorError(f"The cache has gone cold, so it now costs {words.usd(latest.prices[move].usd)}.")
    if deed == "warm" and (reason := latest.prices[move].unavailable):
        raise AdvisorError(reason)
    if deed == "warm" and (due := inputs.idle_compaction_at):
        raise AdvisorError(f"A ping now would be wasted: Claude Code may compact by itself at {words.clock(due)}.")
