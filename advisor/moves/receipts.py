"""Our estimate for each move that was made, beside what it was billed."""

from msgspec import Struct
from msgspec.structs import replace

from advisor.config import Setup
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.move_prices import MovePrices
from advisor.pricing.inputs import ExternalFacts, UserChoices, pricing_inputs
from advisor.session.history_records import BilledMove, Compaction, Request
from advisor.session.meter.meter import Meter
from advisor.session.meter.meter_reading import MeterReading

RECENT = 20


class Receipt(Struct, frozen=True):
    kind: str
    at: float
    estimate_usd: float | None
    billed_usd: float | None
    covers: str  # Names the requests that the estimate and the bill are for.
    estimate_context: int | None
    context: int | None
    part: str = ""  # Names the part, such as "summary", when the receipt is not for the whole move.


def receipts(meter: Meter, setup: Setup, outside: ExternalFacts) -> list[Receipt]:
    """The latest receipts, newest first. Each estimate uses only what was known before the move was made."""
    found = [_move(each, setup, outside) for each in meter.billed_moves[-RECENT:]]
    found += [_compaction(each, setup, outside) for each in meter.compactions.all[-RECENT:] if not each.partial]
    return sorted([receipt for receipt in found if receipt], key=lambda receipt: -receipt.at)[:RECENT]


def basis(meter: Meter, outside: ExternalFacts) -> object:
    """A cache key for the receipts: while the key and the config stay the same, so do the receipts."""
    bills = [(each.at, each.logged, each.following) for each in meter.compactions.all[-RECENT:]]
    return bills, meter.billed_moves[-1:], outside.settings, outside.calibrations


def _prices_at(reading: MeterReading, at: float, setup: Setup, outside: ExternalFacts) -> MovePrices:
    earlier = tuple(each for each in outside.calibrations if each.ended <= at)
    known_then = ExternalFacts(outside.settings, calibrations=earlier, project=outside.project)
    return MovePrices(pricing_inputs(reading, at, setup, known_then, UserChoices()))


def input_side(request: Request, setup: Setup) -> float | None:
    """What a request was billed, without its output and its web searches."""
    usage = request.usage
    return setup.price_table.cost(replace(usage, tokens=replace(usage.tokens, output=0), searches=0))


def _move(made: BilledMove, setup: Setup, outside: ExternalFacts) -> Receipt | None:
    at = made.request.start
    if at is None:
        return None
    move = _prices_at(made.reading, at, setup, outside)[CONTINUE]
    return Receipt(
        kind=made.kind,
        at=at,
        estimate_usd=move.usd,
        billed_usd=input_side(made.request, setup),
        covers="next request",
        estimate_context=move.context_after,
        context=made.request.usage.tokens.context,
    )


def _compaction(compaction: Compaction, setup: Setup, outside: ExternalFacts) -> Receipt | None:
    at = compaction.started
    if at is None:
        return None
    prices = _prices_at(compaction.reading, at, setup, outside)
    move = prices[COMPACT]
    if move.unavailable:
        return None

    # A compaction causes two requests. Where only one has a bill, the receipt compares that one with its own estimate.
    summary_estimate = None
    restart_estimate = None
    tariff = prices.inputs.tariff
    if tariff:
        summary_request, restart_request = move.requests
        summary_estimate = tariff.cost(summary_request.tokens)
        restart_estimate = tariff.cost(restart_request.tokens)

    summary_usd = setup.price_table.cost(compaction.logged) if compaction.logged else None
    receipt = Receipt(
        kind=COMPACT.name,
        at=at,
        estimate_usd=summary_estimate,
        billed_usd=summary_usd,
        covers="summary request",
        estimate_context=move.context_after,
        context=None,
        part="summary",
    )
    if compaction.following is None:
        return receipt

    restart_usd = input_side(compaction.following, setup)
    receipt = replace(receipt, context=compaction.following.usage.tokens.context)
    if summary_usd is None or restart_usd is None:
        covers = "next request; the summary was not logged"
        return replace(receipt, estimate_usd=restart_estimate, billed_usd=restart_usd, covers=covers, part="new cache")
    covers = "summary and next request"
    return replace(receipt, estimate_usd=move.usd, billed_usd=summary_usd + restart_usd, covers=covers, part="")
