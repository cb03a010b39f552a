"""Everything that is said about a session at one moment, as one value that never changes."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.advice.activity import Activity, Wait
from advisor.brief.compose import Brief
from advisor.client.client_figures import PlanLimit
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


class Spend(Struct, frozen=True):
    measured_usd: float | None = None
    unlogged_usd: float | None = None  # on top of that, for requests that leave no row
    unlogged_is_estimate: bool = True  # and not from the client's own total


class SessionInfo(Struct, frozen=True):
    id: str
    path: Path
    root: Path  # the Claude folder that it belongs to
    title: str | None
    branch: str
    home: str
    prompt_id: str  # the uuid of the row that opened the latest turn, which the moves were priced on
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
    findings: tuple[Finding, ...]  # by money at stake, less those that were dismissed
    alarms: tuple[Finding, ...]  # dismissed or not
    details: tuple[Finding, ...]  # each about one move
    targets: tuple[RewindTarget, ...]
    spend: Spend
    plan_limits: dict[str, PlanLimit]  # only as the client supplied them
    plan_use: PlanUse | None
    skipped_lines: int
    problems: tuple[str, ...]
    valid_until: float | None  # when the clock alone may change it
    activity: Activity | None  # None if no running client reports it.
    waiting_for: str | None  # In the client's words, such as "permission prompt".
    wait: Wait | None  # In our words.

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
        """The one that the rewind move is priced for."""
        return self.prices.materials.target

    def with_target(self, target: RewindTarget) -> "Advice":
        """Only for pricing and making a rewind to it; the recommendation is not worked out again."""
        return replace(self, prices=MovePrices(self.inputs, replace(self.prices.materials, target=target)))

    def loses(self, move: Move) -> str:
        sentences = [
            move.loses,
            self.prices[move].caveat,
            *(each.message for each in self.details if each.about is move),
        ]
        if move.drops_running_work and self.facts.running:
            sentences.append(f"Also the result of {words.some([job.label for job in self.facts.running], 2)}.")
        return " ".join(filter(None, sentences))

    def plan_percent(self, move: Move) -> float | None:
        """Of the five-hour limit, while the account's own readings support a figure."""
        priced, tariff = self.prices[move], self.inputs.tariff
        if not (self.plan_use and self.plan_use.rate and tariff) or priced.usd is None:
            return None
        return self.plan_use.rate.percent(priced.usd, priced.tokens.read * tariff.at(self.inputs.context).read)
