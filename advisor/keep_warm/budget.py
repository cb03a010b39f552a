"""The caps on keeping warm. Money is reserved on disk before it is spent, by one process at a time."""

import contextlib
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path

from advisor import words
from advisor.claude import plugin_heartbeat
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.keep_warm import stored_run
from advisor.keep_warm.stored_run import KeepWarmRun, KeepWarmStatus
from advisor.plugin_link import mailbox, outcomes
from advisor.plugin_link.protocol import Answer, Order
from advisor.store import files, records

_LOCK_SECONDS = 10


@contextlib.contextmanager
def locked() -> Iterator[None]:
    """Hold this from reading what is left until the money is reserved. Raises OSError, also on a timeout."""
    from filelock import FileLock  # slow to import, and most runs of the program spend nothing

    mailbox.prepare()
    with FileLock(records.BUDGET_LOCK.file("budget"), timeout=_LOCK_SECONDS):
        yield


def status_of(session_id: str, run: KeepWarmRun, setup: Setup, now: float) -> KeepWarmStatus:
    return KeepWarmStatus(
        run=run,
        orders=_orders_of(session_id, run, setup),
        today_usd=_spent_today(setup, now),
        promised_elsewhere_usd=_promised_elsewhere(session_id, setup, now),
        daily_cap_usd=setup.config.away.daily_cap_usd,
    )


def reserve(order: Order, setup: Setup, now: float) -> None:
    """Counts the order against the caps until its real bill is known. Call it under `locked`.

    Raises AdvisorError if today's cap has no room, or OSError. The order must then not be given.
    """
    if setup.away_problem:
        raise AdvisorError(f"No ping is sent while the caps are in doubt. {setup.away_problem}")
    daily_cap_usd = setup.config.away.daily_cap_usd
    taken_usd = _spent_today(setup, now) + _promised_elsewhere(order.session, setup, now)
    if taken_usd + (order.record.reserved_usd or 0) > daily_cap_usd:
        raise AdvisorError(f"Another ping would pass today's cap of {words.usd(daily_cap_usd)}.")
    files.save(Path(order.answer_file), Answer(order.record, now, refusal=mailbox.PENDING))


def release(order: Order) -> None:
    """Only for an order that is known not to have been sent."""
    with contextlib.suppress(FileNotFoundError):
        files.delete(Path(order.answer_file))


def _orders_of(session_id: str, run: KeepWarmRun, setup: Setup) -> list[outcomes.Outcome]:
    return [each for each in outcomes.of_session(session_id, setup.price_table) if each.run == run.began]


def _spent_today(setup: Setup, now: float) -> float:
    """By every session, since local midnight."""
    midnight = datetime.combine(datetime.fromtimestamp(now), time()).timestamp()
    return outcomes.spent(outcomes.of_answers(mailbox.answers_since(midnight), setup.price_table))


def _promised_elsewhere(own_session_id: str, setup: Setup, now: float) -> float:
    """What the confirmed runs of other live sessions have yet to spend."""
    total = 0.0
    for path in records.KEEPING_WARM.all_files():
        session_id = path.stem
        if session_id == own_session_id or not plugin_heartbeat.is_listening(session_id, now):
            continue
        run = stored_run.load(session_id)
        if run and run.is_active and run.promised_usd:
            spent_usd = outcomes.spent(_orders_of(session_id, run, setup))
            total += max(0, run.promised_usd - spent_usd)
    return total
