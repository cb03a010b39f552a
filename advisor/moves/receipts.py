"""Our estimate for each move that was made, beside what it was billed."""

from msgspec import Struct
from msgspec.structs import replace

from advisor.config import Setup
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.move_prices import MovePrices, PricedMove
from advisor.pricing.inputs import ExternalFacts, UserChoices, pricing_inputs
from advisor.session.meter import Meter
from advisor.session.meter_reading import MeterReading
from advisor.session.records import BilledMove, Compaction, Request

RECENT = 20


class Receipt(Struct, frozen=True):
    kind: str
    at: float
    estimate_usd: float | None
    billed_usd: float | None
    covers: str  # which requests the two figures are for
    estimate_context: int | None
    context: int | None
    part: str = ""  # in a word or two, where it is not for the whole move


def receipts(meter: Meter, setup: Setup, outside: ExternalFacts) -> list[Receipt]:
    """Newest first. Each estimate is made from the state before the move, so it could not see the bill."""
    found = [_move(each, setup, outside) for each in meter.billed_moves[-RECENT:]]
    found += [_compaction(each, setup, outside) for each in meter.compactions.all[-RECENT:] if not each.partial]
    return sorted(filter(None, found), key=lambda receipt: -receipt.at)[:RECENT]


def basis(meter: Meter, outside: ExternalFacts) -> object:
    """Under one config, the receipts change only when this does."""
    bills = [(each.at, each.logged, each.following) for each in meter.compactions.all[-RECENT:]]
    return bills, meter.billed_moves[-1:], outside.settings, outside.calibrations


def _prices_at(reading: MeterReading, at: float, setup: Setup, outside: ExternalFacts) -> MovePrices:
    earlier = tuple(each for each in outside.calibrations if each.ended <= at)
    known_then = ExternalFacts(outside.settings, calibrations=earlier, project=outside.project)
    return MovePrices(pricing_inputs(reading, at, setup, known_then, UserChoices()))


def input_side(request: Request, setup: Setup) -> float | None:
    usage = request.usage
    return setup.price_table.cost(replace(usage, tokens=replace(usage.tokens, output=0), searches=0))


def _whole(kind: str, at: float, move: PricedMove, billed: float | None, covers: str, request: Request) -> Receipt:
    context = request.usage.tokens.context
    return Receipt(kind, at, move.usd, billed, covers, move.context_after, context)


def _move(made: BilledMove, setup: Setup, outside: ExternalFacts) -> Receipt | None:
    at = made.request.start
    if at is None:
        return None
    move = _prices_at(made.reading, at, setup, outside)[CONTINUE]
    return _whole(made.kind, at, move, input_side(made.request, setup), "next request", made.request)


def _compaction(compaction: Compaction, setup: Setup, outside: ExternalFacts) -> Receipt | None:
    at, following = compaction.started, compaction.following
    if at is None:
        return None
    prices = _prices_at(compaction.reading, at, setup, outside)
    move, tariff = prices[COMPACT], prices.inputs.tariff
    if move.unavailable:
        return None
    summary = setup.price_table.cost(compaction.logged) if compaction.logged else None
    restart = input_side(following, setup) if following else None
    if following and summary is not None and restart is not None:
        return _whole(COMPACT.name, at, move, summary + restart, "summary and next request", following)
    # Only one of the two requests has a bill, so hold that one against its own estimate.
    for_summary, for_restart = (tariff.cost(each.tokens) if tariff else None for each in move.requests)
    if following is None:
        return Receipt(COMPACT.name, at, for_summary, summary, "summary request", move.context_after, None, "summary")
    covers, context = "next request; the summary was not logged", following.usage.tokens.context
    return Receipt(COMPACT.name, at, for_restart, restart, covers, move.context_after, context, "new cache")
