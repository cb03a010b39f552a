"""What every rule is given, and what it returns."""

from typing import Literal

from msgspec import Struct

from advisor.brief.audit import Gone
from advisor.config import AdviceConfig, Config
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.moves.move_prices import MovePrices
from advisor.moves.trim import TRIM
from advisor.pricing.inputs import ExternalFacts, PricingInputs
from advisor.pricing.plan_usage import Plan
from advisor.session.rule_facts import SessionFacts
from advisor.trim import when_to_trim

# A "detail" is shown only beside the move that it is about. An "alarm" interrupts the user, even once dismissed.
Severity = Literal["detail", "note", "warning", "alarm"]
# The grounds say why a rule proposes a move. While Claude is working, only a deadline can get a move recommended.
Grounds = Literal["the user's word", "evidence", "deadline", "saving"]
Occasion = Literal["cold return", "absence", "expiry", "auto-compact"]

LEAST_STAKE_USD = 0.10  # A finding with less money at stake is not shown.
_LEAST_SAVING_ON_OCCASION_USD = 0.25
_LEAST_SAVING_USD = 1.00  # With no occasion, a reset must save this much, because it also costs time and detail.
# For a model with no price, the least stake and the least saving are counted in tokens shed.
# At Opus 5.6's prices, the token amounts save about the same as the dollar amounts.
LEAST_STAKE_TOKENS = 30_000
_LEAST_SAVING_TOKENS = 120_000
_NEAR_TRIGGER_REQUESTS = 15
_LEAST_TRIMMED_TOKENS = 20_000  # A smaller trim is not worth the thinking that it drops.


class Finding(Struct, frozen=True):
    message: str
    stake_usd: float | None = None  # What ignoring the finding may cost. Findings are ranked by this amount.
    severity: Severity = "note"
    about: Move | None = None  # A move with no `grounds` is only offered beside the recommendation.
    grounds: Grounds | None = None
    command: str | None = None
    title: str = ""  # The title of the notification, if the finding is an alarm.
    once_for: str = ""  # An alarm sounds only once for each value of this key.
    undo: str | None = None  # A change, such as "model", that can still be switched back for free.
    restates_prices: bool = False  # The table of moves already shows what the finding says.
    ends_with_a_reset: bool = False  # Any reset removes what was found, so the finding is not shown beside one.
    rule: str = ""  # The registry fills in the name of the rule that made the finding.


class RuleContext(Struct, frozen=True):
    """The read-only input of every rule. When an earlier prompt is replayed, most of the facts are left empty."""

    prices: MovePrices
    config: Config
    facts: SessionFacts = SessionFacts()
    gone: Gone = Gone()  # What a recent compaction dropped from the context.
    outside: ExternalFacts = ExternalFacts()
    plan: Plan = Plan()

    @property
    def inputs(self) -> PricingInputs:
        return self.prices.inputs

    @property
    def advice(self) -> AdviceConfig:
        return self.config.advice

    @property
    def requests_to_trigger(self) -> int | None:
        """The requests left until auto-compact, if the trigger is known, is near, and comes before the work ends."""
        inputs = self.inputs
        limits = inputs.limits
        if limits.compact_at is None or limits.is_guess:
            return None
        left = max(0, int((limits.compact_at - inputs.context) / inputs.estimates.growth))
        if left > _NEAR_TRIGGER_REQUESTS:
            return None
        if inputs.remaining is not None and inputs.remaining <= left:
            return None
        return left

    @property
    def occasion(self) -> Occasion | None:
        """The reason, if there is one, why putting off a move would cost money right now."""
        inputs = self.inputs
        if inputs.cache.lost_history:
            return "cold return"
        if inputs.cache.is_warm and inputs.reply_chance == 0:
            return "absence"
        if inputs.cache.state == "expiring":
            return "expiry"
        if self.requests_to_trigger is not None:
            return "auto-compact"
        return None

    @property
    def is_about_to_expire(self) -> bool:
        """The cache is warm, and will probably be cold by the next prompt unless something is done."""
        return self.occasion in ("expiry", "absence")

    @property
    def can_lead_with_a_trim(self) -> bool:
        return self.prices.shed(TRIM) >= _LEAST_TRIMMED_TOKENS and when_to_trim.makes_room(self.prices)

    @property
    def is_best_trimmed_on_return(self) -> bool:
        """A trim writes a new cache anyway. So where one is due, there is no point in keeping the old cache warm."""
        if not self.is_about_to_expire or not self.can_lead_with_a_trim:
            return False
        if self.inputs.reading.busy or self.outside.client_status == "waiting":
            return False  # Claude's next request would come before the user could trim.
        saving = self.prices.saving(TRIM) or 0
        return saving >= self._least_saving_usd(TRIM) and not self.prices.saves_about_as_much(KEEP_WARM, TRIM)

    def is_worth_a_reset(self, move: Move) -> bool:
        """Whether the move saves enough to recommend, and waiting would not save more."""
        prices = self.prices
        saving = prices.saving(move)
        continuing_usd = prices[CONTINUE].horizon_usd
        if saving is None or continuing_usd is None or prices.horizon is None:
            least_shed = LEAST_STAKE_TOKENS if self.occasion else _LEAST_SAVING_TOKENS
            return prices.shed(move) >= least_shed
        if saving <= 0 or saving < self._least_saving_usd(move):
            return False
        avoidable_usd = continuing_usd - self.inputs.return_chance * prices.horizon.unavoidable()
        return saving >= self.advice.min_saving_share * avoidable_usd and prices.is_best_made_now(move)

    def _least_saving_usd(self, move: Move) -> float:
        if self.advice.min_saving_usd is not None:
            return self.advice.min_saving_usd
        # An expiry often ends the session, so a summary that is made for it is a bet, and gets no lower bar.
        is_a_bet = self.occasion == "expiry" and move is COMPACT
        if self.occasion and not is_a_bet:
            return _LEAST_SAVING_ON_OCCASION_USD
        return _LEAST_SAVING_USD
