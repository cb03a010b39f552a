"""A subscription's limits: how much of each is used, by whom, when it runs out, and whether work has stopped."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from advisor.claude.client_figures import ClientFigures
from advisor.claude.plan_limit_log import PlanReading
from advisor.pricing import plan_rate, plan_windows, priors
from advisor.pricing.inputs import ExternalFacts, PricingInputs
from advisor.pricing.plan_rate import PlanRate
from advisor.pricing.plan_windows import IN_FLIGHT_SECONDS, Point
from advisor.pricing.price_table import PriceTable
from advisor.session.history_records import Refusal
from advisor.session.session import Session
from advisor.usage import FIVE_MINUTES, ONE_HOUR

_DAY = 24 * ONE_HOUR
# A clear rise within the last minutes is the present pace, however quiet the time before was.
_BURST_SECONDS = 600
_LEAST_BURST_SECONDS = 20
_BURST_OVER_SECONDS = 60
_BURST_POINTS = 3
_BURST_TIMES = 1.5


class _Period(NamedTuple):
    seconds: float
    pace_seconds: float  # The pace is measured over about this long.
    least_pace_seconds: float
    idle_seconds: float  # With no reading for this long, the account is not being used, and has no pace.


_PERIODS = {
    "five_hour": _Period(5 * ONE_HOUR, ONE_HOUR, 600, 600),
    "seven_day": _Period(7 * _DAY, _DAY, 12 * ONE_HOUR, math.inf),
}
_LABELS = {"five_hour": "5-hour limit", "seven_day": "weekly limit", "spend_limit": "spend limit"}


def label_of(name: str) -> str:
    if name.startswith("seven_day_"):
        return f"weekly {name.removeprefix('seven_day_').replace('_', ' ').title()} limit"
    return _LABELS.get(name, "usage limit")


class _Pace(NamedTuple):
    percent_per_hour: float | None
    seconds: float = 0


class PlanUse(Struct, frozen=True):
    name: str  # Such as "five_hour" or "seven_day".
    used_percent: float
    resets_at: float | None
    source: str  # Who gave the freshest reading: "status line", "plugin", "transcript" or "another session".
    seen_at: float
    percent_per_hour: float | None = None
    pace_seconds: float = 0  # How long the pace was measured over.
    runs_out_at: float | None = None  # When the limit runs out at the current pace, if that is before the reset.
    # The id of each session on this machine that used the window, with its share of what was seen. Largest first.
    shares: tuple[tuple[str, float], ...] = ()
    rate: PlanRate | None = None  # The rate is given only while it predicts the account's own readings.
    percent_per_usd: float | None = None  # A rougher rate, for list prices and the account's recent mix of tokens.
    full_since: float | None = None  # Since when every reading has shown the limit as used up.
    was_passed: bool = False  # Some session went on spending well after the limit was used up.

    @property
    def label(self) -> str:
        return label_of(self.name)

    @property
    def top_session(self) -> str | None:
        return self.shares[0][0] if self.shares else None


class FullLimit(Struct, frozen=True):
    name: str  # It is empty if the client did not say which limit it is.
    resets_at: float | None

    @property
    def label(self) -> str:
        return label_of(self.name)


class Plan(Struct, frozen=True):
    """Limits come only from Claude Code, and are never estimated. One that has been reset since is left out."""

    limits: dict[str, PlanUse] = field(default_factory=dict)
    reached: FullLimit | None = None  # Requests are refused until this limit resets.
    extra_usage: FullLimit | None = None  # Requests go on past this limit, and cost real money until it resets.


def plan_of(session: Session, inputs: PricingInputs, outside: ExternalFacts, price_table: PriceTable) -> Plan:
    now = inputs.now
    readings = outside.plan_readings
    limits = {}
    for own in _reported(outside.figures):
        use = _with_accounts_readings(own, plan_windows.of_limit(own.name, readings, price_table), now)
        if (use.resets_at or now) >= now:
            limits[use.name] = use

    refusal = _standing_refusal(session, inputs, readings)
    if refusal and refusal.limit in _PERIODS:
        refused = PlanUse(refusal.limit, 100, refusal.resets_at, "transcript", refusal.at)
        known = limits.get(refusal.limit)
        limits[refusal.limit] = replace(refused, shares=known.shares) if known else refused

    # Of two full limits, the one that resets later decides when work can go on.
    full = [use for use in limits.values() if use.used_percent >= 100]
    binding = max(full, key=lambda use: use.resets_at or 0, default=None)
    if refusal and (binding is None or (refusal.resets_at or 0) > (binding.resets_at or 0)):
        return Plan(limits, reached=FullLimit(refusal.limit, refusal.resets_at))
    if binding is None:
        return Plan(limits)
    limit = FullLimit(binding.name, binding.resets_at)
    # On extra usage Claude Code drops to the five-minute tier, unless a setting chooses the tier.
    has_dropped = inputs.reading.ttl == FIVE_MINUTES and outside.settings.chosen_ttl is None
    # Otherwise a request must have begun after the limit was full, and its answer must have left the limit full.
    was_answered_since = (binding.full_since or now) < (inputs.reading.last_request or 0) < binding.seen_at
    if not refusal and binding.name in _PERIODS and (has_dropped or was_answered_since or binding.was_passed):
        return Plan(limits, extra_usage=limit)
    return Plan(limits, reached=limit)


def _reported(figures: ClientFigures | None) -> list[PlanUse]:
    if figures is None:
        return []
    reported = []
    for name, limit in figures.limits.items():
        origin = figures.origin_of(name)
        reported.append(PlanUse(name, limit.used_percent, limit.resets_at, origin.source, origin.at))
    return reported


def _standing_refusal(session: Session, inputs: PricingInputs, readings: Sequence[PlanReading]) -> Refusal | None:
    """The latest refusal, unless its limit has been reset or some request has been answered since."""
    refusal = session.refusal
    if refusal is None or max(inputs.reading.last_request or 0, session.logged_in_at) > refusal.at:
        return None
    if not refusal.limit and inputs.billing != "plan":
        return None  # On an API key, the same error means too many requests in a minute.
    if inputs.now >= (refusal.resets_at or refusal.at + _PERIODS["five_hour"].seconds):
        return None
    if refusal.limit in _PERIODS and any(each.usd and each.at > refusal.at + IN_FLIGHT_SECONDS for each in readings):
        return None
    return refusal


def _with_accounts_readings(own: PlanUse, windows: list[list[Point]], now: float) -> PlanUse:
    """An idle session's own reading grows stale while other sessions use the same limit."""
    period = _PERIODS.get(own.name)
    if period is None or own.resets_at is None:
        return own
    window = windows[-1] if windows else []
    if window and not plan_windows.is_same(window[0].resets_at, own.resets_at):
        is_outdated = own.resets_at < now or window[-1].at > own.seen_at
        if window[0].resets_at < now or not is_outdated:
            window = []

    use = own
    if window:
        latest = window[-1]
        # What the session reports is logged too, so the log's level is never behind it.
        if latest.at > own.seen_at or latest.used_percent != own.used_percent:
            use = PlanUse(own.name, latest.used_percent, latest.resets_at, "another session", latest.at)
    resets_at = use.resets_at or now
    full = list(takewhile(lambda point: point.used_percent >= 100, reversed(window)))[::-1]
    pace, pace_seconds = _pace(window, use.used_percent, now, resets_at - period.seconds, period)
    runs_out_at = None
    if pace and use.used_percent < 100:
        runs_out_at = now + (100 - use.used_percent) / pace * ONE_HOUR
    return replace(
        use,
        percent_per_hour=pace,
        pace_seconds=pace_seconds,
        runs_out_at=runs_out_at if runs_out_at and runs_out_at < resets_at else None,
        shares=_shares(window),
        rate=plan_rate.proven(windows),
        percent_per_usd=plan_rate.average_percent_per_usd(windows),
        full_since=full[0].at if full else None,
        was_passed=_was_passed(full),
    )


