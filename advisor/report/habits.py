"""What would have cost less: the other TTL, and a few habits. These are estimates, and they overlap."""

from collections.abc import Iterator, Sequence
from itertools import groupby, repeat
from operator import attrgetter

from msgspec import Struct

from advisor import words
from advisor.baseline import priors
from advisor.baseline.price_table import PriceTable, Rates, Tariff
from advisor.pricing.request_tokens import summary_request, summary_size
from advisor.report.digest import Digest
from advisor.report.incidents import Compacted, Restart
from advisor.session.cache_misses import CHOSEN_CAUSES
from advisor.session.records import EXPIRED, Request
from advisor.usage import FIVE_MINUTES, ONE_HOUR

_SHOWN = 3
_LEAST_USD = 0.05
_LARGE_CONTEXT = 200_000
_RESET_SHARE = 0.6  # a context that fell below this share of the one before was reset


class Tier(Struct):
    """The main conversation's requests on one tier."""

    tier: str
    requests: int = 0
    other_tier_saves_usd: float = 0.0  # negative where it would have cost more


class Habit(Struct, frozen=True):
    name: str
    advice: str
    saving_usd: float


def tiers(digests: Sequence[Digest], price_table: PriceTable) -> list[Tier]:
    short, long = Tier("5m"), Tier("1h")
    for digest in digests:
        expired = {each.request.id: each.tokens for each in digest.rebuilds if each.cause == EXPIRED}
        tier, previous = None, None
        for request, tariff in _priced(digest, price_table):
            tokens = request.usage.tokens
            tier = short if tokens.write_5m else long if tokens.write_1h else tier
            idle = request.start - previous if request.start and previous else 0
            previous = request.start
            if tier is None or request.id not in digest.charges:
                continue
            tier.requests += 1
            rates = tariff.at(tokens.context)
            dearer, rewriting = rates.write_1h - rates.write_5m, rates.write_5m - rates.read
            if tier is short:
                kept = min(tokens.write_5m, expired.get(request.id, 0)) if idle < ONE_HOUR else 0
                tier.other_tier_saves_usd += kept * rewriting - (tokens.write_5m - kept) * dearer
            else:
                lost = max(0, tokens.read - (digest.learned.cold_read or 0)) if idle >= FIVE_MINUTES else 0
                tier.other_tier_saves_usd += tokens.write_1h * dearer - lost * rewriting
    return [tier for tier in (short, long) if tier.requests]


def habits(
    digests: Sequence[Digest],
    price_table: PriceTable,
    restarts: Sequence[Restart],
    compactions: Sequence[Compacted],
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
    # One setting governs all sessions, so only the better of the two changes is advice.
    if tier := max(by_tier, key=lambda each: each.other_tier_saves_usd, default=None):
        other, aim = (
            ("1h", "to keep the cache through pauses") if tier.tier == "5m" else ("5m", "to pay less for caching")
        )
        advice = f'Set "promptCacheTtl": "{other}" in Claude Code\'s settings, {aim}.'
        found.append(Habit(f"use-{other}-ttl", advice, tier.other_tier_saves_usd))
    return sorted((each for each in found if each.saving_usd >= _LEAST_USD), key=lambda each: -each.saving_usd)[:_SHOWN]


def _priced(digest: Digest, price_table: PriceTable) -> Iterator[tuple[Request, Tariff]]:
    for kind, run in groupby(digest.requests, attrgetter("usage.model", "usage.fast", "usage.region")):
        if tariff := price_table.tariff(*kind):
            yield from zip(run, repeat(tariff))


def _write_rate(request: Request, rates: Rates) -> float:
    return rates.write_1h if request.usage.tokens.write_1h else rates.write_5m


def _warm_compaction(context: int, digest: Digest, request: Request, tariff: Tariff) -> float:
    """The summary, the new cache and the re-reading."""
    written = digest.rebuilt - (digest.learned.shared or 0) + priors.REREAD
    summary = tariff.cost(summary_request(context, context, summary_size(context)))
    return summary + written * _write_rate(request, tariff.at(written))


def _compacting_sooner(digest: Digest, price_table: PriceTable) -> float:
    saving, shed, previous = 0.0, 0, 0
    for request, tariff in _priced(digest, price_table):
        context = request.usage.tokens.context
        if context < _RESET_SHARE * previous or request.id not in digest.charges:  # it was reset anyway
            shed = 0
        elif request.opens_turn and context - shed > _LARGE_CONTEXT:
            saving -= _warm_compaction(context - shed, digest, request, tariff)
            shed = context - digest.rebuilt - priors.REREAD
        if shed:
            saving += shed * tariff.at(context).read
        previous = context
    return saving


def _compacting_before_pauses(digest: Digest, price_table: PriceTable) -> float:
    """Only the pauses where it would have paid at once. Of several in a row, each counts only its new tokens."""
    saving, shed, previous = 0.0, 0, 0
    for each in digest.rebuilds:
        usage, context = each.request.usage, each.request.usage.tokens.context
        tariff = price_table.tariff_for(usage)
        if each.cause != EXPIRED or tariff is None or each.request.id not in digest.charges:
            continue
        rates = tariff.at(context)
        write, shed = _write_rate(each.request, rates), shed if context >= previous else 0
        gain = (each.tokens - shed) * write - _warm_compaction(context - shed, digest, each.request, tariff)
        saving += min(shed, each.tokens) * write + max(0, gain)
        shed, previous = context - digest.rebuilt - priors.REREAD if gain > 0 else shed, context
    return saving
