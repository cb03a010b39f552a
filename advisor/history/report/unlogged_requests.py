"""Estimates the cost of requests that Claude Code does not log. The estimate is never added to a measured total."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from advisor.history.digest import Digest, PricesOf
from advisor.session.history_records import UnloggedRequest
from advisor.usage import sum_if_known


class Unlogged(Struct, frozen=True):
    kind: str
    requests: int
    estimated_usd: float | None


def by_kind(digests: Sequence[Digest], prices_of: PricesOf, since: float | None) -> list[Unlogged]:
    costs: dict[str, list[float | None]] = defaultdict(list)
    counts: dict[str, int] = defaultdict(int)
    seen: set[UnloggedRequest] = set()  # A fork repeats its parent's requests.
    for digest in digests:
        price_table = prices_of(digest)
        for each in digest.unlogged:
            if (each.at or 0) >= (since or 0) and each not in seen:
                seen.add(each)
                costs[each.kind].append(price_table.cost(each.usage))
                counts[each.kind] += each.usage.searches or 1
    return [Unlogged(kind, counts[kind], sum_if_known(costs[kind])) for kind in sorted(costs)]
