"""Everything that is said about a session at one moment, as one value that never changes."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.advice.activity import Activity, Wait
from advisor.advice.turn_spend import TurnSpend
from advisor.brief.compose import Brief
from advisor.claude.client_figures import PlanLimit
from advisor.moves.move import Move, RewindTarget
from advisor.moves.move_prices import MovePrices
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.plan_usage import PlanUse
from advisor.rules.contract import Finding, Occasion
from advisor.session.rule_facts import SessionFacts

Urgency = Literal["none", "low", "high"]


class Recommendation(Struct, frozen=True):
    move: Move
    reason: str
    urgency: Urgency
    command: str | None
    undo: str | None = None  # The change to switch back, such as "model".


class SessionSpend(Struct, frozen=True):
    measured_usd: float | None = None
    unlogged_usd: float | None = None  # The further cost of requests that leave no row in the transcript.
    unlogged_is_estimate: bool = True  # False means that the unlogged cost comes from Claude Code's own total.


class SessionInfo(Struct, frozen=True):
    id: str
    path: Path
    root: Path  # The Claude Code configuration folder that the session belongs to.
    title: str | None
    branch: str
    home: str
    prompt_id: str  # The uuid of the row that opened the latest turn. The moves were priced on that turn.
    last_activity: float | None
    has_exited: bool

    @property
    def name(self) -> str:
        return self.title or words.file_name(self.home) or words.one_line(self.id, 8)


class Advice(Struct, frozen=True, eq=False):
    session: SessionInfo
    prices: MovePrices
    facts: SessionFacts
    recommendation: Recommendation
    occasion: Occasion | None
    is_working: bool  # Claude is in the middle of a turn, even if it waits for an answer.
    findings: tuple[Finding, ...]  # The findings that were not dismissed: alarms first, then by money at stake.
    alarms: tuple[Finding, ...]  # Every alarm is listed, even one that the user has dismissed.
    details: tuple[Finding, ...]  # Each detail is shown only beside the move that it is about.
    targets: tuple[RewindTarget, ...]
    spend: SessionSpend
    plan_limits: dict[str, PlanLimit]  # Plan limits come only from Claude Code, and are never estimated.
    plan_use: PlanUse | None
    skipped_lines: int
    problems: tuple[str, ...]
    valid_until: float | None  # The time at which the advice may change even if nothing happens.
    activity: Activity | None  # The activity is None if no running Claude Code reports one.
    waiting_for: str | None  # What Claude Code waits for, in its own words, such as "permission prompt".
    wait: Wait | None  # What Claude Code waits for, in the words that we show.
    turn_spend: TurnSpend | None = None  # It is None between turns, and whenever the session's spend is unknown.
    plan_is_a_guess: bool = False  # Only the cache's lifetime suggests that the user is on a plan.

    @property
    def needs_answer(self) -> bool:
        """Claude cannot go on until the user answers."""
        return self.wait is not None and self.wait.needs_answer

    @property
    def inputs(self) -> PricingInputs:
        return self.prices.inputs

    @property
    def brief(self) -> Brief:
        return self.prices.materials.brief

    @property
    def target(self) -> RewindTarget | None:
        """The earlier prompt that the rewind move is priced for."""
        return self.prices.materials.target

    def with_target(self, target: RewindTarget) -> "Advice":
        """A copy of the advice with the rewind priced for another prompt. The recommendation stays as it was."""
        return replace(self, prices=MovePrices(self.inputs, replace(self.prices.materials, target=target)))

    def loses(self, move: Move) -> str:
        sentences = [move.loses, self.prices[move].caveat]
        sentences.extend(detail.message for detail in self.details if detail.about is move)
        if move.drops_running_work and self.facts.running:
            sentences.append(f"Also the result of {words.some([job.label for job in self.facts.running], 2)}.")
        return " ".join(sentence for sentence in sentences if sentence)

    def plan_percent(self, move: Move) -> float | None:
        """The percent of the five-hour limit that the move would use, if the account's readings support a figure."""
        if self.plan_use is None or self.plan_use.rate is None:
            return None
        priced = self.prices[move]
        tariff = self.inputs.tariff
        if tariff is None or priced.usd is None:
            return None
        read_usd = priced.tokens.read * tariff.at(self.inputs.context).read
        return self.plan_use.rate.percent(priced.usd, read_usd)
