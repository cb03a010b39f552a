"""A user who does what the product recommends. It sees the simulated bills so far, through its own fold."""

import math
from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from advisor.advice.engine import advise
from advisor.config import AdviceConfig, Config, Setup
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.pricing import ping_costs
from advisor.pricing.context_limits import NATIVE_DEFAULT
from advisor.pricing.inputs import ExternalFacts, UserChoices, pricing_inputs
from advisor.session.session import Session
from advisor.transcript import events
from advisor.transcript.events import Entry
from advisor.usage import ONE_HOUR, Tokens, Usage
from scripts.savings.trace import Step, Trace
from scripts.savings.world import BRIEF_TOKENS, TRIGGER, World, begin

_DAY = 86_400


class Habits(Struct, frozen=True):
    follows_advice: bool = True  # at each prompt
    heeds_warnings: bool = False
    hands_off: bool = False
    keeps_warm: bool = False  # in every pause that the plugin could ping through, and after the last turn too
    min_saving_usd: float | None = None


class Outcome(Struct, frozen=True):
    usd: float
    compactions: int = 0


class AdvisedUser:
    def __init__(self, world: World, trace: Trace, habits: Habits) -> None:
        off = () if habits.hands_off else ("handoff-pays",)
        advice = AdviceConfig(disabled_rules=off, min_saving_usd=habits.min_saving_usd)
        self._setup = Setup(Config(autocompact=NATIVE_DEFAULT, advice=advice))
        self._hints = UserChoices(
            brief="." * round(BRIEF_TOKENS * self._setup.price_table.chars_per_token(world.model))
        )
        self._habits = habits
        self._run = begin(world, trace)
        self._session = self._new_session()
        self._compactions = 0
        self._pings_usd: defaultdict[float, float] = defaultdict(float)  # by day

    def outcome(self) -> Outcome:
        run, alerts, habits = self._run, self._setup.config.alerts, self._habits
        lead = alerts.lead_seconds_1h if run.world.ttl == ONE_HOUR else alerts.lead_seconds_5m
        for index, step in enumerate(run.trace.steps):
            if index and step.can_ping:
                self._keep_warm(until=step.at)
            if index and step.prompted:
                warned_at = run.touched + run.world.ttl - lead + 1
                if habits.heeds_warnings and warned_at < step.at:
                    self._act(warned_at, only_on_an_alarm=True)
                if habits.follows_advice:
                    self._act(step.at)
            if run.context >= TRIGGER:
                self._compact(step.at, manual=False)
            self._request(index, step)
        self._keep_warm(until=math.inf)
        return Outcome(run.usd, self._compactions)

    def _new_session(self) -> Session:
        session = Session(Path("simulated.jsonl"), self._setup.price_table)
        session.apply(Entry(events.SessionLabel("identity", f"{self._run.world.model}[1m]")))
        return session

    def _act(self, at: float, only_on_an_alarm: bool = False) -> None:
        advice = advise(self._session, at, self._setup, ExternalFacts(), self._hints)
        if only_on_an_alarm and not advice.alarms:
            return
        if advice.recommendation.move is COMPACT:
            self._compact(at, manual=True)
            self._compactions += 1
        elif advice.recommendation.move is HANDOFF:
            self._run.hand_off()
            self._session = self._new_session()

    def _keep_warm(self, until: float) -> None:
        """It is not told how long the pause will be, or whether it will end."""
        run, before = self._run, self._run.usd
        while self._habits.keeps_warm:
            reading = self._session.meter.reading()
            inputs = pricing_inputs(reading, run.touched, self._setup, ExternalFacts(), UserChoices())
            at, stakes = ping_costs.next_ping(inputs, run.usd - before).at, ping_costs.stakes(inputs)
            if at is None or stakes is None or at >= until:
                return
            if self._pings_usd[at // _DAY] + stakes.ping_usd > self._setup.config.away.daily_cap_usd:
                return
            self._pings_usd[at // _DAY] += stakes.ping_usd
            self._session.apply(Entry(events.CallBilled(f"ping {at}", "fork", self._usage(run.ping(at))), at))

    def _compact(self, at: float, manual: bool) -> None:
        before, name = round(self._run.context), f"compaction {at}"
        self._session.apply(Entry(events.CallBilled(name, "compact", self._usage(self._run.compact(at))), at))
        self._session.apply(Entry(events.Boundary(manual, before, None, 0), at, name))

    def _request(self, index: int, step: Step) -> None:
        steps, session = self._run.trace.steps, self._session
        session.apply(Entry(events.Prompt("go on", 0) if step.prompted else None, step.at, f"row {index}", "", True))
        usage = self._usage(self._run.request(step))
        goes_on = index + 1 < len(steps) and not steps[index + 1].prompted
        session.apply(Entry(events.Response(str(index), (usage,), usage, goes_on=goes_on), step.at))

    def _usage(self, tokens: Tokens) -> Usage:
        return Usage(self._run.world.model, tokens)
