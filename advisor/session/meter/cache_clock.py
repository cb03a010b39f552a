"""Tracks which model's cache holds the conversation, and when each cache was last used."""

from typing import NamedTuple

from msgspec import Struct

from advisor.claude.transcript.events import UNCLEAR, ModelChoice, RequestSent, Response
from advisor.pricing.price_table import PriceTable, canonical
from advisor.session.meter.meter_reading import CacheBreak, Prefix
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Usage

# The API looks 20 blocks back for a cached prefix, and a request adds about three.
_LOOK_BACK_REQUESTS = 6
WHOLE_READ = 0.9  # A ping must read this share of the cached tokens to count as refreshing the cache.
# Keeping the cache through a change of effort needs a beta feature, which these providers lack.
_ROUTES_WITHOUT_BETAS = ("bedrock", "vertex", "gateway")
_ROUTES_IN_DOUBT = ("customEndpoint", "foundry")


class SentRequest(NamedTuple):
    request: RequestSent
    at: float


class TimedPing(NamedTuple):
    at: float
    usage: Usage


class ModelCache(Struct, frozen=True, gc=False):
    touched: float | None  # When the latest request that used this cache started.
    tokens: int
    request: int


class NextRequest(Struct, frozen=True, gc=False):
    """The model and speed of the next request, and the state of the cache that the request will find."""

    model: str | None
    fast: bool
    touched: float | None
    cache_break: CacheBreak | None = None
    readable: int | None = None  # The tokens still cached, when the user returns to a model used earlier.
    effort_changed: bool = False


