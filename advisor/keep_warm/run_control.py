"""Starts, stops and advances a keep-warm run. The plugin keeps its time, so it goes on with the app closed."""

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.acting import offer, perform
from advisor.advice.advice import Advice
from advisor.claude import plugin_heartbeat
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.keep_warm import budget, ping_costs, ping_policy, pings, return_summary, stored_run
from advisor.keep_warm.stored_run import KeepWarmRun, KeepWarmStatus
from advisor.plugin_link import orders, outcomes
from advisor.plugin_link.protocol import ClientState, Order
from advisor.session.session import Session
from advisor.usage import FIVE_MINUTES

_EARLY_SECONDS = 2  # a wake that comes this much early still counts, or it would only set another
_MODE_IS_OFF = "The automatic mode is off."
NO_PLUGIN = "The plugin is not connected."


class KeepWarmStep(Struct, frozen=True):
    """How a session's run stands, and the order that the plugin is to carry out now."""

    status: KeepWarmStatus | None = None
    order: Order | None = None


def status(session_id: str, setup: Setup, now: float) -> KeepWarmStatus | None:
    """The session's latest run, active or not."""
    run = stored_run.load(session_id)
    if run is None:
        return None
    if run.is_active and not plugin_heartbeat.is_listening(session_id, now):
        run = replace(run, stopped=NO_PLUGIN)
    return budget.status_of(session_id, run, setup, now)


def is_running(session_id: str, now: float) -> bool:
    """True only while the plugin itself says that it has a ping scheduled. Only then may the expiry alert be silent."""
    run = stored_run.load(session_id)
    beat = plugin_heartbeat.load(session_id, now)
    return run is not None and run.is_active and beat is not None and beat.expects_to_ping(now)


def propose(advice: Advice, setup: Setup, now: float, until: float) -> KeepWarmStatus:
    """The run that `start` would begin. Raises AdvisorError where no ping could be made."""
    config = setup.config.away
    pings.require_pingable(advice, setup, now, until)
    stakes = ping_costs.stakes(advice.inputs)
    if stakes is None:
        raise AdvisorError(ping_policy.NO_PRICE)

    run = KeepWarmRun(
        began=_start_of_absence(advice.session.id, now),
        until=until,
        may_compact=config.compact,
        cap_usd=config.cap_share * stakes.cold_extra_usd,
        cold_extra_usd=stakes.cold_extra_usd,
    )
    offered = budget.status_of(advice.session.id, run, setup, now)
    if reason := ping_policy.reason_to_stop(offered, advice, config):
        raise AdvisorError(reason)
    return offered


def start(advice: Advice, setup: Setup, until: float) -> KeepWarmStatus:
    """Keeps the cache warm until then. The advice must be fresh. Raises AdvisorError with the reason, or OSError."""
    session_id = advice.session.id
    with budget.locked():
        started = _promise(propose(advice, setup, advice.inputs.now, until), advice, setup, until)
        stored_run.save(session_id, started.run)
    try:
        orders.ask_for_new_schedule(session_id)
    except AdvisorError as error:
        stored_run.save(session_id, ping_policy.stopped(started.run, str(error)))
        raise
    return started


def send_no_pings(session_id: str, now: float, trims_on_return_at: float | None = None) -> None:
    """Ends pinging for this absence, in the automatic mode too. Raises OSError.

    It takes effect at once, because the plugin asks us before every ping.
    """
    with budget.locked():
        earlier = stored_run.load(session_id)
        run = earlier if earlier and not earlier.returned else KeepWarmRun(now)
        run = replace(run, is_automatic=False, until=trims_on_return_at, trims_on_return=trims_on_return_at is not None)
        reason = "A trim is cheaper." if run.trims_on_return else stored_run.STOPPED_BY_USER
        stored_run.save(session_id, ping_policy.stopped(run, reason))
    orders.tell_of_change(session_id)


def close_on_return(session: Session, advice: Advice, client: ClientState, setup: Setup) -> str | None:
    """Ends the run if a prompt has been typed since it began. Gives the line to show, once."""
    run = stored_run.load(session.id)
    prompted_at = next((turn.at for turn in reversed(session.work.turns) if turn.prompt), None)
    if run is None or run.returned or prompted_at is None or prompted_at <= run.began:
        return None

    ended = budget.status_of(session.id, run, setup, advice.inputs.now)
    has_bill = (advice.inputs.reading.last_request or 0) >= prompted_at
    if ended.orders and client.status == "busy" and not has_bill:
        # The summary waits for the first bill, which shows what the pings saved. They end now.
        stored_run.save(session.id, ping_policy.stopped(run, stored_run.STOPPED_BY_USER))
        return None
    summary = return_summary.summary(ended, session, advice.inputs.cache.ttl or FIVE_MINUTES, setup.price_table)
    stored_run.save(session.id, replace(run, next_at=None, returned=prompted_at, summary=summary))
    return summary


