"""Estimates the cost of requests that Claude Code does not log. The estimate is never added to a measured total."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from advisor.history.digest import Digest, PricesOf
from advisor.history.report.spend_totals import sum_if_known


class Unlogged(Struct, frozen=True):
    kind: str
    requests: int
    estimated_usd: float | None


def by_kind(digests: Sequence[Digest], prices_of: PricesOf, since: float | None) -> list[Unlogged]:
    costs: dict[str, list[float | None]] = defaultdict(list)
    counts: dict[str, int] = defaultdict(int)
    # A fork repeats its parent's requests, so duplicates are dropped.
    distinct = {request: digest for digest in digests for request in digest.unlogged}
    for each, digest in distinct.items():
        if (each.at or 0) >= (since or 0):
            costs[each.kind].append(prices_of(digest).cost(each.usage))
            counts[each.kind] += each.usage.searches or 1
    return [Unlogged(kind, counts[kind], sum_if_known(costs[kind])) for kind in sorted(costs)]
