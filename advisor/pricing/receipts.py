"""Our estimate for each move that was made, beside what it was billed."""

from msgspec import Struct

from advisor.config import Setup
from advisor.pricing.moves import Move, Pricer
from advisor.pricing.position import Hints, Surroundings, locate
from advisor.session.history import Compaction, Request, Turning
from advisor.session.meter import Meter
from advisor.session.snapshot import Snapshot
from advisor.usage import Tokens, Usage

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


def receipts(meter: Meter, setup: Setup, around: Surroundings) -> list[Receipt]:
    """Newest first. Each estimate is made from the state before the move, so it could not see the bill."""
    found = [_turning(each, setup, around) for each in meter.turnings[-RECENT:]]
    found += [_compaction(each, setup, around) for each in meter.compactions[-RECENT:] if not each.partial]
    return sorted(filter(None, found), key=lambda receipt: -receipt.at)[:RECENT]


def basis(meter: Meter, around: Surroundings) -> object:
    """Under one config, the receipts change only when this does."""
    bills = [(each.at, each.logged, each.following) for each in meter.compactions[-RECENT:]]
    return bills, meter.turnings[-1:], around.settings, around.lessons


def pricer_at(snapshot: Snapshot, at: float, setup: Setup, around: Surroundings) -> Pricer:
    earlier = tuple(lesson for lesson in around.lessons if lesson.ended <= at)
    known_then = Surroundings(around.settings, lessons=earlier, project=around.project)
    return Pricer(locate(snapshot, at, setup, known_then, Hints()))


def input_side(request: Request, setup: Setup) -> float | None:
    usage, tokens = request.usage, request.usage.tokens
    without_reply = Tokens(tokens.read, tokens.write_5m, tokens.write_1h, tokens.input)
    return setup.prices.cost(Usage(usage.model, without_reply, usage.fast, usage.us_only))


def _whole(kind: str, at: float, move: Move, billed: float | None, covers: str, request: Request) -> Receipt:
    context = request.usage.tokens.context
    return Receipt(kind, at, move.usd, billed, covers, move.context_after, context)


def _turning(turning: Turning, setup: Setup, around: Surroundings) -> Receipt | None:
    at = turning.request.start
    if at is None:
        return None
    move = pricer_at(turning.snapshot, at, setup, around).carry_on()
    return _whole(turning.kind, at, move, input_side(turning.request, setup), "next request", turning.request)


def _compaction(compaction: Compaction, setup: Setup, around: Surroundings) -> Receipt | None:
    at, following = compaction.started, compaction.following
    if at is None:
        return None
    pricer = pricer_at(compaction.snapshot, at, setup, around)
    move, tariff = pricer.compact(), pricer.position.tariff
    if move.unavailable:
        return None
    summary = setup.prices.cost(compaction.logged) if compaction.logged else None
    restart = input_side(following, setup) if following else None
    if following and summary is not None and restart is not None:
        return _whole("compact", at, move, summary + restart, "summary and next request", following)
    # Only one of the two requests has a bill, so hold that one against its own estimate.
    for_summary, for_restart = (tariff.cost(each) if tariff else None for each in move.requests)
    if following is None:
        return Receipt("compact", at, for_summary, summary, "summary request", move.context_after, None, "summary")
    covers, context = "next request; the summary was not logged", following.usage.tokens.context
    return Receipt("compact", at, for_restart, restart, covers, move.context_after, context, "new cache")
