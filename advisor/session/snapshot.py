"""A session at one moment, reduced to what pricing needs. Small enough to keep one per request."""

from typing import Literal

from msgspec import Struct

Rupture = Literal["compacted", "model", "effort", "rewound", "unclear"]


class Prefix(Struct, frozen=True, gc=False):
    """The conversation up to some point."""

    context: int | None = None  # None before the first request, and after a compaction
    cached: int = 0  # how much of it a warm request reads
    epoch: int = 0  # entries from an earlier epoch were lost in a rebuild
    compacted: bool = False


class Learned(Struct, frozen=True):
    """What this session has shown. None means that it has not."""

    startup: int | None = None
    shared: int | None = None  # stays cached through a warm compact or clear
    cold_read: int | None = None  # stays cached through an expiry
    prompt_extras: tuple[int, ...] = ()  # written at recent prompts beyond the last reply
    summary_ratios: tuple[float, ...] = ()  # summary sizes over the prior for their context
    rebuilds: tuple[int, ...] = ()  # context after a compaction, less start-up
    auto_compacted_at: int | None = None


class DeadEnd(Struct, frozen=True):
    turn: int
    prompt: str
    prefix: Prefix
    evidence: str
    edited: int  # files changed since


class Progress(Struct, frozen=True):
    """What the work itself suggests."""

    finished: str | None = None  # the evidence
    dead_end: DeadEnd | None = None
    planned: bool = False  # a plan was just approved
    moved_on: bool = False  # the turn ended in ordinary work, so an earlier finish or dead end is past


class Snapshot(Struct, frozen=True, gc=False):
    model: str | None = None  # of the next request
    fast: bool = False
    us_only: bool = False
    extended: bool = False  # the 1M variant was named
    prefix: Prefix = Prefix()
    epoch: int = 0
    unsent: int = 0  # estimated tokens of results and prompts since the last reply
    kept: int | None = None  # messages left by a compaction that no request has followed
    ttl: int | None = None
    uncached: bool = False  # the last request neither read nor wrote
    touched: float | None = None  # when the latest request started
    in_flight: bool = False
    rupture: Rupture | None = None  # why the clock does not decide
    busy: bool = False
    requests: int = 0
    watched: int = 0  # of those, how many we read
    since_reset: int = 0
    growth: float | None = None  # tokens a request, lately
    output: float | None = None
    restarts: int = 0  # expiries and misses
    missed_lately: bool = False
    compactions: int = 0
    peak: int = 0  # the largest request on this model
    learned: Learned = Learned()
    progress: Progress = Progress()
