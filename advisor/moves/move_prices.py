"""Each move's bill, now and over the rest of the session, and how the moves compare.

Bills are at list prices. Comparisons are in the user's currency, which on a plan counts cache reads for less.
"""

import math
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from advisor.moves.actions import Action
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.move import LabelledRequest, Materials, Move, MoveEffect, Unavailable
from advisor.pricing import priors
from advisor.pricing.estimates import Sizes
from advisor.pricing.future_cost import Horizon
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.price_table import Tariff
from advisor.pricing.request_tokens import TokenCounter
from advisor.usage import Tokens

# A reset takes the user's time, which is valued at this amount when choosing the moment for the reset.
# The amount is never part of a price or a saving that is shown.
INTERRUPTION_USD = 0.30
# Two savings are about the same if they differ by no more than this, in dollars or as a share of the larger.
_CLOSE_USD = 0.25
_CLOSE_SHARE = 0.2


class PricedMove(Struct, frozen=True):
    move: Move
    unavailable: str | None = None  # The reason why the move cannot be made, if there is one.
    requests: tuple[LabelledRequest, ...] = ()
    context_after: int | None = None
    reread: float = 0
    action: Action | None = None
    caveat: str = ""
    extends_cache: float = 0
    usd: float | None = None
    usd_low: float | None = None
    usd_high: float | None = None
    usd_warm: float | None = None
    usd_cold: float | None = None
    # The amounts from here on are in the user's currency.
    usd_weighed: float | None = None
    usd_expected: float | None = None  # The price, allowing for the chance that the user replies after the expiry.
    reread_usd: float = 0
    usd_per_request: float = 0  # What each later warm request pays for the context that the move leaves.
    horizon_usd: float | None = None  # The expected cost of the move and of the whole rest of the session.

    @property
    def tokens(self) -> Tokens:
        return sum((request.tokens.times(request.times) for request in self.requests), Tokens())

    @property
    def command(self) -> str | None:
        return self.action.text if self.action else None


