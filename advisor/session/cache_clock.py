"""Which caches hold the conversation, and since when. Each model has its own."""

from msgspec import Struct

from advisor.baseline.price_table import PriceTable, canonical
from advisor.session.meter_reading import CacheBreak, Prefix
from advisor.transcript.events import UNCLEAR, ModelChoice, RequestSent, Response
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Usage

# The API looks 20 blocks back for a cached prefix, and a request adds about three.
_LOOK_BACK_REQUESTS = 6
WHOLE_READ = 0.9  # of what was cached; a ping that reads less has refreshed only a part
# A model that keeps its cache through a change of effort does so by a beta feature, which these routes lack.
_ROUTES_WITHOUT_BETAS = ("bedrock", "vertex", "gateway")
_ROUTES_IN_DOUBT = ("customEndpoint", "foundry")


class ModelCache(Struct, frozen=True, gc=False):
    touched: float | None  # when the latest request on it started
    tokens: int
    request: int


class NextRequest(Struct, frozen=True, gc=False):
    """What will serve it, and what it will find."""

    model: str | None
    fast: bool
    touched: float | None
    cache_break: CacheBreak | None = None
    readable: int | None = None  # where it goes back to an earlier model's cache
    effort_changed: bool = False


class CacheClock:
    def __init__(self, price_table: PriceTable) -> None:
        self.model: str | None = None  # of the last request
        self.effort = ""
        self.fast = False
        self.thinks: bool | None = None  # where the client logs its requests
        self.provider = ""  # where the client or a reply names it
        self.ttl: int | None = None
        self.ttl_dropped_at: int | None = None  # the request at which writes went from 1h to 5m
        self.sent: tuple[RequestSent, float] | None = None  # a request in flight
        self.choice = ModelChoice()  # what the user has changed since the last request
        self.chosen_at = 0.0
        self.ping: tuple[float, Usage] | None = None  # the latest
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
        """Since the last request. The client moves its own clock all the same."""
        cache, ping = self.latest, self.ping
        return bool(cache and ping and ping[0] > (cache.touched or 0) and self._pinged_at(cache) is None)

    def has_used(self, model: str) -> bool:
        return canonical(model) in self._caches

    def next_request(
        self, prefix: Prefix, requests: int, choice: ModelChoice, busy: bool, betas_are_off: bool = False
    ) -> NextRequest:
        cache, fast = self.latest, self.fast if choice.fast is None else choice.fast
        if self.sent and (busy or choice == _NO_CHOICE):
            return NextRequest(self.sent[0].model or self.model, fast, self.sent[1])
        touched = (self._pinged_at(cache, prefix) or cache.touched) if cache else None
        if self.sent:  # it was interrupted, but has refreshed the cache
            touched = self.sent[1]
        if choice.model == UNCLEAR and cache:
            return NextRequest(self.model, fast, touched, "unclear")
        model = self.model if choice.model in (None, UNCLEAR) else choice.model
        if cache is None or model is None:
            return NextRequest(model, fast, touched)
        if (readable := self._caches.get(canonical(model))) is not cache:
            if readable is None or requests - readable.request > _LOOK_BACK_REQUESTS + 1:
                return NextRequest(model, fast, touched, "model")
            touched = readable.touched
        effect = self._effect_of_effort(model, betas_are_off)
        effort_changed = choice.effort not in (None, self.effort) and effect != "keeps"
        if fast and not self._fast_was_used:
            return NextRequest(model, fast, touched, "speed")
        if effort_changed and effect == "rebuilds":
            return NextRequest(model, fast, touched, "effort")
        earlier = None if readable is None or readable is cache else min(readable.tokens, prefix.cached)
        return NextRequest(model, fast, touched, None, earlier, effort_changed)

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
        if self.ping is None or self.ping[0] <= (cache.touched or 0):
            return None
        at, usage = self.ping
        # A ping writes to the subagents' tier, and a write to a shorter tier than the conversation's does not last.
        held = usage.tokens.cached
        if self.ttl == ONE_HOUR:
            held -= usage.tokens.write_5m
        is_whole = held >= WHOLE_READ * (prefix.cached if prefix else cache.tokens)
        return at if is_whole and canonical(usage.model) == canonical(self.model or "") else None

    def opened(self, at: float) -> None:
        self._opened = at if self._opened is None else max(self._opened, at)

    def request_sent(self, request: RequestSent, at: float) -> bool:
        """False for a row that is older than what we know."""
        is_new = at > (self.sent[1] if self.sent else (self.latest and self.latest.touched) or 0)
        if is_new:
            self.sent = request, at
        return is_new

    def chosen(self, choice: ModelChoice, at: float | None) -> None:
        self.choice, self.chosen_at = merged(self.choice, choice), at or self.chosen_at

    def start_of(self, response: Response, at: float | None) -> float | None:
        if self.sent and response.request in ("", self.sent[0].id):
            return self.sent[1]
        previous = self.latest and self.latest.touched
        if self._opened is None or (previous and self._opened < previous):
            return at
        return self._opened if at is None else min(self._opened, at)

    def answered(self, response: Response, start: float | None, request: int) -> None:
        usage, tokens = response.final, response.final.tokens
        # Where both were written, the conversation's end is on the shorter one.
        written = FIVE_MINUTES if tokens.write_5m else ONE_HOUR if tokens.write_1h else None
        if written and written != self.ttl:
            self.ttl_dropped_at = request if self.ttl == ONE_HOUR else None
        self.ttl = written or self.ttl or response.ttl_asked
        self.model, self.effort, self.fast = usage.model, response.effort, usage.fast
        self.provider = response.provider or self.provider
        self.thinks = self.sent[0].thinks if self.sent else None
        self._fast_was_used |= usage.fast
        self._caches[canonical(usage.model)] = ModelCache(start, tokens.cached, request)
        self.sent, self._opened, self.choice = None, None, _NO_CHOICE

    def history_replaced(self) -> None:
        """The other models' caches hold a conversation that is gone."""
        self._caches = {model: cache for model, cache in self._caches.items() if cache is self.latest}
        self.sent = None


_NO_CHOICE = ModelChoice()


def merged(earlier: ModelChoice, later: ModelChoice) -> ModelChoice:
    fast = earlier.fast if later.fast is None else later.fast
    return ModelChoice(later.model or earlier.model, later.effort or earlier.effort, fast)
