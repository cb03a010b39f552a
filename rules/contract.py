"""What every rule is given, and what it returns."""

from typing import Literal

from msgspec import Struct

from advisor.brief.audit import Gone
from advisor.config import AdviceConfig, Config
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move import Move
from advisor.moves.move_prices import MovePrices
from advisor.pricing.inputs import ExternalFacts, PricingInputs
from advisor.pricing.plan_usage import PlanUse
from advisor.session.rule_facts import SessionFacts

# "detail" is shown only with the move that it is `about`. "alarm" interrupts the user, even once dismissed.
Severity = Literal["detail", "note", "warning", "alarm"]
# Why a move is proposed, which decides when it may lead. Only a deadline may while Claude works.
Grounds = Literal["the user's word", "evidence", "deadline", "saving"]
Occasion = Literal["cold return", "absence", "expiry", "auto-compact"]

LEAST_STAKE_USD = 0.10  # for any finding about money, and for a reset on an occasion
_LEAST_SAVING_USD = 1.00  # a reset also costs minutes and detail
# Where the model has no price. About that much must be shed to save those amounts at Opus 5.6's.
LEAST_STAKE_TOKENS, _LEAST_SAVING_TOKENS = 30_000, 120_000
_NEAR_TRIGGER = 15  # requests


class Finding(Struct, frozen=True):
    message: str
    stake_usd: float | None = None  # what ignoring it may cost; findings are ranked by this
    severity: Severity = "note"
    about: Move | None = None  # with no grounds, it is only offered beside the recommendation
    grounds: Grounds | None = None
    command: str | None = None
    title: str = ""  # of an alarm
    once_for: str = ""  # an alarm sounds once for each value
    undo: str | None = None  # A change, such as "model", that can still be switched back for free.
    rule: str = ""  # filled in from the registry


class RuleContext(Struct, frozen=True):
    """Nothing in it can be changed. For an earlier prompt, it holds only prices, config and a few of the facts."""

    prices: MovePrices
    config: Config
    facts: SessionFacts = SessionFacts()
    gone: Gone = Gone()  # in a recent compaction
    outside: ExternalFacts = ExternalFacts()
    plan_use: PlanUse | None = None

    @property
    def inputs(self) -> PricingInputs:
        return self.prices.inputs

    @property
    def advice(self) -> AdviceConfig:
        return self.config.advice

    @property
    def requests_to_trigger(self) -> int | None:
        """Only where auto-compact is near, is no guess, and will come before the work ends."""
        inputs, limits = self.inputs, self.inputs.limits
        if limits.compact_at is None or limits.is_guess:
            return None
        left = max(0, int((limits.compact_at - inputs.context) / inputs.estimates.growth))
        return left if left <= _NEAR_TRIGGER and (inputs.remaining is None or inputs.remaining > left) else None

    @property
    def occasion(self) -> Occasion | None:
        """A moment at which waiting has a price."""
        inputs = self.inputs
        if inputs.cache.lost_history:
            return "cold return"
        if inputs.cache.is_warm and inputs.reply_chance == 0:
            return "absence"
        if inputs.cache.state == "expiring":
            return "expiry"
        return None if self.requests_to_trigger is None else "auto-compact"

    def is_worth_a_reset(self, move: Move) -> bool:
        prices = self.prices
        saving, staying = prices.saving(move), prices[CONTINUE].horizon_usd
        if saving is None or staying is None or prices.horizon is None:
            return prices.shed(move) >= (LEAST_STAKE_TOKENS if self.occasion else _LEAST_SAVING_TOKENS)
        floor = self.advice.min_saving_usd
        if floor is None:
            floor = LEAST_STAKE_USD if self.occasion else _LEAST_SAVING_USD
        differing = staying - prices.horizon.unavoidable()
        return saving > 0 and saving >= max(floor, self.advice.min_saving_share * differing) and prices.is_ripe(move)
