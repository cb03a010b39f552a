"""Requests that wrote again what had been cached, and why."""

from advisor.baseline.price_table import canonical
from advisor.session.meter_reading import Prefix
from advisor.session.records import EXPECTED_CAUSES, EXPIRED, Rebuild, Request
from advisor.usage import FIVE_MINUTES, ONE_HOUR

# Claude Code's own definition of a miss.
_MISS_TOKENS, _MISS_SHARE = 2_000, 0.05
_LATELY = 60  # requests
_SHRUNK = -10_000  # tokens
_API_REASONS = {
    "tools_changed": "tools changed",
    "system_changed": "system prompt changed",
    "messages_changed": "earlier messages changed",
    "model_changed": "model switch",
}
# What can happen between two requests to explain a miss, most telling first.
REWIND, RESULTS_CLEARED, EFFORT, FAST = "rewind", "tool results cleared", "effort change", "fast mode"
UPGRADE, RESUME, TIER = "Claude Code upgrade", "exit and resume", "TTL change"
MODEL = "model switch"
THINKING = "thinking change"
_BY_STRENGTH = (REWIND, RESULTS_CLEARED, THINKING, EFFORT, FAST, UPGRADE, TIER, RESUME)
CHOSEN_CAUSES = frozenset({MODEL, THINKING, EFFORT, FAST})
# A miss with one of these causes does not come again by itself.
_PASSING_CAUSES = frozenset({*CHOSEN_CAUSES, *EXPECTED_CAUSES, EXPIRED, UPGRADE, RESUME, TIER})

_AT_A_RESET = "at the start of a session or right after a reset, when there is little to write again."
REMEDIES = {
    MODEL: f"Switch models {_AT_A_RESET}",
    EFFORT: f"Set the effort level {_AT_A_RESET}",
    THINKING: f"Turn thinking on or off {_AT_A_RESET}",
    FAST: f"Turn on fast mode {_AT_A_RESET}",
    TIER: f"Change promptCacheTtl {_AT_A_RESET}",
    "tools changed": f"Add or remove MCP servers and plugins {_AT_A_RESET}",
    "system prompt changed": f"Change launch flags and system prompts {_AT_A_RESET}",
    UPGRADE: "Finish or compact a long session before you restart into a new version.",
    RESUME: "Compact a long session before you exit. Before Claude Code 2.1.200, a resume always missed the cache.",
}


class Misses:
    def __init__(self) -> None:
        self.rebuilds: list[Rebuild] = []
        self.restarts = 0  # expiries and misses
        self.written_5m = 0
        self.lost_to_short_pauses = 0  # tokens that the 1h tier would have kept
        self.suspects: set[str] = set()  # what has happened since the last request

    def in_a_row(self, requests: int) -> int:
        """How many of the latest requests all missed, for a cause that may last."""
        run = 0
        for rebuild in reversed(self.rebuilds[-_LATELY:]):
            if rebuild.index != requests - 1:
                break
            requests -= 1
            if rebuild.cause not in _PASSING_CAUSES:
                run += 1
        return run

    def lately(self, requests: int) -> int:
        """Those that nothing on the screen foretold. They cluster, so the next request is in doubt."""
        recent = (each for each in self.rebuilds[-_LATELY:] if requests - each.index < _LATELY)
        return sum(each.is_miss and each.cause not in CHOSEN_CAUSES for each in recent)

    def check(
        self,
        index: int,
        request: Request,
        previous: Request,
        prefix: Prefix,
        idle: float | None,
        ttl: int | None,
        reason: str,
    ) -> Rebuild | None:
        """`reason` is the API's. It also comes with hits, so it only explains a miss."""
        usage, tokens = request.usage, request.usage.tokens
        expected = min(prefix.cached, tokens.context)
        lost = expected - tokens.read
        if lost < _MISS_TOKENS or lost <= _MISS_SHARE * expected:
            return None
        if canonical(usage.model) != canonical(previous.usage.model):
            cause = MODEL
        elif idle is not None and idle >= (ttl or FIVE_MINUTES):
            cause = EXPIRED
        else:
            seen = {
                RESULTS_CLEARED: tokens.context - (prefix.context or 0) < _SHRUNK,
                FAST: usage.fast != previous.usage.fast,
                TIER: ttl == FIVE_MINUTES and tokens.write_1h > 0,
            }
            if self.suspects & {RESUME, UPGRADE}:  # a resumed context can shrink for other reasons
                del seen[RESULTS_CLEARED]
            suspects = (each for each in _BY_STRENGTH if each in self.suspects or seen.get(each))
            cause = next(suspects, _API_REASONS.get(reason, "unexplained"))
        if cause == EXPIRED and ttl == FIVE_MINUTES and (idle or 0) < ONE_HOUR:
            self.lost_to_short_pauses += lost
        if cause not in EXPECTED_CAUSES:
            self.restarts += 1
        self.rebuilds.append(Rebuild(index, request, cause, lost, idle))
        return self.rebuilds[-1]
