"""Holds the price of continuing, at each prompt, against the request that followed: python -m scripts.backtest FOLDER

docs/costs.md gives the method.
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from msgspec import Struct

from advisor.config import Setup
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move_prices import MovePrices, PricedMove
from advisor.moves.receipts import input_side
from advisor.pricing.inputs import ExternalFacts, PricingInputs, UserChoices, pricing_inputs
from advisor.session.session import Session
from advisor.transcript import events
from advisor.transcript.tail import Tail
from scripts import corpus
from scripts.corpus import percent

_LEAST_CONTEXT = 40_000
_HIT = 0.9  # of the context before, read from the cache


class Forecast(Struct, frozen=True):
    inputs: PricingInputs
    move: PricedMove
    hit: bool
    context: int
    billed: float

    @property
    def error(self) -> float:
        return abs((self.move.usd or 0) / self.billed - 1)


def forecasts(path: Path, setup: Setup, from_version: tuple[int, ...] = ()) -> Iterator[Forecast]:
    """Each is made before its prompt is read."""
    session = Session(path, setup.price_table)
    inputs: PricingInputs | None = None
    for entry in Tail(path).read():
        event, requests = entry.event, session.meter.requests
        count, before = len(requests), requests[-1].usage.tokens.context if requests else 0
        if isinstance(event, events.Boundary):
            inputs = None
        elif isinstance(event, events.Prompt) and entry.at and not inputs and session.meter.prefix.context:
            inputs = pricing_inputs(session.meter.reading(), entry.at, setup, ExternalFacts(), UserChoices())
        session.apply(entry)
        if inputs and len(requests) > count:
            usage, move = requests[-1].usage, MovePrices(inputs)[CONTINUE]
            billed = input_side(requests[-1], setup)
            if billed and move.usd and before >= _LEAST_CONTEXT and session.place.release >= from_version:
                yield Forecast(inputs, move, usage.tokens.read >= _HIT * before, usage.tokens.context, billed)
            inputs = None


def main() -> None:
    arguments, setup = corpus.parser_with_versions(__doc__).parse_args(), Setup()
    found = [
        each for path in corpus.sessions(arguments.folder) for each in forecasts(path, setup, arguments.from_version)
    ]
    warm = [each for each in found if each.inputs.cache.is_warm]
    cold = [each for each in found if each.inputs.cache.state == "cold"]
    if not found:
        raise SystemExit(f"No prompt at {_LEAST_CONTEXT:,} tokens or more under {arguments.folder}")

    def typical(errors: list[float]) -> str:
        return f"{median(errors):.1%}" if errors else "n/a"

    ranges = [(each.move.usd_low or 0, each.billed, each.move.usd_high or 0) for each in found]
    rows = {
        "Prompts, and those called cold": f"{len(found):,} and {len(cold):,}",
        "Called warm, and it hit": percent(sum(each.hit for each in warm), len(warm), 1),
        "Called cold, and it missed": percent(sum(not each.hit for each in cold), len(cold), 1),
        "Called unknown": percent(len(found) - len(warm) - len(cold), len(found), 1),
        "Median error in the context size": typical([abs(each.inputs.context / each.context - 1) for each in found]),
        "Median error in the cost, warm": typical([each.error for each in warm]),
        "Median error in the cost, cold": typical([each.error for each in cold]),
        "Bill inside the range": percent(sum(low <= bill <= high for low, bill, high in ranges), len(found)),
        "Median ratio of the range's ends": f"{median(high / low for low, _, high in ranges):.2f}",
    }
    corpus.print_table(("Measure", "Result"), rows.items())


if __name__ == "__main__":
    main()
