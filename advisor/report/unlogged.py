"""What requests that leave no row probably cost. It is an estimate, and is never added to a measured total."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from advisor.baseline.price_table import PriceTable
from advisor.report.digest import Digest
from advisor.report.spend import sum_if_known


class Unlogged(Struct, frozen=True):
    kind: str
    requests: int
    estimated_usd: float | None


def by_kind(digests: Sequence[Digest], price_table: PriceTable, since: float | None) -> list[Unlogged]:
    costs: dict[str, list[float | None]] = defaultdict(list)
    counts: dict[str, int] = defaultdict(int)
    # A fork's copied rows lead to the same requests again.
    for each in dict.fromkeys(each for digest in digests for each in digest.unlogged):
        if (each.at or 0) >= (since or 0):
            costs[each.kind].append(price_table.cost(each.usage))
            counts[each.kind] += each.usage.searches or 1
    return [Unlogged(kind, counts[kind], sum_if_known(costs[kind])) for kind in sorted(costs)]
