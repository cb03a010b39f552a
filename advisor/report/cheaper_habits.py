"""Estimates what other habits, or the other cache lifetime, would have saved. The estimates overlap."""

from collections.abc import Iterator, Sequence
from itertools import groupby, repeat
from operator import attrgetter

from msgspec import Struct

from advisor import words
from advisor.baseline import priors
from advisor.baseline.price_table import PriceTable, Rates, Tariff
from advisor.pricing.request_tokens import summary_request, summary_size
from advisor.report.restarts_and_compactions import PricedCompaction, Restart
from advisor.report.session_figures import Digest
from advisor.session.cache_misses import CHOSEN_CAUSES
from advisor.session.records import EXPIRED, Request
from advisor.usage import FIVE_MINUTES, ONE_HOUR

_MOST_HABITS_SHOWN = 3
_LEAST_SAVING_USD = 0.05
_LARGE_CONTEXT = 200_000
_RESET_SHARE = 0.6  # A context that shrinks below this share of its earlier size counts as reset.


class Tier(Struct):
    """The main conversation's requests that used one cache lifetime, "5m" or "1h"."""

    tier: str
    requests: int = 0
    other_tier_saves_usd: float = 0.0  # The saving is negative if the other cache lifetime would have cost more.


class Habit(Struct, frozen=True):
    name: str
    advice: str
    saving_usd: float


def tiers(digests: Sequence[Digest], price_table: PriceTable) -> list[Tier]:
    short = Tier("5m")
    long = Tier("1h")
    for digest in digests:
        expired = {each.request.id: each.tokens for each in digest.rebuilds if each.cause == EXPIRED}
        tier = None
        previous_start = None
        for request, tariff in _with_tariffs(digest, price_table):
            tokens = request.usage.tokens
            if tokens.write_5m:
                tier = short
            elif tokens.write_1h:
                tier = long
            idle = 0.0
            if request.start and previous_start:
                idle = request.start - previous_start
            previous_start = request.start
            if tier is None or request.id not in digest.charges:
                continue

            tier.requests += 1
            rates = tariff.at(tokens.context)
            hour_premium = rates.write_1h - rates.write_5m
            rewrite_premium = rates.write_5m - rates.read
            if tier is short:
                kept = 0  # The tokens that a 1-hour cache would have kept through the pause.
                if idle < ONE_HOUR:
                    kept = min(tokens.write_5m, expired.get(request.id, 0))
                tier.other_tier_saves_usd += kept * rewrite_premium - (tokens.write_5m - kept) * hour_premium
            else:
                lost = 0  # The tokens that a 5-minute cache would have lost in the pause.
                if idle >= FIVE_MINUTES:
                    lost = max(0, tokens.read - (digest.learned.cold_read or 0))
                tier.other_tier_saves_usd += tokens.write_1h * hour_premium - lost * rewrite_premium
    return [tier for tier in (short, long) if tier.requests]


def habits(
    digests: Sequence[Digest],
    price_table: PriceTable,
    restarts: Sequence[Restart],
    compactions: Sequence[PricedCompaction],
    by_tier: Sequence[Tier],
) -> list[Habit]:
    found = [
        Habit(
            "compact-large-contexts",
            f"Once the context passes {words.tokens(_LARGE_CONTEXT)} tokens, run /compact before your next prompt.",
            sum(_compacting_sooner(digest, price_table) for digest in digests),
        ),
        Habit(
            "compact-before-pauses",
            "Run /compact before you leave a large session, while it is still cached.",
            sum(_compacting_before_pauses(digest, price_table) for digest in digests),
        ),
        Habit(
            "compact-warm",
            "When you mean to /compact, do it before a break, not after.",
            sum(each.cold_extra_usd or 0 for each in compactions),
        ),
        Habit(
            "switch-at-resets",
            "Change the model, effort or fast mode only at the start, or right after /clear or /compact.",
            sum(each.extra_usd or 0 for each in restarts if each.cause in CHOSEN_CAUSES),
        ),
    ]
    if by_tier:
        found.append(_switching_lifetime(by_tier))
    worthwhile = [habit for habit in found if habit.saving_usd >= _LEAST_SAVING_USD]
    worthwhile.sort(key=lambda habit: -habit.saving_usd)
    return worthwhile[:_MOST_HABITS_SHOWN]


def _switching_lifetime(by_tier: Sequence[Tier]) -> Habit:
    """One setting gives all sessions their cache lifetime, so only the switch that saves more is advised."""
    tier = max(by_tier, key=lambda each: each.other_tier_saves_usd)
    if tier.tier == "5m":
        other = "1h"
        aim = "to keep the cache through pauses"
    else:
        other = "5m"
        aim = "to pay less for caching"
    advice = f'Set "promptCacheTtl": "{other}" in Claude Code\'s settings, {aim}.'
    return Habit(f"use-{other}-ttl", advice, tier.other_tier_saves_usd)


def _with_tariffs(digest: Digest, price_table: PriceTable) -> Iterator[tuple[Request, Tariff]]:
    """Each request that has a known price, with its tariff. For speed, a run of like requests shares one look-up."""
    for kind, run in groupby(digest.requests, attrgetter("usage.model", "usage.fast", "usage.region")):
        tariff = price_table.tariff(*kind)
        if tariff:
            yield from zip(run, repeat(tariff))


def _write_rate(request: Request, rates: Rates) -> float:
    return rates.write_1h if request.usage.tokens.write_1h else rates.write_5m


def _warm_compaction(context: int, digest: Digest, request: Request, tariff: Tariff) -> float:
    """What a compaction costs while the cache is warm: the summary, the new cache, and reading files again."""
    written = digest.rebuilt - (digest.learned.shared or 0) + priors.REREAD
    summary = tariff.cost(summary_request(context, context, summary_size(context)))
    return summary + written * _write_rate(request, tariff.at(written))


def _compacting_sooner(digest: Digest, price_table: PriceTable) -> float:
    """The dollars saved by compacting before each prompt that met a large context."""
    saving = 0.0
    shed = 0  # The tokens that the imagined compactions have removed from the context.
    previous_context = 0
    for request, tariff in _with_tariffs(digest, price_table):
        context = request.usage.tokens.context
        was_reset = context < _RESET_SHARE * previous_context
        if was_reset or request.id not in digest.charges:
            shed = 0
        elif request.opens_turn and context - shed > _LARGE_CONTEXT:
            saving -= _warm_compaction(context - shed, digest, request, tariff)
            shed = context - digest.rebuilt - priors.REREAD
        if shed:
            saving += shed * tariff.at(context).read
        previous_context = context
    return saving


def _compacting_before_pauses(digest: Digest, price_table: PriceTable) -> float:
    """The dollars saved by compacting before each pause where a compaction would have paid for itself at once."""
    saving = 0.0
    shed = 0  # The tokens that imagined compactions before earlier pauses have removed from the context.
    previous_context = 0
    for rebuild in digest.rebuilds:
        request = rebuild.request
        tariff = price_table.tariff_for(request.usage)
        if rebuild.cause != EXPIRED or tariff is None or request.id not in digest.charges:
            continue
        context = request.usage.tokens.context
        if context < previous_context:
            shed = 0
        write_rate = _write_rate(request, tariff.at(context))
        gain = (rebuild.tokens - shed) * write_rate - _warm_compaction(context - shed, digest, request, tariff)
        saving += min(shed, rebuild.tokens) * write_rate + max(0, gain)
        if gain > 0:
            shed = context - digest.rebuilt - priors.REREAD
        previous_context = context
    return saving
