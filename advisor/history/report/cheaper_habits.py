"""Estimates what other habits or settings would have saved, by replaying the sessions. The estimates overlap."""

import math
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct, field

from advisor import words
from advisor.config import Setup
from advisor.history.digest import Digest
from advisor.history.replay import replay, trace
from advisor.history.replay.conversation import Conversation
from advisor.history.replay.replay import Replay
from advisor.history.replay.trace import Trace
from advisor.history.replay.world import Bill, Policy, World
from advisor.history.report.restarts_and_compactions import PricedCompaction, Restart
from advisor.pricing import priors
from advisor.pricing.context_limits import LARGEST, RESERVE, STANDARD
from advisor.pricing.price_table import PriceTable
from advisor.session.history_records import EXPIRED
from advisor.session.meter.cache_misses import CHOSEN_CAUSES
from advisor.usage import FIVE_MINUTES, ONE_HOUR

_MOST_HABITS_SHOWN = 3
_LEAST_SAVING_USD = 0.05
_LARGE_CONTEXT = 100_000
# The replay repeats the compactions that really happened, so it needs no window of its own.
_AS_IT_WAS = Policy(window=LARGEST)


class Tier(Struct):
    """The main conversation's requests that used one cache lifetime, "5m" or "1h"."""

    tier: str
    requests: int = 0
    other_tier_saves_usd: float = 0.0  # The saving is negative if the other cache lifetime would have cost more.


class Habit(Struct, frozen=True):
    name: str
    advice: str
    saving_usd: float


class _Saving(Struct):
    list_usd: float = 0
    weighed: float = 0  # With the cache reads of sessions on the one-hour tier counted as a plan counts them.

    def add(self, before: Bill, after: Bill) -> None:
        self.list_usd += before.list_usd - after.list_usd
        self.weighed += before.cost - after.cost

    @property
    def shown_usd(self) -> float:
        """The report is at list prices, but it advises nothing that would be a loss on the user's plan."""
        if self.weighed <= 0:
            return 0
        return self.list_usd


class _Savings(Struct):
    smaller_window: _Saving = field(default_factory=_Saving)
    before_pauses: _Saving = field(default_factory=_Saving)


class _CompactsBeforePauses(Replay):
    """A user who compacts a large session whenever they leave it for longer than its cache lasts."""

    def pause(self, until: float, is_mid_turn: bool) -> None:
        conversation = self.conversation
        is_done = until == math.inf
        if not (is_mid_turn or is_done or conversation.is_warm(until)) and conversation.context >= _LARGE_CONTEXT:
            conversation.compact(conversation.touched)


def tiers(digests: Sequence[Digest], price_table: PriceTable) -> list[Tier]:
    world = _world(price_table)
    traces = list(filter(None, (_trace(digest, price_table) for digest in digests)))
    found = []
    for ttl, other in ((FIVE_MINUTES, ONE_HOUR), (ONE_HOUR, FIVE_MINUTES)):
        tier = Tier(words.tier(ttl))
        for each in traces:
            requests = [step.ttl for step in each.steps].count(ttl)
            if requests:
                tier.requests += requests
                merged = [trace.with_bursts_merged(each)]
                tier.other_tier_saves_usd += replay.run(world, _AS_IT_WAS, merged).list_usd
                tier.other_tier_saves_usd -= replay.run(world, Policy(LARGEST, ttl=other), merged).list_usd
        if tier.requests:
            found.append(tier)
    return found


def habits(
    digests: Sequence[Digest],
    price_table: PriceTable,
    restarts: Sequence[Restart],
    compactions: Sequence[PricedCompaction],
    by_tier: Sequence[Tier],
    with_settings: bool,
) -> list[Habit]:
    """A setting governs every session, so the report on one session leaves settings out."""
    savings = _savings_in_large_sessions(digests, price_table)
    found = [
        Habit(
            "compact-before-pauses",
            "Run /compact before you leave a large session, while it is still cached.",
            savings.before_pauses.shown_usd,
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
    if with_settings:
        advice = f'Set "autoCompactWindow": {STANDARD} in Claude Code\'s settings.'
        advice += " `session-advisor tune` may find better."
        found.append(Habit("smaller-window", advice, savings.smaller_window.shown_usd))
    if with_settings and by_tier:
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


def _savings_in_large_sessions(digests: Sequence[Digest], price_table: PriceTable) -> _Savings:
    """Only the sessions that a change could affect are replayed, because the report must stay quick."""
    savings = _Savings()
    for digest in digests:
        outgrows_window = _peak(digest) > STANDARD - RESERVE
        expired_when_large = _expired_when_large(digest)
        if not (outgrows_window or expired_when_large):
            continue
        counted = _trace(digest, price_table)
        if counted is None:
            continue
        is_probably_a_plan = counted.steps[-1].ttl == ONE_HOUR
        world = _world(price_table, priors.PLAN_READ_WEIGHT if is_probably_a_plan else 1)
        before = replay.run(world, _AS_IT_WAS, [counted])
        if outgrows_window:
            after = replay.run(world, Policy(window=STANDARD), [counted])
            savings.smaller_window.add(before, after)
        if expired_when_large:
            user = _CompactsBeforePauses(Conversation(world, _AS_IT_WAS, counted), defaultdict(float))
            savings.before_pauses.add(before, user.play(counted.steps))
    return savings


def _peak(digest: Digest) -> int:
    return max([request.usage.tokens.context for request in digest.requests()], default=0)


def _expired_when_large(digest: Digest) -> bool:
    expired = [each.request for each in digest.rebuilds if each.cause == EXPIRED]
    return any(request.after_idle and request.usage.tokens.context >= _LARGE_CONTEXT for request in expired)


def _world(price_table: PriceTable, read_weight: float = 1) -> World:
    return World(Setup(price_table=price_table), read_weight=read_weight, repeats="everything")


def _trace(digest: Digest, price_table: PriceTable) -> Trace | None:
    """The session's requests that the report counts. None if there are none, or if they cannot be priced."""
    whole = trace.from_requests(digest.requests(), digest.compactions, digest.rebuilds, digest.learned)
    whole.has_long_window = True
    counted = trace.only(whole, digest.charges)
    if counted.steps and trace.can_be_priced(counted, price_table):
        return counted
    return None
