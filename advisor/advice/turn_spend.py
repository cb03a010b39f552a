"""What the turn that Claude is working on has cost so far, and how fast it is spending."""

from msgspec import Struct

from advisor.pricing.price_table import PriceTable
from advisor.session.session import Session

_RATE_SECONDS = 300  # The rate is measured over this many of the latest seconds.
_LEAST_RATE_SECONDS = 60  # A younger turn has no rate, because its first request would decide the figure.


class TurnSpend(Struct, frozen=True):
    """The turn's cost at list prices, with that of its subagents."""

    usd: float
    seconds: float
    usd_per_minute: float | None


def measure(session: Session, now: float, price_table: PriceTable) -> TurnSpend | None:
    started = _turn_start(session)
    if started is None:
        return None
    seconds = max(0.0, now - started)
    rate_seconds = min(seconds, _RATE_SECONDS)

    usd = 0.0
    recent_usd = 0.0
    for charge in session.ledger.charges.values():
        if charge.at is None or charge.at < started or charge.inherited:
            continue
        cost = sum(price_table.cost(usage) or 0 for usage in charge.bill)
        usd += cost
        if charge.at >= now - rate_seconds:
            recent_usd += cost

    if seconds < _LEAST_RATE_SECONDS:
        return TurnSpend(usd, seconds, usd_per_minute=None)
    return TurnSpend(usd, seconds, usd_per_minute=recent_usd / rate_seconds * 60)


def _turn_start(session: Session) -> float | None:
    """When the latest prompt was sent, or when a notice woke the session after it. A compaction starts no turn."""
    prompted = next((turn.at for turn in reversed(session.work.turns) if turn.prompt), None)
    woken = next((request.start for request in reversed(session.meter.requests) if request.after_idle), None)
    return max((moment for moment in (prompted, woken) if moment is not None), default=None)
