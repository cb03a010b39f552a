"""Compares the price of continuing, at each prompt, with the bill that followed: python -m scripts.backtest FOLDER

docs/costs.md gives the method.
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from advisor.claude.transcript import events
from advisor.claude.transcript.tail import Tail
from advisor.config import Setup
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move_prices import MovePrices, PricedMove
from advisor.pricing.inputs import ExternalFacts, PricingInputs, UserChoices, pricing_inputs
from advisor.session.session import Session
from scripts import corpus
from scripts.corpus import percent

_LEAST_CONTEXT = 40_000
_HIT_SHARE = 0.9  # A request is a hit if it reads this share of the previous context from the cache.


class Forecast(Struct, frozen=True):
    inputs: PricingInputs
    move: PricedMove
    hit: bool
    context: int
    billed: float

    @property
    def error(self) -> float:
        return abs((self.move.usd or 0) / self.billed - 1)

    @property
    def context_error(self) -> float:
        return abs(self.inputs.context / self.context - 1)

    @property
    def low(self) -> float:
        return self.move.usd_low or 0

    @property
    def high(self) -> float:
        return self.move.usd_high or 0


def forecasts(path: Path, setup: Setup, from_version: tuple[int, ...] = ()) -> Iterator[Forecast]:
    """Each forecast is made before its prompt is read, so it knows only what the app would have known."""
    session = Session(path, setup.price_table)
    inputs: PricingInputs | None = None
    for entry in Tail(path).read():
        requests = session.meter.requests
        count_before = len(requests)
        context_before = 0
        if requests:
            context_before = requests[-1].usage.tokens.context

        if isinstance(entry.event, events.Boundary):
            inputs = None
        elif isinstance(entry.event, events.Prompt) and entry.at and not inputs and session.meter.prefix.context:
            inputs = pricing_inputs(session.meter.reading(), entry.at, setup, ExternalFacts(), UserChoices())
        session.apply(entry)
        if not inputs or len(requests) <= count_before:
            continue

        tokens = requests[-1].usage.tokens
        move = MovePrices(inputs)[CONTINUE]
        billed = setup.price_table.cost(replace(requests[-1].usage, tokens=replace(tokens, output=0), searches=0))
        if billed and move.usd and context_before >= _LEAST_CONTEXT and session.place.release >= from_version:
            hit = tokens.read >= _HIT_SHARE * context_before
            yield Forecast(inputs, move, hit=hit, context=tokens.context, billed=billed)
        inputs = None


def _median_percent(errors: list[float]) -> str:
    if not errors:
        return "n/a"
    return f"{median(errors):.1%}"


def _print_accuracy(found: list[Forecast]) -> None:
    warm = [each for each in found if each.inputs.cache.is_warm]
    cold = [each for each in found if each.inputs.cache.state == "cold"]
    in_range = [each for each in found if each.low <= each.billed <= each.high]
    rows = {
        "Prompts, and those called cold": f"{len(found):,} and {len(cold):,}",
        "Called warm, and it hit": percent(sum(each.hit for each in warm), len(warm), 1),
        "Called cold, and it missed": percent(sum(not each.hit for each in cold), len(cold), 1),
        "Called unknown": percent(len(found) - len(warm) - len(cold), len(found), 1),
        "Median error in the context size": _median_percent([each.context_error for each in found]),
        "Median error in the cost, warm": _median_percent([each.error for each in warm]),
        "Median error in the cost, cold": _median_percent([each.error for each in cold]),
        "Bill inside the range": percent(len(in_range), len(found)),
        "Median ratio of the range's ends": f"{median(each.high / each.low for each in found):.2f}",
    }
    corpus.print_table(("Measure", "Result"), rows.items())


def main() -> None:
    arguments = corpus.parser_with_versions(__doc__).parse_args()
    setup = Setup()
    found: list[Forecast] = []
    for path in corpus.sessions(arguments.folder):
        found.extend(forecasts(path, setup, arguments.from_version))
    if not found:
        raise SystemExit(f"No prompt at {_LEAST_CONTEXT:,} tokens or more under {arguments.folder}")
    _print_accuracy(found)


if __name__ == "__main__":
    main()
