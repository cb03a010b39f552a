"""What the largest items of a context have cost to carry, dearest first.

An item is written to the cache once, read by each later request, and written again whenever the cache is lost. The
rates are those that each request was billed at. The item's size is our share-out of the measured growth, so the cost is
an estimate, and is shown as one. It leaves out what Claude's own output cost to produce.
"""

from collections.abc import Sequence
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from advisor.pricing import priors
from advisor.pricing.price_table import PriceTable
from advisor.session.meter.context_contents import Breakdown, Item
from advisor.session.session import Session


class ItemCost(Struct, frozen=True):
    item: Item  # `item.name(home, width)` names it, and `item.size` is in tokens.
    requests: int  # How many requests have carried the item.
    estimated_usd: float | None  # None if one of those requests has no price.
    is_in_context: bool = True


def in_context(breakdown: Breakdown, session: Session, price_table: PriceTable) -> tuple[ItemCost, ...]:
    start = 0
    if session.earlier_contexts:
        start = session.earlier_contexts[-1].end
    return _dearest_first(_costs(breakdown.items, start, len(session.meter.requests), session, price_table))


def in_whole_session(session: Session, price_table: PriceTable) -> tuple[ItemCost, ...]:
    """With the items that compactions and trims have since removed."""
    costs = []
    start = 0
    for earlier in session.earlier_contexts:
        for cost in _costs(earlier.items, start, earlier.end, session, price_table):
            costs.append(replace(cost, is_in_context=False))
        start = earlier.end
    meter = session.meter
    breakdown = session.contents.breakdown(meter.prefix.context or 0, _startup(session), len(meter.requests))
    costs += in_context(breakdown, session, price_table)
    return _dearest_first(_merged(costs))


def _startup(session: Session) -> int:
    return session.meter.learner.learned.startup or priors.STARTUP


def _costs(items: Sequence[Item], start: int, end: int, session: Session, price_table: PriceTable) -> list[ItemCost]:
    """Price items over the requests from `start` up to `end`, which all carried the same context."""
    rates = [_rates(session, index, price_table) for index in range(start, end)]
    unpriced = [start + offset for offset, each in enumerate(rates) if each is None]
    last_unpriced = max(unpriced, default=-1)
    paid_so_far = list(accumulate(each.old if each else 0.0 for each in rates))
    costs = []
    for item in items:
        first = max(item.request, start)
        if first >= end:
            costs.append(ItemCost(item, requests=0, estimated_usd=0.0))
            continue
        first_rates = rates[first - start]
        usd = None
        if first_rates and first > last_unpriced:
            usd = item.size * (first_rates.new + paid_so_far[-1] - paid_so_far[first - start])
        costs.append(ItemCost(item, end - first, usd))
    return costs


class _TokenRates(Struct, frozen=True, gc=False):
    """What one request paid for each token that it added, and for each token of the conversation before it."""

    new: float
    old: float


def _rates(session: Session, index: int, price_table: PriceTable) -> _TokenRates | None:
    requests = session.meter.requests
    usage = requests[index].usage
    tariff = price_table.tariff_for(usage)
    if tariff is None:
        return None
    tokens = usage.tokens
    rates = tariff.at(tokens.context)
    new = rates.input
    if tokens.written:
        new = rates.write_1h if tokens.write_1h >= tokens.write_5m else rates.write_5m
    earlier = requests[max(0, index - 1)].usage.tokens
    expected = min(earlier.cached or earlier.context, tokens.context)
    if tokens.read >= expected:
        return _TokenRates(new, old=rates.read)
    startup = _startup(session)
    share_read = max(0, tokens.read - startup) / max(1, expected - startup)
    return _TokenRates(new, old=share_read * rates.read + (1 - share_read) * new)


def _merged(costs: list[ItemCost]) -> list[ItemCost]:
    """Join the records of a tool call's input or result that a trim kept, and that so appears in two contexts."""
    merged: dict[object, ItemCost] = {}
    for cost in costs:
        item = cost.item
        key = (item.kind, item.call.id) if item.call else id(item)
        earlier = merged.get(key)
        if earlier is None:
            merged[key] = cost
            continue
        usd = None
        if earlier.estimated_usd is not None and cost.estimated_usd is not None:
            usd = earlier.estimated_usd + cost.estimated_usd
        merged[key] = replace(cost, requests=earlier.requests + cost.requests, estimated_usd=usd)
    return list(merged.values())


def _dearest_first(costs: list[ItemCost]) -> tuple[ItemCost, ...]:
    return tuple(sorted(costs, key=lambda each: (-(each.estimated_usd or 0), -each.item.size)))
