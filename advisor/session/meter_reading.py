"""A session at one moment, reduced to what pricing needs. Small enough to keep one per prompt."""

from typing import Literal

from msgspec import Struct

CacheBreak = Literal["compacted", "model", "effort", "speed", "thinking", "resumed", "rewound", "unclear"]

SWITCHES = ("model", "effort", "speed", "thinking")  # after these, even the system prompt is written again


class Prefix(Struct, frozen=True, gc=False):
    """The conversation up to some point."""

    context: int | None = None  # None before the first request, and after a compaction
    cached: int = 0  # how much of it a warm request reads
    epoch: int = 0  # entries from an earlier epoch were lost in a rebuild
    compacted: bool = False
    answered: int = 0  # tokens of the prompt or the results that its last reply answered


class LearnedSizes(Struct, frozen=True):
    """What this session has shown. None means that it has not."""

    startup: int | None = None
    shared: int | None = None  # stays cached through a warm compact or clear
    cold_read: int | None = None  # stays cached through an expiry
    prompt_extras: tuple[int, ...] = ()  # written at recent prompts beyond the last reply
    summary_ratios: tuple[float, ...] = ()  # summary sizes over the prior for their context
    rebuilds: tuple[int, ...] = ()  # context after a compaction, less start-up
    auto_compacted_at: int | None = None


class MeterReading(Struct, frozen=True, gc=False):
    model: str | None = None  # of the next request
    fast: bool = False
    region: str = ""
    extended: bool = False  # the 1M variant was named
    prefix: Prefix = Prefix()
    epoch: int = 0
    readable: int | None = None  # what a warm request reads, where that is not what the last one left
    reply_cached: int = 0  # of that, what a request that leaves no row is thought to have added
    reply_cached_at_most: int = 0  # the same, if there was such a request after all
    unsent: int = 0  # estimated tokens of results and prompts since the last reply
    kept: int | None = None  # messages left by a compaction that no request has followed
    ttl: int | None = None
    uncached: bool = False  # the last request neither read nor wrote
    touched: float | None = None  # when the latest request started
    last_request: float | None = None  # the same, without pings and other side requests
    in_flight: bool = False
    cache_break: CacheBreak | None = None  # why the clock does not decide
    busy: bool = False
    requests: int = 0
    since_reset: int = 0
    growth: float | None = None  # tokens a request, lately
    output: float | None = None
    restarts: int = 0  # expiries and misses
    recent_misses: int = 0  # inside the TTL
    misses_in_a_row: int = 0  # of the latest requests
    in_desktop_app: bool = False
    effort_changed: bool = False  # since the last request, on a model where that may rebuild the cache
    foreign: bool = False  # another vendor's model, whose cache we know nothing of
    interrupted: bool = False
    compactions: int = 0
    peak: int = 0  # the largest request on this model
    learned: LearnedSizes = LearnedSizes()
    release: tuple[int, ...] = ()  # of the client
