"""The five moves, each with its bill now and over the rest of the session."""

import math
from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from advisor.baseline import priors
from advisor.pricing.bills import Biller
from advisor.pricing.horizon import Horizon
from advisor.pricing.position import Position
from advisor.session.snapshot import Prefix
from advisor.usage import Tokens

MoveName = Literal["continue", "rewind", "compact", "clear", "handoff"]
Requests = Callable[[Biller], tuple[Tokens, ...]]

LOSES: dict[MoveName, str] = {
    "continue": "Nothing, though a long context weakens answers.",
    "rewind": "Everything said and learned since that prompt.",
    "compact": "Detail: exact wording, old results and some constraints.",
    "clear": "The whole conversation.",
    "handoff": "Everything that is not in the brief.",
}


class Move(Struct, frozen=True):
    name: MoveName
    unavailable: str | None = None  # why
    requests: tuple[Tokens, ...] = ()  # the last is the next ordinary request, input side only
    context_after: int | None = None
    reread: float = 0
    usd: float | None = None
    usd_low: float | None = None
    usd_high: float | None = None
    usd_warm: float | None = None
    usd_cold: float | None = None
    usd_expected: float | None = None  # allowing for a reply that comes after expiry
    horizon_usd: float | None = None
    # Cost after n more warm requests is `start + slope * n`; break-even is where two such lines cross.
    start: float | None = None
    slope: float | None = None
    break_even: int | None = None

    @property
    def tokens(self) -> Tokens:
        return sum(self.requests, Tokens())


class Pricer:
    def __init__(self, position: Position) -> None:
        self.position = position
        self.horizon = Horizon(position, position.tariff) if position.tariff else None
        estimates, cache = position.estimates, position.cache
        unsure = cache.state == "unknown"
        self.biller = Biller(position, estimates.likely, cache.is_warm)
        self._cheap = Biller(position, estimates.cheap, cache.is_warm or unsure)
        # Misses inside the TTL cluster, so after one the range reaches to the cold price.
        self._dear = Biller(position, estimates.dear, cache.is_warm and not position.snapshot.missed_lately)
        self._warm = Biller(position, estimates.likely, warm=True)
        self._cold = Biller(position, estimates.likely, warm=False, late=cache.is_warm)
        self._late = Biller(position, estimates.likely, cache.is_warm, late=True)

    def all(self, target: Prefix | None, brief_tokens: int) -> dict[MoveName, Move]:
        carry_on, compact = self.carry_on(), self.compact()
        rewind = self.rewind(target) if target else Move("rewind", "There is no earlier prompt to go back to.")
        if self.position.idle_compaction_at and carry_on.horizon_usd is not None and compact.horizon_usd is not None:
            carry_on = self._with_idle_compaction(carry_on, compact.horizon_usd)
        moves = (carry_on, rewind, compact, self.restart("clear", 0), self.restart("handoff", brief_tokens))
        return {move.name: move if move is carry_on else _with_break_even(move, carry_on) for move in moves}

    def carry_on(self) -> Move:
        return self._price("continue", lambda biller: (biller.next_request(),), self.position.context, self._to_reread)

    @property
    def _to_reread(self) -> float:
        """What is left of the re-reading that follows the last reset."""
        share = max(0.0, 1 - self.position.snapshot.since_reset / priors.REREAD_REQUESTS)
        return self.position.estimates.reread * share

    def rewind(self, prefix: Prefix) -> Move:
        reread = self.position.estimates.reread if prefix.context is None else self._to_reread
        return self._price(
            "rewind", lambda biller: (biller.rewound_request(prefix),), self.biller.size_of(prefix), reread
        )

    def compact(self) -> Move:
        if not self.position.limits.can_compact:
            return Move("compact", "DISABLE_COMPACT is set.")
        if self.position.snapshot.prefix.context is None:
            return Move("compact", "There is nothing new to compact.")

        def requests(biller: Biller) -> tuple[Tokens, ...]:
            return biller.summary_request(), biller.fresh_request(biller.after_compaction, after_summary=True)

        return self._price("compact", requests, self.biller.after_compaction, self.position.estimates.reread)

    def restart(self, name: MoveName, brief_tokens: int) -> Move:
        snapshot = self.position.snapshot
        if not (snapshot.requests or snapshot.compactions):
            return Move(name, "The conversation is empty.")
        return self._price(
            name,
            lambda biller: (biller.fresh_request(biller.size_of(Prefix()) + brief_tokens),),
            self.position.estimates.likely.startup + brief_tokens,
            self.position.estimates.reread,
        )

    def _price(self, name: MoveName, requests: Requests, after: int, reread: float) -> Move:
        bill, tariff, horizon = requests(self.biller), self.position.tariff, self.horizon
        if tariff is None or horizon is None:
            return Move(name, None, bill, after, reread)

        def cost(biller: Biller) -> float:
            return sum(map(tariff.cost, requests(biller)))

        usd, chance = sum(map(tariff.cost, bill)), self.position.reply_chance
        expected = usd if chance == 1 else chance * usd + (1 - chance) * cost(self._late)
        rates, snapshot = tariff.at(after + reread), self.position.snapshot
        return Move(
            name,
            None,
            bill,
            after,
            reread,
            usd=usd,
            usd_low=min(usd, cost(self._cheap)),
            usd_high=max(usd, cost(self._dear)),
            usd_warm=cost(self._warm),
            usd_cold=cost(self._cold),
            usd_expected=expected,
            horizon_usd=expected + horizon.rest(after, reread),
            start=expected + reread * rates.write(snapshot.ttl),
            slope=(after + reread) * (rates.input if snapshot.uncached else rates.read),
        )

    def _with_idle_compaction(self, carry_on: Move, compacted_usd: float) -> Move:
        """If no reply comes in time, the client may compact before the cache is lost."""
        chance = (1 - self.position.reply_chance) * priors.IDLE_COMPACTION_CHANCE
        usd, cold, horizon_usd = carry_on.usd_expected or 0, carry_on.usd_cold or 0, carry_on.horizon_usd or 0
        late_usd = horizon_usd - usd + cold
        return replace(carry_on, horizon_usd=horizon_usd + chance * (compacted_usd - late_usd))


def _with_break_even(move: Move, carry_on: Move) -> Move:
    if move.start is None or move.slope is None or carry_on.start is None or carry_on.slope is None:
        return move
    extra, saving = move.start - carry_on.start, carry_on.slope - move.slope
    if saving > 0:
        return replace(move, break_even=max(0, math.ceil(extra / saving)))
    return replace(move, break_even=0) if extra < 0 and saving == 0 else move
