"""Estimates the cost of requests that Claude Code does not log. The estimate is never added to a measured total."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from advisor.history.report.spend_totals import sum_if_known
from advisor.history.session_figures import Digest
from advisor.pricing.price_table import PriceTable


class Unlogged(Struct, frozen=True):
    kind: str
    requests: int
    estimated_usd: float | None


def by_kind(digests: Sequence[Digest], price_table: PriceTable, since: float | None) -> list[Unlogged]:
    costs: dict[str, list[float | None]] = defaultdict(list)
    counts: dict[str, int] = defaultdict(int)
    # A fork repeats its parent's requests, so duplicates are dropped.
    distinct = dict.fromkeys(request for digest in digests for request in digest.unlogged)
    for each in distinct:
        if (each.at or 0) >= (since or 0):
            costs[each.kind].append(price_table.cost(each.usage))
            counts[each.kind] += each.usage.searches or 1
    return [Unlogged(kind, counts[kind], sum_if_known(costs[kind])) for kind in sorted(costs)]
