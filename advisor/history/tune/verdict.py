"""The one answer to what the user should change. `tune`, the report and `install` all show it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from advisor.claude import client_figures, plan_limit_log, settings
from advisor.claude.sessions.session_files import SessionFiles
from advisor.claude.settings import ClientSettings
from advisor.config import Billing, Setup
from advisor.history.digest import Digest
from advisor.history.library import Library
from advisor.history.replay.conversation import Conversation
from advisor.history.replay.replay import DAY
from advisor.history.replay.world import Policy, World
from advisor.history.tune import choice, setups, turn_budget, workload
from advisor.history.tune.trials import Option, Tier, Trials
from advisor.history.tune.turn_budget import TurnBudget
from advisor.history.tune.workload import Workload
from advisor.history.workers import Progress
from advisor.pricing import priors
from advisor.pricing.billing import billing_of, read_weight_of
from advisor.pricing.context_limits import NATIVE_DEFAULT, RESERVE, parse_window
from advisor.session.meter.meter_reading import MeterReading
from advisor.setup import plugin_files, tune_overrides

# How much is worked out. Each includes those before it, and takes more replays.
Extent = Literal["tiers", "choice", "everything"]


class Verdict(Struct):
    sessions: int
    requests: int
    days: int
    billing: Billing | None
    read_weight: float
    present: Policy
    present_window: int | None  # None if auto-compaction is off.
    has_plugin: bool
    problems: list[str]
    tiers: list[Tier] = []
    chosen: Option | None = None  # It has no changes if the present set-up is the one to keep.
    standard: Option | None = None  # What is not yet in force of the standard set-up for this billing.
    options: list[Option] = []  # The option that saves most comes first.
    overrides: dict[str, list[str]] = {}  # For each option's name, what would keep it from taking effect.
    turn_budget: TurnBudget | None = None

    @property
    def is_too_short(self) -> bool:
        return choice.is_too_short(self.sessions, self.requests)

    @property
    def recommended(self) -> Option | None:
        if self.chosen and self.chosen.changes.parts:
            return self.chosen
        return None


class Proposal(Struct, frozen=True):
    """What `install` offers."""

    changes: setups.Changes  # Only what is not in force yet, and can take effect.
    policy: Policy  # The whole set-up that will then hold. Its window is None if that stays as it is.
    billing: Billing | None
    is_from_history: bool  # False if the history is too short, so that this is the standard set-up.
    days: int
    sessions: int
    # These two are None with no history. On a plan, the dollars count cache reads for less.
    usd_before: float | None
    usd_after: float | None
    extra_summaries: int


def propose(setup: Setup, now: float, progress: Progress | None = None) -> Proposal:
    verdict = of_history(Library(setup, progress), None, now, "choice")
    chosen = verdict.chosen
    assert chosen is not None
    has_history = verdict.sessions > 0
    return Proposal(
        changes=chosen.changes,
        policy=chosen.changes.on_top_of(verdict.present),
        billing=verdict.billing,
        is_from_history=not verdict.is_too_short,
        days=verdict.days,
        sessions=verdict.sessions,
        usd_before=chosen.baseline.cost if has_history else None,
        usd_after=chosen.bill.cost if has_history else None,
        extra_summaries=chosen.extra_summaries,
    )


def of_history(library: Library, since: float | None, now: float, extent: Extent) -> Verdict:
    """Settings belong to one Claude folder, so only the one in use is replayed."""
    return of_sessions(library, library.under([library.setup.root / "projects"], since), since, now, extent)


def of_sessions(
    library: Library, sessions: Sequence[SessionFiles], since: float | None, now: float, extent: Extent
) -> Verdict:
    latest = max(sessions, key=lambda files: files.written, default=None)
    user = _User.now(library.setup, latest.path if latest else None, now)

    def make() -> Verdict:
        return _work_out(library.settled(sessions, since), user, extent, library.progress)

    basis = (since, user.setup.config, user.settings, user.has_plugin, user.plan_weight, user.billings)
    verdict = library.remembered(f"verdict on {extent}", Verdict, sessions, basis, make)
    unsearched = [f"Left out: {each}" for each in library.problems]
    verdict.problems[:0] = filter(None, (user.setup.problem, *user.settings.problems, *unsearched))
    return verdict


def of_digest(session: Digest, setup: Setup, now: float) -> Verdict:
    return _work_out([session], _User.now(setup, session.transcript, now), "tiers", progress=None)


class _User(Struct, frozen=True):
    """All that a verdict depends on besides the transcripts."""

    setup: Setup
    settings: ClientSettings
    has_plugin: bool
    plan_weight: float
    figures: client_figures.ClientFigures | None

    @classmethod
    def now(cls, setup: Setup, latest_transcript: Path | None, now: float) -> "_User":
        figures = None
        if latest_transcript:
            setup = setup.for_transcript(latest_transcript)
            figures = client_figures.load(latest_transcript.stem)
        in_force = settings.load(setup.root, Path.cwd(), settings.own_variables())
        has_plugin = plugin_files.installed(setup.root) is not None
        return cls(setup, in_force, has_plugin, read_weight_of("plan", setup, plan_limit_log.load(now)), figures)

    @property
    def billings(self) -> object:
        """What Claude Code's figures say of the billing. The figures themselves change too often to be a key."""
        return billing_of(MeterReading(), self.setup.config, self.settings, self.figures)


