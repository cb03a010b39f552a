"""Has a session's plugin carry out a priced move."""

import time

from msgspec.structs import replace

from advisor import words
from advisor.acting import guard
from advisor.advice.advice import Advice
from advisor.advice.from_files import quick_advice
from advisor.claude.sessions import running_sessions
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.keep_warm import budget, ping_costs, ping_policy
from advisor.moves import actions
from advisor.moves.actions import Action, Compact, Handoff, Ping, Rewind
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.plugin_link import mailbox, outcomes
from advisor.plugin_link.outcomes import Outcome
from advisor.plugin_link.protocol import Heartbeat, Order, OrderRecord
from advisor.setup import plugin_files
from advisor.usage import ONE_HOUR

NOT_CONNECTED = "The plugin is not connected to this session. `session-advisor doctor` says why."
_PATIENCE_SECONDS = 900  # a summary of a large context takes minutes
_SINGLE_PING_SECONDS = 60  # how long `do warm` keeps trying


def is_connected(session_id: str, now: float) -> bool:
    return mailbox.heartbeat(session_id, now) is not None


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
    beat = mailbox.heartbeat(advice.session.id, now)
    if beat is None:
        raise AdvisorError(NOT_CONNECTED)
    if reason := open_twice(advice):
        raise AdvisorError(reason)
    return beat


def require_pingable(advice: Advice, setup: Setup, now: float) -> None:
    """Raises AdvisorError unless a ping sent now would refresh this session's cache."""
    beat = require_plugin(advice, now)
    if setup.away_problem:
        raise AdvisorError(f"No ping is sent while the caps are in doubt. {setup.away_problem}")
    if reason := ping_costs.why_unavailable(advice.inputs):
        raise AdvisorError(reason)
    if beat.ping_obstacle:
        raise AdvisorError(outcomes.REFUSALS[beat.ping_obstacle])


def carry_out(advice: Advice, move: Move, setup: Setup) -> Outcome:
    """Waits until the move is done. Keeping warm is one ping here. Raises AdvisorError with the reason, or OSError."""
    # The plugin refuses the order if a prompt comes after this heartbeat. The checks below cover the time before it.
    beat = require_plugin(advice, time.time())
    latest = quick_advice(advice.session.path, time.time(), setup)
    if move is KEEP_WARM:
        order = _reserve_single_ping(latest, beat, setup)
    else:
        if change := change_since(advice, latest, move):
            raise AdvisorError(change)
        order = order_for(advice, move, beat.prompt, time.time() + mailbox.TAKE_SECONDS)

    try:
        answer = mailbox.send(order, _PATIENCE_SECONDS)
    except mailbox.NotDone:
        budget.release(order)
        raise
    if answer.refusal == "menu" and isinstance(order.action, Rewind):
        raise AdvisorError(f"{outcomes.REFUSALS['menu']} {order.action.menu_advice}")
    outcome = outcomes.of_answer(answer, setup.price_table)
    if outcome is None or outcome.refusal:
        raise AdvisorError(outcome.refusal if outcome else "The plugin's answer cannot be read.")
    return outcome


def ask_for_new_schedule(session_id: str) -> None:
    """Waits until the plugin has heard. Raises AdvisorError or OSError."""
    deadline = time.time() + mailbox.TAKE_SECONDS
    order = Order(session_id, None, deadline, None, mailbox.new_answer_file(session_id), OrderRecord(session_id))
    mailbox.send(order, mailbox.TAKE_SECONDS)


def order_for(advice: Advice, move: Move, prompt: str | None, deadline: float) -> Order:
    """`prompt` is the client's id for the prompt that the advice was priced on."""
    priced = advice.prices[move]
    action = priced.action
    if action is None:
        raise AdvisorError(priced.unavailable or "There is nothing to do: just send your next prompt.")
    if isinstance(action, Handoff):
        action = replace(action, title=advice.session.title or "", brief=advice.brief.text)
    if isinstance(action, Compact):
        guard.let_through(advice, action.instructions)
    record = replace(_record(advice, action), estimate_usd=advice.prices.upfront(move))
    return _order(advice, action, record, prompt, deadline)


def ping_order(advice: Advice, prompt: str | None, send_by: float, is_first: bool) -> Order:
    """The order must not be given before `budget.reserve` has accepted it."""
    stakes = ping_costs.stakes(advice.inputs)
    if stakes is None:
        raise AdvisorError("This model has no price, so no cap could be kept.")
    action = Ping(send_by)
    record = replace(
        _record(advice, action),
        cached=ping_costs.expected_read(advice.inputs),
        estimate_usd=stakes.ping_usd,
        reserved_usd=stakes.most_usd(is_first),
    )
    return _order(advice, action, record, prompt, deadline=send_by)


def _record(advice: Advice, action: Action) -> OrderRecord:
    reading = advice.inputs.reading
    ttl = advice.inputs.cache.ttl if isinstance(action, Ping) else advice.inputs.side_ttl
    return OrderRecord(
        session=advice.session.id,
        verb=actions.verb(type(action)),
        model=reading.model or "",
        fast=reading.fast,
        region=reading.region,
        writes_for_an_hour=ttl == ONE_HOUR,
    )


def _order(advice: Advice, action: Action, record: OrderRecord, prompt: str | None, deadline: float) -> Order:
    session_id = advice.session.id
    last_row = advice.targets[-1].id if advice.targets else None
    return Order(session_id, prompt, deadline, action, mailbox.new_answer_file(session_id), record, last_row)


def _reserve_single_ping(advice: Advice, beat: Heartbeat, setup: Setup) -> Order:
    inputs = advice.inputs
    require_pingable(advice, setup, inputs.now)
    if inputs.idle_compaction_at:
        due = words.clock(inputs.idle_compaction_at)
        raise AdvisorError(f"A ping now would be wasted: Claude Code may compact by itself at {due}.")

    last_call = (inputs.cache.expires_at or 0) - ping_policy.LAST_CALL_SECONDS
    send_by = min(last_call, inputs.now + _SINGLE_PING_SECONDS)
    order = ping_order(advice, beat.prompt, send_by, is_first=True)
    with budget.locked():
        budget.reserve(order, setup, time.time())
    return replace(order, deadline=time.time() + mailbox.TAKE_SECONDS)


def change_since(priced_on: Advice, latest: Advice, move: Move) -> str | None:
    """What has made the move's price or its content out of date, if anything has."""
    turn_has_ended = priced_on.is_working and not latest.is_working  # a brief from before that would lack the reply
    if turn_has_ended or latest.session.prompt_id != priced_on.session.prompt_id:
        return outcomes.MOVED_ON
    has_gone_cold = latest.inputs.cache.lost_history and not priced_on.inputs.cache.lost_history
    if has_gone_cold and move.action_type is Compact:
        return f"The cache has gone cold, so it now costs {words.usd(latest.prices[move].usd)}."
    return None
