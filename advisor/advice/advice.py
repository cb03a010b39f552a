"""Everything that is said about a session at one moment, as one value that never changes."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.advice.activity import Activity, Wait
from advisor.advice.turn_spend import TurnSpend
from advisor.brief.compose import Brief
from advisor.claude.plugin_heartbeat import Pause
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move import Move, RewindTarget
from advisor.moves.move_prices import MovePrices
from advisor.moves.rewind import REWIND
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.plan_usage import Plan, PlanUse
from advisor.rules.contract import Finding, Occasion
from advisor.session.rule_facts import SessionFacts
from advisor.session.work.background_jobs import Job

Urgency = Literal["none", "low", "high"]
Cause = Literal["pause", "limit", "loop"]


class Recommendation(Struct, frozen=True):
    move: Move
    reason: str
    urgency: Urgency
    command: str | None
    undo: str | None = None  # The change to switch back, such as "model".
    cause: Cause | None = None  # What leads the headline, if that is more pressing than any move.
    is_quiet: bool = False  # The move is still the best, but it was passed over, so nothing interrupts the user.

    @property
    def calls_for_a_move(self) -> bool:
        return self.move is not CONTINUE and self.urgency != "none"


class SessionSpend(Struct, frozen=True):
    measured_usd: float | None = None
    unlogged_usd: float | None = None  # The further cost of requests that leave no row in the transcript.
    unlogged_is_estimate: bool = True  # False means that the unlogged cost comes from Claude Code's own total.
    earlier_usd: float | None = 0  # What the conversation cost before an undo or a handoff gave it this session.
    earlier_paths: tuple[Path, ...] = ()  # The transcripts of those earlier sessions.

    @property
    def conversation_usd(self) -> float | None:
        if self.measured_usd is None or self.earlier_usd is None:
            return None
        return self.measured_usd + self.earlier_usd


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
    began_with_brief: bool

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
    plan: Plan
    skipped_lines: int
    problems: tuple[str, ...]
    valid_until: float | None  # The time at which the advice may change even if nothing happens.
    activity: Activity | None  # The activity is None if no running Claude Code reports one.
    waiting_for: str | None  # What Claude Code waits for, in its own words, such as "permission prompt".
    wait: Wait | None  # What Claude Code waits for, in the words that we show.
    turn_spend: TurnSpend | None = None  # It is None while nobody is at work, or the spend is unknown.
    kept_warm_until: float | None = None  # Until this time, the plugin's pings will keep the cache warm.
    pause: Pause | None = None  # The brake holds some work until the user answers this.
    obstacle: str | None = None  # Why the plugin cannot run a command just now.
    plan_is_a_guess: bool = False  # Only the cache's lifetime suggests that the user is on a plan.

    @property
    def needs_answer(self) -> bool:
        """Claude cannot go on until the user answers."""
        return self.wait is not None and self.wait.needs_answer

    @property
    def plan_limits(self) -> dict[str, PlanUse]:
        return self.plan.limits

    @property
    def plan_use(self) -> PlanUse | None:
        return self.plan.limits.get("five_hour")

    @property
    def jobs_at_work(self) -> list[Job]:
        return [job for job in self.facts.running if not job.is_idle]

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
            sentences.append(
                f"It also ends or leaves behind {words.some([job.label for job in self.facts.running], 2)}."
            )
        return " ".join(sentence for sentence in sentences if sentence)

    @property
    def can_undo(self) -> bool:
        return self.prices.materials.has_plugin and not self.prices.materials.host

    def obstacle_to(self, move: Move) -> str | None:
        """Why the plugin would refuse to make the move for the app just now. A rewind needs no command to run."""
        if move.forgets and move is not REWIND and not self.prices[move].unavailable:
            return self.obstacle
        return None

    def recovery(self, move: Move) -> str:
        """How to get back what the move loses. It promises only what can be done where this session runs."""
        if self.can_undo and move.recovery_by_undo:
            return move.recovery_by_undo
        if self.prices.materials.host and move.forgets:
            return f"There is no undo in {self.prices.materials.host}, but the transcript keeps it all."
        return move.recovery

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
