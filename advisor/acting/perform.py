"""Carries out an offer that the user has accepted: checks that it still holds, gives the order, and waits for it."""

import time

from msgspec.structs import replace

from advisor.acting import guard, offer, undo
from advisor.acting.offer import Offer
from advisor.advice.advice import Advice
from advisor.advice.from_files import quick_advice
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.moves.actions import Compact, Handoff, Undo
from advisor.moves.registry import BY_VERB
from advisor.plugin_link import mailbox, orders
from advisor.plugin_link.outcomes import Outcome
from advisor.plugin_link.protocol import Order


def perform(accepted: Offer, setup: Setup) -> Outcome | Offer:
    """Gives the outcome once the move is done, or a new offer if this one is out of date.

    Raises AdvisorError with the reason for a refusal, or OSError.
    """
    # The plugin refuses the order if a prompt comes after this heartbeat. The new offer covers the time before it.
    beat = orders.require_plugin(accepted.advice, time.time())
    latest = quick_advice(accepted.advice.session.path, time.time(), setup)
    for target in latest.targets:
        if accepted.advice.target and target.id == accepted.advice.target.id:
            latest = latest.with_target(target)
    present = offer.again(accepted.verb, accepted.basis, latest, setup)
    if present.change:
        return present
    if present.undo_plan:
        return order_undo(present.advice, present.undo_plan, beat.prompt, setup)
    # The accepted offer is the one to order, because the user may have edited its brief.
    return orders.carry_out(order_for(accepted, beat.prompt, time.time() + mailbox.TAKE_SECONDS), setup)


def order_for(accepted: Offer, prompt: str | None, deadline: float) -> Order:
    """`prompt` is the client's id for the prompt that the move was priced on. Raises AdvisorError or OSError."""
    advice = accepted.advice
    move = BY_VERB[accepted.verb]
    action = advice.prices[move].action
    if action is None:
        raise AdvisorError("There is nothing to do: just send your next prompt.")
    if isinstance(action, Handoff):
        action = replace(action, title=advice.session.title or "", brief=advice.brief.text)
    if isinstance(action, Compact):
        guard.let_through(advice, action.instructions)
    order = orders.new(advice, action, prompt, deadline)
    return replace(order, record=replace(order.record, estimate_usd=advice.prices.upfront(move)))


def order_undo(advice: Advice, plan: undo.UndoPlan, prompt: str | None, setup: Setup) -> Outcome:
    """The plan must be fresh. An undo is always waited for, because its copy is deleted if the client refuses it."""
    with undo.restoring(advice, plan) as restored:
        order = orders.new(advice, Undo(restored), prompt, time.time() + mailbox.TAKE_SECONDS)
        # An undo replaces the whole conversation, so it does not matter whether this terminal has the latest turns.
        outcome = orders.carry_out(replace(order, last_row=None), setup)
    return replace(outcome, report=f"The conversation is back as it was before the {plan.reset.kind}.")
