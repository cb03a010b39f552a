"""Corrects what the transcript shows with Claude Code's own figures, where they are newer and can be trusted."""

from msgspec.structs import replace

from advisor.claude.client_figures import ClientFigures
from advisor.claude.transcript.events import UNCLEAR, ModelChoice
from advisor.pricing.inputs import ExternalFacts
from advisor.pricing.price_table import PriceTable, canonical
from advisor.session.meter.meter import Meter
from advisor.session.meter.meter_reading import MeterReading, Prefix
from advisor.session.session import Session
from advisor.session.work.turn import Turn

_ROUNDING = 2  # Claude Code rounds the cache's expiry up, so times may differ by this many seconds.
_SAME_CONTEXT = 100  # Claude Code's context includes uncached input, so it may exceed ours by this many tokens.


def reconcile(session: Session, outside: ExternalFacts, price_table: PriceTable) -> tuple[MeterReading, list[Turn]]:
    """Returns the corrected meter reading, and the turns that no rewind has dropped."""
    meter = session.meter
    turns = session.work.turns
    figures = outside.figures
    last_request = 0.0
    if meter.requests:
        last_request = meter.requests[-1].start or 0

    reported = None
    if figures and figures.at >= last_request:
        figures = figures.since_time(max(last_request, meter.clock.chosen_at), "model", "effort", "fast")
        reported = _reported(meter, figures, last_request, price_table)
    has_restarted = 0 < last_request < outside.client_started
    reading = meter.reading(reported, outside.client_has_exited or has_restarted, outside.settings.betas_are_off)
    if outside.client_has_exited:
        reading = replace(reading, busy=False)

    if figures is None or figures.at < (session.last_activity or 0) or reading.prefix.context is None:
        return reading, turns
    figures = figures.since_time(session.last_activity or 0, "context")
    if not reading.cache_break and not reading.in_flight and _thinking_was_switched(meter, figures):
        reading = replace(reading, cache_break="thinking")
    reading = _with_unlogged_refresh(reading, meter, figures)
    if reading.busy:
        return reading, turns

    index = _rewound_to(session, figures, last_request)
    if index is None:
        return reading, turns
    prefix = turns[index].prefix
    if prefix is None:
        return reading, turns
    return _after_rewind(reading, prefix), turns[:index]


def _with_unlogged_refresh(reading: MeterReading, meter: Meter, figures: ClientFigures) -> MeterReading:
    """Moves the cache's clock on if Claude Code saw a request that left no row, such as a /btw."""
    # Claude Code keeps one cache clock for all models, and moves it even for a ping that read only part of the cache.
    if reading.readable is not None or meter.clock.ping_fell_short:
        return reading
    if not figures.expires_at or not reading.ttl or not reading.touched:
        return reading
    refreshed = figures.expires_at - reading.ttl
    if reading.touched + _ROUNDING < refreshed <= figures.at + _ROUNDING:
        return replace(reading, touched=refreshed)
    return reading


def _after_rewind(reading: MeterReading, prefix: Prefix) -> MeterReading:
    cache_break = reading.cache_break
    if not cache_break and prefix.context is not None and prefix.epoch != reading.epoch:
        cache_break = "rewound"
    return replace(reading, prefix=prefix, unsent=0, reply_cached=0, reply_cached_at_most=0, cache_break=cache_break)


def _thinking_was_switched(meter: Meter, figures: ClientFigures) -> bool:
    """Whether thinking was turned on or off since the last reply. Two switches cancel out and keep the cache."""
    switches = [at for at in figures.thinking_switched_at if at >= (meter.replied_at or 0)]
    return len(switches) % 2 == 1


def _reported(meter: Meter, figures: ClientFigures, last_request: float, price_table: PriceTable) -> ModelChoice | None:
    """The model, effort and speed that Claude Code says it will use next, if they are comparable with past replies."""
    clock = meter.clock
    if not (meter.requests and figures.model) or figures.at < clock.chosen_at:
        return None
    since = figures.since or figures.at
    if last_request < clock.chosen_at and since <= clock.chosen_at + _ROUNDING and clock.choice.model != UNCLEAR:
        # The transcript's row for the /model command is as recent as Claude Code's figures, and says more.
        return None
    if since < last_request and clock.chosen_at <= last_request:
        # Claude Code named the same model during the last request. If the reply named another model, that was a
        # gateway's alias or a temporary fallback, and not a switch.
        if clock.has_used(figures.model):
            return ModelChoice(figures.model)
        return None
    has_changed = figures.earlier_model not in ("", figures.model)
    is_comparable = price_table.model(figures.model) and price_table.model(clock.model)
    is_same = canonical(figures.model) == canonical(clock.model or "")
    model = None
    if is_same or is_comparable or has_changed:
        model = figures.model
    effort = figures.effort if clock.effort and figures.effort else None
    return ModelChoice(model, effort, figures.fast)


def _rewound_to(session: Session, figures: ClientFigures, last_request: float) -> int | None:
    """The index of the first turn that was dropped by a rewind which the transcript does not show yet.

    After a rewind, Claude Code reports the context of the last response that is still in the conversation.
    """
    shown = figures.context
    meter = session.meter
    turns = session.work.turns
    if shown is None or shown >= meter.prefix.cached:
        return None
    clock_stood = figures.expires_at and figures.expires_at <= last_request + (meter.clock.ttl or 0) + _ROUNDING
    for index in range(len(turns) - 1, 0, -1):
        prefix = turns[index].prefix
        if prefix is None:
            return None
        if shown and 0 <= shown - prefix.cached <= _SAME_CONTEXT:
            return index
        # Claude Code shows a context of 0 after a rewind to the first prompt, but also just after a compaction.
        if not shown and prefix.context is None and not meter.compactions.all and clock_stood:
            return index
    return None
