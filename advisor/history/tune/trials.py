"""Tries changes to the user's present set-up on their past sessions. All figures share a baseline and a currency."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.history.account.account_entries import saved_or_lost
from advisor.history.replay.world import Bill, Policy, World
from advisor.history.tune import cached_replays
from advisor.history.tune.setups import Changes
from advisor.history.tune.workload import Workload
from advisor.history.workers import Progress
from advisor.usage import FIVE_MINUTES, ONE_HOUR


class Option(Struct, frozen=True):
    """A set-up, and how its replay compares with that of the present one."""

    changes: Changes
    by_session: list[Bill]
    bill: Bill
    baseline: Bill

    @property
    def saving_usd(self) -> float:
        return self.baseline.cost - self.bill.cost

    @property
    def saving_share(self) -> float:
        if not self.baseline.cost:
            return 0
        return self.saving_usd / self.baseline.cost

    @property
    def extra_summaries(self) -> int:
        return self.bill.summaries - self.baseline.summaries

    @property
    def extra_wait_seconds(self) -> int:
        return self.bill.wait_seconds - self.baseline.wait_seconds

    @property
    def result(self) -> str:
        """Such as "saved about $120.00 (31%), with 4 more summaries"."""
        extra = self.extra_summaries
        noun = "summary" if abs(extra) == 1 else "summaries"
        summaries = "no extra summary"
        if extra > 0:
            summaries = f"{extra:,} more {noun}"
        elif extra < 0:
            summaries = f"{-extra:,} fewer {noun}"
        return f"{saved_or_lost(self.saving_usd)} ({abs(self.saving_share):.0%}), with {summaries}"


class Tier(Struct, frozen=True):
    """The main conversation's requests that used one cache lifetime, "5m" or "1h"."""

    tier: str
    requests: int
    other_tier_saves_usd: float  # For the sessions that mostly used it. Negative if the other would have cost more.


class Trials(Struct, frozen=True):
    workload: Workload
    world: World
    present: Policy
    present_window: int | None  # None if auto-compaction is off.
    progress: Progress | None = None

    def options(self, wanted: Iterable[Changes]) -> list[Option]:
        policies = {changes: changes.on_top_of(self.present) for changes in wanted}
        bills = self._bills([self.present, *policies.values()])
        baseline = sum(bills[self.present], Bill())
        return [Option(each, bills[policy], sum(bills[policy], Bill()), baseline) for each, policy in policies.items()]

    def tiers(self) -> list[Tier]:
        policies = {ttl: replace(self.present, ttl=ttl) for ttl in (FIVE_MINUTES, ONE_HOUR)}
        bills = self._bills(policies.values())
        traces = self.workload.traces
        tiers = []
        for ttl, other in ((FIVE_MINUTES, ONE_HOUR), (ONE_HOUR, FIVE_MINUTES)):
            saving_usd = 0.0
            for trace, own, otherwise in zip(traces, bills[policies[ttl]], bills[policies[other]], strict=True):
                if trace.usual_ttl == ttl:
                    saving_usd += own.cost - otherwise.cost
            requests = sum(each.requests for each in traces if each.usual_ttl == ttl)
            if requests:
                tiers.append(Tier(words.tier(ttl), requests, saving_usd))
        return tiers

    def not_in_force(self, changes: Changes) -> Changes:
        present = self.present
        return Changes(
            window=None if changes.window == self.present_window else changes.window,
            ttl=None if changes.ttl == present.ttl else changes.ttl,
            keeps_warm=changes.keeps_warm and not present.keeps_warm,
            trims=None if changes.trims == present.trims else changes.trims,
        )

    def _bills(self, policies: Iterable[Policy]) -> dict[Policy, list[Bill]]:
        return cached_replays.bills(self.world, policies, self.workload, self.progress)
