"""A user who does what the product recommends. It sees the simulated bills so far, through its own fold."""

from pathlib import Path

from advisor.advice.engine import advise
from advisor.config import AdviceConfig, Config, Setup
from advisor.pricing.limits import NATIVE_DEFAULT
from advisor.pricing.position import Hints, Surroundings
from advisor.session.session import Session
from advisor.transcript import events
from advisor.transcript.events import Entry
from advisor.usage import ONE_HOUR, Tokens, Usage
from scripts.savings.trace import Step, Trace
from scripts.savings.world import BRIEF_TOKENS, TRIGGER, World, begin


class AdvisedUser:
    def __init__(self, world: World, trace: Trace, heeds_warnings: bool = False, hands_off: bool = False) -> None:
        off = () if hands_off else ("handoff-pays",)
        self._setup = Setup(Config(autocompact=NATIVE_DEFAULT, advice=AdviceConfig(disabled_rules=off)))
        self._hints = Hints(brief="." * round(BRIEF_TOKENS * self._setup.prices.chars_per_token(world.model)))
        self._heeds_warnings = heeds_warnings
        self._run = begin(world, trace)
        self._session = self._new_session()

    def bill(self) -> float:
        run, alerts = self._run, self._setup.config.alerts
        lead = alerts.lead_seconds_1h if run.world.ttl == ONE_HOUR else alerts.lead_seconds_5m
        for index, step in enumerate(run.trace.steps):
            if index and step.prompted:
                warned_at = run.touched + run.world.ttl - lead + 1
                if self._heeds_warnings and warned_at < step.at:
                    self._act(warned_at, only_if="cache-expiring")
                self._act(step.at)
            if run.context >= TRIGGER:
                self._compact(step.at, manual=False)
            self._request(index, step)
        return run.usd

    def _new_session(self) -> Session:
        session = Session(Path("simulated.jsonl"), self._setup.prices)
        session.apply(Entry(events.Label("identity", f"{self._run.world.model}[1m]")))
        return session

    def _act(self, at: float, only_if: str | None = None) -> None:
        advice = advise(self._session, at, self._setup, Surroundings(), self._hints)
        if only_if and all(finding.rule != only_if for finding in advice.findings):
            return
        if advice.recommendation.move == "compact":
            self._compact(at, manual=True)
        elif advice.recommendation.move == "handoff":
            self._run.hand_off()
            self._session = self._new_session()

    def _compact(self, at: float, manual: bool) -> None:
        before, name = round(self._run.context), f"compaction {at}"
        self._session.apply(Entry(events.CallBilled(name, True, self._usage(self._run.compact(at))), at))
        self._session.apply(Entry(events.Boundary(manual, before, None, 0), at, name))

    def _request(self, index: int, step: Step) -> None:
        steps, session = self._run.trace.steps, self._session
        session.apply(Entry(events.Prompt("go on", 0) if step.prompted else None, step.at, f"row {index}", "", True))
        usage = self._usage(self._run.request(step))
        goes_on = index + 1 < len(steps) and not steps[index + 1].prompted
        session.apply(Entry(events.Response(str(index), (usage,), usage, goes_on=goes_on), step.at))

    def _usage(self, tokens: Tokens) -> Usage:
        return Usage(self._run.world.model, tokens)
