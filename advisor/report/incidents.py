"""The cold restarts, misses and compactions in a report, each with its cost."""

from collections.abc import Sequence

from msgspec import Struct

from advisor.baseline.price_table import PriceTable
from advisor.pricing.request_tokens import summary_request, summary_size
from advisor.report.digest import Digest
from advisor.session.cache_misses import REWIND
from advisor.session.records import Compaction
from advisor.usage import FIVE_MINUTES, Usage


class Restart(Struct, frozen=True):
    session: str
    at: float | None
    cause: str
    idle_seconds: float | None
    tokens: int
    extra_usd: float | None  # over reading the same tokens from the cache


class Compacted(Struct, frozen=True):
    session: str
    at: float | None
    trigger: str
    tokens_before: int | None
    tokens_after: int | None  # of the next request
    seconds: float | None
    warm: bool | None
    usd: float | None  # the summary request's bill, where the client logged it
    estimated_usd: float | None  # where it did not
    cold_extra_usd: float | None


def restarts(digests: Sequence[Digest], price_table: PriceTable) -> list[Restart]:
    found = [
        Restart(
            digest.session,
            each.request.start,
            each.cause,
            each.idle,
            each.tokens,
            each.extra_usd(price_table.tariff_for(each.request.usage)),
        )
        for digest in digests
        for each in digest.rebuilds
        if each.request.id in digest.charges and each.cause != REWIND
    ]
    return sorted(found, key=lambda each: each.at or 0)


def compactions(digests: Sequence[Digest], price_table: PriceTable, since: float | None) -> list[Compacted]:
    """A fork repeats its parent's boundaries, but not the log of their cost."""
    found: dict[object, Compacted] = {}
    for digest in digests:
        for each in digest.compactions:
            key = (each.at or digest.session, each.before)
            if (each.at or 0) >= (since or 0) and (key not in found or each.logged):
                found[key] = _priced(digest.session, each, price_table)
    return sorted(found.values(), key=lambda each: each.at or 0)


def _priced(session: str, compaction: Compaction, price_table: PriceTable) -> Compacted:
    warm = _was_warm(compaction)
    usage = compaction.logged or _likely_usage(compaction, warm)
    cost = price_table.cost(usage) if usage else None
    extra = None
    if usage and (tariff := price_table.tariff_for(usage)):
        tokens = usage.tokens
        rates = tariff.at(tokens.context)
        paid = tokens.write_5m * rates.write_5m + tokens.write_1h * rates.write_1h
        extra = 0.0 if warm else paid - tokens.written * rates.read
    billed = cost if compaction.logged else None
    if not compaction.has_summary:  # A plugin pruned the conversation, which needs no request.
        billed = extra = 0.0
    return Compacted(
        session,
        compaction.at,
        "manual" if compaction.manual else "auto",
        compaction.before,
        compaction.following.usage.tokens.context if compaction.following else None,
        compaction.seconds,
        warm,
        billed,
        None if compaction.logged else cost,
        extra,
    )


def _was_warm(compaction: Compaction) -> bool | None:
    stood = compaction.reading
    if compaction.logged:
        return compaction.logged.tokens.read > compaction.logged.tokens.written
    if compaction.started is None or stood.touched is None:
        return None
    return not stood.cache_break and compaction.started - stood.touched < (stood.ttl or FIVE_MINUTES)


def _likely_usage(compaction: Compaction, warm: bool | None) -> Usage | None:
    stood, before = compaction.reading, compaction.before
    if not compaction.has_summary or warm is None or not before or not stood.model:
        return None
    read = min(before, stood.prefix.cached if warm else stood.learned.cold_read or 0)
    output = compaction.summary_tokens or summary_size(before)
    return Usage(stood.model, summary_request(before, read, output), stood.fast, stood.region)
