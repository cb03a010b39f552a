"""Simulates what the advice and the set-ups save on any folder of transcripts. docs/savings.md gives the method."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf
from pathlib import Path
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.config import Billing, Config, Setup
from advisor.errors import AdvisorError
from advisor.history.replay import replay, trace
from advisor.history.replay.trace import Trace
from advisor.history.replay.world import Bill, Policy, World
from advisor.history.tune import setups
from advisor.history.tune.setups import Changes, Option
from advisor.pricing import priors
from advisor.pricing.context_limits import NATIVE_DEFAULT, STANDARD
from advisor.pricing.price_table import PriceTable
from advisor.usage import FIVE_MINUTES, ONE_HOUR
from scripts import corpus
from scripts.savings import advised
from scripts.savings.advised import Prediction

MODEL = "claude-opus-5-6"
FIRST_VERSION = (2, 1, 100)
_SIZES_USD = (-inf, 0.5, 1, 2, 5, 10, inf)


class Payer(Struct, frozen=True):
    name: str
    billing: Billing
    ttl: int
    read_weight: float

    @property
    def world(self) -> World:
        config = Config(autocompact=NATIVE_DEFAULT, billing=self.billing, plan_read_weight=self.read_weight)
        return World(Setup(config), billing=self.billing, read_weight=self.read_weight, model=MODEL, repeats="work")

    def recommended(self, traces: list[Trace]) -> Option | None:
        """What `tune` would recommend to this payer, who has changed no setting yet."""
        if setups.is_too_short(len(traces), sum(len(each.steps) for each in traces)):
            return None
        candidates = setups.candidates(Policy(ttl=self.ttl), NATIVE_DEFAULT, is_plan=self.billing == "plan")
        baseline = self.bill(Changes(), traces)
        return setups.recommend([Option(each, self.bill(each, traces), baseline) for each in candidates])

    def bill(self, changes: Changes, traces: list[Trace]) -> Bill:
        return replay.run(self.world, changes.on_top_of(Policy(ttl=self.ttl)), traces)


PAYERS = {
    "key": Payer("Key, 5m", "api", FIVE_MINUTES, 1),
    "plan": Payer("Plan, 1h", "plan", ONE_HOUR, priors.PLAN_READ_WEIGHT),
}


def main() -> None:
    parser = corpus.parser_with_versions(__doc__)
    parser.set_defaults(from_version=FIRST_VERSION)
    parser.add_argument("--only", choices=PAYERS, help="only this kind of billing")
    parser.add_argument("--idle-pings-only", action="store_true", help="never ping in the middle of a turn")
    arguments = parser.parse_args()
    traces = load(arguments.folder, arguments.from_version)
    if arguments.idle_pings_only:
        for step in (step for each in traces for step in each.steps):
            step.can_ping = step.can_ping and step.after_idle
    requests = sum(len(each.steps) for each in traces)
    print(f"A simulation of {words.count(len(traces), 'session')} and {words.count(requests, 'request')}.\n")
    for key, payer in PAYERS.items():
        if arguments.only in (None, key):
            _print_payer(payer, traces)


def load(folder: Path, from_version: tuple[int, ...]) -> list[Trace]:
    price_table = PriceTable()
    traces = []
    for path in corpus.sessions(folder):
        try:
            traces.append(trace.read(path, price_table))
        except AdvisorError as error:
            print(f"Left out: {error}")
    return trace.counted_once([each for each in traces if each.release >= from_version])


def _print_payer(payer: Payer, traces: list[Trace]) -> None:
    world = payer.world
    nothing = Policy(ttl=payer.ttl)
    policies = {
        "Nothing": nothing,
        "200k window": replace(nothing, window=STANDARD),
        "200k window and pings": replace(nothing, window=STANDARD, keeps_warm=True),
        "Pings": replace(nothing, keeps_warm=True),
    }
    outcomes = {name: replay.run(world, policy, traces) for name, policy in policies.items()}
    tuned = payer.recommended(traces)
    if tuned:
        outcomes[f"`tune`: {tuned.changes.name}"] = tuned.bill
    at_prompts = advised.follow(world, nothing, traces, heeds_warnings=False)
    at_warnings = advised.follow(world, nothing, traces, heeds_warnings=True)
    outcomes["Advice by hand, at prompts"] = at_prompts.bill
    outcomes["Advice by hand, at prompts and warnings"] = at_warnings.bill

    baseline = outcomes["Nothing"]
    print(f"{payer.name}: doing nothing costs ${baseline.cost:,.0f}, with reads at {payer.read_weight:.0%} of list.\n")
    rows = (_row(name, outcome, baseline) for name, outcome in outcomes.items())
    corpus.print_table(("Policy", "Saved", "Summaries", "Trims", "Handoffs", "Pings"), rows)
    _print_predictions(at_warnings.predictions)


def _row(name: str, outcome: Bill, baseline: Bill) -> tuple[object, ...]:
    saved = corpus.percent(baseline.cost - outcome.cost, baseline.cost, 1)
    return name, saved, outcome.summaries, outcome.trims, outcome.handoffs, outcome.pings


def _print_predictions(predictions: Sequence[Prediction]) -> None:
    rows = []
    for low, high in pairwise(_SIZES_USD):
        alike = [each for each in predictions if low <= each.predicted < high]
        if not alike:
            continue
        simulated = [each.simulated for each in alike]
        rows.append(
            (
                _range(low, high),
                len(alike),
                f"{sum(each.predicted for each in alike) / len(alike):.2f}",
                f"{sum(simulated) / len(alike):.2f}",
                f"{median(simulated):.2f}",
                corpus.percent(sum(usd < 0 for usd in simulated), len(alike)),
            )
        )
    head = ("Predicted saving", "Resets", "Mean predicted", "Mean simulated", "Median simulated", "Lost money")
    corpus.print_table(head, rows)


def _range(low: float, high: float) -> str:
    if low == -inf:
        return f"under ${high:g}"
    if high == inf:
        return f"${low:g} or more"
    return f"${low:g} to ${high:g}"


if __name__ == "__main__":
    main()
