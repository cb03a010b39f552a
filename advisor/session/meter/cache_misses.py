"""Finds the requests that wrote cached tokens again, and names the cause of each."""

from advisor.pricing.price_table import canonical
from advisor.session.history_records import EXPECTED_CAUSES, EXPIRED, Rebuild, Request
from advisor.session.meter.meter_reading import Prefix
from advisor.usage import FIVE_MINUTES, ONE_HOUR

# Claude Code counts a cache miss when a request loses this many tokens, and more than this share of the cache.
_MISS_TOKENS = 2_000
_MISS_SHARE = 0.05
_RECENT_REQUESTS = 60
_SHRUNK_TOKENS = -10_000
_API_REASONS = {
    "tools_changed": "tools changed",
    "system_changed": "system prompt changed",
    "messages_changed": "earlier messages changed",
    "model_changed": "model switch",
}
# These events can happen between two requests and explain a cache miss.
REWIND = "rewind"
RESULTS_CLEARED = "tool results cleared"
EFFORT = "effort change"
FAST = "fast mode"
UPGRADE = "Claude Code upgrade"
RESUME = "exit and resume"
TIER = "TTL change"
MODEL = "model switch"
THINKING = "thinking change"
LOGIN = "login"
_LIKELIEST_FIRST = (LOGIN, REWIND, RESULTS_CLEARED, THINKING, EFFORT, FAST, UPGRADE, TIER, RESUME)
CHOSEN_CAUSES = frozenset({MODEL, THINKING, EFFORT, FAST, LOGIN})
# A miss with one of these causes does not come again by itself.
_PASSING_CAUSES = frozenset({*CHOSEN_CAUSES, *EXPECTED_CAUSES, EXPIRED, UPGRADE, RESUME, TIER})

_AT_A_RESET = "at the start of a session or right after a reset, when there is little to write again."
REMEDIES = {
    MODEL: f"Switch models {_AT_A_RESET}",
    EFFORT: f"Set the effort level {_AT_A_RESET}",
    THINKING: f"Turn thinking on or off {_AT_A_RESET}",
    FAST: f"Turn on fast mode {_AT_A_RESET}",
    LOGIN: "Each account has its own cache. Trim or compact a long session before you change accounts.",
    TIER: f"Change promptCacheTtl {_AT_A_RESET}",
    "tools changed": f"Add or remove MCP servers and plugins {_AT_A_RESET}",
    "system prompt changed": f"Change launch flags and system prompts {_AT_A_RESET}",
    UPGRADE: "Finish or compact a long session before you restart into a new version.",
    RESUME: "Compact a long session before you exit. Before Claude Code 2.1.200, a resume always missed the cache.",
}


class Misses:
    def __init__(self) -> None:
        self.rebuilds: list[Rebuild] = []
        self.restarts = 0  # The number of cache expiries and misses.
        self.written_5m = 0
        self.lost_to_short_pauses = 0  # The expired tokens that the one-hour cache would have kept.
        self.suspects: set[str] = set()  # The events since the last request that could cause a cache miss.

    def in_a_row(self, requests: int) -> int:
        """How many of the latest requests all missed, for a cause that may last."""
        run = 0
        for rebuild in reversed(self.rebuilds[-_RECENT_REQUESTS:]):
            if rebuild.index != requests - 1:
                break
            requests -= 1
            if rebuild.cause not in _PASSING_CAUSES:
                run += 1
        return run

    def lately(self, requests: int) -> int:
        """Count the recent misses that no choice of the user's explains. Such misses tend to come in clusters."""
        recent = (each for each in self.rebuilds[-_RECENT_REQUESTS:] if requests - each.index < _RECENT_REQUESTS)
        return sum(each.is_miss and each.cause not in CHOSEN_CAUSES for each in recent)

    def check(
        self, index: int, request: Request, previous: Request, prefix: Prefix, ttl: int | None, api_reason: str
    ) -> Rebuild | None:
        """Record and return a rebuild, if the request read much less than was cached."""
        tokens = request.usage.tokens
        expected = min(prefix.cached, tokens.context)
        lost = expected - tokens.read
        if lost < _MISS_TOKENS or lost <= _MISS_SHARE * expected:
            return None

        idle = None
        if request.start is not None and previous.start is not None:
            idle = request.start - previous.start
        if canonical(request.usage.model) != canonical(previous.usage.model):
            cause = MODEL
        elif idle is not None and idle >= (ttl or FIVE_MINUTES):
            cause = EXPIRED
        else:
            # The API gives a reason even for cache hits, so its reason can explain a miss but cannot prove one.
            cause = self._likeliest_cause(request, previous, prefix, ttl) or _API_REASONS.get(api_reason, "unexplained")

        if cause == EXPIRED and ttl == FIVE_MINUTES and (idle or 0) < ONE_HOUR:
            self.lost_to_short_pauses += lost
        if cause not in EXPECTED_CAUSES:
            self.restarts += 1
        rebuild = Rebuild(index, request, cause, lost, idle)
        self.rebuilds.append(rebuild)
        return rebuild

    def _likeliest_cause(self, request: Request, previous: Request, prefix: Prefix, ttl: int | None) -> str | None:
        tokens = request.usage.tokens
        suspects = set(self.suspects)
        has_shrunk = tokens.context - (prefix.context or 0) < _SHRUNK_TOKENS
        # After a resume or an upgrade, the context can shrink although no tool results were cleared.
        if has_shrunk and not suspects & {RESUME, UPGRADE}:
            suspects.add(RESULTS_CLEARED)
        if request.usage.fast != previous.usage.fast:
            suspects.add(FAST)
        if ttl == FIVE_MINUTES and tokens.write_1h > 0:
            suspects.add(TIER)
        for cause in _LIKELIEST_FIRST:
            if cause in suspects:
                return cause
        return None
