"""What a rule is given, and what it returns."""

from collections.abc import Sequence

from msgspec import Struct

from advisor.config import AdviceConfig, Setup
from advisor.pricing.horizon import Horizon
from advisor.pricing.moves import Move, MoveName
from advisor.pricing.position import Position, Surroundings
from advisor.session.contents import Breakdown
from advisor.session.session import Session
from advisor.session.work import Turn

KEEP_WARM = "/btw reply with ok"
_TOKENS_WORTH_SHEDDING = 30_000  # stands in for dollars where the model has no price


class Finding(Struct, frozen=True):
    message: str
    stake_usd: float | None = None  # what ignoring it may cost; findings are ranked by this
    move: MoveName | None = None  # proposed to the choosing step
    insists: bool = False  # proposed for quality or at the user's word, whatever it costs
    command: str | None = None
    rule: str = ""  # filled in from the registry


class Offer(Struct, frozen=True):
    """The priced moves. Rules that propose a move get only this, so they can be replayed on earlier requests."""

    position: Position
    moves: dict[MoveName, Move]
    horizon: Horizon | None
    setup: Setup

    @property
    def config(self) -> AdviceConfig:
        return self.setup.config.advice

    def saving(self, name: MoveName, over: MoveName = "continue") -> float | None:
        ours, theirs = self.moves[name].horizon_usd, self.moves[over].horizon_usd
        return None if ours is None or theirs is None else theirs - ours

    def shed(self, name: MoveName) -> int:
        after = self.moves[name].context_after
        return 0 if after is None else self.position.context - after

    def saves_clearly(self, name: MoveName) -> bool:
        saving, staying = self.saving(name), self.moves["continue"].horizon_usd
        if saving is None or staying is None or self.horizon is None:
            return self.shed(name) >= _TOKENS_WORTH_SHEDDING
        differing = staying - self.horizon.unavoidable()
        return saving > 0 and saving >= max(self.config.min_saving_usd, self.config.min_saving_share * differing)

    def is_ripe(self, name: MoveName, after_growth: float = 0) -> bool:
        """Whether a reset that could as well be made later is best made now."""
        move, staying = self.moves[name], self.moves["continue"]
        if self.horizon is None or move.start is None or staying.start is None:
            return False
        shed = self.shed(name) + after_growth - (move.reread - staying.reread)
        return self.horizon.gain_from_acting_now(self.position.context, shed) >= move.start - staying.start

    def cost_of_keeping(self, tokens: float) -> float | None:
        """For the rest of the session."""
        if self.horizon is None:
            return None
        return tokens * self.horizon.carry(self.position.context) * self.horizon.mean_requests

    @property
    def cold_extra(self) -> float | None:
        """What the next request costs more if the cache is lost."""
        move = self.moves["continue"]
        return None if move.usd_cold is None or move.usd_warm is None else move.usd_cold - move.usd_warm


class Case(Offer, frozen=True):
    """The priced moves, and the session behind them."""

    session: Session
    turns: Sequence[Turn]  # the live branch
    contents: Breakdown
    around: Surroundings
