"""Each move's bill, now and over the rest of the session, and how the moves compare."""

import math
from collections.abc import Iterable

from msgspec import Struct

from advisor.baseline import priors
from advisor.moves.actions import Action
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.move import LabelledRequest, Materials, Move, MoveEffect, Unavailable
from advisor.pricing.future_cost import Horizon
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import Biller
from advisor.usage import Tokens

# What a reset's minutes count for in choosing when to make it. It is on no bill and in no saving that is shown.
INTERRUPTION_USD = 0.30


class PricedMove(Struct, frozen=True):
    move: Move
    unavailable: str | None = None  # why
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
    usd_expected: float | None = None  # allowing for a reply that comes after expiry
    reread_usd: float = 0
    usd_per_request: float = 0  # to carry what it leaves, warm
    horizon_usd: float | None = None

    @property
    def tokens(self) -> Tokens:
        return sum((request.tokens.times(request.times) for request in self.requests), Tokens())

    @property
    def command(self) -> str | None:
        return self.action.text if self.action else None


class MovePrices:
    """`prices[move]` is that move, priced when it is first asked for."""

    def __init__(
        self, inputs: PricingInputs, materials: Materials | None = None, known: Iterable[PricedMove] = ()
    ) -> None:
        self.inputs = inputs
        self.materials = materials or Materials()
        self.horizon = Horizon(inputs, inputs.tariff) if inputs.tariff else None
        self._priced = {each.move: each for each in known}

    def __getitem__(self, move: Move) -> PricedMove:
        if move not in self._priced:
            self._priced[move] = self._price(move)
        return self._priced[move]

    def saving(self, move: Move, over: Move = CONTINUE) -> float | None:
        ours, theirs = self[move].horizon_usd, self[over].horizon_usd
        return None if ours is None or theirs is None else theirs - ours

    def upfront(self, move: Move) -> float | None:
        """Its own requests, without the next ordinary one."""
        tariff, priced = self.inputs.tariff, self[move]
        if tariff is None or priced.unavailable:
            return None
        return sum(tariff.cost(request.tokens) * request.times for request in priced.requests[:-1])

    def shed(self, move: Move) -> int:
        after = self[move].context_after
        return 0 if after is None else self.inputs.context - after

    def break_even(self, move: Move) -> int | None:
        """The warm requests after which it has cost less than continuing now would. None if never."""
        ours, theirs = self[move], self[CONTINUE]
        if move is CONTINUE or ours.usd is None or theirs.usd is None:
            return None
        extra = ours.usd + ours.reread_usd - theirs.usd - theirs.reread_usd
        gain = theirs.usd_per_request - ours.usd_per_request
        if gain > 0:
            return max(0, math.ceil(extra / gain))
        return 0 if extra < 0 and gain == 0 else None

    def is_ripe(self, move: Move, after_growth: float = 0) -> bool:
        """Whether a reset that could as well be made later is best made now."""
        ours, theirs = self[move], self[CONTINUE]
        if self.horizon is None or ours.usd_expected is None or theirs.usd_expected is None:
            return ours.unavailable is None
        shed = self.shed(move) + after_growth - (ours.reread - theirs.reread)
        extra = ours.usd_expected + ours.reread_usd - theirs.usd_expected - theirs.reread_usd
        if ours.usd_expected > theirs.usd_expected:  # one that costs less even now has nothing to wait for
            extra += INTERRUPTION_USD
        return self.horizon.gain_from_acting_now(self.inputs.context, shed) >= extra

    def cost_of_keeping(self, tokens: float) -> float | None:
        """For the rest of the session."""
        if self.horizon is None:
            return None
        return tokens * self.horizon.carry(self.inputs.context) * self.horizon.mean_requests

    @property
    def cold_extra(self) -> float | None:
        """What the next request costs more if the cache is lost."""
        priced = self[CONTINUE]
        return None if priced.usd_cold is None or priced.usd_warm is None else priced.usd_cold - priced.usd_warm

    def _price(self, move: Move) -> PricedMove:
        inputs, cache, estimates = self.inputs, self.inputs.cache, self.inputs.estimates
        biller, tariff, horizon = Biller(inputs, estimates.likely, cache.is_warm), inputs.tariff, self.horizon
        effect = move.effect(inputs, biller, self.materials)
        if isinstance(effect, Unavailable):
            return PricedMove(move, effect.why)
        requests, after, reread = effect.requests(biller), effect.context_after, effect.reread
        if tariff is None or horizon is None:
            return PricedMove(move, None, requests, after, reread, effect.action, effect.caveat, effect.extends_cache)

        def cost(biller: Biller) -> float:
            return sum([tariff.cost(request.tokens) * request.times for request in effect.requests(biller)])

        usd, chance, rates = cost(biller), inputs.reply_chance_with(effect.extends_cache), tariff.at(after + reread)
        late = usd if chance == 1 else cost(Biller(inputs, estimates.likely, cache.is_warm, late=True))
        expected, rest = chance * usd + (1 - chance) * late, horizon.rest(after, reread)
        return PricedMove(
            move=move,
            requests=requests,
            context_after=after,
            reread=reread,
            action=effect.action,
            caveat=effect.caveat,
            extends_cache=effect.extends_cache,
            usd=usd,
            usd_low=min(usd, cost(Biller(inputs, estimates.cheap, cache.is_warm or cache.state == "unknown"))),
            usd_high=max(usd, cost(Biller(inputs, estimates.dear, cache.is_warm and not cache.doubt))),
            usd_warm=cost(Biller(inputs, estimates.likely, warm=True)),
            usd_cold=cost(Biller(inputs, estimates.likely, warm=False, late=cache.is_warm)),
            usd_expected=expected,
            reread_usd=reread * rates.write(inputs.reading.ttl),
            usd_per_request=(after + reread) * (rates.input if inputs.reading.uncached else rates.read),
            horizon_usd=expected + rest + self._idle_compaction(move, effect, late + rest),
        )

    def _idle_compaction(self, move: Move, effect: MoveEffect, usd_without: float) -> float:
        """If no reply comes in time, the client may compact a context that was left as it is."""
        if move is COMPACT or effect.context_after != self.inputs.context or not self.inputs.idle_compaction_at:
            return 0
        chance, compacted = (1 - self.inputs.reply_chance) * priors.IDLE_COMPACTION_CHANCE, self[COMPACT].horizon_usd
        return 0 if compacted is None else chance * (compacted - usd_without)
