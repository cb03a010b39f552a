"""Lists each loss of the prompt cache and each compaction in the report's sessions, with its cost."""

from collections.abc import Sequence

from msgspec import Struct

from advisor.history.digest import Digest, PricesOf
from advisor.pricing.price_table import PriceTable
from advisor.pricing.request_tokens import summary_request, summary_size
from advisor.session.history_records import Compaction
from advisor.session.meter.cache_misses import REWIND
from advisor.usage import FIVE_MINUTES, Usage


class Restart(Struct, frozen=True):
    session: str
    at: float | None
    cause: str
    idle_seconds: float | None
    tokens: int
    extra_usd: float | None  # The cost beyond reading the same tokens from the cache.


class PricedCompaction(Struct, frozen=True):
    session: str
    at: float | None
    trigger: str
    tokens_before: int | None
    tokens_after: int | None  # The context of the first request after the compaction.
    seconds: float | None
    warm: bool | None
    usd: float | None  # The cost of the summary request, if Claude Code logged that request.
    estimated_usd: float | None  # Our estimate of the cost, if Claude Code did not log the summary request.
    cold_extra_usd: float | None
    is_logged: bool


def restarts(digests: Sequence[Digest], prices_of: PricesOf) -> list[Restart]:
    found = []
    for digest in digests:
        for rebuild in digest.rebuilds:
            request = rebuild.request
            if request.id not in digest.charges or rebuild.cause == REWIND:
                continue
            restart = Restart(
                session=digest.session,
                at=request.start,
                cause=rebuild.cause,
                idle_seconds=rebuild.idle,
                tokens=rebuild.tokens,
                extra_usd=rebuild.extra_usd(prices_of(digest).tariff_for(request.usage)),
            )
            found.append(restart)
    return sorted(found, key=lambda each: each.at or 0)


def compactions(digests: Sequence[Digest], prices_of: PricesOf, since: float | None) -> list[PricedCompaction]:
    """Lists each compaction once. A fork copies its parent's compactions without their cost, so a logged one wins."""
    found: dict[object, PricedCompaction] = {}
    for digest in digests:
        for each in digest.compactions:
            key = (each.at or digest.session, each.before)
            if (each.at or 0) >= (since or 0) and (key not in found or each.logged):
                found[key] = priced(digest.session, each, prices_of(digest))
    return sorted(found.values(), key=lambda each: each.at or 0)


def priced(session: str, compaction: Compaction, price_table: PriceTable) -> PricedCompaction:
    warm = _was_warm(compaction)
    usage = compaction.logged or _likely_usage(compaction, warm)
    usd = None
    estimated_usd = None
    cold_extra_usd = None
    if usage:
        cold_extra_usd = _cold_extra(usage, warm, price_table)
        if compaction.logged:
            usd = price_table.cost(usage)
        else:
            estimated_usd = price_table.cost(usage)
    if not compaction.has_summary:  # A plugin pruned the conversation, which needs no request.
        usd = 0.0
        cold_extra_usd = 0.0
    tokens_after = None
    if compaction.following:
        tokens_after = compaction.following.usage.tokens.context
    return PricedCompaction(
        session=session,
        at=compaction.at,
        trigger="manual" if compaction.manual else "auto",
        tokens_before=compaction.before,
        tokens_after=tokens_after,
        seconds=compaction.seconds,
        warm=warm,
        usd=usd,
        estimated_usd=estimated_usd,
        cold_extra_usd=cold_extra_usd,
        is_logged=compaction.logged is not None,
    )


def _cold_extra(usage: Usage, warm: bool | None, price_table: PriceTable) -> float | None:
    """How much more a summary request cost than it would have cost with a warm cache."""
    tariff = price_table.tariff_for(usage)
    if tariff is None:
        return None
    if warm:
        return 0.0
    tokens = usage.tokens
    rates = tariff.at(tokens.context)
    paid = tokens.write_5m * rates.write_5m + tokens.write_1h * rates.write_1h
    return paid - tokens.written * rates.read


def _was_warm(compaction: Compaction) -> bool | None:
    reading = compaction.reading
    if compaction.logged:
        return compaction.logged.tokens.read > compaction.logged.tokens.written
    if compaction.started is None or reading.touched is None:
        return None
    return not reading.cache_break and compaction.started - reading.touched < (reading.ttl or FIVE_MINUTES)


def _likely_usage(compaction: Compaction, warm: bool | None) -> Usage | None:
    """An estimate of the summary request, for a compaction whose request Claude Code did not log."""
    reading = compaction.reading
    context = compaction.before
    if not compaction.has_summary or warm is None or not context or not reading.model:
        return None
    cached = reading.learned.cold_read or 0
    if warm:
        cached = reading.prefix.cached
    output = compaction.summary_tokens or summary_size(context)
    tokens = summary_request(context, min(context, cached), output)
    return Usage(reading.model, tokens, reading.fast, reading.region)
