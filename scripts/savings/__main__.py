"""Simulates what the advice saves on any folder of transcripts. docs/savings.md gives the method."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from msgspec.structs import replace

from advisor import words
from scripts import corpus
from scripts.corpus import percent
from scripts.savings import rivals, trace
from scripts.savings.advised import AdvisedUser, Habits, Outcome
from scripts.savings.trace import Trace
from scripts.savings.world import WORLDS, World

_VARIATIONS: dict[str, dict[str, float]] = {
    "Summary halved": {"summary_times": 0.5},
    "Summary doubled": {"summary_times": 2},
    "Re-reading halved": {"reread_times": 0.5},
    "Re-reading doubled": {"reread_times": 2},
}


def _advised(habits: Habits, world: World, each: Trace) -> Outcome:
    return AdvisedUser(world, each, habits).outcome()


def _rival(bill: Callable[[World, Trace], float], world: World, each: Trace) -> Outcome:
    return Outcome(bill(world, each))


POLICIES: dict[str, Callable[[World, Trace], Outcome]] = {
    "never": partial(_rival, partial(rivals.follow, rivals.never)),
    "hindsight": partial(_rival, rivals.hindsight),
    "8 remain": partial(_rival, partial(rivals.follow, rivals.eight_remain)),
    "at 150k": partial(_rival, partial(rivals.follow, rivals.at_150k)),
    "engine": partial(_advised, Habits()),
    "low floor": partial(_advised, Habits(min_saving_usd=0.10)),
    "warnings": partial(_advised, Habits(heeds_warnings=True)),
    "handoffs": partial(_advised, Habits(heeds_warnings=True, hands_off=True)),
    "away": partial(_advised, Habits(follows_advice=False, keeps_warm=True)),
    "advice and away": partial(_advised, Habits(keeps_warm=True)),
}
_COMPARED = ("engine", "8 remain", "at 150k")


class Bills:
    def __init__(self, traces: list[Trace], pool: ProcessPoolExecutor) -> None:
        self._traces = traces
        self._pool = pool
        self._outcomes: dict[tuple[str, World], list[Outcome]] = {}

    def _of(self, policy: str, world: World) -> list[Outcome]:
        if (policy, world) not in self._outcomes:
            self._outcomes[policy, world] = list(self._pool.map(partial(POLICIES[policy], world), self._traces))
        return self._outcomes[policy, world]

    def total(self, policy: str, world: World) -> float:
        return sum(each.usd for each in self._of(policy, world))

    def compactions(self, policy: str, world: World) -> int:
        return sum(each.compactions for each in self._of(policy, world))

    def saving(self, policy: str, world: World) -> float:
        return self.total("never", world) - self.total(policy, world)

    def of_bill(self, policy: str, world: World) -> str:
        return percent(self.saving(policy, world), self.total("never", world), 1)

    def of_hindsight(self, policy: str, world: World, digits: int = 0) -> str:
        return percent(self.saving(policy, world), self.saving("hindsight", world), digits)


def main() -> None:
    parser = trace.parser_for(__doc__)
    parser.add_argument("--brief", action="store_true", help="leave out the worlds that differ from the priors")
    arguments = parser.parse_args()
    traces = trace.chosen(arguments)
    requests = sum(len(each.steps) for each in traces)
    print(f"A simulation of {words.count(len(traces), 'session')} and {words.count(requests, 'request')}.\n")
    with ProcessPoolExecutor() as pool:
        bills = Bills(traces, pool)
        _print_shares(bills)
        _print_floors(bills)
        _print_additions(bills)
        if not arguments.brief:
            _print_variations(bills)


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


def _print_floors(bills: Bills) -> None:
    def cell(policy: str, world: World) -> str:
        return f"{bills.compactions(policy, world)} ({bills.of_hindsight(policy, world, 1)})"

    print("Compactions that the engine advises, and its share of what hindsight saves:\n")
    rows = (
        (
            world.name,
            *(cell(each, world) for each in ("engine", "low floor")),
        )
        for world in WORLDS
    )
    corpus.print_table(("Prices", "Default floor", "Floor of $0.10"), rows)


def _print_additions(bills: Bills) -> None:
    print("The share of the bill that is saved:\n")
    titles = {
        "engine": "Compacting at prompts",
        "warnings": "And at expiry warnings",
        "handoffs": "And handoffs",
        "away": "Only keeping warm",
        "advice and away": "Compacting and keeping warm",
    }
    rows = ((world.name, *(bills.of_bill(each, world) for each in titles)) for world in WORLDS)
    corpus.print_table(("Prices", *titles.values()), rows)


if __name__ == "__main__":
    main()
