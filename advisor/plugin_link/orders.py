"""Writes an order for a session's plugin, and waits for what comes of it."""

import contextlib
import time

from advisor.advice.advice import Advice
from advisor.claude import plugin_heartbeat
from advisor.claude.plugin_heartbeat import Heartbeat
from advisor.claude.sessions import running_sessions
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.moves import actions
from advisor.moves.actions import Action, Ping, Rewind
from advisor.plugin_link import mailbox, outcomes
from advisor.plugin_link.outcomes import Outcome
from advisor.plugin_link.protocol import Order, OrderRecord
from advisor.setup import plugin_files
from advisor.usage import ONE_HOUR

NOT_CONNECTED = "The plugin is not connected to this session. `session-advisor doctor` says why."
_PATIENCE_SECONDS = 900  # a summary of a large context takes minutes


def open_twice(advice: Advice) -> str | None:
    """Why no order can be given, if the session is open in several terminals. Any of them might take it."""
    clients = [each for each in running_sessions.running(advice.session.root) if each.session_id == advice.session.id]
    if len(clients) < 2:
        return None
    return f"This session is open in {len(clients)} terminals, which cannot see each other's work. Close all but one."


def require_plugin(advice: Advice, now: float) -> Heartbeat:
    """Raises AdvisorError unless exactly one plugin is listening to this session."""
    root = advice.session.root
    if plugin_files.is_present(root) and not plugin_files.is_current(root):
        raise AdvisorError("The plugin is damaged, or from another release. Run `session-advisor install`.")
    beat = plugin_heartbeat.load(advice.session.id, now)
    if beat is None:
        raise AdvisorError(NOT_CONNECTED)
    if reason := open_twice(advice):
        raise AdvisorError(reason)
    return beat


def new(advice: Advice, action: Action, prompt: str | None, deadline: float) -> Order:
    """`prompt` is the client's id for the prompt that the advice was priced on."""
    inputs = advice.inputs
    session_id = advice.session.id
    # A ping writes at the conversation's tier, and a compaction at the subagents'.
    ttl = inputs.cache.ttl if isinstance(action, Ping) else inputs.side_ttl
    record = OrderRecord(
        session=session_id,
        verb=actions.verb(type(action)),
        model=inputs.reading.model or "",
        fast=inputs.reading.fast,
        region=inputs.reading.region,
        writes_for_an_hour=ttl == ONE_HOUR,
    )
    last_row = advice.targets[-1].id if advice.targets else None
    return Order(session_id, prompt, deadline, action, mailbox.new_answer_file(session_id), record, last_row)


def carry_out(order: Order, setup: Setup) -> Outcome:
    """Waits until it is done. Raises NotDone if it certainly was not, or else AdvisorError or OSError."""
    answer = mailbox.send(order, _PATIENCE_SECONDS)
    if answer.refusal == "menu" and isinstance(order.action, Rewind):
        raise mailbox.NotDone(f"{outcomes.REFUSALS['menu']} {order.action.menu_advice}")
    outcome = outcomes.of_answer(answer, setup.price_table)
    if outcome is None:
        raise AdvisorError("The plugin's answer cannot be read.")
    if outcome.refusal:
        error_type = mailbox.NotDone if answer.refusal in outcomes.REFUSALS else AdvisorError
        raise error_type(outcome.refusal)
    return outcome


def ask_for_new_schedule(session_id: str) -> None:
    """Waits until the plugin has heard. Raises AdvisorError or OSError."""
    deadline = time.time() + mailbox.TAKE_SECONDS
    order = Order(session_id, None, deadline, None, mailbox.new_answer_file(session_id), OrderRecord(session_id))
    mailbox.send(order, mailbox.TAKE_SECONDS)


def tell_of_change(session_id: str) -> None:
    """The plugin does not watch what the user chooses elsewhere. At worst it hears with the next prompt."""
    if plugin_heartbeat.is_listening(session_id, time.time()):
        with contextlib.suppress(AdvisorError, OSError):
            ask_for_new_schedule(session_id)
