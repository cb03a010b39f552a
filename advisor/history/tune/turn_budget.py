"""Suggests a budget for each turn, from what the user's own turns have cost."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from advisor.history.digest import Digest
from advisor.pricing.price_table import PriceTable

_ROUND_BUDGETS = (2, 3, 5, 10, 15, 20, 30, 50, 100, 200, 500)
_FEWEST_TURNS = 50
_MOST_ASKED_SHARE = 0.02  # A question that comes more often than this is soon answered without being read.


class TurnBudget(Struct, frozen=True):
    usd: int
    turns: int
    turns_asked: int
    times_asked: int  # It asks again each time that a turn has spent as much again.
    usd_past_budget: float  # What those turns spent after the first question. Some of it was work that was wanted.
    dearest_turn_usd: float


def suggest(digests: Sequence[Digest], price_table: PriceTable) -> TurnBudget | None:
    """None if there are too few turns to tell. The digests' forks must have been settled."""
    costs = [usd for digest in digests for usd in _turn_costs(digest, price_table)]
    if len(costs) < _FEWEST_TURNS:
        return None
    for budget in _ROUND_BUDGETS:
        over = [usd for usd in costs if usd >= budget]
        if len(over) <= _MOST_ASKED_SHARE * len(costs):
            times_asked = sum(int(usd // budget) for usd in over)
            return TurnBudget(budget, len(costs), len(over), times_asked, sum(over) - budget * len(over), max(costs))
    return None


def _turn_costs(digest: Digest, price_table: PriceTable) -> list[float]:
    """At list prices, as the brake counts. A subagent belongs to the turn during which it began."""
    starts: list[float] = []
    turn_of_request = {}
    for request in digest.requests():
        if request.opens_turn or request.after_idle:
            starts.append(request.start or 0)
        turn_of_request[request.id] = len(starts)
    if not starts:
        return []

    costs: dict[int, float] = defaultdict(float)
    for key, charge in digest.charges.items():
        turn = bisect_right(starts, charge.caused_at) if charge.source == "subagent" else turn_of_request.get(key)
        if turn is not None:
            costs[turn] += charge.priced_usd(price_table)
    return list(costs.values())
