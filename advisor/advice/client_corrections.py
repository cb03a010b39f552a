"""The transcript's account, corrected by the client's own figures where those are fresher and can be trusted."""

from msgspec.structs import replace

from advisor.baseline.price_table import PriceTable, canonical
from advisor.client.client_figures import ClientFigures
from advisor.pricing.inputs import ExternalFacts
from advisor.session.meter import Meter
from advisor.session.meter_reading import MeterReading
from advisor.session.session import Session
from advisor.session.turn import Turn
from advisor.transcript.events import UNCLEAR, ModelChoice

_ROUNDING = 2  # seconds; the client rounds its expiry up
_SAME_CONTEXT = 100  # tokens of uncached input by which its figure may pass our cached one


def reconcile(session: Session, outside: ExternalFacts, price_table: PriceTable) -> tuple[MeterReading, list[Turn]]:
    """The reading, and the turns that are still live."""
    meter, turns, figures = session.meter, session.work.turns, outside.figures
    last_request = (meter.requests and meter.requests[-1].start) or 0
    is_fresh = figures is not None and figures.at >= (session.last_activity or 0)
    reported = _reported(meter, figures, last_request, price_table) if figures and figures.at >= last_request else None
    has_left = outside.client_has_exited or 0 < last_request < outside.client_started
    reading = meter.reading(reported, has_left, outside.settings.betas_are_off)
    if outside.client_has_exited:
        reading = replace(reading, busy=False)
    if not (figures and is_fresh) or reading.prefix.context is None:
        return reading, turns
    if not (reading.cache_break or reading.in_flight) and _thinking_was_switched(meter, figures):
        reading = replace(reading, cache_break="thinking")
    # The client keeps one clock for all models, and moves it for a ping that read only a part.
    is_trusted = reading.readable is None and not meter.clock.ping_fell_short
    if figures.expires_at and reading.ttl and reading.touched and is_trusted:
        refreshed = figures.expires_at - reading.ttl
        if reading.touched + _ROUNDING < refreshed <= figures.at + _ROUNDING:
            reading = replace(reading, touched=refreshed)  # a /btw, which leaves no row
    index = None if reading.busy else _rewound_to(session, figures, last_request)
    if index is None or (prefix := turns[index].prefix) is None:
        return reading, turns
    lost = prefix.context is not None and prefix.epoch != reading.epoch
    cache_break = reading.cache_break or ("rewound" if lost else None)
    reading = replace(reading, prefix=prefix, unsent=0, reply_cached=0, reply_cached_at_most=0, cache_break=cache_break)
    return reading, turns[:index]


def _thinking_was_switched(meter: Meter, figures: ClientFigures) -> bool:
    """Since the last reply. Switching it back before the next request keeps the cache."""
    switches = [at for at in figures.thinking_switched_at if at >= (meter.replied_at or 0)]
    return len(switches) % 2 == 1


def _reported(meter: Meter, figures: ClientFigures, last_request: float, price_table: PriceTable) -> ModelChoice | None:
    """What the client will use next, as far as that is comparable with what replies name."""
    clock = meter.clock
    if not (meter.requests and figures.model) or figures.at < clock.chosen_at:
        return None
    since = figures.since or figures.at
    if last_request < clock.chosen_at and since <= clock.chosen_at + _ROUNDING and clock.choice.model != UNCLEAR:
        return None  # the command's own row is as new, and says more
    if since < last_request and clock.chosen_at <= last_request:
        # It showed the same during the last request, so a difference is a gateway's alias or a passing fallback.
        return ModelChoice(figures.model) if clock.has_used(figures.model) else None
    has_changed = figures.earlier_model not in ("", figures.model)
    is_comparable = price_table.model(figures.model) and price_table.model(clock.model)
    is_same = canonical(figures.model) == canonical(clock.model or "")
    model = figures.model if is_same or is_comparable or has_changed else None
    return ModelChoice(model, figures.effort if clock.effort else None, figures.fast)


def _rewound_to(session: Session, figures: ClientFigures, last_request: float) -> int | None:
    """After a rewind the client shows the context of the last response that is still in the conversation."""
    shown, meter, turns = figures.context, session.meter, session.work.turns
    if shown is None or shown >= meter.prefix.cached:
        return None
    clock_stood = figures.expires_at and figures.expires_at <= last_request + (meter.clock.ttl or 0) + _ROUNDING
    for index in range(len(turns) - 1, 0, -1):
        prefix = turns[index].prefix
        if prefix is None:
            return None
        if shown and 0 <= shown - prefix.cached <= _SAME_CONTEXT:
            return index
        # It also shows 0 when a compaction has ended and its boundary is not on disk yet.
        if not shown and prefix.context is None and not meter.compactions.all and clock_stood:
            return index
    return None
