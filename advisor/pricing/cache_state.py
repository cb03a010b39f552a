"""Whether the next request will find the conversation in the cache."""

from typing import Literal

from msgspec import Struct

from advisor import words
from advisor.config import AlertsConfig
from advisor.pricing.price_table import display_name
from advisor.session.meter.meter_reading import MeterReading
from advisor.usage import FIVE_MINUTES, ONE_HOUR

State = Literal["warm", "expiring", "cold", "unknown"]

_SAME_DAY = 20 * 3600  # An expiry within this many seconds is shown as a time of day.
_CLOCK_SLACK = 120  # A transcript's times may run this many seconds ahead of our clock.
# After this many misses in a row, the cache counts as cold. In public sessions, most shorter runs ended in a hit.
_RUN_OF_MISSES = 3
# In public sessions of the desktop app, over a third of the prompts missed the cache after a pause this long.
_LONG_DESKTOP_PAUSE = 15 * 60


class Cache(Struct, frozen=True):
    state: State
    ttl: int | None = None
    expires_at: float | None = None
    reason: str | None = None
    lost_history: bool = False  # The next request must pay to write the whole conversation to the cache again.
    changes_at: float | None = None  # The time at which the state will change even if nothing happens.
    doubt: str | None = None  # The reason why a warm cache may miss anyway.
    keeps_missing: bool = False  # The cache has not expired, but counts as cold because recent requests missed it.

    @property
    def is_warm(self) -> bool:
        return self.state in ("warm", "expiring")


def assess(reading: MeterReading, now: float, alerts: AlertsConfig) -> Cache:
    return _broken_cache(reading, now) or _cache_by_clock(reading, now, alerts)


def _broken_cache(reading: MeterReading, now: float) -> Cache | None:
    """The cold cache that a compaction, a switch, an exit or a rewind has left, if one of them happened."""
    ttl = reading.ttl
    match reading.cache_break:
        case "compacted":
            return Cache("cold", ttl, reason="just compacted: the next request builds a new cache")
        case "model":
            return Cache("cold", ttl, reason=f"model switched to {display_name(reading.model)}", lost_history=True)
        case "effort":
            return Cache("cold", ttl, reason="effort level changed", lost_history=True)
        case "speed":
            return Cache("cold", ttl, reason="fast mode was turned on", lost_history=True)
        case "thinking":
            return Cache("cold", ttl, reason="thinking was turned on or off", lost_history=True)
        case "resumed":
            reason = "this version of Claude Code loses the cache when it exits"
            if now < (reading.touched or now) + (ttl or FIVE_MINUTES):
                return Cache("cold", ttl, reason=reason, lost_history=True)
        case "rewound":
            return Cache("cold", ttl, reason="rewound to before the cache was rebuilt", lost_history=True)
    return None


def _cache_by_clock(reading: MeterReading, now: float, alerts: AlertsConfig) -> Cache:
    ttl = reading.ttl
    touched = reading.touched
    if reading.prefix.context is None and not reading.in_flight:
        return Cache("unknown", ttl, reason="no request yet")
    if reading.foreign:
        return Cache("unknown", reason="we do not know how long this model's cache lasts")
    if reading.uncached:
        return Cache("unknown", reason="the last request used no cache")
    if touched is None:
        return Cache("unknown", ttl, reason="the transcript gives no time for the last request")
    if touched > now + _CLOCK_SLACK:
        reason = "the last request is dated in the future; check this machine's clock"
        return Cache("unknown", ttl, reason=reason, changes_at=touched - _CLOCK_SLACK)

    pause = now - touched
    if ttl is not None:
        expires_at = touched + ttl
    elif pause < FIVE_MINUTES:
        expires_at = touched + FIVE_MINUTES
    elif pause < ONE_HOUR:
        return Cache("unknown", reason="no cache write has shown the TTL", changes_at=touched + ONE_HOUR)
    else:
        expires_at = touched + ONE_HOUR

    if now >= expires_at:
        return Cache("cold", ttl, expires_at, reason=_expired_reason(expires_at, now), lost_history=True)
    return _unexpired_cache(reading, now, touched, expires_at, alerts)


def _expired_reason(expired_at: float, now: float) -> str:
    if now - expired_at < _SAME_DAY:
        return f"expired at {words.clock(expired_at)}"
    return f"expired {words.span(now - expired_at)} ago"


def _unexpired_cache(
    reading: MeterReading, now: float, touched: float, expires_at: float, alerts: AlertsConfig
) -> Cache:
    ttl = reading.ttl
    if reading.cache_break == "unclear":
        return Cache("unknown", ttl, reason="/model was used, and may have switched the model", changes_at=expires_at)
    if reading.cache_break == "login":
        return Cache("unknown", ttl, reason="/login was used, and another account has no cache", changes_at=expires_at)
    if reading.misses_in_a_row >= _RUN_OF_MISSES:
        reason = f"it has missed {reading.misses_in_a_row} times in a row, so it will probably miss again"
        return Cache("cold", ttl, reason=reason, lost_history=True, changes_at=expires_at, keeps_missing=True)
    doubt = _doubt(reading, now - touched)
    warns_at = expires_at - (alerts.lead_seconds_1h if ttl == ONE_HOUR else alerts.lead_seconds_5m)
    if now >= warns_at:
        return Cache("expiring", ttl, expires_at, changes_at=expires_at, doubt=doubt)
    changes_at = warns_at
    if reading.in_desktop_app and now < touched + _LONG_DESKTOP_PAUSE:
        changes_at = min(warns_at, touched + _LONG_DESKTOP_PAUSE)
    return Cache("warm", ttl, expires_at, changes_at=changes_at, doubt=doubt)


def _doubt(reading: MeterReading, pause: float) -> str | None:
    if reading.effort_changed:
        return "the new effort level may rebuild it"
    if reading.recent_misses == 1:
        return "it has lately missed once"
    if reading.recent_misses:
        return f"it has lately missed {reading.recent_misses} times"
    if reading.in_desktop_app and pause >= _LONG_DESKTOP_PAUSE:
        return "the desktop app often misses it after a long pause"
    return None
