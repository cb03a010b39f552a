"""The sessions that the savings benchmarks replay, and the two kinds of payer that they are replayed for."""

from pathlib import Path

from msgspec import Struct

from advisor.claude.settings import ClientSettings
from advisor.config import Billing, Config, Setup
from advisor.history import forks
from advisor.history.digest import Digest
from advisor.history.library import Library
from advisor.history.replay.world import Bill, Policy, World
from advisor.history.tune.trials import Trials
from advisor.history.tune.workload import Workload
from advisor.pricing import priors
from advisor.pricing.context_limits import NATIVE_DEFAULT
from advisor.usage import FIVE_MINUTES, ONE_HOUR
from scripts import corpus

MODEL = "claude-opus-5-6"
FIRST_VERSION = (2, 1, 100)


class Payer(Struct, frozen=True):
    """Someone who has changed no setting yet."""

    name: str
    billing: Billing
    ttl: int
    read_weight: float

    def world(self, idle_compaction_chance: float = 0) -> World:
        setup = Setup(Config(billing=self.billing, plan_read_weight=self.read_weight))
        return World(setup, ClientSettings(), self.billing, self.read_weight, MODEL, idle_compaction_chance)

    def trials(self, workload: Workload, idle_compaction_chance: float = 0) -> Trials:
        return Trials(workload, self.world(idle_compaction_chance), Policy(ttl=self.ttl), NATIVE_DEFAULT)


PAYERS = {
    "key": Payer("Key, 5m", "api", FIVE_MINUTES, 1),
    "plan": Payer("Plan, 1h", "plan", ONE_HOUR, priors.PLAN_READ_WEIGHT),
}


def load(folder: Path) -> list[Digest]:
    library = Library(Setup())
    digests = [each for each in library.read(library.under([folder])) if each.trace().release >= FIRST_VERSION]
    if not digests:
        raise SystemExit(f"No transcripts under {folder} are from version 2.1.100 or later")
    forks.settle(digests)
    return digests


def score(bill: Bill, baseline: Bill) -> str:
    """The share of the baseline that was saved, and in brackets the summaries."""
    return f"{corpus.percent(baseline.cost - bill.cost, baseline.cost, 1)} ({bill.summaries})"