class MovePrices:
    """The prices of all moves at one moment. `prices[move]` works out a move's price on first use."""

    def __init__(
        self, inputs: PricingInputs, materials: Materials | None = None, known: Iterable[PricedMove] = ()
    ) -> None:
        self.inputs = inputs
        self.materials = materials or Materials()
        self._weighed_tariff = inputs.weighed_tariff
        self.horizon = Horizon(inputs, self._weighed_tariff) if self._weighed_tariff else None
        self._priced = {each.move: each for each in known}

    def __getitem__(self, move: Move) -> PricedMove:
        if move not in self._priced:
            self._priced[move] = self._price(move)
        return self._priced[move]

    def saving(self, move: Move, over: Move = CONTINUE) -> float | None:
        cost = self[move].horizon_usd
        other_cost = self[over].horizon_usd
        if cost is None or other_cost is None:
            return None
        return other_cost - cost

    def saves_about_as_much(self, move: Move, best: Move) -> bool:
        saving = self.saving(move)
        best_saving = self.saving(best)
        if saving is None or best_saving is None:
            return move is best
        return best_saving - saving <= max(_CLOSE_USD, _CLOSE_SHARE * best_saving)

    def upfront(self, move: Move) -> float | None:
        """The cost of the move's own requests, without the user's next ordinary request."""
        tariff = self.inputs.tariff
        priced = self[move]
        if tariff is None or priced.unavailable:
            return None
        return _bill(tariff, priced.requests[:-1])

    def shed(self, move: Move) -> int:
        """The tokens that the move removes from the context."""
        after = self[move].context_after
        if after is None:
            return 0
        return self.inputs.context - after

    def break_even(self, move: Move) -> int | None:
        """The number of warm requests after which the move has cost less than continuing. None means never."""
        priced = self[move]
        continuing = self[CONTINUE]
        if move is CONTINUE or priced.usd_weighed is None or continuing.usd_weighed is None:
            return None
        extra_usd = priced.usd_weighed + priced.reread_usd - continuing.usd_weighed - continuing.reread_usd
        gain_per_request = continuing.usd_per_request - priced.usd_per_request
        if gain_per_request > 0:
            return max(0, math.ceil(extra_usd / gain_per_request))
        if gain_per_request == 0 and extra_usd < 0:
            return 0
        return None

    def is_best_made_now(self, move: Move, after_growth: float = 0) -> bool:
        """Whether making a reset now is cheaper than making the same reset later."""
        priced = self[move]
        continuing = self[CONTINUE]
        if self.horizon is None or priced.usd_expected is None or continuing.usd_expected is None:
            return priced.unavailable is None
        shed = self.shed(move) + after_growth - (priced.reread - continuing.reread)
        extra_usd = priced.usd_expected + priced.reread_usd - continuing.usd_expected - continuing.reread_usd
        # A reset that is already cheaper than continuing gains nothing by waiting, so its interruption is not counted.
        if priced.usd_expected > continuing.usd_expected:
            extra_usd += INTERRUPTION_USD
        return self.horizon.gain_from_acting_now(self.inputs.context, shed) >= extra_usd

    def cost_of_keeping(self, tokens: float) -> float | None:
        """The cost of keeping `tokens` in the context for the rest of the session."""
        if self.horizon is None:
            return None
        return tokens * self.horizon.carry(self.inputs.context) * self.horizon.mean_requests

    @property
    def cold_extra(self) -> float | None:
        """How much more the next request costs if the cache is lost."""
        priced = self[CONTINUE]
        if priced.usd_cold is None or priced.usd_warm is None:
            return None
        return priced.usd_cold - priced.usd_warm

    def _price(self, move: Move) -> PricedMove:
        inputs = self.inputs
        counter = TokenCounter(inputs, inputs.estimates.likely, inputs.cache.is_warm)
        effect = move.effect(inputs, counter, self.materials)
        if isinstance(effect, Unavailable):
            return PricedMove(move, unavailable=effect.why)
        in_tokens = PricedMove(
            move=move,
            requests=effect.requests(counter),
            context_after=effect.context_after,
            reread=effect.reread,
            action=effect.action,
            caveat=effect.caveat,
            extends_cache=effect.extends_cache,
        )
        return self._with_dollars(in_tokens, effect)

    def _with_dollars(self, in_tokens: PricedMove, effect: MoveEffect) -> PricedMove:
        """Adds the dollar figures to a move, unless the model has no price."""
        inputs = self.inputs
        cache = inputs.cache
        estimates = inputs.estimates
        tariff = inputs.tariff
        weighed = self._weighed_tariff
        if tariff is None or weighed is None or self.horizon is None:
            return in_tokens

        def cost(sizes: Sizes, warm: bool, late: bool = False) -> float:
            return _bill(tariff, effect.requests(TokenCounter(inputs, sizes, warm, late)))

        usd = _bill(tariff, in_tokens.requests)
        usd_weighed = _bill(weighed, in_tokens.requests)
        chance_in_time = inputs.reply_chance_with(effect.extends_cache)
        usd_if_late = usd_weighed
        if chance_in_time != 1:
            late_counter = TokenCounter(inputs, estimates.likely, cache.is_warm, late=True)
            usd_if_late = _bill(weighed, effect.requests(late_counter))
        usd_expected = chance_in_time * usd_weighed + (1 - chance_in_time) * usd_if_late

        carried = effect.context_after + effect.reread
        rates = weighed.at(carried)
        carry_rate = rates.input if inputs.reading.uncached else rates.read
        rest_usd = self.horizon.rest(effect.context_after, effect.reread)

        # A summary or a ping is paid for even if the user never comes back.
        upfront_usd = _bill(weighed, in_tokens.requests[:-1])
        sent_usd = effect.share_sent * upfront_usd
        horizon_usd = sent_usd + inputs.return_chance * (usd_expected - upfront_usd + rest_usd)
        horizon_if_late_usd = sent_usd + inputs.return_chance * (usd_if_late - upfront_usd + rest_usd)
        return replace(
            in_tokens,
            usd=usd,
            usd_low=min(usd, cost(estimates.cheap, warm=cache.is_warm or cache.state == "unknown")),
            usd_high=max(usd, cost(estimates.dear, warm=cache.is_warm and not cache.doubt)),
            usd_warm=cost(estimates.likely, warm=True),
            usd_cold=cost(estimates.likely, warm=False, late=cache.is_warm),
            usd_weighed=usd_weighed,
            usd_expected=usd_expected,
            reread_usd=effect.reread * rates.write(inputs.reading.ttl),
            usd_per_request=carried * carry_rate,
            horizon_usd=horizon_usd + self._idle_compaction_usd(in_tokens.move, effect, horizon_if_late_usd),
        )

    def _idle_compaction_usd(self, move: Move, effect: MoveEffect, usd_without: float) -> float:
        """The expected change in cost because Claude Code may compact an idle session by itself."""
        if move is COMPACT or effect.context_after != self.inputs.context or not self.inputs.idle_compaction_at:
            return 0
        usd_with = self[COMPACT].horizon_usd
        if usd_with is None:
            return 0
        chance = (1 - self.inputs.reply_chance) * priors.IDLE_COMPACTION_CHANCE
        return chance * (usd_with - usd_without)


def _bill(tariff: Tariff, requests: Iterable[LabelledRequest]) -> float:
    return sum([tariff.cost(request.tokens) * request.times for request in requests])
