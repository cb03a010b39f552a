"""The conditions that a replay runs under, the set-up that it tries, and the bill that comes of it."""

from typing import Literal

from msgspec import Struct, field

from advisor.claude.settings import ClientSettings
from advisor.config import Billing, Setup

# These were measured on public sessions. They are apart from the engine's priors, so that a change to the engine
# cannot change the world that judges it.
REREAD_TOKENS = 16_000  # What Claude reads again after a summary.
TOKENS_PER_READ = 1_800  # What a request that reads files brings in, on average.
OUTPUT_PER_READ = 140
SUMMARY_SECONDS = 139

TRIM_SECONDS = 3
BRIEF_TOKENS = 9_000


class World(Struct, frozen=True):
    """What is the same for every policy that is compared. The real misses and the user's own resets happen in each.

    Claude Code has today's defaults, whichever version ran a session, so that an update's saving is never claimed.
    """

    setup: Setup = field(default_factory=Setup)
    settings: ClientSettings = field(default_factory=ClientSettings)
    billing: Billing | None = None
    read_weight: float = 1  # What a cache read counts for, as a share of its list price.
    model: str | None = None  # None keeps each request's own model.
    idle_compaction_chance: float = 0  # The chance that Claude Code compacts a large session that is left idle.


class Policy(Struct, frozen=True):
    window: int | None = None  # The auto-compact window. None leaves it to the world's settings.
    ttl: int | None = None  # None keeps the cache lifetime that each request really had.
    keeps_warm: bool = False
    trims: Literal["off", "cold", "always"] = "off"


class Bill(Struct, gc=False, array_like=True):
    cost: float = 0  # In dollars, with cache reads at the world's weight.
    list_usd: float = 0
    summaries: int = 0
    trims: int = 0
    handoffs: int = 0
    pings: int = 0

    @property
    def wait_seconds(self) -> int:
        return self.summaries * SUMMARY_SECONDS + self.trims * TRIM_SECONDS

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(
            self.cost + other.cost,
            self.list_usd + other.list_usd,
            self.summaries + other.summaries,
            self.trims + other.trims,
            self.handoffs + other.handoffs,
            self.pings + other.pings,
        )
