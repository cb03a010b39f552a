"""Simulates what the advice saves on any folder of transcripts. docs/savings.md gives the method."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from msgspec.structs import replace

from advisor import words
from scripts import corpus
from scripts.corpus import percent
from scripts.savings import rivals, trace
from scripts.savings.advised import AdvisedUser
from scripts.savings.trace import Trace
from scripts.savings.world import WORLDS, World

_VARIATIONS: dict[str, dict[str, float]] = {
    "Summary halved": {"summary_times": 0.5},
    "Summary doubled": {"summary_times": 2},
    "Re-reading halved": {"reread_times": 0.5},
    "Re-reading doubled": {"reread_times": 2},
}


def _advised(world: World, each: Trace, heeds_warnings: bool = False, hands_off: bool = False) -> float:
    return AdvisedUser(world, each, heeds_warnings, hands_off).bill()


_POLICIES: dict[str, Callable[[World, Trace], float]] = {
    "never": partial(rivals.follow, rivals.never),
    "hindsight": rivals.hindsight,
    "engine": _advised,
    "8 remain": partial(rivals.follow, rivals.eight_remain),
    "at 150k": partial(rivals.follow, rivals.at_150k),
    "warnings": partial(_advised, heeds_warnings=True),
    "handoffs": partial(_advised, heeds_warnings=True, hands_off=True),
}
_COMPARED = ("engine", "8 remain", "at 150k")


class Bills:
    def __init__(self, traces: list[Trace], pool: ProcessPoolExecutor) -> None:
        self._traces = traces
        self._pool = pool
        self._totals: dict[tuple[str, World], float] = {}

    def total(self, policy: str, world: World) -> float:
        if (policy, world) not in self._totals:
            self._totals[policy, world] = sum(self._pool.map(partial(_POLICIES[policy], world), self._traces))
        return self._totals[policy, world]

    def saving(self, policy: str, world: World) -> float:
        return self.total("never", world) - self.total(policy, world)

    def of_bill(self, policy: str, world: World) -> str:
        return percent(self.saving(policy, world), self.total("never", world), 1)

    def of_hindsight(self, policy: str, world: World, digits: int = 0) -> str:
        return percent(self.saving(policy, world), self.saving("hindsight", world), digits)


def main() -> None:
    parser = trace.parser_for(__doc__)
    parser.add_argument("--brief", action="store_true", help="only the first table")
    arguments = parser.parse_args()
    traces = trace.chosen(arguments)
    requests = sum(len(each.steps) for each in traces)
    print(f"A simulation of {words.count(len(traces), 'session')} and {words.count(requests, 'request')}.\n")
    with ProcessPoolExecutor() as pool:
        bills = Bills(traces, pool)
        _print_shares(bills)
        if not arguments.brief:
            _print_variations(bills)
            _print_additions(bills)


def _print_shares(bills: Bills) -> None:
    print("Each policy's share of what hindsight saves:\n")
    rows = (
        (
            world.name,
            f"${bills.total('never', world):,.0f}",
            bills.of_bill("hindsight", world),
            *(bills.of_hindsight(policy, world, 1) for policy in _COMPARED),
        )
        for world in WORLDS
    )
    corpus.print_table(("Prices", "Never acting", "Hindsight saves", "Engine", "8 remain", "At 150k"), rows)


def _print_variations(bills: Bills) -> None:
    print("The same, where the world differs from the engine's priors (engine / 8 remain / at 150k):\n")
    rows = (
        (
            name,
            *(" / ".join(bills.of_hindsight(each, replace(world, **change)) for each in _COMPARED) for world in WORLDS),
        )
        for name, change in _VARIATIONS.items()
    )
    corpus.print_table(("", *(world.name for world in WORLDS)), rows)


def _print_additions(bills: Bills) -> None:
    print("The share of the bill that is saved:\n")
    rows = (
        (world.name, *(bills.of_bill(each, world) for each in ("engine", "warnings", "handoffs"))) for world in WORLDS
    )
    corpus.print_table(("Prices", "Compacting at prompts", "And at expiry warnings", "And handoffs"), rows)


if __name__ == "__main__":
    main()
