"""A snapshot of a session with only what pricing needs. A snapshot is small enough to keep for every prompt."""

from typing import Literal

from msgspec import Struct

CacheBreak = Literal["compacted", "model", "effort", "speed", "thinking", "resumed", "rewound", "unclear", "login"]

# After a change to one of these settings, even the system prompt is written to the cache again.
SWITCHES = ("model", "effort", "speed", "thinking")
# After these, the next request may go to another model or another account, and we cannot tell.
MAYBE_SWITCHES = ("unclear", "login")


class Prefix(Struct, frozen=True, gc=False):
    """The size and cache state of the conversation up to some point."""

    context: int | None = None  # The size is unknown before the first request, and after a compaction.
    cached: int = 0  # The tokens that a request reads while the cache is warm.
    epoch: int = 0  # The epoch goes up at each cache rebuild. What an earlier epoch cached is lost.
    compacted: bool = False
    answered: int = 0  # The tokens of the prompt or tool results that the last reply answered.


class LearnedSizes(Struct, frozen=True):
    """Sizes in tokens that were measured in this session. None means that a size has not been seen yet."""

    startup: int | None = None
    shared: int | None = None  # The tokens that stay cached through a compact or clear on a warm cache.
    cold_read: int | None = None  # The tokens that stay cached after the conversation's cache expires.
    prompt_extras: tuple[int, ...] = ()  # The tokens that each recent prompt added to the context.
    summary_ratios: tuple[float, ...] = ()  # Each summary's size, divided by the size that we expected.
    rebuilds: tuple[int, ...] = ()  # The context after each compaction, without the start-up tokens.
    auto_compacted_at: int | None = None


class MeterReading(Struct, frozen=True, gc=False):
    model: str | None = None  # The model that will serve the next request.
    fast: bool = False
    region: str = ""
    extended: bool = False  # The user chose the model's variant with a 1M-token context.
    prefix: Prefix = Prefix()
    epoch: int = 0
    readable: int | None = None  # The tokens still cached, when the user returns to a model used earlier.
    reply_cached: int = 0  # The tokens of the last reply that a prompt suggestion has probably cached.
    reply_cached_at_most: int = 0  # The tokens of the last reply that a prompt suggestion could have cached.
    unsent: int = 0  # The estimated tokens of tool results and prompts since the last reply.
    kept: int | None = None  # The tokens of messages that a compaction left, until a request measures them.
    ttl: int | None = None
    uncached: bool = False  # The last request neither read nor wrote the cache.
    touched: float | None = None  # When the latest request that refreshed the cache started.
    last_request: float | None = None  # When the conversation's last request started, not counting pings.
    in_flight: bool = False
    cache_break: CacheBreak | None = None  # Why the next request may miss the cache even before the cache expires.
    busy: bool = False
    requests: int = 0
    since_reset: int = 0
    growth: float | None = None  # The recent average of tokens that a request adds to the context.
    output: float | None = None
    restarts: int = 0  # The number of cache expiries and misses.
    recent_misses: int = 0  # The number of recent misses that came before the cache was due to expire.
    misses_in_a_row: int = 0  # How many of the latest requests all missed the cache.
    in_desktop_app: bool = False
    effort_changed: bool = False  # The effort level changed since the last request, which may rebuild the cache.
    foreign: bool = False  # The model is another vendor's, and we know nothing about its cache.
    interrupted: bool = False
    compactions: int = 0
    peak: int = 0  # The largest context that has been sent to the current model.
    learned: LearnedSizes = LearnedSizes()
    release: tuple[int, ...] = ()  # The version of Claude Code, as numbers.