def advance(advice: Advice, client: ClientState, setup: Setup) -> KeepWarmStep:
    """Plans the open run again, or opens one in the automatic mode. An order comes only with its money reserved.

    Raises OSError where that cannot be written down.
    """
    session_id = advice.session.id
    stored = stored_run.load(session_id)
    if (stored is None or stored.returned) and not setup.config.away.automatic:
        return KeepWarmStep()

    with budget.locked():
        stored = stored_run.load(session_id)  # the app may have started or stopped it before we had the lock
        planned = _plan_again(stored, advice, client, setup)
        if planned is None:
            return KeepWarmStep()
        if planned.run != stored:
            stored_run.save(session_id, planned.run)
        order = _order_due(planned, advice, client, setup)
        if order:
            budget.reserve(order, setup, advice.inputs.now)
    return KeepWarmStep(planned, order)


def _start_of_absence(session_id: str, now: float) -> float:
    """Starting again before the user's next prompt continues the same run, and so gets no second cap."""
    earlier = stored_run.load(session_id)
    return earlier.began if earlier and not earlier.returned else now


def _promise(offered: KeepWarmStatus, advice: Advice, setup: Setup, until: float) -> KeepWarmStatus:
    cover = ping_policy.needed_cover(offered, advice, until)
    if cap := ping_policy.cap_passed(offered, cover.most_usd):
        raise AdvisorError(f"Pinging until {words.clock(until)} would pass {cap}.")
    run = ping_policy.schedule_next(offered, advice, setup.config.away)
    if run.stopped:
        raise AdvisorError(run.stopped)
    return replace(offered, run=replace(run, promised_usd=offered.spent_usd + cover.most_usd))


def _plan_again(stored: KeepWarmRun | None, advice: Advice, client: ClientState, setup: Setup) -> KeepWarmStatus | None:
    now = advice.inputs.now
    config = setup.config.away
    run = stored
    if run is None or run.returned:
        if not config.automatic:
            return None
        run = KeepWarmRun(now, is_automatic=True, may_compact=config.compact, summary=run.summary if run else None)

    planned = budget.status_of(advice.session.id, run, setup, now)
    if run.is_automatic and run.stopped == _MODE_IS_OFF and config.automatic:
        run = replace(run, stopped=None)
        planned = replace(planned, run=run)
    if run.is_active:
        obstacle = _obstacle(run, advice, client, setup)
        if obstacle:
            planned = replace(planned, run=ping_policy.stopped(run, obstacle))
        else:
            planned = replace(planned, run=ping_policy.schedule_next(planned, advice, config))

    # An automatic run that has done nothing yet is simply tried again when the session next changes.
    if run.is_active and not planned.run.is_active and not planned.is_noteworthy:
        if run is stored:
            stored_run.save(advice.session.id, replace(run, next_at=None, returned=now))
        return None
    return planned


def _obstacle(run: KeepWarmRun, advice: Advice, client: ClientState, setup: Setup) -> str | None:
    if setup.away_problem:
        return f"The caps are in doubt. {setup.away_problem}"
    if run.is_automatic and not setup.config.away.automatic:
        return _MODE_IS_OFF
    if client.outage and not advice.inputs.cache.is_warm:
        return f"session-advisor could not be started for a ping ({words.problem(client.outage, 200)})."
    if client.ping_obstacle:
        return outcomes.REFUSALS[client.ping_obstacle]
    return orders.open_twice(advice)


def _order_due(planned: KeepWarmStatus, advice: Advice, client: ClientState, setup: Setup) -> Order | None:
    run = planned.run
    expires_at = advice.inputs.cache.expires_at
    if run.next_at is None or expires_at is None or advice.inputs.now < run.next_at - _EARLY_SECONDS:
        return None
    deadline = expires_at - ping_policy.LAST_CALL_SECONDS
    if run.compacts_next:
        order = perform.order_for(offer.of(advice, "compact", setup), client.prompt, deadline)
        record = replace(order.record, reserved_usd=ping_policy.compaction_usd(planned, advice))
    else:
        order = pings.order_for(advice, client.prompt, deadline, ping_policy.is_first_ping(planned, advice))
        record = order.record
    return replace(order, record=replace(record, run=run.began, is_automatic=run.is_automatic))
