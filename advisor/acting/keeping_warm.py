"""Starts, stops and advances an absence. The mod keeps its time, so it goes on with the app closed."""

import contextlib
import time

from msgspec.structs import replace

from advisor.acting import absence, homecoming, mailbox, next_step, orders
from advisor.acting.absence import Absence, Keeping
from advisor.acting.protocol import Consult, Label, Order, Report
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.moves.compact import COMPACT
from advisor.moves.keep_warm import KEEP_WARM
from advisor.session.session import Session
from advisor.usage import FIVE_MINUTES

_EARLY_SECONDS = 2  # or a wake that comes a moment early would only set another


def state(session_id: str, setup: Setup, now: float) -> Keeping | None:
    """The session's latest absence, running or not."""
    latest = absence.load(session_id)
    if latest is None:
        return None
    if not (latest.stopped or latest.returned or orders.is_connected(session_id, now)):
        latest = replace(latest, stopped="The plugin is not connected.")
    return absence.with_costs(session_id, latest, setup, now)


def is_running(session_id: str, now: float) -> bool:
    latest = absence.load(session_id)
    return bool(latest and not (latest.stopped or latest.returned) and orders.is_connected(session_id, now))


def offer(advice: Advice, setup: Setup, may_compact: bool | None = None) -> Keeping:
    """What `start` would do, with its caps. It changes nothing. One that has `stopped` cannot be started."""
    now, earlier = advice.inputs.now, absence.load(advice.session.id)
    began = earlier.began if earlier and not earlier.returned else now  # a second start gets no second cap
    wanted = Absence(began, may_compact=setup.config.away.compact if may_compact is None else may_compact)
    return _planned(wanted, advice, setup)


def start(advice: Advice, setup: Setup, may_compact: bool | None = None) -> Keeping:
    """Waits for the mod to hear of it. Raises AdvisorError with the reason, or OSError."""
    session_id, keeping = advice.session.id, offer(advice, setup, may_compact)
    if not orders.is_connected(session_id, time.time()):
        raise AdvisorError(orders.NOT_CONNECTED)
    if keeping.absence.stopped:
        raise AdvisorError(keeping.absence.stopped)
    absence.save(session_id, keeping.absence)
    try:
        _tell_the_mod(session_id)
    except AdvisorError as error:
        absence.save(session_id, replace(keeping.absence, stopped=str(error)))
        raise
    return keeping


def stop(session_id: str) -> None:
    """It holds at once, since the mod asks before every ping. Raises OSError."""
    latest = absence.load(session_id)
    if latest and not (latest.stopped or latest.returned):
        absence.save(session_id, replace(latest, next_at=None, stopped=absence.ON_REQUEST))
        with contextlib.suppress(AdvisorError):  # only its band would be out of date
            _tell_the_mod(session_id)


def close_on_return(session: Session, advice: Advice, report: Report, setup: Setup) -> str | None:
    """Ends the absence if a prompt has been typed since. Gives the line to show, once."""
    latest, now = absence.load(session.id), advice.inputs.now
    prompted_at = next((turn.at for turn in reversed(session.work.turns) if turn.prompt), None)
    if latest is None or latest.returned or prompted_at is None or prompted_at <= latest.began:
        return None
    requests, keeping = session.meter.requests, absence.with_costs(session.id, latest, setup, now)
    if report.status == "busy" and not any((each.start or 0) >= prompted_at for each in requests[-1:]):
        return None  # the first bill is still to come
    summary = homecoming.summary(keeping, requests, advice.inputs.cache.ttl or FIVE_MINUTES)
    absence.save(session.id, replace(latest, next_at=None, returned=prompted_at, summary=summary))
    return summary


def advance(advice: Advice, report: Report, setup: Setup) -> Keeping | None:
    """Plans the open absence again, or opens one in the automatic mode."""
    session_id, now, config = advice.session.id, advice.inputs.now, setup.config.away
    stored = absence.load(session_id)
    current = stored if stored and not stored.returned else None
    if current and current.is_automatic and not (config.automatic or current.stopped):
        current = replace(current, stopped="The automatic mode was turned off.")
    elif current and report.interrupted and report.status != "busy" and not current.stopped:
        current = replace(current, stopped="The last turn was interrupted.")
    if current and (current.stopped or report.status == "busy"):
        keeping = absence.with_costs(session_id, replace(current, next_at=None), setup, now)
    elif current:
        keeping = _planned(current, advice, setup)
    elif config.automatic and report.status != "busy" and not report.interrupted:
        opened = Absence(now, is_automatic=True, may_compact=config.compact, summary=stored.summary if stored else None)
        keeping = _planned(opened, advice, setup)
        if not keeping.is_active:
            return None
    else:
        return None
    if absence.load(session_id) != stored:  # the app has just started or stopped it, and its word stands
        return advance(advice, report, setup)
    if keeping.absence != stored:
        absence.save(session_id, keeping.absence)
    return keeping


def order_due(keeping: Keeping, advice: Advice, report: Report) -> Order | None:
    planned, now, expires_at = keeping.absence, advice.inputs.now, advice.inputs.cache.expires_at
    if planned.next_at is None or expires_at is None or now < planned.next_at - _EARLY_SECONDS:
        return None
    move = COMPACT if planned.compacts_next else KEEP_WARM
    return orders.order_for(advice, move, report.prompt, expires_at - next_step.LAST_CALL_SECONDS, planned.began)


def _planned(planned: Absence, advice: Advice, setup: Setup) -> Keeping:
    keeping = absence.with_costs(advice.session.id, planned, setup, advice.inputs.now)
    return replace(keeping, absence=next_step.plan(keeping, advice, setup.config.away))


def _tell_the_mod(session_id: str) -> None:
    if orders.is_connected(session_id, time.time()):
        order = mailbox.new_order(Consult(), Label(session_id, None), None, time.time() + mailbox.TAKE_SECONDS)
        mailbox.send(order, mailbox.TAKE_SECONDS)