def _work_out(digests: Sequence[Digest], user: _User, extent: Extent, progress: Progress | None) -> Verdict:
    work = workload.of_digests(digests, user.setup.price_table)
    trials = _trials(work, user, progress)
    world = trials.world
    verdict = Verdict(
        sessions=len(work.traces),
        requests=work.requests,
        days=math.ceil(work.seconds / DAY),
        billing=world.billing,
        read_weight=world.read_weight,
        present=trials.present,
        present_window=trials.present_window,
        has_plugin=user.has_plugin,
        problems=work.problems,
    )
    weighed: list[Option] = []
    if extent != "tiers":
        verdict.chosen, weighed = choice.choose(trials)
        verdict.standard = weighed[0]
    if extent == "everything" and work.traces:
        others = [trials.not_in_force(each) for each in setups.others(world.billing, trials.present)]
        wanted = [each for each in (*(option.changes for option in weighed), *others) if each.parts]
        verdict.options = sorted(trials.options(wanted), key=lambda each: -each.saving_usd)
        verdict.overrides = {each.name: tune_overrides.of(each, user.settings, user.setup.config) for each in wanted}
        verdict.turn_budget = turn_budget.suggest(digests, user.setup.price_table)
    verdict.tiers = trials.tiers()
    return verdict


def _trials(work: Workload, user: _User, progress: Progress | None) -> Trials:
    config = user.setup.config
    reading = MeterReading()
    if work.traces:
        reading = MeterReading(ttl=work.recent_ttl, region=work.latest.unpacked().steps[-1].region)
    billing = billing_of(reading, config, user.settings, user.figures)
    world = World(
        user.setup,
        user.settings,
        billing,
        read_weight=user.plan_weight if billing == "plan" else 1.0,
        idle_compaction_chance=priors.IDLE_COMPACTION_CHANCE,
    )

    ttl = user.settings.chosen_ttl or reading.ttl
    present = Policy(ttl=ttl)
    if user.has_plugin:
        present = Policy(ttl=ttl, keeps_warm=config.away.automatic, trims=config.trim.automatic)
    return Trials(work, world, present, _present_window(work, world, present), progress)


def _present_window(work: Workload, world: World, present: Policy) -> int | None:
    """The auto-compact window can differ from model to model, and this is the largest of the latest month."""
    if not work.traces:
        return parse_window(world.settings.get("autoCompactWindow")) or NATIVE_DEFAULT
    recent_from = work.latest.last_at - 30 * DAY
    recent = (each.unpacked() for each in work.traces if each.last_at >= recent_from)
    triggers = [Conversation(world, present, each).limits.compact_at for each in recent]
    return max((trigger + RESERVE for trigger in triggers if trigger), default=None)
