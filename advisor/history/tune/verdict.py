"""Works out the user's present set-up, replays the options against it, and says which to choose."""

from pathlib import Path

from msgspec import Struct

from advisor.claude import client_figures, plan_limit_log, settings
from advisor.config import Billing, Setup
from advisor.history import forks
from advisor.history.library import Library
from advisor.history.replay.conversation import Conversation
from advisor.history.replay.world import Bill, Policy, World
from advisor.history.tune import comparison, setups, workload
from advisor.history.tune.setups import Option
from advisor.history.workers import Progress
from advisor.pricing.billing import billing_of, read_weight_of
from advisor.pricing.context_limits import RESERVE
from advisor.session.meter.meter_reading import MeterReading
from advisor.setup import plugin_files, tune_overrides


class Comparison(Struct, frozen=True):
    billing: Billing | None
    read_weight: float
    present: Policy
    present_window: int | None  # None if auto-compaction is off.
    baseline: Bill
    options: list[Option]  # The option that saves most comes first.


class Verdict(Struct, frozen=True):
    sessions: int
    requests: int
    comparison: Comparison | None  # None if there is no session to replay.
    overrides: dict[str, list[str]]  # For each option's name, what would keep it from taking effect.
    has_plugin: bool
    problems: list[str]

    @property
    def options(self) -> list[Option]:
        return self.comparison.options if self.comparison else []

    @property
    def is_too_short(self) -> bool:
        return setups.is_too_short(self.sessions, self.requests)

    def best(self, may_need_plugin: bool = True) -> Option | None:
        if self.is_too_short:
            return None
        possible = [each for each in self.options if not self.overrides[each.changes.name]]
        return setups.recommend([each for each in possible if may_need_plugin or not each.changes.needs_plugin])


def of_history(setup: Setup, since: float | None, now: float, progress: Progress | None) -> Verdict:
    library = Library(setup, progress)
    in_force = settings.load(setup.root, Path.cwd(), settings.own_variables())
    digests = library.read(library.under([setup.root / "projects"], since))
    forks.settle(digests, since)
    work = workload.of_digests(digests, setup.price_table)
    has_plugin = plugin_files.installed(setup.root) is not None
    unsearched = [f"Left out: {each}" for each in library.problems]
    problems = [each for each in (setup.problem, *in_force.problems, *unsearched, *work.problems) if each]
    if not work.traces:
        return Verdict(0, 0, None, {}, has_plugin, problems)

    latest = work.latest.unpacked()
    ttl = in_force.chosen_ttl or work.recent_ttl
    reading = MeterReading(ttl=work.recent_ttl, region=latest.steps[-1].region)
    billing = billing_of(reading, setup.config, in_force, client_figures.load(work.latest.session))
    read_weight = read_weight_of(billing, setup, plan_limit_log.load(now))
    world = World(setup, in_force, billing, read_weight, release=latest.release)
    present = Policy(ttl=ttl)
    if has_plugin:
        present = Policy(ttl=ttl, keeps_warm=setup.config.away.automatic, trims=setup.config.trim.automatic)
    triggers = [Conversation(world, present, each.unpacked()).limits.compact_at for each in work.traces]
    present_window = max((trigger + RESERVE for trigger in triggers if trigger), default=None)
    candidates = setups.candidates(present, present_window, is_plan=billing == "plan")

    bills = comparison.bills(world, [present, *(each.on_top_of(present) for each in candidates)], work, progress)
    baseline = sum(bills[present], Bill())
    options = [Option(each, sum(bills[each.on_top_of(present)], Bill()), baseline) for each in candidates]
    options.sort(key=lambda each: -each.saving_usd)
    overrides = {each.name: tune_overrides.of(each, in_force, setup.config) for each in candidates}
    compared = Comparison(billing, read_weight, present, present_window, baseline, options)
    return Verdict(len(work.traces), work.requests, compared, overrides, has_plugin, problems)