class CacheClock:
    def __init__(self, price_table: PriceTable) -> None:
        self.model: str | None = None  # The model that answered the last request.
        self.effort = ""
        self.fast = False
        self.thinks: bool | None = None  # Whether thinking was on. Only clients that log their requests tell us.
        self.provider = ""  # The provider is empty until the client or a reply names one.
        self.ttl: int | None = None
        self.ttl_dropped_at: int | None = None  # The index of the request at which cache writes went from 1h to 5m.
        self.sent: SentRequest | None = None  # The request that has been sent and not yet answered.
        self.choice = ModelChoice()  # The model settings that the user has changed since the last request.
        self.chosen_at = 0.0
        self.ping: TimedPing | None = None  # The latest keep-warm ping.
        self._price_table = price_table
        self._caches: dict[str, ModelCache] = {}
        self._opened: float | None = None
        self._fast_was_used = False

    @property
    def latest(self) -> ModelCache | None:
        return self._caches.get(canonical(self.model or ""))

    @property
    def opened_at(self) -> float | None:
        """The time of the latest row since the last request."""
        return self._opened

    @property
    def ping_fell_short(self) -> bool:
        """Whether a ping since the last request failed to refresh the cache. The client's own timer misses this."""
        cache = self.latest
        if cache is None or self.ping is None:
            return False
        return self.ping.at > (cache.touched or 0) and self._pinged_at(cache) is None

    def has_used(self, model: str) -> bool:
        return canonical(model) in self._caches

    def next_request(
        self, prefix: Prefix, requests: int, choice: ModelChoice, busy: bool, betas_are_off: bool = False
    ) -> NextRequest:
        fast = self.fast if choice.fast is None else choice.fast
        if self.sent and (busy or choice == _NO_CHOICE):
            return NextRequest(self.sent.request.model or self.model, fast, self.sent.at)

        cache = self.latest
        touched = None
        if self.sent:
            # An interrupted request has still refreshed the cache.
            touched = self.sent.at
        elif cache:
            touched = self._pinged_at(cache, prefix) or cache.touched

        if choice.model == UNCLEAR and cache:
            return NextRequest(self.model, fast, touched, "unclear")
        model = self.model
        if choice.model not in (None, UNCLEAR):
            model = choice.model
        if cache is None or model is None:
            return NextRequest(model, fast, touched)

        readable = None
        chosen_cache = self._caches.get(canonical(model))
        if chosen_cache is not cache:
            if chosen_cache is None or requests - chosen_cache.request > _LOOK_BACK_REQUESTS + 1:
                return NextRequest(model, fast, touched, "model")
            touched = chosen_cache.touched
            readable = min(chosen_cache.tokens, prefix.cached)

        if fast and not self._fast_was_used:
            return NextRequest(model, fast, touched, "speed")
        effect = self._effect_of_effort(model, betas_are_off)
        effort_changed = choice.effort not in (None, self.effort) and effect != "keeps"
        if effort_changed and effect == "rebuilds":
            return NextRequest(model, fast, touched, "effort")
        return NextRequest(model, fast, touched, readable=readable, effort_changed=effort_changed)

    def _effect_of_effort(self, model: str, betas_are_off: bool) -> str:
        if betas_are_off or self.provider in _ROUTES_WITHOUT_BETAS:
            return "rebuilds"
        known = self._price_table.model(model)
        if known is None:
            return "unknown"
        if known.effort_change == "keeps" and self.provider in _ROUTES_IN_DOUBT:
            return "unknown"
        return known.effort_change

    def _pinged_at(self, cache: ModelCache, prefix: Prefix | None = None) -> float | None:
        """The time of the latest ping, if that ping refreshed the whole cache after the last request."""
        if self.ping is None or self.ping.at <= (cache.touched or 0):
            return None
        at, usage = self.ping
        # A ping writes to the subagents' tier, and a write to a shorter tier than the conversation's does not last.
        held = usage.tokens.cached
        if self.ttl == ONE_HOUR:
            held -= usage.tokens.write_5m
        needed = prefix.cached if prefix else cache.tokens
        if held < WHOLE_READ * needed or canonical(usage.model) != canonical(self.model or ""):
            return None
        return at

    def opened(self, at: float) -> None:
        if self._opened is None or at > self._opened:
            self._opened = at

    def request_sent(self, request: RequestSent, at: float) -> bool:
        """Note a request in flight. Return False, and note nothing, if a later request is already known."""
        known_at = 0.0
        if self.sent:
            known_at = self.sent.at
        elif self.latest:
            known_at = self.latest.touched or 0
        if at <= known_at:
            return False
        self.sent = SentRequest(request, at)
        return True

    def chosen(self, choice: ModelChoice, at: float | None) -> None:
        self.choice = merged(self.choice, choice)
        self.chosen_at = at or self.chosen_at

    def start_of(self, response: Response, at: float | None) -> float | None:
        if self.sent and response.request in ("", self.sent.request.id):
            return self.sent.at
        previous = self.latest and self.latest.touched
        if self._opened is None or (previous and self._opened < previous):
            return at
        if at is None:
            return self._opened
        return min(self._opened, at)

    def answered(self, response: Response, start: float | None, request: int) -> None:
        usage = response.final
        tokens = usage.tokens
        # When a request writes to both cache tiers, the end of the conversation is on the five-minute tier.
        written = None
        if tokens.write_5m:
            written = FIVE_MINUTES
        elif tokens.write_1h:
            written = ONE_HOUR
        if written and written != self.ttl:
            self.ttl_dropped_at = request if self.ttl == ONE_HOUR else None
        self.ttl = written or self.ttl or response.ttl_asked
        self.model = usage.model
        self.effort = response.effort
        self.fast = usage.fast
        self.provider = response.provider or self.provider
        self.thinks = self.sent.request.thinks if self.sent else None
        self._fast_was_used |= usage.fast
        self._caches[canonical(usage.model)] = ModelCache(start, tokens.cached, request)
        self.sent = None
        self._opened = None
        self.choice = _NO_CHOICE

    def history_replaced(self) -> None:
        """Forget the other models' caches, because they hold the conversation from before the compaction."""
        self._caches = {model: cache for model, cache in self._caches.items() if cache is self.latest}
        self.sent = None


_NO_CHOICE = ModelChoice()


def merged(earlier: ModelChoice, later: ModelChoice) -> ModelChoice:
    fast = earlier.fast if later.fast is None else later.fast
    return ModelChoice(later.model or earlier.model, later.effort or earlier.effort, fast)
