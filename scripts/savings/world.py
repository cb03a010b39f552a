"""What the work would be billed under one set of prices and sizes. The engine is told none of this."""

from msgspec import Struct

from advisor import words
from advisor.baseline import priors
from advisor.baseline.price_table import PriceTable, Tariff, display_name
from advisor.pricing.context_limits import NATIVE_DEFAULT, RESERVE
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Tokens
from scripts.savings.trace import Step, Trace

TRIGGER = NATIVE_DEFAULT - RESERVE
BRIEF_TOKENS = 9_000

_PRICES = PriceTable()


class World(Struct, frozen=True):
    model: str
    ttl: int
    summary_times: float = 1
    reread_times: float = 1

    @property
    def name(self) -> str:
        return f"{display_name(self.model)}, {words.tier(self.ttl)}"

    @property
    def tariff(self) -> Tariff:
        tariff = _PRICES.tariff(self.model)
        assert tariff is not None
        return tariff


WORLDS = [World(model, ttl) for model in ("claude-opus-4-6", "claude-opus-5-6") for ttl in (FIVE_MINUTES, ONE_HOUR)]


class Run(Struct):
    """One way through a trace, so far."""

    world: World
    trace: Trace
    context: float
    cached: float = 0
    touched: float = 0
    rereads_left: int = 0
    usd: float = 0

    def is_warm(self, at: float) -> bool:
        return at - self.touched < self.world.ttl

    @property
    def after_compaction(self) -> float:
        return self.trace.startup + priors.REBUILD * self.world.summary_times

    def request(self, step: Step) -> Tokens:
        world, reread = self.world, min(1, self.rereads_left)
        self.context += step.growth + reread * world.reread_times * priors.REREAD / priors.REREAD_REQUESTS
        read = round(self.cached) if self.is_warm(step.at) else 0
        written = round(self.context) - read
        hour = written if world.ttl == ONE_HOUR else 0
        self.cached, self.touched, self.rereads_left = self.context, step.at, self.rereads_left - reread
        return self._pay(Tokens(read, written - hour, hour, 0, step.output))

    def compact(self, at: float) -> Tokens:
        read = round(self.cached) if self.is_warm(at) else 0
        summary = round(priors.summary(self.context) * self.world.summary_times)
        bill = self._pay(Tokens(read, round(self.context) - read, 0, priors.SUMMARY_INSTRUCTIONS, summary))
        self.touched = at
        self._reset(self.after_compaction)
        return bill

    def ping(self, at: float) -> Tokens:
        self.touched = at
        return self._pay(Tokens(round(self.cached), 0, 0, priors.PING_INPUT, priors.PING_OUTPUT))

    def hand_off(self) -> None:
        self._reset(self.trace.startup + BRIEF_TOKENS)

    def _reset(self, context: float) -> None:
        self.context, self.cached, self.rereads_left = context, self.trace.shared, priors.REREAD_REQUESTS

    def _pay(self, tokens: Tokens) -> Tokens:
        self.usd += self.world.tariff.cost(tokens)
        return tokens


def begin(world: World, trace: Trace) -> Run:
    return Run(world, trace, trace.startup)