def _pace(window: Sequence[Point], used: float, now: float, opened_at: float, period: _Period) -> _Pace:
    """The percent used in an hour: over the latest readings, or else since the window opened. A burst overrules it."""

    def pace_since(at: float, used_then: float) -> _Pace:
        return _Pace(max(0, used - used_then) / (now - at) * ONE_HOUR, now - at)

    silence = now - window[-1].at if window else 0
    if silence > period.idle_seconds:
        return _Pace(0, silence)

    recent = [each for each in window if period.least_pace_seconds <= now - each.at <= period.pace_seconds]
    older = [each for each in window if now - each.at > period.pace_seconds]
    steady = _Pace(None)
    if recent or older:
        start = recent[0] if recent else older[-1]
        steady = pace_since(start.at, start.used_percent)
    elif now - opened_at >= period.least_pace_seconds:
        steady = pace_since(opened_at, 0)

    burst = [each for each in window if _LEAST_BURST_SECONDS <= now - each.at <= _BURST_SECONDS]
    if burst and silence <= _BURST_OVER_SECONDS and used - burst[0].used_percent >= _BURST_POINTS:
        in_burst = pace_since(burst[0].at, burst[0].used_percent)
        if (in_burst.percent_per_hour or 0) > _BURST_TIMES * (steady.percent_per_hour or 0):
            return in_burst
    return steady


def _shares(window: Sequence[Point]) -> tuple[tuple[str, float], ...]:
    usd_by_session: dict[str, float] = defaultdict(float)
    for point in window:
        usd_by_session[point.session] += plan_rate.weighted_usd(point.usd, point.read_usd, priors.PLAN_READ_WEIGHT)
    total = sum(usd_by_session.values())
    shares = [(session, usd / total) for session, usd in usd_by_session.items() if usd > 0]
    return tuple(sorted(shares, key=lambda each: -each[1]))


def _was_passed(full: Sequence[Point]) -> bool:
    """Whether a session spent money between two of these readings, both too late for any request in flight."""
    seen = set()
    for point in full:
        if point.usd and point.session in seen:
            return True
        if point.at > full[0].at + IN_FLIGHT_SECONDS:
            seen.add(point.session)
    return False
